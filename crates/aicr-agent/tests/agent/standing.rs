//! A confirmed finding is lost only for a reason, even if the model overlooks it the next time.

use aicr_agent::Standing;
use aicr_results::Status::{Error, Failure, Success};

use crate::*;

const FIRST: [(&str, &str); 2] = [("a.py", "one\nBAD"), ("b.py", "two")];

async fn again(
    change: &Change,
    effective: &Effective,
    server: &FakeModel,
    earlier: &Standing,
) -> (Review, Standing) {
    let model = server.model();
    aicr_agent::review_again(change, effective, &options(&model, None), earlier).await
}

async fn confirmed(files: &[(&str, &str)], effective: &Effective) -> Standing {
    let server = FakeModel::flagging("BAD");
    let change = adding(files).await;
    let (_, standing) = again(&change, effective, &server, &Standing::default()).await;
    standing
}

/// Finds nothing by itself, and agrees with whatever it is asked about.
fn forgetful() -> FakeModel {
    judging(|prompt, _| {
        let findings = prompt.claims.iter().map(|claim| claim.line.finding(1));
        Answer::json(prompt.answer(findings.collect()))
    })
}

/// Finds nothing, and refutes everything.
fn lenient() -> FakeModel {
    FakeModel::start(|request| match Prompt::read(request) {
        prompt if prompt.is_verifying => prompt.rule(|_| false),
        prompt => Answer::json(prompt.answer(vec![])),
    })
}

#[tokio::test]
async fn a_finding_that_failed_does_not_become_a_note_by_another_throw() {
    let effective = settings(json!({"criteria": [{"fail_at": "medium"}]}));
    let milder = judging(|prompt, _| {
        let flagged = prompt.added.iter().filter(|line| line.text.contains("BAD"));
        let mut findings: Vec<Value> = flagged.map(|line| line.finding(1)).collect();
        for finding in &mut findings {
            finding["consequence"] = json!("slight");
        }
        Answer::json(prompt.answer(findings))
    });
    let earlier = confirmed(&[("a.py", "one\nvery BAD")], &effective).await;

    let unrelated = adding(&[("a.py", "one\nvery BAD"), ("b.py", "three")]).await;
    let (review, _) = again(&unrelated, &effective, &milder, &earlier).await;
    assert_eq!(statuses(&review), [Failure]);

    let edited = adding(&[("a.py", "one\nless BAD")]).await;
    let (review, _) = again(&edited, &effective, &milder, &earlier).await;
    assert_eq!(statuses(&review), [Success]);
}

#[tokio::test]
async fn with_nothing_changed_the_model_has_no_say() {
    // It flags the line in its first conversation only, and would refute it later.
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let server = FakeModel::start(move |request| {
        let prompt = Prompt::read(request);
        match calls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
            0 | 1 => scripted(request, Some("BAD")),
            _ if prompt.is_verifying => prompt.rule(|_| false),
            _ => Answer::json(prompt.answer(vec![])),
        }
    });
    let change = adding(&FIRST).await;
    let mut standing = Standing::default();
    for _ in 0..3 {
        let (review, next) = again(&change, &criteria(1), &server, &standing).await;
        assert_eq!(places(&review), ["a.py:2"]);
        standing = next;
    }
}

#[tokio::test]
async fn while_its_evidence_holds_only_a_refutation_ends_it() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let mut change = adding(&[FIRST[0], FIRST[1], ("README", "Words.")]).await;
    change.description = "Edited.".to_owned();
    let silent = FakeModel::flagging("NOTHING");
    let down = FakeModel::start(|_| Answer::error(401, "no"));

    for (server, expected) in [(silent, Failure), (down, Failure), (lenient(), Success)] {
        let (review, _) = again(&change, &criteria(1), &server, &earlier).await;
        assert_eq!(statuses(&review), [expected]);
    }
}

