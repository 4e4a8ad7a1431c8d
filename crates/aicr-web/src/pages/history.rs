//! Every version of a setting, any of which can be restored.

use aicr_inherit::{Criterion, Effective, McpServer, Text};
use aicr_service::Version;
use aicr_service::invalid;
use aicr_settings::Changes;
use maud::{Markup, html};

use crate::visit::{Outcome, Submission, Visit};
use crate::{layout, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let (
        Visit {
            service,
            actor,
            query,
            ..
        },
        scope,
    ) = (&visit, visit.scope()?);
    let page = service
        .settings
        .versions(actor, &scope, query.get("page").parse().ok(), Some(10))
        .await?;
    let newest = service
        .settings
        .versions(actor, &scope, None, Some(1))
        .await?
        .items
        .pop()
        .map(|version| version.setting);
    let content = html! {
        h1 { "History" }
        @if page.items.is_empty() { p.empty { "Nothing was saved here yet." } }
        @for (Version { setting: saved, saved_by }, newest) in page.items.iter().zip(newest.iter().cycle()) {
            @let (setting, number) = (&saved.setting, saved.revision.version);
            @let effects: String = Changes::between(&newest.setting, setting).describe().map(|effect| format!("\nIt {effect}.")).collect();
            section.card.stack {
                div.heading {
                    div.grow { strong { "Version " (number) } " " span.muted { "by " (saved_by) ", " (when(saved.revision.updated)) } }
                    @if number == newest.revision.version { span.pill.low { "current" } } @else if visit.may_edit(&scope) {
                        @let fields = [("version", &*number.to_string()), ("over", &*newest.revision.version.to_string())];
                        (action(&visit, "Restore", &fields, Some(&format!("Restore version {number}?{effects}"))))
                    }
                }
                (contents(setting.criteria.iter(), values(setting.connector_path.as_ref(), setting.system_prompt.as_ref(), setting.mcp_servers.iter())))
            }
        }
        (pager(&visit, &page))
    };
    layout::page(&visit, Some(&scope), "History", None, content)
}

pub(crate) async fn restore(Submission(visit, form): Submission) -> Outcome {
    let number = |name| form.get(name).parse().map_err(|error| invalid(name, error));
    visit
        .service
        .settings
        .restore(
            &visit.actor,
            &visit.scope()?,
            number("version")?,
            Some(number("over")?),
        )
        .await?;
    visit.redirect("restored")
}

/// All that a setting holds, to read.
pub(super) fn contents<'a>(
    criteria: impl Iterator<Item = &'a Criterion>,
    values: Vec<(String, String)>,
) -> Markup {
    html! {
        @for criterion in criteria {
            div {
                strong { (criterion.title) }
                @if !criterion.enabled { " " span.pill { "off" } } @if criterion.bypassable { " " span.pill { "bypassable" } }
                div.muted.text { (prose(&criterion.description)) }
                div.small { @for part in criterion.paths.iter().map(Text::as_str).chain(criterion.pattern.iter().map(|p| p.as_str())) { code { (part) } " " } }
            }
        }
        @for (name, value) in values { div { strong { (name) } div.muted.text { (value) } } }
    }
}

pub(super) fn own_values(effective: &Effective) -> Vec<(String, String)> {
    let [connector, prompt] = [&effective.connector_path, &effective.system_prompt]
        .map(|text| text.as_ref().filter(|text| text.scope == effective.scope));
    let servers = effective
        .mcp_servers
        .iter()
        .filter(|(_, server)| server.scope == effective.scope);
    values(
        connector.map(|text| &text.value),
        prompt.map(|text| &text.value),
        servers.map(|(name, server)| (name, &server.value)),
    )
}

fn values<'a>(
    connector: Option<&Text>,
    prompt: Option<&Text>,
    servers: impl Iterator<Item = (&'a Text, &'a McpServer)>,
) -> Vec<(String, String)> {
    let texts = [
        ("Model connector", connector),
        ("Added to every review", prompt),
    ]
    .into_iter()
    .filter_map(|(name, text)| Some((name.into(), text?.to_string())));
    let tools = |server: &McpServer| {
        server
            .tools
            .iter()
            .map(|tool| format!(" {tool}"))
            .collect::<String>()
    };
    texts
        .chain(servers.map(|(name, server)| {
            (
                format!("MCP server {name}"),
                format!("{}{}", server.connector_path, tools(server)),
            )
        }))
        .collect()
}
