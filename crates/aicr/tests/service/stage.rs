//! A service with a model and a forge, and verbs to tell their story.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use aicr_testkit::forge::{FakeScene, Identity, Scene, View};
use aicr_testkit::model::{Answer, FakeModel, KEY, Prompt, Request, scripted};
use aicr_testkit::service::{ADMIN_KEY, Node, Postgres};
use aicr_testkit::{Http, Reply, eventually};
use serde_json::{Value, json};

use crate::steps::{assert_contains, each, save_connector};

pub const BINARY: &str = env!("CARGO_BIN_EXE_aicr");
pub const REPO: &str = "repo_path=acme/pay/api";

pub struct Stage<S = FakeScene> {
    pub node: Node,
    pub api: Http,
    pub scene: S,
    pub model: FakeModel,
    pub database: Option<Postgres>,
    script: Arc<Script>,
}

/// What the model does in place of finding `WRONG`.
#[derive(Default)]
pub struct Script {
    /// While it is set, the model gives this answer.
    answer: Mutex<Option<Answer>>,
    /// While it is set, the next call hangs and this is told.
    hang: Mutex<Option<mpsc::Sender<()>>>,
    /// The same, for the next call that brings a look-up's result.
    hang_later: Mutex<Option<mpsc::Sender<()>>>,
    /// Once it is set, the model finds nothing by itself, and still confirms `WRONG`.
    is_careless: AtomicBool,
}

impl Script {
    pub fn start() -> (Arc<Self>, FakeModel) {
        let script = Arc::new(Self::default());
        let models_script = script.clone();
        let model = FakeModel::start(move |request| models_script.answer(request));
        (script, model)
    }

    /// With `None`, the model goes back to finding `WRONG`.
    pub fn set_answer(&self, answer: Option<Answer>) {
        *self.answer.lock().unwrap() = answer;
    }

    fn answer(&self, request: &Request) -> Answer {
        let hang = if request.tool_results().is_empty() {
            &self.hang
        } else {
            &self.hang_later
        };
        if let Some(hanging) = hang.lock().unwrap().take() {
            return hanging.send(()).map_or(Answer::Dropped, |()| Answer::Hang);
        }
        let answer = self.answer.lock().unwrap().clone();
        let overlooks = self.is_careless.load(Relaxed) && !Prompt::read(request).is_verifying;
        answer.unwrap_or_else(|| scripted(request, (!overlooks).then_some("WRONG")))
    }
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

    /// Commits `files` to the branch of pull request `number`, which it opens if it is new, and
    /// waits for the review.
    pub fn review(&self, number: u64, files: &[(&str, &str)]) {
        let FakeScene { forge, name, .. } = &self.scene;
        let local = self.scene.local();
        let branch = format!("pr-{number}");
        let is_new = local.git(&format!("branch --list {branch}")).is_empty();
        if is_new {
            local.git(&format!("branch {branch} main"));
        }
        local.git(&format!("checkout -q {branch}"));
        local.commit(files);
        forge.sync(name, number, &branch);
        forge.announce(name, number, if is_new { "opened" } else { "synchronize" });
        self.node.wait_until_idle();
    }

    /// Dismisses each finding of pull request `number`.
    pub fn dismiss_all(&self, number: u64, reason: &str) {
        let results = self
            .api
            .get(&format!("pullreqs/{number}/review?{REPO}"))
            .ok();
        for finding in each(&results["findings"], "id") {
            let route = format!("pullreqs/{number}/dismiss?{REPO}");
            self.api
                .post(&route, json!({"finding": finding, "reason": reason}))
                .ok();
        }
        self.node.wait_until_idle();
    }
}

impl<S: Scene> Stage<S> {
    /// `acme/pay/api` is onboarded. From `acme` it inherits criterion 1, a bypassable pattern for
    /// `BAD`, and criterion 2, under which the model finds `WRONG`.
    pub fn on(scene: S, args: &str) -> Self {
        let stage = Self::not_onboarded(scene, args);
        let outcome = stage.onboard();
        assert_eq!(outcome["has_trigger"], true, "{outcome}");
        stage
    }

