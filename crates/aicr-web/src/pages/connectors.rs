//! A space's connectors, each with a button that tests it.

use aicr_service::{Connector, ConnectorName, Error, Saving, Spec, Trial, invalid};
use aicr_settings::{Scope, SpacePath};
use axum::response::Response;
use maud::{Markup, html};
use serde_json::json;

use super::connector_form::{self, Kind};
use super::{github_app, guide};
use crate::controls::Button;
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::Frame;
use crate::visit::{Submission, Visit};
use crate::widgets::prose;

/// What stands above the list.
enum Notice {
    Nothing,
    /// With the name of the connector.
    Tried(String, Trial),
    Refused(Error),
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    let form = match edited(&visit).await? {
        Some(connector) => connector_form::filled_with(&connector),
        None => empty_form(&visit).await?,
    };
    Ok(draw(&visit, &form, Notice::Nothing).await?)
}

/// It suggests a name, unless that is in use.
async fn empty_form(visit: &Visit) -> Result<Form, Error> {
    let name = match chosen_kind(visit) {
        Kind::Model => "default",
        Kind::GithubApp => "github",
        kind => kind.name(),
    };
    let mut form = Form::default();
    if own_connector(visit, name).await?.is_none() {
        form.set("name", name);
    }
    Ok(form)
}

/// The connector that the address picks for editing.
async fn edited(visit: &Visit) -> Result<Option<Connector>, Error> {
    let Some(name) = visit.query.filled("edit") else {
        return Ok(None);
    };
    match own_connector(visit, &name).await? {
        None => Err(Error::NotFound(format!(
            "this space has no connector `{name}`"
        ))),
        found => Ok(found),
    }
}

async fn own_connector(visit: &Visit, name: &str) -> Result<Option<Connector>, Error> {
    let space = visit.scope()?.space();
    let connectors = visit.service.connectors.list(&visit.actor, &space).await?;
    Ok(connectors
        .into_iter()
        .find(|it| it.name == name && is_in(it, &space)))
}

fn is_in(connector: &Connector, space: &SpacePath) -> bool {
    connector.space_path.eq_ignore_ascii_case(space.as_str())
}

pub(crate) async fn act(Submission { visit, form }: Submission) -> Outcome {
    let connector = ConnectorName {
        space_path: visit.scope()?.space(),
        name: form.get("name").to_owned(),
    };
    match carry_out(&visit, &connector, &form).await {
        Ok(response) => Ok(response),
        Err(error) if Kind::from_name(form.get("action")).is_some() => {
            Ok(draw(&visit, &form, Notice::Refused(error)).await?)
        }
        Err(error) => Ok(draw(&visit, &Form::default(), Notice::Refused(error)).await?),
    }
}

async fn carry_out(
    visit: &Visit,
    connector: &ConnectorName,
    form: &Form,
) -> Result<Response, Error> {
    let Visit { service, actor, .. } = visit;
    match form.get("action") {
        "test" => {
            let trial = service.connectors.try_out(actor, connector).await?;
            draw(
                visit,
                &Form::default(),
                Notice::Tried(connector.name.clone(), trial),
            )
            .await
        }
        "delete" => {
            service.connectors.delete(actor, connector).await?;
            Ok(visit.redirect(Done::Deleted))
        }
        "app" => github_app::start(visit, connector, form).await,
        _ => {
            save(visit, connector, form).await?;
            guide::carry_on(visit, Done::ConnectorSaved).await
        }
    }
}

async fn save(visit: &Visit, at: &ConnectorName, form: &Form) -> Result<(), Error> {
    if form.has_lost_secrets() {
        return Err(invalid(
            "secrets",
            "is never sent back to a page; type it again",
        ));
    }
    let stored = edited(visit).await?.map(|connector| connector.spec);
    if let Some(stored) = &stored
        && form.get("over") != digest_of(stored)
    {
        return Err(Error::Conflict(
            "this connector has changed since you opened the form, and the list shows it as it is \
             now; saving again replaces that with what is in your form"
                .into(),
        ));
    }
    let input = connector_form::input(form, &at.space_path, stored.as_ref())?;
    let saving = if stored.is_some() {
        Saving::Edit
    } else {
        Saving::New
    };
    match visit
        .service
        .connectors
        .save(&visit.actor, at, input, saving)
        .await
    {
        Ok(_) => Ok(()),
        // The service would name the variables that the key can be given as.
        Err(Error::Invalid(refusal))
            if saving == Saving::New
                && !form.is_filled("key")
                && refusal.problems().iter().any(|it| it.place == "secrets") =>
        {
            Err(invalid("secrets", "is needed"))
        }
        Err(error) => Err(error),
    }
}

