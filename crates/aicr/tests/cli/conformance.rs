//! What every forge must show, asserted on what is read back.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use aicr_testkit::forge::Scene;
use aicr_testkit::model::{Answer, FakeModel, Prompt, scripted};
use serde_json::json;

use crate::support::*;

macro_rules! suite {
    ($name:ident, $scene:expr) => {
        mod $name {
            $crate::conformance::suite!(@each $scene, through_its_life, with_findings_in_awkward_places, with_a_flood_of_findings,
                with_settings_from_the_base, with_no_cache, when_the_head_moves, when_it_is_stopped);
        }
    };
    (@each $scene:expr, $($case:ident),*) => {$(
        #[test]
        fn $case() {
            $crate::conformance::$case(&$scene);
        }
    )*};
}
pub(crate) use suite;

fn lines(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

/// Opens a pull request with `files`, and gives its head. `owner` wrote the base.
pub fn open(scene: &dyn Scene, files: &[(&str, &str)]) -> String {
    scene.local().commit_as(
        "Owner <owner@example.com>",
        &[("aicr.toml", SETTINGS), ("old.txt", &lines(40))],
    );
    scene.local().git("checkout -q -b topic");
    let head = scene.local().commit(files);
    scene.open();
    head
}

fn push(scene: &dyn Scene, files: &[(&str, &str)]) -> String {
    let head = scene.local().commit(files);
    scene.push();
    head
}

/// From a folder that is no checkout.
pub fn publish(scene: &dyn Scene, model: &FakeModel, args: &str) -> Command {
    let mut command = aicr(
        scene.local(),
        format!("review --pr {} {args}", scene.pull_url()).trim(),
    );
    command
        .current_dir(scene.local().home())
        .envs(scene.variables())
        .envs(model.variables());
    command
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let run = run(command);
    assert_eq!(run.code, 0, "{}{}", run.out, run.err);
    run.out + &run.err
}

pub fn through_its_life(scene: &dyn Scene) {
    let model = FakeModel::flagging("WRONG");
    let review = || {
        succeeds(&mut publish(
            scene,
            &model,
            "--results-url https://review.example.com/1",
        ))
    };
    let head = open(scene, &[("a.py", "BAD\nfine\nWRONG\n")]);
    scene.comment_as("visitor", "Mine.\n\n<!-- aicr:summary -->");
    let untouched = scene.view(&head);
    assert!(
        succeeds(&mut publish(scene, &model, "--dry-run"))
            .contains("would set check aicr_Judged_2 to failure")
    );
    assert_eq!(scene.view(&head), untouched);

    review();
    let first = scene.view(&head);
    assert_eq!(
        (first.states(), first.places("finding")),
        (vec!["failure", "failure"], vec!["a.py:1", "a.py:3"])
    );
    assert!(
        first.marked("status")[0]
            .body
            .starts_with("✅ AI Code Review complete · Risk: MEDIUM")
    );
    assert!(
        first.marked("summary")[0]
            .body
            .contains("2 of 2 checks failed")
            && !first.marked("summary")[0].is_unresolved
    );
    assert_eq!(
        (&first.comments[0], first.comments.len()),
        (&untouched.comments[0], 5)
    );
    review();
    assert_eq!(scene.view(&head), first);

    let head = push(scene, &[("a.py", "moved down\nBAD\nfine\nWRONG\n")]);
    review();
    assert_eq!(
        (scene.view(&head).states(), scene.view(&head).comments.len()),
        (vec!["failure", "failure"], 5)
    );

    let head = push(scene, &[("a.py", "moved down\nBAD\nfine\nright\n")]);
    review();
    let fixed = scene.view(&head);
    assert_eq!(
        (
            fixed.states(),
            fixed.places("fixed"),
            fixed.places("finding")
        ),
        (vec!["success", "failure"], vec!["a.py:3"], vec!["a.py:1"])
    );

    scene.local().git("reset -q --hard main");
    let head = push(scene, &[("a.py", "WRONG\n")]);
    scene.set_open(false);
    run(&mut publish(scene, &model, "")).refuses("is closed");
    scene.set_open(true);
    review();
    let forced = scene.view(&head);
    assert_eq!(
        (
            forced.states(),
            forced.places("fixed"),
            forced.places("finding")
        ),
        (vec!["failure", "success"], vec!["a.py:1"], vec!["a.py:3"])
    );

    // With no verdict, a finding is not called fixed.
    let head = push(scene, &[("a.py", "unknown\n")]);
    succeeds(publish(scene, &model, "").env_remove("ANTHROPIC_API_KEY"));
    let unjudged = scene.view(&head);
    assert_eq!(
        (
            unjudged.states(),
            unjudged.places("finding"),
            unjudged.comments.len()
        ),
        (vec!["error", "success"], vec!["a.py:3"], 5)
    );
}

pub fn with_findings_in_awkward_places(scene: &dyn Scene) {
    let model = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        let places = [
            ("line 20", -20),
            ("new\nnewer", 20),
            ("line 15", 15),
            ("newer\nline 21\nline 22\nline 23\nline 24", 21),
            ("", 0),
        ];
        let finding = |(quote, line)| json!({"criterion": 2, "path": "old.txt", "line": line, "quote": quote, "message": format!("At {line} @owner."), "replacement": "fix"});
        let mut answer = prompt.answer(places.map(finding).to_vec());
        answer["labels"] = json!(["BUG", "invented"]);
        if prompt.is_verifying {
            scripted(request, None)
        } else {
            Answer::json(answer)
        }
    });
    let head = open(
        scene,
        &[("old.txt", &lines(40).replace("line 20", "new\nnewer"))],
    );
    succeeds(&mut publish(scene, &model, "--apply-suggestions"));
    let view = scene.view(&head);
    assert_eq!(view.places("finding"), ["old.txt:-20", "old.txt:21"]);
    let summary = &view.marked("summary")[0].body;
    assert!(
        [
            "`old.txt:15`",
            "`old.txt:21-25`",
            "`old.txt`",
            "reviewers:** owner (wrote",
            "labels:** `bug`"
        ]
        .iter()
        .all(|part| summary.contains(part)),
        "{summary}"
    );
    assert!(
        view.comments
            .iter()
            .all(|comment| !comment.body.contains("@owner"))
    );
    assert_eq!(
        (view.labels, view.reviewers),
        (vec!["bug".to_owned()], vec!["owner".to_owned()])
    );
    let asked = model.take().remove(0).request;
    assert!(asked.question().contains("| A change") && asked.question().contains("\"docs\""));
}

