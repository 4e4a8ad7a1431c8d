//! Someone's keys.

use aicr_service::invalid;
use aicr_service::{Error, Key, KeyInput, now};
use maud::html;

use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, layout, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), None).await
}

pub(crate) async fn act(Submission(visit, form): Submission) -> Outcome {
    if let Some(id) = form.filled("revoke") {
        visit
            .service
            .identity
            .revoke_key(
                &visit.actor,
                id.parse().map_err(|error| invalid("revoke", error))?,
            )
            .await?;
        return visit.redirect("revoked");
    }
    let input = KeyInput {
        login: visit.query.filled("login"),
        name: form.get("name").to_owned(),
        expires_in_days: form.get("days").parse().ok(),
    };
    draw(
        &visit,
        &form,
        Some(visit.service.identity.create_key(&visit.actor, input).await),
    )
    .await
}

async fn draw(visit: &Visit, form: &Form, created: Option<Result<Key, Error>>) -> Outcome {
    let login = visit.query.filled("login");
    let keys = visit
        .service
        .identity
        .keys(&visit.actor, login.as_deref())
        .await?;
    let content = html! {
        h1 { "Keys of " (login.as_ref().unwrap_or(&visit.actor.login)) }
        @if let Some(Ok(Key { token: Some(token), .. })) = &created { p.note.good role="status" { "Copy it now; it is not shown again: " code #token { (token) } } }
        @if keys.is_empty() { p.empty { "No key yet." } } @else {
            ul.card.rows {
                @for key in &keys {
                    li {
                        div.grow { strong { (key.name) } div.muted { "Made " (when(key.created)) @if key.expires < now() + 4_000 * 86_400_000 { " · ends " (when(key.expires)) } } }
                        @if key.is_revoked { span.pill { "revoked" } } @else if key.expires < now() { span.pill { "expired" } }
                        @else { (action(visit, "Revoke", &[("revoke", &key.id.to_string())], Some("Revoke this key, with the sessions and keys that depend on it?"))) }
                    }
                }
            }
        }
        form.card.filters method="post" {
            (visit.csrf())
            div.grow { (form.text("name", "What a new key is for", "Laptop")) }
            (form.choice("days", "Lasts", [("90", "90 days"), ("7", "7 days"), ("365", "A year")]))
            button.primary { "Create key" }
        }
    };
    layout::page(
        visit,
        None,
        "Keys",
        created.as_ref().and_then(|created| created.as_ref().err()),
        content,
    )
}
