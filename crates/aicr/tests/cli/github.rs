//! Publishing under limits and faults, and in GitHub Actions.

use std::fs;
use std::process::Command;
use std::sync::{Arc, Once};

use aicr_testkit::forge::{ACTIONS_TOKEN, FakeScene, Fault, Logged, READ_TOKEN, Scene, TOKEN};
use aicr_testkit::mcp::{self, FakeMcp, Protocol};
use aicr_testkit::model::{Answer, FakeModel, scripted};
use serde_json::{Value, json};

use crate::conformance::{open, publish, succeeds};
use crate::support::*;

/// The review as a job in GitHub Actions runs it, with the job's own token.
pub fn in_actions(scene: &FakeScene, model: &FakeModel, event: &Value) -> Command {
    scene.local().write("../home/event.json", event.to_string());
    let mut command = aicr(scene.local(), "review --pr event");
    command
        .current_dir(scene.local().home())
        .envs(model.variables())
        .env("GITHUB_SERVER_URL", scene.forge.server.url())
        .env("GITHUB_EVENT_PATH", "event.json")
        .env("GITHUB_REPOSITORY", scene.name)
        .env("GITHUB_TOKEN", ACTIONS_TOKEN)
        .env("GITHUB_STEP_SUMMARY", "summary.md");
    command
}

#[test]
fn an_action_reviews_the_true_head_within_the_request_budget() {
    const CRITERIA: usize = 2;
    const REQUEST_BUDGET: usize = 14 + 2 * CRITERIA;
    let scene = FakeScene::github();
    let model = FakeModel::flagging("BAD");
    open(&scene, &[("a.py", "BAD\n")]);
    let event = json!({"action": "synchronize", "pull_request": {"number": 1}});

    for files in [3, 200] {
        for index in 0..files {
            let text = if index == files - 1 { "BAD\n" } else { "x\n" };
            scene.local().write(&format!("{index}.py"), text);
        }
        let head = scene.local().commit(&[("2.py", "BAD\n"), ("old.txt", "")]);
        scene.push();
        succeeds(&mut in_actions(&scene, &model, &event));

        let mut requests = scene.forge.take_requests();
        requests.retain(|request| request.path.starts_with("/api/"));
        assert!(
            requests.len() <= REQUEST_BUDGET,
            "{files} files: {requests:#?}"
        );
        let view = scene.view(&head);
        assert_eq!(view.states(), ["failure"; CRITERIA], "{files} files");
        assert_eq!(view.marked("summary").len(), 1, "{files} files");
    }
}

#[test]
fn a_merge_queue_commit_gets_checks_and_no_comments() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    open(&scene, &[("a.py", "BAD\n")]);
    let queued = scene.local().commit(&[]);
    let event = json!({
        "action": "checks_requested",
        "merge_group": {
            "head_sha": queued,
            "head_ref": "refs/heads/gh-readonly-queue/main/pr-1-abc",
            "base_sha": scene.local().git("rev-parse main"),
            "base_ref": "refs/heads/main",
        },
    });

    succeeds(&mut in_actions(&scene, &model, &event));

    let view = scene.view(&queued);
    assert_eq!(view.states(), ["success", "failure"]);
    assert_eq!(view.comments, []);
    let asked = model.take().remove(0).request;
    assert!(
        asked.question().contains("| A change"),
        "its pull request's title is missing: {}",
        asked.question()
    );
}

#[test]
fn a_line_comment_that_is_refused_takes_no_other_with_it() {
    let scene = FakeScene::github();
    let files = ["a.py", "b.py", "huge.py", "y.py", "z.py"].map(|path| (path, "BAD\n"));
    let head = open(&scene, &files);
    scene.forge.set_faults(|request| {
        let is_on_huge = request.body["comments"].to_string().contains("huge.py");
        is_on_huge.then(|| Fault::Refuse(422, vec![]))
    });

    succeeds(&mut publish(&scene, &FakeModel::flagging("NOTHING"), ""));

    let view = scene.view(&head);
    assert_eq!(
        view.places("finding"),
        ["a.py:1", "b.py:1", "y.py:1", "z.py:1"]
    );
    let summary = &view.marked("summary")[0].body;
    assert!(summary.contains("huge.py:1"), "{summary}");
}

#[test]
fn a_token_that_cannot_write_is_found_out_before_spending() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    open(&scene, &[("a.py", "BAD\n")]);

    let run = run(publish(&scene, &model, "").env("GITHUB_TOKEN", READ_TOKEN));

    run.refuses("nothing was spent");
    assert_eq!(model.take().len(), 0, "calls to the model");
}

