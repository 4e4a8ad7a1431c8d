//! The two steps of saving, and what happens when someone else has saved in between.

use aicr_service::Error;
use aicr_settings::{Draft, merge};
use maud::{Markup, html};
use serde_json::json;

use super::fields::{self, stored_version};
use crate::differences::differences;
use crate::form::Form;
use crate::pages::history::draft_at;
use crate::pages::setting_summary::effects_on_checks;
use crate::visit::Visit;

pub(super) enum Step {
    Saved,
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
    let mut draft = fields::read(form, &scope)?;
    let version = stored_version(&super::read(visit).await?);
    let stored = draft_at(visit, version).await?;

    let opened = form.get("version").parse().unwrap_or(0);
    let mut meanwhile = Markup::default();
    if opened != version {
        let original = draft_at(visit, opened).await?;
        // A form changes line endings, which is no edit.
        let as_shown = fields::read(&fields::fill(&original, opened), &scope)?;
        draft = merge(&as_shown, &draft, &stored);
        if previewed.is_some() && draft == stored {
            return Ok(Step::Saved);
        }
        *form = fields::fill(&draft, version);
        meanwhile = saved_meanwhile(&original, &stored, &draft);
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

fn saved_meanwhile(original: &Draft, theirs: &Draft, merged: &Draft) -> Markup {
    let has_lost_theirs = merge(original, theirs, merged) != *merged;
    html! {
        section.card.stack #theirs {
            h2 { "Saved by someone else meanwhile" }
            (differences(original, theirs))
            @if has_lost_theirs {
                p.note.warn {
                    "You have both changed the same thing. Saving puts yours in the place of theirs, "
                    "as shown below. Their other edits stay."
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
    if draft == *stored {
        return Ok(html! { p #done .note role="status" { "There is no change to save." } });
    }
    let edits = differences(stored, &draft);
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
