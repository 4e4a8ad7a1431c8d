//! A service with a forge, and as much stored data as is asked for. It is on PostgreSQL if `POSTGRES_BIN` is set.

use aicr_testkit::Http;
use aicr_testkit::forge::{FakeScene, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY};
use aicr_testkit::service::{Node, Postgres};
use anyhow::Result;
use serde_json::{Value, json};
use sqlx::{AnyConnection, Connection};

pub const LIVE_REPOS: u64 = 20;
const REVIEWS_PER_REPO: u64 = 10;

pub struct Installation {
    pub node: Node,
    pub api: Http,
    pub scene: FakeScene,
    pub database: Option<Postgres>,
}

impl Installation {
    /// `acme/live/r0` and up are on the forge. The other repositories, `acme/p{n % 100}/s{n}`, each have
    /// a setting and copies of the review of `r0`'s pull request 1.
    pub fn start(model: &FakeModel, repos: u64) -> Result<Self> {
        let database = Postgres::from_environment();
        let node = Node::start(
            super::release("aicr"),
            database.as_ref(),
            "--writes-a-minute 1000000 --account-budget 10000000000 --author-budget 10000000000",
        );
        let this = Self {
            api: node.admin(),
            node,
            scene: FakeScene::github(),
            database,
        };
        this.use_model(model);
        let allowed = json!([{"pattern": "*", "space_path": "acme"}]);
        let spec =
            json!({"type": "github", "url": this.scene.identity().url, "repositories": allowed});
        this.put(
            "connectors/forge?space_path=acme",
            json!({"spec": spec, "secrets": {"token": TOKEN}}),
        );
        for space in ["acme".to_owned()]
            .into_iter()
            .chain((0..100).map(|n| format!("acme/p{n}")))
        {
            this.api
                .post(
                    "settings",
                    json!({"space_path": space, "criteria": criteria(&space, 3)}),
                )
                .ok();
        }

        this.scene.local().commit(&[("README", "Base\n")]);
        let live = (0..LIVE_REPOS).map(|n| {
            this.scene.forge.add_repository(
                &format!("acme/r{n}"),
                &this.scene.local().path().join(".git"),
            );
            json!({"repo_path": format!("acme/live/r{n}"), "repo_identifier": format!("acme/r{n}")})
        });
        let body = json!({"type": "github", "connector_ref": "forge", "repositories": Value::from_iter(live)});
        this.api.post("onboard?space_path=acme/live", body).ok();
        this.review(0, 1, "WRONG\n");

        this.copy_rows(repos - LIVE_REPOS)?;
        for path in (0..repos - LIVE_REPOS).map(stored_repo) {
            this.put(
                &format!("settings?repo_path={path}"),
                json!({"criteria": criteria(&path, 3)}),
            );
        }
        Ok(this)
    }

    pub fn put(&self, path: &str, body: Value) -> Value {
        self.api.send("PUT", path, body).ok()
    }

    pub fn use_model(&self, model: &FakeModel) {
        let spec = json!({"type": "model", "model": "anthropic/test", "base_url": model.server.url(), "concurrency": 256});
        self.put(
            "connectors/default?space_path=acme",
            json!({"spec": spec, "secrets": {"ANTHROPIC_API_KEY": KEY}}),
        );
    }

    /// Opens a pull request that adds `text`, and tells nobody.
    pub fn open(&self, repo: u64, number: u64, text: &str) {
        let branch = format!("pr-{repo}-{number}");
        self.scene
            .local()
            .git(&format!("checkout -q -b {branch} main"));
        self.scene
            .local()
            .commit(&[("a.py", &format!("# {branch}\n{text}"))]);
        self.scene
            .forge
            .sync(&format!("acme/r{repo}"), number, &branch);
    }

    pub fn announce(&self, repo: u64, number: u64) -> Vec<u16> {
        self.scene
            .forge
            .announce(&format!("acme/r{repo}"), number, "opened")
    }

    pub fn review(&self, repo: u64, number: u64, text: &str) {
        self.open(repo, number, text);
        self.announce(repo, number);
        self.node.wait_until_idle();
    }

    fn copy_rows(&self, repos: u64) -> Result<()> {
        let reviews = (repos + LIVE_REPOS) * REVIEWS_PER_REPO;
        let numbers = |count: u64| {
            format!(
                "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})"
            )
        };
        // The copies' ids begin far above those that the service hands out.
        let (first, path) = (1_000_000, "'acme/p' || (n % 100) || '/s' || n");
        let mut script = format!(
            "{} INSERT INTO repos SELECT {first} + n, {path}, {path}, connector_id, 'acme/s' || n, 'stored/' || n,
                'hook' || n, 1, 1, 9000000000000 FROM numbers, repos WHERE id = 1;
             {} INSERT INTO pulls SELECT {first} + n, r.id, 1 + n / {repos}, account, r.key,
                CASE n % 10 WHEN 3 THEN 'merged' ELSE state END, words || ' ' || n, author_id, source_branch, target_branch,
                head, created - n, updated - n, settled, vouched, {first} + n, risk, risk_head, data
                FROM numbers, pulls p, repos r WHERE r.id = {first} + n % {repos} AND p.id = 1;
             INSERT INTO settings SELECT r.id, kind, r.key, version, replace(replace(body, '\"id\":' || s.id, '\"id\":' || r.id), s.path, r.key)
                FROM repos r, settings s WHERE s.path = 'acme/live/r0' AND r.id >= {first};
             INSERT INTO runs SELECT p.id, p.id, r.head, r.target_branch, r.state, 0, basis, agent_run_id, started, ended, note
                FROM pulls p, runs r WHERE r.id = 1 AND p.id >= {first};
             INSERT INTO results SELECT id, body FROM runs, results WHERE run_id = 1 AND id >= {first};",
            numbers(repos),
            numbers(reviews)
        );
        // PostgreSQL would get round to this within a minute.
        script.extend(self.database.as_ref().map(|_| "ANALYZE"));
        let file = format!(
            "sqlite://{}",
            self.node.data().join("aicr.sqlite").display()
        );
        let url = self.database.as_ref().map_or(file, Postgres::url);
        sqlx::any::install_default_drivers();
        tokio::runtime::Runtime::new()?.block_on(async {
            sqlx::raw_sql(sqlx::AssertSqlSafe(script))
                .execute(&mut AnyConnection::connect(&url).await?)
                .await?;
            Ok(())
        })
    }
}

pub fn stored_repo(n: u64) -> String {
    format!("acme/p{}/s{n}", n % 100)
}

pub fn criteria(prefix: &str, count: usize) -> Value {
    let description =
        "Every call to another service has a timeout, and its failure is handled or passed on.";
    (0..count)
        .map(|n| json!({"title": format!("{prefix} rule {n}"), "description": description, "enabled": true}))
        .collect()
}
