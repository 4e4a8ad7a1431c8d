//! All that one scope's setting holds, to read and not to edit.

use aicr_inherit::{Criterion, Effective, McpServer, Sourced, Text};
use aicr_settings::Setting;
use maud::{Markup, Render, html};

use crate::widgets::prose;

pub(super) struct Summary<'a> {
    pub criteria: Vec<&'a Criterion>,
    pub connector_path: Option<&'a Text>,
    pub system_prompt: Option<&'a Text>,
    pub overall_check: Option<bool>,
    pub skip_drafts: Option<bool>,
    /// Each with its name.
    pub mcp_servers: Vec<(&'a Text, &'a McpServer)>,
}

impl<'a> Summary<'a> {
    pub fn of(setting: &'a Setting) -> Self {
        Self {
            criteria: setting.criteria.iter().collect(),
            connector_path: setting.connector_path.as_ref(),
            system_prompt: setting.system_prompt.as_ref(),
            overall_check: setting.overall_check,
            skip_drafts: setting.skip_drafts,
            mcp_servers: setting.mcp_servers.iter().collect(),
        }
    }

    /// Leaves out what the scope inherits.
    pub fn of_own_values(effective: &'a Effective) -> Self {
        let own_text = |text: &'a Option<Sourced<Text>>| own(text.as_ref()?, effective);
        let own_flag = |flag: &Option<Sourced<bool>>| own(flag.as_ref()?, effective).copied();
        let criteria = effective.criteria.iter();
        let mcp_servers = effective.mcp_servers.iter();
        Self {
            criteria: criteria
                .filter_map(|criterion| own(criterion, effective))
                .collect(),
            connector_path: own_text(&effective.connector_path),
            system_prompt: own_text(&effective.system_prompt),
            overall_check: own_flag(&effective.overall_check),
            skip_drafts: own_flag(&effective.skip_drafts),
            mcp_servers: mcp_servers
                .filter_map(|(name, server)| Some((name, own(server, effective)?)))
                .collect(),
        }
    }
}

fn own<'a, T>(sourced: &'a Sourced<T>, effective: &Effective) -> Option<&'a T> {
    (sourced.scope == effective.scope).then_some(&sourced.value)
}

impl Render for Summary<'_> {
    fn render(&self) -> Markup {
        html! {
            @for criterion in &self.criteria {
                (criterion_summary(criterion))
            }
            @if let Some(is_on) = self.overall_check {
                (named_value("One overall check", if is_on { "On" } else { "Off" }))
            }
            @if let Some(is_on) = self.skip_drafts {
                (named_value("Skip drafts", if is_on { "On" } else { "Off" }))
            }
            @if let Some(path) = self.connector_path {
                (named_value("Model connector", path.as_str()))
            }
            @if let Some(prompt) = self.system_prompt {
                (named_value("Added to every review", prompt.as_str()))
            }
            @for (name, server) in &self.mcp_servers {
                (named_value(&format!("MCP server {name}"), &connector_and_tools(server)))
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
