//! Publishing under limits and faults, and in GitHub Actions.

use aicr_testkit::forge::{ACTIONS_TOKEN, FakeScene, Fault, READ_TOKEN, Scene};
use aicr_testkit::mcp::{self, FakeMcp, Protocol};
use aicr_testkit::model::{Answer, FakeModel, scripted};
use serde_json::{Value, json};

use crate::conformance::{open, publish, succeeds};
use crate::support::*;

fn in_actions(
    scene: &FakeScene,
    model: &FakeModel,
    event: Value,
    token: &str,
) -> std::process::Command {
    scene.local().write("../home/event.json", event.to_string());
    let mut command = aicr(scene.local(), "review --pr event");
    command
        .current_dir(scene.local().home())
        .envs(model.variables())
        .env("GITHUB_SERVER_URL", scene.forge.server.url());
    command.envs([
        ("GITHUB_EVENT_PATH", "event.json"),
        ("GITHUB_REPOSITORY", scene.name),
        ("GITHUB_TOKEN", token),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
    ]);
    command
}

#[test]
fn an_action_reviews_the_true_head_within_the_request_budget() {
    let (scene, model) = (FakeScene::github(), FakeModel::flagging("BAD"));
    open(&scene, &[("a.py", "BAD\n")]);
    for files in [3, 200] {
        (0..files).for_each(|n| {
            scene.local().write(
                &format!("{n}.py"),
                if n + 1 == files { "BAD\n" } else { "x\n" },
            )
        });
        let head = scene.local().commit(&[("2.py", "BAD\n"), ("old.txt", "")]);
        scene.push();
        succeeds(&mut in_actions(
            &scene,
            &model,
            json!({"action": "synchronize", "pull_request": {"number": 1}}),
            ACTIONS_TOKEN,
        ));
        let requests = scene
            .forge
            .take_requests()
            .into_iter()
            .filter(|request| request.path.starts_with("/api/"))
            .count();
        assert!(requests <= 12 + 2 * 2, "{requests}");
        assert_eq!(
            (
                scene.view(&head).states(),
                scene.view(&head).marked("summary").len()
            ),
            (vec!["failure"; 2], 1)
        );
    }
}

