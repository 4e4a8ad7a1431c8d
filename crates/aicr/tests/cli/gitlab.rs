//! What is particular to `review --pr` on GitLab.

use aicr_testkit::forge::{Ci, FakeScene, Fault, Scene, Trigger};
use aicr_testkit::model::{Answer, FakeModel, Prompt};
use serde_json::json;

use crate::conformance::{open, publish, succeeds};
use crate::support::*;

fn may_merge(scene: &FakeScene) -> bool {
    scene.with_repository(|project| project.has_succeeding_pipeline(1))
}

fn review(scene: &FakeScene) -> Run {
    run(&mut publish(scene, &FakeModel::flagging("WRONG"), ""))
}

#[test]
fn checks_go_to_the_pipeline_that_decides_whatever_commit_it_is_on() {
    use Trigger::*;
    for trigger in [Branch, MergeRequest, MergedResults, MergeTrain] {
        for (text, passes) in [("fine\n", true), ("WRONG\n", false)] {
            let scene = FakeScene::gitlab();
            scene.with_repository(|project| project.ci.trigger = Some(trigger));
            let head = open(&scene, &[("a.py", text)]);
            review(&scene).exits_with(PASSED);
            assert_eq!(scene.view(&head).checks.len(), 2, "{trigger:?}");
            assert_eq!(may_merge(&scene), passes, "{trigger:?}");
        }
    }
}

#[test]
fn a_pass_is_never_what_lets_a_merge_through_that_no_ci_has_seen() {
    let started = Some(Trigger::MergeRequest);
    let skipped = vec![("test", "skipped")];
    for (trigger, jobs) in [(None, vec![]), (started, vec![]), (started, skipped)] {
        let scene = FakeScene::gitlab();
        scene.with_repository(|project| project.ci = Ci { trigger, jobs });
        let head = open(&scene, &[("a.py", "fine\n")]);
        review(&scene).exits_with(PASSED);
        assert!(!may_merge(&scene), "{trigger:?}");
        assert_eq!(scene.view(&head).marked("summary").len(), 1);
    }
}

#[test]
fn with_no_pipeline_to_show_a_failure_the_exit_code_does() {
    let scene = FakeScene::gitlab();
    scene.with_repository(|project| project.ci.trigger = None);
    open(&scene, &[("a.py", "WRONG\n")]);
    let reviewed = review(&scene);
    reviewed.exits_with(FAILED);
    assert_contains(&reviewed.err, "no pipeline");
}

#[test]
fn an_error_fails_the_pipeline_and_is_read_back_as_one() {
    let scene = FakeScene::gitlab();
    let head = open(&scene, &[("a.py", "fine\n")]);
    let model = FakeModel::start(|_| Answer::error(401, "no"));
    run(&mut publish(&scene, &model, ""));
    assert_eq!(scene.view(&head).states(), ["error", "success"]);
    assert!(!may_merge(&scene));
    let preview = run(&mut publish(&scene, &model, "--dry-run"));
    assert_lacks(&preview.out, "would set check");
}

#[test]
fn a_job_that_takes_the_name_of_a_check_fails_the_pipeline() {
    let scene = FakeScene::gitlab();
    scene.with_repository(|project| {
        project.ci.jobs.push(("aicr_Judged_2", "success"));
    });
    open(&scene, &[("a.py", "WRONG\n")]);
    review(&scene).exits_with(PASSED);
    let failed = scene.with_repository(|project| project.failed_jobs(1));
    assert_starts_with(&failed[0], "aicr_cannot_report_in_pipeline");
    assert!(!may_merge(&scene));
}

#[test]
fn a_status_that_meets_a_lock_is_posted_again() {
    let scene = FakeScene::gitlab();
    let head = open(&scene, &[("a.py", "WRONG\n")]);
    let mut is_locked = false;
    scene.forge.set_faults(move |request| {
        let is_status = request.is_write() && request.path.contains("/statuses/");
        is_locked ^= is_status;
        (is_status && is_locked).then_some(Fault::Refuse(409, vec![]))
    });
    review(&scene).exits_with(PASSED);
    assert_eq!(scene.view(&head).states(), ["failure", "success"]);
}

#[test]
fn a_job_finds_its_merge_request_and_succeeds_only_with_a_pass() {
    let scene = FakeScene::gitlab();
    let head = open(&scene, &[("a.py", "BAD\n")]);
    let model = FakeModel::flagging("WRONG");
    let mut job = aicr(scene.local(), "review --pr event --format gitlab");
    job.envs(scene.variables())
        .envs(model.variables())
        .env("GITLAB_CI", "true")
        .env("CI_SERVER_URL", scene.identity().url);
    run(&mut job).refuses("this pipeline has no merge request");

    job.env("CI_MERGE_REQUEST_PROJECT_PATH", scene.name)
        .env("CI_MERGE_REQUEST_IID", "1");
    let reviewed = run(&mut job);
    reviewed.exits_with(FAILED);
    let report = reviewed.json();
    assert_eq!(
        report[0]["location"],
        json!({"path": "a.py", "lines": {"begin": 1}})
    );
    assert_eq!(scene.view(&head).states(), ["success", "failure"]);

    scene.local().commit(&[("a.py", "fine\n")]);
    scene.push();
    run(&mut job).exits_with(PASSED);
    // Reopening it starts no pipeline, so this one would stand.
    scene.set_open(false);
    run(&mut job).exits_with(NO_VERDICT);
    run(job.arg("--exit-zero")).exits_with(PASSED);
}

