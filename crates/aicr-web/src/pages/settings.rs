//! A scope's settings. Saving takes two steps: the first shows what the second will do.

use aicr_inherit::{Effective, Sourced, Text};
use aicr_service::invalid;
use aicr_service::{Error, Preview, RepoListQuery, SettingView, read_draft};
use aicr_settings::{Problem, Refusal, Scope};
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};

use super::{history, home::carry_on, settings_form as fields};
use crate::layout::{self, link};
use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, widgets::*};

/// What stands above the form.
enum Lead {
    Nothing,
    /// With the digest of the body that it is for.
    Preview(Preview, String),
    Refused(Error),
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    let view = visit
        .service
        .settings
        .read(&visit.actor, &visit.scope()?, true)
        .await?;
    draw(
        &visit,
        &view,
        &fields::fill(&view.effective, version(&view)),
        Lead::Nothing,
    )
    .await
}

pub(crate) async fn check_name(visit: Visit) -> String {
    name_of_check(visit.query.get("title"), visit.query.get("id"))
}

pub(crate) async fn act(Submission(visit, mut form): Submission) -> Outcome {
    let (service, scope, action) = (
        &visit.service,
        visit.scope()?,
        form.get("action").to_owned(),
    );
    let view = service.settings.read(&visit.actor, &scope, true).await?;
    let lead = match action.split_once(' ').unwrap_or((&action, "")) {
        ("backtest", row) => {
            let repo = form
                .get("backtest_in")
                .parse()
                .map_err(|_| invalid("", "there is no onboarded repository to backtest in"))?;
            let backtest = service
                .backtests
                .start(
                    &visit.actor,
                    &repo,
                    fields::criterion(&form, row.parse().unwrap_or(0)),
                )
                .await?;
            return Ok(
                Redirect::to(&link(&format!("/backtests/{}", backtest.id), &repo.into()))
                    .into_response(),
            );
        }
        ("add", source) => {
            let entry = aicr_catalogue::entries()
                .into_iter()
                .find(|entry| source == "entry" && entry.name == form.get("entry"));
            fields::add_row(&mut form, entry);
            Lead::Nothing
        }
        _ => match save_or_preview(&visit, &scope, &form, version(&view)).await {
            Ok(None) => return carry_on(&visit, "settings").await,
            Ok(Some(lead)) => lead,
            Err(error) => Lead::Refused(error),
        },
    };
    let view = service.settings.read(&visit.actor, &scope, true).await?;
    if matches!(lead, Lead::Refused(Error::Outdated(_))) {
        // The other version is shown now, so saving over it is no longer unseen. What it deleted comes back as new.
        form.set("version", version(&view));
        for name in (0..form.rows("criteria", "title")).map(|row| format!("criteria.{row}.id")) {
            if !view
                .effective
                .criteria
                .iter()
                .any(|criterion| criterion.id.to_string() == form.get(&name))
            {
                form.set(name, "");
            }
        }
    }
    draw(&visit, &view, &form, lead).await
}

/// `None` once it is saved, which it is only if this very body was previewed.
async fn save_or_preview(
    visit: &Visit,
    scope: &Scope,
    form: &Form,
    stored_version: i64,
) -> Result<Option<Lead>, Error> {
    let ((body, rows), Visit { service, actor, .. }) = (fields::body(form), visit);
    let (digest, edited_version) = (
        aicr_agent::digest(&body.to_string()),
        form.get("version").parse().unwrap_or(0),
    );
    if edited_version != stored_version {
        return Err(Error::Outdated(stored_version));
    }
    let draft = read_draft(body, Some(scope)).map_err(|error| in_form_terms(error, &rows))?;
    match (
        form.get("action") == format!("save {digest}"),
        edited_version,
    ) {
        (false, _) => Ok(Some(Lead::Preview(
            service.settings.preview(actor, draft).await?,
            digest,
        ))),
        (true, 0) => service.settings.create(actor, draft).await.map(|_| None),
        (true, _) => service
            .settings
            .replace(actor, draft, Some(edited_version))
            .await
            .map(|_| None),
    }
}

