//! The status comment, which is edited in place.

use aicr_results::Risk;

use crate::{Comment, Marker, Style, text::prose};

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunState {
    /// It is running, so there is no risk yet.
    InProgress,
    /// It ended with results.
    Complete(Risk),
    /// It ended without them.
    Failed,
    /// A newer commit took its place.
    Superseded,
}

/// The status comment; `None` when there is no page to link to.
pub fn status_comment(state: RunState, style: &Style) -> Option<Comment> {
    let (name, link) = (prose(&style.name, 100), style.view_results()?);
    let text = match state {
        RunState::InProgress => format!("🤖 {name} in progress… · {link}"),
        RunState::Complete(risk) => {
            format!(
                "✅ {name} complete · Risk: {} · {link}",
                risk.to_string().to_uppercase()
            )
        }
        RunState::Failed => format!("⚠️ {name} could not finish · {link}"),
        RunState::Superseded => format!("⏭️ {name} superseded by a newer commit · {link}"),
    };
    Some(Comment {
        text,
        marker: Marker::Status,
    })
}
