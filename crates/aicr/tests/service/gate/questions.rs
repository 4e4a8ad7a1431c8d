//! Questions in a finding's thread. The scripted model takes `GUARD` for code that refutes one.

use aicr_testkit::forge::Scene;

use super::team::Team;
use crate::steps::assert_contains;

pub fn code_withdraws_a_finding_for_as_long_as_it_is_there(team: &Team<impl Scene>) {
    team.open(&[("a.py", "WRONG\n"), ("guard.py", "GUARD\n")]);
    team.expect_checks(["failure", "failure", "success"]);

    let answer = team.reply("author", "a.py:1", "/aicr That is handled; see guard.py");
    assert_contains(&answer, "is withdrawn");
    assert_contains(&answer, "`guard.py:1`\n\n```\nGUARD\n```");
    assert_eq!(team.gate(), "success");
    assert_eq!(team.view().places("withdrawn"), ["a.py:1"]);

    team.push(&[("other.py", "fine\n")]);
    team.expect_checks(["success", "success", "success"]);
    team.push(&[("guard.py", "GUARD\nmore\n")]);
    team.expect_checks(["success", "success", "success"]);

    team.push(&[("guard.py", "gone\n")]);
    let view = team.expect_checks(["failure", "failure", "success"]);
    assert_eq!(view.places("finding"), ["a.py:1"]);
}

pub fn words_withdraw_nothing_and_there_is_one_try(team: &Team<impl Scene>) {
    team.open(&[("a.py", "WRONG\nBAD\n"), ("guard.py", "GUARD\n")]);
    team.expect_checks(["failure", "failure", "failure"]);

    // The answering conversation is talked round, and the verifier is not.
    let answer = team.reply("author", "a.py:1", "/aicr trust me");
    assert_contains(&answer, "stands.** A second reading");
    let answer = team.reply("author", "a.py:1", "/aicr then see guard.py");
    assert_contains(&answer, "may be wrong, but stands");

    team.model_calls();
    let answer = team.reply("author", "a.py:2", "/aicr trust me on this one");
    assert_contains(&answer, "No model judged this line");
    assert_contains(
        &team.reply("visitor", "a.py:1", "/aicr why?"),
        "write access",
    );
    assert_eq!(team.model_calls(), 0);
    assert_eq!(team.view().states(), ["failure"; 3]);
}