/// `criteria[0].title` becomes `Criterion 2, title`, by its place in the form.
fn in_form_terms(error: Error, rows: &[usize]) -> Error {
    let Error::Invalid(refusal) = &error else {
        return error;
    };
    let place = |place: &str| {
        let (index, field) = place.strip_prefix("criteria[")?.split_once("].")?;
        Some(format!(
            "Criterion {}, {field}",
            rows.get(index.parse::<usize>().ok()?)? + 1
        ))
    };
    let problems = refusal.problems().iter().map(|problem| {
        Problem::new(
            place(&problem.place).unwrap_or(problem.place.clone()),
            &problem.message,
        )
    });
    Refusal::unless_empty(problems.collect())
        .err()
        .map_or(error, Error::Invalid)
}

async fn draw(visit: &Visit, view: &SettingView, form: &Form, lead: Lead) -> Outcome {
    let (effective, scope) = (&view.effective, &view.effective.scope);
    let repositories: Vec<String> = match scope {
        Scope::Repo(repo) => vec![repo.to_string()],
        Scope::Space(space) => {
            let page = visit
                .service
                .repositories
                .list(
                    &visit.actor,
                    RepoListQuery {
                        space_path: space.clone(),
                        query: None,
                        page: None,
                        limit: None,
                    },
                )
                .await?;
            page.items
                .into_iter()
                .filter(|repo| repo.status.onboarded)
                .map(|repo| repo.status.repo_path)
                .collect()
        }
    };
    let (may_edit, rows) = (visit.may_edit(scope), form.rows("criteria", "title"));
    let catalogue = aicr_catalogue::entries();
    let content = html! {
        div.heading {
            h1 { "Settings" }
            @if version(view) > 0 { a.button href=(link("/settings/history", scope)) { "History" } }
        }
        @if let Lead::Refused(Error::Outdated(_)) = lead {
            section.card.stack #theirs {
                h2 { "What was saved meanwhile" }
                p.muted { "Your own edits are below, unsaved. Saving them replaces this, so carry over what should stay." }
                (history::contents(effective.criteria.iter().filter(|c| c.scope == *scope).map(|c| &c.value), history::own_values(effective)))
            }
        }
        form method="post" data-guard {
            (visit.csrf()) (Form::hidden("version", form.get("version")))
            // The Enter key presses a form's first button.
            button hidden name="action" value="preview" {}
            @if let Lead::Preview(preview, digest) = &lead { (confirmation(preview, digest)) }
            fieldset disabled[!may_edit] {
                h2 { "Criteria" }
                @if rows == 0 { p.empty { "This scope has no criteria of its own." } }
                @for row in 0..rows { (criterion(form, row, may_edit && !repositories.is_empty(), row + 1 == rows && form.get("action").starts_with("add"))) }
                @if may_edit {
                    div.filters {
                        button name="action" value="add" { "New criterion" }
                        (form.choice("entry", "From the catalogue", catalogue.iter().map(|entry| (entry.name.as_str(), entry.title.as_str()))))
                        button name="action" value="add entry" { "Add" }
                        @if !repositories.is_empty() { div.end { (form.choice("backtest_in", "Backtest in", repositories.iter().map(|path| (path.as_str(), path.as_str())))) } }
                    }
                }
                (inherited_criteria(effective))
                h2 { "Model and tools" }
                (model_and_tools(effective, form))
                @if may_edit { p { button.primary name="action" value="preview" { "Review changes" } } }
            }
        }
    };
    layout::page(
        visit,
        Some(scope),
        "Settings",
        if let Lead::Refused(error) = &lead {
            Some(error)
        } else {
            None
        },
        content,
    )
}

fn confirmation(preview: &Preview, digest: &str) -> Markup {
    let effects: Vec<String> = preview.changes.describe().collect();
    html! {
        section.card.stack.confirm role="status" {
            h2 { "Not saved yet" }
            p { "This reaches " strong { (preview.repositories) @if preview.repositories == 1 { " repository" } @else { " repositories" } } "." }
            @if effects.is_empty() { p { "No check is deleted, switched off or renamed." } } @else {
                ul { @for effect in &effects { li { "It " (prose(effect)) "." } } }
                p.muted { "A branch rule that requires one of the old names will wait for it until the rule is changed." }
            }
            p { button.primary name="action" value={ "save " (digest) } { "Save" } }
        }
    }
}

