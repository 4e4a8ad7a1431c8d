//! What a quiet repository must show. It is worked out from the world alone, with none of the
//! product's code.

use std::collections::BTreeMap;

use super::source::{Line, Spot};
use super::world::{
    Bypass, CommitId, Criterion, Dismissal, DismissalState, Finding, Pull, Subject, World,
};

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passes,
    /// A bypassed or dismissed line has moved, or has gone and come back. Whether it is still the same finding
    /// depends on which of the commits between were reviewed.
    Either,
    Fails,
}

/// What the forge shows of one pull request.
pub struct Showing {
    /// The state of each check on its head.
    pub checks: BTreeMap<Criterion, String>,
    pub overall: Option<String>,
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
    let head = pull.subject().head;
    // Whether a draft has results depends on when it became one.
    let may_wait = on_commit(world, head).any(|pull| pull.is_draft);
    let mut faults = vec![];
    for criterion in Criterion::ALL {
        let state = showing.checks.get(&criterion);
        let state = state.map_or("missing", String::as_str);
        if !world.settings.enables(criterion) {
            // A job knows only the checks that are in the memo of its own pull request.
            let is_retired = matches!(state, "missing" | "success");
            if state == "pending" || (world.has_service && !is_retired) {
                faults.push(format!("{criterion:?} is switched off, and {state}"));
            }
            continue;
        }
        let expected = verdict_of_commit(world, head, criterion);
        let is_right = match state {
            "success" => expected != Verdict::Fails,
            "failure" => expected != Verdict::Passes,
            "pending" => may_wait && !is_advisory(world, criterion),
            _ => false,
        };
        if !is_right {
            faults.push(format!(
                "{criterion:?} is {state}, and should be {expected:?}"
            ));
        }
        if !pull.is_draft {
            faults.extend(faults_of_comments(
                world,
                pull,
                criterion,
                &showing.comments,
            ));
        }
    }
    faults.extend(fault_of_overall_check(world, showing));
    if showing.summaries > 1 || (showing.summaries == 0 && !pull.is_draft) {
        faults.push(format!("there are {} summaries", showing.summaries));
    }
    faults
}

fn fault_of_overall_check(world: &World, showing: &Showing) -> Option<String> {
    let is_any = |wanted: &str| {
        let mut checks = showing.checks.iter();
        checks.any(|(criterion, state)| world.settings.enables(*criterion) && state == wanted)
    };
    let worst = ["pending", "failure"].into_iter().find(|it| is_any(it));
    let state = showing.overall.as_deref().unwrap_or("missing");
    let is_right = state == worst.unwrap_or("success");
    (world.settings.has_overall_check && !is_right).then(|| format!("the overall check is {state}"))
}

