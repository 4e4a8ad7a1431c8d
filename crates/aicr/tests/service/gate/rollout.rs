//! How rules come and go, and which pull requests they hold back.

use aicr_testkit::forge::Scene;
use serde_json::json;

use super::team::{JUDGED, OVERALL, PATTERN, Team};
use crate::steps::{assert_contains, assert_lacks};

pub fn a_rule_goes_from_advice_to_blocking_and_is_withdrawn(team: &Team<impl Scene>) {
    team.change_settings(|it| it["criteria"][1]["advisory"] = json!(true));
    team.open(&[("a.py", "WRONG\n")]);
    let view = team.expect_checks(["success", "success", "success"]);
    assert_contains(
        &view.checks[JUDGED].summary,
        "Advisory (failure): 1 finding",
    );
    assert_contains(
        &view.marked("finding")[0].body,
        "is advice, and blocks nothing",
    );
    assert_contains(
        &view.marked("summary")[0].body,
        "1 only as advice · Risk: LOW",
    );

    team.change_settings(|it| it["criteria"][1]["advisory"] = json!(false));
    let view = team.expect_checks(["failure", "failure", "success"]);
    assert_contains(
        &view.checks[OVERALL].summary,
        "1 of 2 checks failed: Judged",
    );
    assert_lacks(&view.marked("finding")[0].body, "is advice");
    assert_contains(
        &view.marked("summary")[0].body,
        "**What to do:** Fix what was found",
    );

    team.change_settings(|it| _ = it["criteria"].as_array_mut().unwrap().pop());
    let view = team.expect_checks(["success", "success", "success"]);
    assert_contains(&view.checks[JUDGED].summary, "this criterion was deleted");
    assert_eq!(view.places("withdrawn"), ["a.py:1"]);

    team.change_settings(|it| it["criteria"] = json!([]));
    let view = team.expect(|view| view.checks[PATTERN].summary.contains("deleted"));
    assert_contains(&view.checks[OVERALL].summary, "No criterion is enabled");

    // A later commit gets no check for a criterion that is gone.
    team.push(&[("a.py", "BAD\n")]);
    team.expect(|view| view.states() == ["success"]);
}

pub fn a_renamed_or_switched_off_check_passes_and_says_why(team: &Team<impl Scene>) {
    team.open(&[("a.py", "BAD\nWRONG\n")]);
    team.expect_checks(["failure", "failure", "failure"]);

    team.change_settings(|it| {
        it["criteria"][0]["title"] = json!("Renamed");
        it["criteria"][1]["enabled"] = json!(false);
        it["overall_check"] = json!(false);
    });

    // The overall check stays true, since a branch rule may still require it.
    let view = team.expect(|view| view.states() == ["failure", "success", "success", "failure"]);
    assert_contains(&view.checks[JUDGED].summary, "switched off");
    assert_contains(&view.checks[PATTERN].summary, "is now aicr_Renamed_1");
}

pub fn a_finding_below_fail_at_is_a_note(team: &Team<impl Scene>) {
    team.change_settings(|it| it["criteria"][1]["fail_at"] = json!("high"));
    team.open(&[("a.py", "WRONG\n")]);

    let view = team.expect_checks(["success", "success", "success"]);

    assert_eq!(view.checks[JUDGED].summary, "Only 1 note in 1 file");
    assert_eq!(view.places("finding"), [""; 0]);
    assert_contains(&view.marked("summary")[0].body, "<summary>1 note</summary>");
}

/// Its first commit was reviewed, and its second is that of a draft.
fn open_as_a_draft(team: &Team<impl Scene>) {
    team.change_settings(|it| it["skip_drafts"] = json!(true));
    team.open(&[("a.py", "fine\n")]);
    team.expect_checks(["success", "success", "success"]);
    team.model_calls();
    team.scene().set_draft(true);
    team.push(&[("a.py", "WRONG\n")]);

    let view = team.expect_checks(["pending", "pending", "pending"]);
    assert_contains(&view.checks[OVERALL].summary, "while it is a draft");
    assert_eq!(team.model_calls(), 0);
}

pub fn a_draft_costs_nothing_until_it_is_ready(team: &Team<impl Scene>) {
    open_as_a_draft(team);
    team.scene().set_draft(false);
    team.expect_checks(["failure", "failure", "success"]);
}

pub fn a_draft_is_reviewed_when_someone_asks(team: &Team<impl Scene>) {
    open_as_a_draft(team);
    assert_contains(&team.say("visitor", "/aicr rerun"), "write access");
    assert_eq!(team.model_calls(), 0);

    team.scene().comment_as("author", "/aicr rerun");
    team.expect_checks(["failure", "failure", "success"]);
}

pub fn a_dismissal_can_be_taken_back_on_a_draft(team: &Team<impl Scene>) {
    team.change_settings(|it| it["skip_drafts"] = json!(true));
    team.open(&[("a.py", "BAD\n")]);
    let view = team.expect_checks(["failure", "success", "failure"]);
    let id = view.finding_at("a.py:1");
    team.say("owner", &format!("/aicr dismiss {id} It is fine."));
    team.scene().set_draft(true);
    team.push(&[("b.py", "fine\n")]);
    let undismiss = format!("/aicr undismiss {id}");
    team.scene().comment_as("owner", &undismiss);
    team.expect_checks(["pending", "pending", "pending"]);

    team.scene().set_draft(false);

    team.expect_checks(["failure", "success", "failure"]);
}

pub fn what_was_merged_with_no_verdict_is_still_reviewed(team: &Team<impl Scene>) {
    team.set_model_down(true);
    team.open(&[("a.py", "WRONG\n")]);
    team.expect_checks(["error", "error", "success"]);

    team.set_model_down(false);
    team.scene().merge();

    let view = team.expect_checks(["failure", "failure", "success"]);
    assert_eq!(view.places("finding"), ["a.py:1"]);
    team.model_calls();
    assert_contains(
        &team.say("owner", "/aicr bypass all Too late."),
        "is closed",
    );
    assert_eq!(team.model_calls(), 0);
}