    pub fn not_onboarded(scene: S, args: &str) -> Self {
        let (script, model) = Script::start();
        let database = Postgres::from_environment();
        let node = Node::start(BINARY, database.as_ref(), args);
        let api = node.admin();
        let stage = Self {
            node,
            api,
            scene,
            model,
            database,
            script,
        };

        state_forge_login(&stage.api, "admin", "owner");
        stage.connect_model();
        stage.connect_forge();
        let criteria = json!([
            {
                "title": "Pattern", "description": "No BAD.", "enabled": true,
                "pattern": "BAD", "bypassable": true,
            },
            {"title": "Judged", "description": "Be good.", "enabled": true},
        ]);
        let setting = json!({"space_path": "acme", "criteria": criteria});
        stage.api.post("settings", setting).ok();

        let local = stage.scene.local();
        local.commit_as("Owner <owner@example.com>", &[("old.txt", "one\ntwo\n")]);
        local.git("checkout -q -b topic");
        stage
    }

    fn connect_model(&self) {
        let spec = json!({
            "type": "model",
            "model": "anthropic/test",
            "base_url": self.model.server.url(),
            "retry_seconds": 1,
            "prices": {"input": 2, "output": 10},
        });
        save_connector(
            &self.api,
            "acme/default",
            spec,
            json!({"ANTHROPIC_API_KEY": KEY}),
        );
    }

    fn connect_forge(&self) {
        let Identity { kind, url, .. } = self.scene.identity();
        let secrets = match self.scene.variables().as_slice() {
            [(_, id), (_, key)] => {
                json!({"app_id": id, "private_key": key, "webhook_secret": "app-hook-secret"})
            }
            token => json!({"token": token[0].1}),
        };
        let allowed = json!([{"pattern": "*", "space_path": "acme"}]);
        let spec = json!({"type": kind, "url": url, "repositories": allowed});
        save_connector(&self.api, "acme/forge", spec, secrets);
    }

    pub fn onboard(&self) -> Value {
        let Identity {
            kind, repository, ..
        } = self.scene.identity();
        let body = json!({
            "type": kind,
            "connector_ref": "forge",
            "repositories": [{"repo_path": "acme/pay/api", "repo_identifier": repository}],
        });
        self.api.post("onboard?space_path=acme/pay", body).ok()["repositories"][0].clone()
    }

    /// Sets one field of the criterion with this id.
    #[track_caller]
    pub fn edit_criterion(&self, id: usize, field: &str, value: Value) {
        let route = "settings?space_path=acme";
        let mut setting = self.api.get(route).ok();
        setting["criteria"][id - 1][field] = value;
        self.api.send("PUT", route, setting).ok();
    }

    /// With `None`, the model goes back to finding `WRONG`.
    pub fn set_answer(&self, answer: Option<Answer>) {
        self.script.set_answer(answer);
    }

    pub fn overlook_everything(&self) {
        self.script.is_careless.store(true, Relaxed);
    }

    /// Does `work` while the model cannot answer.
    pub fn before_the_model_answers<T>(&self, work: impl FnOnce() -> T) -> T {
        let _gate = self.script.answer.lock().unwrap();
        work()
    }

    /// The binary, with the administrator's key for this service and the model's variables.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.scene.local().command(BINARY);
        command.args(args.split(' ')).envs(self.model.variables());
        command
            .env("AICR_SERVER", &self.node.url)
            .env("AICR_KEY", ADMIN_KEY);
        command
    }

    /// `route` is the part after `pullreqs/1/`.
    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.api.get(&format!("pullreqs/1/{route}?{REPO}")).ok()
    }

    pub fn post(&self, route: &str, body: Value) -> Reply {
        self.api.post(&format!("pullreqs/1/{route}?{REPO}"), body)
    }

    pub fn report(&self, commit: &str, results: Value) -> Reply {
        let report =
            json!({"commit_sha": commit, "agent_run_id": "r1", "criteria_results": results});
        self.post("review", report)
    }

    #[track_caller]
    pub fn bypass_the_pattern(&self) {
        self.post("bypass", json!({"criterion_id": 1, "reason": "known"}))
            .ok();
    }

    #[track_caller]
    pub fn judge_afresh(&self) {
        let route = format!("pullreqs/1/rerun?{REPO}&afresh=true");
        self.api.post(&route, Value::Null).ok();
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
        until_it_hangs(&self.script.hang, start)
    }

    /// The same, once the model has looked something up.
    pub fn hang_after_a_lookup<T>(&self, start: impl FnOnce() -> T) -> T {
        until_it_hangs(&self.script.hang_later, start)
    }

    /// Like [`Stage::expect_checks`], for when the work does not end.
    #[track_caller]
    pub fn wait_for_checks(&self, head: &str, states: [&str; 2]) -> View {
        eventually(|| self.scene.view(head), |view| view.states() == states)
    }

    /// Waits for the states of `Judged` and `Pattern`, in that order, and for the work to end.
    #[track_caller]
    pub fn expect_checks(&self, head: &str, states: [&str; 2]) -> View {
        self.wait_for_checks(head, states);
        self.node.wait_until_idle();
        let view = self.scene.view(head);
        assert_eq!(view.states(), states);
        view
    }

    /// The state of each run, the newest first.
    pub fn runs(&self) -> Vec<Value> {
        each(&self.get("runs")["runs"], "state")
    }
}