/// The checks that pass although they must not.
pub fn false_greens(world: &World, pull: &Pull, showing: &Showing) -> Vec<String> {
    let overall = showing.overall.as_ref();
    let overall = overall.filter(|_| world.settings.has_overall_check);
    let mut faults = vec![];
    for criterion in Criterion::ALL {
        let mut states = showing.checks.get(&criterion).into_iter().chain(overall);
        let expected = verdict_of_commit(world, pull.subject().head, criterion);
        if expected == Verdict::Fails && states.any(|state| state == "success") {
            faults.push(format!(
                "{criterion:?} or the overall check is falsely green"
            ));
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
    let findings = findings_now(world, pull, criterion);
    let from = |least: Verdict| findings.iter().filter(|(_, it)| *it >= least).count();
    if !(from(Verdict::Fails)..=from(Verdict::Either)).contains(&standing.len()) {
        faults.push(format!(
            "the findings {findings:?} have the comments {standing:?}"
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
    let verdicts = on_commit(world, commit).map(|pull| verdict(world, pull, criterion));
    verdicts.max().unwrap()
}

fn on_commit(world: &World, commit: CommitId) -> impl Iterator<Item = &Pull> {
    let pulls = world.open_pulls().map(|(_, pull)| pull);
    pulls.filter(move |pull| pull.subject().head == commit)
}

pub fn is_advisory(world: &World, criterion: Criterion) -> bool {
    criterion == Criterion::Pattern && world.settings.is_pattern_advisory
}

pub fn verdict(world: &World, pull: &Pull, criterion: Criterion) -> Verdict {
    if is_advisory(world, criterion) || !world.settings.enables(criterion) {
        return Verdict::Passes;
    }
    let now = pull.subject();
    let reported = reported_pass(pull, criterion);
    let findings = findings_now(world, pull, criterion).into_iter();
    let mut best = match reported {
        Some(true) => Verdict::Passes,
        Some(false) => Verdict::Fails,
        None => findings.map(|it| it.1).max().unwrap_or(Verdict::Passes),
    };
    for bypass in pull.bypasses.iter().filter(|it| it.criterion == criterion) {
        let then = pull.subjects[bypass.given_at];
        let is_same_change = (then.head, then.merge_base) == (now.head, now.merge_base);
        if then == now {
            return Verdict::Passes;
        }
        // A report lists no findings, so nothing shows that another change has the same ones.
        if reported.is_none() || is_same_change {
            best = best.min(verdict_under(world, pull, bypass));
        }
    }
    best
}

/// Each finding, which passes if it is dismissed.
pub fn findings_now(world: &World, pull: &Pull, criterion: Criterion) -> Vec<(Finding, Verdict)> {
    let found = findings(world, pull.subject(), criterion).into_iter();
    let found = found.map(|(spot, line)| Finding {
        criterion,
        spot,
        line,
    });
    found.map(|it| (it, verdict_of(world, pull, it))).collect()
}

/// A dismissal never covers other text or another spot.
fn verdict_of(world: &World, pull: &Pull, finding: Finding) -> Verdict {
    let has_stood_since = |given_at: usize| {
        let mut since = pull.subjects[given_at..].iter();
        since.all(|it| {
            findings(world, *it, finding.criterion).get(&finding.spot) == Some(&finding.line)
        })
    };
    let mut own = pull.dismissals.iter().filter(|it| it.finding == finding);
    if own.any(|it| it.state == DismissalState::Given && has_stood_since(it.given_at)) {
        return Verdict::Passes;
    }
    // One from another pull request applies from the next review on.
    let mut may_apply = dismissals_reaching(world, pull);
    if may_apply.any(|it| it.finding == finding && it.state != DismissalState::TakenBack) {
        Verdict::Either
    } else {
        Verdict::Fails
    }
}

fn dismissals_reaching<'a>(
    world: &'a World,
    pull: &'a Pull,
) -> impl Iterator<Item = &'a Dismissal> {
    let others = world.pulls.values().filter(|_| world.has_service);
    others.chain([pull]).flat_map(|pull| &pull.dismissals)
}

/// The newest report on the head counts. A pass holds for its subject, a failure for its commit.
pub fn reported_pass(pull: &Pull, criterion: Criterion) -> Option<bool> {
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
    // What was dismissed is no part of a bypass, and what is dismissed needs none.
    let mut dismissals = dismissals_reaching(world, pull);
    let has_dismissals = dismissals.any(|it| it.finding.criterion == bypass.criterion);
    let mut standing = now.clone();
    for (finding, verdict) in findings_now(world, pull, bypass.criterion) {
        if verdict != Verdict::Fails {
            standing.remove(&finding.spot);
        }
    }
    if !has_dismissals && now.iter().all(has_stood) {
        Verdict::Passes
    } else if standing
        .values()
        .any(|line| count(line, &standing) > count(line, seen))
    {
        Verdict::Fails
    } else {
        Verdict::Either
    }
}

/// What a review from scratch finds, notes aside.
pub fn findings(world: &World, subject: Subject, criterion: Criterion) -> BTreeMap<Spot, Line> {
    let base = &world.commits[subject.merge_base].source;
    let mut added = world.commits[subject.head].source.added_since(base);
    added.retain(|_, line| match criterion {
        _ if !subject.settings.enables(criterion) => false,
        Criterion::Pattern => line.text().contains(subject.settings.pattern),
        Criterion::Judged => *line == Line::Wrong,
        Criterion::Ticket if subject.settings.is_ticket_a_note => false,
        Criterion::Ticket => matches!(line, Line::Serial(_)) && !subject.has_ticket,
    });
    added
}
