//! Small parts that several pages show.

use aicr_render::text::visible;
use aicr_results::{Risk, Status};
use aicr_service::{Error, Page, now};
use maud::{Markup, html};

use crate::visit::Visit;

/// Someone's text, in which only `code spans` mean anything.
pub(crate) fn prose(text: &str) -> Markup {
    let text: String = text
        .trim()
        .chars()
        .map(|c| if c == '\n' { c } else { visible(c) })
        .collect();
    let parts: Vec<&str> = text.split('`').collect();
    html! {
        @if parts.len().is_multiple_of(2) { (text) }
        @else { @for (index, part) in parts.iter().enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
    }
}

pub(crate) fn refusal(error: Option<&Error>) -> Markup {
    let lines = |error: &Error| {
        error
            .public_message()
            .lines()
            .map(|line| sentence(line, !matches!(error, Error::Invalid(_))))
            .collect::<Vec<_>>()
    };
    html! { @if let Some(error) = error { div.note.bad role="alert" { @for line in lines(error) { p { (prose(&line)) } } } } }
}

fn sentence(message: &str, capitalise: bool) -> String {
    let (first, rest) = message
        .split_at_checked(usize::from(capitalise))
        .unwrap_or(("", message));
    format!(
        "{}{rest}{}",
        first.to_uppercase(),
        if rest.ends_with(['.', '?']) { "" } else { "." }
    )
}

pub(crate) fn risk(risk: Option<Risk>) -> Markup {
    html! { @if let Some(risk) = risk { span class={ "pill " (risk) } { (risk) " risk" } } @else { span.muted { "No results" } } }
}

pub(crate) fn mark(status: Status, is_bypassed: bool) -> Markup {
    let (class, sign, word) = match status {
        _ if is_bypassed => ("bypassed", "»", "Bypassed"),
        Status::Success => ("success", "✓", "Passed"),
        Status::Failure => ("failure", "✕", "Failed"),
        Status::Error => ("error", "?", "No verdict"),
    };
    html! { span class={ "mark " (class) } role="img" aria-label=(word) title=(word) { (sign) } }
}

/// How long ago, or from now. The page's script adds the exact time.
pub(crate) fn when(at: i64) -> Markup {
    let seconds = (now() - at).unsigned_abs() as usize / 1_000;
    let units = [
        (365 * 86_400, "year"),
        (86_400, "day"),
        (3_600, "hour"),
        (60, "minute"),
    ];
    let span = units
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .map(|(length, unit)| aicr_results::count((seconds + length / 2) / length, unit));
    let text = span.map_or("just now".to_owned(), |span| {
        if at > now() {
            format!("in {span}")
        } else {
            format!("{span} ago")
        }
    });
    html! { time data-at=(at) { (text) } }
}

/// Such as `950`, `12.4k` or `3.1M`.
pub(crate) fn amount(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

pub(crate) fn pager<T>(visit: &Visit, page: &Page<T>) -> Markup {
    html! {
        @if page.number > 1 || page.has_more {
            nav.pager aria-label="Pages" {
                @if page.number > 1 { a.button rel="prev" href=(visit.link_with("page", page.number - 1)) { "Previous" } }
                span.muted { "Page " (page.number) }
                @if page.has_more { a.button rel="next" href=(visit.link_with("page", u64::from(page.number) + 1)) { "Next" } }
            }
        }
    }
}

/// A form of one button, which may ask first.
pub(crate) fn action(
    visit: &Visit,
    text: &str,
    fields: &[(&str, &str)],
    question: Option<&str>,
) -> Markup {
    html! {
        form.inline method="post" data-confirm=[question] {
            (visit.csrf())
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button { (text) }
        }
    }
}
