//! Which criteria earn their keep.

use aicr_service::{INSIGHT_DAYS, Insight};
use maud::{Markup, html};

use crate::visit::{Outcome, Visit};
use crate::{layout, widgets::amount};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let scope = visit.scope()?;
    let mut insights = visit.service.reviews.insights(&visit.actor, &scope).await?;
    insights.sort_by_key(|insight| std::cmp::Reverse(insight.failed));
    let content = html! {
        h1 { "Insights" }
        p.muted { "The last " (INSIGHT_DAYS) " days of reviews in " (scope.path()) ". A failure counts as fixed when the pull request's next review passes." }
        @if insights.is_empty() { p.empty { "No criterion is enabled here or above. Those of a repository are on its own page." } } @else {
            div.card.scroll tabindex="0" {
                table {
                    thead { tr { th { "Criterion" } th { "Failures by day" } @for name in ["Reviews", "Fails", "Fixed", "Bypassed", "No verdict", "Tokens"] { th.number { (name) } } } }
                    tbody { @for insight in &insights { (row(insight)) } }
                }
            }
        }
    };
    layout::page(&visit, Some(&scope), "Insights", None, content)
}

fn row(insight: &Insight) -> Markup {
    let share = |part: i64, whole: i64| html! { td.number { (part) @if part > 0 && whole > 0 { " " span.muted { (100 * part / whole) "%" } } } };
    html! {
        tr {
            td { strong { (insight.title) } div.muted.small { (insight.scope) } }
            td { @if insight.failed == 0 { span.pill.medium { "Not fired in " (INSIGHT_DAYS) " days" } } @else { (chart(&insight.failed_by_day)) } }
            td.number { (insight.reviews) }
            (share(insight.failed, insight.reviews)) (share(insight.fixed, insight.failed)) (share(insight.bypassed, insight.failed)) (share(insight.errored, insight.reviews))
            td.number { (amount(insight.tokens.unsigned_abs())) }
        }
    }
}

fn chart(days: &[i64]) -> Markup {
    let most = days.iter().copied().max().unwrap_or(0).max(1);
    html! {
        svg.chart width="180" height="28" viewBox="0 0 180 28" role="img" aria-label={ "At most " (most) " failures in a day" } {
            @for (day, failures) in days.iter().enumerate() {
                @let height = 2 + 26 * failures / most;
                rect.none[*failures == 0] x=(day * 6) y=(28 - height) width="4" height=(height) rx="1" {}
            }
        }
    }
}