pub fn with_a_flood_of_findings(scene: &dyn Scene) {
    let (model, head) = (
        FakeModel::flagging("NOTHING"),
        open(scene, &[("a.py", &"BAD\n".repeat(500)), ("old.txt", "")]),
    );
    for _ in 0..2 {
        succeeds(&mut publish(scene, &model, ""));
        let view = scene.view(&head);
        assert_eq!(
            (view.places("finding").len(), view.comments.len()),
            (30, 31)
        );
        assert!(
            view.marked("summary")[0].body.contains("500 findings") && view.reviewers.is_empty()
        );
    }
}

pub fn with_settings_from_the_base(scene: &dyn Scene) {
    let loosened = SETTINGS.replace("BAD", "NEVER");
    let (model, head) = (
        FakeModel::flagging("NOTHING"),
        open(
            scene,
            &[
                ("aicr.toml", &loosened),
                ("new.toml", &loosened),
                ("a.py", "BAD\n"),
            ],
        ),
    );
    let (checkout, home) = (scene.local().path(), scene.local().home());
    scene.local().git(&format!(
        "remote add origin https://example.com/{}.git",
        scene.identity().repository
    ));
    let absolute = format!("--settings {}", checkout.join("aicr.toml").display());
    let cases = [
        (&checkout, ""),
        (&checkout, "--settings ./aicr.toml"),
        (&home, &absolute),
        (&home, "--settings ../repo/aicr.toml"),
        (&home, "--settings aicr.toml"),
    ];
    for (folder, args) in cases {
        assert!(
            succeeds(publish(scene, &model, args).current_dir(folder))
                .contains("it was reviewed by the base's"),
            "{args}"
        );
        assert_eq!(scene.view(&head).states(), ["success", "failure"]);
    }
    run(publish(scene, &model, "--settings new.toml").current_dir(checkout))
        .refuses("adds its own settings");
}

