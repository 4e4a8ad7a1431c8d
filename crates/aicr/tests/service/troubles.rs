//! The pages say only what is so.

use aicr_testkit::eventually;
use aicr_testkit::forge::{FakeScene, Fault, READ_TOKEN, Scene, TOKEN};
use aicr_testkit::model::{Answer, FakeModel, KEY};
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::pages::{RESULTS, assert_shows, between, follow, stage_with_a_failed_check, submit};
use crate::stage::{REPO, Stage};
use crate::steps::{assert_contains, assert_lacks, save_connector};

const REPOS: &str = "/repos?space_path=acme/pay";
const PULLS: &str = "/pulls?space_path=acme";

impl Stage {
    #[track_caller]
    fn expect_on(&self, page: &str, part: &str) -> String {
        let pages = self.node.pages(ADMIN_KEY);
        eventually(|| pages.get(page).text, |text| text.contains(part))
    }

    fn test(&self, connector: &str) -> Value {
        let route = format!("connectors/{connector}/test?space_path=acme");
        self.api.post(&route, Value::Null).ok()
    }

    fn save_forge(&self, token: &str, pattern: &str) {
        let identity = self.scene.identity();
        let allowed = json!([{"pattern": pattern, "space_path": "acme"}]);
        let spec = json!({"type": identity.kind, "url": identity.url, "repositories": allowed});
        save_connector(&self.api, "acme/forge", spec, json!({"token": token}));
    }

    fn refuse(&self, status: u16, only_writes: bool) {
        self.scene.forge.set_faults(move |request| {
            (request.is_write() || !only_writes).then_some(Fault::Refuse(status, vec![]))
        });
    }
}

#[test]
fn a_forge_connectors_test_asks_each_time_and_tries_every_right() {
    for scene in [
        FakeScene::github(),
        FakeScene::gitlab(),
        FakeScene::harness(false),
        FakeScene::github_app(),
    ] {
        let stage = Stage::on(scene, "");
        let hooks = stage.scene.forge.hooks(stage.scene.name).len();
        assert_contains(&stage.test("forge").to_string(), "has every right");
        assert_eq!(stage.scene.forge.hooks(stage.scene.name).len(), hooks);

        stage.refuse(401, false);
        assert_eq!(stage.test("forge")["works"], false);
        stage.scene.forge.set_faults(|_| None);
        stage.save_forge(READ_TOKEN, "*");
        let trial = stage.test("forge");
        assert_eq!(trial["works"], false);
        assert_contains(
            &trial.to_string(),
            "may not set checks, or comment on pull requests, or manage webhooks",
        );
    }
}

#[test]
fn before_onboarding_it_tries_a_repository_that_it_allows_or_says_that_it_could_not() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    assert_eq!(stage.test("forge")["has_warning"], true);
    stage.save_forge(TOKEN, "acme/*");
    assert_contains(&stage.test("forge").to_string(), "needs on `acme/api`");
}

#[test]
fn a_model_connectors_test_is_a_review() {
    let stage = Stage::github();
    assert_contains(&stage.test("default").to_string(), "use a stronger model");
    stage.set_answer(Some(Answer::Text("OK.".into())));
    assert_eq!(stage.test("default")["works"], false);

    let model = FakeModel::flagging("email");
    let spec = json!({"type": "model", "model": "anthropic/x", "base_url": model.server.url()});
    save_connector(
        &stage.api,
        "acme/good",
        spec,
        json!({"ANTHROPIC_API_KEY": KEY}),
    );
    let trial = stage.test("good");
    assert_eq!([&trial["works"], &trial["has_warning"]], [true, false]);
}

#[test]
fn a_repository_says_why_it_is_not_reviewed_until_it_is_again() {
    let stage = Stage::on(FakeScene::github(), "--sweep-seconds 1");
    stage.expect_on(REPOS, ">reviewing<");

    stage.refuse(301, false);
    let page = stage.expect_on(REPOS, "it was renamed, or has moved");
    assert_shows(&page, "which keeps its settings");
    stage.scene.forge.set_faults(|_| None);
    stage.expect_on(REPOS, ">reviewing<");

    stage.save_forge(TOKEN, "acme/other");
    stage.expect_on(REPOS, "Allow it in its forge connector");
    let body = json!({"repositories": ["acme/pay/api"]});
    let status = stage.api.post("onboard/status?space_path=acme", body).ok();
    assert_contains(
        &status["repositories"][0]["trouble"]["cause"].to_string(),
        "does not allow",
    );
    stage.save_forge(TOKEN, "*");
    stage.expect_on(REPOS, ">reviewing<");

    let pages = stage.node.pages(ADMIN_KEY);
    let disabled = submit(
        &pages,
        "/people",
        "login=acme/aicr_service_account&disabled=true",
    );
    assert_shows(&follow(&pages, &disabled), "Reviews end with no verdict");
    stage.expect_on(REPOS, "can enable that service account");
}

