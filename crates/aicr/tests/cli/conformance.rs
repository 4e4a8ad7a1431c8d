//! What every forge must show, asserted on what is read back.

use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use aicr_testkit::forge::Scene;
use aicr_testkit::model::{Answer, FakeModel, Prompt, scripted};
use serde_json::json;

use crate::support::*;

macro_rules! suite {
    ($name:ident, $scene:expr) => {
        mod $name {
            $crate::conformance::suite!(
                @each $scene,
                at_its_first_review,
                through_later_pushes,
                with_equal_and_edited_lines,
                with_findings_in_awkward_places,
                with_a_flood_of_findings,
                with_settings_from_the_base,
                with_no_cache,
                when_the_head_moves,
                when_it_is_stopped
            );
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

const WITH_LINK: &str = "--results-url https://review.example.com/1";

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

pub fn at_its_first_review(scene: &dyn Scene) {
    let model = FakeModel::flagging("WRONG");
    let head = open(scene, &[("a.py", "BAD\nfine\nWRONG\n")]);
    scene.comment_as("visitor", "Mine.\n\n<!-- aicr:summary -->");
    let untouched = scene.view(&head);
    let preview = succeeds(&mut publish(scene, &model, "--dry-run"));
    assert_contains(&preview, "would set check aicr_Judged_2 to failure");
    assert_eq!(scene.view(&head), untouched);

    succeeds(&mut publish(scene, &model, WITH_LINK));
    let view = scene.view(&head);
    assert_eq!(view.states(), ["failure", "failure"]);
    assert_eq!(view.places("finding"), ["a.py:1", "a.py:3"]);
    let status = view.marked("status")[0];
    assert_starts_with(&status.body, "✅ AI Code Review complete · Risk: MEDIUM");
    let summary = view.marked("summary")[0];
    assert_contains(&summary.body, "2 of 2 checks failed");
    assert!(!summary.is_unresolved, "the summary holds up the merge");
    assert_eq!(view.comments[0], untouched.comments[0], "the visitor's");
    assert_eq!(view.comments.len(), 5, "{:#?}", view.comments);

    succeeds(&mut publish(scene, &model, WITH_LINK));
    assert_eq!(scene.view(&head), view, "after a second run");
}

pub fn through_later_pushes(scene: &dyn Scene) {
    const COMMENTS: usize = 4;
    let model = FakeModel::flagging("WRONG");
    let review = |head: String| {
        succeeds(&mut publish(scene, &model, WITH_LINK));
        scene.view(&head)
    };
    review(open(scene, &[("a.py", "BAD\nfine\nWRONG\n")]));

    let moved = review(push(scene, &[("a.py", "moved down\nBAD\nfine\nWRONG\n")]));
    assert_eq!(moved.states(), ["failure", "failure"]);
    assert_eq!(moved.comments.len(), COMMENTS, "{:#?}", moved.comments);

    let mended = review(push(scene, &[("a.py", "moved down\nBAD\nfine\nright\n")]));
    assert_eq!(mended.states(), ["success", "failure"]);
    assert_eq!(mended.places("fixed"), ["a.py:3"]);
    assert_eq!(mended.places("finding"), ["a.py:1"]);

    scene.local().git("reset -q --hard main");
    let head = push(scene, &[("a.py", "WRONG\n")]);
    scene.set_open(false);
    run(&mut publish(scene, &model, "")).refuses("is closed");
    scene.set_open(true);
    let forced = review(head);
    assert_eq!(forced.states(), ["failure", "success"]);
    assert_eq!(forced.places("fixed"), ["a.py:1"]);
    assert_eq!(forced.places("finding"), ["a.py:3"]);

    // With no verdict, a finding is not called fixed.
    let head = push(scene, &[("a.py", "unknown\n")]);
    succeeds(publish(scene, &model, "").env_remove("ANTHROPIC_API_KEY"));
    let unjudged = scene.view(&head);
    assert_eq!(unjudged.states(), ["error", "success"]);
    assert_eq!(unjudged.places("finding"), ["a.py:3"]);
    assert_eq!(
        unjudged.comments.len(),
        COMMENTS,
        "{:#?}",
        unjudged.comments
    );
}

pub fn with_equal_and_edited_lines(scene: &dyn Scene) {
    let model = FakeModel::flagging("NOTHING");
    let file = |tenth: &str, fiftieth: &str| {
        lines(60)
            .replace("line 10", tenth)
            .replace("line 50", fiftieth)
    };
    let review = |head: String| {
        succeeds(&mut publish(scene, &model, "--no-cache"));
        scene.view(&head)
    };
    review(open(scene, &[("a.py", &file("BAD", "BAD"))]));

    for fiftieth in ["BAD", "BAD  # for now"] {
        let view = review(push(scene, &[("a.py", &file("mended", fiftieth))]));
        assert_eq!(view.places("fixed"), ["a.py:10"], "{fiftieth}");
        assert_eq!(view.places("finding"), ["a.py:50"], "{fiftieth}");
    }
}

/// Finds fault with a removed line, added lines, an unchanged one, a range that reaches beyond the
/// diff, and the file as a whole.
fn model_with_awkward_findings() -> FakeModel {
    let quotes_and_lines = [
        ("line 20", -20),
        ("new\nnewer", 20),
        ("line 15", 15),
        ("newer\nline 21\nline 22\nline 23\nline 24", 21),
        ("", 0),
    ];
    let findings = quotes_and_lines.map(|(quote, line)| {
        json!({
            "criterion": JUDGED, "path": "old.txt", "line": line, "quote": quote,
            "message": format!("At {line} @owner."), "replacement": "fix",
        })
    });
    FakeModel::start(move |request| {
        let prompt = Prompt::read(request);
        if prompt.is_verifying {
            return scripted(request, None);
        }
        let mut answer = prompt.answer(findings.to_vec());
        answer["labels"] = json!(["BUG", "invented"]);
        Answer::json(answer)
    })
}

pub fn with_findings_in_awkward_places(scene: &dyn Scene) {
    let model = model_with_awkward_findings();
    let changed = lines(40).replace("line 20", "new\nnewer");
    let head = open(scene, &[("old.txt", &changed)]);

    succeeds(&mut publish(scene, &model, "--apply-suggestions"));

    let view = scene.view(&head);
    assert_eq!(view.places("finding"), ["old.txt:-20", "old.txt:21"]);
    let summary = &view.marked("summary")[0].body;
    for place in ["`old.txt:15`", "`old.txt:21-25`", "`old.txt`"] {
        assert_contains(summary, place);
    }
    assert_contains(summary, "reviewers:** owner (wrote");
    assert_contains(summary, "labels:** `bug`");
    for comment in &view.comments {
        assert_lacks(&comment.body, "@owner");
    }
    assert_eq!(view.labels, ["bug"]);
    assert_eq!(view.reviewers, ["owner"]);
    let asked = model.take().remove(0).request;
    assert_contains(asked.question(), "| A change");
    assert_contains(asked.question(), "\"docs\"");
}

pub fn with_a_flood_of_findings(scene: &dyn Scene) {
    let model = FakeModel::flagging("NOTHING");
    let head = open(scene, &[("a.py", &"BAD\n".repeat(500)), ("old.txt", "")]);
    for run in ["first", "second"] {
        succeeds(&mut publish(scene, &model, ""));
        let view = scene.view(&head);
        assert_eq!(view.places("finding").len(), 30, "after the {run} run");
        assert_eq!(view.comments.len(), 31, "after the {run} run");
        assert_contains(&view.marked("summary")[0].body, "500 findings");
        assert!(view.reviewers.is_empty(), "{:?}", view.reviewers);
    }
}

pub fn with_settings_from_the_base(scene: &dyn Scene) {
    let loosened = SETTINGS.replace("BAD", "NEVER");
    let model = FakeModel::flagging("NOTHING");
    let files = [
        ("aicr.toml", &*loosened),
        ("new.toml", &loosened),
        ("a.py", "BAD\n"),
    ];
    let head = open(scene, &files);
    let checkout = scene.local().path();
    let home = scene.local().home();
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
        let printed = succeeds(publish(scene, &model, args).current_dir(folder));
        assert!(
            printed.contains("it was reviewed by the base's"),
            "{args}: {printed}"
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
    let (asked, is_asked) = mpsc::channel();
    let (moved, has_moved) = mpsc::channel();
    let has_moved = Mutex::new(has_moved);
    let model = FakeModel::start(move |request| {
        asked.send(()).unwrap();
        has_moved.lock().unwrap().recv().unwrap_or_default();
        scripted(request, None)
    });
    let old = open(scene, &[("a.py", "BAD\n")]);
    let mut command = publish(scene, &model, WITH_LINK);
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    is_asked.recv_timeout(Duration::from_secs(60)).unwrap();
    let running = scene.view(&old);
    assert_eq!(running.states(), ["pending", "pending"]);
    assert_contains(&running.marked("status")[0].body, "in progress");

    let new = push(scene, &[("a.py", "fine\n")]);
    moved.send(()).unwrap();
    assert_eq!(child.unwrap().wait().unwrap().code(), Some(PASSED));

    let view = scene.view(&old);
    assert_eq!(view.states(), ["error", "error"]);
    assert_eq!(view.comments.len(), 1, "{:#?}", view.comments);
    assert_contains(&view.marked("status")[0].body, "superseded");
    assert_eq!(scene.view(&new).checks.len(), 0, "checks on the new head");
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
