//! The comments, labels and reviewers of a pull request.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use aicr_diff::FileChange;
use aicr_render::{
    Comment, Marker, Memo, Style, fixed_comment, line_comment, summary_comment_with_memo,
};
use aicr_results::{CommitSha, Fingerprint, Review, Side};

use crate::{CommentId, Label, LineComment, PostedComment, PullRequest, Write};

/// More would bury the conversation; the summary lists the rest.
const MAX_LINE_COMMENTS: usize = 30;

/// A review, ready to publish.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub review: &'a Review,
    /// For each finding, whether a forge takes a comment there.
    pub commentable: &'a [bool],
    /// The repository's labels, if suggested labels and reviewers are to be applied.
    pub apply: Option<&'a [Label]>,
    /// To keep in the summary comment for the next run.
    pub memo: Option<&'a Memo>,
}

/// For each finding, whether its lines lie within one hunk as forges show them.
pub fn commentable(review: &Review, files: &[FileChange]) -> Vec<bool> {
    let files: HashMap<&str, &FileChange> = files
        .iter()
        .map(|file| (file.path.as_str(), file))
        .collect();
    let places = review.findings.iter().map(|finding| {
        let lines = finding.lines.start()..=finding.lines.end();
        files
            .get(finding.path.as_str())
            .is_some_and(|file| match finding.side {
                Side::New => file.shows(lines, false),
                // Forges disagree on what a renamed file's old side is called.
                Side::Old => file.old_path() == Some(&file.path) && file.shows(lines, true),
                Side::File => false,
            })
    });
    places.collect()
}

/// Our own comments, by what they are about.
pub(crate) struct Ours {
    first: BTreeMap<Marker, (PostedComment, Comment)>,
    copies: Vec<CommentId>,
}

impl Ours {
    pub fn among(comments: Vec<PostedComment>, own_login: &str) -> Self {
        let mut ours = Self {
            first: BTreeMap::new(),
            copies: vec![],
        };
        for posted in comments
            .into_iter()
            .filter(|comment| comment.author.eq_ignore_ascii_case(own_login))
        {
            let Some(comment) = Comment::parse(&posted.body) else {
                continue;
            };
            let subject = if let Marker::Fixed(fingerprint) = comment.marker {
                Marker::Finding(fingerprint)
            } else {
                comment.marker
            };
            match ours.first.contains_key(&subject) {
                true => ours.copies.push(posted.id),
                false => _ = ours.first.insert(subject, (posted, comment)),
            }
        }
        ours
    }

    pub fn memo(&self) -> Option<Memo> {
        let (_, summary) = self.first.get(&Marker::Summary)?;
        Memo::in_text(&summary.text)
    }

    /// Makes the summary or the status comment say `wanted`.
    pub fn show(&self, wanted: &Comment) -> Vec<Write> {
        let Some((posted, comment)) = self.first.get(&wanted.marker) else {
            return vec![Write::Comment(wanted.body())];
        };
        let edit = (comment != wanted).then(|| Write::Edit(posted.id.clone(), wanted.body()));
        edit.into_iter()
            .chain(
                posted
                    .awaits_resolution
                    .then_some(Write::Resolve(posted.id.clone())),
            )
            .collect()
    }
}

/// Everything but the checks and the status comment.
pub(crate) fn comments(
    results: Results<'_>,
    pull: &PullRequest,
    ours: &Ours,
    style: &Style,
) -> Vec<Write> {
    let review = results.review;
    let mut findings: Vec<_> = review.fingerprinted().zip(results.commentable).collect();
    findings.sort_by_key(|((finding, _), _)| Reverse(finding.severity));
    let current: BTreeSet<Fingerprint> = findings
        .iter()
        .map(|((_, fingerprint), _)| *fingerprint)
        .collect();
    let mut commented: BTreeSet<_> = current
        .iter()
        .copied()
        .filter(|print| ours.first.contains_key(&Marker::Finding(*print)))
        .collect();

    let (mut writes, mut new) = (vec![], vec![]);
    for ((finding, fingerprint), is_commentable) in findings {
        let wanted = || {
            line_comment(
                finding,
                fingerprint,
                review
                    .result(finding.criterion_id)
                    .map_or("", |result| &result.title),
                style,
            )
        };
        match ours.first.get(&Marker::Finding(fingerprint)) {
            Some((posted, comment)) if matches!(comment.marker, Marker::Fixed(_)) => {
                writes.push(Write::Edit(posted.id.clone(), wanted().body()))
            }
            None if *is_commentable && commented.len() < MAX_LINE_COMMENTS => {
                commented.insert(fingerprint);
                let (path, lines) = (finding.path.clone(), finding.lines);
                new.push(LineComment {
                    path,
                    lines,
                    is_on_removed: finding.side == Side::Old,
                    body: wanted().body(),
                });
            }
            _ => {}
        }
    }
    writes.extend((!new.is_empty()).then_some(Write::LineComments(new)));
    // Only the first review asks anyone, so that a push neither notifies them again nor undoes a removal.
    if let Some(labels) = results
        .apply
        .filter(|_| !ours.first.contains_key(&Marker::Summary))
    {
        writes.extend(suggestions(review, labels, pull));
    }
    let summary = summary_comment_with_memo(review, &commented, style, results.memo);
    writes.extend(ours.show(&summary));
    writes.extend(fixes(review, &current, ours, &pull.head));
    writes.extend(ours.copies.iter().cloned().map(Write::Delete));
    writes
}

/// A finding that is gone counts as fixed only if its criterion read everything.
fn fixes(
    review: &Review,
    current: &BTreeSet<Fingerprint>,
    ours: &Ours,
    head: &CommitSha,
) -> Vec<Write> {
    let mut writes = vec![];
    for (subject, (posted, comment)) in &ours.first {
        let Marker::Finding(fingerprint) = subject else {
            continue;
        };
        if !current.contains(fingerprint)
            && review
                .result(fingerprint.criterion_id)
                .is_some_and(|result| result.complete)
        {
            writes.extend(
                fixed_comment(comment, head)
                    .map(|fixed| Write::Edit(posted.id.clone(), fixed.body())),
            );
            writes.extend(
                posted
                    .awaits_resolution
                    .then_some(Write::Resolve(posted.id.clone())),
            );
        }
    }
    writes
}

fn suggestions(
    review: &Review,
    labels: &[Label],
    pull: &PullRequest,
) -> impl Iterator<Item = Write> {
    let is_new = |label: &&Label| {
        review.suggested_labels.contains(&label.name) && !pull.labels.contains(&label.name)
    };
    let labels: Vec<Label> = labels.iter().filter(is_new).cloned().collect();
    let logins = review
        .suggested_reviewers
        .iter()
        .filter_map(|reviewer| reviewer.login.clone());
    let logins: Vec<String> = logins
        .filter(|login| !pull.requested_reviewers.contains(login))
        .collect();
    (!labels.is_empty())
        .then_some(Write::AddLabels(labels))
        .into_iter()
        .chain((!logins.is_empty()).then_some(Write::AddReviewers(logins)))
}
