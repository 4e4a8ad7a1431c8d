//! What a quiet repository must show. It is worked out from the world alone, with none of the
//! product's code.

use std::collections::BTreeMap;

use super::source::{Line, Spot};
use super::world::{Bypass, CommitId, Criterion, Pull, Subject, World};

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passes,
    /// A bypassed line has moved, or has gone and come back. Whether it is still the same finding
    /// depends on which of the commits between were reviewed.
    Either,
    Fails,
}

/// What the forge shows of one pull request.
pub struct Showing {
    /// The state of each check on its head.
    pub checks: BTreeMap<Criterion, String>,
    pub summaries: usize,
    pub comments: Vec<LineComment>,
}

#[derive(Debug)]
pub struct LineComment {
    pub criterion: Criterion,
    pub commit: CommitId,
    pub place: String,
    /// Whether it says that its finding is fixed, or no longer reported.
    pub has_ended: bool,
}

/// Each way in which `showing` is not what it should be.
pub fn faults(world: &World, pull: &Pull, showing: &Showing) -> Vec<String> {
    let mut faults = vec![];
    for criterion in Criterion::ALL {
        let state = showing
            .checks
            .get(&criterion)
            .map_or("missing", String::as_str);
        if !world.settings.enables(criterion) {
            faults.extend((state == "pending").then(|| format!("{criterion:?} is left pending")));
            continue;
        }
        let expected = verdict_of_commit(world, pull.subject().head, criterion);
        let is_right = match state {
            "success" => expected != Verdict::Fails,
            "failure" => expected != Verdict::Passes,
            _ => false,
        };
        if !is_right {
            faults.push(format!(
                "{criterion:?} is {state}, and should be {expected:?}"
            ));
        }
        faults.extend(faults_of_comments(
            world,
            pull,
            criterion,
            &showing.comments,
        ));
    }
    if showing.summaries != 1 {
        faults.push(format!("there are {} summaries", showing.summaries));
    }
    faults
}

/// The checks that pass although they must not.
pub fn false_greens(world: &World, pull: &Pull, showing: &Showing) -> Vec<String> {
    let mut faults = vec![];
    for (&criterion, state) in &showing.checks {
        let expected = verdict_of_commit(world, pull.subject().head, criterion);
        if state == "success" && expected == Verdict::Fails && world.settings.enables(criterion) {
            faults.push(format!("{criterion:?} is falsely green"));
        }
    }
    faults
}

fn faults_of_comments(
    world: &World,
    pull: &Pull,
    criterion: Criterion,
    comments: &[LineComment],
) -> Vec<String> {
    let mut faults = vec![];
    let comments = comments.iter().filter(|it| it.criterion == criterion);
    let (ended, standing): (Vec<_>, Vec<_>) = comments.partition(|it| it.has_ended);
    let findings = findings(world, pull.subject(), criterion).len();
    if standing.len() != findings {
        faults.push(format!(
            "{criterion:?} has {findings} findings and the comments {standing:?}"
        ));
    }
    for comment in ended {
        if has_stood_ever_since(world, pull, comment) {
            faults.push(format!("the finding of {comment:?} stands"));
        }
    }
    faults
}

fn has_stood_ever_since(world: &World, pull: &Pull, comment: &LineComment) -> bool {
    let spot = world.commits[comment.commit]
        .source
        .spot_at(&comment.place)
        .unwrap();
    let mut since = pull
        .subjects
        .iter()
        .skip_while(|it| it.head != comment.commit);
    since.all(|subject| findings(world, *subject, comment.criterion).contains_key(&spot))
}

/// Checks belong to a commit, so the worst of its open pull requests counts.
fn verdict_of_commit(world: &World, commit: CommitId, criterion: Criterion) -> Verdict {
    let pulls = world.open_pulls().map(|(_, pull)| pull);
    let on_commit = pulls.filter(|pull| pull.subject().head == commit);
    on_commit
        .map(|pull| verdict(world, pull, criterion))
        .max()
        .unwrap()
}

pub fn verdict(world: &World, pull: &Pull, criterion: Criterion) -> Verdict {
    let now = pull.subject();
    let reported = reported_pass(pull, criterion);
    if reported.unwrap_or(findings(world, now, criterion).is_empty()) {
        return Verdict::Passes;
    }
    let mut best = Verdict::Fails;
    for bypass in pull.bypasses.iter().filter(|it| it.criterion == criterion) {
        let then = pull.subjects[bypass.given_at];
        // A report lists no findings, so nothing shows that another change has the same ones.
        if reported.is_none() || (then.head, then.merge_base) == (now.head, now.merge_base) {
            best = best.min(verdict_under(world, pull, bypass));
        }
    }
    best
}

/// The newest report on the head counts. A pass holds for its subject, a failure for its commit.
fn reported_pass(pull: &Pull, criterion: Criterion) -> Option<bool> {
    let now = pull.subject();
    let mut reports = pull.reports.iter();
    let report = reports.rfind(|it| it.criterion == criterion && it.subject.head == now.head)?;
    (report.subject == now || !report.passes).then_some(report.passes)
}

/// A bypass covers the findings that its giver saw, and no others.
fn verdict_under(world: &World, pull: &Pull, bypass: &Bypass) -> Verdict {
    let since = pull.subjects[bypass.given_at..].iter();
    let since: Vec<_> = since
        .map(|it| findings(world, *it, bypass.criterion))
        .collect();
    let seen = since.first().unwrap();
    let now = since.last().unwrap();

    let has_stood = |(spot, line)| {
        since
            .iter()
            .all(|findings| findings.get(spot) == Some(line))
    };
    let count =
        |line, findings: &BTreeMap<Spot, Line>| findings.values().filter(|it| *it == line).count();
    if now.iter().all(has_stood) {
        Verdict::Passes
    } else if now
        .values()
        .any(|line| count(line, now) > count(line, seen))
    {
        Verdict::Fails
    } else {
        Verdict::Either
    }
}

/// What a review from scratch finds.
fn findings(world: &World, subject: Subject, criterion: Criterion) -> BTreeMap<Spot, Line> {
    let base = &world.commits[subject.merge_base].source;
    let mut added = world.commits[subject.head].source.added_since(base);
    added.retain(|_, line| match criterion {
        _ if !subject.settings.enables(criterion) => false,
        Criterion::Pattern => line.text().contains(subject.settings.pattern),
        Criterion::Judged => *line == Line::Wrong,
        Criterion::Ticket => matches!(line, Line::Serial(_)) && !subject.has_ticket,
    });
    added
}
