//! Small parts that several pages show.

use aicr_render::text::visible;
use aicr_results::{Risk, Status, Usage, count};
use aicr_service::{Trouble, now, results_path};
use aicr_settings::{Scope, SpacePath};
use maud::{Markup, html};

use crate::layout::link;
use crate::refusal::sentence;

/// Each unit of time with its seconds, the longest first.
const TIME_UNITS: [(&str, usize); 4] = [
    ("year", 365 * 86_400),
    ("day", 86_400),
    ("hour", 3_600),
    ("minute", 60),
];

/// Someone's text, in which only `code spans` mean anything.
pub(crate) fn prose(text: &str) -> Markup {
    let text: String = text
        .trim()
        .chars()
        .map(|c| if c == '\n' { c } else { visible(c) })
        .collect();
    let are_backticks_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if are_backticks_paired {
            @for (index, part) in text.split('`').enumerate() {
                @if index.is_multiple_of(2) {
                    (part)
                } @else {
                    code { (part) }
                }
            }
        } @else {
            (text)
        }
    }
}

/// Its cause, and then its cure.
pub(crate) fn trouble(trouble: &Trouble) -> Markup {
    html! { (sentence(&trouble.cause)) " " (trouble.cure) }
}

/// Links to the same page of each of `spaces`.
pub(crate) fn spaces_beneath(page: &str, spaces: Vec<SpacePath>) -> Markup {
    html! {
        @if !spaces.is_empty() {
            nav.choices aria-label="Spaces in this one" {
                span.muted { "In this space:" }
                @for space in spaces.into_iter().map(Scope::Space) {
                    a.pill href=(link(page, &space)) { (space.path()) }
                }
            }
        }
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

pub(crate) fn risk(risk: Risk) -> Markup {
    html! {
        span class={ "pill " (risk) } { (risk) " risk" }
    }
}

pub(crate) fn status_mark(status: Status) -> Markup {
    match status {
        Status::Success => mark("success", "✓", "Passed"),
        Status::Failure => mark("failure", "✕", "Failed"),
        Status::Error => mark("error", "?", "No verdict"),
    }
}

pub(crate) fn bypass_mark() -> Markup {
    mark("bypassed", "»", "Bypassed")
}

pub(crate) fn advice_mark() -> Markup {
    mark("bypassed", "i", "Advice, which blocks nothing")
}

fn mark(class: &str, sign: &str, meaning: &str) -> Markup {
    html! {
        span class={ "mark " (class) } role="img" aria-label=(meaning) title=(meaning) { (sign) }
    }
}

/// How long ago, or from now. The page's script adds the exact time.
pub(crate) fn when(at: i64) -> Markup {
    let millis_ago = now() - at;
    let text = match rounded_duration(millis_ago.unsigned_abs() as usize / 1_000) {
        None => "just now".to_owned(),
        Some(duration) if millis_ago < 0 => format!("in {duration}"),
        Some(duration) => format!("{duration} ago"),
    };
    html! {
        time data-at=(at) { (text) }
    }
}

/// Such as `3 hours`. `None` under a minute.
fn rounded_duration(seconds: usize) -> Option<String> {
    for (unit, length) in TIME_UNITS {
        if seconds >= length {
            return Some(count((seconds + length / 2) / length, unit));
        }
    }
    None
}

/// Such as `950`, `12.4k` or `3.1M`.
pub(crate) fn amount(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Such as `12.4k tokens, $0.03`.
pub(crate) fn spent(usage: Usage) -> String {
    let tokens = amount(usage.total());
    match usage.cost_usd {
        Some(cost) => format!("{tokens} tokens, {cost}"),
        None => format!("{tokens} tokens"),
    }
}

/// A pull request's title, which leads to its results.
pub(crate) fn pull_link(repo_path: &str, number: u64, title: &str) -> Markup {
    let repo = repo_path.parse().ok();
    html! {
        a href=[repo.map(|repo| results_path(&repo, number))] { strong { (prose(title)) } }
    }
}

/// The scope that a value is inherited from.
pub(crate) fn origin(scope: &Scope) -> Markup {
    html! {
        a.pill href=(link("/settings", scope)) { "from " (scope.path()) }
    }
}
