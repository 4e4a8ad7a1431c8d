//! Onboarding and offboarding, and which repository a path stands for.

use std::thread;

use aicr_testkit::Http;
use aicr_testkit::forge::{FakeScene, READ_TOKEN, Scene, TOKEN};
use aicr_testkit::model::KEY;
use aicr_testkit::service::ADMIN_KEY;
use serde_json::{Value, json};

use crate::stage::{REPO, Stage};
use crate::steps::{assert_contains, each, save_connector};
use crate::support::{Run, aicr, run};

const PATH: &str = "acme/pay/api";

/// Onboards the forge's repository `identifier` at `path`, and gives the outcome.
fn onboard(api: &Http, connector: &str, identifier: &str, path: &str) -> Value {
    let (space, _) = path.rsplit_once('/').unwrap();
    let body = json!({
        "connector_ref": connector,
        "repositories": [{"repo_path": path, "repo_identifier": identifier}],
    });
    api.post(&format!("onboard?space_path={space}"), body).ok()["repositories"][0].clone()
}

fn offboard(stage: &Stage) {
    let reply = stage.api.post(&format!("offboard?{REPO}"), Value::Null);
    assert_eq!(reply.status, 204, "{}", reply.text);
}

fn status(stage: &Stage) -> Value {
    let body = json!({"repositories": [PATH]});
    stage.api.post("onboard/status?space_path=acme", body).ok()["repositories"][0].clone()
}

/// Puts another repository on the stage's forge.
fn add_repository(stage: &Stage, name: &str) {
    let scene = &stage.scene;
    scene.forge.add_repository(name, &scene.local().path());
}

/// A connector for all the repositories of a scene's forge, into `space`.
fn github_spec(scene: &FakeScene, space: &str) -> Value {
    json!({
        "type": "github",
        "url": scene.identity().url,
        "repositories": [{"pattern": "*", "space_path": space}],
    })
}

#[track_caller]
fn assert_refused(outcome: &Value, cause: &str) {
    assert_contains(&outcome["error"].to_string(), cause);
}

#[track_caller]
fn assert_onboarded(outcome: &Value) {
    assert_eq!(outcome.get("error"), None, "{outcome}");
    assert_eq!(outcome["has_trigger"], true, "{outcome}");
}

/// Nothing of pull request 1 shows at the path, in any list or in its insights.
#[track_caller]
fn assert_no_results(stage: &Stage) {
    for space in ["acme", "acme/pay"] {
        let pulls = stage.api.get(&format!("prs?space_path={space}&state=all"));
        assert_eq!(pulls.ok(), json!([]), "in {space}");
    }
    assert_eq!(
        stage.api.get(&format!("pullreqs/1/runs?{REPO}")).status,
        404
    );
    let insights = stage.api.get(&format!("insights?{REPO}")).ok();
    assert_eq!(each(&insights, "reviews"), [0, 0]);
}

#[test]
fn onboarding_repeats_and_offboarding_stops_reviews() {
    let stage = Stage::github();
    let hooks = || stage.scene.forge.hooks(stage.scene.name);
    let again = json!({
        "type": "github",
        "connector_ref": "acme/forge",
        "repositories": [
            {"repo_path": "ACME/pay/api"},
            {"repo_path": "other/api"},
            {"repo_path": "acme/new"},
        ],
    });
    let outcomes = &stage.api.post("onboard?space_path=acme", again).ok()["repositories"];
    assert_eq!(outcomes[0]["repo_identifier"], "acme/api");
    assert_refused(&outcomes[1], "does not lie under");
    assert_refused(&outcomes[2], "is required");
    assert_eq!(hooks().len(), 1);

    let agent = &stage.api.get("users?space_path=acme").ok()[0];
    assert_eq!(agent["login"], "acme/aicr_service_account");
    assert_eq!(
        each(&agent["grants"], "permission"),
        [
            "code_repo_reportCommitCheck",
            "code_repo_review",
            "code_repo_view",
            "core_user_view"
        ]
    );

    let head = stage.mid_review(|| stage.open("x\n"));
    let old_hook = Http::new(&hooks()[0].url);
    offboard(&stage);
    stage.expect_checks(&head, ["error", "error"]);
    assert_eq!(status(&stage)["onboarded"], false);
    assert_eq!(status(&stage)["has_trigger"], false);
    assert_eq!(hooks().len(), 0);
    assert_eq!(old_hook.post("", json!({})).status, 404);
    assert_eq!(stage.api.get(&format!("settings?{REPO}")).status, 200);
}

