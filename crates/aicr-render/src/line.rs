//! Line comments, one per finding.

use aicr_results::{CommitSha, Finding, Fingerprint, Side};

use crate::comment::MARKER_ROOM;
use crate::text::{fenced, prose, visible};
use crate::{Comment, Forge, Marker, Style};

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
    let code = finding
        .replacement
        .as_deref()
        .filter(|_| finding.side == Side::New)?;
    let is_command = |line: &str| {
        line.trim_start()
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    if code.contains("@[")
        || code.lines().any(is_command)
        || code.chars().any(|c| c != '\n' && visible(c) != c)
    {
        return None;
    }
    Some(match forge {
        Forge::GitHub | Forge::HarnessCode => fenced("suggestion", code),
        Forge::Gitea if code.is_empty() => format!("Remove line {}.", finding.lines),
        Forge::Gitea => format!(
            "Replace line {} with:\n\n{}",
            finding.lines,
            fenced("", code)
        ),
    })
}

/// What a finding's comment becomes once `commit` no longer has the finding; `None` for other comments.
pub fn fixed_comment(posted: &Comment, commit: &CommitSha) -> Option<Comment> {
    let Marker::Finding(fingerprint) = posted.marker else {
        return None;
    };
    let quoted: Vec<String> = posted
        .text
        .lines()
        .take(3)
        .map(|line| format!("> {line}").trim_end().to_owned())
        .collect();
    let text = format!(
        "✅ Fixed: no longer found at `{}`.\n\n{}",
        commit.short(),
        quoted.join("\n")
    );
    Some(Comment {
        text,
        marker: Marker::Fixed(fingerprint),
    })
}
