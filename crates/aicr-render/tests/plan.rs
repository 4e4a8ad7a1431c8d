//! From views to checks, and from what is posted to the writes that are missing.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_render::plan::{CommentId, Extras, Label, OurComments, PostedCheck, PostedComment, Write};
use aicr_render::plan::{check_writes, comment_writes};
use aicr_render::{Check, Forge, OpenPull, RunState, Style, commit_checks};
use aicr_results::{
    CommitSha, Digest, Edit, Fact, FileEdits, Moves, Overview, Review, Reviewed, Risk,
};
use aicr_results::{Stage, Status, Subject, Trail, View};
use insta::assert_snapshot;
use serde_json::{Value, from_value, json};

fn effective() -> Effective {
    let criteria =
        [1, 2].map(|id| json!({"id": id, "title": "Rule", "description": "d", "enabled": true}));
    let setting = from_value(json!({"space_path": "acme", "criteria": criteria})).unwrap();
    let scope = Scope::Repo("acme/api".parse().unwrap());
    resolve(&Settings::new([setting]).unwrap(), &scope)
}

fn sha(digit: &str) -> CommitSha {
    digit.repeat(40).parse().unwrap()
}

fn subject(commit: &str) -> Subject {
    Subject::new(sha(commit), Digest::UNKNOWN, Digest::UNKNOWN)
}

fn style(number: u64) -> Style {
    Style {
        link: format!("https://review.example.com/{number}").parse().ok(),
        ..Style::new(Forge::GitHub)
    }
}

/// The verdict with a finding on each of these lines, which have this code.
fn found(findings: &[(u32, &str)]) -> Value {
    let findings = findings.iter().map(|(line, code)| {
        json!({"criterion_id": 1, "path": "a.py", "start_line": line, "end_line": line,
               "severity": if *code == "worst" { "high" } else { "low" },
               "message": format!("No {code}."), "code": code, "replacement": "good"})
    });
    json!({"files_read": 1, "findings": findings.collect::<Value>()})
}

fn unread() -> Value {
    json!({"gaps": [{"cause": "over budget"}]})
}

/// A review in which criterion 1 has this verdict, and criterion 2 passes.
fn reviewed(commit: &str, verdict: Value, earlier: &Trail, moves: &Moves) -> Fact {
    let verdicts = json!({"1": verdict, "2": found(&[])});
    let judgement = json!({"commit_sha": sha(commit), "risk": "low", "verdicts": verdicts});
    let review = Review::conclude(&effective(), from_value(judgement).unwrap());
    Fact::from(Reviewed::new(subject(commit), review, earlier, moves))
}

fn first_review(verdict: Value) -> Fact {
    reviewed("a", verdict, &Trail::default(), &Moves::none())
}

fn began() -> Fact {
    Fact::Began {
        subject: subject("a"),
        is_afresh: false,
    }
}

/// The checks of commit `a`, given the facts of pull requests 1, 2 and so on.
fn checks_of(pulls: &[&[Fact]]) -> Vec<Check> {
    let views: Vec<View> = pulls
        .iter()
        .map(|it| View::new(&subject("a"), it))
        .collect();
    let effective = effective();
    let pulls = (1..).zip(&views).map(|(number, view)| OpenPull {
        number: Some(number),
        view,
        effective: &effective,
        stage: Stage::Open,
        style: style(number),
        is_public: false,
        waiting_text: aicr_render::IN_PROGRESS,
    });
    commit_checks(&pulls.collect::<Vec<_>>(), &BTreeSet::new())
}

fn summaries(checks: &[Check]) -> Vec<&str> {
    checks.iter().map(|check| check.summary.as_str()).collect()
}

#[test]
fn a_shared_commit_shows_the_worst_of_each_check() {
    let passed: &[Fact] = &[first_review(found(&[]))];
    let errored: &[Fact] = &[first_review(unread())];
    let failed: &[Fact] = &[first_review(found(&[(1, "x")]))];
    let waiting: &[Fact] = &[];
    let pass = "No violation in 1 file";

    assert_eq!(summaries(&checks_of(&[passed, passed])), [pass, pass]);
    assert_eq!(
        summaries(&checks_of(&[passed, waiting, waiting])),
        ["PR 2: Review in progress"; 2]
    );
    assert_eq!(
        summaries(&checks_of(&[waiting, errored])),
        ["PR 2: No verdict: over budget", "PR 1: Review in progress"]
    );
    let checks = checks_of(&[errored, failed, passed]);
    assert_eq!(
        summaries(&checks),
        ["PR 2: 1 finding, at a.py:1: No x.", pass]
    );
    assert_eq!(checks[0].link, style(2).link);
}

