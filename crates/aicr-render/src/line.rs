//! Line comments, one per finding.

use aicr_results::{CommitSha, Criterion, Dismissal, Finding, Fingerprint, Side};

use crate::comment::{Comment, MARKER_ROOM, Marker};
use crate::style::{Forge, Style, Suggestions};
use crate::text::{could_act, fenced, fit, prose};

/// Longer rules are cut, and the settings have the rest.
const MAX_RULE_BYTES: usize = 3_000;
/// A forge would count no further, and so replace only a part of the lines.
const MAX_COUNTED_LINES: u32 = 100;

/// The comment for a finding of the criterion called `title`: what is wrong, and its fix.
pub fn line_comment(
    finding: &Finding,
    fingerprint: Fingerprint,
    title: &str,
    style: &Style,
) -> Comment {
    with_footer(finding, fingerprint, title, "", style)
}

/// The same with the criterion's own words, folded, and the command that dismisses the finding.
pub fn explained_comment(
    finding: &Finding,
    fingerprint: Fingerprint,
    criterion: &Criterion,
    style: &Style,
) -> Comment {
    let footer = footer(fingerprint, criterion);
    with_footer(finding, fingerprint, &criterion.title, &footer, style)
}

fn with_footer(
    finding: &Finding,
    fingerprint: Fingerprint,
    title: &str,
    footer: &str,
    style: &Style,
) -> Comment {
    let heading = format!("**{}** · {}", prose(title, 200), finding.severity);
    let mut text = format!("{heading}\n\n{}", prose(&finding.message, 2_000));
    if let Some(fix) = fix(finding, style.forge)
        && text.len() + fix.len() + footer.len() + MARKER_ROOM <= style.forge.comment_limit()
    {
        text.extend(["\n\n", &fix]);
    }
    Comment {
        text: text + footer,
        marker: Marker::Finding(fingerprint),
    }
}

/// The part of a finding's comment that follows from the settings.
pub(crate) fn footer(fingerprint: Fingerprint, criterion: &Criterion) -> String {
    let mut text = String::new();
    // The description of a pattern is its finding's message.
    if criterion.pattern.is_none() {
        let lines = criterion.description.lines();
        let lines = lines.filter(|line| !line.trim().is_empty());
        let paragraphs: Vec<String> = lines.map(|line| prose(line, 1_000) + "\n").collect();
        let more = |_| "*(Cut to fit.)*\n".to_owned();
        let rule = fit(paragraphs.into_iter(), MAX_RULE_BYTES, more);
        text += &format!("\n\n<details><summary>The rule</summary>\n\n{rule}</details>");
    }
    let id = fingerprint.short();
    text += &format!("\n\nFinding `{id}`");
    if criterion.advisory {
        text += " is advice, and blocks nothing";
    }
    text += ". Reply with `/aicr` and a question for an answer.";
    if criterion.bypassable && criterion.pattern.is_none() {
        text += " The first answer withdraws it if the code refutes it, so point at that code.";
    }
    if criterion.bypassable {
        text += &format!(
            " Someone other than the author, with write access, can set it aside: \
             `/aicr dismiss {id} REASON`"
        );
    }
    text
}

fn fix(finding: &Finding, forge: Forge) -> Option<String> {
    let code = finding.replacement.as_deref()?;
    if finding.side != Side::New || could_act(code) {
        return None;
    }
    let lines = finding.lines;
    let above = lines.end() - lines.start();
    Some(match forge.suggestions() {
        Some(Suggestions::OfComment) => fenced("suggestion", code),
        Some(Suggestions::Counted) if above <= MAX_COUNTED_LINES => {
            fenced(&format!("suggestion:-{above}+0"), code)
        }
        _ if code.is_empty() => format!("Remove line {lines}."),
        _ => format!("Replace line {lines} with:\n\n{}", fenced("", code)),
    })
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

/// What a finding's comment becomes once an answer to a question has withdrawn it.
pub(crate) fn refuted_comment(posted: &Comment) -> Option<Comment> {
    let lead = "➖ Withdrawn: code that was looked up refutes it.";
    ended_comment(posted, lead, Marker::Withdrawn)
}

/// What a finding's comment becomes once its criterion gets no check.
pub(crate) fn retired_comment(posted: &Comment) -> Option<Comment> {
    let lead = "➖ No longer applies: its criterion was deleted or switched off.";
    ended_comment(posted, lead, Marker::Withdrawn)
}

/// What a finding's comment becomes once it is only a note.
pub(crate) fn noted_comment(posted: &Comment) -> Option<Comment> {
    let lead = "➖ Now a note: it is below the severity that fails this criterion.";
    ended_comment(posted, lead, Marker::Withdrawn)
}

/// What a finding's `comment` becomes while it is dismissed.
pub(crate) fn dismissed_comment(comment: &Comment, dismissal: &Dismissal) -> Option<Comment> {
    let id = comment.marker.finding()?.short();
    let lead = format!(
        "☑️ {}<br>`/aicr undismiss {id}` takes that back.",
        dismissed_by(dismissal)
    );
    ended_comment(comment, &lead, Marker::Dismissed)
}

/// Who dismissed a finding, where and why.
pub(crate) fn dismissed_by(dismissal: &Dismissal) -> String {
    let place = match dismissal.pull_request {
        Some(number) => format!(" in pull request {number}"),
        None => String::new(),
    };
    let by = prose(&dismissal.by, 80);
    format!(
        "Dismissed by {by}{place}: {}",
        prose(&dismissal.reason, 500)
    )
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
