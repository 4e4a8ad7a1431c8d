//! Reading a comment, and naming a check or a finding in it.

use aicr_inherit::{Effective, Scope};
use aicr_results::{
    BypassRefused, Checks, Choices, Command, CommandOutcome, Criterion, Fact, Hearing, Refused,
    Said, Stage, View, check_named,
};
use proptest::prelude::*;

use crate::view::reviewed;
use crate::{as_lead, finding, found, id, seeded, subject, unread};

fn commands(comment: &str) -> Vec<Command> {
    match Said::parse(comment) {
        Some(Said::Commands(commands)) => commands,
        other => panic!("{comment:?} is {other:?}"),
    }
}

#[test]
fn commands_are_read_as_people_type_them() {
    let bypass = || Command::Bypass("all it is late".into());
    for comment in [
        "/aicr bypass all it is late",
        "\r\n  /AICR: Bypass  all\u{A0}it is\r\nlate\r\n\r\nSent from my phone",
        "> /aicr dismiss 1 quoted\n\n/aicr bypass all it is late\n> more",
        "/aicr bypass all it is late\n```\n/aicr rerun\n```",
    ] {
        assert_eq!(commands(comment), [bypass()], "{comment:?}");
    }
    assert_eq!(
        commands("/aicr dismiss a b\n\n/aicr re-run.\n/aicr undismiss c\n/aicr what"),
        [
            Command::Dismiss("a b".into()),
            Command::Rerun,
            Command::Undismiss("c".into()),
            Command::Unknown
        ]
    );
    assert_eq!(commands("/aicr"), [Command::Unknown]);
    assert_eq!(commands("/aicr help"), [Command::Unknown]);
}

#[test]
fn other_words_are_a_question_and_other_comments_are_not_for_us() {
    let question = Said::Question("why?\n/aicr bypass all x".into());
    assert_eq!(
        Said::parse("/aicr why?\n/aicr bypass all x"),
        Some(question)
    );
    for comment in [
        "",
        "Try /aicr rerun",
        "`/aicr rerun`",
        "/aicrs rerun",
        "> /aicr rerun",
    ] {
        assert_eq!(Said::parse(comment), None, "{comment:?}");
    }
}

fn titled(titles: &[&str]) -> Effective {
    let criteria = (1..).zip(titles).map(|(number, title)| {
        Criterion::new(id(number), title.parse().unwrap(), "d".parse().unwrap())
    });
    Effective::empty(Scope::Repo("acme/api".parse().unwrap())).with_own_criteria(criteria)
}

#[test]
fn a_check_is_named_by_its_name_id_or_title_and_the_longest_wins() {
    let effective = titled(&[
        "No bugs",
        "No bugs in tests",
        "Twin",
        "twin",
        "All is tested",
    ]);
    let one = |number| Checks::One(id(number));
    for (words, expected) in [
        ("aicr_no_bugs_1 why", Ok((one(1), "why"))),
        ("3: why", Ok((one(3), "why"))),
        ("no BUGS - in a hurry", Ok((one(1), "in a hurry"))),
        ("“No bugs in tests” why", Ok((one(2), "why"))),
        ("all why", Ok((Checks::All, "why"))),
        ("aicr is wrong", Err(Refused::UnknownCheck)),
        ("all is testd why", Err(Refused::UnknownCheck)),
        ("all is tested why", Ok((one(5), "why"))),
        ("All is testd why", Err(Refused::UnknownCheck)),
        ("Twin why", Err(Refused::AmbiguousCheck)),
        ("No bugsy", Err(Refused::UnknownCheck)),
        ("", Err(Refused::UnknownCheck)),
    ] {
        assert_eq!(check_named(&effective, words), expected, "{words:?}");
    }
}