#[test]
fn a_renamed_repository_keeps_its_settings_and_does_not_fail_its_connectors_test() {
    let stage = Stage::on(FakeScene::github(), "--sweep-seconds 1");
    let setting = json!({"system_prompt": "Its own"});
    stage
        .api
        .send("PUT", &format!("settings?{REPO}"), setting)
        .ok();
    let git_dir = stage.scene.local().path().join(".git");
    let pages = stage.node.pages(ADMIN_KEY);
    for name in ["acme/web", "acme/renamed"] {
        stage.scene.forge.add_repository(name, &git_dir);
    }
    assert_eq!(
        submit(&pages, REPOS, "connector=forge&repository=acme/web").status,
        303
    );
    stage.scene.forge.remove_repository("acme/api");
    stage.expect_on(REPOS, ">out of date<");
    let trial = stage.test("forge");
    assert_eq!([&trial["works"], &trial["has_warning"]], [true, true]);

    submit(&pages, REPOS, "offboard=acme/pay/api");
    let sent = submit(
        &pages,
        REPOS,
        "connector=forge&repository=acme/renamed&name=api",
    );
    assert_eq!(follow(&pages, &sent).matches(">reviewing<").count(), 2);
    assert_eq!(
        stage.api.get(&format!("settings?{REPO}")).ok()["system_prompt"],
        "Its own"
    );
}

#[test]
fn a_webhook_that_was_deleted_on_the_forge_is_missed_at_the_next_push() {
    for scene in [
        FakeScene::github(),
        FakeScene::gitlab(),
        FakeScene::harness(false),
    ] {
        let stage = Stage::on(scene, "--sweep-seconds 1");
        stage
            .scene
            .with_repository(|repository| repository.remove_hooks());
        stage.open("fine\n");
        stage.expect_on(REPOS, ">no working webhook<");
    }
}

#[test]
fn a_review_that_met_an_outage_says_so_above_its_results() {
    let stage = Stage::github();
    stage.set_answer(Some(Answer::error(503, "down")));
    stage.open("BAD\n");
    stage.expect_on(RESULTS, "This review met an outage");
}

#[test]
fn after_the_service_has_moved_onboarding_again_moves_the_webhook() {
    let mut stage = Stage::github();
    stage.node.restart_with("--base-url http://127.0.0.1:1");
    stage.expect_on(REPOS, "where this service used to be");

    let pages = stage.node.pages(ADMIN_KEY);
    assert_shows(
        &follow(&pages, &submit(&pages, REPOS, "again=acme/pay/api")),
        ">reviewing<",
    );
    let hooks = stage.scene.forge.hooks(stage.scene.name);
    assert_eq!(hooks.len(), 1);
    assert_contains(&hooks[0].url, "http://127.0.0.1:1/");
}

#[test]
fn with_a_refused_token_an_old_pass_is_not_shown_as_current() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("fine\n"), ["success", "success"]);
    stage.expect_on(PULLS, "checks pass");

    stage.refuse(401, false);
    stage.push("BAD\n");
    let page = stage.expect_on(RESULTS, "This page may be out of date");
    assert_shows(&page, "Last known: 2 checks passed");
    assert_lacks(&page, " risk<");
    assert_lacks(&stage.expect_on(PULLS, ">out of date<"), "checks pass");

    stage.scene.forge.set_faults(|_| None);
    stage.save_forge(TOKEN, "*");
    stage.expect_on(PULLS, "checks fail");
    stage.node.wait_until_idle();
    assert_lacks(
        &stage.expect_on(RESULTS, "1 of 2 checks failed"),
        "out of date",
    );
}

#[test]
fn a_bypass_that_has_not_reached_the_forge_says_so() {
    let stage = stage_with_a_failed_check();
    stage.refuse(403, true);
    stage.bypass_the_pattern();
    stage.expect_on(RESULTS, "the forge may not show these results, bypasses");
    stage.expect_on(REPOS, "On a pull request: the forge refused");
}