#[tokio::test]
async fn once_its_evidence_changed_the_model_is_asked_about_it() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let change = adding(&[("a.py", "new\none\nBAD"), ("b.py", "other")]).await;

    let (kept, _) = again(&change, &criteria(1), &forgetful(), &earlier).await;
    assert_eq!(places(&kept), ["a.py:3"]);
    let (ended, _) = again(&change, &criteria(1), &lenient(), &earlier).await;
    assert_eq!(statuses(&ended), [Success]);
}

#[tokio::test]
async fn it_outlasts_a_review_with_no_verdict() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let change = adding(&[FIRST[0], ("b.py", "other")]).await;
    let down = FakeModel::start(|_| Answer::error(401, "no"));

    let (review, earlier) = again(&change, &criteria(1), &down, &earlier).await;
    assert_eq!(statuses(&review), [Error]);
    let (review, _) = again(&change, &criteria(1), &forgetful(), &earlier).await;
    assert_eq!(places(&review), ["a.py:2"]);
}

#[tokio::test]
async fn it_ends_with_its_code_or_its_criterion() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let mended = adding(&[("a.py", "one\ngood"), FIRST[1]]).await;
    let reworded = settings(json!({"criteria": [{"description": "Other."}]}));

    for (change, effective) in [(mended, criteria(1)), (adding(&FIRST).await, reworded)] {
        let (review, _) = again(&change, &effective, &forgetful(), &earlier).await;
        assert_eq!(statuses(&review), [Success]);
    }
}

#[tokio::test]
async fn it_returns_when_a_fix_is_undone() {
    let effective = criteria(1);
    let earlier = confirmed(&FIRST, &effective).await;
    let mended = adding(&[("a.py", "one\ngood"), FIRST[1]]).await;
    let guarded = adding(&[("a.py", "guard\nBAD"), FIRST[1]]).await;

    for fix in [mended, guarded] {
        let (review, ended) = again(&fix, &effective, &lenient(), &earlier).await;
        assert_eq!(statuses(&review), [Success]);
        let (review, ended) = again(&fix, &effective, &forgetful(), &ended).await;
        assert_eq!(statuses(&review), [Success]);
        let silent = FakeModel::flagging("NOTHING");
        let (review, _) = again(&adding(&FIRST).await, &effective, &silent, &ended).await;
        assert_eq!(places(&review), ["a.py:2"]);
    }
}

#[tokio::test]
async fn findings_that_have_to_shrink_keep_every_check_red() {
    let flood: String = (0..300)
        .map(|number| format!("BAD {}\n", aicr_agent::digest(&number.to_string())))
        .collect();
    let files = [("a.py", flood.as_str()), ("z.rs", "BAD")];
    let effective = settings(json!({"criteria": [{"paths": ["*.py"]}, {"paths": ["*.rs"]}]}));
    let mut earlier = confirmed(&files, &effective).await;
    while json!(earlier).to_string().len() > 2_000 {
        assert!(earlier.shrink(), "it stayed at {earlier:#?}");
    }

    let silent = FakeModel::flagging("NOTHING");
    let (review, _) = again(&adding(&files).await, &effective, &silent, &earlier).await;
    assert_eq!(statuses(&review), [Failure, Failure]);
}

#[tokio::test]
async fn it_follows_its_code_into_another_file() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let renamed = [FIRST[1], ("c.py", FIRST[0].1)];
    let moved = [("a.py", "one"), ("c.py", "two\nBAD")];
    for files in [renamed, moved] {
        let (review, _) = again(&adding(&files).await, &criteria(1), &forgetful(), &earlier).await;
        assert_eq!(places(&review), ["c.py:2"]);
    }
}

#[tokio::test]
async fn it_outlasts_a_review_under_other_settings() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let change = adding(&FIRST).await;
    let silent = FakeModel::flagging("NOTHING");
    let other = settings(json!({"criteria": [{"description": "Other."}]}));

    let (_, earlier) = again(&change, &other, &silent, &earlier).await;
    let (review, _) = again(&change, &criteria(1), &silent, &earlier).await;
    assert_eq!(places(&review), ["a.py:2"]);
}

