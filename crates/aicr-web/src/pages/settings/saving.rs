//! The two steps of saving, and what happens when someone else has saved in between.

use aicr_service::Error;
use aicr_settings::{Draft, merge};
use maud::{Markup, html};
use serde_json::json;

use super::fields::{self, stored_version};
use crate::differences::differences;
use crate::form::Form;
use crate::pages::setting_summary::effects_on_checks;
use crate::pages::stored_setting::draft_at;
use crate::visit::Visit;

pub(super) enum Step {
    Saved,
    Unchanged,
    /// What saving would do, with the button that does it.
    Preview(Markup),
}

/// Saves only if `previewed` is the digest of this very edit. If the form is of an older version, its
/// edits are made to the newest, and the form is filled with the result.
pub(super) async fn save_or_preview(
    visit: &Visit,
    form: &mut Form,
    previewed: Option<&str>,
) -> Result<Step, Error> {
    match attempt(visit, form, previewed).await {
        // Someone has saved at the same moment, perhaps by the first click of a double one.
        Err(Error::Outdated(_) | Error::Conflict(_)) => attempt(visit, form, previewed).await,
        step => step,
    }
}

async fn attempt(visit: &Visit, form: &mut Form, previewed: Option<&str>) -> Result<Step, Error> {
    let Visit { service, actor, .. } = visit;
    let scope = visit.scope()?;
    let typed = fields::read(form, &scope)?;
    let version = stored_version(&super::read(visit).await?);
    let stored = draft_at(visit, version).await?;
    let opened = form.get("version").parse().unwrap_or(0);
    let original = draft_at(visit, opened).await?;
    // Only the fields that were edited are taken from the form.
    let unedited = fields::unedited(&original);
    let draft = merge(&unedited, &typed, &stored);

    let mut meanwhile = Markup::default();
    if opened != version {
        *form = fields::fill(&draft, version);
        // If making their edits again would change anything, one of ours has replaced one of theirs.
        let has_overlap = merge(&original, &stored, &draft) != draft
            || edits_a_deleted_criterion(&unedited, &typed, &stored);
        meanwhile = saved_meanwhile(&original, &stored, has_overlap);
    }
    if draft == stored {
        return Ok(match previewed {
            Some(_) => Step::Saved,
            None => Step::Unchanged,
        });
    }

    let digest = aicr_agent::digest(&json!([version, draft]).to_string());
    if previewed != Some(&digest) {
        let confirmation = confirmation(visit, &stored, draft, &digest).await?;
        return Ok(Step::Preview(html! { (meanwhile) (confirmation) }));
    }
    match version {
        0 => service.settings.create(actor, draft).await?,
        _ => {
            service
                .settings
                .replace(actor, draft, Some(version))
                .await?
        }
    };
    Ok(Step::Saved)
}

fn edits_a_deleted_criterion(unedited: &Draft, typed: &Draft, stored: &Draft) -> bool {
    let mut edited = typed
        .criteria
        .iter()
        .filter(|it| !unedited.criteria.contains(it));
    edited.any(|it| it.id.is_some() && stored.criteria.iter().all(|kept| kept.id != it.id))
}

fn saved_meanwhile(original: &Draft, theirs: &Draft, has_overlap: bool) -> Markup {
    html! {
        section.card.stack #theirs {
            h2 { "Saved since you opened this form" }
            (differences(original, theirs))
            @if has_overlap {
                p.note.warn {
                    "You have both changed the same thing. Saving puts your edit in the place of "
                    "theirs, as shown below. Their other edits stay."
                }
            } @else {
                p.muted { "The form now has these edits together with yours." }
            }
        }
    }
}

async fn confirmation(
    visit: &Visit,
    stored: &Draft,
    draft: Draft,
    digest: &str,
) -> Result<Markup, Error> {
    let (added, kept): (Vec<_>, Vec<_>) = draft.criteria.iter().partition(|it| it.id.is_none());
    let namesake = added
        .iter()
        .find(|new| kept.iter().any(|it| it.title == new.title));
    let edits = html! {
        @if let Some(criterion) = namesake {
            p.note.warn { "This adds a second criterion named “" (criterion.title) "”." }
        }
        (differences(stored, &draft))
    };
    let preview = visit.service.settings.preview(&visit.actor, draft).await?;
    let noun = match preview.repositories {
        1 => "repository",
        _ => "repositories",
    };
    Ok(html! {
        section.card.stack.confirm role="status" {
            h2 { "Not saved yet" }
            p {
                "This reaches " strong { (preview.repositories) " " (noun) } "."
            }
            (edits)
            (effects_on_checks(&preview.changes))
            p {
                button.primary name="action" value={ "save " (digest) } { "Save" }
            }
        }
    })
}
