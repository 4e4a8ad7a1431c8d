//! A setting as form fields, and back.

use aicr_inherit::{Criterion, Effective, Text};
use aicr_service::BacktestInput;
use serde_json::{Map, Value, json};

use crate::form::Form;

/// The scope's own values.
pub(super) fn fill(effective: &Effective, version: i64) -> Form {
    let mut form = Form::default();
    form.set("version", version);
    for (name, value) in [
        ("connector_path", &effective.connector_path),
        ("system_prompt", &effective.system_prompt),
    ] {
        form.set(
            name,
            value
                .as_ref()
                .filter(|value| value.scope == effective.scope)
                .map_or("", |value| value.as_str()),
        );
    }
    for (row, (name, server)) in effective
        .mcp_servers
        .iter()
        .filter(|(_, server)| server.scope == effective.scope)
        .enumerate()
    {
        form.set(format!("mcp.{row}.name"), name);
        form.set(format!("mcp.{row}.connector_path"), &server.connector_path);
        form.set(format!("mcp.{row}.tools"), joined(&server.tools, " "));
    }
    for (row, criterion) in effective
        .criteria
        .iter()
        .filter(|criterion| criterion.scope == effective.scope)
        .enumerate()
    {
        set_row(&mut form, row, criterion);
    }
    form
}

fn set_row(form: &mut Form, row: usize, criterion: &Criterion) {
    let Criterion {
        id,
        title,
        description,
        enabled,
        bypassable,
        paths,
        pattern,
        ..
    } = criterion;
    let pattern = pattern.as_ref().map_or("", |pattern| pattern.as_str());
    let fields = [
        ("id", id.to_string()),
        ("title", title.to_string()),
        ("description", description.to_string()),
        ("pattern", pattern.to_owned()),
    ];
    let more = [
        ("paths", joined(paths, "\n")),
        ("enabled", enabled.to_string()),
        ("bypassable", bypassable.to_string()),
    ];
    fields
        .into_iter()
        .chain(more)
        .for_each(|(field, value)| form.set(format!("criteria.{row}.{field}"), value));
}

/// Appends a row: an entry of the catalogue, or an empty one.
pub(super) fn add_row(form: &mut Form, entry: Option<aicr_catalogue::Entry>) {
    let row = form.rows("criteria", "title");
    let (title, description, paths, pattern) = entry
        .map(|e| {
            (
                e.title,
                e.description,
                e.paths.join("\n"),
                e.pattern.unwrap_or_default(),
            )
        })
        .unwrap_or_default();
    for (field, value) in [
        ("title", title),
        ("description", description),
        ("paths", paths),
        ("pattern", pattern),
        ("enabled", "true".into()),
    ] {
        form.set(format!("criteria.{row}.{field}"), value);
    }
}

/// The body that the API would take, and the form's row for each of its criteria.
pub(super) fn body(form: &Form) -> (Value, Vec<usize>) {
    let is_kept = |row: &usize| {
        let has = |field| form.filled(&format!("criteria.{row}.{field}")).is_some();
        !has("delete")
            && ["id", "title", "description", "paths", "pattern"]
                .into_iter()
                .any(has)
    };
    let rows: Vec<usize> = (0..form.rows("criteria", "title"))
        .filter(is_kept)
        .collect();
    let criteria = rows.iter().map(|row| {
        let (BacktestInput { title, description, paths, pattern }, name) = (criterion(form, *row), |field| format!("criteria.{row}.{field}"));
        json!({"id": form.get(&name("id")).parse::<u64>().ok(), "title": title, "description": description, "paths": paths, "pattern": pattern,
               "enabled": form.is_on(&name("enabled")), "bypassable": form.is_on(&name("bypassable"))})
    });
    let servers = (0..form.rows("mcp", "name")).filter_map(|row| {
        let [name, connector, tools] = ["name", "connector_path", "tools"]
            .map(|field| form.get(&format!("mcp.{row}.{field}")).trim());
        let tools: Vec<&str> = tools
            .split([' ', ','])
            .filter(|tool| !tool.is_empty())
            .collect();
        (!name.is_empty() || !connector.is_empty()).then(|| {
            (
                name.to_owned(),
                json!({"connector_path": connector, "tools": tools}),
            )
        })
    });
    let (criteria, servers): (Value, Map<_, _>) = (criteria.collect(), servers.collect());
    (
        json!({"connector_path": form.get("connector_path"), "system_prompt": form.get("system_prompt"), "mcp_servers": servers, "criteria": criteria}),
        rows,
    )
}

pub(super) fn criterion(form: &Form, row: usize) -> BacktestInput {
    let text = |field| form.get(&format!("criteria.{row}.{field}")).to_owned();
    BacktestInput {
        title: text("title"),
        description: text("description"),
        paths: form.lines(&format!("criteria.{row}.paths")),
        pattern: Some(text("pattern")),
    }
}

fn joined(texts: &[Text], separator: &str) -> String {
    texts
        .iter()
        .map(Text::as_str)
        .collect::<Vec<_>>()
        .join(separator)
}
