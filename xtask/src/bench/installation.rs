//! A service with a forge, and as much stored data as is asked for. It is on PostgreSQL if
//! `POSTGRES_BIN` is set.

use aicr_testkit::Http;
use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY};
use aicr_testkit::service::{Node, Postgres};
use anyhow::Result;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

pub const LIVE_REPOS: u64 = 20;
const REVIEWS_PER_REPO: u64 = 10;
const PROJECTS: u64 = 100;
/// The ids of copied rows begin far above those that the service hands out.
const FIRST_COPY: u64 = 1_000_000;
const NO_LIMITS: &str =
    "--writes-a-minute 1000000 --account-budget 10000000000 --author-budget 10000000000";

pub struct Installation {
    pub node: Node,
    pub api: Http,
    pub scene: FakeScene,
    pub database: Option<Postgres>,
}

impl Installation {
    /// `acme/live/r0` and up are on the forge. Each of the other repositories is stored only, and
    /// has a setting and copies of the review of `r0`'s pull request 1.
    pub fn start(model: &FakeModel, repos: u64) -> Result<Self> {
        let database = Postgres::from_environment();
        let node = Node::start(super::release("aicr"), database.as_ref(), NO_LIMITS);
        let this = Self {
            api: node.admin(),
            node,
            scene: FakeScene::github(),
            database,
        };
        this.put("users", json!({"login": "admin", "forge_login": "owner"}));
        this.use_model(model);
        this.set_up_spaces();
        this.onboard_live_repos();
        this.review(0, 1, "WRONG\n");

        let stored = repos - LIVE_REPOS;
        this.execute(copy_repos(stored))?;
        for path in (0..stored).map(stored_repo) {
            let setting = json!({"criteria": criteria(&path, 3)});
            this.put(&format!("settings?repo_path={path}"), setting);
        }
        // These come last, since a change of settings has each open pull request looked at.
        this.execute(copy_reviews(repos * REVIEWS_PER_REPO, stored))?;
        if this.database.is_some() {
            // PostgreSQL would get round to this within a minute.
            this.execute("ANALYZE".to_owned())?;
        }
        Ok(this)
    }

    pub fn put(&self, path: &str, body: Value) -> Value {
        self.api.send("PUT", path, body).ok()
    }

    pub fn use_model(&self, model: &FakeModel) {
        let spec = json!({
            "type": "model",
            "model": "anthropic/test",
            "base_url": model.server.url(),
            "concurrency": 256,
        });
        let connector = json!({"spec": spec, "secrets": {"ANTHROPIC_API_KEY": KEY}});
        self.put("connectors/default?space_path=acme", connector);
    }

    /// Opens a pull request that adds `text`, and tells nobody.
    pub fn open(&self, repo: u64, number: u64, text: &str) {
        let branch = format!("pr-{repo}-{number}");
        let local = self.scene.local();
        local.git(&format!("checkout -q -b {branch} main"));
        local.commit(&[("a.py", &format!("# {branch}\n{text}"))]);
        self.scene.forge.sync(&on_forge(repo), number, &branch);
    }

    pub fn announce(&self, repo: u64, number: u64) -> Vec<u16> {
        self.scene.forge.announce(&on_forge(repo), number, "opened")
    }

    pub fn review(&self, repo: u64, number: u64, text: &str) {
        self.open(repo, number, text);
        self.announce(repo, number);
        self.node.wait_until_idle();
    }

    fn set_up_spaces(&self) {
        let allowed = json!([{"pattern": "*", "space_path": "acme"}]);
        let url = self.scene.identity().url;
        let spec = json!({"type": "github", "url": url, "repositories": allowed});
        let connector = json!({"spec": spec, "secrets": {"token": TOKEN}});
        self.put("connectors/forge?space_path=acme", connector);

        let projects = (0..PROJECTS).map(|n| format!("acme/p{n}"));
        for space in ["acme".to_owned()].into_iter().chain(projects) {
            let setting = json!({"space_path": space, "criteria": criteria(&space, 3)});
            self.api.post("settings", setting).ok();
        }
    }

