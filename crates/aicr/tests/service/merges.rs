//! What reached a branch.

use aicr_testkit::eventually;
use aicr_testkit::forge::{FakeScene, Pull, Scene};
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::database::Database;
use crate::stage::{Stage, a_merge_while_the_service_is_down};
use crate::steps::{assert_contains, each};

fn merge(stage: &Stage, number: u64) {
    stage.scene.edit(number, Pull::merge);
    stage
        .scene
        .forge
        .announce(stage.scene.name, number, "closed");
    stage.node.wait_until_idle();
}

#[track_caller]
fn merges(stage: &Stage, query: &str) -> Value {
    stage
        .api
        .get(&format!("merges?space_path=acme&{query}"))
        .ok()
}

/// Pull request 1 bypassed `Pattern` and failed `Judged`, 2 had a finding dismissed, and 3 passed.
fn three_merges() -> Stage {
    let stage = Stage::github();
    stage.review(1, &[("a.py", "BAD\nWRONG\n")]);
    stage.bypass_the_pattern();
    stage.review(2, &[("b.py", "BAD\n")]);
    stage.dismiss_all(2, "=1+1, \"or so\";@x");
    stage.review(3, &[("c.py", "fine\n")]);
    stage.scene.edit(3, |pull| pull.title = "-2+3".to_owned());
    for number in 1..=3 {
        merge(&stage, number);
    }
    stage
}

#[test]
fn each_merge_says_what_held_and_can_be_filtered() {
    let stage = three_merges();
    let all = merges(&stage, "");
    assert_eq!(each(&all, "number"), [3, 2, 1]);
    assert_eq!(each(&all[2]["criteria"], "outcome"), ["bypassed", "failed"]);
    assert_eq!(all[2]["criteria"][0]["bypass"]["reason"], "known");
    assert_eq!(all[1]["criteria"][0]["dismissed"][0]["place"], "b.py:1");

    for (query, numbers) in [
        ("outcome=failed", vec![1]),
        ("criterion_id=1&outcome=failed", vec![]),
        ("criterion_id=2&outcome=passed", vec![3, 2]),
        ("criterion_id=2&limit=1&page=2", vec![2]),
        ("repo_path=acme/pay/api&since=1d", vec![3, 2, 1]),
        ("repo_path=acme/pay/ap", vec![]),
        ("until=2020-01-01", vec![]),
    ] {
        assert_eq!(each(&merges(&stage, query), "number"), numbers, "{query}");
    }
    for query in [
        "outcome=faild",
        "since=yesterday",
        "repo_path=other/api",
        "since=1d&until=2d",
    ] {
        let reply = stage.api.get(&format!("merges?space_path=acme&{query}"));
        assert_eq!(reply.status, 400, "{query}");
    }

    let pages = stage.node.pages(ADMIN_KEY);
    let page = pages.get("/merges?space_path=acme&outcome=bypassed").text;
    assert_contains(&page, "Bypassed by admin: known");
}

#[test]
fn the_csv_has_a_line_for_each_criterion_and_holds_no_formula() {
    let stage = three_merges();
    let csv = stage.api.get("merges?space_path=acme&format=csv").text;
    assert_eq!(csv.lines().count(), 1 + 3 * 2);
    assert_contains(&csv, r#","3","'-2+3","author","main","#);
    assert_contains(&csv, r#""b.py:1 by admin: =1+1, ""or so"";'@x""#);
    assert_contains(&csv, r#""admin","known","#);

    let pages = stage.node.pages(ADMIN_KEY);
    assert_eq!(pages.get("/merges?space_path=acme&format=csv").text, csv);
}

#[test]
fn a_long_csv_has_each_merge_once_even_if_all_have_one_time() {
    let stage = three_merges();
    Database::of(&stage.node, stage.database.as_ref()).run(
        "WITH RECURSIVE copies(n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM copies WHERE n < 1209)
         INSERT INTO merges (repo_id, number, account, repo_key, merged, body)
         SELECT repo_id, n, account, repo_key, merged, replace(body, '\"number\":3', '\"number\":' || n)
         FROM copies, merges WHERE number = 3",
    );
    let csv = stage.api.get("merges?space_path=acme&format=csv").text;
    let distinct: std::collections::BTreeSet<&str> = csv.lines().collect();
    assert_eq!([csv.lines().count(), distinct.len()], [1 + 1_203 * 2; 2]);
}

#[test]
fn merges_outlive_their_pull_requests() {
    let mut stage = three_merges();
    let before = merges(&stage, "");
    let database = Database::of(&stage.node, stage.database.as_ref());
    database.run("UPDATE runs SET started = 1; UPDATE pulls SET updated = 1");
    stage.node.restart();
    eventually(
        || database.number("SELECT COUNT(*) FROM pulls"),
        |left| *left == 0,
    );
    assert_eq!(merges(&stage, ""), before);
}

#[test]
fn a_review_that_ends_after_the_merge_does_not_count_for_it() {
    let stage = Stage::github();
    let head = stage.before_the_model_answers(|| {
        let head = stage.open("fine\n");
        stage.wait_for_checks(&head, ["pending", "pending"]);
        stage.scene.edit(1, Pull::merge);
        head
    });
    stage.expect_checks(&head, ["success", "success"]);
    let held = &merges(&stage, "outcome=never_judged")[0]["criteria"];
    assert_eq!(each(held, "title"), ["Pattern", "Judged"]);
}

#[test]
fn what_held_is_recorded_even_if_the_branch_moves_before_the_forge_tells_of_the_merge() {
    let stage = Stage::github();
    let head = stage.open("BAD\n");
    stage.expect_checks(&head, ["success", "failure"]);
    stage.scene.local().git("update-ref refs/heads/main topic");
    stage.scene.forge.announce_push(stage.scene.name, "main");
    stage.node.wait_until_idle();
    merge(&stage, 1);
    let held = &merges(&stage, "")[0]["criteria"];
    assert_eq!(each(held, "outcome"), ["failed", "passed"]);
}

#[test]
fn many_merges_with_no_webhook_are_all_found_but_none_from_before_onboarding() {
    let stage = Stage::on(FakeScene::github(), "--sweep-seconds 1");
    stage.scene.local().commit(&[("a.py", "fine\n")]);
    let forge = &stage.scene.forge;
    forge.sync(stage.scene.name, 1, "topic");
    let mut repositories = forge.repositories();
    let pulls = &mut repositories.get_mut(stage.scene.name).unwrap().pulls;
    for number in 2..=9 {
        let mut pull = Pull::new("topic");
        pull.head.clone_from(&pulls[&1].head);
        pull.base.clone_from(&pulls[&1].base);
        pull.merge();
        if number == 2 {
            pull.merged_at = Some(1_700_000_000_000);
        }
        pulls.insert(number, pull);
    }
    drop(repositories);
    eventually(
        || each(&merges(&stage, ""), "number"),
        |found| found.len() == 7,
    );
    stage.node.wait_until_idle();
    assert!(!each(&merges(&stage, ""), "number").contains(&json!(2)));
}

#[test]
fn a_merge_while_the_service_is_down_leaves_no_hole_on_github() {
    a_merge_while_the_service_is_down(FakeScene::github(), |_| ());
}

#[test]
fn a_merge_while_the_service_is_down_leaves_no_hole_on_harness_code() {
    a_merge_while_the_service_is_down(FakeScene::harness(false), |_| ());
}
