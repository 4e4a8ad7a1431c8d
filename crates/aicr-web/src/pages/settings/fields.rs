//! A setting as form fields, and back.

use aicr_catalogue::Entry;
use aicr_inherit::{Criterion, Effective, Text};
use aicr_service::{BacktestInput, SettingView};
use serde_json::{Map, Value, json};

use crate::form::Form;
use crate::pages::setting_summary::Summary;

/// A criterion's place in the form, counted from 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct CriterionRow(pub usize);

impl CriterionRow {
    pub fn all(form: &Form) -> Vec<Self> {
        (0..form.rows("criteria", "title")).map(Self).collect()
    }

    /// Those that are neither ticked for deletion nor left empty.
    pub fn kept(form: &Form) -> Vec<Self> {
        let mut rows = Self::all(form);
        rows.retain(|row| row.is_kept(form));
        rows
    }

    /// As the page counts it.
    pub fn number(self) -> usize {
        self.0 + 1
    }

    pub fn field(self, name: &str) -> String {
        format!("criteria.{}.{name}", self.0)
    }

    pub fn read(self, form: &Form) -> BacktestInput {
        let text = |name| form.get(&self.field(name)).to_owned();
        BacktestInput {
            title: text("title"),
            description: text("description"),
            paths: form.lines(&self.field("paths")),
            pattern: Some(text("pattern")),
            fail_at: Some(text("fail_at")),
        }
    }

    fn is_kept(self, form: &Form) -> bool {
        let is_filled = |name| form.is_filled(&self.field(name));
        let contents = ["id", "title", "description", "paths", "pattern"];
        !is_filled("delete") && contents.into_iter().any(is_filled)
    }

    fn fill(self, form: &mut Form, criterion: &Criterion) {
        form.set(self.field("id"), criterion.id);
        form.set(self.field("title"), &criterion.title);
        form.set(self.field("description"), &criterion.description);
        form.set(self.field("paths"), joined(&criterion.paths, "\n"));
        form.set(self.field("enabled"), criterion.enabled);
        form.set(self.field("bypassable"), criterion.bypassable);
        form.set(self.field("advisory"), criterion.advisory);
        if let Some(severity) = criterion.fail_at {
            form.set(self.field("fail_at"), severity);
        }
        if let Some(pattern) = &criterion.pattern {
            form.set(self.field("pattern"), pattern.as_str());
        }
    }

    fn json(self, form: &Form) -> Value {
        let typed = self.read(form);
        json!({
            "id": form.get(&self.field("id")).parse::<u64>().ok(),
            "title": typed.title,
            "description": typed.description,
            "paths": typed.paths,
            "pattern": typed.pattern,
            "enabled": form.is_on(&self.field("enabled")),
            "bypassable": form.is_on(&self.field("bypassable")),
            "advisory": form.is_on(&self.field("advisory")),
            "fail_at": typed.fail_at,
        })
    }
}

pub(super) fn mcp_field(row: usize, name: &str) -> String {
    format!("mcp.{row}.{name}")
}

/// As the form carries it: 0 while the scope has no setting of its own.
pub(super) fn stored_version(view: &SettingView) -> i64 {
    view.revision.map_or(0, |revision| revision.version)
}

/// The form with the scope's own values.
pub(super) fn fill(effective: &Effective, version: i64) -> Form {
    let own = Summary::of_own_values(effective);
    let mut form = Form::default();
    form.set("version", version);
    if let Some(path) = own.connector_path {
        form.set("connector_path", path);
    }
    if let Some(prompt) = own.system_prompt {
        form.set("system_prompt", prompt);
    }
    if let Some(is_on) = own.overall_check {
        form.set("overall_check", is_on);
    }
    if let Some(is_on) = own.skip_drafts {
        form.set("skip_drafts", is_on);
    }
    for (row, (name, server)) in own.mcp_servers.into_iter().enumerate() {
        form.set(mcp_field(row, "name"), name);
        form.set(mcp_field(row, "connector_path"), &server.connector_path);
        form.set(mcp_field(row, "tools"), joined(&server.tools, " "));
    }
    for (row, criterion) in own.criteria.into_iter().enumerate() {
        CriterionRow(row).fill(&mut form, criterion);
    }
    form
}

/// Appends a row: an entry of the catalogue, or an empty one. It blocks nobody until it is made to.
pub(super) fn add_row(form: &mut Form, entry: Option<Entry>) {
    let row = CriterionRow(CriterionRow::all(form).len());
    form.set(row.field("enabled"), true);
    form.set(row.field("bypassable"), true);
    form.set(row.field("advisory"), true);
    let Some(entry) = entry else {
        form.set(row.field("title"), "");
        return;
    };
    form.set(row.field("title"), entry.title);
    form.set(row.field("description"), entry.description);
    form.set(row.field("paths"), entry.paths.join("\n"));
    form.set(row.field("pattern"), entry.pattern.unwrap_or_default());
    if let Some(severity) = entry.fail_at {
        form.set(row.field("fail_at"), severity);
    }
}

/// The body that the API would take.
pub(super) fn body(form: &Form) -> Value {
    let rows = CriterionRow::kept(form);
    let criteria: Vec<Value> = rows.iter().map(|row| row.json(form)).collect();
    json!({
        "connector_path": form.get("connector_path"),
        "system_prompt": form.get("system_prompt"),
        "overall_check": form.get("overall_check").parse::<bool>().ok(),
        "skip_drafts": form.get("skip_drafts").parse::<bool>().ok(),
        "mcp_servers": mcp_servers(form),
        "criteria": criteria,
    })
}

fn mcp_servers(form: &Form) -> Map<String, Value> {
    let mut servers = Map::new();
    for row in 0..form.rows("mcp", "name") {
        let text = |name| form.get(&mcp_field(row, name)).trim();
        if text("name").is_empty() && text("connector_path").is_empty() {
            continue;
        }
        let tools: Vec<&str> = text("tools")
            .split([' ', ','])
            .filter(|tool| !tool.is_empty())
            .collect();
        let server = json!({"connector_path": text("connector_path"), "tools": tools});
        servers.insert(text("name").to_owned(), server);
    }
    servers
}

fn joined(texts: &[Text], separator: &str) -> String {
    let texts: Vec<&str> = texts.iter().map(Text::as_str).collect();
    texts.join(separator)
}