#[test]
fn a_retry_turns_only_what_has_no_verdict_pending() {
    let checks = checks_of(&[&[first_review(unread()), began()]]);
    let statuses: Vec<_> = checks.iter().map(|check| check.status).collect();
    assert_eq!(statuses, [None, Some(Status::Success)]);
}

fn posted(name: &str, status: Option<Status>, summary: &str) -> PostedCheck {
    PostedCheck {
        name: name.to_owned(),
        status,
        summary: summary.to_owned(),
        id: None,
    }
}

fn described(writes: &[Write]) -> Vec<String> {
    writes.iter().map(ToString::to_string).collect()
}

#[test]
fn only_checks_that_differ_are_written_and_only_our_pending_ones_are_ended() {
    let wanted = || checks_of(&[&[first_review(found(&[]))]]);
    let shown = [
        posted(
            "AICR_rule_1",
            Some(Status::Success),
            "No violation in 1 file",
        ),
        posted("aicr_Rule_2", Some(Status::Success), "Bypassed"),
        posted("aicr_Old_3", None, ""),
        posted("aicr_Old_4", Some(Status::Failure), ""),
        posted("build", None, ""),
    ];
    let renewed = "set check aicr_Rule_2 to success: No violation in 1 file";
    assert_eq!(
        described(&check_writes(wanted(), &shown, None, None)),
        [renewed]
    );
    assert_eq!(
        described(&check_writes(wanted(), &shown, Some("gone"), None)),
        [renewed, "set check aicr_Old_3 to error: No verdict: gone"]
    );
}

#[test]
fn scarce_writes_are_saved_on_pending_checks_but_no_pass_is_left_standing() {
    let writes = |shown: &[PostedCheck], left| {
        check_writes(checks_of(&[&[]]), shown, None, Some(left)).len()
    };
    assert_eq!(writes(&[], 14), 2);
    assert_eq!(writes(&[], 13), 1);
    assert_eq!(
        writes(&[posted("aicr_Rule_2", Some(Status::Success), "")], 13),
        2
    );
}

#[test]
fn the_status_comment_follows_the_view() {
    let described = |risk| Fact::Described {
        subject: subject("a"),
        overview: Overview {
            commit_sha: sha("a"),
            content: String::new(),
            risk,
        },
    };
    let stopped = Review::unfinished(&effective(), Some(sha("a")), "stopped");
    let stopped = Fact::from(Reviewed::unfinished(
        subject("a"),
        stopped,
        &Trail::default(),
    ));
    let passed = first_review(found(&[]));
    let table = [
        (vec![], RunState::InProgress),
        (vec![passed.clone()], RunState::Complete(Risk::Low)),
        (vec![passed.clone(), began()], RunState::InProgress),
        (vec![passed, described(None)], RunState::InProgress),
        (
            vec![described(Some(Risk::High))],
            RunState::Complete(Risk::High),
        ),
        (vec![stopped], RunState::Failed),
    ];
    for (facts, state) in table {
        assert_eq!(
            RunState::of(&View::new(&subject("a"), &facts)),
            state,
            "{facts:#?}"
        );
    }
}

/// A pull request on a forge that takes every write.
#[derive(Default)]
struct Conversation {
    comments: Vec<PostedComment>,
    trail: Trail,
}

