//! A scope's settings. Saving takes two steps: the first shows what the second will do.

mod fields;
mod gate;
mod page;
mod proposal;
mod saving;

use aicr_inherit::Sourced;
use aicr_service::{Error, SettingView, invalid};
use aicr_settings::{RepoPath, Scope, Text};
use axum::response::{IntoResponse, Redirect};

use self::fields::{CriterionRow, stored_version};
use self::page::{Notice, draw, name_of_check};
use self::proposal::Proposal;
use self::saving::{Step, save_or_preview};
use super::guide;
use super::stored_setting::draft_at;
use crate::done::Done;
use crate::failure::Outcome;
use crate::form::Form;
use crate::layout::link;
use crate::visit::{Submission, Visit};

/// The button that was pressed.
enum Action {
    Preview,
    /// With the digest of the body that was previewed.
    Save(String),
    AddEmpty,
    AddFromCatalogue,
    Backtest(CriterionRow),
}

impl Action {
    fn of(form: &Form) -> Self {
        let action = form.get("action");
        match action.split_once(' ').unwrap_or((action, "")) {
            ("save", digest) => Self::Save(digest.to_owned()),
            ("add", "entry") => Self::AddFromCatalogue,
            ("add", _) => Self::AddEmpty,
            ("backtest", row) => Self::Backtest(CriterionRow(row.parse().unwrap_or(0))),
            _ => Self::Preview,
        }
    }
}

/// A proposed edit is put in the form and previewed, as if it had been typed.
pub(crate) async fn show(visit: Visit) -> Outcome {
    let view = read(&visit).await?;
    let version = stored_version(&view);
    let mut draft = draft_at(&visit, version).await?;
    let proposal: Proposal = visit.parameters()?;
    let applied = proposal.apply(&visit, &mut draft).await;
    let form = fields::fill(&draft, version);
    match applied {
        Ok(false) => draw(&visit, &view, &form, Notice::Nothing).await,
        Ok(true) => save_or_draw(&visit, form, None).await,
        Err(error) => draw(&visit, &view, &form, Notice::Refused(error)).await,
    }
}

/// The page's script asks for it while a title is typed.
pub(crate) async fn check_name(visit: Visit) -> String {
    name_of_check(visit.query.get("title"), visit.query.get("id"))
}

pub(crate) async fn act(Submission { visit, mut form }: Submission) -> Outcome {
    let entry = match Action::of(&form) {
        Action::Preview => return save_or_draw(&visit, form, None).await,
        Action::Save(digest) => return save_or_draw(&visit, form, Some(&digest)).await,
        Action::Backtest(row) => return start_backtest(&visit, &form, row).await,
        Action::AddEmpty => None,
        Action::AddFromCatalogue => {
            let mut entries = aicr_catalogue::entries().into_iter();
            entries.find(|entry| entry.name == form.get("entry"))
        }
    };
    fields::add_row(&mut form, entry);
    draw(&visit, &read(&visit).await?, &form, Notice::RowAdded).await
}

async fn save_or_draw(visit: &Visit, mut form: Form, previewed: Option<&str>) -> Outcome {
    let notice = match save_or_preview(visit, &mut form, previewed).await {
        Ok(Step::Saved) => return Ok(guide::carry_on(visit, Done::SettingsSaved).await?),
        Ok(Step::Unchanged) => Notice::Unchanged,
        Ok(Step::Preview(preview)) => Notice::Preview(preview),
        Err(error) => Notice::Refused(error),
    };
    draw(visit, &read(visit).await?, &form, notice).await
}

async fn read(visit: &Visit) -> Result<SettingView, Error> {
    let Visit { service, actor, .. } = visit;
    let recursive = true;
    service
        .settings
        .read(actor, &visit.scope()?, recursive)
        .await
}

async fn start_backtest(visit: &Visit, form: &Form, row: CriterionRow) -> Outcome {
    let Visit { service, actor, .. } = visit;
    let Ok(repo) = form.get("backtest_in").parse::<RepoPath>() else {
        return Err(invalid("", "there is no onboarded repository to backtest in").into());
    };
    let mut criterion = row.read(form);
    // What is typed here counts too, unless a scope between here and the repository sets it.
    let scope = visit.scope()?;
    let there = service
        .settings
        .read(actor, &Scope::Repo(repo.clone()), true)
        .await?
        .effective;
    let typed = |name, set: Option<Sourced<Text>>| {
        let is_set_below = set.is_some_and(|it| it.scope.path().len() > scope.path().len());
        form.filled(name).filter(|_| !is_set_below)
    };
    criterion.connector_path = typed("connector_path", there.connector_path);
    criterion.system_prompt = typed("system_prompt", there.system_prompt);
    let backtest = service.backtests.start(actor, &repo, criterion).await?;
    let page = format!("/backtests/{}", backtest.id);
    Ok(Redirect::to(&link(&page, &Scope::Repo(repo))).into_response())
}