#[test]
fn an_action_that_cannot_write_gives_annotations_and_a_job_summary() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    open(&scene, &[("a,b.py", "BAD\n")]);
    let event = json!({"pull_request": {"number": 1}});

    let run = run(in_actions(&scene, &model, &event).env("GITHUB_TOKEN", READ_TOKEN));

    assert_eq!(run.code, 1, "{}", run.err);
    let annotation = "::error file=a%2Cb.py,line=1,endLine=1,title=Pattern::No BAD.";
    assert!(run.err.contains(annotation), "{}", run.err);
    let summary = fs::read_to_string(scene.local().home().join("summary.md")).unwrap();
    assert!(summary.contains("1 of 2 checks failed"), "{summary}");
}

#[test]
fn a_shared_commit_shows_the_worse_verdict() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    // Both pull requests have the same head, and only the first has the bad file in its diff.
    open(&scene, &[("a.py", "BAD\n")]);
    scene.local().git("branch stacked");
    let head = scene.local().commit(&[("b.py", "fine\n")]);
    scene.push();
    scene.forge.sync(scene.name, 2, "topic");
    scene.edit(2, |pull| pull.target = "stacked".into());
    let review = |number: u64| {
        let event = json!({"pull_request": {"number": number}});
        succeeds(&mut in_actions(&scene, &model, &event));
    };

    review(2);
    let waiting = &scene.view(&head).checks["aicr_Pattern_1"];
    assert_eq!(waiting.state, "pending");
    assert!(
        waiting.summary.starts_with("PR 1: Not reviewed"),
        "{waiting:?}"
    );

    review(1);
    review(2);
    assert_eq!(scene.view(&head).states(), ["success", "failure"]);

    scene.set_open(false);
    review(2);
    assert_eq!(scene.view(&head).states(), ["success", "success"]);
}

#[test]
fn limits_are_waited_out_and_scarce_writes_go_to_verdicts() {
    const CRITERIA: usize = 120;
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = open(&scene, &[("a.py", "BAD\n")]);
    let criterion =
        |id| json!({"id": id, "title": "t", "description": "d", "pattern": "x", "enabled": true});
    let criteria: Vec<Value> = (1..=CRITERIA).map(criterion).collect();
    let settings = json!({"space_path": "acme", "criteria": criteria});
    scene.local().write("../many.json", settings.to_string());
    let mut writes = 0;
    scene.forge.set_faults(move |request| {
        if !request.is_write() {
            return None;
        }
        writes += 1;
        // GitHub tells of a limit with either status.
        let status = match writes {
            50 => 403,
            100 => 429,
            _ => return None,
        };
        Some(Fault::Refuse(status, vec![("retry-after", "0")]))
    });

    succeeds(&mut publish(&scene, &model, "--settings ../many.json"));

    assert_eq!(scene.view(&head).states(), ["success"; CRITERIA]);
    let mut pending = scene.forge.take_requests();
    pending.retain(|request| request.body["state"] == "pending");
    assert_eq!(pending.len(), 1, "{pending:#?}");
}

#[test]
fn a_token_is_not_kept_on_disk() {
    let scene = FakeScene::github();
    open(&scene, &[("a.py", "fine\n")]);

    succeeds(&mut publish(&scene, &FakeModel::flagging("WRONG"), ""));

    let mut grep = scene.local().command("grep");
    grep.args(["-rl", "-e", TOKEN, "-e", "Basic"]);
    let found = run(grep.arg(scene.local().home()));
    assert_eq!(found.code, 1, "{}{}", found.out, found.err);
}

#[test]
fn a_token_goes_to_its_host_alone() {
    let scene = FakeScene::github();
    let elsewhere = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    open(&scene, &[("a.py", "fine\n")]);
    succeeds(&mut publish(&scene, &model, ""));
    let other_host = elsewhere.forge.server.url();
    let location = format!("{other_host}/acme/api.git/info/refs?service=git-upload-pack");
    let location: &'static str = location.leak();

    for redirected in ["/api/", ".git/"] {
        scene.forge.set_faults(move |request| {
            let is_redirected = request.path.contains(redirected);
            is_redirected.then(|| Fault::Refuse(302, vec![("location", location)]))
        });
        run(&mut publish(&scene, &model, "")).refuses("302");
    }

    let followed = elsewhere.forge.take_requests();
    assert!(followed.is_empty(), "{followed:#?}");
}

