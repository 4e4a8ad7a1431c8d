//! Beside the checks: suggestions, what was read, the cost and the other runs.

use aicr_results::{Coverage, Review, Skipped, Usage, count};
use aicr_service::{Run, RunState, ShownRun};
use maud::{Markup, html};

use crate::visit::Visit;
use crate::widgets::{amount, prose, when};

pub(super) fn draw(visit: &Visit, shown: &ShownRun, runs: &[Run]) -> Markup {
    html! {
        (suggestions(&shown.review))
        (what_was_read(&shown.review.coverage))
        (cost(shown.review.usage))
        h3 { "Runs" }
        ul.runs {
            @for (index, run) in runs.iter().enumerate() {
                (run_row(visit, run, shown, index == 0))
            }
        }
    }
}

fn suggestions(review: &Review) -> Markup {
    html! {
        @if !review.suggested_reviewers.is_empty() {
            h3 { "Suggested reviewers" }
            @for reviewer in &review.suggested_reviewers {
                p {
                    strong { (reviewer.login.as_ref().unwrap_or(&reviewer.name)) } " "
                    span.muted { (prose(&reviewer.reason)) }
                }
            }
        }
        @if !review.suggested_labels.is_empty() {
            h3 { "Suggested labels" }
            p {
                @for label in &review.suggested_labels {
                    span.pill { (label) } " "
                }
            }
        }
    }
}

fn what_was_read(coverage: &Coverage) -> Markup {
    let as_code = |text: &String| html! { code { (text) } };
    let with_reason = |file: &Skipped| html! { code { (file.path) } ": " (prose(&file.reason)) };
    html! {
        h3 { "What was read" }
        (folded_list("file", "read", &coverage.reviewed, as_code))
        (folded_list("file", "abridged", &coverage.abridged, with_reason))
        (folded_list("file", "not read", &coverage.skipped, with_reason))
        (folded_list("look-up", "beyond the diff", &coverage.lookups, as_code))
    }
}

/// A line such as "3 files in full", which unfolds to the items.
fn folded_list<T>(noun: &str, remark: &str, items: &[T], draw: impl Fn(&T) -> Markup) -> Markup {
    html! {
        @if !items.is_empty() {
            details #(remark.replace(' ', "-")) {
                summary { (count(items.len(), noun)) " " (remark) }
                ul.small {
                    @for item in items {
                        li { (draw(item)) }
                    }
                }
            }
        }
    }
}

fn cost(usage: Usage) -> Markup {
    html! {
        h3 { "Tokens and cost" }
        dl {
            dt { "Input" }
            dd { (amount(usage.input_tokens + usage.cache_write_tokens)) }
            dt { "From the provider's cache" }
            dd { (amount(usage.cache_read_tokens)) }
            dt { "Output" }
            dd { (amount(usage.output_tokens)) }
            @if let Some(cost) = usage.cost_usd {
                dt { "Cost" }
                dd { (cost) }
            }
        }
    }
}

fn run_row(visit: &Visit, run: &Run, shown: &ShownRun, is_newest: bool) -> Markup {
    let is_shown = run.id == shown.run_id;
    let has_results = matches!(run.state, RunState::Complete | RunState::Failed);
    // The newest has no address of its own, so that the page goes on to the runs after it.
    let address = || {
        if is_newest {
            visit.plain_link()
        } else {
            visit.link_with("run", run.id)
        }
    };
    let link = (has_results && !is_shown).then(address);
    // A run is complete even if it could read nothing.
    let state = match run.state {
        RunState::Complete => "ended",
        state => state.as_str(),
    };
    let note = (!run.note.is_empty()).then_some(&run.note);
    html! {
        li title=[note] aria-current=[is_shown.then_some("true")] {
            a href=[link] {
                code { (run.commit_sha.short()) }
            }
            " " (state) " "
            span.muted { (when(run.started.max(run.ended))) }
        }
    }
}
