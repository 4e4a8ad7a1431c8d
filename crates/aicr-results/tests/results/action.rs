//! What is done next, as a table.

use aicr_results::{Action, Circumstances, Fact, Request, Reviewed, Stage, View, next_action};

use crate::view::{began, reviewed};
use crate::{clean, review_of, subject, unread};

const USUAL: Circumstances = Circumstances {
    stage: Stage::Open,
    is_left_alone: false,
    has_criteria: true,
    has_slot: true,
    is_published: true,
};

/// The least request on which a pull request at commit `a` is reviewed, and the reason.
fn reviewed_from(facts: &[Fact], circumstances: Circumstances) -> Option<(Request, &'static str)> {
    use Request::{Afresh, Look, Publish, Retry, Review};
    let view = View::new(&subject("a"), facts);
    let mut answers = [Look, Publish, Review, Retry, Afresh]
        .map(|request| (request, next_action(&view, request, circumstances)))
        .into_iter()
        .skip_while(|(_, next)| next.action == Action::Nothing);
    let (least, next) = answers.next()?;
    assert_eq!(next.action, Action::Review);
    for (greater, next) in answers {
        assert_eq!(next.action, Action::Review, "{greater:?}");
    }
    Some((least, next.reason))
}

#[test]
fn what_it_takes_to_start_a_review() {
    let passed = |commit| reviewed(commit, clean());
    let outage = review_of("a", unread()).due_to_outage();
    let outage = Fact::from(Reviewed::unfinished(
        subject("a"),
        outage,
        &Default::default(),
    ));
    let new = (Request::Look, "nothing has judged it as it is now");
    let table = [
        (vec![], new),
        (vec![passed("b")], new),
        (
            vec![passed("a"), began("a")],
            (Request::Look, "its review was interrupted"),
        ),
        (vec![outage], (Request::Review, "its review met an outage")),
        (
            vec![reviewed("a", unread())],
            (Request::Retry, "someone asked to retry what has no verdict"),
        ),
        (
            vec![passed("a")],
            (Request::Afresh, "someone asked for it to be judged afresh"),
        ),
    ];
    for (facts, expected) in table {
        assert_eq!(reviewed_from(&facts, USUAL), Some(expected), "{facts:#?}");
    }
}

#[test]
fn circumstances_that_hold_a_review_back() {
    let least = |facts: &[Fact], change: fn(&mut Circumstances)| {
        let mut circumstances = USUAL;
        change(&mut circumstances);
        reviewed_from(facts, circumstances).map(|(request, _)| request)
    };
    assert_eq!(least(&[], |it| it.stage = Stage::Closed), None);
    assert_eq!(least(&[], |it| it.has_criteria = false), None);
    assert_eq!(
        least(&[], |it| it.is_left_alone = true),
        Some(Request::Review)
    );
    assert_eq!(
        least(&[], |it| it.stage = Stage::Draft),
        Some(Request::Retry)
    );
    assert_eq!(
        least(&[began("a")], |it| it.stage = Stage::Draft),
        Some(Request::Look)
    );
    let merged = |it: &mut Circumstances| it.stage = Stage::Merged;
    assert_eq!(least(&[], merged), Some(Request::Look));
    assert_eq!(
        least(&[reviewed("a", unread())], merged),
        Some(Request::Retry)
    );
    assert_eq!(least(&[reviewed("a", clean())], merged), None);
    // Its old results must go once its last criterion has.
    assert_eq!(
        least(&[reviewed("b", clean())], |it| it.has_criteria = false),
        Some(Request::Look)
    );
}

#[test]
fn the_forge_is_brought_up_to_date_before_a_slot_is_waited_for() {
    let view = View::new(&subject("a"), &[reviewed("b", clean())]);
    let action = |is_published| {
        let circumstances = Circumstances {
            has_slot: false,
            is_published,
            ..USUAL
        };
        next_action(&view, Request::Look, circumstances).action
    };
    assert_eq!(action(false), Action::Publish);
    assert_eq!(action(true), Action::Wait);
}
