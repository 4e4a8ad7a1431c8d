//! Every version of a setting, any of which can be restored, whole or one criterion at a time.

use aicr_service::{Error, Restore, Version};
use aicr_settings::{Changes, Criterion, Draft, Saved, Scope};
use maud::{Markup, html};

use super::setting_summary::{effects_on_checks, summary};
use super::stored_setting::draft_at;
use crate::controls::{Button, pager};
use crate::differences::differences;
use crate::done::Done;
use crate::failure::Outcome;
use crate::layout::{Frame, link};
use crate::visit::{Submission, Visit};
use crate::widgets::when;

const VERSIONS_PER_PAGE: u32 = 10;

/// With a `version` in its address, it shows what restoring that would do.
pub(crate) async fn show(visit: Visit) -> Outcome {
    if visit.query.is_filled("version") {
        return confirm(&visit, None).await;
    }
    let Visit { service, actor, .. } = &visit;
    let scope = visit.scope()?;
    let number = visit.query.get("page").parse().ok();
    let page = service
        .settings
        .versions(actor, &scope, number, Some(VERSIONS_PER_PAGE))
        .await?;
    let mut cards = vec![];
    if let Some(current) = newest(&visit, &scope).await? {
        for version in &page.items {
            let previous = draft_at(&visit, version.setting.revision.version - 1).await?;
            cards.push(card(&visit, version, &previous, &current));
        }
    }
    let content = html! {
        h1 { "History" }
        @if cards.is_empty() {
            p.empty { "Nothing was saved here yet." }
        }
        @for card in cards { (card) }
        (pager(&visit, &page))
    };
    let frame = Frame {
        title: "History",
        scope: Some(&scope),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

pub(crate) async fn restore(Submission { visit, form }: Submission) -> Outcome {
    let scope = visit.scope()?;
    let over = Some(form.parse("over")?);
    let settings = &visit.service.settings;
    match settings
        .restore(&visit.actor, &scope, wanted(&visit)?, over)
        .await
    {
        Ok(_) => Ok(visit.redirect(Done::Restored)),
        Err(error @ Error::Outdated(_)) => confirm(&visit, Some(&error)).await,
        Err(error) => Err(error.into()),
    }
}

async fn newest(visit: &Visit, scope: &Scope) -> Result<Option<Saved>, Error> {
    let settings = &visit.service.settings;
    let mut page = settings
        .versions(&visit.actor, scope, None, Some(1))
        .await?;
    Ok(page.items.pop().map(|version| version.setting))
}

fn wanted(visit: &Visit) -> Result<Restore, Error> {
    visit
        .query
        .read_without(&["space_path", "repo_path", "page"])
}

async fn confirm(visit: &Visit, error: Option<&Error>) -> Outcome {
    let scope = visit.scope()?;
    let restore = wanted(visit)?;
    let earlier = visit
        .service
        .settings
        .version(&visit.actor, &scope, restore.version)
        .await?;
    let current = newest(visit, &scope).await?.unwrap_or(earlier.clone());
    let restored = restore.outcome(&current, earlier)?.setting;
    let is_news = restored != current.setting;
    let content = html! {
        h1 {
            "Restore "
            @if restore.criterion_id.is_some() { "one criterion of " }
            "version " (restore.version)
        }
        section.card.stack.confirm {
            h2 { "What this would change in version " (current.revision.version) }
            (differences(&current.setting.clone().into(), &restored.clone().into()))
            (effects_on_checks(&Changes::between(&current.setting, &restored)))
            div.choices {
                @if is_news && visit.may_edit(&scope) {
                    (Button::new("Restore").field("over", current.revision.version).draw(visit))
                }
                a.button href=(visit.plain_link()) { "Back to the history" }
            }
        }
    };
    let frame = Frame {
        title: "Restore",
        scope: Some(&scope),
        error,
    };
    Ok(frame.around(visit, content))
}

fn card(visit: &Visit, version: &Version, previous: &Draft, current: &Saved) -> Markup {
    let Saved { revision, setting } = &version.setting;
    let may_restore = visit.may_edit(&setting.scope);
    let address = format!(
        "{}&version={}",
        link(&visit.path, &setting.scope),
        revision.version
    );
    let restore_alone = |criterion: &Criterion| {
        html! {
            @if may_restore && !current.setting.criteria.contains(criterion) {
                a.small href={ (address) "&criterion_id=" (criterion.id) } { "Restore only this…" }
            }
        }
    };
    html! {
        section.card.stack {
            div.heading {
                div.grow {
                    strong { "Version " (revision.version) } " "
                    span.muted { "by " (version.saved_by) ", " (when(revision.updated)) }
                }
                @if revision.version == current.revision.version {
                    span.pill.low { "current" }
                } @else if may_restore {
                    a.button href=(address) { "Restore…" }
                }
            }
            (differences(previous, &setting.clone().into()))
            details {
                summary { "The whole version" }
                div.stack { (summary(setting, restore_alone)) }
            }
        }
    }
}
