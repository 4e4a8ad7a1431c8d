//! `aicr backtest` and `aicr eval`.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, Prompt, scripted};
use serde_json::json;

use crate::support::*;

/// Three changes on the first-parent line, of which the merge has the fault.
fn history() -> TestRepo {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    repo.commit(&[("side", "fine\n")]);
    repo.commit(&[("side", "fine\nBAD\n")]);
    repo.git("checkout -q main");
    repo.commit(&[("first", "one\n")]);
    repo.git("merge -q --no-ff --no-edit topic");
    repo.commit(&[("last", "two\n")]);
    repo
}

fn backtest(repo: &TestRepo, model: &FakeModel, args: &str) -> Run {
    run(aicr(repo, &format!("backtest {args}")).envs(model.variables()))
}

#[test]
fn an_estimate_and_a_starved_backtest_spend_nothing() {
    let repo = history();
    let model = FakeModel::flagging("BAD");

    let estimate = backtest(&repo, &model, "--estimate");
    assert_starts_with(&estimate.out, "Reviewing 3 commits once: about");
    assert_eq!(model.take().len(), 0, "calls for an estimate");

    let starved = backtest(&repo, &model, "--budget 10");
    starved.exits_with(NO_VERDICT);
    assert_contains(&starved.out, "over the budget of 10 tokens");
    assert_eq!(model.take().len(), 0, "calls without a budget");
}

#[test]
fn a_backtest_counts_failures() {
    let repo = history();
    let model = FakeModel::flagging("BAD");

    let all = backtest(&repo, &model, "--format json");
    let reviews = all.list("/reviews");
    assert_eq!(reviews.len(), 3);
    assert_eq!(reviews[1]["findings"][0]["path"], "side");
    assert_eq!(all.json()["criteria"][1]["failed"], 1);

    let last_two = backtest(&repo, &model, "--last 2");
    assert_contains(&last_two.out, "1 of 2 (50%)");
}

#[test]
fn a_draft_is_backtested_alone() {
    let repo = history();
    let model = FakeModel::flagging("BAD");

    let draft = backtest(&repo, &model, "--pattern ^t --paths last --format json");
    let tallies = draft.list("/criteria");
    let tally = ["title", "failed", "findings", "tokens"].map(|name| &tallies[0][name]);
    assert_eq!(json!(tally), json!(["Draft", 1, 1, 0]));
    assert_eq!(tallies.len(), 1);

    backtest(&repo, &model, "--pattern (").refuses("not a regular expression");
}

#[test]
#[cfg(unix)]
fn an_interrupted_backtest_reports_what_it_has_and_resumes() {
    let printed = stop_and_resume_backtest("INT");
    assert_contains(&printed, "0 of 2");
}

#[test]
#[cfg(unix)]
fn a_killed_backtest_resumes() {
    let printed = stop_and_resume_backtest("KILL");
    assert_lacks(&printed, "0 of 2");
}

/// Sends `signal` during the review of the oldest commit, checks that a second run pays for that
/// commit alone, and gives what the first run printed.
#[cfg(unix)]
fn stop_and_resume_backtest(signal: &str) -> String {
    let repo = history();
    let (tell_of_hang, has_hung) = mpsc::channel();
    let hangs = Arc::new(AtomicBool::new(true));
    let still_hangs = hangs.clone();
    let model = FakeModel::start(move |request| {
        if Prompt::read(request).files == ["first"] && still_hangs.load(SeqCst) {
            tell_of_hang
                .send(())
                .map_or(Answer::Dropped, |()| Answer::Hang)
        } else {
            scripted(request, None)
        }
    });
    let mut command = aicr(&repo, "backtest");
    command
        .envs(model.variables())
        .env("AICR_CONCURRENCY", "1")
        .env("TMPDIR", repo.home())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());

    let child = command.spawn().unwrap();
    has_hung.recv_timeout(Duration::from_secs(30)).unwrap();
    let kill = format!("kill -{signal} {}", child.id());
    repo.command("sh").args(["-c", &kill]).status().unwrap();
    let stopped = child.wait_with_output().unwrap();

    hangs.store(false, SeqCst);
    model.take();
    run(&mut command).exits_with(PASSED);
    for exchange in model.take() {
        assert_eq!(Prompt::read(&exchange.request).files, ["first"]);
    }
    String::from_utf8_lossy(&stopped.stdout).into_owned()
}

/// One example of each kind of change.
const EXAMPLES: &str = r#"
[[examples]]
name = "lines"
after.a = "BAD\nsubtle\nok\nBAD\n"
expect = [{ criterion = "Judged", verdict = "fail", lines = ["a:1", "a:2-3"] }]

[[examples]]
name = "patch"
patch = "x.patch"
expect = [{ criterion = 2, verdict = "fail" }, { criterion = 1, verdict = "fail" }]

[[examples]]
name = "revisions"
base = "HEAD~1"
head = "HEAD"
expect = [{ criterion = 2, verdict = "pass" }]

[[examples]]
name = "deleted"
before.a = "BAD"
unchanged.b = "BAD"
expect = [{ criterion = 2, verdict = "pass" }]
"#;

fn repo_with_examples(examples: &str) -> TestRepo {
    let repo = history();
    repo.write("cases/x.patch", "--- a\n+++ a\n@@ -0,0 +1 @@\n+BAD\n");
    repo.write("cases/a.toml", examples);
    repo
}

#[test]
fn eval_scores_findings_and_verdicts() {
    let repo = repo_with_examples(EXAMPLES);
    let model = FakeModel::flagging("BAD");
    let eval = |args: &str| run(aicr(&repo, &format!("eval cases {args}")).envs(model.variables()));

    eval("--threshold 67").exits_with(FAILED);
    eval("--threshold 66").exits_with(PASSED);
    let without_model = run(&mut aicr(&repo, "eval cases"));
    without_model.exits_with(NO_VERDICT);

    insta::assert_snapshot!(eval("--format text").out);
    assert_eq!(
        eval("--format json").json()["criteria"][1]["misses"],
        json!(["a.toml: lines: a:2-3"])
    );
}

#[test]
fn eval_refuses_a_mistake_in_an_example() {
    for (right, wrong, cause) in [
        ("Judged", "Typo", "has no criterion \"Typo\""),
        ("a:1", "a", "is not `path:12`"),
        ("expect", "expects", "unknown field"),
    ] {
        let repo = repo_with_examples(&EXAMPLES.replace(right, wrong));
        run(&mut aicr(&repo, "eval cases")).refuses(cause);
    }
}

#[test]
fn every_criterion_of_the_catalogue_has_examples_that_it_covers() {
    let repo = TestRepo::default();
    let mut command = aicr(&repo, "eval --catalogue --format json");
    let scores = run(command.arg(root().join("fixtures/catalogue"))).list("/criteria");
    let entries = aicr_catalogue::entries();
    assert_eq!(scores.len(), entries.len());
    for (entry, score) in entries.iter().zip(scores) {
        // With no model, an example has no verdict only if the criterion's paths cover its files.
        let covered = if entry.pattern.is_some() {
            score["right"].as_u64().unwrap()
        } else {
            score["no_verdict"].as_array().unwrap().len() as u64
        };
        assert_eq!(score["examples"], covered, "{score}");
        assert!(covered >= 4, "too few examples: {score}");
    }
}
