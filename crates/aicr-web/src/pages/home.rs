//! The start page.

use aicr_settings::Scope;
use maud::{Markup, html};

use crate::failure::Outcome;
use crate::layout::{Frame, link};
use crate::visit::Visit;

pub(crate) async fn show(visit: Visit) -> Outcome {
    let spaces = visit.service.identity.home_spaces(&visit.actor).await?;
    let spaces: Vec<Scope> = spaces.into_iter().map(Scope::Space).collect();
    let content = html! {
        @if spaces.is_empty() {
            (welcome(&visit))
        } @else {
            (space_list(&spaces))
        }
        @if visit.actor.is_admin {
            (set_up_form(&spaces))
        }
    };
    let frame = Frame {
        title: "Spaces",
        scope: None,
        error: None,
    };
    Ok(frame.around(&visit, content))
}

fn welcome(visit: &Visit) -> Markup {
    html! {
        h1 { "Welcome" }
        @if visit.actor.is_admin {
            p {
                "Criteria, connectors and grants are inherited down account, org, project and "
                "repository. Start by naming your account."
            }
        } @else {
            p.empty {
                "You have no grant yet. Ask an administrator to give "
                strong { (visit.actor.login) }
                " access to a space, or to link this login to a user that they have made for you."
            }
        }
    }
}

fn space_list(spaces: &[Scope]) -> Markup {
    html! {
        h1 { "Spaces" }
        ul.card.rows {
            @for space in spaces {
                li {
                    a href=(link("/pulls", space)) {
                        strong { (space.path()) }
                    }
                }
            }
        }
    }
}

fn set_up_form(spaces: &[Scope]) -> Markup {
    html! {
        form.filters action="/start" {
            label {
                @if spaces.is_empty() {
                    "Account"
                } @else {
                    "Another account, org or project"
                }
                input name="space_path" required placeholder="acme";
            }
            button.primary[spaces.is_empty()] { "Set up" }
        }
    }
}
