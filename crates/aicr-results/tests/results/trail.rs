//! Following findings from one head to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aicr_results::{Edit, Ending, Fact, FileEdits, Fingerprint, Moves, Reviewed, View};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{bypass_of, finding, found, id, review_of, seeded, subject, unread};

/// A pull request whose every review is of a new head.
struct History {
    facts: Vec<Fact>,
    view: View,
}

impl History {
    /// Gives the ids of the first review's findings too.
    fn starting_with(findings: &[(u32, &str)]) -> (Self, Vec<Fingerprint>) {
        let mut history = Self {
            facts: vec![],
            view: View::new(&subject("0"), &[]),
        };
        let ids = history.push(Moves::none(), findings);
        (history, ids)
    }

    /// Gives the ids of the findings, each of which is a line and its code.
    fn push(&mut self, moves: Moves, findings: &[(u32, &str)]) -> Vec<Fingerprint> {
        let findings = findings.iter().map(|(line, code)| finding(*line, code));
        self.push_verdict(moves, found(&findings.collect::<Vec<_>>()))
    }

    fn push_verdict(&mut self, moves: Moves, verdict: Value) -> Vec<Fingerprint> {
        let commit = format!("{:x}", self.facts.len() + 1);
        let review = review_of(&commit, verdict);
        let fact = Fact::from(Reviewed::new(
            subject(&commit),
            review,
            &self.view.trail,
            &moves,
        ));
        self.facts.push(fact);
        self.view = View::new(&subject(&commit), &self.facts);
        let results = self.view.results.as_ref().unwrap();
        results.fingerprinted().map(|(_, id)| id).collect()
    }
}

fn edits_to(path: &str, edits: &[(Range<u32>, Range<u32>)]) -> Moves {
    let edits = edits.iter().cloned().map(|(old, new)| Edit { old, new });
    let file = FileEdits {
        path: path.to_owned(),
        edits: edits.collect(),
    };
    Moves::Known(BTreeMap::from([("a.py".to_owned(), file)]))
}

fn edit(old: Range<u32>, new: Range<u32>) -> Moves {
    edits_to("a.py", &[(old, new)])
}

#[test]
fn of_three_like_lines_that_become_one_two_are_fixed() {
    let (mut history, ids) = History::starting_with(&[(21, "bad()"), (31, "bad()"), (41, "bad()")]);
    let edits = [(1..1, 1..2), (21..42, 22..22)];
    history.push(edits_to("a.py", &edits), &[(1, "bad() # why")]);
    let endings: Vec<_> = ids.iter().map(|id| history.view.ending_of(*id)).collect();
    let count = |ending| endings.iter().filter(|it| **it == Some(ending)).count();
    assert_eq!([count(Ending::Moved), count(Ending::Fixed)], [1, 2]);
}

#[test]
fn code_that_is_moved_and_edited_at_once_is_not_fixed() {
    for (before, after, ending) in [
        ("bad()", "bad() # why", Ending::Moved),
        ("bad() # why", "bad()", Ending::Moved),
        ("bad()", "worse()", Ending::Fixed),
    ] {
        let (mut history, ids) = History::starting_with(&[(21, before)]);
        let to_the_top = edits_to("a.py", &[(1..1, 1..2), (21..22, 22..22)]);
        history.push(to_the_top, &[(1, after)]);
        assert_eq!(
            history.view.ending_of(ids[0]),
            Some(ending),
            "{before} to {after}"
        );
    }
}

#[test]
fn equal_lines_stay_apart() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()"), (50, "bad()")]);
    assert_eq!(
        history.push(edit(10..11, 10..11), &[(50, "bad()")]),
        [ids[1]]
    );
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Fixed));
    assert_eq!(history.view.ending_of(ids[1]), None);
}

#[test]
fn an_equal_line_that_is_added_above_is_a_new_finding() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    let later = history.push(edit(3..3, 3..4), &[(3, "bad()"), (11, "bad()")]);
    assert_ne!(later[0], ids[0]);
    assert_eq!(later[1], ids[0]);
}

#[test]
fn a_line_that_is_still_wrong_keeps_its_thread_although_an_ended_one_had_that_code() {
    let (mut history, _) = History::starting_with(&[(10, "bad()")]);
    history.push(edit(10..11, 10..11), &[]);
    let ids = history.push(edit(10..11, 10..11), &[(10, "bad() # for now")]);

    assert_eq!(history.push(edit(10..11, 10..11), &[(10, "bad()")]), ids);
}

#[test]
fn an_edited_line_that_is_still_wrong_keeps_its_thread_but_not_its_bypass() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    history.facts.extend(bypass_of(&history.view));
    let is_bypassed = |view: &View| view.results.as_ref().unwrap().criteria[0].passes();

    assert_eq!(history.push(edit(10..11, 10..11), &[(10, "  bad()")]), ids);
    assert!(!history.view.is_edited(ids[0]));
    assert!(is_bypassed(&history.view));

    assert_eq!(history.push(edit(10..11, 10..11), &[(10, "worse()")]), ids);
    assert!(history.view.is_edited(ids[0]));
    assert!(!is_bypassed(&history.view));

    history.push(Moves::none(), &[(10, "worse()")]);
    assert!(history.view.is_edited(ids[0]));
}

