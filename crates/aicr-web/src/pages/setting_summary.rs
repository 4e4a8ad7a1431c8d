//! All that one scope's setting holds, to read and not to edit.

use aicr_settings::{Changes, Criterion, McpServer, Setting, Text};
use maud::{Markup, html};

use crate::widgets::prose;

/// `beneath` gives what follows each criterion.
pub(super) fn summary(setting: &Setting, beneath: impl Fn(&Criterion) -> Markup) -> Markup {
    html! {
        @for criterion in &setting.criteria {
            div { (criterion_summary(criterion)) (beneath(criterion)) }
        }
        @if let Some(is_on) = setting.overall_check {
            (named_value("One overall check", if is_on { "On" } else { "Off" }))
        }
        @if let Some(is_on) = setting.skip_drafts {
            (named_value("Skip drafts", if is_on { "On" } else { "Off" }))
        }
        @if let Some(path) = &setting.connector_path {
            (named_value("Model connector", path.as_str()))
        }
        @if let Some(prompt) = &setting.system_prompt {
            (named_value("Added to every review", prompt.as_str()))
        }
        @for (name, server) in &setting.mcp_servers {
            (named_value(&format!("MCP server {name}"), &connector_and_tools(server)))
        }
    }
}

/// What a new version would do to the checks that branch rules may require.
pub(super) fn effects_on_checks(changes: &Changes) -> Markup {
    let effects: Vec<String> = changes.describe().collect();
    html! {
        @if effects.is_empty() {
            p { "No check is deleted, switched off or renamed." }
        } @else {
            ul {
                @for effect in &effects {
                    li { "It " (prose(effect)) "." }
                }
            }
            p.muted {
                "Where an open pull request has one of these checks, it passes and says why. "
                "New commits do not get it, so a branch rule that requires it by name will "
                "wait until that rule is changed."
            }
        }
    }
}

fn criterion_summary(criterion: &Criterion) -> Markup {
    html! {
        div {
            strong { (criterion.title) }
            @if !criterion.enabled {
                " " span.pill { "off" }
            }
            @if criterion.bypassable {
                " " span.pill { "bypassable" }
            }
            @if criterion.advisory {
                " " span.pill { "advisory" }
            }
            @if let Some(severity) = criterion.fail_at {
                " " span.pill { "fails at " (severity) }
            }
            div.muted.text { (prose(&criterion.description)) }
            div.small {
                @for path in &criterion.paths {
                    code { (path) } " "
                }
                @if let Some(pattern) = &criterion.pattern {
                    code { (pattern.as_str()) } " "
                }
            }
        }
    }
}

fn named_value(name: &str, value: &str) -> Markup {
    html! {
        div {
            strong { (name) }
            div.muted.text { (value) }
        }
    }
}

fn connector_and_tools(server: &McpServer) -> String {
    let mut words = vec![server.connector_path.as_str()];
    words.extend(server.tools.iter().map(Text::as_str));
    words.join(" ")
}
