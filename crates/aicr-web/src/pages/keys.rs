//! Someone's keys.

use aicr_service::{Error, Key, KeyInput, now};
use maud::{Markup, html};

use crate::controls::Button;
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::Frame;
use crate::visit::{Submission, Visit};
use crate::widgets::when;

/// A key that lasts longer than these 4,000 days is shown as having no end.
const LONGEST_SHOWN_MILLIS: i64 = 4_000 * 86_400_000;

/// What stands above the list.
enum Notice {
    Nothing,
    Created(Key),
    Refused(Error),
}

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), Notice::Nothing).await
}

pub(crate) async fn act(Submission { visit, form }: Submission) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    if form.is_filled("revoke") {
        let id = form.parse("revoke")?;
        service.identity.revoke_key(actor, id).await?;
        return Ok(visit.redirect(Done::Revoked));
    }
    let input = KeyInput {
        login: visit.query.filled("login"),
        name: form.get("name").to_owned(),
        expires_in_days: form.get("days").parse().ok(),
    };
    let notice = match service.identity.create_key(actor, input).await {
        Ok(key) => Notice::Created(key),
        Err(error) => Notice::Refused(error),
    };
    draw(&visit, &form, notice).await
}

async fn draw(visit: &Visit, form: &Form, notice: Notice) -> Outcome {
    let Visit { service, actor, .. } = visit;
    let login = visit.query.filled("login");
    let keys = service.identity.keys(actor, login.as_deref()).await?;
    let content = html! {
        h1 { "Keys of " (login.as_ref().unwrap_or(&actor.login)) }
        @if let Notice::Created(Key { token: Some(token), .. }) = &notice {
            p.note.good role="status" {
                "Copy it now; it is not shown again: "
                code #token { (token) }
            }
        }
        @if keys.is_empty() {
            p.empty { "No key yet." }
        } @else {
            ul.card.rows {
                @for key in &keys {
                    (row(visit, key))
                }
            }
        }
        (new_key(visit, form))
    };
    let frame = Frame {
        title: "Keys",
        scope: None,
        error: match &notice {
            Notice::Refused(error) => Some(error),
            _ => None,
        },
    };
    Ok(frame.around(visit, content))
}

fn row(visit: &Visit, key: &Key) -> Markup {
    let revoke = Button::new("Revoke")
        .field("revoke", key.id)
        .confirm("Revoke this key, with the sessions and keys that depend on it?");
    html! {
        li {
            div.grow {
                strong { (key.name) }
                div.muted {
                    "Made " (when(key.created))
                    @if key.expires < now() + LONGEST_SHOWN_MILLIS {
                        " · ends " (when(key.expires))
                    }
                }
            }
            @if key.is_revoked {
                span.pill { "revoked" }
            } @else if key.expires < now() {
                span.pill { "expired" }
            } @else {
                (revoke.draw(visit))
            }
        }
    }
}

fn new_key(visit: &Visit, form: &Form) -> Markup {
    let lifetimes = [("90", "90 days"), ("7", "7 days"), ("365", "A year")];
    html! {
        form.card.filters method="post" {
            (visit.csrf())
            div.grow { (form.text("name", "What a new key is for", "Laptop")) }
            (form.choice("days", "Lasts", lifetimes))
            button.primary { "Create key" }
        }
    }
}