#[test]
fn a_path_in_use_refuses_another_repository() {
    let stage = Stage::github();
    add_repository(&stage, "labs/api");

    let outcome = onboard(&stage.api, "forge", "labs/api", PATH);

    assert_refused(
        &outcome,
        "`acme/api` is onboarded at `acme/pay/api`; offboard it first",
    );
    assert_eq!(status(&stage)["repo_identifier"], "acme/api");
    assert_eq!(stage.scene.forge.hooks("labs/api").len(), 0);
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
}

#[test]
fn of_two_entries_for_one_path_the_first_gets_it() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    add_repository(&stage, "labs/api");
    let body = json!({
        "connector_ref": "forge",
        "repositories": [
            {"repo_path": PATH, "repo_identifier": "labs/api"},
            {"repo_path": PATH.to_uppercase(), "repo_identifier": "acme/api"},
        ],
    });

    let outcomes = &stage.api.post("onboard?space_path=acme", body).ok()["repositories"];

    assert_onboarded(&outcomes[0]);
    assert_refused(&outcomes[1], "offboard it first");
    assert_eq!(status(&stage)["repo_identifier"], "labs/api");
}

#[test]
fn of_racing_requests_for_one_path_one_gets_it() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let names: Vec<String> = (0..6).map(|team| format!("team{team}/api")).collect();
    for name in &names {
        add_repository(&stage, name);
    }

    let api = &stage.api;
    let outcomes: Vec<Value> = thread::scope(|scope| {
        let start = |name| scope.spawn(move || onboard(api, "forge", name, PATH));
        let racers: Vec<_> = names.iter().map(String::as_str).map(start).collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });

    let winner = status(&stage)["repo_identifier"].clone();
    for (name, outcome) in names.iter().zip(&outcomes) {
        let hooks = stage.scene.forge.hooks(name);
        if winner == *name {
            assert_onboarded(outcome);
            assert_eq!(hooks.len(), 1, "{name}");
        } else {
            assert_refused(outcome, "offboard it first");
            assert_eq!(hooks.len(), 0, "{name}");
        }
    }
}

#[test]
fn a_successor_shows_none_of_the_old_results_which_return_with_their_repository() {
    let stage = Stage::github();
    add_repository(&stage, "labs/api");
    let setting = json!({"system_prompt": "Kept."});
    stage
        .api
        .send("PUT", &format!("settings?{REPO}"), setting)
        .ok();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    let results = || stage.api.get(&format!("pullreqs/1/runs?{REPO}")).ok();
    let insights = || stage.api.get(&format!("insights?{REPO}")).ok();
    let old_results = results();
    let old_insights = insights();

    offboard(&stage);
    assert_onboarded(&onboard(&stage.api, "forge", "labs/api", PATH));
    assert_no_results(&stage);
    let repositories = stage.api.get("repos?space_path=acme").ok();
    assert_eq!(each(&repositories, "repo_identifier"), ["labs/api"]);
    assert_eq!(each(&repositories, "system_prompt"), ["Kept."]);

    offboard(&stage);
    assert_onboarded(&onboard(&stage.api, "forge", "acme/api", PATH));
    assert_eq!(results(), old_results);
    assert_eq!(insights(), old_insights);
    assert_eq!(
        each(&stage.api.get("prs?space_path=acme").ok(), "number"),
        [1]
    );
    stage.expect_checks(&stage.push("fine\n"), ["success", "success"]);
}

#[test]
fn the_same_name_on_another_host_is_another_repository() {
    let stage = Stage::github();
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
    let running = stage.mid_review(|| stage.push("slow\n"));
    let elsewhere = FakeScene::github();
    elsewhere.local().commit(&[("a.py", "x\n")]);
    let spec = github_spec(&elsewhere, "acme");
    save_connector(&stage.api, "acme/elsewhere", spec, json!({"token": TOKEN}));

    assert_onboarded(&onboard(&stage.api, "elsewhere", "acme/api", PATH));

    stage.expect_checks(&running, ["error", "error"]);
    assert_no_results(&stage);
    assert_eq!(stage.scene.forge.hooks("acme/api").len(), 0);
    assert_eq!(elsewhere.forge.hooks("acme/api").len(), 1);
}

