//! The audit log of a space, or of the installation.

use aicr_service::AuditEntry;
use maud::{Markup, html};

use crate::controls::{pager, search};
use crate::failure::Outcome;
use crate::layout::Frame;
use crate::visit::Visit;
use crate::widgets::{prose, when};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let query = visit.parameters()?;
    let page = visit.service.audit.list(&visit.actor, query).await?;
    let content = html! {
        div.heading {
            h1 { "Audit log" }
            (search(&visit))
        }
        @if page.items.is_empty() && visit.query.is_filled("query") {
            p.empty { "No entry has these words." }
        } @else if page.items.is_empty() {
            p.empty { "Nothing has happened here yet." }
        } @else {
            ul.card.rows {
                @for entry in &page.items {
                    (row(entry))
                }
            }
        }
        (pager(&visit, &page))
    };
    let scope = visit.scope().ok();
    let frame = Frame {
        title: "Audit log",
        scope: scope.as_ref(),
        error: None,
    };
    Ok(frame.around(&visit, content))
}

fn row(entry: &AuditEntry) -> Markup {
    html! {
        li {
            div.grow {
                strong { (entry.actor) } " " code { (entry.action) } " " (entry.subject)
                div.muted { (prose(&entry.detail)) }
            }
            span.muted {
                @if let Some(space) = &entry.space_path { "in " (space) ", " }
                (when(entry.at))
            }
        }
    }
}
