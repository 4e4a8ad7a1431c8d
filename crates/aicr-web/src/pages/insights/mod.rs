//! Which criteria earn their keep.

mod chart;
pub(crate) mod lists;

use aicr_insights::{Advice, Fate, Remedy};
use aicr_service::{Advised, Insight, InsightQuery, Period, PullGroup};
use aicr_settings::Scope;
use maud::{Markup, html};

use self::lists::{fate_name, group_name};
use crate::controls::pager;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::{Frame, link};
use crate::visit::Visit;
use crate::widgets::{amount, capitalised};

const PERIODS: [u32; 4] = [7, 30, 90, 365];

pub(crate) async fn show(visit: Visit) -> Outcome {
    let scope = visit.scope()?;
    let query: InsightQuery = visit.parameters()?;
    let insights = &visit.service.insights;
    let period = insights.period(query.days)?;
    let page = insights.summary(&visit.actor, query).await?;
    let cards = Cards {
        visit: &visit,
        scope: &scope,
        period,
    };
    let content = html! {
        div.heading {
            h1 { "Insights" }
            (cards.period_choice())
        }
        p.muted {
            "What each criterion found and cost in " (scope.path()) " in the last "
            (aicr_results::count(period.days as usize, "day")) ". "
            "A finding counts once, however often its pull request is reviewed."
        }
        @if page.items.is_empty() && !page.has_more {
            p.empty { "No criterion is enabled here, above or beneath." }
        }
        @for insight in &page.items {
            (cards.card(insight))
        }
        (pager(&visit, &page))
        (thresholds())
    };
    let frame = Frame {
        title: "Insights",
        scope: Some(&scope),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

struct Cards<'a> {
    visit: &'a Visit,
    scope: &'a Scope,
    period: Period,
}

impl Cards<'_> {
    fn period_choice(&self) -> Markup {
        let most = self.visit.service.insights.most_days();
        let mut periods: Vec<u32> = PERIODS.into_iter().filter(|days| *days <= most).collect();
        periods.push(self.period.days);
        periods.sort_unstable();
        periods.dedup();
        let periods: Vec<String> = periods.iter().map(u32::to_string).collect();
        let mut form = Form::default();
        form.set("days", self.period.days);
        html! {
            form.filters {
                (Form::hidden(self.scope.key(), self.scope.path()))
                (form.choice_among("days", "Days", &periods))
                button { "Show" }
            }
        }
    }

    fn card(&self, insight: &Insight) -> Markup {
        html! {
            section.card.stack.insight {
                div.heading {
                    div.grow {
                        strong { (insight.title) }
                        @if !insight.enabled {
                            " " span.pill { "off" }
                        } @else if insight.advisory {
                            " " span.pill { "advisory" }
                        }
                        div.muted.small { (self.owner(insight)) }
                    }
                    @if insight.failed > 0 {
                        (chart::failures(&insight.failed_by_day))
                    }
                }
                @if let Some(advice) = &insight.advice {
                    (self.advice(insight, advice))
                }
                (self.pull_requests(insight))
                (self.findings(insight))
                (self.cost(insight))
            }
        }
    }

    fn owner(&self, insight: &Insight) -> Markup {
        let is_elsewhere = insight.owner != *self.scope;
        let may_see = self
            .visit
            .actor
            .may(aicr_service::Permission::View, &insight.owner);
        html! {
            "Defined in "
            @if is_elsewhere && may_see {
                a href=(link("/insights", &insight.owner)) { (insight.scope) }
            } @else {
                (insight.scope)
            }
        }
    }

    fn advice(&self, insight: &Insight, advice: &Advised) -> Markup {
        let id = insight.id;
        let may_edit = self.visit.may_edit(&insight.owner);
        let is_tunable = advice.kind == Advice::DismissedTooOften && !insight.has_pattern;
        html! {
            div.note.filters {
                span.grow title=(advice.kind.threshold()) { (advice.text) "." }
                @if may_edit && is_tunable {
                    form.inline method="post" action=(link("/tunings", &insight.owner)) {
                        (self.visit.csrf())
                        (Form::hidden("criterion_id", id.get()))
                        button { "Propose a wording" }
                    }
                }
                @if let Some(remedy) = advice.remedy.filter(|_| may_edit) {
                    @let settings = link("/settings", &insight.owner);
                    a.button href={ (settings) "&criterion_id=" (id) "&remedy=" (remedy.name()) } {
                        (match remedy {
                            Remedy::Block => "Make it block…",
                            Remedy::MakeAdvisory => "Make it advisory…",
                            Remedy::SwitchOff => "Switch it off…",
                        })
                    }
                }
            }
        }
    }

    fn pull_requests(&self, insight: &Insight) -> Markup {
        let counts = [
            (PullGroup::Reviews, insight.reviews),
            (PullGroup::Failed, insight.failed),
            (PullGroup::Fixed, insight.fixed),
            (PullGroup::Bypassed, insight.bypassed),
            (PullGroup::Errored, insight.errored),
        ];
        html! {
            div.figures {
                span.muted { "Pull requests" }
                @for (group, count) in counts {
                    @let list = self.list("pulls", insight, &format!("&group={}", group.name()));
                    (figure(&list, count, group_name(group)))
                }
            }
        }
    }

    fn findings(&self, insight: &Insight) -> Markup {
        let counts = &insight.findings;
        html! {
            div.figures {
                span.muted { "Findings" }
                (figure(&self.list("findings", insight, ""), counts.raised, "raised"))
                @for fate in Fate::ALL {
                    @let list = self.list("findings", insight, &format!("&fate={}", fate.name()));
                    (figure(&list, counts.with(fate), fate_name(fate)))
                }
            }
        }
    }

    fn cost(&self, insight: &Insight) -> Markup {
        let paid_for = self.list("pulls", insight, "&group=tokens");
        let fixed = self.list("findings", insight, "&fate=fixed");
        let unpriced = amount(insight.unpriced_tokens.unsigned_abs());
        html! {
            div.figures {
                span.muted { "Cost" }
                a href=(paid_for) { strong { (amount(insight.tokens.unsigned_abs())) } " tokens" }
                @if let Some(cost) = insight.cost_usd {
                    a href=(paid_for) { strong { (cost) } }
                }
                @if let Some(cost) = insight.cost_per_fixed_usd {
                    a href=(fixed) { strong { (cost) } " for each fixed finding" }
                }
                @if insight.unpriced_tokens > 0 {
                    span.muted { (unpriced) " tokens are from a model whose connector had no prices" }
                }
            }
        }
    }

    fn list(&self, name: &str, insight: &Insight, filter: &str) -> String {
        let page = link(&format!("/insights/{name}"), self.scope);
        format!(
            "{page}&criterion_id={}&days={}{filter}",
            insight.id, self.period.days
        )
    }
}

fn figure(list: &str, count: i64, label: &str) -> Markup {
    html! {
        a.none[count == 0] href=(list) { strong { (count) } " " (label) }
    }
}

fn thresholds() -> Markup {
    html! {
        details {
            summary { "When advice is given" }
            p.muted {
                "Advice is shown where a criterion is defined and above, for the period chosen. "
                "A finding is decided once it is fixed, dismissed, refuted, bypassed or merged unfixed. "
                "Nothing changes until someone saves it."
            }
            ul {
                @for advice in Advice::ALL {
                    li { strong { (capitalised(advice.name())) ". " } (advice.threshold()) }
                }
            }
        }
    }
}
