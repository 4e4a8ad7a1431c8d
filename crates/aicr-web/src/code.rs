//! Findings on their code.

use aicr_render::text::visible;
use aicr_results::{Finding, Side};
use aicr_service::{Excerpt, ExcerptLine};
use maud::{Markup, html};

use crate::highlight::highlight;
use crate::widgets::{prose, when};

pub(crate) fn finding(finding: &Finding, excerpt: Option<&Excerpt>) -> Markup {
    let place: String = finding.place().chars().map(visible).collect();
    html! {
        article.finding {
            header {
                code { (place) }
                span class={ "pill " (finding.severity) } { (finding.severity) }
                @if finding.note {
                    span.pill title="It is below the severity that fails" { "note" }
                }
                @if let Some(id) = finding.id() {
                    span.muted.small title="Its id in commands" { (id.short()) }
                }
            }
            @if let Some(excerpt) = excerpt.filter(|excerpt| !excerpt.lines.is_empty()) {
                pre tabindex="0" {
                    @for line in &excerpt.lines {
                        (excerpt_line(finding, line))
                    }
                }
            }
            p { (prose(&finding.message)) }
            @if let Some(replacement) = &finding.replacement {
                (suggested_fix(replacement))
            }
            @if let Some(dismissal) = &finding.dismissal {
                p.note {
                    "Dismissed by " strong { (dismissal.by) } " " (when(dismissal.at))
                    @if let Some(number) = dismissal.pull_request {
                        " in pull request " (number)
                    }
                    ": " (prose(&dismissal.reason))
                }
            }
        }
    }
}

fn excerpt_line(finding: &Finding, line: &ExcerptLine) -> Markup {
    let (change_class, sign) = match finding.side {
        _ if !line.is_changed => ("", " "),
        Side::Old => ("removed", "−"),
        _ => ("added", "+"),
    };
    let is_meant = (finding.lines.start()..=finding.lines.end()).contains(&line.number);
    let meant_class = if is_meant { " meant" } else { "" };
    html! {
        div class={ (change_class) (meant_class) } {
            i { (line.number) " " (sign) }
            (highlight(&line.text))
        }
    }
}

fn suggested_fix(replacement: &str) -> Markup {
    html! {
        pre.fix tabindex="0" aria-label="Suggested fix" {
            @for (index, line) in replacement.lines().enumerate() {
                @let margin = if index == 0 { "fix" } else { "" };
                div {
                    i { (margin) }
                    (highlight(line))
                }
            }
        }
    }
}