#[tokio::test]
async fn it_outlasts_a_push_that_makes_its_file_unreadable() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let garbled = adding(&[("a.py", "o\0n\0e\0\nB\0A\0D\0"), FIRST[1]]).await;
    let silent = FakeModel::flagging("NOTHING");

    let (review, earlier) = again(&garbled, &criteria(1), &silent, &earlier).await;
    assert_eq!(statuses(&review), [Error]);
    let (review, _) = again(&adding(&FIRST).await, &criteria(1), &silent, &earlier).await;
    assert_eq!(places(&review), ["a.py:2"]);
}

#[tokio::test]
async fn it_ends_when_the_base_leaves_its_file_out() {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&FIRST);
    let server = FakeModel::flagging("BAD");
    let change = change_of(&repo).await;
    let (_, earlier) = again(&change, &criteria(1), &server, &Standing::default()).await;

    repo.git("checkout -q main");
    repo.commit(&[(".gitattributes", "a.py linguist-generated\n")]);
    repo.git("rebase -q main topic");
    let (review, _) = again(&change_of(&repo).await, &criteria(1), &server, &earlier).await;
    assert_eq!(statuses(&review), [Success]);
}

/// Pull requests and databases hold findings in this form.
#[tokio::test]
async fn stored_findings_can_still_be_read() {
    let earlier: Standing = serde_json::from_str(include_str!("standing.json")).unwrap();
    let change = adding(&FIRST).await;
    let (review, _) = again(&change, &criteria(1), &forgetful(), &earlier).await;
    assert_eq!(places(&review), ["a.py:2"]);
}

#[tokio::test]
async fn it_stands_while_its_look_ups_cannot_be_replayed() {
    let repo = TestRepo::with_base(&[]);
    repo.commit(&[("a.py", "needs f\n")]);
    let change = change_of(&repo).await;
    let searching = FakeModel::start(aicr_testkit::model::undeclared);
    let (_, earlier) = again(&change, &criteria(1), &searching, &Standing::default()).await;

    std::fs::remove_dir_all(repo.path().join(".git/objects")).unwrap();
    let (review, _) = again(&change, &criteria(1), &lenient(), &earlier).await;
    assert_eq!(places(&review), ["a.py:1"]);
}

#[tokio::test]
async fn one_that_the_verifier_could_not_check_is_checked_by_the_next_review() {
    let earlier = confirmed(&FIRST, &criteria(1)).await;
    let mut change = adding(&FIRST).await;
    change.description = "Edited.".to_owned();
    let down = FakeModel::start(|_| Answer::error(401, "no"));
    let verifier_is_down = FakeModel::start(|request| match Prompt::read(request) {
        prompt if prompt.is_verifying => Answer::error(401, "no"),
        prompt => Answer::json(prompt.answer(vec![])),
    });

    for server in [down, verifier_is_down] {
        let (review, standing) = again(&change, &criteria(1), &server, &earlier).await;
        assert_eq!(statuses(&review), [Failure]);
        assert!(!review.is_complete(), "nothing would retry it");
        let (review, _) = again(&change, &criteria(1), &lenient(), &standing).await;
        assert_eq!(statuses(&review), [Success]);
    }
}

#[tokio::test]
async fn the_findings_of_a_bare_review_stand_until_they_are_refuted() {
    let change = adding(&[("a.py", "one\nBAD\ntwo\nBAD")]).await;
    let flagging = FakeModel::flagging("BAD");
    let (bare, _) = again(&change, &criteria(1), &flagging, &Standing::default()).await;
    let earlier = Standing::of_bare_review(&bare);

    let (kept, _) = again(&change, &criteria(1), &forgetful(), &earlier).await;
    assert_eq!(places(&kept), ["a.py:2", "a.py:4"]);
    let (_, after_refuting) = again(&change, &criteria(1), &lenient(), &earlier).await;
    let (review, _) = again(&change, &criteria(1), &forgetful(), &after_refuting).await;
    assert_eq!(statuses(&review), [Success]);
}
