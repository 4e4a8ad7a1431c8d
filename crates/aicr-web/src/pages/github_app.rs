//! Making a GitHub App from a manifest: we send the visitor to GitHub, which sends them back with a code.

use aicr_service::invalid;
use aicr_service::{ConnectorName, Error, Spec, encode};
use axum::response::{IntoResponse, Redirect};
use maud::html;

use super::connectors::forge_spec;
use crate::visit::{Outcome, Visit};
use crate::{POLICY, form::Form, layout};

pub(super) fn start(visit: &Visit, at: &ConnectorName, form: &Form) -> Result<Outcome, Error> {
    let manifest =
        visit
            .service
            .connectors
            .github_app_manifest(&visit.actor, at, &spec(form, at)?)?;
    let github: url::Url = form
        .filled("url")
        .unwrap_or("https://github.com".into())
        .parse()
        .map_err(|error| invalid("url", error))?;
    let github = github.origin().ascii_serialization();
    // What was typed travels with the visitor, signed for their session.
    let typed = format!(
        "{}&space_path={}",
        form.encoded_without(&["csrf", "action", "organization"]),
        encode(at.space_path.as_str())
    );
    let owner = form
        .filled("organization")
        .map(|name| format!("/organizations/{}", encode(&name)))
        .unwrap_or_default();
    let target = format!(
        "{github}{owner}/settings/apps/new?state={}",
        encode(&format!("{}.{typed}", visit.sign("app", &typed)))
    );
    let content = html! {
        h1 { "Create the GitHub App" }
        p { "GitHub shows what the app may do, makes it, and sends you back here. It cannot push or merge." }
        form method="post" action=(target) { (Form::hidden("manifest", manifest.to_string())) button.primary { "Continue on GitHub" } }
    };
    let page = layout::page(
        visit,
        Some(&at.space_path.clone().into()),
        "GitHub App",
        None,
        content,
    );
    Ok(page.map(|page| {
        (
            [("content-security-policy", format!("{POLICY} {github}"))],
            page,
        )
            .into_response()
    }))
}

pub(crate) async fn finish(visit: Visit) -> Outcome {
    let state = visit
        .query
        .get("state")
        .split_once('.')
        .filter(|(signature, typed)| visit.has_signed("app", typed, signature));
    let form = Form::read(
        state
            .ok_or(Error::Forbidden(
                "this set-up was not started in this session".into(),
            ))?
            .1
            .as_bytes(),
    );
    let at = ConnectorName {
        space_path: form.get("space_path").parse().map_err(Error::from)?,
        name: form.get("name").to_owned(),
    };
    let installation = visit
        .service
        .connectors
        .create_github_app(
            &visit.actor,
            &at,
            spec(&form, &at)?,
            visit.query.get("code"),
        )
        .await?;
    Ok(Redirect::to(&installation).into_response())
}

fn spec(form: &Form, at: &ConnectorName) -> Result<Spec, Error> {
    serde_json::from_value(forge_spec("github", form, &at.space_path))
        .map_err(|error| invalid("", error))
}