#[test]
fn no_team_reaches_anothers_code() {
    let stage = Stage::github();
    add_repository(&stage, "acme/web");
    let mut spec = github_spec(&stage.scene, "acme");
    spec["repositories"] = json!([
        {"pattern": "acme/api", "space_path": "acme"},
        {"pattern": "acme/w*", "space_path": "acme/shop"},
    ]);
    save_connector(&stage.api, "acme/forge", spec, json!({"token": TOKEN}));

    for (identifier, path, cause) in [
        ("acme/web", "acme/lab/x", "does not allow"),
        (
            "acme/w/../api",
            "acme/shop/x",
            "not the name of a repository",
        ),
        ("acme/api", "acme/lab/x", "onboarded elsewhere"),
    ] {
        assert_refused(&onboard(&stage.api, "acme/forge", identifier, path), cause);
    }
    let from_another_account = json!({
        "connector_ref": "acme/forge",
        "repositories": [{"repo_path": "other/x", "repo_identifier": "acme/web"}],
    });
    let refusal = stage
        .api
        .post("onboard?space_path=other", from_another_account);
    assert_contains(&refusal.text, "must name a forge connector");

    assert_onboarded(&onboard(
        &stage.api,
        "acme/forge",
        "acme/web",
        "acme/shop/x",
    ));
    let secret_of = |name| stage.scene.forge.hooks(name).remove(0).secret;
    assert_ne!(secret_of("acme/web"), secret_of("acme/api"));
}

#[test]
fn a_claim_without_a_webhook_gives_way_to_a_token_that_can_add_one() {
    let stage = Stage::not_onboarded(FakeScene::github(), "");
    let claim_as_reader = |space: &str| {
        let spec = github_spec(&stage.scene, space);
        let secrets = json!({"token": READ_TOKEN});
        save_connector(&stage.api, &format!("{space}/reader"), spec, secrets);
        onboard(&stage.api, "reader", "acme/api", &format!("{space}/x"))
    };
    let first = claim_as_reader("first");
    assert_refused(&first, "its webhook could not be added");
    assert_eq!([&first["onboarded"], &first["has_trigger"]], [true, false]);
    assert_refused(&claim_as_reader("second"), "onboarded elsewhere");

    assert_onboarded(&stage.onboard());

    let audit = stage.api.get("audit?space_path=first").ok();
    assert_eq!(audit[0]["action"], "repo.offboard");
    assert_refused(&claim_as_reader("first"), "onboarded elsewhere");
    stage.expect_checks(&stage.open("BAD\n"), ["success", "failure"]);
}

/// Runs the command line against the stage's service, as its administrator.
fn manage(stage: &Stage, args: &str) -> Run {
    run(aicr(stage.scene.local(), args)
        .env("AICR_SERVER", &stage.node.url)
        .env("AICR_KEY", ADMIN_KEY)
        .env("MINE", KEY))
}

#[test]
fn the_command_line_onboards_an_organisation_and_manages_access() {
    let stage = Stage::not_onboarded(FakeScene::github_app(), "");
    add_repository(&stage, "acme/web");
    add_repository(&stage, "else/where");
    let manage = |args: &str| manage(&stage, args);

    let all = manage("onboard --organization acme --space-path acme/all --connector forge").json();
    assert_eq!(
        each(&all["repositories"], "repo_path"),
        ["acme/all/api", "acme/all/web"]
    );
    let unknown = manage("onboard acme/none --space-path acme --connector forge");
    assert_eq!(unknown.code, 1, "{}", unknown.err);

    let url = stage.model.server.url();
    let spec = json!({"type": "model", "model": "anthropic/test", "base_url": url});
    let save = format!("admin connector acme second {spec} --secret ANTHROPIC_API_KEY=MINE");
    assert_eq!(manage(&save).json()["works"], true);
    for step in [
        "admin user acme/ci",
        "admin grant acme/ci acme/all code_repo_view",
        "admin connectors acme",
        "admin delete-connector acme second",
        "admin rerun acme",
        "admin offboard acme/all/web",
    ] {
        let outcome = manage(step);
        assert_eq!(outcome.code, 0, "{step}: {}", outcome.err);
    }
    manage("admin grant acme/ci other code_repo_view").refuses("its own account only");
    let own = manage("admin user admin --forge-login boss").json();
    assert_eq!(own["forge_login"], "boss");
    let logins = each(&manage("admin users").json(), "login");
    assert_eq!(logins, ["admin", "acme/aicr_service_account", "acme/ci"]);

    let key = manage("admin create-key deploys --login acme/ci").json();
    let holder = stage.node.api(key["token"].as_str().unwrap());
    assert_eq!(holder.get("repos?space_path=acme/all").status, 200);
    assert_eq!(manage(&format!("admin revoke-key {}", key["id"])).code, 0);
    assert_eq!(holder.get("repos?space_path=acme/all").status, 401);
    assert_eq!(manage("admin keys acme/ci").json()[0]["is_revoked"], true);
}
