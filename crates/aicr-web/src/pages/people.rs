//! Users, service accounts and their grants, for the administrator.

use std::collections::BTreeMap;

use aicr_service::{Error, GrantInput, Permission, User, UserInput, encode, invalid};
use aicr_settings::SpacePath;
use maud::{Markup, html};

use crate::controls::{Button, pager, search};
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::Frame;
use crate::refusal::permission_label;
use crate::visit::{Submission, Visit};

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), None).await
}

pub(crate) async fn act(Submission { visit, form }: Submission) -> Outcome {
    let saved = match form.get("action") {
        "grant" => save_grant(&visit, &form).await,
        _ => save_user(&visit, &form).await,
    };
    match saved {
        Ok(user) if user.stops_reviews() => Ok(visit.redirect(Done::ReviewsStop)),
        Ok(_) if form.is_filled("link") => Ok(visit.redirect(Done::Linked)),
        Ok(_) => Ok(visit.redirect(Done::Saved)),
        Err(error) => draw(&visit, &form, Some(&error)).await,
    }
}

async fn save_grant(visit: &Visit, form: &Form) -> Result<User, Error> {
    let input = GrantInput {
        login: form.get("grantee").to_owned(),
        space_path: form.parse("space")?,
        permissions: Permission::ALL
            .into_iter()
            .filter(|permission| form.is_on(permission.name()))
            .collect(),
    };
    visit.service.identity.set_grants(&visit.actor, input).await
}

async fn save_user(visit: &Visit, form: &Form) -> Result<User, Error> {
    if form.is_filled("email") && !form.get("email").contains('@') {
        return Err(invalid("E-mail address", "has no `@`"));
    }
    let input = UserInput {
        login: form.get("login").to_owned(),
        email: form.filled("email"),
        forge_login: form.filled("forge_login"),
        link: form.filled("link"),
        is_admin: form.get("admin").parse().ok(),
        is_disabled: form.get("disabled").parse().ok(),
    };
    visit.service.identity.save_user(&visit.actor, input).await
}

async fn draw(visit: &Visit, form: &Form, error: Option<&Error>) -> Outcome {
    let query = visit.parameters()?;
    let page = visit.service.identity.users(&visit.actor, query).await?;
    let content = html! {
        div.heading {
            h1.grow { "People" }
            (search(visit))
            a.button href="/audit" { "Audit log" }
        }
        @if page.items.is_empty() {
            p.empty { "Nobody is found." }
        } @else {
            ul.card.rows {
                @for user in &page.items {
                    (row(visit, user))
                }
            }
        }
        (pager(visit, &page))
        @if visit.actor.is_admin {
            div.pair {
                (user_form(visit, form))
                (grant_form(visit, form))
            }
        }
    };
    let frame = Frame {
        title: "People",
        scope: None,
        error,
    };
    Ok(frame.around(visit, content))
}

fn switch(user: &User) -> Button<'static> {
    let button = match user {
        _ if user.is_disabled => Button::new("Enable"),
        _ if user.is_agent() => Button::new("Disable").confirm(
            "Disable it? Every review in its account is made as this user, so each would end with \
             no verdict, which blocks the merge.",
        ),
        _ => Button::new("Disable").confirm("Disable this user, with all their keys and sessions?"),
    };
    button
        .field("login", &user.login)
        .field("disabled", !user.is_disabled)
}

fn row(visit: &Visit, user: &User) -> Markup {
    html! {
        li {
            div.grow {
                strong { (user.login) } " "
                span.muted { (user.email) } " "
                (badges(user))
                @if !user.forge_login.is_empty() {
                    div.muted {
                        "On the forge: " (user.forge_login)
                        @if user.is_forge_login_unconfirmed { ", which counts once it is saved here" }
                    }
                }
                @for (space, meanings) in grants_by_space(user) {
                    div.muted {
                        code { (space) } " " (meanings.join(", "))
                    }
                }
            }
            @if visit.actor.is_admin {
                a.button href={ "/keys?login=" (encode(&user.login)) } { "Keys" }
                @if user.id != visit.actor.id {
                    (switch(user).draw(visit))
                }
            }
        }
    }
}

fn badges(user: &User) -> Markup {
    html! {
        @if user.is_admin {
            span.pill { "administrator" }
        }
        @if user.is_service_account {
            span.pill { "service account" }
        }
        @if user.has_open_id {
            span.pill { "OpenID Connect" }
        } @else if !user.email.is_empty() {
            span.pill { "has not signed in by this address" }
        }
        @if user.is_disabled {
            span.pill { "disabled" }
        }
        @if user.stops_reviews() {
            span.pill.high { "reviews stop without it" }
        }
    }
}

fn grants_by_space(user: &User) -> BTreeMap<&SpacePath, Vec<&'static str>> {
    let mut by_space: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for permission in Permission::ALL {
        for grant in &user.grants {
            if grant.permission == permission {
                let meanings = by_space.entry(&grant.space_path).or_default();
                meanings.push(permission_label(permission));
            }
        }
    }
    by_space
}

/// Of the page's two forms, a refused one is that which has `field`.
fn guard(form: &Form, field: &str) -> &'static str {
    if form.is_filled(field) {
        form.guard()
    } else {
        "saved"
    }
}

fn user_form(visit: &Visit, form: &Form) -> Markup {
    let admin_choices = [("", "As before, or no"), ("true", "Yes"), ("false", "No")];
    html! {
        form.card.stack #user method="post" data-guard=(guard(form, "login")) {
            (visit.csrf())
            h2 { "Add or change a user" }
            (form.text("login", "Login", "Or account/name, for a service account"))
            (form.text("email", "E-mail address", "For OpenID Connect"))
            (form.text("forge_login", "Login on the forge", "Needed to bypass a check"))
            (form.text("link", "Signs in as", "The login that their first sign-in gave them"))
            p.muted.small {
                "Fill this in to link the user to someone who has signed in through OpenID Connect "
                "without a verified address, or before the user was added. "
                "Ask them for that login. "
                "This user gets its rights, and that login is disabled with its keys."
            }
            (form.choice("admin", "Administrator", admin_choices))
            p {
                button.primary { "Save user" }
            }
        }
    }
}

fn grant_form(visit: &Visit, form: &Form) -> Markup {
    html! {
        form.card.stack #grant method="post" data-guard=(guard(form, "grantee")) {
            (visit.csrf())
            (Form::hidden("action", "grant"))
            h2 { "Set a grant" }
            (form.text("grantee", "Login", ""))
            (form.text("space", "Space", "acme/payments"))
            div.filters {
                @for permission in Permission::ALL {
                    (form.checkbox(permission.name(), permission_label(permission)))
                }
            }
            p.muted.small {
                "This replaces their grant on that space. With nothing ticked, it removes it. "
                "A person who is given Edit gets View too."
            }
            p {
                button.primary { "Save grant" }
            }
        }
    }
}
