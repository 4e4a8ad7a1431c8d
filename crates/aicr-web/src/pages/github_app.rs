//! Making a GitHub App from a manifest. We send the visitor to GitHub, which sends them back with
//! a code.

use aicr_service::{ConnectorName, Error, encode, invalid};
use aicr_settings::Scope;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use url::Url;

use super::connector_form::{forge_spec, read_spec};
use crate::failure::Outcome;
use crate::form::Form;
use crate::headers;
use crate::layout::Frame;
use crate::visit::Visit;

pub(super) async fn start(
    visit: &Visit,
    connector: &ConnectorName,
    form: &Form,
) -> Result<Response, Error> {
    let spec = read_spec(forge_spec("github", form, &connector.space_path))?;
    let connectors = &visit.service.connectors;
    let manifest = connectors
        .github_app_manifest(&visit.actor, connector, &spec)
        .await?;
    let github = github_origin(form)?;
    let owner = match form.filled("organization") {
        Some(name) => format!("/organizations/{}", encode(&name)),
        None => String::new(),
    };
    let state = encode(&signed_state(visit, connector, form));
    let content = html! {
        h1 { "Create the GitHub App" }
        p {
            "GitHub shows what the app may do, makes it, and sends you back here. "
            "It cannot push or merge."
        }
        form method="post" action={ (github) (owner) "/settings/apps/new?state=" (state) } {
            (Form::hidden("manifest", manifest.to_string()))
            button.primary { "Continue on GitHub" }
        }
    };
    let frame = Frame {
        title: "GitHub App",
        scope: Some(&Scope::Space(connector.space_path.clone())),
        error: None,
    };
    let page = frame.around(visit, content);
    Ok(([headers::allow_forms_to(&github)], page).into_response())
}

pub(crate) async fn finish(visit: Visit) -> Outcome {
    let form = read_state(&visit)?;
    let connector = ConnectorName {
        space_path: form.get("space_path").parse().map_err(Error::from)?,
        name: form.get("name").to_owned(),
    };
    let spec = read_spec(forge_spec("github", &form, &connector.space_path))?;
    let code = visit.query.get("code");
    let installation_page = visit
        .service
        .connectors
        .create_github_app(&visit.actor, &connector, spec, code)
        .await?;
    Ok(Redirect::to(&installation_page).into_response())
}

fn github_origin(form: &Form) -> Result<String, Error> {
    let address = form.filled("url").unwrap_or("https://github.com".into());
    let url = Url::parse(&address).map_err(|error| invalid("url", error))?;
    Ok(url.origin().ascii_serialization())
}

/// What was typed travels with the visitor, signed for their session.
fn signed_state(visit: &Visit, connector: &ConnectorName, form: &Form) -> String {
    let fields = form.encoded_without(&["csrf", "action", "organization"]);
    let space = encode(connector.space_path.as_str());
    let typed = format!("{fields}&space_path={space}");
    format!("{}.{typed}", visit.sign("app", &typed))
}

fn read_state(visit: &Visit) -> Result<Form, Error> {
    match visit.query.get("state").split_once('.') {
        Some((signature, typed)) if visit.has_signed("app", typed, signature) => {
            Ok(Form::read(typed.as_bytes()))
        }
        _ => Err(Error::Forbidden(
            "this set-up was not started in this session".into(),
        )),
    }
}
