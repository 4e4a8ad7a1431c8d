//! Someone's keys.

use aicr_service::{Error, Key, KeyInput, now, random_token};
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
    let identity = &service.identity;
    // `once` is drawn with the page, so a form that is sent again makes no second key.
    let once = form.filled("once").map_or_else(random_token, Ok)?;
    let secret = visit.sign("key", &once);
    let outcome = if form.is_filled("revoke") {
        match identity.revoke_key(actor, form.parse("revoke")?).await {
            Ok(()) => return Ok(visit.redirect(Done::Revoked)),
            Err(error) => Err(error),
        }
    } else if form.is_filled("rotate") {
        identity
            .rotate_key(actor, form.parse("rotate")?, &secret)
            .await
    } else {
        let input = KeyInput {
            login: visit.query.filled("login"),
            name: form.get("name").to_owned(),
            expires_in_days: form.get("days").parse().ok(),
        };
        identity.create_key(actor, input, &secret).await
    };
    match outcome {
        Ok(key) => draw(&visit, &Form::default(), Notice::Created(key)).await,
        Err(error) => draw(&visit, &form, Notice::Refused(error)).await,
    }
}

async fn draw(visit: &Visit, form: &Form, notice: Notice) -> Outcome {
    let Visit { service, actor, .. } = visit;
    let login = visit.query.filled("login");
    let keys = service.identity.keys(actor, login.as_deref()).await?;
    let once = random_token()?;
    let content = html! {
        h1 { "Keys of " (login.as_ref().unwrap_or(&actor.login)) }
        @if let Notice::Created(Key { token: Some(token), .. }) = &notice {
            p.note.good role="status" {
                "Copy it now; it is not shown once you leave this page: "
                code #token { (token) }
            }
        }
        @if keys.is_empty() {
            p.empty { "No key yet." }
        } @else {
            ul.card.rows {
                @for key in &keys {
                    (row(visit, key, &keys, &once))
                }
            }
        }
        (new_key(visit, form, &once))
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

fn row(visit: &Visit, key: &Key, all: &[Key], once: &str) -> Markup {
    let parent = all.iter().find(|it| Some(it.id) == key.parent_id);
    let children = all
        .iter()
        .filter(|it| it.parent_id == Some(key.id) && !it.is_revoked);
    let mut on_revoking = format!(
        "Revoke “{}”, and end the sessions that it opened?",
        key.name
    );
    let mut on_rotating = "Give this key a new token? The old one stops working.".to_owned();
    for Key { name, .. } in children {
        on_revoking += &format!("\nThis also revokes “{name}”, which was made with it.");
        on_rotating += &format!("\n“{name}” was made with it, and works until you revoke it.");
    }
    let revoke = Button::new("Revoke")
        .field("revoke", key.id)
        .confirm(&on_revoking);
    let rotate = Button::new("Rotate")
        .field("rotate", key.id)
        .field("once", format!("{once} {}", key.id))
        .confirm(&on_rotating);
    html! {
        li {
            div.grow {
                strong { (key.name) }
                div.muted {
                    "Made " (when(key.created))
                    @if key.expires < now() + LONGEST_SHOWN_MILLIS {
                        " · ends " (when(key.expires))
                    }
                    @if let Some(parent) = parent {
                        " · is revoked with “" (parent.name) "”"
                    }
                }
            }
            @if key.is_revoked {
                span.pill { "revoked" }
            } @else if key.expires < now() {
                span.pill { "expired" }
            } @else {
                (rotate.draw(visit))
                (revoke.draw(visit))
            }
        }
    }
}

fn new_key(visit: &Visit, form: &Form, once: &str) -> Markup {
    let lifetimes = [("90", "90 days"), ("7", "7 days"), ("365", "A year")];
    html! {
        form.card.filters method="post" {
            (visit.csrf())
            (Form::hidden("once", once))
            div.grow { (form.text("name", "What a new key is for", "Laptop")) }
            (form.choice("days", "Lasts", lifetimes))
            button.primary { "Create key" }
        }
    }
}
