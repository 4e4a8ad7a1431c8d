//! A space's connectors, each with a button that tests it.

use aicr_service::{Connector, ConnectorName, Error, Spec, Trial};
use aicr_settings::{Scope, SpacePath};
use axum::response::Response;
use maud::{Markup, html};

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
    Tried(Trial),
    Refused(Error),
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    let suggested_name = match visit.query.get("kind") {
        "" | "model" => "default",
        "app" => "github",
        kind => kind,
    };
    let mut form = Form::default();
    form.set("name", suggested_name);
    Ok(draw(&visit, &form, Notice::Nothing).await?)
}

pub(crate) async fn act(Submission { visit, form }: Submission) -> Outcome {
    let connector = ConnectorName {
        space_path: visit.scope()?.space(),
        name: form.get("name").to_owned(),
    };
    match carry_out(&visit, &connector, &form).await {
        Ok(response) => Ok(response),
        Err(error) => Ok(draw(&visit, &form, Notice::Refused(error)).await?),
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
            draw(visit, &Form::default(), Notice::Tried(trial)).await
        }
        "delete" => {
            service.connectors.delete(actor, connector).await?;
            Ok(visit.redirect(Done::Deleted))
        }
        "app" => github_app::start(visit, connector, form),
        _ => {
            let input = connector_form::input(form, &connector.space_path)?;
            service.connectors.save(actor, connector, input).await?;
            guide::carry_on(visit, Done::Saved).await
        }
    }
}

fn chosen_kind(visit: &Visit) -> Kind {
    Kind::from_name(visit.query.get("kind")).unwrap_or(Kind::Model)
}

async fn draw(visit: &Visit, form: &Form, notice: Notice) -> Result<Response, Error> {
    let space = visit.scope()?.space();
    let connectors = visit.service.connectors.list(&visit.actor, &space).await?;
    let content = html! {
        h1 { "Connectors" }
        @if let Notice::Tried(trial) = &notice {
            p.note.good[trial.works].bad[!trial.works] role="status" { (prose(&trial.message)) }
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
        (new_connector(visit, form))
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
    let test = Button::new("Test")
        .field("action", "test")
        .field("name", &connector.name);
    let delete = Button::new("Delete")
        .field("action", "delete")
        .field("name", &connector.name)
        .confirm("Delete this connector and its secrets?");
    html! {
        li {
            div.grow {
                strong { (connector.name) } " "
                span.pill { (kind) }
                div.muted { (connector.spec.summary()) }
            }
            @if connector.space_path.eq_ignore_ascii_case(space.as_str()) {
                (test.draw(visit))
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
        h2 { "Add or replace" }
        nav.choices {
            @for kind in Kind::ALL {
                @let current = (kind == chosen).then_some("page");
                a.button href=(visit.link_with("kind", kind.name())) aria-current=[current] {
                    (kind.title())
                }
            }
        }
        form.card.stack #connector method="post" {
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
