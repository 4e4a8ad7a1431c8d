//! Compares what a pull request should show with what it shows, and gives the writes between the
//! two. So publishing twice changes nothing, and publishing after a crash finishes the job.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use aicr_diff::FileChange;
use aicr_render::text::one_line;
use aicr_render::{Check, Comment, Marker, Style, fixed_comment, line_comment, summary_comment};
use aicr_results::{CommitSha, Fingerprint, Lines, Review, Side, Status};

use crate::{CommentId, Label, PostedCheck, PostedComment, PullRequest};

/// More would bury the conversation; the summary lists the rest.
const MAX_LINE_COMMENTS: usize = 30;

/// All that we can do to a pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    Check {
        check: Check,
        replaces: Option<PostedCheck>,
    },
    Comment(String),
    /// As one review, where the forge has those.
    LineComments(Vec<LineComment>),
    Edit(CommentId, String),
    Resolve(CommentId),
    /// Only ever a second copy of one of our own.
    Delete(CommentId),
    AddLabels(Vec<Label>),
    AddReviewers(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineComment {
    pub path: String,
    pub lines: Lines,
    pub is_on_removed: bool,
    pub body: String,
}

/// A review, ready to publish.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub review: &'a Review,
    /// For each finding, whether a forge takes a comment there.
    pub commentable: &'a [bool],
    /// The repository's labels, if suggested labels and reviewers are to be applied.
    pub apply: Option<&'a [Label]>,
}

/// For each finding, whether its lines lie within one hunk as forges show them.
pub fn commentable(review: &Review, files: &[FileChange]) -> Vec<bool> {
    let files: HashMap<&str, &FileChange> = files.iter().map(|file| (file.path.as_str(), file)).collect();
    let places = review.findings.iter().map(|finding| {
        let lines = finding.lines.start()..=finding.lines.end();
        files.get(finding.path.as_str()).is_some_and(|file| match finding.side {
            Side::New => file.shows(lines, false),
            // Forges disagree on what a renamed file's old side is called.
            Side::Old => file.old_path() == Some(&file.path) && file.shows(lines, true),
            Side::File => false,
        })
    });
    places.collect()
}

/// Checks belong to a commit, which two pull requests may share. So one that does not pass names its
/// pull request, and gives way only to a worse one from the `rivals` that are open on this commit. A
/// pending one names all that are under review, and passes only with the last of them.
pub(crate) fn checks(
    wanted: Vec<Check>,
    posted: &[PostedCheck],
    number: u64,
    rivals: &BTreeSet<u64>,
    style: &Style,
) -> Vec<Write> {
    let posted: HashMap<String, &PostedCheck> =
        posted.iter().map(|check| (check.name.to_ascii_lowercase(), check)).collect();
    let writes = wanted.into_iter().filter_map(|mut check| {
        let old = posted.get(&check.identifier.as_str().to_ascii_lowercase()).copied();
        let named: BTreeSet<u64> = old.map(|old| &pulls_named_by(old) & rivals).unwrap_or_default();
        let waits = old.is_some_and(|old| old.status.is_none()) && check.status <= Some(Status::Success);
        let mut names = if waits { named.clone() } else { BTreeSet::new() };
        names.extend((check.status != Some(Status::Success) && number > 0).then_some(number));
        if !names.is_empty() {
            if check.status == Some(Status::Success) {
                (check.status, check.summary) = (None, "still under review on this commit".into());
            }
            let names: Vec<String> = names.iter().map(u64::to_string).collect();
            let summary = format!("PR {}: {}", names.join(","), check.summary);
            check.summary = one_line(&summary, style.forge.check_summary_limit());
        }
        let stands = |old: &PostedCheck| {
            (old.status, &old.summary) == (check.status, &check.summary)
                || (old.status.is_some() && old.status >= check.status && !named.is_empty())
        };
        (!old.is_some_and(stands)).then(|| Write::Check { check, replaces: old.cloned() })
    });
    writes.collect()
}

pub(crate) fn pulls_named_by(check: &PostedCheck) -> BTreeSet<u64> {
    let summary = check.summary.strip_prefix("PR ").filter(|_| check.status != Some(Status::Success));
    let (numbers, _) = summary.and_then(|summary| summary.split_once(": ")).unwrap_or_default();
    numbers.split(',').flat_map(str::parse).collect()
}

/// Our own comments, by what they are about.
pub(crate) struct Ours {
    first: BTreeMap<Marker, (PostedComment, Comment)>,
    copies: Vec<CommentId>,
}

