//! A setting as form fields, and back.

use aicr_catalogue::Entry;
use aicr_service::{BacktestInput, Error, SettingView, invalid, read_draft};
use aicr_settings::{Criterion, CriterionId, Draft, Problem, Refusal, Scope, Text};
use serde_json::{Map, Value, json};

use crate::form::Form;
use crate::refusal::field_label;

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
            connector_path: None,
            system_prompt: None,
        }
    }

    fn is_kept(self, form: &Form) -> bool {
        let is_filled = |name| form.is_filled(&self.field(name));
        let contents = ["id", "title", "description", "paths", "pattern"];
        !is_filled("delete") && contents.into_iter().any(is_filled)
    }

    fn fill(self, form: &mut Form, criterion: &Criterion<Option<CriterionId>>) {
        if let Some(id) = criterion.id {
            form.set(self.field("id"), id);
        }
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

/// The form for an edit of `version`.
pub(super) fn fill(own: &Draft, version: i64) -> Form {
    let mut form = Form::default();
    form.set("version", version);
    if let Some(path) = &own.connector_path {
        form.set("connector_path", path);
    }
    if let Some(prompt) = &own.system_prompt {
        form.set("system_prompt", prompt);
    }
    if let Some(is_on) = own.overall_check {
        form.set("overall_check", is_on);
    }
    if let Some(is_on) = own.skip_drafts {
        form.set("skip_drafts", is_on);
    }
    for (row, (name, server)) in own.mcp_servers.iter().enumerate() {
        form.set(mcp_field(row, "name"), name);
        form.set(mcp_field(row, "connector_path"), &server.connector_path);
        form.set(mcp_field(row, "tools"), joined(&server.tools, " "));
    }
    for (row, criterion) in own.criteria.iter().enumerate() {
        CriterionRow(row).fill(&mut form, criterion);
    }
    form
}

/// What a browser sends back if nothing of `own` is edited. It may differ in line ends and spaces.
pub(super) fn unedited(own: &Draft) -> Draft {
    let mut sent = Form::default();
    for (name, value) in fill(own, 0).values() {
        let is_area = ["description", "paths", "pattern", "system_prompt"]
            .into_iter()
            .any(|end| name.ends_with(end));
        let line_end = if is_area { "\n" } else { "" };
        sent.set(
            name,
            value.replace("\r\n", "\n").replace(['\r', '\n'], line_end),
        );
    }
    read(&sent, &own.scope).unwrap_or_else(|_| own.clone())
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

/// By way of the body that the API would take.
pub(super) fn read(form: &Form, scope: &Scope) -> Result<Draft, Error> {
    let rows = CriterionRow::kept(form);
    let criteria: Vec<Value> = rows.iter().map(|row| row.json(form)).collect();
    let body = json!({
        "connector_path": form.get("connector_path"),
        "system_prompt": form.get("system_prompt"),
        "overall_check": form.get("overall_check").parse::<bool>().ok(),
        "skip_drafts": form.get("skip_drafts").parse::<bool>().ok(),
        "mcp_servers": mcp_servers(form)?,
        "criteria": criteria,
    });
    read_draft(body, Some(scope)).map_err(|error| in_form_terms(error, &rows))
}

fn in_form_terms(error: Error, rows_in_body: &[CriterionRow]) -> Error {
    let Error::Invalid(refusal) = &error else {
        return error;
    };
    let mut problems = vec![];
    for problem in refusal.problems() {
        let place = place_in_form(&problem.place, rows_in_body).unwrap_or(problem.place.clone());
        problems.push(Problem::new(place, &problem.message));
    }
    match Refusal::unless_empty(problems) {
        Err(reworded) => Error::Invalid(reworded),
        Ok(()) => error,
    }
}

/// `criteria[0].title` becomes `Criterion 2, title` if the body starts with the second row.
fn place_in_form(place: &str, rows_in_body: &[CriterionRow]) -> Option<String> {
    let (index, field) = place.strip_prefix("criteria[")?.split_once("].")?;
    let row = rows_in_body.get(index.parse::<usize>().ok()?)?;
    let field = field.split('[').next()?;
    Some(format!(
        "Criterion {}, {}",
        row.number(),
        field_label(field).to_lowercase()
    ))
}

fn mcp_servers(form: &Form) -> Result<Map<String, Value>, Error> {
    let mut servers = Map::new();
    for row in 0..form.rows("mcp", "name") {
        let text = |name| form.get(&mcp_field(row, name)).trim();
        if ["name", "connector_path", "tools"]
            .into_iter()
            .all(|it| text(it).is_empty())
        {
            continue;
        }
        let tools: Vec<&str> = text("tools")
            .split([' ', ','])
            .filter(|tool| !tool.is_empty())
            .collect();
        let server = json!({"connector_path": text("connector_path"), "tools": tools});
        let name = text("name");
        if servers.insert(name.to_owned(), server).is_some() {
            return Err(invalid(
                "",
                format!("two MCP servers are named `{name}`; rename one"),
            ));
        }
    }
    Ok(servers)
}

fn joined(texts: &[Text], separator: &str) -> String {
    let texts: Vec<&str> = texts.iter().map(Text::as_str).collect();
    texts.join(separator)
}