#[test]
fn within_one_rewritten_block_the_code_tells_which_line_is_which() {
    let (mut history, ids) = History::starting_with(&[(10, "one()"), (11, "two()")]);
    let later = history.push(edit(10..12, 10..13), &[(12, "two() # why")]);
    assert_eq!(later, [ids[1]]);
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Fixed));
}

#[test]
fn a_finding_follows_its_code_down_the_file_and_through_a_rename() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    let moved = edits_to("a.py", &[(10..11, 10..10), (40..40, 39..40)]);
    assert_eq!(history.push(moved, &[(39, "bad()")]), ids);

    let mut renamed = finding(39, "bad()");
    renamed["path"] = json!("b.py");
    let later = history.push_verdict(edits_to("b.py", &[]), found(&[renamed]));
    assert_eq!(later, ids);
}

#[test]
fn the_line_that_follows_a_deleted_one_does_not_take_its_thread() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    assert_ne!(history.push(edit(10..11, 10..10), &[(10, "other()")]), ids);
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Fixed));
}

#[test]
fn a_wider_quote_of_the_same_place_is_the_same_finding() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    let mut wider = finding(9, "if x:\nbad()");
    wider["end_line"] = json!(10);
    assert_eq!(history.push_verdict(Moves::none(), found(&[wider])), ids);
}

#[test]
fn a_finding_is_fixed_only_if_its_code_changed_and_everything_was_read() {
    let (mut history, ids) = History::starting_with(&[(10, "one()"), (20, "two()")]);
    history.push_verdict(
        edits_to("a.py", &[(10..11, 10..11), (20..20, 20..21)]),
        unread(),
    );
    assert_eq!(history.view.ending_of(ids[0]), None);
    let with_findings = |view: &View| view.trail.criteria_with_findings();
    assert_eq!(with_findings(&history.view), BTreeSet::from([id(1)]));

    history.push(Moves::none(), &[]);
    assert_eq!(with_findings(&history.view), BTreeSet::new());
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Fixed));
    assert_eq!(history.view.ending_of(ids[1]), Some(Ending::Withdrawn));
}

#[test]
fn code_that_comes_back_reopens_its_thread() {
    let (mut history, ids) = History::starting_with(&[(10, "bad()")]);
    history.push(edit(10..11, 10..11), &[]);
    assert_ne!(history.push(edit(10..11, 10..11), &[(10, "other()")]), ids);
    assert_eq!(history.push(edit(1..11, 1..2), &[(30, "bad()")]), ids);
    assert_eq!(history.view.ending_of(ids[0]), None);
}

#[test]
fn without_the_diff_findings_are_known_by_their_code_and_none_is_called_fixed() {
    let (mut history, ids) = History::starting_with(&[(10, "a"), (50, "a"), (60, "b")]);
    let later = history.push(Moves::Unknown, &[(50, "a"), (70, "b")]);
    assert_eq!(later, ids[1..]);
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Withdrawn));
}

#[test]
fn removed_lines_keep_their_thread_when_the_merge_base_moves() {
    let removed = |line| {
        let mut removed = finding(line, "check()");
        removed["side"] = json!("old");
        found(&[removed])
    };
    let (mut history, _) = History::starting_with(&[]);
    assert_eq!(history.view.trail.head(), None);
    let ids = history.push_verdict(Moves::none(), removed(10));
    assert_eq!(history.view.trail.paths(), BTreeSet::from(["a.py"]));
    assert_eq!(history.push_verdict(Moves::none(), removed(25)), ids);

    history.push(edit(1..1, 1..2), &[]);
    assert_eq!(history.view.ending_of(ids[0]), Some(Ending::Fixed));
}

/// What a push does to one line of a file in which every line is the same, and is flagged.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Change {
    Kept,
    Commented,
    Mended,
    Deleted,
    PrecededByNew,
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_line_that_stays_wrong_keeps_its_id_and_every_other_is_fixed(
        changes in prop::collection::vec(prop::sample::select(vec![
            Change::Kept, Change::Commented, Change::Mended, Change::Deleted, Change::PrecededByNew,
        ]), 1..12),
    ) {
        let before: Vec<_> = (1..).zip(vec!["bad()"; changes.len()]).collect();
        let (mut history, ids) = History::starting_with(&before);
        let mut edits = vec![];
        let mut after = vec![];
        let mut standing = vec![];
        let mut new = 1;
        for ((old, change), id) in (1..).zip(&changes).zip(&ids) {
            match change {
                Change::Kept => {}
                Change::Commented | Change::Mended => edits.push((old..old + 1, new..new + 1)),
                Change::Deleted => edits.push((old..old + 1, new..new)),
                Change::PrecededByNew => edits.push((old..old, new..new + 1)),
            }
            new += u32::from(*change == Change::PrecededByNew);
            if !matches!(change, Change::Mended | Change::Deleted) {
                let code = if *change == Change::Commented { "bad() # why" } else { "bad()" };
                after.push((new, code));
                standing.push(*id);
            }
            new += u32::from(*change != Change::Deleted);
        }
        prop_assert_eq!(&history.push(edits_to("a.py", &edits), &after), &standing);
        for id in ids {
            let expected = (!standing.contains(&id)).then_some(Ending::Fixed);
            prop_assert_eq!(history.view.ending_of(id), expected);
        }
    }
}