pub fn with_no_cache(scene: &dyn Scene) {
    let review = |model: &FakeModel| succeeds(&mut publish(scene, model, "--no-cache"));
    let head = open(scene, &[("a.py", "WRONG\n")]);
    review(&FakeModel::flagging("WRONG"));
    assert_eq!(scene.view(&head).states(), ["failure", "success"]);

    let overlooking = FakeModel::flagging("NOTHING");
    review(&overlooking);
    assert_eq!(scene.view(&head).states(), ["failure", "success"]);

    let head = push(scene, &[("README", "Words.\n")]);
    review(&overlooking);
    assert_eq!(scene.view(&head).states(), ["failure", "success"]);
    assert_eq!(scene.view(&head).places("finding"), ["a.py:1"]);

    let head = push(scene, &[("a.py", "right\n")]);
    review(&overlooking);
    assert_eq!(scene.view(&head).states(), ["success", "success"]);
    assert_eq!(scene.view(&head).places("fixed"), ["a.py:1"]);
}

pub fn when_the_head_moves(scene: &dyn Scene) {
    let ((asked, is_asked), (moved, has_moved)) = (mpsc::channel(), mpsc::channel());
    let has_moved = std::sync::Mutex::new(has_moved);
    let model = FakeModel::start(move |request| {
        asked.send(()).unwrap();
        has_moved.lock().unwrap().recv().unwrap_or_default();
        scripted(request, None)
    });
    let old = open(scene, &[("a.py", "BAD\n")]);
    let child = publish(scene, &model, "--results-url https://review.example.com/1")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    is_asked.recv_timeout(Duration::from_secs(60)).unwrap();
    let running = scene.view(&old);
    assert!(
        running.states() == ["pending", "pending"]
            && running.marked("status")[0].body.contains("in progress")
    );
    let new = push(scene, &[("a.py", "fine\n")]);
    moved.send(()).unwrap();
    assert!(child.unwrap().wait().unwrap().success());
    let view = scene.view(&old);
    assert_eq!(
        (
            view.states(),
            view.comments.len(),
            scene.view(&new).checks.len()
        ),
        (vec!["error", "error"], 1, 0)
    );
    assert!(view.marked("status")[0].body.contains("superseded"));
}

pub fn when_it_is_stopped(scene: &dyn Scene) {
    let (asked, is_asked) = mpsc::channel();
    let silent =
        FakeModel::start(move |_| asked.send(()).map_or(Answer::Dropped, |()| Answer::Hang));
    let head = open(scene, &[("a.py", "fine\n")]);
    for (signal, state) in [("INT", "error"), ("TERM", "error"), ("KILL", "pending")] {
        let mut child = publish(scene, &silent, "")
            .env("TMPDIR", scene.local().home())
            .spawn()
            .unwrap();
        is_asked.recv_timeout(Duration::from_secs(60)).unwrap();
        scene
            .local()
            .command("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert!(!child.wait().unwrap().success());
        assert_eq!(scene.view(&head).states(), [state; 2]);
    }
    // The next run ends what a killed one left, even under a name that is no longer used.
    scene
        .local()
        .write("../renamed.toml", SETTINGS.replace("Judged", "Renamed"));
    succeeds(&mut publish(
        scene,
        &FakeModel::flagging("NOTHING"),
        "--settings ../renamed.toml",
    ));
    assert_eq!(scene.view(&head).states(), ["error", "success", "success"]);
}
