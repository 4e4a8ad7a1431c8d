//! The status comment, which is edited in place.

use aicr_results::{Risk, Status, View};

use crate::comment::{Comment, Marker};
use crate::{style::Style, text::prose};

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

impl RunState {
    /// Where the review of an open pull request stands.
    pub fn of(view: &View) -> Self {
        let has_no_risk_yet = view.is_overview_current && view.risk().is_none();
        if view.is_running || has_no_risk_yet {
            return Self::InProgress;
        }
        let Some(results) = &view.results else {
            return view.risk().map_or(Self::InProgress, Self::Complete);
        };
        let errors = results
            .criteria
            .iter()
            .filter(|it| it.status == Status::Error);
        let errors = errors.count();
        // A pattern, or a criterion that covers no changed file, passes even with no model at all.
        let has_judged_nothing =
            errors == results.criteria.len() || results.coverage.has_read_nothing();
        if errors > 0 && has_judged_nothing {
            Self::Failed
        } else {
            Self::Complete(results.risk)
        }
    }
}

/// The status comment; `None` when there is no page to link to.
pub fn status_comment(state: RunState, style: &Style) -> Option<Comment> {
    let name = prose(&style.name, 100);
    let link = style.view_results()?;
    let text = match state {
        RunState::InProgress => format!("🤖 {name} in progress… · {link}"),
        RunState::Complete(risk) => {
            let risk = risk.to_string().to_uppercase();
            format!("✅ {name} complete · Risk: {risk} · {link}")
        }
        RunState::Failed => format!("⚠️ {name} could not finish · {link}"),
        RunState::Superseded => format!("⏭️ {name} superseded by a newer commit · {link}"),
    };
    Some(Comment {
        text,
        marker: Marker::Status,
    })
}
