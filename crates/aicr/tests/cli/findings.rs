//! A violation that the model found, or could have, is never lost on the way to the verdict.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, Prompt, Request, scripted, undeclared};
use serde_json::json;

use crate::support::*;

const ONE_CRITERION: &str = r#"repo_path = "acme/api"
criteria = [{ id = 1, title = "Judged", description = "Be good.", enabled = true }]
"#;
const CRITERION: u64 = 1;

fn repo() -> TestRepo {
    TestRepo::with_base(&[("aicr.toml", ONE_CRITERION), ("README", "Old.\n")])
}

fn review(repo: &TestRepo, model: &FakeModel, args: &str) -> Run {
    let args = format!("review --base main --format json {args}");
    run(aicr(repo, args.trim()).envs(model.variables()))
}

/// What a model reports, and then confirms.
struct Blame {
    /// The finding is reported whenever this file is shown.
    when_shown: &'static str,
    path: &'static str,
    quote: &'static str,
}

fn blaming(blame: Blame) -> FakeModel {
    FakeModel::start(move |request: &Request| {
        let prompt = Prompt::read(request);
        if prompt.is_verifying || !prompt.files.iter().any(|file| file == blame.when_shown) {
            return scripted(request, None);
        }
        let finding = json!({
            "criterion": CRITERION,
            "path": blame.path,
            "quote": blame.quote,
            "message": "Broken.",
        });
        Answer::json(prompt.answer(vec![finding]))
    })
}

#[test]
fn a_finding_that_another_file_causes_outlasts_unrelated_pushes() {
    let repo = repo();
    let model = blaming(Blame {
        when_shown: "callee.py",
        path: "caller.py",
        quote: "call(1)",
    });
    repo.commit(&[("caller.py", "call(1)\n")]);
    review(&repo, &model, "").exits_with(PASSED);
    repo.commit(&[("callee.py", "def call(a, b): pass\n")]);
    assert_eq!(review(&repo, &model, "").places(CRITERION), ["caller.py:1"]);

    let overlooking = FakeModel::flagging("NOTHING");
    repo.commit(&[("README", "New.\n")]);
    for model in [&model, &overlooking] {
        assert_eq!(review(&repo, model, "").places(CRITERION), ["caller.py:1"]);
        let described = review(&repo, model, "--description Edited");
        assert_eq!(described.places(CRITERION), ["caller.py:1"]);
    }

    repo.git("rm -q callee.py");
    repo.commit(&[]);
    review(&repo, &model, "").exits_with(PASSED);
}

#[test]
fn a_finding_stands_however_the_base_is_named() {
    let repo = repo();
    repo.commit(&[("a.py", "BAD\n")]);
    review(&repo, &FakeModel::flagging("BAD"), "").exits_with(FAILED);

    repo.commit(&[("README", "New.\n")]);
    let overlooking = FakeModel::flagging("NOTHING");
    for args in ["review --format json", "review --format json --base HEAD~2"] {
        let run = run(aicr(&repo, args).envs(overlooking.variables()));
        assert_eq!(run.places(CRITERION), ["a.py:1"], "{args}");
    }
}

#[test]
fn a_pass_is_not_reused_once_the_file_that_it_rested_on_is_reverted() {
    let repo = repo();
    let model = FakeModel::start(undeclared);
    repo.commit(&[("caller.py", "needs f\n"), ("callee.py", "provides f\n")]);
    review(&repo, &model, "").exits_with(PASSED);
    assert_eq!(model.take().len(), 1, "it looked nothing up");

    repo.git("rm -q callee.py");
    repo.commit(&[]);
    assert_eq!(review(&repo, &model, "").places(CRITERION), ["caller.py:1"]);
}