    fn onboard_live_repos(&self) {
        self.scene.local().commit(&[("README", "Base\n")]);
        let git_dir = self.scene.local().path().join(".git");
        let mut repos = vec![];
        for n in 0..LIVE_REPOS {
            self.scene.forge.add_repository(&on_forge(n), &git_dir);
            let path = format!("acme/live/r{n}");
            repos.push(json!({"repo_path": path, "repo_identifier": on_forge(n)}));
        }
        let body = json!({"type": "github", "connector_ref": "forge", "repositories": repos});
        self.api.post("onboard?space_path=acme/live", body).ok();
    }

    fn execute(&self, script: String) -> Result<()> {
        let file = self.node.data().join("aicr.sqlite");
        let sqlite = format!("sqlite://{}", file.display());
        let url = self.database.as_ref().map_or(sqlite, Postgres::url);
        sqlx::any::install_default_drivers();
        tokio::runtime::Runtime::new()?.block_on(async {
            let mut connection = AnyConnection::connect(&url).await?;
            sqlx::raw_sql(AssertSqlSafe(script))
                .execute(&mut connection)
                .await?;
            Ok(())
        })
    }
}

/// A table `numbers` whose column `n` counts from 0.
fn numbers(count: u64) -> String {
    format!(
        "WITH RECURSIVE numbers(n) AS (
            SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})"
    )
}

fn copy_repos(count: u64) -> String {
    let numbers = numbers(count);
    let path = format!("'acme/p' || (n % {PROJECTS}) || '/s' || n");
    format!(
        r#"{numbers} INSERT INTO repos
            SELECT {FIRST_COPY} + n, {path}, {path}, connector_id, 'acme/s' || n, 'stored/' || n,
                'hook' || n, 1, 1, 9000000000000
            FROM numbers, repos WHERE id = 1;
        INSERT INTO settings
            SELECT r.id, kind, r.key, version,
                replace(replace(body, '"id":' || s.id, '"id":' || r.id), s.path, r.key)
            FROM repos r, settings s WHERE s.path = 'acme/live/r0' AND r.id >= {FIRST_COPY};"#
    )
}

/// Each is a pull request with one run and its facts.
fn copy_reviews(count: u64, repos: u64) -> String {
    let numbers = numbers(count);
    format!(
        "{numbers} INSERT INTO pulls (id, repo_id, number, account, repo_key, state, words,
                author_id, source_branch, target_branch, head, created, updated, risk, data,
                subject, base_tip)
            SELECT {FIRST_COPY} + n, r.id, 1 + n / {repos}, account, r.key,
                CASE n % 10 WHEN 3 THEN 'merged' ELSE state END, words || ' ' || n,
                author_id, source_branch, target_branch, head, created - n, updated - n, risk, data,
                subject, base_tip
            FROM numbers, pulls p, repos r WHERE r.id = {FIRST_COPY} + n % {repos} AND p.id = 1;
        INSERT INTO runs (id, pull_id, head, target_branch, state, agent_run_id, started, ended,
                note)
            SELECT p.id, p.id, r.head, r.target_branch, r.state, agent_run_id, started, ended, note
            FROM pulls p, runs r WHERE r.id = 1 AND p.id >= {FIRST_COPY};
        INSERT INTO facts (pull_id, run_id, kind, head, at, body, attachment)
            SELECT r.id, r.id, kind, f.head, at, body, attachment
            FROM runs r, facts f WHERE f.run_id = 1 AND r.id >= {FIRST_COPY} ORDER BY r.id, f.id;"
    )
}

fn on_forge(live_repo: u64) -> String {
    format!("acme/r{live_repo}")
}

pub fn stored_repo(n: u64) -> String {
    format!("acme/p{}/s{n}", n % PROJECTS)
}

pub fn criteria(prefix: &str, count: usize) -> Value {
    let description =
        "Every call to another service has a timeout, and its failure is handled or passed on.";
    let criterion = |n| {
        let title = format!("{prefix} rule {n}");
        json!({"title": title, "description": description, "enabled": true})
    };
    (0..count).map(criterion).collect()
}
