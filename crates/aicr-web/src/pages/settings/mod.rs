//! A scope's settings. Saving takes two steps: the first shows what the second will do.

mod fields;
mod gate;
mod page;
mod proposal;

use aicr_inherit::Effective;
use aicr_service::{Error, SettingView, invalid, read_draft};
use aicr_settings::{Problem, Refusal, Scope};
use axum::response::{IntoResponse, Redirect};

use self::fields::{CriterionRow, stored_version};
use self::page::{Notice, draw, name_of_check};
use self::proposal::Proposal;
use super::guide;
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
    let mut proposed = view.effective.clone();
    let proposal: Proposal = visit.parameters()?;
    let applied = proposal.apply(&visit, &mut proposed).await;
    let form = fields::fill(&proposed, stored_version(&view));
    let notice = match applied {
        Ok(false) => Ok(None),
        Ok(true) => save_or_preview(&visit, &view, &form, None).await,
        Err(error) => Err(error),
    };
    let notice = notice.unwrap_or_else(|error| Some(Notice::Refused(error)));
    draw(&visit, &view, &form, notice.unwrap_or(Notice::Nothing)).await
}

/// The page's script asks for it while a title is typed.
pub(crate) async fn check_name(visit: Visit) -> String {
    name_of_check(visit.query.get("title"), visit.query.get("id"))
}

pub(crate) async fn act(Submission { visit, mut form }: Submission) -> Outcome {
    let view = read(&visit).await?;
    let previewed_digest = match Action::of(&form) {
        Action::Preview => None,
        Action::Save(digest) => Some(digest),
        Action::AddEmpty => {
            fields::add_row(&mut form, None);
            return draw(&visit, &view, &form, Notice::RowAdded).await;
        }
        Action::AddFromCatalogue => {
            let mut entries = aicr_catalogue::entries().into_iter();
            let entry = entries.find(|entry| entry.name == form.get("entry"));
            fields::add_row(&mut form, entry);
            return draw(&visit, &view, &form, Notice::RowAdded).await;
        }
        Action::Backtest(row) => return start_backtest(&visit, &form, row).await,
    };
    let notice = match save_or_preview(&visit, &view, &form, previewed_digest).await {
        Ok(None) => return Ok(guide::carry_on(&visit, Done::SettingsSaved).await?),
        Ok(Some(preview)) => preview,
        Err(error) => Notice::Refused(error),
    };
    // Someone may have saved since it was read.
    let view = read(&visit).await?;
    if matches!(notice, Notice::Refused(Error::Outdated(_))) {
        // The other version is shown now, so saving over it is no longer unseen.
        form.set("version", stored_version(&view));
        forget_deleted_ids(&mut form, &view.effective);
    }
    draw(&visit, &view, &form, notice).await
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
    let Ok(repo) = form.get("backtest_in").parse() else {
        return Err(invalid("", "there is no onboarded repository to backtest in").into());
    };
    let criterion = row.read(form);
    let backtest = service.backtests.start(actor, &repo, criterion).await?;
    let page = format!("/backtests/{}", backtest.id);
    Ok(Redirect::to(&link(&page, &Scope::Repo(repo))).into_response())
}

/// `None` once it is saved, which it is only if this very body was previewed.
async fn save_or_preview(
    visit: &Visit,
    view: &SettingView,
    form: &Form,
    previewed_digest: Option<String>,
) -> Result<Option<Notice>, Error> {
    let Visit { service, actor, .. } = visit;
    let version = stored_version(view);
    if form.get("version").parse().unwrap_or(0) != version {
        return Err(Error::Outdated(version));
    }
    let body = fields::body(form);
    let digest = aicr_agent::digest(&body.to_string());
    let draft = read_draft(body, Some(&visit.scope()?));
    let draft = draft.map_err(|error| in_form_terms(error, form))?;
    if previewed_digest.as_ref() != Some(&digest) {
        let preview = service.settings.preview(actor, draft).await?;
        return Ok(Some(Notice::Preview { preview, digest }));
    }
    match view.revision {
        None => service.settings.create(actor, draft).await?,
        Some(_) => {
            service
                .settings
                .replace(actor, draft, Some(version))
                .await?
        }
    };
    Ok(None)
}

/// A criterion that someone else deleted meanwhile comes back as a new one.
fn forget_deleted_ids(form: &mut Form, effective: &Effective) {
    for row in CriterionRow::all(form) {
        let field = row.field("id");
        let mut stored = effective.criteria.iter();
        if !stored.any(|criterion| criterion.id.to_string() == form.get(&field)) {
            form.set(field, "");
        }
    }
}

fn in_form_terms(error: Error, form: &Form) -> Error {
    let Error::Invalid(refusal) = &error else {
        return error;
    };
    let rows = CriterionRow::kept(form);
    let mut problems = vec![];
    for problem in refusal.problems() {
        let place = place_in_form(&problem.place, &rows).unwrap_or(problem.place.clone());
        problems.push(Problem::new(place, &problem.message));
    }
    match Refusal::unless_empty(problems) {
        Err(reworded) => Error::Invalid(reworded),
        Ok(()) => error,
    }
}

/// `criteria[0].title` becomes `Criterion 2, title` if the body starts with the second row.
fn place_in_form(place: &str, rows_in_body: &[CriterionRow]) -> Option<String> {
    let (index, field) = place.strip_prefix("criteria[")?.split_once("].")?;
    let row = rows_in_body.get(index.parse::<usize>().ok()?)?;
    Some(format!("Criterion {}, {field}", row.number()))
}
