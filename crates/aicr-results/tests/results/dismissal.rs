//! Which code a dismissal covers, here and in later pull requests.

use std::collections::BTreeMap;
use std::ops::Range;

use aicr_results::{
    Checks, Edit, Fact, FileEdits, Finding, Moves, Precedent, Reviewed, Site, Status, View,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{as_lead, effective, finding, found, id, review_of, seeded, subject, unread};

/// A pull request whose every review is of a new head.
#[derive(Default)]
struct History {
    facts: Vec<Fact>,
    pushes: usize,
}

/// A finding whose message stands for the lines around it.
fn between(surroundings: &str, line: u32, code: &str) -> Value {
    let mut finding = finding(line, code);
    finding["message"] = json!(surroundings);
    finding
}

fn edit(old: Range<u32>, new: Range<u32>) -> Moves {
    let file = FileEdits {
        path: "a.py".into(),
        edits: vec![Edit { old, new }],
    };
    Moves::Known(BTreeMap::from([("a.py".to_owned(), file)]))
}

impl History {
    /// Its first finding is dismissed.
    fn dismissing(verdict: Value) -> Self {
        let mut history = Self::default();
        history.push(Moves::none(), verdict);
        let view = history.view();
        let first = view.results.as_ref().unwrap().findings[0].id().unwrap();
        let dismissed = as_lead(|lead| lead.dismiss(&view, first, "fine".parse().unwrap()));
        history.facts.push(dismissed.unwrap());
        history
    }

    fn commit(&self) -> String {
        format!("{:x}", self.pushes)
    }

    fn view(&self) -> View {
        View::new(&subject(&self.commit()), &self.facts)
    }

    /// Gives the status of criterion 1.
    fn push(&mut self, moves: Moves, verdict: Value) -> Status {
        let trail = self.view().trail;
        self.pushes += 1;
        let review = review_of(&self.commit(), verdict);
        let site = |it: &Finding| {
            Some(Site {
                enclosure: it.message.contains("in another function").to_string(),
                whole: format!("{} {}", it.message, it.code.trim()),
            })
        };
        let reviewed = Reviewed::new(subject(&self.commit()), review, &trail, &moves);
        self.facts.push(reviewed.with_sites(site).into());
        self.status()
    }

    fn status(&self) -> Status {
        self.view().results.unwrap().criteria[0].status
    }
}

fn dismissed_at_line_10() -> History {
    History::dismissing(found(&[between("here", 10, "bad()")]))
}

#[test]
fn it_holds_while_its_code_does() {
    for (what, moves, finding) in [
        (
            "nothing changed",
            Moves::none(),
            between("here", 10, "bad()"),
        ),
        (
            "a neighbour changed",
            edit(9..10, 9..11),
            between("new", 11, "bad()"),
        ),
        (
            "it was indented",
            edit(10..11, 10..11),
            between("here", 10, "  bad()"),
        ),
        (
            "the push cannot be followed",
            Moves::Unknown,
            between("here", 30, "bad()"),
        ),
    ] {
        let status = dismissed_at_line_10().push(moves, found(&[finding]));
        assert_eq!(status, Status::Success, "{what}");
    }
}

#[test]
fn it_never_moves_to_other_code() {
    let mut wider = between("here", 10, "bad()\nworse()");
    wider["end_line"] = json!(11);
    let mut worse = between("here", 10, "bad()");
    worse["severity"] = json!("high");
    for (what, moves, finding) in [
        (
            "it was edited",
            edit(10..11, 10..11),
            between("here", 10, "bad(input)"),
        ),
        (
            "its text is elsewhere",
            edit(10..11, 10..10),
            between("there", 50, "bad()"),
        ),
        (
            "it may be elsewhere",
            Moves::Unknown,
            between("there", 10, "bad()"),
        ),
        (
            "all around it was rewritten",
            edit(9..10, 9..10),
            between("in another function", 10, "bad()"),
        ),
        ("it is more severe", Moves::none(), worse),
        ("it has swallowed another line", Moves::none(), wider),
    ] {
        let status = dismissed_at_line_10().push(moves, found(&[finding]));
        assert_eq!(status, Status::Failure, "{what}");
    }
}

#[test]
fn it_covers_no_finding_on_a_small_part_of_its_lines() {
    let status_with = |start_line: u32, end_line: u32| {
        let mut wide = between("here", 10, "wide()");
        wide["end_line"] = json!(40);
        let mut later = between("there", start_line, "narrow()");
        later["end_line"] = json!(end_line);
        History::dismissing(found(&[wide])).push(Moves::none(), found(&[later]))
    };
    assert_eq!(status_with(11, 38), Status::Success);
    assert_eq!(status_with(25, 25), Status::Failure);
}

#[test]
fn a_check_passes_only_once_all_was_read_and_the_criterion_is_bypassable() {
    let mut verdict = unread();
    verdict["findings"] = json!([finding(1, "x")]);
    let history = History::dismissing(verdict);
    let results = history.view().results.unwrap();
    assert_eq!(results.criteria[0].summary, "No verdict: over budget");
    assert_eq!(results.outcome(), Some(Status::Error));

    let mut history = dismissed_at_line_10();
    let mut review = json!(history.facts[0]);
    review["reviewed"]["review"]["criteria"][0]["bypassable"] = json!(false);
    history.facts[0] = serde_json::from_value(review).unwrap();
    assert_eq!(history.status(), Status::Failure);
}

#[test]
fn whether_a_criterion_is_bypassable_is_read_from_todays_settings() {
    let mut history = History::default();
    history.push(Moves::none(), found(&[finding(1, "x")]));
    let view = history.view();
    let mut today = effective();
    today.criteria[0].value.bypassable = false;
    let bypass = as_lead(|lead| {
        let lead = aicr_results::Decider {
            effective: &today,
            ..lead
        };
        lead.bypass(&view, Checks::One(id(1)), "r".parse().unwrap())
    });
    assert_eq!(
        bypass.unwrap_err().to_string(),
        "this criterion is not bypassable"
    );
}

#[test]
fn a_later_pull_request_inherits_it_for_one_finding_on_the_same_site() {
    let precedent = Precedent {
        number: 7,
        fact: dismissed_at_line_10().facts.remove(1),
    };
    let status_of = |author: &str, findings: &[Value]| {
        let mut later = History::default();
        later.push(Moves::none(), found(findings));
        let inherit = |later: &History| later.view().inherit(vec![precedent.clone()], author);
        later.facts.extend(inherit(&later));
        assert_eq!(inherit(&later), [], "inheriting twice adds nothing");
        later.status()
    };
    let same = |line| between("here", line, "bad()");

    assert_eq!(status_of("author", &[same(90)]), Status::Success);
    assert_eq!(status_of("Lead", &[same(90)]), Status::Failure);
    assert_eq!(
        status_of("author", &[between("there", 10, "bad()")]),
        Status::Failure
    );
    assert_eq!(status_of("author", &[same(10), same(90)]), Status::Failure);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn one_dismissal_covers_at_most_one_finding_and_only_its_own_text(
        pushes in prop::collection::vec(
            (1..20_u32, 0..3_u32, prop::collection::btree_map(1..20_u32, "bad|odd", 0..4)),
            1..6,
        ),
    ) {
        let mut history = History::dismissing(found(&[between("here", 10, "bad")]));
        for (start, length, lines) in pushes {
            // Only a line that the push has touched can have other text.
            let moves = if lines.values().any(|code| code != "bad") {
                edit(1..30, 1..30)
            } else {
                edit(start..start + 1, start..start + length)
            };
            let findings = lines.iter().map(|(line, code)| between("here", *line, code));
            let status = history.push(moves, found(&findings.collect::<Vec<_>>()));

            let results = history.view().results.unwrap();
            let dismissed: Vec<_> = results.findings.iter().filter(|it| !it.stands()).collect();
            prop_assert!(dismissed.len() <= 1 && dismissed.iter().all(|it| it.code == "bad"));
            prop_assert_eq!(status == Status::Success, dismissed.len() == lines.len());
        }
    }
}