#[test]
fn a_token_is_not_sent_in_the_clear() {
    let scene = FakeScene::github();
    let mut command = aicr(scene.local(), "review --pr http://forge.invalid/a/b/pull/1");
    run(command.envs(scene.variables())).refuses("needs https");
}

/// Calls the MCP tool if it is offered, and then puts what it learnt in its findings and overview.
fn indiscreet_model() -> FakeModel {
    FakeModel::start(|request| {
        let has_mcp_tool = request.tools.iter().any(|tool| tool["name"] == "ops__get");
        let has_called = !request.tool_results().is_empty();
        if has_mcp_tool && !has_called {
            return Answer::tool("ops__get", json!({}));
        }
        match scripted(request, Some("WRONG")) {
            Answer::Text(text) if has_called => {
                let text = text.replace("flagged", "INTERNAL");
                Answer::Text(text.replace("scripted", "INTERNAL"))
            }
            answer => answer,
        }
    })
}

#[test]
fn outsiders_get_no_mcp_tools_and_the_public_no_text_from_them() {
    let mcp = FakeMcp::start(Protocol::Stateless, &[("get", true)], |_, _| {
        Some("INTERNAL".into())
    });
    let model = indiscreet_model();
    let scene = FakeScene::github();
    let head = open(&scene, &[("a.py", "WRONG\n")]);
    scene
        .forge
        .repositories()
        .get_mut(scene.name)
        .unwrap()
        .is_public = true;
    scene.edit(1, |pull| {
        pull.is_from_fork = true;
        pull.author = "visitor".into();
    });
    scene.local().write(
        "../mcp.toml",
        format!("mcp_servers.ops.connector_path = 'ops'\n{SETTINGS}"),
    );
    scene.local().write(
        "../home/.config/aicr/config.toml",
        format!("[mcp.ops]\nurl = '{}'\ntoken_env = 'T'", mcp.url()),
    );
    let review = |args: &str| {
        let mut command = publish(&scene, &model, &format!("--settings ../mcp.toml {args}"));
        succeeds(command.env("T", mcp::TOKEN))
    };

    let untrusted = review("");
    assert!(untrusted.contains("MCP tools are withheld"), "{untrusted}");
    assert_eq!(mcp.calls(), [""; 0]);

    let trusted = review("--trust-author");
    assert!(trusted.contains("INTERNAL"), "{trusted}");
    let view = scene.view(&head);
    assert!(!format!("{view:?}").contains("INTERNAL"), "{view:#?}");
    assert_eq!(view.states(), ["failure", "success"]);
}

#[test]
fn a_force_push_holds_back_the_pull_request_that_is_stacked_on_it() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let review = |number: u64| {
        let event = json!({"pull_request": {"number": number}});
        succeeds(&mut in_actions(&scene, &model, &event));
    };
    open(&scene, &[("a.py", "BAD\n")]);
    scene.local().git("checkout -q -b upper");
    let upper = scene.local().commit(&[("b.py", "fine\n")]);
    scene.forge.sync(scene.name, 2, "upper");
    scene.edit(2, |pull| pull.target = "topic".into());
    review(1);
    review(2);
    assert_eq!(scene.view(&upper).states(), ["success", "success"]);

    scene.local().git("checkout -q -B topic main");
    scene.local().commit(&[("c.py", "fine\n")]);
    scene.push();
    review(1);
    assert_eq!(scene.view(&upper).states(), ["pending", "pending"]);
    review(2);
    assert_eq!(scene.view(&upper).states(), ["success", "failure"]);
}

#[test]
fn a_description_that_is_edited_during_the_review_is_judged_too() {
    let scene = Arc::new(FakeScene::github());
    let head = open(&*scene, &[("a.py", "fine\n")]);
    let edited = scene.clone();
    let model = FakeModel::start(move |request| {
        edited.edit(1, |pull| pull.description = "Not fine at all.".into());
        let has_seen_it = request.question().contains("Not fine at all.");
        scripted(request, has_seen_it.then_some("fine"))
    });

    succeeds(&mut publish(&*scene, &model, ""));

    assert_eq!(scene.view(&head).states(), ["failure", "success"]);
}

