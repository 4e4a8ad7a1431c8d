//! Drawing the settings form.

use aicr_inherit::{Criterion, Effective, Sourced, Text};
use aicr_service::{Condition, Error, SettingView};
use aicr_settings::Scope;
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::fields::{CriterionRow, mcp_field};
use super::gate;
use super::proposal::Proposal;
use crate::failure::Outcome;
use crate::form::Form;
use crate::headers;
use crate::layout::{Frame, link};
use crate::visit::Visit;
use crate::widgets::{origin, prose, spaces_beneath};

const FAIL_AT: [(&str, &str); 4] = [
    ("", "any finding"),
    ("low", "low or above"),
    ("medium", "medium or above"),
    ("high", "high only"),
];

/// What the page draws attention to.
pub(super) enum Notice {
    Nothing,
    Unchanged,
    RowAdded,
    Preview(Markup),
    Refused(Error),
}

impl Notice {
    fn has_unsaved_edits(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Unchanged)
    }
}

/// The part of the form that holds the scope's own criteria.
struct CriteriaEditor<'a> {
    form: &'a Form,
    may_edit: bool,
    /// Those that a criterion can be backtested in.
    repositories: Vec<String>,
    focused_row: Option<CriterionRow>,
    /// The address that starts a tuning.
    tunings: String,
}

pub(super) async fn draw(
    visit: &Visit,
    view: &SettingView,
    form: &Form,
    notice: Notice,
) -> Outcome {
    let scope = &view.effective.scope;
    let beneath = visit.spaces_in(scope).await?;
    let editor = CriteriaEditor {
        form,
        may_edit: visit.may_edit(scope),
        tunings: link("/tunings", scope),
        repositories: onboarded_repositories(visit, scope).await?,
        focused_row: match notice {
            Notice::RowAdded => CriterionRow::all(form).pop(),
            _ => None,
        },
    };
    let content = html! {
        div.heading {
            h1 { "Settings" }
            @if view.revision.is_some() {
                a.button href=(link("/settings/history", scope)) { "History" }
            }
        }
        (spaces_beneath("/settings", beneath))
        @if editor.repositories.is_empty() && matches!(scope, Scope::Repo(_)) {
            p.note.warn { "This repository is offboarded, so nothing in it is reviewed." }
        }
        (whole_form(visit, &view.effective, &editor, &notice))
    };
    let frame = Frame {
        title: "Settings",
        scope: Some(scope),
        error: match &notice {
            Notice::Refused(error) => Some(error),
            _ => None,
        },
    };
    // So that going back to a draft shows it again.
    let keeping = notice
        .has_unsaved_edits()
        .then_some([headers::KEEP_IN_HISTORY]);
    Ok((keeping, frame.around(visit, content)).into_response())
}

/// A new criterion gets its id when it is saved. Until then its check's name ends in `ID`.
pub(super) fn name_of_check(title: &str, id: &str) -> String {
    let name_with = |id| aicr_check_id::check_identifier(title, id).to_string();
    match id.parse() {
        Ok(id) => name_with(id),
        Err(_) => format!("{}ID", name_with(0).trim_end_matches('0')),
    }
}

async fn onboarded_repositories(visit: &Visit, scope: &Scope) -> Result<Vec<String>, Error> {
    let Visit { service, actor, .. } = visit;
    Ok(match scope {
        Scope::Space(space) => service.repositories.paths(actor, space).await?,
        Scope::Repo(repo) => match service.troubles.condition(actor, repo).await? {
            Condition::Offboarded => vec![],
            _ => vec![repo.to_string()],
        },
    })
}

fn whole_form(
    visit: &Visit,
    effective: &Effective,
    editor: &CriteriaEditor,
    notice: &Notice,
) -> Markup {
    // After saving, the page must not propose the edit again.
    let address = format!(
        "/settings?{}",
        visit.query.encoded_without(&Proposal::PARAMETERS)
    );
    let state = if notice.has_unsaved_edits() {
        "unsaved"
    } else {
        "saved"
    };
    // Going back reads the setting anew, and the browser would refill its rows with older edits.
    let refilling = (!notice.has_unsaved_edits()).then_some("off");
    html! {
        form method="post" action=(address) data-guard=(state) autocomplete=[refilling] {
            (visit.csrf())
            (Form::hidden("version", editor.form.get("version")))
            // The Enter key presses a form's first button.
            button hidden name="action" value="preview" {}
            @if let Notice::Preview(preview) = notice {
                (preview)
            } @else if let Notice::Unchanged = notice {
                p #done .note role="status" { "There is no change to save." }
            }
            fieldset disabled[!editor.may_edit] {
                (editor.draw())
                (inherited_criteria(effective))
                (gate::draw(effective, editor.form))
                (model_and_tools(effective, editor.form))
                @if editor.may_edit {
                    p {
                        button.primary name="action" value="preview" { "Review changes" }
                    }
                }
            }
        }
    }
}

