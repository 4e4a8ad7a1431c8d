//! A service with a model and a forge, and verbs to tell their story.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use aicr_testkit::forge::{FakeScene, Identity, Scene, View};
use aicr_testkit::model::{Answer, FakeModel, KEY, scripted};
use aicr_testkit::service::{Node, Postgres};
use aicr_testkit::{Http, eventually};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_aicr");
pub const REPO: &str = "repo_path=acme/pay/api";

pub struct Stage<S = FakeScene> {
    pub node: Node,
    pub api: Http,
    pub scene: S,
    pub model: FakeModel,
    pub database: Option<Postgres>,
    /// While it is set, the model gives this answer.
    pub override_answer: Arc<Mutex<Option<Answer>>>,
    hangs: Arc<AtomicBool>,
    hanging: Mutex<mpsc::Receiver<()>>,
}

pub fn empty_service() -> (Node, Http, Option<Postgres>) {
    let database = Postgres::from_environment();
    let node = Node::start(BINARY, database.as_ref(), "");
    let api = node.admin();
    (node, api, database)
}

impl Stage {
    pub fn github() -> Self {
        Self::on(FakeScene::github(), "")
    }
}

impl<S: Scene> Stage<S> {
    /// `acme/pay/api` is onboarded. From `acme` it inherits criterion 1, a bypassable pattern for `BAD`,
    /// and criterion 2, under which the model finds `WRONG`.
    pub fn on(scene: S, args: &str) -> Self {
        let stage = Self::not_onboarded(scene, args);
        let outcome = stage.onboard();
        assert_eq!(outcome["has_trigger"], true, "{outcome}");
        stage
    }

    pub fn not_onboarded(scene: S, args: &str) -> Self {
        let (override_answer, hangs, (hung, hanging)) = (
            Arc::new(Mutex::new(None)),
            Arc::new(AtomicBool::new(false)),
            mpsc::channel(),
        );
        let (answer, should_hang) = (override_answer.clone(), hangs.clone());
        let model = FakeModel::start(move |request| match should_hang.swap(false, SeqCst) {
            true => hung.send(()).map_or(Answer::Dropped, |()| Answer::Hang),
            false => answer
                .lock()
                .unwrap()
                .clone()
                .unwrap_or_else(|| scripted(request, Some("WRONG"))),
        });
        let database = Postgres::from_environment();
        let node = Node::start(BINARY, database.as_ref(), args);
        let api = node.admin();
        state_forge_login(&api, "admin", "owner");
        let spec = json!({"type": "model", "model": "anthropic/test", "base_url": model.server.url(), "retry_seconds": 1});
        api.send(
            "PUT",
            "connectors/default?space_path=acme",
            json!({"spec": spec, "secrets": {"ANTHROPIC_API_KEY": KEY}}),
        )
        .ok();
        let Identity { kind, url, .. } = scene.identity();
        let variables = scene.variables();
        let secrets = match variables.as_slice() {
            [(_, id), (_, key)] => {
                json!({"app_id": id, "private_key": key, "webhook_secret": "app-hook-secret"})
            }
            token => json!({"token": token[0].1}),
        };
        let spec = json!({"type": kind, "url": url, "repositories": [{"pattern": "*", "space_path": "acme"}]});
        api.send(
            "PUT",
            "connectors/forge?space_path=acme",
            json!({"spec": spec, "secrets": secrets}),
        )
        .ok();
        let criteria = json!([
            {"title": "Pattern", "description": "No BAD.", "pattern": "BAD", "enabled": true, "bypassable": true},
            {"title": "Judged", "description": "Be good.", "enabled": true},
        ]);
        api.post(
            "settings",
            json!({"space_path": "acme", "criteria": criteria}),
        )
        .ok();
        scene
            .local()
            .commit_as("Owner <owner@example.com>", &[("old.txt", "one\ntwo\n")]);
        scene.local().git("checkout -q -b topic");
        Self {
            node,
            api,
            scene,
            model,
            database,
            override_answer,
            hangs,
            hanging: hanging.into(),
        }
    }

    pub fn onboard(&self) -> Value {
        let Identity {
            kind,
            repository: name,
            ..
        } = self.scene.identity();
        let body = json!({"type": kind, "connector_ref": "forge", "repositories": [{"repo_path": "acme/pay/api", "repo_identifier": name}]});
        self.api.post("onboard?space_path=acme/pay", body).ok()["repositories"][0].clone()
    }