impl Conversation {
    /// Publishes a review of `commit`, whose push changed the `edited` lines. Gives the writes.
    fn publish(&mut self, commit: &str, edited: &[u32], verdict: Value) -> Vec<Write> {
        let edits = edited.iter().map(|line| Edit {
            old: *line..line + 1,
            new: *line..line + 1,
        });
        let file = FileEdits {
            path: "a.py".into(),
            edits: edits.collect(),
        };
        let moves = Moves::Known(BTreeMap::from([("a.py".to_owned(), file)]));
        let fact = reviewed(commit, verdict, &self.trail, &moves);
        let view = View::new(&subject(commit), &[fact]);
        self.trail = view.trail.clone();

        let writes = self.plan(&view);
        for write in &writes {
            self.apply(write);
        }
        assert_eq!(self.plan(&view), [], "publishing twice changes nothing");
        writes
    }

    fn plan(&self, view: &View) -> Vec<Write> {
        let findings = view.results.iter().flat_map(Review::fingerprinted);
        let commentable = findings.filter(|(finding, _)| finding.code != "outside");
        let extras = Extras {
            commentable: BTreeSet::from_iter(commentable.map(|(_, id)| id)),
            labels: vec![Label {
                id: 1,
                name: "bug".into(),
            }],
            reviewers: vec!["owner".into()],
            ..Extras::default()
        };
        let ours = OurComments::among(self.comments.clone(), "Bot");
        comment_writes(view, &effective(), &extras, &ours, &style(1))
    }

    fn apply(&mut self, write: &Write) {
        match write {
            Write::Comment(body) => self.add("bot", body, false),
            Write::LineComments(all) => all.iter().for_each(|it| self.add("bot", &it.body, true)),
            Write::Edit(id, body) => self.comment(id).body.clone_from(body),
            Write::Resolve(id) => self.comment(id).is_resolved = Some(true),
            Write::Reopen(id) => self.comment(id).is_resolved = Some(false),
            Write::Delete(id) => self.comments.retain(|comment| comment.id != *id),
            _ => {}
        }
    }

    fn add(&mut self, author: &str, body: &str, is_on_line: bool) {
        self.comments.push(PostedComment {
            id: CommentId(self.comments.len().to_string()),
            author: author.to_owned(),
            body: body.to_owned(),
            is_resolved: is_on_line.then_some(false),
            is_edited: false,
            thread: None,
            created: None,
        });
    }

    fn comment(&mut self, id: &CommentId) -> &mut PostedComment {
        self.comments.iter_mut().find(|it| it.id == *id).unwrap()
    }
}

#[test]
fn the_life_of_some_findings() {
    let mut conversation = Conversation::default();
    conversation.add("visitor", "Mine.\n\n<!-- aicr:summary -->", false);
    let all = [
        (1, "mended"),
        (2, "edited"),
        (3, "doubtful"),
        (4, "outside"),
    ];
    let mut steps = vec![conversation.publish("a", &[], found(&all))];
    steps.push(conversation.publish("b", &[1, 2], found(&[(2, "edited more")])));
    let copy = conversation.comments[2].body.clone();
    conversation.add("bot", &copy, false);
    steps.push(conversation.publish("c", &[1, 2], unread()));
    steps.push(conversation.publish("d", &[1], found(&[(1, "mended")])));

    let shortened = |write: &Write| match write.to_string() {
        text if text.ends_with("<!-- aicr:summary -->") => text.lines().take(2).collect(),
        text => text,
    };
    let steps = steps
        .iter()
        .map(|it| it.iter().map(shortened).collect::<Vec<String>>());
    let steps: Vec<String> = steps.map(|writes| writes.join("\n────\n")).collect();
    assert_snapshot!(steps.join("\n\n════════\n\n"));
}

#[test]
fn thirty_findings_get_a_line_comment_and_the_worst_come_first() {
    let line_comments = |writes: Vec<Write>| {
        let comments = writes.into_iter().flat_map(|write| match write {
            Write::LineComments(comments) => comments,
            _ => vec![],
        });
        Vec::from_iter(comments.map(|comment| comment.lines.start()))
    };
    let mut findings: Vec<(u32, &str)> = (1..=40).map(|line| (line, "bad")).collect();
    findings.push((41, "worst"));
    let mut conversation = Conversation::default();
    let first = conversation.publish("a", &[], found(&findings));
    assert_eq!(line_comments(first), Vec::from_iter((1..=29).chain([41])));

    let second = conversation.publish("b", &[1], found(&findings[1..]));
    assert_eq!(line_comments(second), [30]);
}
