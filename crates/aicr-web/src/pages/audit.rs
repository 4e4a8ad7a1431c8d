//! The audit log of a space, or of the installation.

use maud::html;

use crate::visit::{Outcome, Visit};
use crate::{layout, widgets::*};

pub(crate) async fn show(visit: Visit) -> Outcome {
    let page = visit
        .service
        .audit
        .list(&visit.actor, visit.parameters()?)
        .await?;
    let content = html! {
        h1 { "Audit log" }
        @if page.items.is_empty() { p.empty { "Nothing has happened here yet." } } @else {
            div.card.scroll tabindex="0" {
                table {
                    thead { tr { @for name in ["When", "Who", "Did", "To"] { th { (name) } } } }
                    tbody {
                        @for entry in &page.items {
                            tr { td.muted { (when(entry.at)) } td { (entry.actor) } td { code { (entry.action) } } td { (entry.subject) div.muted.small { (prose(&entry.detail)) } } }
                        }
                    }
                }
            }
        }
        (pager(&visit, &page))
    };
    layout::page(
        &visit,
        visit.scope().ok().as_ref(),
        "Audit log",
        None,
        content,
    )
}
