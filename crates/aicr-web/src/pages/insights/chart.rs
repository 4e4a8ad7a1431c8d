//! A bar for each day.

use maud::{Markup, html};

// In pixels, before the chart is scaled to its width.
const WIDTH: usize = 180;
const HEIGHT: i64 = 28;
const DAY_WIDTH: usize = 6;
const BAR_WIDTH: usize = 4;
const LEAST_HEIGHT: i64 = 2;

pub(super) fn failures(by_day: &[i64]) -> Markup {
    let most = by_day.iter().copied().max().unwrap_or(0).max(1);
    let label = format!("Failed pull requests by day, at most {most}");
    html! {
        svg.chart width=(WIDTH) height=(HEIGHT) preserveAspectRatio="none"
            viewBox={ "0 0 " (by_day.len() * DAY_WIDTH) " " (HEIGHT) } role="img" aria-label=(label)
        {
            title { (label) }
            @for (day, &failures) in by_day.iter().enumerate() {
                @let height = LEAST_HEIGHT + (HEIGHT - LEAST_HEIGHT) * failures / most;
                rect.none[failures == 0] x=(day * DAY_WIDTH) y=(HEIGHT - height)
                    width=(BAR_WIDTH) height=(height) rx="1" {}
            }
        }
    }
}