#[test]
fn a_finding_on_a_file_in_another_batch_counts() {
    let repo = repo();
    let padding = "value = compute()\n".repeat(2_500);
    repo.commit(&[("a.py", &padding), ("z.py", &format!("call(1)\n{padding}"))]);
    let model = blaming(Blame {
        when_shown: "a.py",
        path: "z.py",
        quote: "call(1)",
    });
    for _stored in [false, true] {
        assert_eq!(review(&repo, &model, "").places(CRITERION), ["z.py:1"]);
    }
    let first = Prompt::read(&model.take()[0].request);
    assert_eq!(
        first.files.first(),
        first.files.last(),
        "one file to a batch"
    );
}

#[test]
fn a_finding_outside_the_criterions_paths_counts() {
    let settings = ONE_CRITERION.replace("enabled", "paths = ['*.sql'], enabled");
    let repo = TestRepo::with_base(&[("aicr.toml", &settings), ("old.py", "user.name\n")]);
    repo.commit(&[
        ("drop.sql", "ALTER TABLE users DROP name;\n"),
        ("models.py", "user.name\n"),
    ]);
    let on_a_changed_file = blaming(Blame {
        when_shown: "drop.sql",
        path: "models.py",
        quote: "user.name",
    });
    let run = review(&repo, &on_a_changed_file, "--no-cache");
    assert_eq!(run.places(CRITERION), ["models.py:1"]);

    let on_an_unchanged_file = blaming(Blame {
        when_shown: "drop.sql",
        path: "old.py",
        quote: "user.name",
    });
    let run = review(&repo, &on_an_unchanged_file, "--no-cache");
    assert_eq!(run.verdicts(), "Judged: error");
}

#[test]
fn a_draft_in_the_models_thinking_is_neither_a_pass_nor_stored() {
    let repo = repo();
    repo.commit(&[("a.py", "x\n")]);
    for (before, after) in [("", "</think>"), ("<think>", "")] {
        let model = FakeModel::start(move |request| {
            let draft = Prompt::read(request).answer(vec![]);
            Answer::Text(format!("{before}{draft}{after}"))
        });
        for _ in 0..2 {
            review(&repo, &model, "").exits_with(NO_VERDICT);
            assert!(!model.take().is_empty(), "the model was not asked again");
        }
    }
}

#[test]
fn a_pass_after_look_ups_that_failed_is_an_error() {
    let calls = [
        ("read_file", json!({"path": "README"})),
        ("search", json!({"regex": "Old"})),
        ("history", json!({"path": "README"})),
    ];
    for (tool, arguments) in calls {
        for lost in [".git", ".git/objects"] {
            let repo = repo();
            repo.commit(&[("a.py", "x\n")]);
            let lost = repo.path().join(lost);
            let call = Answer::tool(tool, arguments.clone());
            let model = FakeModel::start(move |request| {
                if !request.tool_results().is_empty() {
                    return scripted(request, None);
                }
                std::fs::remove_dir_all(&lost).unwrap();
                call.clone()
            });
            let run = review(&repo, &model, "--no-reviewers");
            assert_eq!(run.code, NO_VERDICT, "{tool}: {run}");
            assert_contains(&run.out, "could not be read for a look-up");
        }
    }
}

#[test]
fn a_pass_without_tools_keeps_its_notice_and_ends_once_they_work() {
    let repo = repo();
    repo.commit(&[("a.py", "x\n")]);
    let takes_tools = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&takes_tools);
    let model = FakeModel::start(move |request| {
        if request.tools.is_empty() {
            scripted(request, None)
        } else if takes_tools.load(Ordering::SeqCst) {
            scripted(request, Some("x"))
        } else {
            Answer::error(400, "this model does not support tools")
        }
    });
    for files_judged in [1, 0] {
        let run = review(&repo, &model, "");
        run.exits_with(PASSED);
        assert_contains(&run.out, "from the diff alone");
        let mut answered = model.take();
        answered.retain(|exchange| exchange.request.tools.is_empty());
        let files = answered
            .iter()
            .flat_map(|exchange| Prompt::read(&exchange.request).files);
        assert_eq!(files.count(), files_judged);
    }

    switch.store(true, Ordering::SeqCst);
    assert_eq!(review(&repo, &model, "").places(CRITERION), ["a.py:1"]);
}