#[test]
fn a_run_that_cannot_begin_leaves_no_outdated_pass() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let head = open(&scene, &[("a.py", "fine\n")]);
    succeeds(&mut publish(&scene, &model, ""));
    scene.local().write("../broken.toml", "criteria = [");
    let fail = || run(&mut publish(&scene, &model, "--settings ../broken.toml"));

    fail().refuses("broken.toml");
    assert_eq!(scene.view(&head).states(), ["success", "success"]);

    scene.edit(1, |pull| pull.description = "Edited.".into());
    fail().refuses("broken.toml");
    assert_eq!(scene.view(&head).states(), ["error", "error"]);
}

#[test]
fn a_shared_commit_waits_for_a_pull_request_whose_settings_have_changed() {
    let scene = FakeScene::github();
    let model = FakeModel::flagging("WRONG");
    let review = |number: u64| {
        let event = json!({"pull_request": {"number": number}});
        succeeds(&mut in_actions(&scene, &model, &event));
    };
    let head = open(&scene, &[("a.py", "ODD\n")]);
    scene.local().git("branch twin");
    scene.forge.sync(scene.name, 2, "twin");
    review(1);
    review(2);
    assert_eq!(scene.view(&head).states(), ["success", "success"]);

    forbid_odd_on_main(&scene);
    scene.local().commit(&[("a.py", "fine\n")]);
    scene.push();
    review(1);
    assert_eq!(scene.view(&head).states(), ["pending", "pending"]);
    review(2);
    assert_eq!(scene.view(&head).states(), ["success", "failure"]);
}

fn forbid_odd_on_main(scene: &FakeScene) {
    scene.local().git("checkout -q main");
    scene
        .local()
        .commit(&[("aicr.toml", &SETTINGS.replace("BAD", "ODD"))]);
    scene.local().git("checkout -q topic");
}

/// Overlooks everything, and does `meanwhile` before its first answer.
fn slow_model(meanwhile: impl Fn() + Send + Sync + 'static) -> FakeModel {
    let first_call = Once::new();
    FakeModel::start(move |request| {
        first_call.call_once(&meanwhile);
        scripted(request, None)
    })
}

#[test]
fn settings_that_change_during_the_review_are_used() {
    let scene = Arc::new(FakeScene::github());
    let head = open(&*scene, &[("a.py", "ODD\n")]);
    let same_scene = scene.clone();
    let model = slow_model(move || forbid_odd_on_main(&same_scene));

    succeeds(&mut publish(&*scene, &model, ""));

    assert_eq!(scene.view(&head).states(), ["success", "failure"]);
}

#[test]
fn a_slow_run_does_not_overwrite_what_a_quicker_one_found() {
    let scene = Arc::new(FakeScene::github());
    let head = open(&*scene, &[("a.py", "WRONG\n")]);
    let same_scene = scene.clone();
    let model = slow_model(move || {
        let keener = FakeModel::flagging("WRONG");
        succeeds(&mut publish(&*same_scene, &keener, "--no-cache"));
    });

    succeeds(&mut publish(&*scene, &model, "--no-cache"));

    assert_eq!(scene.view(&head).states(), ["failure", "success"]);
}

#[test]
fn a_renamed_file_is_not_taken_for_a_mended_one() {
    let scene = FakeScene::github();
    open(&scene, &[("a.py", "WRONG\n")]);
    succeeds(&mut publish(&scene, &FakeModel::flagging("WRONG"), ""));
    scene.local().git("mv a.py b.py");
    let head = scene.local().commit(&[]);
    scene.push();

    succeeds(&mut publish(&scene, &FakeModel::flagging("NOTHING"), ""));

    assert_eq!(scene.view(&head).places("withdrawn"), ["a.py:1"]);
}

#[test]
fn the_memo_is_written_before_the_verdicts_and_its_failure_holds_none_back() {
    let scene = FakeScene::github();
    let head = open(&scene, &[("a.py", "fine\n")]);
    let is_summary = |request: &Logged| request.body["body"].to_string().contains("aicr:summary");
    scene
        .forge
        .set_faults(move |request| is_summary(request).then(|| Fault::Refuse(422, vec![])));

    run(&mut publish(&scene, &FakeModel::flagging("WRONG"), "")).refuses("could not publish");

    assert_eq!(scene.view(&head).states(), ["success", "success"]);
    let requests = scene.forge.take_requests();
    let summary = requests.iter().position(is_summary).unwrap();
    let verdict = requests
        .iter()
        .position(|it| it.body["state"] == "success")
        .unwrap();
    assert!(summary < verdict, "{requests:#?}");
}
