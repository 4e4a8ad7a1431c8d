//! The repositories of a space, with onboarding and offboarding.

use aicr_service::invalid;
use aicr_service::{Candidate, Error, Onboarding, RepoListQuery};
use aicr_settings::Scope;
use maud::html;

use super::home::carry_on;
use crate::layout::{self, link};
use crate::visit::{Outcome, Submission, Visit};
use crate::{form::Form, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    draw(&visit, &Form::default(), None).await
}

pub(crate) async fn act(Submission(visit, form): Submission) -> Outcome {
    let (service, space) = (&visit.service, visit.scope()?.space());
    if let Some(path) = form.filled("offboard") {
        service
            .repositories
            .offboard(
                &visit.actor,
                &path.parse().map_err(|error| invalid("offboard", error))?,
            )
            .await?;
        return visit.redirect("offboarded");
    }
    let (name, below) = (
        form.get("repository").trim(),
        form.filled("below")
            .map(|below| format!("/{below}"))
            .unwrap_or_default(),
    );
    let onboard = async {
        let space = format!("{space}{below}")
            .parse()
            .map_err(|error| invalid("org or project", error))?;
        let organization = name.strip_suffix("/*").map(str::to_owned);
        let one = || Candidate {
            repo_path: format!("{space}/{}", name.rsplit('/').next().unwrap_or(name)),
            repo_identifier: Some(name.to_owned()),
        };
        let repositories = organization.is_none().then(one).into_iter().collect();
        let outcomes = service
            .repositories
            .onboard(
                &visit.actor,
                &space,
                Onboarding {
                    forge: None,
                    connector_ref: form.filled("connector"),
                    repositories,
                    organization,
                },
            )
            .await?;
        let errors: Vec<String> = outcomes
            .iter()
            .filter_map(|outcome| {
                Some(format!(
                    "`{}`: {}",
                    outcome.repo_path,
                    outcome.error.as_ref()?
                ))
            })
            .collect();
        match (outcomes.len(), errors.len()) {
            (0, _) => Err(Error::NotFound(
                "the connector allows no repository of that organisation here".into(),
            )),
            (_, 0) => Ok(()),
            _ => Err(Error::Conflict(errors.join("\n"))),
        }
    };
    match onboard.await {
        Ok(()) => carry_on(&visit, "onboarded").await,
        Err(error) => draw(&visit, &form, Some(&error)).await,
    }
}

async fn draw(visit: &Visit, form: &Form, error: Option<&Error>) -> Outcome {
    let query: RepoListQuery = visit.parameters()?;
    let space = Scope::Space(query.space_path.clone());
    let (page, may_edit) = (
        visit.service.repositories.list(&visit.actor, query).await?,
        visit.may_edit(&space),
    );
    let connectors = if may_edit {
        visit
            .service
            .connectors
            .list(&visit.actor, &space.space())
            .await?
    } else {
        vec![]
    };
    let forges: Vec<String> = connectors
        .iter()
        .filter(|c| c.spec.forge().is_some())
        .map(|c| format!("{}/{}", c.space_path, c.name))
        .collect();
    let content = html! {
        div.heading {
            h1 { "Repositories" }
            form.filters { (Form::hidden("space_path", space.path())) input name="query" value=(visit.query.get("query")) placeholder="Search" aria-label="Search"; }
        }
        @if page.items.is_empty() { p.empty { "No repository here." } } @else {
            ul.card.rows {
                @for repo in page.items.iter().map(|repo| &repo.status) {
                    li {
                        div.grow {
                            a href=[repo.repo_path.parse().ok().map(|path| link("/settings", &Scope::Repo(path)))] { strong { (repo.repo_path) } }
                            div.muted { (repo.repo_identifier.as_deref().unwrap_or_default()) }
                        }
                        @if !repo.onboarded { span.pill { "offboarded" } } @else if repo.has_trigger { span.pill.low { "reviewing" } } @else { span.pill.medium { "no webhook" } }
                        @if may_edit && repo.onboarded { (action(visit, "Offboard", &[("offboard", &repo.repo_path)], Some("Stop reviewing this repository?"))) }
                    }
                }
            }
        }
        (pager(visit, &page))
        @if may_edit {
            h2 { "Onboard" }
            @if forges.is_empty() {
                p { "First " a href={ (link("/connectors", &space)) "&kind=forge" } { "connect a forge" } "." }
            } @else {
                form.card.filters #onboard method="post" {
                    (visit.csrf())
                    (form.choice("connector", "Connector", forges.iter().map(|name| (name.as_str(), name.as_str()))))
                    div.grow { (form.text("repository", "Repository on the forge", "owner/repo, or owner/* for all")) }
                    (form.text("below", "Org or project to put it in", "Optional"))
                    button.primary { "Onboard" }
                }
            }
        }
    };
    layout::page(visit, Some(&space), "Repositories", error, content)
}
