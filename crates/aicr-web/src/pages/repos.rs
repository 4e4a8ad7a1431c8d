//! The repositories of a space, with onboarding and offboarding.

use aicr_service::{Candidate, Condition, Error, Onboarding, RepoListQuery, RepoStatus, invalid};
use aicr_settings::{Scope, SpacePath};
use maud::{Markup, html};

use super::guide;
use crate::controls::{Button, pager, search};
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::{spaces_beneath, trouble};

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), None).await
}

pub(crate) async fn act(Submission { visit, form }: Submission) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let space = visit.scope()?.space();
    if form.is_filled("offboard") {
        let repo = form.parse("offboard")?;
        service.repositories.offboard(actor, &repo).await?;
        return Ok(visit.redirect(Done::Offboarded));
    }
    let outcome = if form.is_filled("again") {
        let status = service
            .repositories
            .onboard_again(actor, &form.parse("again")?)
            .await;
        status.and_then(|status| unless_any_failed(&[status]))
    } else {
        onboard(&visit, space, &form).await
    };
    match outcome {
        Ok(()) => Ok(guide::carry_on(&visit, Done::Onboarded).await?),
        Err(error) => draw(&visit, &form, Some(&error)).await,
    }
}

async fn onboard(visit: &Visit, space: SpacePath, form: &Form) -> Result<(), Error> {
    let Visit { service, actor, .. } = visit;
    let space = match form.filled("below") {
        Some(below) => format!("{space}/{below}")
            .parse()
            .map_err(|error| invalid("org or project", error))?,
        None => space,
    };
    let typed = form.get("repository");
    if !typed.trim().trim_matches('/').contains('/') || typed.contains(':') {
        return Err(invalid(
            "repo_identifier",
            "is written as `owner/repo` or `owner/*`",
        ));
    }
    if typed.trim().ends_with("/*") && form.is_filled("name") {
        return Err(invalid("Its name here", "is only for a single repository"));
    }
    let request = onboarding(&space, form);
    let statuses = service.repositories.onboard(actor, &space, request).await?;
    if statuses.is_empty() {
        return Err(Error::NotFound(
            "the connector allows no repository of that owner here".into(),
        ));
    }
    unless_any_failed(&statuses)
}

fn unless_any_failed(statuses: &[RepoStatus]) -> Result<(), Error> {
    let mut problems = vec![];
    for status in statuses {
        if let Some(error) = &status.error {
            problems.push(format!("`{}`: {error}", status.repo_path));
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    let others = statuses.len() - problems.len();
    if others > 0 {
        problems.push(format!("that leaves {others} onboarded with no problem"));
    }
    Err(Error::Conflict(problems.join("\n")))
}

/// `owner/*` stands for all of an organisation or a person.
fn onboarding(space: &SpacePath, form: &Form) -> Onboarding {
    let identifier = form.get("repository").trim();
    let organization = identifier.strip_suffix("/*").map(str::to_owned);
    let mut repositories = vec![];
    if organization.is_none() {
        let own_name = identifier.rsplit('/').next().unwrap_or(identifier);
        let name = form.filled("name").unwrap_or(own_name.to_owned());
        repositories.push(Candidate {
            repo_path: format!("{space}/{name}"),
            repo_identifier: Some(identifier.to_owned()),
        });
    }
    Onboarding {
        forge: None,
        connector_ref: form.filled("connector"),
        repositories,
        organization,
    }
}

async fn draw(visit: &Visit, form: &Form, error: Option<&Error>) -> Outcome {
    let query: RepoListQuery = visit.parameters()?;
    let space = Scope::Space(query.space_path.clone());
    let page = visit.service.repositories.list(&visit.actor, query).await?;
    let beneath = visit.spaces_in(&space).await?;
    let mut rows = vec![];
    for repo in &page.items {
        let path = repo.status.repo_path.parse().map_err(Error::from)?;
        let condition = visit
            .service
            .troubles
            .condition(&visit.actor, &path)
            .await?;
        rows.push(row(visit, &repo.status, &Scope::Repo(path), &condition));
    }
    let may_edit = visit.may_edit(&space);
    let forges = if may_edit {
        forge_connectors(visit, &space.space()).await?
    } else {
        vec![]
    };
    let content = html! {
        div.heading {
            h1 { "Repositories" }
            (search(visit))
        }
        (spaces_beneath("/repos", beneath))
        @if page.items.is_empty() {
            p.empty { "No repository here." }
        } @else {
            ul.card.rows {
                @for row in rows { (row) }
            }
        }
        (pager(visit, &page))
        @if may_edit {
            (onboarding_form(visit, form, &space, &forges))
        }
    };
    let frame = Frame {
        title: "Repositories",
        scope: Some(&space),
        error,
    };
    Ok(frame.around(visit, content))
}

/// The full path of each.
async fn forge_connectors(visit: &Visit, space: &SpacePath) -> Result<Vec<String>, Error> {
    let mut paths = vec![];
    for connector in visit.service.connectors.list(&visit.actor, space).await? {
        if connector.spec.forge().is_some() {
            paths.push(format!("{}/{}", connector.space_path, connector.name));
        }
    }
    Ok(paths)
}

fn row(visit: &Visit, repo: &RepoStatus, scope: &Scope, condition: &Condition) -> Markup {
    let offboard = Button::new("Offboard")
        .field("offboard", &repo.repo_path)
        .confirm("Stop reviewing this repository?");
    let again = Button::new("Onboard again").field("again", &repo.repo_path);
    let may_help_to_onboard = !matches!(condition, Condition::Reviewing | Condition::NotJudged(_));
    html! {
        li {
            div.grow {
                a href=(link("/settings", scope)) {
                    strong { (repo.repo_path) }
                }
                div.muted { (repo.repo_identifier.as_deref().unwrap_or_default()) }
                @if let Some(it) = condition.trouble() {
                    p.small { (trouble(it)) }
                }
            }
            @match condition {
                Condition::Reviewing => span.pill.low { "reviewing" },
                Condition::Offboarded => span.pill { "offboarded" },
                Condition::CutOff(_) => span.pill.high { "out of date" },
                Condition::NotJudged(_) => span.pill.high { "not judged" },
                Condition::NoWebhook(_) => span.pill.medium { "no working webhook" },
            }
            @if visit.may_edit(scope) {
                @if repo.onboarded { (offboard.draw(visit)) }
                @if may_help_to_onboard { (again.draw(visit)) }
            }
        }
    }
}

fn onboarding_form(visit: &Visit, form: &Form, space: &Scope, forges: &[String]) -> Markup {
    let example = "owner/repo, or owner/* for all";
    html! {
        h2 { "Onboard" }
        @if forges.is_empty() {
            p {
                "First "
                a href={ (link("/connectors", space)) "&kind=forge" } { "connect a forge" }
                "."
            }
        } @else {
            form.card.filters #onboard method="post" {
                (visit.csrf())
                (form.choice_among("connector", "Connector", forges))
                div.grow { (form.text("repository", "Repository on the forge", example)) }
                (form.text("below", "Org or project to put it in", "Optional"))
                (form.text("name", "Its name here", "As on the forge"))
                button.primary { "Onboard" }
            }
        }
    }
}