impl Ours {
    pub fn among(comments: Vec<PostedComment>, own_login: &str) -> Self {
        let mut ours = Self { first: BTreeMap::new(), copies: vec![] };
        for posted in comments.into_iter().filter(|comment| comment.author.eq_ignore_ascii_case(own_login)) {
            let Some(comment) = Comment::parse(&posted.body) else { continue };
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

    /// Makes the summary or the status comment say `wanted`.
    pub fn show(&self, wanted: &Comment) -> Vec<Write> {
        let Some((posted, comment)) = self.first.get(&wanted.marker) else {
            return vec![Write::Comment(wanted.body())];
        };
        let edit = (comment != wanted).then(|| Write::Edit(posted.id, wanted.body()));
        edit.into_iter().chain(posted.awaits_resolution.then_some(Write::Resolve(posted.id))).collect()
    }
}

/// Everything but the checks and the status comment.
pub(crate) fn comments(results: Results<'_>, pull: &PullRequest, ours: &Ours, style: &Style) -> Vec<Write> {
    let review = results.review;
    let mut findings: Vec<_> = review.fingerprinted().zip(results.commentable).collect();
    findings.sort_by_key(|((finding, _), _)| Reverse(finding.severity));
    let current: BTreeSet<Fingerprint> = findings.iter().map(|((_, fingerprint), _)| *fingerprint).collect();
    let mut commented: BTreeSet<_> =
        current.iter().copied().filter(|print| ours.first.contains_key(&Marker::Finding(*print))).collect();

    let (mut writes, mut new) = (vec![], vec![]);
    for ((finding, fingerprint), is_commentable) in findings {
        let wanted = || {
            line_comment(
                finding,
                fingerprint,
                review.result(finding.criterion_id).map_or("", |result| &result.title),
                style,
            )
        };
        match ours.first.get(&Marker::Finding(fingerprint)) {
            Some((posted, comment)) if matches!(comment.marker, Marker::Fixed(_)) => {
                writes.push(Write::Edit(posted.id, wanted().body()))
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
    if let Some(labels) = results.apply.filter(|_| !ours.first.contains_key(&Marker::Summary)) {
        writes.extend(suggestions(review, labels, pull));
    }
    writes.extend(ours.show(&summary_comment(review, &commented, style)));
    writes.extend(fixes(review, &current, ours, &pull.head));
    writes.extend(ours.copies.iter().copied().map(Write::Delete));
    writes
}

/// A finding that is gone counts as fixed only if its criterion read everything.
fn fixes(review: &Review, current: &BTreeSet<Fingerprint>, ours: &Ours, head: &CommitSha) -> Vec<Write> {
    let mut writes = vec![];
    for (subject, (posted, comment)) in &ours.first {
        let Marker::Finding(fingerprint) = subject else { continue };
        if !current.contains(fingerprint)
            && review.result(fingerprint.criterion_id).is_some_and(|result| result.complete)
        {
            writes.extend(fixed_comment(comment, head).map(|fixed| Write::Edit(posted.id, fixed.body())));
            writes.extend(posted.awaits_resolution.then_some(Write::Resolve(posted.id)));
        }
    }
    writes
}

fn suggestions(review: &Review, labels: &[Label], pull: &PullRequest) -> impl Iterator<Item = Write> {
    let is_new =
        |label: &&Label| review.suggested_labels.contains(&label.name) && !pull.labels.contains(&label.name);
    let labels: Vec<Label> = labels.iter().filter(is_new).cloned().collect();
    let logins = review.suggested_reviewers.iter().filter_map(|reviewer| reviewer.login.clone());
    let logins: Vec<String> = logins.filter(|login| !pull.requested_reviewers.contains(login)).collect();
    (!labels.is_empty())
        .then_some(Write::AddLabels(labels))
        .into_iter()
        .chain((!logins.is_empty()).then_some(Write::AddReviewers(logins)))
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check { check, .. } => {
                let status = check.status.map_or("pending".to_owned(), |status| status.to_string());
                write!(f, "set check {} to {status}: {}", check.identifier, check.summary)
            }
            Self::Comment(body) => write!(f, "post a comment:\n{body}"),
            Self::LineComments(comments) => {
                let each = comments.iter().map(|comment| {
                    format!("comment on {}:{}:\n{}", comment.path, comment.lines, comment.body)
                });
                f.write_str(&each.collect::<Vec<_>>().join("\n\n"))
            }
            Self::Edit(id, body) => write!(f, "edit comment {}:\n{body}", id.number()),
            Self::Resolve(id) => write!(f, "resolve comment {}", id.number()),
            Self::Delete(id) => write!(f, "delete comment {}, a second copy", id.number()),
            Self::AddLabels(labels) => write!(
                f,
                "add labels: {}",
                labels.iter().map(|label| &*label.name).collect::<Vec<_>>().join(", ")
            ),
            Self::AddReviewers(logins) => write!(f, "request reviews from: {}", logins.join(", ")),
        }
    }
}

impl CommentId {
    pub(crate) fn number(self) -> u64 {
        let (Self::Conversation(number) | Self::Line(number)) = self;
        number
    }
}
