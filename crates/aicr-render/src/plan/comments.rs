//! The writes that set a pull request's comments, labels and reviewers.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use aicr_results::{
    CheckIdentifier, Criterion, Effective, Ending, Finding, Fingerprint, Review, Side, View,
};

use super::posted::{OurComment, OurComments};
use super::write::{Label, LineComment, Write};
use crate::comment::{Comment, Marker};
use crate::line;
use crate::posted_command::Answer;
use crate::status::{RunState, status_comment};
use crate::{memo::Memo, style::Style, summary::summary_comment_with_commands};

/// More would bury the conversation; the summary lists the rest.
const MAX_LINE_COMMENTS: usize = 30;
const NO_CHECKS: &str = "No check shows these results, since this commit has no pipeline in this \
    project. Run one before you merge, unless it is about to start.";

/// What the comments depend on beside the view.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// Whether anyone may read the comments.
    pub is_public: bool,
    /// Whether the commit has no pipeline that could hold the checks.
    pub lacks_checks: bool,
    /// The findings on whose lines the forge takes a comment.
    pub commentable: BTreeSet<Fingerprint>,
    /// The suggested labels to add, on the first review.
    pub labels: Vec<Label>,
    /// The logins of the suggested reviewers to ask, on the first review.
    pub reviewers: Vec<String>,
    /// The checks that the caller has written before. The comments of one that is no longer wanted
    /// come to say so.
    pub earlier_checks: BTreeSet<CheckIdentifier>,
    /// To keep in the summary comment.
    pub memo: Option<Memo>,
}

/// The writes that make an open pull request's comments show `view`. Until it has results, that is
/// the status comment alone.
pub fn comment_writes(
    view: &View,
    effective: &Effective,
    extras: &Extras,
    ours: &OurComments,
    style: &Style,
) -> Vec<Write> {
    let mut writes = vec![];
    if let Some(results) = &view.results {
        let mut review = results.for_readers(extras.is_public);
        if extras.lacks_checks {
            review = Cow::Owned(review.into_owned().with_notice(NO_CHECKS));
        }
        // Only the first review asks anyone, so that a push does not undo a removal.
        if !ours.has(Marker::Summary) {
            writes.extend(suggestions(extras));
        }
        // The summary goes first, since its memo says which finding each line comment is about.
        let commented = commented_findings(&review, &extras.commentable, ours);
        let summary =
            summary_comment_with_commands(&review, &commented, style, extras.memo.as_ref());
        writes.extend(ours.writes_to_show(&summary));
        writes.extend(line_writes(
            view, effective, &review, &commented, ours, style,
        ));
        writes.extend(ending_writes(view, effective, &review, extras, ours));
        writes.extend(ours.copies.iter().cloned().map(Write::Delete));
    }
    if let Some(status) = status_comment(RunState::of(view), style) {
        writes.extend(ours.writes_to_show(&status));
    }
    writes
}

/// The writes that post those of `answers` that are not there yet.
pub fn answer_writes(answers: &[Answer], ours: &OurComments) -> Vec<Write> {
    let mut writes = vec![];
    for answer in answers {
        let comment = Comment {
            text: answer.text.clone(),
            marker: Marker::Answer(answer.key),
        };
        match (ours.get(comment.marker), &answer.thread) {
            (Some(posted), _) => writes.extend(posted.settled_as(None)),
            (None, Some(thread)) => writes.push(Write::Reply(thread.clone(), comment.body())),
            (None, None) => writes.push(Write::Comment(comment.body())),
        }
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
    new.retain(|(finding, id)| finding.stands() && commentable.contains(id));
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

    /// For the comment of a finding that the review has.
    fn writes_to_keep_up(
        &self,
        view: &View,
        finding: &Finding,
        id: Fingerprint,
        criterion: &Criterion,
        style: &Style,
    ) -> Vec<Write> {
        let mut finding = finding.clone();
        // A forge would apply a replacement to the lines that the comment was first made on.
        if view.is_edited(id) {
            finding.replacement = None;
        }
        let wanted = line::explained_comment(&finding, id, criterion, style);
        if let Some(dismissal) = &finding.dismissal {
            return self.settled_as(line::dismissed_comment(&wanted, dismissal).as_ref());
        }
        if finding.note {
            return self.settled_as(line::noted_comment(&wanted).as_ref());
        }
        // A model's other words for the same finding are not worth a write.
        let is_good_enough = self.comment.marker == wanted.marker
            && self.comment.text.ends_with(&line::footer(id, criterion))
            && !view.is_edited(id);
        let mut writes = vec![];
        // This goes first, since after the edit nothing tells that it was we who resolved it.
        if self.comment.marker != wanted.marker && self.is_resolved == Some(true) {
            writes.push(Write::Reopen(self.id.clone()));
        }
        writes.extend(self.edit_to(&wanted).filter(|_| !is_good_enough));
        writes
    }

    /// For a comment that asks nothing of its readers, and so must not hold up the merge.
    fn settled_as(&self, wanted: Option<&Comment>) -> Vec<Write> {
        let mut writes = Vec::from_iter(wanted.and_then(|wanted| self.edit_to(wanted)));
        if self.is_resolved == Some(false) {
            writes.push(Write::Resolve(self.id.clone()));
        }
        writes
    }
}

fn line_writes(
    view: &View,
    effective: &Effective,
    review: &Review,
    commented: &BTreeSet<Fingerprint>,
    ours: &OurComments,
    style: &Style,
) -> Vec<Write> {
    let mut writes = vec![];
    let mut new_comments = vec![];
    for (finding, id) in review.fingerprinted() {
        let criterion = effective.enabled_criterion(id.criterion_id);
        let Some(criterion) = criterion.filter(|_| commented.contains(&id)) else {
            continue;
        };
        match ours.get(Marker::Finding(id)) {
            Some(ours) => {
                writes.extend(ours.writes_to_keep_up(view, finding, id, criterion, style))
            }
            None => new_comments.push(LineComment {
                path: finding.path.clone(),
                lines: finding.lines,
                is_on_removed: finding.side == Side::Old,
                body: line::explained_comment(finding, id, criterion, style).body(),
            }),
        }
    }
    if !new_comments.is_empty() {
        writes.push(Write::LineComments(new_comments));
    }
    writes
}

/// For the comments of findings that the review lacks.
fn ending_writes(
    view: &View,
    effective: &Effective,
    review: &Review,
    extras: &Extras,
    ours: &OurComments,
) -> Vec<Write> {
    let head = &view.subject.head;
    let present: BTreeSet<_> = review.fingerprinted().map(|(_, id)| id).collect();
    let is_retired = |id: Fingerprint| {
        let mut earlier = extras.earlier_checks.iter();
        let was_ours = earlier.any(|name| name.criterion_id() == Some(id.criterion_id.get()));
        was_ours && effective.enabled_criterion(id.criterion_id).is_none()
    };
    let mut writes = vec![];
    for (id, ours) in ours.on_lines().filter(|(id, _)| !present.contains(id)) {
        let ended = match view.ending_of(id) {
            Some(Ending::Fixed) => line::fixed_comment(&ours.comment, head),
            Some(Ending::Withdrawn) => line::withdrawn_comment(&ours.comment, head),
            Some(Ending::Moved) => line::moved_comment(&ours.comment, head),
            Some(Ending::Refuted) => line::refuted_comment(&ours.comment),
            None if is_retired(id) => line::retired_comment(&ours.comment),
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
