//! `aicr backtest` and `aicr eval`.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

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

#[test]
fn a_backtest_estimates_and_then_counts_failures() {
    let (repo, model) = (history(), FakeModel::flagging("BAD"));
    let backtest =
        |args: &str| run(aicr(&repo, &format!("backtest {args}")).envs(model.variables()));
    assert!(backtest("--estimate").out.starts_with("3 commits: about") && model.take().is_empty());
    let starved = backtest("--budget 10");
    assert!(
        starved.code == 3
            && starved.out.contains("over the budget of 10 tokens")
            && model.take().is_empty()
    );

    let report = backtest("--format json").json();
    assert_eq!(report["reviews"][1]["findings"][0]["path"], "side");
    assert_eq!(
        (
            &report["criteria"][1]["failed"],
            report["reviews"].as_array().unwrap().len()
        ),
        (&json!(1), 3)
    );
    assert!(backtest("--last 2").out.contains("1 of 2 (50%)"));
    let draft = backtest("--pattern ^t --paths last --format json").json();
    assert_eq!(
        draft["criteria"],
        json!([{"id": 1, "title": "Draft", "failed": 1, "findings": 1, "no_verdict": 0, "tokens": 0}])
    );
    backtest("--pattern (").refuses("not a regular expression");
}

#[test]
#[cfg(unix)]
fn a_backtest_resumes_after_any_interruption() {
    for signal in ["-INT", "-KILL"] {
        let (repo, hangs, (reached, is_reached)) =
            (history(), Arc::new(AtomicBool::new(true)), mpsc::channel());
        let still_hangs = hangs.clone();
        let model = FakeModel::start(move |request| {
            match Prompt::read(request).files == ["first"] && still_hangs.load(SeqCst) {
                true => reached.send(()).map_or(Answer::Dropped, |()| Answer::Hang),
                false => scripted(request, None),
            }
        });
        let mut command = aicr(&repo, "backtest");
        command
            .envs(model.variables())
            .env("AICR_CONCURRENCY", "1")
            .env("TMPDIR", repo.home());
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        is_reached
            .recv_timeout(std::time::Duration::from_secs(30))
            .unwrap();
        repo.command("sh")
            .args(["-c", &format!("kill {signal} {}", child.id())])
            .status()
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).contains("0 of 2"),
            signal == "-INT"
        );

        hangs.store(false, SeqCst);
        model.take();
        assert_eq!(run(&mut command).code, 0);
        assert!(
            model
                .take()
                .iter()
                .all(|exchange| Prompt::read(&exchange.request).files == ["first"])
        );
    }
}

#[test]
fn eval_scores_findings_and_verdicts() {
    let (repo, model) = (history(), FakeModel::flagging("BAD"));
    repo.write("cases/x.patch", "--- a\n+++ a\n@@ -0,0 +1 @@\n+BAD\n");
    let examples = r#"examples = [
        { name = "lines", after.a = "BAD\nsubtle\nok\nBAD\n", expect = [{ criterion = "Judged", verdict = "fail", lines = ["a:1", "a:2-3"] }] },
        { name = "patch", patch = "x.patch", expect = [{ criterion = 2, verdict = "fail" }, { criterion = 1, verdict = "fail" }] },
        { name = "revisions", base = "HEAD~1", head = "HEAD", expect = [{ criterion = 2, verdict = "pass" }] },
        { name = "deleted", before.a = "BAD", unchanged.b = "BAD", expect = [{ criterion = 2, verdict = "pass" }] },
    ]"#;
    repo.write("cases/a.toml", examples);
    let eval = |args: &str| run(aicr(&repo, &format!("eval cases {args}")).envs(model.variables()));
    assert_eq!(
        [
            eval("--threshold 67").code,
            eval("--threshold 66").code,
            run(&mut aicr(&repo, "eval cases")).code
        ],
        [1, 0, 3]
    );
    insta::assert_snapshot!(eval("--format text").out);
    assert_eq!(
        eval("--format json").json()["criteria"][1]["misses"],
        json!(["a.toml: lines: a:2-3"])
    );

    for (from, to, cause) in [
        ("Judged", "Typo", "has no criterion \"Typo\""),
        ("a:1", "a", "is not `path:12`"),
        ("expect", "expects", "unknown field"),
    ] {
        repo.write("cases/a.toml", examples.replace(from, to));
        eval("--no-cache").refuses(cause);
    }
}

#[test]
fn every_criterion_of_the_catalogue_has_examples_that_it_covers() {
    let report = run(aicr(&TestRepo::default(), "eval --catalogue --format json")
        .arg(root().join("fixtures/catalogue")))
    .json();
    let entries = aicr_catalogue::entries();
    assert_eq!(report["criteria"].as_array().unwrap().len(), entries.len());
    for (entry, score) in entries.iter().zip(report["criteria"].as_array().unwrap()) {
        // With no model, an example has no verdict only if its files are within the criterion's paths.
        let settled = if entry.pattern.is_some() {
            score["right"].clone()
        } else {
            json!(score["no_verdict"].as_array().unwrap().len())
        };
        assert!(
            settled == score["examples"] && settled.as_u64() >= Some(4),
            "{score}"
        );
    }
}
