//! A space's connectors, each with a button that tests it.

use aicr_service::invalid;
use aicr_service::{Connector, ConnectorInput, ConnectorName, Effort, Error, Spec, Trial};
use aicr_settings::{Scope, SpacePath};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{github_app, home::carry_on};
use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, layout, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let mut form = Form::default();
    form.set(
        "name",
        match visit.query.get("kind") {
            "" | "model" => "default",
            "app" => "github",
            other => other,
        },
    );
    draw(&visit, &form, None, None).await
}

pub(crate) async fn act(Submission(visit, form): Submission) -> Outcome {
    let (Visit { service, actor, .. }, space) = (&visit, visit.scope()?.space());
    let at = ConnectorName {
        space_path: space.clone(),
        name: form.get("name").to_owned(),
    };
    let outcome = async {
        match form.get("action") {
            "test" => Ok(draw(
                &visit,
                &Form::default(),
                None,
                Some(service.connectors.try_out(actor, &at).await?),
            )
            .await),
            "delete" => service
                .connectors
                .delete(actor, &at)
                .await
                .map(|()| visit.redirect("deleted")),
            "app" => github_app::start(&visit, &at, &form),
            kind => {
                service
                    .connectors
                    .save(actor, &at, input(kind, &form, &space)?)
                    .await?;
                Ok(carry_on(&visit, "saved").await)
            }
        }
    };
    match outcome.await {
        Ok(page) => page,
        Err(error) => draw(&visit, &form, Some(&error), None).await,
    }
}

fn input(kind: &str, form: &Form, space: &SpacePath) -> Result<ConnectorInput, Error> {
    let pairs = form.lines("secrets").into_iter().map(|line| {
        line.split_once('=')
            .map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
    });
    let mut secrets: Vec<(String, String)> = pairs
        .collect::<Option<_>>()
        .ok_or_else(|| invalid("secrets", "takes one NAME=value to a line"))?;
    let spec = match kind {
        "model" => json!({
            "type": "model",
            "model": form.get("model").trim(),
            "base_url": form.filled("url"),
            "effort": form.filled("effort"),
        }),
        "mcp" => {
            let (names, tools): (Vec<_>, _) = (
                secrets.iter().map(|(name, _)| name).collect(),
                Some(form.lines("tools")).filter(|tools| !tools.is_empty()),
            );
            json!({"type": "mcp", "command": form.lines("command"), "env": names, "url": form.filled("url"), "token_env": form.filled("key").map(|_| "token"), "tools": tools})
        }
        _ => forge_spec(form.get("type"), form, space),
    };
    let spec: Spec = serde_json::from_value(spec).map_err(|error| invalid("", error))?;
    let key_name = match &spec {
        Spec::Model(spec) => spec
            .provider_and_model()
            .map_err(|error| invalid("model", error))?
            .0
            .key_variable(),
        _ => "token",
    };
    secrets.push((key_name.to_owned(), form.get("key").to_owned()));
    Ok(ConnectorInput {
        spec,
        secrets: secrets.into_iter().collect(),
    })
}

/// Each line is a pattern, and then the space that it may go into if that is not this one.
pub(super) fn forge_spec(kind: &str, form: &Form, space: &SpacePath) -> Value {
    let allowance = |line: &String| {
        let (pattern, within) = line.split_once(' ').unwrap_or((line, space.as_str()));
        json!({"pattern": pattern, "space_path": within})
    };
    let repositories: Value = form.lines("repositories").iter().map(allowance).collect();
    json!({"type": kind, "url": form.filled("url"), "repositories": repositories, "apply_suggestions": form.is_on("apply")})
}

