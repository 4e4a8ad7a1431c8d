//! The findings and the pull requests behind one number.

use aicr_insights::Fate;
use aicr_results::{CriterionId, count};
use aicr_service::{
    FindingQuery, JudgedPull, JudgedQuery, Page, PullGroup, PullName, RaisedFinding,
};
use maud::{Markup, html};

use crate::controls::pager;
use crate::failure::Outcome;
use crate::layout::Frame;
use crate::visit::Visit;
use crate::widgets::{amount, prose, pull_link, when};

pub(super) fn group_name(group: PullGroup) -> &'static str {
    match group {
        PullGroup::Reviews => "judged",
        PullGroup::Fixed => "wholly fixed",
        PullGroup::Errored => "without a verdict",
        PullGroup::Tokens => "paid for",
        PullGroup::Failed | PullGroup::Bypassed => group.name(),
    }
}

pub(super) fn fate_name(fate: Fate) -> &'static str {
    match fate {
        Fate::MergedUnfixed => "merged unfixed",
        Fate::Abandoned => "closed unmerged",
        _ => fate.name(),
    }
}

pub(crate) async fn findings(visit: Visit) -> Outcome {
    let query: FindingQuery = visit.parameters()?;
    let listing = Listing {
        heading: format!("Findings {}", query.fate.map_or("raised", fate_name)),
        criterion_id: query.criterion_id,
        days: query.days,
    };
    let page = visit.service.insights.findings(&visit.actor, query).await?;
    listing.draw(&visit, &page, finding).await
}

pub(crate) async fn pulls(visit: Visit) -> Outcome {
    let query: JudgedQuery = visit.parameters()?;
    let listing = Listing {
        heading: format!("Pull requests {}", group_name(query.group)),
        criterion_id: query.criterion_id,
        days: query.days,
    };
    let page = visit.service.insights.pulls(&visit.actor, query).await?;
    listing.draw(&visit, &page, pull).await
}

struct Listing {
    heading: String,
    criterion_id: CriterionId,
    days: Option<u32>,
}

impl Listing {
    async fn draw<T>(&self, visit: &Visit, page: &Page<T>, row: fn(&T) -> Markup) -> Outcome {
        let scope = visit.scope()?;
        let insights = &visit.service.insights;
        let days = insights.period(self.days)?.days;
        let title = insights
            .title_of(&visit.actor, &scope, self.criterion_id)
            .await?;
        let content = html! {
            h1 { (self.heading) }
            p.muted {
                strong { (title.unwrap_or(format!("Criterion {}", self.criterion_id))) }
                ", in " (scope.path()) " in the last " (count(days as usize, "day")) "."
            }
            @if page.items.is_empty() {
                p.empty { "There are none." }
            } @else {
                ul.card.rows {
                    @for item in &page.items {
                        li { (row(item)) }
                    }
                }
            }
            (pager(visit, page))
        };
        let frame = Frame {
            title: &self.heading,
            scope: Some(&scope),
            error: None,
        };
        Ok(frame.around(visit, content))
    }
}

fn finding(RaisedFinding { pull, finding }: &RaisedFinding) -> Markup {
    html! {
        div.grow {
            (heading(pull))
            div.muted.small {
                code { (prose(&finding.place)) } " · " (finding.severity) " · " (when(finding.raised))
            }
            div.text { (prose(&finding.message)) }
            @if let Some(decision) = &finding.decision {
                div.text { strong { (decision.by) ": " } (prose(&decision.reason)) }
            }
        }
        span.pill { (fate_name(finding.fate)) }
    }
}

fn pull(JudgedPull { pull, check }: &JudgedPull) -> Markup {
    html! {
        div.grow {
            (heading(pull))
            div.text { (prose(&check.summary)) }
            div.muted.small {
                (when(check.updated)) " · " (amount(check.tokens)) " tokens"
                @if check.unpriced_tokens < check.tokens {
                    ", " (check.cost_usd)
                    @if check.unpriced_tokens > 0 {
                        " without the " (amount(check.unpriced_tokens)) " that had no prices"
                    }
                }
            }
        }
    }
}

fn heading(pull: &PullName) -> Markup {
    html! {
        (pull_link(&pull.repo_path, pull.number, &pull.title))
        " " span.muted { (pull.repo_path) " #" (pull.number) }
    }
}