impl CriteriaEditor<'_> {
    fn draw(&self) -> Markup {
        let rows = CriterionRow::all(self.form);
        html! {
            h2 { "Criteria" }
            @if rows.is_empty() {
                p.empty { "This scope has no criteria of its own." }
            }
            @for row in rows {
                (self.criterion(row))
            }
            @if self.may_edit {
                (self.toolbar())
            }
        }
    }

    fn criterion(&self, row: CriterionRow) -> Markup {
        let form = self.form;
        let id = form.get(&row.field("id"));
        let title = form.get(&row.field("title"));
        let hint = "Name the failure, and what is fine.";
        html! {
            section.card.stack.criterion {
                (Form::hidden(&row.field("id"), id))
                label {
                    "Criterion " (row.number())
                    input.title name=(row.field("title")) value=(title) placeholder="Title"
                        data-id=(id) autofocus[self.focused_row == Some(row)];
                }
                div.muted.small {
                    "Check name: " output { (name_of_check(title, id)) }
                }
                (form.area(&row.field("description"), "What the reviewer judges by", hint, 3))
                (self.paths_and_pattern(row))
                (self.switches(row))
            }
        }
    }

    fn paths_and_pattern(&self, row: CriterionRow) -> Markup {
        let form = self.form;
        let paths = row.field("paths");
        let pattern = row.field("pattern");
        html! {
            details open[form.is_filled(&paths) || form.is_filled(&pattern)] {
                summary { "Paths and pattern" }
                div.pair {
                    (form.area(&paths, "Only these files, one gitignore pattern a line", "src/", 2))
                    (form.area(&pattern, "Regular expression, to use instead of the model", "", 2))
                }
            }
        }
    }

    fn switches(&self, row: CriterionRow) -> Markup {
        let id = self.form.get(&row.field("id"));
        let tuning_hint = "Have the saved wording improved from its dismissed and fixed findings";
        html! {
            div.filters {
                (self.form.checkbox(&row.field("enabled"), "Enabled"))
                (self.form.checkbox(&row.field("bypassable"), "Bypassable"))
                (self.form.checkbox(&row.field("advisory"), "Advisory: blocks nothing"))
                (self.form.choice(&row.field("fail_at"), "Fails at", FAIL_AT))
                (self.form.checkbox(&row.field("delete"), "Delete"))
                @if self.may_edit && !self.repositories.is_empty() {
                    button.end name="action" value={ "backtest " (row.0) } formtarget="_blank" {
                        "Backtest"
                    }
                }
                @if self.may_edit && !id.is_empty() && !self.form.is_filled(&row.field("pattern")) {
                    button name="criterion_id" value=(id) formaction=(self.tunings)
                        formtarget="_blank" title=(tuning_hint)
                    {
                        "Tune"
                    }
                }
            }
        }
    }

    fn toolbar(&self) -> Markup {
        let catalogue = aicr_catalogue::entries();
        let entries = catalogue
            .iter()
            .map(|entry| (entry.name.as_str(), entry.title.as_str()));
        html! {
            div.filters {
                button name="action" value="add" { "New criterion" }
                (self.form.choice("entry", "From the catalogue", entries))
                button name="action" value="add entry" { "Add" }
                @if !self.repositories.is_empty() {
                    div.end {
                        (self.form.choice_among("backtest_in", "Backtest in", &self.repositories))
                    }
                }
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
                    (inherited_criterion(criterion))
                }
            }
        }
    }
}

fn inherited_criterion(criterion: &Sourced<Criterion>) -> Markup {
    html! {
        li {
            div.grow {
                strong { (criterion.title) }
                @if !criterion.enabled {
                    " " span.pill { "off" }
                }
                @if criterion.advisory {
                    " " span.pill { "advisory" }
                }
                div.muted.text { (prose(&criterion.description)) }
            }
            (origin(&criterion.scope))
        }
    }
}

fn model_and_tools(effective: &Effective, form: &Form) -> Markup {
    let connector_hint = "Empty to inherit, or else to use the one named default";
    let prompt_hint = "What the reviewer should know about this code.";
    html! {
        h2 { "Model and tools" }
        section.card.stack {
            (form.text("connector_path", "Model connector", connector_hint))
            (inherited_text(effective, effective.connector_path.as_ref()))
            (form.area("system_prompt", "Added to every review", prompt_hint, 2))
            (inherited_text(effective, effective.system_prompt.as_ref()))
            (own_mcp_servers(form))
            (inherited_mcp_servers(effective))
        }
    }
}

fn inherited_text(effective: &Effective, text: Option<&Sourced<Text>>) -> Markup {
    html! {
        @if let Some(text) = text.filter(|text| text.scope != effective.scope) {
            p.muted.small.text {
                "Left empty, it is “" (text.as_str().trim()) "” " (origin(&text.scope))
            }
        }
    }
}

fn own_mcp_servers(form: &Form) -> Markup {
    // The last row is always a blank one, for a further server.
    let mut rows = form.rows("mcp", "name");
    if rows == 0 || form.is_filled(&mcp_field(rows - 1, "name")) {
        rows += 1;
    }
    let tools_hint = "Empty for those that the connector allows";
    html! {
        @for row in 0..rows {
            div.filters {
                (form.text(&mcp_field(row, "name"), "MCP server", "Name"))
                (form.text(&mcp_field(row, "connector_path"), "Its connector", ""))
                div.grow { (form.text(&mcp_field(row, "tools"), "Its tools", tools_hint)) }
            }
        }
        @if rows > 1 {
            p.muted.small { "To remove a server, empty its row." }
        }
    }
}

fn inherited_mcp_servers(effective: &Effective) -> Markup {
    html! {
        @for (name, server) in &effective.mcp_servers {
            @if server.scope != effective.scope {
                p.muted.small {
                    "MCP server " code { (name) }
                    " through " code { (server.connector_path) }
                    " " (origin(&server.scope))
                }
            }
        }
    }
}
