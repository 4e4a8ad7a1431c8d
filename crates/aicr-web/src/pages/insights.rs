//! Which criteria earn their keep.

use std::cmp::Reverse;

use aicr_service::{INSIGHT_DAYS, Insight};
use maud::{Markup, html};

use crate::failure::Outcome;
use crate::layout::Frame;
use crate::visit::Visit;
use crate::widgets::amount;

// The chart's measures, in pixels.
const CHART_WIDTH: usize = 180;
const CHART_HEIGHT: i64 = 28;
const DAY_WIDTH: usize = 6;
const BAR_WIDTH: usize = 4;
const LEAST_HEIGHT: i64 = 2;

pub(crate) async fn show(visit: Visit) -> Outcome {
    let scope = visit.scope()?;
    let mut insights = visit.service.reviews.insights(&visit.actor, &scope).await?;
    insights.sort_by_key(|insight| Reverse(insight.failed));
    let content = html! {
        h1 { "Insights" }
        p.muted {
            "The last " (INSIGHT_DAYS) " days of reviews in " (scope.path()) ". "
            "A failure counts as fixed when the pull request's next review passes."
        }
        @if insights.is_empty() {
            p.empty {
                "No criterion is enabled here or above. Those of a repository are on its own page."
            }
        } @else {
            div.card.scroll tabindex="0" { (table(&insights)) }
        }
    };
    let frame = Frame {
        title: "Insights",
        scope: Some(&scope),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

fn table(insights: &[Insight]) -> Markup {
    html! {
        table {
            thead {
                tr {
                    th { "Criterion" }
                    th { "Failures by day" }
                    @for name in ["Reviews", "Fails", "Fixed", "Bypassed", "No verdict", "Tokens"] {
                        th.number { (name) }
                    }
                }
            }
            tbody {
                @for insight in insights {
                    (row(insight))
                }
            }
        }
    }
}

fn row(insight: &Insight) -> Markup {
    html! {
        tr {
            td {
                strong { (insight.title) }
                div.muted.small { (insight.scope) }
            }
            td {
                @if insight.failed == 0 {
                    span.pill.medium { "Not fired in " (INSIGHT_DAYS) " days" }
                } @else {
                    (chart(&insight.failed_by_day))
                }
            }
            td.number { (insight.reviews) }
            (share_cell(insight.failed, insight.reviews))
            (share_cell(insight.fixed, insight.failed))
            (share_cell(insight.bypassed, insight.failed))
            (share_cell(insight.errored, insight.reviews))
            td.number { (amount(insight.tokens.unsigned_abs())) }
        }
    }
}

fn share_cell(part: i64, whole: i64) -> Markup {
    html! {
        td.number {
            (part)
            @if part > 0 && whole > 0 {
                " " span.muted { (100 * part / whole) "%" }
            }
        }
    }
}

fn chart(failures_by_day: &[i64]) -> Markup {
    let most = failures_by_day.iter().copied().max().unwrap_or(0).max(1);
    html! {
        svg.chart width=(CHART_WIDTH) height=(CHART_HEIGHT)
            viewBox={ "0 0 " (CHART_WIDTH) " " (CHART_HEIGHT) }
            role="img" aria-label={ "At most " (most) " failures in a day" }
        {
            @for (day, &failures) in failures_by_day.iter().enumerate() {
                @let height = LEAST_HEIGHT + (CHART_HEIGHT - LEAST_HEIGHT) * failures / most;
                rect.none[failures == 0] x=(day * DAY_WIDTH) y=(CHART_HEIGHT - height)
                    width=(BAR_WIDTH) height=(height) rx="1" {}
            }
        }
    }
}
