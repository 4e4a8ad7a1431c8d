//! The writes that set a pull request's comments, labels and reviewers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use aicr_results::{Ending, Finding, Fingerprint, Review, Side, View};

use super::posted::{OurComment, OurComments};
use super::write::{Label, LineComment, Write};
use crate::comment::{Comment, Marker};
use crate::line::{fixed_comment, line_comment, moved_comment, withdrawn_comment};
use crate::status::{RunState, status_comment};
use crate::{memo::Memo, style::Style, summary::summary_comment_with_memo};

/// More would bury the conversation; the summary lists the rest.
const MAX_LINE_COMMENTS: usize = 30;

/// What the comments depend on beside the view.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// Whether anyone may read the comments.
    pub is_public: bool,
    /// The findings on whose lines the forge takes a comment.
    pub commentable: BTreeSet<Fingerprint>,
    /// The suggested labels to add, on the first review.
    pub labels: Vec<Label>,
    /// The logins of the suggested reviewers to ask, on the first review.
    pub reviewers: Vec<String>,
    /// To keep in the summary comment.
    pub memo: Option<Memo>,
}

/// The writes that make an open pull request's comments show `view`. Until it has results, that is
/// the status comment alone.
pub fn comment_writes(
    view: &View,
    extras: &Extras,
    ours: &OurComments,
    style: &Style,
) -> Vec<Write> {
    let mut writes = vec![];
    if let Some(results) = view.results.as_ref().filter(|_| !view.is_running) {
        let review = results.for_readers(extras.is_public);
        // Only the first review asks anyone, so that a push does not undo a removal.
        if !ours.has(Marker::Summary) {
            writes.extend(suggestions(extras));
        }
        // The summary goes first, since its memo says which finding each line comment is about.
        let commented = commented_findings(&review, &extras.commentable, ours);
        let summary = summary_comment_with_memo(&review, &commented, style, extras.memo.as_ref());
        writes.extend(ours.writes_to_show(&summary));
        writes.extend(line_writes(view, &review, &commented, ours, style));
        writes.extend(ours.copies.iter().cloned().map(Write::Delete));
    }
    if let Some(status) = status_comment(RunState::of(view), style) {
        writes.extend(ours.writes_to_show(&status));
    }
    writes
}

/// The findings, past and present, that have a line comment or are about to get one.
pub fn commented_findings(
    review: &Review,
    commentable: &BTreeSet<Fingerprint>,
    ours: &OurComments,
) -> BTreeSet<Fingerprint> {
    let mut commented: BTreeSet<_> = ours.on_lines().map(|(id, _)| id).collect();
    let findings = review.fingerprinted();
    let (old, mut new): (Vec<_>, Vec<_>) = findings.partition(|(_, id)| commented.contains(id));
    new.retain(|(_, id)| commentable.contains(id));
    new.sort_by_key(|(finding, _)| Reverse(finding.severity));
    new.truncate(MAX_LINE_COMMENTS.saturating_sub(old.len()));
    commented.extend(new.into_iter().map(|(_, id)| id));
    commented
}

impl OurComments {
    /// The writes that make the summary or the status comment say `wanted`.
    pub fn writes_to_show(&self, wanted: &Comment) -> Vec<Write> {
        match self.get(wanted.marker) {
            Some(ours) => ours.settled_as(Some(wanted)),
            None => vec![Write::Comment(wanted.body())],
        }
    }
}

impl OurComment {
    fn edit_to(&self, wanted: &Comment) -> Option<Write> {
        (self.comment != *wanted).then(|| Write::Edit(self.id.clone(), wanted.body()))
    }

    /// For a comment that asks nothing of its readers, and so must not hold up the merge.
    fn settled_as(&self, wanted: Option<&Comment>) -> Vec<Write> {
        let mut writes = Vec::from_iter(wanted.and_then(|wanted| self.edit_to(wanted)));
        if self.awaits_resolution {
            writes.push(Write::Resolve(self.id.clone()));
        }
        writes
    }
}

fn line_writes(
    view: &View,
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    ours: &OurComments,
    style: &Style,
) -> Vec<Write> {
    let mut writes = vec![];
    let mut new_comments = vec![];
    let mut standing = BTreeSet::new();
    for (finding, id) in review
        .fingerprinted()
        .filter(|(_, id)| commented.contains(id))
    {
        standing.insert(id);
        let title = review.result(id.criterion_id).map_or("", |it| &it.title);
        let comment_on = |finding: &Finding| line_comment(finding, id, title, style);
        match ours.get(Marker::Finding(id)) {
            None => new_comments.push(LineComment {
                path: finding.path.clone(),
                lines: finding.lines,
                is_on_removed: finding.side == Side::Old,
                body: comment_on(finding).body(),
            }),
            // A forge would apply a replacement to the lines that the comment was first made on.
            Some(ours) if view.is_edited(id) => {
                let mut finding = finding.clone();
                finding.replacement = None;
                writes.extend(ours.edit_to(&comment_on(&finding)));
            }
            Some(ours) if ours.comment.marker != Marker::Finding(id) => {
                writes.extend(ours.edit_to(&comment_on(finding)));
            }
            Some(_) => {}
        }
    }
    if !new_comments.is_empty() {
        writes.push(Write::LineComments(new_comments));
    }
    for (id, ours) in ours.on_lines().filter(|(id, _)| !standing.contains(id)) {
        let ended = match view.ending_of(id) {
            Some(Ending::Fixed) => fixed_comment(&ours.comment, &view.subject.head),
            Some(Ending::Withdrawn) => withdrawn_comment(&ours.comment, &view.subject.head),
            Some(Ending::Moved) => moved_comment(&ours.comment, &view.subject.head),
            None => continue,
        };
        writes.extend(ours.settled_as(ended.as_ref()));
    }
    writes
}

fn suggestions(extras: &Extras) -> Vec<Write> {
    let mut writes = vec![];
    if !extras.labels.is_empty() {
        writes.push(Write::AddLabels(extras.labels.clone()));
    }
    if !extras.reviewers.is_empty() {
        writes.push(Write::AddReviewers(extras.reviewers.clone()));
    }
    writes
}