async fn draw(visit: &Visit, form: &Form, error: Option<&Error>, trial: Option<Trial>) -> Outcome {
    let space = Scope::Space(visit.scope()?.space());
    let connectors = visit
        .service
        .connectors
        .list(&visit.actor, &space.space())
        .await?;
    let kinds = [
        ("model", "Model"),
        ("forge", "Forge"),
        ("app", "GitHub App"),
        ("mcp", "MCP server"),
    ];
    let kind = kinds
        .iter()
        .map(|(kind, _)| *kind)
        .find(|kind| *kind == visit.query.get("kind"))
        .unwrap_or("model");
    let content = html! {
        h1 { "Connectors" }
        @if let Some(trial) = trial { p.note.good[trial.works].bad[!trial.works] role="status" { (prose(&trial.message)) } }
        @if connectors.is_empty() { p.empty { "No connector yet. One that is made here serves this space and all beneath it." } } @else {
            ul.card.rows { @for connector in &connectors { (row(visit, connector, &space)) } }
        }
        h2 { "Add or replace" }
        nav.choices { @for (other, name) in kinds { a.button href=(visit.link_with("kind", other)) aria-current=[(other == kind).then_some("page")] { (name) } } }
        form.card.stack #connector method="post" {
            (visit.csrf()) (Form::hidden("action", kind))
            (form.text("name", "Name", "default"))
            (fields(kind, form))
            p { button.primary { @if kind == "app" { "Create the app on GitHub" } @else { "Save" } } }
            p.muted.small { "Secrets are encrypted and never shown again. Only the administrator may name an address or a command." }
        }
    };
    layout::page(visit, Some(&space), "Connectors", error, content)
}

fn fields(kind: &str, form: &Form) -> Markup {
    let variables = |label: &str| html! { label { (label) textarea name="secrets" rows="2" placeholder="NAME=value" autocomplete="off" {} } };
    html! {
        @match kind {
            "model" => {
                (form.text("model", "Provider and model", "anthropic/claude-sonnet-5-6")) (Form::secret("key", "API key"))
                (effort_choice(form))
                (form.text("url", "Base URL", "Empty for the provider's own")) (variables("Other variables, such as AWS_REGION for Bedrock"))
            }
            "mcp" => {
                div.pair { (form.text("url", "Address, for HTTP", "https://")) (Form::secret("key", "Its bearer token")) }
                div.pair { (form.area("command", "Or a command, one argument a line", "", 2)) (variables("Its variables")) }
                (form.area("tools", "Allowed tools, one a line", "Empty for those that declare themselves read-only", 2))
            }
            _ => {
                @if kind == "app" { (form.text("organization", "GitHub organisation", "Empty for your own account")) } @else {
                    (form.choice("type", "Kind", [("github", "GitHub"), ("harness_code", "Harness Code"), ("gitea", "Gitea or Forgejo")])) (Form::secret("key", "Token"))
                }
                (form.text("url", "Address", "Empty for github.com or app.harness.io"))
                (form.area("repositories", "Repositories that may be onboarded, one pattern a line, each optionally followed by the space it may go into", "owner/*", 2))
                (form.check("apply", "Apply suggested labels and reviewers"))
            }
        }
    }
}

fn effort_choice(form: &Form) -> Markup {
    let mut choices = vec![("", "Default")];
    choices.extend(Effort::ALL.map(|effort| (effort.name(), effort.name())));
    form.choice("effort", "Reasoning effort", choices)
}

fn row(visit: &Visit, connector: &Connector, space: &Scope) -> Markup {
    let kind = match &connector.spec {
        Spec::Model(_) => "model",
        Spec::Mcp(_) => "MCP",
        Spec::Forge(spec) => spec.kind.title(),
    };
    html! {
        li {
            div.grow { strong { (connector.name) } " " span.pill { (kind) } div.muted { (connector.spec.summary()) } }
            @if connector.space_path.eq_ignore_ascii_case(space.path()) {
                (action(visit, "Test", &[("action", "test"), ("name", &connector.name)], None))
                (action(visit, "Delete", &[("action", "delete"), ("name", &connector.name)], Some("Delete this connector and its secrets?")))
            } @else { span.pill { "from " (connector.space_path) } }
        }
    }
}
