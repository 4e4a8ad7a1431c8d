//! Line comments, one per finding.

use aicr_results::{CommitSha, Finding, Fingerprint, Side};

use crate::comment::{Comment, MARKER_ROOM, Marker};
use crate::style::{Forge, Style};
use crate::text::{fenced, prose, visible};

/// The comment for a finding of the criterion called `title`.
pub fn line_comment(
    finding: &Finding,
    fingerprint: Fingerprint,
    title: &str,
    style: &Style,
) -> Comment {
    let heading = format!("**{}** · {}", prose(title, 200), finding.severity);
    let mut text = format!("{heading}\n\n{}", prose(&finding.message, 2_000));
    if let Some(fix) = fix(finding, style.forge)
        && text.len() + fix.len() + MARKER_ROOM <= style.forge.comment_limit()
    {
        text.extend(["\n\n", &fix]);
    }
    Comment {
        text,
        marker: Marker::Finding(fingerprint),
    }
}

/// A replacement cannot be escaped, so one that could act on the forge is left out.
fn fix(finding: &Finding, forge: Forge) -> Option<String> {
    let code = finding.replacement.as_deref()?;
    if finding.side != Side::New || could_act(code) {
        return None;
    }
    let lines = finding.lines;
    Some(if forge.has_suggestions() {
        fenced("suggestion", code)
    } else if code.is_empty() {
        format!("Remove line {lines}.")
    } else {
        format!("Replace line {lines} with:\n\n{}", fenced("", code))
    })
}

fn could_act(code: &str) -> bool {
    let is_command = |line: &str| {
        let name = line.trim_start().strip_prefix('/');
        name.is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    let has_mention = code.contains("@[");
    let has_control = code.chars().any(|c| c != '\n' && visible(c) != c);
    has_mention || has_control || code.lines().any(is_command)
}

/// What a finding's comment becomes once `commit` has mended it; `None` for other comments.
pub fn fixed_comment(posted: &Comment, commit: &CommitSha) -> Option<Comment> {
    let lead = format!("✅ Fixed: no longer found at `{}`.", commit.short());
    ended_comment(posted, &lead, Marker::Fixed)
}

/// What a finding's comment becomes once `commit` no longer has the finding, although its code is
/// not known to have changed; `None` for other comments.
pub fn withdrawn_comment(posted: &Comment, commit: &CommitSha) -> Option<Comment> {
    let lead = format!("➖ No longer reported at `{}`.", commit.short());
    ended_comment(posted, &lead, Marker::Withdrawn)
}

/// What a finding's comment becomes once `commit` has its code in another place.
pub(crate) fn moved_comment(posted: &Comment, commit: &CommitSha) -> Option<Comment> {
    let lead = format!(
        "↪️ Moved: reported in another place at `{}`.",
        commit.short()
    );
    ended_comment(posted, &lead, Marker::Withdrawn)
}

fn ended_comment(
    posted: &Comment,
    lead: &str,
    marker: fn(Fingerprint) -> Marker,
) -> Option<Comment> {
    let Marker::Finding(fingerprint) = posted.marker else {
        return None;
    };
    let mut text = format!("{lead}\n");
    // The heading, a blank line and the message.
    for line in posted.text.lines().take(3) {
        text += format!("\n> {line}").trim_end();
    }
    Some(Comment {
        text,
        marker: marker(fingerprint),
    })
}