fn until_it_hangs<T>(hang: &Mutex<Option<mpsc::Sender<()>>>, start: impl FnOnce() -> T) -> T {
    let (hanging, hangs) = mpsc::channel();
    *hang.lock().unwrap() = Some(hanging);
    let started = start();
    hangs.recv_timeout(Duration::from_secs(60)).unwrap();
    started
}

/// Says who a user is on the forge, without which they cannot bypass.
pub fn state_forge_login(admin: &Http, login: &str, forge_login: &str) {
    let user = json!({"login": login, "forge_login": forge_login});
    admin.send("PUT", "users", user).ok();
}

/// Makes a user with these permissions on a space, and gives their key.
pub fn user(admin: &Http, login: &str, space: &str, permissions: &[&str]) -> String {
    admin.send("PUT", "users", json!({"login": login})).ok();
    let grant = json!({"login": login, "space_path": space, "permissions": permissions});
    admin.send("PUT", "grants", grant).ok();
    let key = admin
        .post("keys", json!({"login": login, "name": "test"}))
        .ok();
    key["token"].as_str().unwrap().to_owned()
}

/// What the service must do on every forge.
pub fn the_whole_story(stage: &Stage<impl Scene>) {
    let first = stage.open("BAD\n");
    let view = stage.expect_checks(&first, ["success", "failure"]);
    let link = format!("[View results →]({}/results/1?{REPO})", stage.node.url);
    let status = &view.marked("status")[0].body;
    assert_contains(status, &format!("complete · Risk: MEDIUM · {link}"));

    // A push aborts the running review.
    let second = stage.mid_review(|| stage.push("BAD\nslow\n"));
    assert_eq!(stage.scene.view(&second).states(), ["pending", "pending"]);
    let third = stage.push("BAD\nWRONG\n");
    let view = stage.expect_checks(&third, ["failure", "failure"]);
    assert_eq!(stage.scene.view(&second).states(), ["error", "error"]);
    assert_eq!(stage.runs(), ["complete", "superseded", "complete"]);
    assert_eq!(view.places("finding"), ["a.py:1", "a.py:2"]);
    assert_eq!(view.comments.len(), 4, "{:#?}", view.comments);

    // Only the owner may bypass, and the others are told why not.
    for login in ["visitor", "author", "owner"] {
        let command = format!("/aicr bypass aicr_Pattern_1 says {login}");
        stage.scene.comment_as(login, &command);
    }
    let view = stage.expect_checks(&third, ["failure", "success"]);
    let summary = &view.checks["aicr_Pattern_1"].summary;
    assert!(
        summary.starts_with("Bypassed by owner: says owner"),
        "{summary}"
    );
    let answers = view.answers();
    assert_eq!(answers.len(), 3, "{answers:#?}");
    assert_contains(&answers.concat(), "did nothing: the author of");

    // The bypass outlives a closing and a push, but not a new finding.
    stage.scene.set_open(false);
    eventually(
        || stage.api.get("prs?space_path=acme&state=closed").ok(),
        |closed| closed[0]["number"] == 1,
    );
    stage.scene.set_open(true);
    stage.expect_checks(&stage.push("fine\nBAD\n"), ["success", "success"]);
    stage.expect_checks(&stage.push("BAD\nBAD too\n"), ["success", "failure"]);
}

/// A merge that no webhook tells of is found, put on record as never judged, and reviewed.
pub fn a_merge_while_the_service_is_down<S: Scene>(scene: S, after_the_merge: fn(&S)) {
    let mut stage = Stage::on(scene, "--sweep-seconds 1");
    stage.node.daemon.stop("SIGKILL");
    let head = stage.open("BAD\n");
    stage.scene.merge();
    after_the_merge(&stage.scene);
    stage.node.restart();
    stage.expect_checks(&head, ["success", "failure"]);

    let merges = stage.api.get("merges?space_path=acme").ok();
    assert_eq!(each(&merges, "source_sha"), [head]);
    let outcomes = each(&merges[0]["criteria"], "outcome");
    assert_eq!(outcomes, ["never_judged", "never_judged"]);
    let insights = stage.api.get("insights?space_path=acme").ok();
    assert_eq!(insights[0]["findings"]["merged_unfixed"], 1);
}