/// What `lead` brings about with `comment`, once `adjust` has had its way.
fn outcomes(
    facts: &[Fact],
    comment: &str,
    adjust: impl Fn(&mut Hearing<'_>),
) -> Vec<CommandOutcome> {
    let thread = Vec::from_iter(View::new(&subject("a"), facts).finding_ids());
    as_lead(|decider| {
        let mut hearing = Hearing {
            decider,
            can_write: true,
            is_edited: false,
            thread: &thread,
            subject: &subject("a"),
            facts,
        };
        adjust(&mut hearing);
        match Said::parse(comment).unwrap() {
            Said::Commands(commands) => hearing.obey(&commands).outcomes,
            Said::Question(text) => Vec::from_iter(hearing.question(&text, false).err()),
        }
    })
}

#[track_caller]
fn refusal(facts: &[Fact], comment: &str, adjust: impl Fn(&mut Hearing<'_>)) -> Option<Refused> {
    match outcomes(facts, comment, adjust).pop()? {
        CommandOutcome::Refused(why, _) => Some(why),
        _ => None,
    }
}

#[test]
fn a_command_that_would_be_obeyed_only_in_part_or_by_guessing_is_refused() {
    let facts = [reviewed("a", found(&[finding(1, "x"), finding(2, "y")]))];
    let ids = View::new(&subject("a"), &facts).finding_ids();
    let ids: Vec<String> = ids.iter().map(|id| id.short()).collect();
    let both = format!("/aicr dismiss {} r", ids.join(", "));
    let refusal_of = |comment| refusal(&facts, comment, |_| ());
    assert_eq!(refusal_of(&both), Some(Refused::SeveralFindings));
    assert_eq!(refusal_of("Oh.\n/aicr rerun"), Some(Refused::Misplaced));
    assert_eq!(Said::parse("Like so:\n```\n/aicr rerun\n```"), None);
}

#[test]
fn a_comment_with_too_many_commands_is_refused_whole() {
    let facts = [reviewed("a", found(&[finding(1, "x")]))];
    let refusal_of = |count| refusal(&facts, &"/aicr rerun\n".repeat(count), |_| ());
    assert_eq!(refusal_of(50), None);
    assert_eq!(refusal_of(51), Some(Refused::TooMany));
}

#[test]
fn who_may_do_what() {
    let facts = [reviewed("a", found(&[finding(1, "x")]))];
    let comments = [
        "/aicr dismiss r",
        "/aicr bypass all r",
        "/aicr rerun",
        "/aicr why?",
    ];
    let by_author = Refused::Bypass(BypassRefused::ByAuthor);
    let table: [(fn(&mut Hearing<'_>), _); 6] = [
        (|_| (), [None; 4]),
        (|it| it.is_edited = true, [Some(Refused::Edited); 4]),
        (|it| it.can_write = false, [Some(Refused::NoWriteAccess); 4]),
        (
            |it| it.decider.stage = Stage::Closed,
            [Some(Refused::Closed); 4],
        ),
        (
            |it| it.decider.stage = Stage::Merged,
            [Some(Refused::Closed); 4],
        ),
        (
            |it| it.decider.author = "LEAD",
            [Some(Refused::ByAuthor), Some(by_author), None, None],
        ),
    ];
    for (row, (adjust, expected)) in table.into_iter().enumerate() {
        let refusals = comments.map(|comment| refusal(&facts, comment, adjust));
        assert_eq!(refusals, expected, "row {row}");
    }
}

#[test]
fn an_author_from_outside_may_ask_and_a_merge_with_no_verdict_may_be_retried() {
    let outsider = |it: &mut Hearing<'_>| {
        it.decider.author = "lead";
        it.can_write = false;
    };
    let failed = [reviewed("a", found(&[finding(1, "x")]))];
    assert_eq!(refusal(&failed, "/aicr why?", outsider), None);
    let merged = |it: &mut Hearing<'_>| it.decider.stage = Stage::Merged;
    assert_eq!(
        refusal(&[reviewed("a", unread())], "/aicr rerun", merged),
        None
    );
}

#[test]
fn a_command_in_a_thread_needs_an_id_only_if_two_findings_share_that() {
    let one = [reviewed("a", found(&[finding(1, "x")]))];
    let two = [reviewed("a", found(&[finding(1, "x"), finding(1, "y")]))];
    let as_it_is = |_: &mut Hearing<'_>| ();
    for (facts, comment, expected) in [
        (&one, "/aicr dismiss decade old", None),
        (
            &one,
            "/aicr dismiss 12ab34 typo",
            Some(Refused::UnknownFinding),
        ),
        (&one, "/aicr dismiss REASON", Some(Refused::NoReason)),
        (
            &one,
            "/aicr dismiss r\n/aicr dismiss r",
            Some(Refused::FailsNothing),
        ),
        (&one, "/aicr undismiss", Some(Refused::NotDismissed)),
        (&one, "/aicr dismiss r\n/aicr undismiss", None),
        (&two, "/aicr dismiss r", Some(Refused::AmbiguousFinding)),
    ] {
        assert_eq!(refusal(facts, comment, as_it_is), expected, "{comment:?}");
    }
    assert_eq!(
        refusal(&[], "/aicr dismiss r", as_it_is),
        Some(Refused::NoResults)
    );
    assert_eq!(
        outcomes(&one, "/aicr why?", |it| it.thread = &[]),
        [CommandOutcome::Refused(
            Refused::NotACommand,
            Choices::Commands
        )]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_that_the_author_writes_lets_anything_pass(
        words in "((dismiss|bypass|undismiss|rerun|all|1|Same|r|\n/aicr) ){0,8}",
    ) {
        let facts = [reviewed("a", found(&[finding(1, "x")]))];
        for outcome in outcomes(&facts, &format!("/aicr {words}"), |it| it.decider.author = "lead") {
            prop_assert!(matches!(outcome, CommandOutcome::Refused(..) | CommandOutcome::Rerun), "{outcome:?}");
        }
    }
}