#[test]
fn a_banner_is_said_once_and_a_re_run_says_what_follows() {
    let stage = stage_with_a_failed_check();
    let pages = stage.node.pages(ADMIN_KEY);
    let sent = submit(&pages, &format!("{RESULTS}&run=1"), "action=rerun");
    assert_eq!(
        sent.header("location"),
        "/results/1?repo_path=acme%2Fpay%2Fapi"
    );
    assert_shows(&follow(&pages, &sent), "so nothing is run again");
    assert_lacks(&pages.get(sent.header("location")).text, "id=\"done\"");
    let with_banner = pages.with_cookie("aicr_done=Rerun/results/1");
    assert_contains(with_banner.get(RESULTS).header("set-cookie"), "Max-Age=0");
    assert_lacks(&with_banner.get(PULLS).text, "id=\"done\"");

    assert_shows(
        &follow(&pages, &submit(&pages, RESULTS, "action=afresh")),
        "on its way",
    );
    let elsewhere = submit(&pages, "/pulls?space_path=other", "");
    assert_shows(&follow(&pages, &elsewhere), "Nothing is run");
}

#[test]
fn with_no_criterion_or_after_offboarding_nothing_looks_reviewed() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("fine\n"), ["success", "success"]);
    stage
        .api
        .send("PUT", "settings?space_path=acme", json!({}))
        .ok();
    stage.node.wait_until_idle();
    for page in [RESULTS, REPOS] {
        assert_lacks(&stage.expect_on(page, "No criterion is enabled"), " risk<");
    }
    assert_lacks(&stage.expect_on(PULLS, "No results"), " risk<");

    stage
        .api
        .post(&format!("offboard?{REPO}"), Value::Null)
        .ok();
    stage.expect_on(PULLS, ">offboarded<");
    assert_lacks(&stage.expect_on(RESULTS, "is offboarded"), "Re-run");
    stage.expect_on(&format!("/settings?{REPO}"), "is offboarded");
}

#[test]
fn the_guide_ticks_neither_a_model_that_nothing_uses_nor_a_review_with_no_verdict() {
    let stage = Stage::github();
    stage
        .api
        .send("DELETE", "connectors/default?space_path=acme", Value::Null)
        .ok();
    let spec = json!({"type": "model", "model": "ollama/x"});
    save_connector(&stage.api, "acme/claude", spec, json!({}));
    stage.expect_checks(&stage.open("fine\n"), ["error", "success"]);
    let guide = stage.expect_on("/start?space_path=acme", "named <code>default</code>");
    assert_eq!(guide.matches('✓').count(), 3);
    assert_shows(&guide, "No review has reached its verdicts");
}

/// Gives the finished page.
fn backtest(stage: &Stage, pattern: &str) -> String {
    let input = json!({"title": "T", "description": "Be good.", "pattern": pattern});
    let id = stage.api.post(&format!("backtests?{REPO}"), input).ok()["id"].clone();
    stage.expect_on(&format!("/backtests/{id}?{REPO}"), "data-live=\"never\"")
}

#[test]
fn a_backtest_shows_its_matches_and_counts_only_what_was_judged_and_paid_for() {
    let stage = Stage::github();
    assert_shows(&backtest(&stage, ""), "no commit to try it on");
    stage.scene.local().commit(&[("a.py", "two\n")]);
    let matched = backtest(&stage, "tw.");
    assert_shows(between(&matched, "<pre", "</pre>"), "two");

    stage.set_answer(Some(Answer::error(401, "no")));
    let unjudged = backtest(&stage, "");
    assert_shows(&unjudged, "1 commit got no verdict");
    assert_lacks(&unjudged, "would have failed");

    stage.set_answer(None);
    assert_shows(
        &backtest(&stage, ""),
        "The model judged 1 commit anew, each for",
    );
    assert_shows(&backtest(&stage, ""), "says nothing about what it costs");

    let form = "action=backtest+0&backtest_in=acme/pay/api&connector_path=typed\
        &criteria.0.title=T&criteria.0.description=d";
    let started = submit(
        &stage.node.pages(ADMIN_KEY),
        "/settings?space_path=acme",
        form,
    );
    stage.expect_on(started.header("location"), "no connector <code>typed");
}
