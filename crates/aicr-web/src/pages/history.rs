//! Every version of a setting, any of which can be restored.

use aicr_service::Version;
use aicr_settings::{Changes, Saved, Scope};
use maud::{Markup, html};

use super::setting_summary::Summary;
use crate::controls::{Button, pager};
use crate::done::Done;
use crate::failure::Outcome;
use crate::layout::Frame;
use crate::visit::{Submission, Visit};
use crate::widgets::when;

const VERSIONS_PER_PAGE: u32 = 10;

pub(crate) async fn show(visit: Visit) -> Outcome {
    let Visit { service, actor, .. } = &visit;
    let scope = visit.scope()?;
    let number = visit.query.get("page").parse().ok();
    let page = service
        .settings
        .versions(actor, &scope, number, Some(VERSIONS_PER_PAGE))
        .await?;
    let newest = service
        .settings
        .versions(actor, &scope, None, Some(1))
        .await?;
    let content = html! {
        h1 { "History" }
        @if page.items.is_empty() {
            p.empty { "Nothing was saved here yet." }
        }
        @if let Some(current) = newest.items.first() {
            @for version in &page.items {
                (card(&visit, &scope, version, &current.setting))
            }
        }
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
    let version = form.parse("version")?;
    let replaced_version = form.parse("over")?;
    visit
        .service
        .settings
        .restore(&visit.actor, &scope, version, Some(replaced_version))
        .await?;
    Ok(visit.redirect(Done::Restored))
}

fn card(visit: &Visit, scope: &Scope, version: &Version, current: &Saved) -> Markup {
    let saved = &version.setting;
    html! {
        section.card.stack {
            div.heading {
                div.grow {
                    strong { "Version " (saved.revision.version) } " "
                    span.muted { "by " (version.saved_by) ", " (when(saved.revision.updated)) }
                }
                @if saved.revision.version == current.revision.version {
                    span.pill.low { "current" }
                } @else if visit.may_edit(scope) {
                    (restore_button(visit, saved, current))
                }
            }
            (Summary::of(&saved.setting))
        }
    }
}

fn restore_button(visit: &Visit, saved: &Saved, current: &Saved) -> Markup {
    let mut question = format!("Restore version {}?", saved.revision.version);
    for effect in Changes::between(&current.setting, &saved.setting).describe() {
        question += &format!("\nIt {effect}.");
    }
    Button::new("Restore")
        .field("version", saved.revision.version)
        .field("over", current.revision.version)
        .confirm(&question)
        .draw(visit)
}