#[test]
fn a_merge_queue_commit_gets_checks_and_no_comments() {
    let (scene, model) = (FakeScene::github(), FakeModel::flagging("WRONG"));
    open(&scene, &[("a.py", "BAD\n")]);
    let (base, queued) = (
        scene.local().git("rev-parse main"),
        scene.local().commit(&[]),
    );
    let group = json!({"head_sha": queued, "head_ref": "refs/heads/gh-readonly-queue/main/pr-1-abc", "base_sha": base, "base_ref": "refs/heads/main"});
    succeeds(&mut in_actions(
        &scene,
        &model,
        json!({"action": "checks_requested", "merge_group": group}),
        ACTIONS_TOKEN,
    ));
    assert_eq!(
        (
            scene.view(&queued).states(),
            scene.view(&queued).comments.len()
        ),
        (vec!["success", "failure"], 0)
    );
    let asked = model.take().remove(0).request;
    assert!(
        asked.question().contains("| A change"),
        "its pull request's title"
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
    assert!(view.marked("summary")[0].body.contains("huge.py:1"));
}

#[test]
fn a_token_that_cannot_write_is_found_out_before_spending() {
    let (scene, model) = (FakeScene::github(), FakeModel::flagging("WRONG"));
    open(&scene, &[("a,b.py", "BAD\n")]);
    run(publish(&scene, &model, "").env("GITHUB_TOKEN", READ_TOKEN)).refuses("nothing was spent");
    assert!(model.take().is_empty());
    let run = run(&mut in_actions(
        &scene,
        &model,
        json!({"pull_request": {"number": 1}}),
        READ_TOKEN,
    ));
    assert!(
        run.code == 1
            && run
                .err
                .contains("::error file=a%2Cb.py,line=1,endLine=1,title=Pattern::No BAD."),
        "{}",
        run.err
    );
    assert!(
        std::fs::read_to_string(scene.local().home().join("summary.md"))
            .unwrap()
            .contains("1 of 2 checks failed")
    );
}

#[test]
fn a_shared_commit_shows_the_worse_verdict() {
    let (scene, model) = (FakeScene::github(), FakeModel::flagging("WRONG"));
    open(&scene, &[("a.py", "BAD\n")]);
    scene.local().git("branch stacked");
    let head = scene.local().commit(&[("b.py", "fine\n")]);
    scene.push();
    scene.forge.sync(scene.name, 2, "topic");
    scene.edit(2, |pull| pull.target = "stacked".into());
    let second = || {
        succeeds(&mut in_actions(
            &scene,
            &model,
            json!({"pull_request": {"number": 2}}),
            ACTIONS_TOKEN,
        ))
    };
    second();
    assert_eq!(scene.view(&head).states(), ["success", "success"]);
    succeeds(&mut publish(&scene, &model, ""));
    second();
    assert_eq!(scene.view(&head).states(), ["success", "failure"]);
    scene.set_open(false);
    second();
    assert_eq!(scene.view(&head).states(), ["success", "success"]);
}

#[test]
fn limits_are_waited_out_and_scarce_writes_go_to_verdicts() {
    let (scene, model) = (FakeScene::github(), FakeModel::flagging("WRONG"));
    let head = open(&scene, &[("a.py", "BAD\n")]);
    let criteria: Vec<Value> = (1..=120)
        .map(|id| json!({"id": id, "title": "t", "description": "d", "pattern": "x", "enabled": true}))
        .collect();
    scene.local().write(
        "../many.json",
        json!({"space_path": "acme", "criteria": criteria}).to_string(),
    );
    let mut seen = 0;
    scene.forge.set_faults(move |request| {
        seen += usize::from(request.is_write());
        (request.is_write() && seen % 50 == 0).then(|| {
            Fault::Refuse(
                if seen == 50 { 403 } else { 429 },
                vec![("retry-after", "0")],
            )
        })
    });
    succeeds(&mut publish(&scene, &model, "--settings ../many.json"));
    assert_eq!(scene.view(&head).states(), ["success"; 120]);
    assert_eq!(
        scene
            .forge
            .take_requests()
            .iter()
            .filter(|request| request.body["state"] == "pending")
            .count(),
        1
    );
}

#[test]
fn a_token_goes_to_its_host_alone() {
    let (scene, elsewhere, model) = (
        FakeScene::github(),
        FakeScene::github(),
        FakeModel::flagging("WRONG"),
    );
    open(&scene, &[("a.py", "fine\n")]);
    succeeds(&mut publish(&scene, &model, ""));
    assert!(
        !scene
            .local()
            .command("grep")
            .args(["-r", "bot-token\\|Basic"])
            .arg(scene.local().home())
            .status()
            .unwrap()
            .success()
    );
    let location = &*format!(
        "{}/acme/api.git/info/refs?service=git-upload-pack",
        elsewhere.forge.server.url()
    )
    .leak();
    for redirected in ["/api/", ".git/"] {
        scene.forge.set_faults(move |request| {
            request
                .path
                .contains(redirected)
                .then(|| Fault::Refuse(302, vec![("location", location)]))
        });
        run(&mut publish(&scene, &model, "")).refuses("302");
    }
    assert!(elsewhere.forge.take_requests().is_empty());
    run(aicr(scene.local(), "review --pr http://forge.invalid/a/b/pull/1").envs(scene.variables()))
        .refuses("needs https");
}

#[test]
fn outsiders_get_no_mcp_tools_and_the_public_no_text_from_them() {
    let mcp = FakeMcp::start(Protocol::Stateless, &[("get", true)], |_, _| {
        Some("INTERNAL".into())
    });
    let model = FakeModel::start(|request| {
        match (
            request.tools.len(),
            request.tool_results().as_slice(),
            scripted(request, Some("WRONG")),
        ) {
            (5, [], _) => Answer::tool("ops__get", json!({})),
            (_, [_], Answer::Text(answer)) => Answer::Text(
                answer
                    .replace("flagged", "INTERNAL")
                    .replace("scripted", "INTERNAL"),
            ),
            (.., answer) => answer,
        }
    });
    let scene = FakeScene::github();
    let head = open(&scene, &[("a.py", "WRONG\n")]);
    scene
        .forge
        .repositories()
        .get_mut(scene.name)
        .unwrap()
        .is_public = true;
    scene.edit(1, |pull| {
        (pull.is_from_fork, pull.author) = (true, "visitor".into())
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
        succeeds(
            publish(&scene, &model, &format!("--settings ../mcp.toml {args}")).env("T", mcp::TOKEN),
        )
    };
    assert!(review("").contains("MCP tools are withheld") && mcp.calls().is_empty());
    assert!(review("--trust-author").contains("INTERNAL"));
    assert!(
        !format!("{:?}", scene.view(&head)).contains("INTERNAL")
            && scene.view(&head).states() == ["failure", "success"]
    );
}