fn digest_of(spec: &Spec) -> String {
    aicr_agent::digest(&json!(spec).to_string())
}

fn chosen_kind(visit: &Visit) -> Kind {
    Kind::from_name(visit.query.get("kind")).unwrap_or(Kind::Model)
}

async fn draw(visit: &Visit, form: &Form, notice: Notice) -> Result<Response, Error> {
    let space = visit.scope()?.space();
    let connectors = visit.service.connectors.list(&visit.actor, &space).await?;
    let edited = edited(visit).await?;
    let content = html! {
        h1 { "Connectors" }
        @if let Notice::Tried(name, trial) = &notice {
            @let tone = match (trial.works, trial.has_warning) {
                (false, _) => "bad",
                (true, true) => "warn",
                (true, false) => "good",
            };
            p #done class={ "note " (tone) } role="status" {
                strong { (name) } ": " (prose(&trial.message))
            }
        }
        @if connectors.is_empty() {
            p.empty {
                "No connector yet. One that is made here serves this space and all beneath it."
            }
        } @else {
            ul.card.rows {
                @for connector in &connectors {
                    (row(visit, connector, &space))
                }
            }
        }
        @match &edited {
            Some(connector) => (edit_form(visit, connector, form)),
            None => (new_connector(visit, form)),
        }
    };
    let frame = Frame {
        title: "Connectors",
        scope: Some(&Scope::Space(space)),
        error: match &notice {
            Notice::Refused(error) => Some(error),
            _ => None,
        },
    };
    Ok(frame.around(visit, content))
}

fn row(visit: &Visit, connector: &Connector, space: &SpacePath) -> Markup {
    let kind = match &connector.spec {
        Spec::Model(_) => "model",
        Spec::Mcp(_) => "MCP",
        Spec::Forge(spec) => spec.kind.title(),
    };
    let edit = visit.link_with("edit", &connector.name) + "#connector";
    let list = visit.plain_link();
    let test = Button::new("Test")
        .sent_to(&list)
        .field("action", "test")
        .field("name", &connector.name);
    let delete = Button::new("Delete")
        .sent_to(&list)
        .field("action", "delete")
        .field("name", &connector.name)
        .confirm("Delete this connector and its secrets? Reviews that use it get no verdict.");
    html! {
        li {
            div.grow {
                strong { (connector.name) } " "
                span.pill { (kind) }
                div.muted { (connector.spec.summary()) }
            }
            @if is_in(connector, space) {
                (test.draw(visit))
                @if visit.actor.is_admin || !connector.spec.is_privileged() {
                    a.button href=(edit) { "Edit" }
                }
                (delete.draw(visit))
            } @else {
                span.pill { "from " (connector.space_path) }
            }
        }
    }
}

fn new_connector(visit: &Visit, form: &Form) -> Markup {
    let chosen = chosen_kind(visit);
    let submit = match chosen {
        Kind::GithubApp => "Create the app on GitHub",
        _ => "Save",
    };
    html! {
        h2 { "Add a connector" }
        nav.choices {
            @for kind in Kind::ALL {
                @let current = (kind == chosen).then_some("page");
                a.button href=(visit.link_with("kind", kind.name())) aria-current=[current] {
                    (kind.title())
                }
            }
        }
        form.card.stack #connector method="post" data-guard=(form.guard()) autocomplete="off" {
            (visit.csrf())
            (Form::hidden("action", chosen.name()))
            (form.text("name", "Name", "default"))
            (connector_form::fields(chosen, form))
            p {
                button.primary { (submit) }
            }
            p.muted.small {
                "Secrets are encrypted and never shown again. "
                "Only the administrator may name an address or a command."
            }
        }
    }
}

fn edit_form(visit: &Visit, connector: &Connector, form: &Form) -> Markup {
    let kind = Kind::of(&connector.spec);
    html! {
        h2 { "Edit " (connector.name) }
        form.card.stack #connector method="post" data-guard=(form.guard()) autocomplete="off" {
            (visit.csrf())
            (Form::hidden("action", kind.name()))
            (Form::hidden("name", &connector.name))
            (Form::hidden("over", digest_of(&connector.spec)))
            (form.mark_of_lost_secrets())
            (connector_form::fields(kind, form))
            p.choices {
                button.primary { "Save" }
                a.button href=(visit.plain_link()) { "Cancel" }
            }
            p.muted.small {
                "A secret that is left empty stays as it is, unless you change where it is sent. "
                "To remove one, delete the connector and add it again."
            }
        }
    }
}