    /// Opens pull request 1 with this as its file, and gives its head.
    pub fn open(&self, text: &str) -> String {
        let head = self.scene.local().commit(&[("a.py", text)]);
        self.scene.open();
        head
    }

    pub fn push(&self, text: &str) -> String {
        let head = self.scene.local().commit(&[("a.py", text)]);
        self.scene.push();
        head
    }

    /// Does `start`, and returns once its review waits for an answer that never comes.
    pub fn mid_review<T>(&self, start: impl FnOnce() -> T) -> T {
        self.hangs.store(true, SeqCst);
        let started = start();
        self.hanging
            .lock()
            .unwrap()
            .recv_timeout(Duration::from_secs(60))
            .unwrap();
        started
    }

    /// Waits for the states of `Judged` and `Pattern`, in that order, and for the work to end.
    #[track_caller]
    pub fn expect_checks(&self, head: &str, states: [&str; 2]) -> View {
        eventually(|| self.scene.view(head), |view| view.states() == states);
        self.node.wait_until_idle();
        let view = self.scene.view(head);
        assert_eq!(view.states(), states);
        view
    }

    /// The state of each run, the newest first.
    pub fn runs(&self) -> Vec<String> {
        let runs = self.api.get(&format!("pullreqs/1/runs?{REPO}")).ok()["runs"].clone();
        runs.as_array()
            .unwrap()
            .iter()
            .map(|run| run["state"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// Says who a user is on the forge, without which they cannot bypass.
pub fn state_forge_login(admin: &Http, login: &str, forge_login: &str) {
    let user = json!({"login": login, "forge_login": forge_login});
    admin.send("PUT", "users", user).ok();
}

/// Makes a user with these permissions on a space, and gives their key.
pub fn user(admin: &Http, login: &str, space: &str, permissions: &[&str]) -> String {
    admin.send("PUT", "users", json!({"login": login})).ok();
    admin
        .send(
            "PUT",
            "grants",
            json!({"login": login, "space_path": space, "permissions": permissions}),
        )
        .ok();
    admin
        .post("keys", json!({"login": login, "name": "test"}))
        .ok()["token"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Onboard, open a pull request, see the checks; push mid-review, see one abort; then the commands.
pub fn the_whole_story(stage: &Stage<impl Scene>) {
    let first = stage.open("BAD\n");
    let view = stage.expect_checks(&first, ["success", "failure"]);
    assert!(view.marked("status")[0].body.contains(&format!(
        "complete · Risk: MEDIUM · [View results →]({}/results/1?{REPO})",
        stage.node.url
    )));

    let second = stage.mid_review(|| stage.push("BAD\nslow\n"));
    assert_eq!(stage.scene.view(&second).states(), ["pending", "pending"]);
    let third = stage.push("BAD\nWRONG\n");
    let view = stage.expect_checks(&third, ["failure", "failure"]);
    assert_eq!(stage.scene.view(&second).states(), ["error", "error"]);
    assert_eq!(stage.runs(), ["complete", "superseded", "complete"]);
    assert_eq!(
        (view.places("finding"), view.comments.len()),
        (vec!["a.py:1", "a.py:2"], 4)
    );

    for login in ["visitor", "author", "owner"] {
        stage
            .scene
            .comment_as(login, &format!("/aicr bypass aicr_Pattern_1 says {login}"));
    }
    let view = stage.expect_checks(&third, ["failure", "success"]);
    assert!(
        view.checks["aicr_Pattern_1"]
            .summary
            .starts_with("Bypassed by owner: says owner")
    );
    assert_eq!(
        view.comments
            .iter()
            .filter(|comment| comment.body.contains("did nothing: the author of"))
            .count(),
        1
    );

    stage.scene.set_open(false);
    eventually(
        || stage.api.get("prs?space_path=acme&state=closed").ok(),
        |closed| closed[0]["number"] == 1,
    );
    stage.scene.set_open(true);
    stage.expect_checks(&stage.push("fine\nBAD\n"), ["success", "success"]);
    stage.expect_checks(&stage.push("BAD\nBAD too\n"), ["success", "failure"]);
}
