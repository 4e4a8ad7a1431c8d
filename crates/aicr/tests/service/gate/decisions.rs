//! Dismissals and bypasses, given in comments.

use aicr_testkit::forge::Scene;

use super::team::{JUDGED, Team};
use crate::steps::assert_contains;

pub fn a_second_person_dismisses_a_finding_and_takes_that_back(team: &Team<impl Scene>) {
    team.open(&[("a.py", "WRONG one\nfine\nWRONG two\n")]);
    let view = team.expect_checks(["failure", "failure", "success"]);
    let second = view.finding_at("a.py:3");
    let command = format!("`/aicr dismiss {second} REASON`");
    assert_contains(&view.marked("finding")[1].body, &command);
    team.model_calls();

    let answer = team.reply("author", "a.py:1", "/aicr dismiss It is fine.");
    assert_contains(&answer, "the author of a pull request cannot dismiss");
    let answer = team.reply("owner", "a.py:1", "/aicr dismiss It is a test.");
    assert_contains(&answer, "Dismissed finding");
    assert_eq!(team.gate(), "failure");

    team.say("owner", &format!("/aicr dismiss {second} So is this."));
    let view = team.view();
    assert_eq!(team.gate(), "success");
    assert_eq!(
        view.checks[JUDGED].summary,
        "No finding stands (2 dismissed)"
    );
    assert_eq!(view.places("dismissed"), ["a.py:1", "a.py:3"]);
    assert_contains(
        &view.marked("summary")[0].body,
        "Dismissed by owner: So is this.",
    );

    team.say("author", &format!("/aicr undismiss {second}"));
    assert_eq!(team.gate(), "failure");
    assert_eq!(team.view().places("finding"), ["a.py:3"]);
    assert_eq!(team.model_calls(), 0);
}

pub fn a_dismissal_stays_with_its_code(team: &Team<impl Scene>) {
    let file = |top: &str, middle: &str, bottom: &str| {
        format!("{top}a\nb\nc\n{middle}d\ne\nf\ng\nh\ni\n{bottom}")
    };
    team.open(&[("a.py", &file("", "BAD\n", ""))]);
    team.expect_checks(["failure", "success", "failure"]);
    team.reply("owner", "a.py:4", "/aicr dismiss It is safe here.");

    // It moves down, and gets another neighbour.
    team.push(&[("a.py", &file("new\n", "near\nBAD\n", ""))]);
    team.expect_checks(["success", "success", "success"]);
    // The same text stands somewhere else.
    team.push(&[("a.py", &file("new\n", "near\n", "BAD\n"))]);
    team.expect_checks(["failure", "success", "failure"]);
    // It is back where it was dismissed.
    team.push(&[("a.py", &file("", "BAD\n", ""))]);
    team.expect_checks(["success", "success", "success"]);
    // It is edited.
    team.push(&[("a.py", &file("", "BAD(input)\n", ""))]);
    team.expect_checks(["failure", "success", "failure"]);
}

pub fn a_hotfix_ships_while_the_model_is_down(team: &Team<impl Scene>) {
    team.set_model_down(true);
    team.open(&[("a.py", "WRONG\n")]);
    team.expect_checks(["error", "error", "success"]);
    team.expect(|view| {
        view.marked("summary")
            .iter()
            .any(|it| it.body.contains("bypass all"))
    });

    let answer = team.say("owner", "/aicr bypass all The site is down.");
    assert_contains(&answer, "Bypassed **Judged**.");
    assert_eq!(team.gate(), "success");

    // A retry voids it neither by failing nor by finding something.
    team.say("owner", "/aicr rerun");
    assert_eq!(team.gate(), "success");
    team.set_model_down(false);
    team.scene().comment_as("owner", "/aicr rerun");
    team.expect(|view| view.places("finding") == ["a.py:1"]);
    assert_eq!(team.gate(), "success");

    team.push(&[("b.py", "more\n")]);
    team.expect_checks(["failure", "failure", "success"]);
}

pub fn a_bypass_covers_no_finding_that_came_after_it(team: &Team<impl Scene>) {
    team.open(&[("a.py", "WRONG\n")]);
    team.expect_checks(["failure", "failure", "success"]);
    team.say("owner", "/aicr bypass \"judged\": it is known");
    team.push(&[("b.py", "fine\n")]);
    team.expect_checks(["success", "success", "success"]);

    team.push(&[("b.py", "WRONG too\n")]);
    team.expect_checks(["failure", "failure", "success"]);
}

pub fn every_refusal_is_answered(team: &Team<impl Scene>) {
    team.open(&[("a.py", "WRONG\n")]);
    let id = team
        .expect_checks(["failure", "failure", "success"])
        .finding_at("a.py:1");
    let choice = format!("`{id}` at `a.py:1`");

    for (login, command, answer) in [
        (
            "owner",
            "/aicr bypass No bugs really",
            "Judged: `aicr_Judged_2`",
        ),
        ("owner", "/aicr bypass Pattern why not", "already passes"),
        ("owner", "/aicr bypass Judged", "needs a reason"),
        ("owner", "/aicr dismiss 123abc Wrong id.", &choice),
        ("owner", "/aicr bypas all Typo.", "These are the commands"),
        ("visitor", "/aicr bypass all Let me in.", "write access"),
    ] {
        assert_contains(&team.say(login, command), answer);
    }
    team.scene().comment_as("owner", "Looks fine.");
    let edit = "/aicr bypass all Put in my mouth.";
    let answer = team.answer_to(|scene| scene.edit_comment("Looks fine.", edit));
    assert_contains(&answer, "has changed since it was written");

    team.scene().set_open(false);
    assert_contains(&team.say("owner", "/aicr bypass all Late."), "is closed");
    team.scene().set_open(true);
    team.expect_checks(["failure", "failure", "success"]);
}