/// The fake fails on any note that has a line which starts with a command.
#[test]
fn no_text_becomes_a_quick_action_and_a_suggestion_counts_its_lines() {
    const ACTIONS: &str = "/merge\n/approve\r\n\r/close\n```\n/merge";
    let model = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        if prompt.is_verifying {
            return prompt.rule(|_| true);
        }
        let finding = |text: &str, replacement: &str| {
            let line = prompt.added.iter().find(|line| line.text == text);
            let mut finding = line.unwrap().finding(2);
            finding["message"] = json!(ACTIONS);
            finding["replacement"] = json!(replacement);
            finding
        };
        let mut two_lines = finding("one", "better");
        two_lines["quote"] = json!("one\ntwo");
        let mut answer = prompt.answer(vec![finding("/merge", ACTIONS), two_lines]);
        answer["overview"] = json!(ACTIONS);
        Answer::json(answer)
    });
    let scene = FakeScene::gitlab();
    let head = open(&scene, &[("a.py", "/merge\n\none\ntwo\n")]);
    scene.edit(1, |pull| pull.description = ACTIONS.to_owned());
    scene.comment_as("owner", &format!("/aicr bypass all {ACTIONS}"));
    succeeds(&mut publish(&scene, &model, ""));

    let view = scene.view(&head);
    assert_eq!(view.places("finding"), ["a.py:1", "a.py:4"]);
    assert_eq!([view.marked("summary").len(), view.answers().len()], [1, 1]);
    let mut findings = view.marked("finding").into_iter();
    assert!(findings.any(|it| it.body.contains("```suggestion:-1+0\nbetter\n```")));
}

#[test]
fn a_first_review_keeps_to_its_number_of_requests() {
    let scene = FakeScene::gitlab();
    // These take the most.
    scene.with_repository(|project| project.ci.trigger = Some(Trigger::MergedResults));
    open(&scene, &[("a.py", "BAD\nfine\nWRONG\n")]);
    review(&scene).exits_with(PASSED);
    let mut requests = scene.forge.take_requests();
    requests.retain(|request| request.path.starts_with("/api/"));
    let paths: Vec<_> = requests.iter().map(|request| &request.path).collect();
    // Two criteria, and two line comments.
    assert!(requests.len() <= 15 + 2 * 2 + 2, "{paths:#?}");
}

#[test]
fn the_summary_of_a_fork_says_that_it_has_no_checks_until_a_pipeline_runs_here() {
    let scene = FakeScene::gitlab();
    scene.with_repository(|project| project.ci.trigger = Some(Trigger::InFork));
    let head = open(&scene, &[("a.py", "WRONG\n")]);
    let summary = || scene.view(&head).marked("summary")[0].body.clone();
    review(&scene).exits_with(FAILED);
    assert_contains(&summary(), "No check shows these results");

    scene.with_repository(|project| {
        project.ci.trigger = Some(Trigger::MergeRequest);
        project.run_pipeline(1);
    });
    review(&scene).exits_with(PASSED);
    assert_lacks(&summary(), "No check shows");
    assert!(!may_merge(&scene));
}

#[test]
fn a_thread_is_resolved_with_its_fix_and_opens_again_with_its_finding() {
    for scene in [FakeScene::gitlab(), FakeScene::harness(false)] {
        open(&scene, &[("a.py", "fine\n")]);
        for (text, is_unresolved) in [("BAD\n", true), ("good\n", false), ("BAD\n", true)] {
            let head = scene.local().commit(&[("a.py", text)]);
            scene.push();
            review(&scene).exits_with(PASSED);
            let mut on_lines = scene.view(&head).comments;
            on_lines.retain(|comment| !comment.body.contains("aicr:summary"));
            assert_eq!(on_lines.len(), 1);
            assert_eq!(on_lines[0].is_unresolved, is_unresolved, "{text}");
        }
    }
}

#[test]
fn the_merged_results_of_an_earlier_head_do_not_get_the_checks_of_the_next() {
    let scene = FakeScene::gitlab();
    open(&scene, &[("a.py", "fine\n")]);
    scene.with_repository(|project| {
        project.ci.trigger = Some(Trigger::MergedResults);
        project.run_pipeline(1);
        project.ci.trigger = None;
    });
    scene.local().commit(&[("a.py", "WRONG\n")]);
    scene.push();
    review(&scene).exits_with(FAILED);
    let states = scene.with_repository(|project| project.states_by_pipeline());
    assert_eq!(states.concat().len(), 0);
}
