//! A service with a forge, and as much stored data as is asked for. It is on PostgreSQL if
//! `POSTGRES_BIN` is set.

use aicr_testkit::Http;
use aicr_testkit::forge::{FakeScene, Pull, Scene, TOKEN};
use aicr_testkit::model::{FakeModel, KEY};
use aicr_testkit::service::{Node, Postgres};
use anyhow::Result;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use super::copies::{self, PROJECTS};

pub const LIVE_REPOS: u64 = 20;
const REVIEWS_PER_REPO: u64 = 10;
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
    /// has a setting, and copies of the review of `r0`'s pull request 1 and of the merge of its 2.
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
        this.review(0, 1, "first(WRONG)\nsecond(WRONG)\n");
        this.review(0, 2, "value = compute()\n");
        this.merge(0, 2);

        let stored = repos - LIVE_REPOS;
        this.execute(copies::repos(stored))?;
        for path in (0..stored).map(stored_repo) {
            let setting = json!({"criteria": criteria(&path, 3)});
            this.put(&format!("settings?repo_path={path}"), setting);
        }
        // These come last, since a change of settings has each open pull request looked at.
        this.execute(copies::reviews(repos * REVIEWS_PER_REPO, stored))?;
        this.execute(copies::histories())?;
        this.execute(copies::tallies(&this.criteria_in_insights()))?;
        this.execute(copies::merges())?;
        if this.database.is_some() {
            // PostgreSQL would get round to this within a minute.
            this.execute("VACUUM ANALYZE".to_owned())?;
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

    /// The ids on the longest first page of the account's insights, its own criteria first.
    pub fn criteria_in_insights(&self) -> Vec<u64> {
        let insights = self.api.get("insights?space_path=acme&limit=100").ok();
        let insights = insights.as_array().into_iter().flatten();
        insights.filter_map(|it| it.get("id")?.as_u64()).collect()
    }

    fn merge(&self, repo: u64, number: u64) {
        let forge = &self.scene.forge;
        forge.edit(&on_forge(repo), number, Pull::merge);
        forge.announce(&on_forge(repo), number, "closed");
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
