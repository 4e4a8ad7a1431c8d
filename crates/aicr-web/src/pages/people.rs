//! Users, service accounts and their grants, for the administrator.

use aicr_service::invalid;
use std::collections::BTreeMap;

use aicr_service::{Error, GrantInput, Permission, User, UserInput, encode};
use maud::{Markup, html};

use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, layout, widgets::*};

const MEANINGS: [&str; 5] = ["View", "Review", "Report checks", "Look up users", "Edit"];

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), None).await
}

pub(crate) async fn act(Submission(visit, form): Submission) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let outcome = async {
        if form.get("action") == "grant" {
            let permissions = Permission::ALL
                .into_iter()
                .filter(|permission| form.is_on(permission.name()))
                .collect();
            let space_path = form
                .get("space")
                .parse()
                .map_err(|error| invalid("space", error))?;
            return service
                .identity
                .set_grants(
                    actor,
                    GrantInput {
                        login: form.get("grantee").to_owned(),
                        space_path,
                        permissions,
                    },
                )
                .await;
        }
        let [is_admin, is_disabled] = ["admin", "disabled"].map(|flag| form.get(flag).parse().ok());
        let input = UserInput {
            login: form.get("login").to_owned(),
            email: form.filled("email"),
            forge_login: form.filled("forge_login"),
            is_admin,
            is_disabled,
        };
        service.identity.save_user(actor, input).await
    };
    match outcome.await {
        Ok(_) => visit.redirect("saved"),
        Err(error) => draw(&visit, &form, Some(&error)).await,
    }
}

async fn draw(visit: &Visit, form: &Form, error: Option<&Error>) -> Outcome {
    let page = visit
        .service
        .identity
        .users(&visit.actor, visit.parameters()?)
        .await?;
    let content = html! {
        div.heading { h1 { "People" } a.button href="/audit" { "Audit log" } }
        ul.card.rows { @for user in &page.items { (row(visit, user)) } }
        (pager(visit, &page))
        @if visit.actor.is_admin {
            div.pair {
                form.card.stack #user method="post" {
                    (visit.csrf())
                    h2 { "Add or change a user" }
                    (form.text("login", "Login", "Or account/name, for a service account"))
                    (form.text("email", "E-mail address", "For OpenID Connect"))
                    (form.text("forge_login", "Login on the forge", "If it differs"))
                    (form.choice("admin", "Administrator", [("", "As before, or no"), ("true", "Yes"), ("false", "No")]))
                    p { button.primary { "Save user" } }
                }
                form.card.stack #grant method="post" {
                    (visit.csrf()) (Form::hidden("action", "grant"))
                    h2 { "Set a grant" }
                    (form.text("grantee", "Login", "")) (form.text("space", "Space", "acme/payments"))
                    div.filters { @for (permission, meaning) in Permission::ALL.iter().zip(MEANINGS) { (form.check(permission.name(), meaning)) } }
                    p.muted.small { "This replaces their grant on that space. With nothing ticked, it removes it." }
                    p { button.primary { "Save grant" } }
                }
            }
        }
    };
    layout::page(visit, None, "People", error, content)
}

fn row(visit: &Visit, user: &User) -> Markup {
    let mut by_space: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (permission, meaning) in Permission::ALL.iter().zip(MEANINGS) {
        user.grants
            .iter()
            .filter(|grant| grant.permission == *permission)
            .for_each(|grant| by_space.entry(&grant.space_path).or_default().push(meaning));
    }
    html! {
        li {
            div.grow {
                strong { (user.login) } " " span.muted { (user.email) } " "
                @for (_, text) in [(user.is_admin, "administrator"), (user.is_service_account, "service account"), (user.is_disabled, "disabled")].iter().filter(|(is, _)| *is) { span.pill { (text) } }
                @for (space, meanings) in by_space { div.muted { code { (space) } " " (meanings.join(", ")) } }
            }
            @if visit.actor.is_admin {
                a.button href={ "/keys?login=" (encode(&user.login)) } { "Keys" }
                @if user.id != visit.actor.id {
                    (action(visit, if user.is_disabled { "Enable" } else { "Disable" }, &[("login", &user.login), ("disabled", &(!user.is_disabled).to_string())], None))
                }
            }
        }
    }
}
