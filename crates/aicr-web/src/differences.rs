//! How one version of a setting differs from another, word by word.

use std::time::Duration;

use aicr_settings::{Difference, Draft};
use maud::{Markup, html};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::refusal::field_label;

/// Past this, the rest of two long texts is shown as replaced.
const PATIENCE: Duration = Duration::from_millis(20);
/// How many words that have not changed are shown on each side of a change.
const CONTEXT: usize = 20;

pub(crate) fn differences(before: &Draft, after: &Draft) -> Markup {
    let mut edits = Difference::between(before, after);
    // That a new criterion's switch is off goes without saying.
    edits.retain(|it| {
        !matches!(
            it,
            Difference::Edited {
                from: Value::Null,
                to: Value::Bool(false),
                criterion: Some(_),
                ..
            }
        )
    });
    let stays = |id| after.criteria.iter().any(|it| it.id == id);
    let deleted: Vec<_> = before.criteria.iter().filter(|it| !stays(it.id)).collect();
    html! {
        @if edits.is_empty() && deleted.is_empty() {
            p.muted { "No difference." }
        }
        ul.differences {
            @for edit in &edits {
                li { (difference(edit)) }
            }
            @for criterion in deleted {
                li {
                    strong { "Deletes “" (criterion.title) "”" }
                    div.text { del { (criterion.description) } }
                }
            }
        }
    }
}

fn difference(difference: &Difference) -> Markup {
    match difference {
        Difference::Added { criterion } => html! { strong { "Adds “" (criterion) "”" } },
        Difference::Reordered => html! { strong { "Puts the criteria in another order" } },
        Difference::Edited {
            criterion,
            field,
            from,
            to,
        } => html! {
            span.muted.small {
                @if let Some(title) = criterion { "“" (title) "”: " }
                (field_label(field))
            }
            // A criterion's switch that is off may be left out.
            @let is_switched_off = criterion.is_some() && *from == true;
            @let to = if is_switched_off { &Value::Bool(false) } else { to };
            div.text { (word_by_word(&words(from), &words(to))) }
        },
    }
}

fn words(value: &Value) -> String {
    let all = |values: Vec<&Value>| Vec::from_iter(values.into_iter().map(words)).join("\n");
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => "on".to_owned(),
        Value::Bool(false) => "off".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => all(items.iter().collect()),
        Value::Object(fields) => all(fields.values().collect()),
    }
}

fn word_by_word(before: &str, after: &str) -> Markup {
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_words(before, after);
    let changes: Vec<_> = diff.iter_all_changes().collect();
    html! {
        @for run in changes.chunk_by(|a, b| a.tag() == b.tag()) {
            @let text = String::from_iter(run.iter().map(|it| it.value()));
            @match run.first().map(|it| it.tag()) {
                Some(ChangeTag::Delete) => del { (text) },
                Some(ChangeTag::Insert) => ins { (text) },
                _ => (without_middle(&text)),
            }
        }
    }
}

fn without_middle(text: &str) -> String {
    let mut words: Vec<&str> = text.split(' ').collect();
    if words.len() > 3 * CONTEXT {
        words.splice(CONTEXT..words.len() - CONTEXT, ["[…]"]);
    }
    words.join(" ")
}