fn criterion(form: &Form, row: usize, may_backtest: bool, is_new: bool) -> Markup {
    let name = |field: &str| format!("criteria.{row}.{field}");
    let (id, title) = (form.get(&name("id")), form.get(&name("title")));
    html! {
        section.card.stack.criterion {
            (Form::hidden(&name("id"), id))
            label { "Criterion " (row + 1) input.title name=(name("title")) value=(title) placeholder="Title" data-id=(id) autofocus[is_new] autocomplete="off"; }
            div.muted.small { "Check name: " output { (name_of_check(title, id)) } }
            (form.area(&name("description"), "What the reviewer judges by", "Name the failure, and what is fine.", 3))
            details open[form.filled(&name("paths")).or(form.filled(&name("pattern"))).is_some()] {
                summary { "Paths and pattern" }
                div.pair {
                    (form.area(&name("paths"), "Only these files, one gitignore pattern a line", "src/", 2))
                    (form.area(&name("pattern"), "Regular expression, to use instead of the model", "", 2))
                }
            }
            div.filters {
                (form.check(&name("enabled"), "Enabled")) (form.check(&name("bypassable"), "Bypassable")) (form.check(&name("delete"), "Delete"))
                @if may_backtest { button.end name="action" value={ "backtest " (row) } formtarget="_blank" { "Backtest" } }
            }
        }
    }
}

fn inherited_criteria(effective: &Effective) -> Markup {
    let inherited: Vec<_> = effective
        .criteria
        .iter()
        .filter(|criterion| criterion.scope != effective.scope)
        .collect();
    html! {
        @if !inherited.is_empty() {
            h2 { "Inherited criteria" }
            ul.card.rows {
                @for criterion in inherited {
                    li {
                        div.grow { strong { (criterion.title) } @if !criterion.enabled { " " span.pill { "off" } } div.muted.text { (prose(&criterion.description)) } }
                        (origin(&criterion.scope))
                    }
                }
            }
        }
    }
}

fn model_and_tools(effective: &Effective, form: &Form) -> Markup {
    let inherited = |value: &Option<Sourced<Text>>| {
        let value = value
            .as_ref()
            .filter(|value| value.scope != effective.scope);
        html! { @if let Some(value) = value { p.muted.small.text { "Left empty, it is “" (value.as_str().trim()) "” " (origin(&value.scope)) } } }
    };
    let has_blank_row =
        |rows: usize| rows > 0 && form.filled(&format!("mcp.{}.name", rows - 1)).is_none();
    let rows = form.rows("mcp", "name");
    html! {
        section.card.stack {
            (form.text("connector_path", "Model connector", "Empty to inherit, or else to use the one named default")) (inherited(&effective.connector_path))
            (form.area("system_prompt", "Added to every review", "What the reviewer should know about this code.", 2)) (inherited(&effective.system_prompt))
            @for row in 0..rows + usize::from(!has_blank_row(rows)) {
                div.filters {
                    (form.text(&format!("mcp.{row}.name"), "MCP server", "Name")) (form.text(&format!("mcp.{row}.connector_path"), "Its connector", ""))
                    div.grow { (form.text(&format!("mcp.{row}.tools"), "Its tools", "Empty for those that the connector allows")) }
                }
            }
            @for (name, server) in effective.mcp_servers.iter().filter(|(_, server)| server.scope != effective.scope) {
                p.muted.small { "MCP server " code { (name) } " through " code { (server.connector_path) } " " (origin(&server.scope)) }
            }
        }
    }
}

fn origin(scope: &Scope) -> Markup {
    html! { a.pill href=(link("/settings", scope)) { "from " (scope.path()) } }
}

/// A new criterion gets its id when it is saved.
fn name_of_check(title: &str, id: &str) -> String {
    let name = |id| aicr_check_id::check_identifier(title, id).to_string();
    id.parse()
        .map_or_else(|_| format!("{}ID", name(0).trim_end_matches('0')), name)
}

fn version(view: &SettingView) -> i64 {
    view.revision.map_or(0, |revision| revision.version)
}
