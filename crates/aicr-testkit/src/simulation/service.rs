//! Histories under the service: two nodes on one database, which is PostgreSQL if `POSTGRES_BIN`
//! is set.

use std::path::Path;
use std::sync::RwLock;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::repository::Repository;
use super::reviewer::{Reviewer, inspect};
use super::step::{Change, Decision, Step};
use super::surroundings::{Surroundings, tag};
use super::world::{Branch, Criterion, Settings, World};
use super::{accounts, oracle};
use crate::Reply;
use crate::forge::{Dialect, TOKEN};
use crate::model::KEY;
use crate::service::{Node, Postgres};

/// Few slots, so that reviews wait for one. A short lease and sweep, so that quiet comes soon.
const OPTIONS: &str = "--max-reviews 6 --lease-seconds 3 --sweep-seconds 1 \
    --writes-a-minute 1000000 --account-budget 10000000000 --author-budget 10000000000";
/// Every kill strikes all histories, so they come no closer than this.
const TIME_BETWEEN_KILLS: Duration = Duration::from_secs(6);
/// Only a history that goes wrong waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Service {
    /// A call holds this to read, so that no kill leaves in doubt whether it went through.
    nodes: RwLock<Nodes>,
    forge_type: &'static str,
    _postgres: Option<Postgres>,
    _data: TempDir,
}

struct Nodes {
    /// The first gets the webhooks.
    both: [Node; 2],
    last_kill: Instant,
}

/// One history's repository under the service.
pub struct Onboarded<'a> {
    service: &'a Service,
    repository: &'a Repository<'a>,
    /// Those of [`Criterion::ALL`].
    ids: [u64; 3],
}

impl Service {
    pub fn start(binary: &Path, surroundings: &Surroundings) -> Self {
        let postgres = Postgres::from_environment();
        let data = tempfile::tempdir().unwrap();
        let mut options = OPTIONS.to_owned();
        if postgres.is_none() {
            options += &format!(" --data {}", data.path().display());
        }
        let first = Node::start(binary, postgres.as_ref(), &options);
        options += &format!(" --base-url {}", first.url);
        let second = Node::start(binary, postgres.as_ref(), &options);
        let service = Self {
            nodes: RwLock::new(Nodes {
                both: [first, second],
                last_kill: Instant::now(),
            }),
            forge_type: match surroundings.dialect {
                Dialect::GitHub => "github",
                Dialect::GitLab => "gitlab",
                Dialect::Harness | Dialect::HostedHarness => "harness_code",
            },
            _postgres: postgres,
            _data: data,
        };
        service.connect(surroundings);
        service
    }

    fn connect(&self, surroundings: &Surroundings) {
        let url = surroundings.model.server.url();
        let spec = json!({
            "type": "model", "model": "anthropic/test", "base_url": url, "retry_seconds": 1,
        });
        let model = json!({"spec": spec, "secrets": {"ANTHROPIC_API_KEY": KEY}});
        self.call("PUT", "connectors/default?space_path=acme", model)
            .ok();

        let url = surroundings.forge.server.url();
        let allowed = json!([{"pattern": "*", "space_path": "acme"}]);
        let spec = json!({"type": self.forge_type, "url": url, "repositories": allowed});
        let forge = json!({"spec": spec, "secrets": {"token": TOKEN}});
        self.call("PUT", "connectors/forge?space_path=acme", forge)
            .ok();
        self.call(
            "PUT",
            "users",
            json!({"login": "admin", "forge_login": "owner"}),
        )
        .ok();
    }

    pub fn onboard<'a>(&'a self, repository: &'a Repository<'a>) -> Onboarded<'a> {
        let path = format!("acme/all/{}", tag(repository.seed));
        let body = json!({
            "type": self.forge_type,
            "connector_ref": "forge",
            "repositories": [{"repo_path": path, "repo_identifier": repository.name}],
        });
        self.call("POST", "onboard?space_path=acme/all", body).ok();

        let route = format!("settings?repo_path={path}");
        self.call("PUT", &route, World::new(true).settings.json(None))
            .ok();
        let saved = self.call("GET", &route, Value::Null).ok();
        let ids = [0, 1, 2].map(|index| saved["criteria"][index]["id"].as_u64().unwrap());
        Onboarded {
            service: self,
            repository,
            ids,
        }
    }

    /// Calls either node.
    fn call(&self, method: &str, route: &str, body: Value) -> Reply {
        let nodes = self.nodes.read().unwrap();
        nodes.both[fastrand::usize(..2)]
            .admin()
            .send(method, route, body)
    }

    fn kill_a_node(&self) {
        let is_due = |nodes: &Nodes| nodes.last_kill.elapsed() > TIME_BETWEEN_KILLS;
        if is_due(&self.nodes.read().unwrap()) {
            let mut nodes = self.nodes.write().unwrap();
            nodes.both[fastrand::usize(..2)].restart();
            nodes.last_kill = Instant::now();
        }
    }
}

impl Reviewer for Onboarded<'_> {
    const IS_SERVICE: bool = true;

    fn follow(&mut self, step: &Step, world: &World) -> Result<(), Vec<String>> {
        match step {
            Step::OnForge {
                change,
                is_told: true,
            } => self.tell(change, world),
            Step::ChangeSettings(settings) => self.save(*settings)?,
            Step::Decide(source, decision) => self.decide(*source, *decision, world)?,
            Step::Kill => self.service.kill_a_node(),
            Step::OnForge { .. } | Step::Outage(_) | Step::Settle => {}
        }
        Ok(())
    }

    /// Nobody has to do anything, except to run a review again that met a refused key.
    fn settle(&mut self, world: &World) -> Result<(), Vec<String>> {
        let deadline = Instant::now() + PATIENCE;
        self.repository.with_conditions(|it| it.idle_sweeps = 0);
        self.wait_for_quiet(deadline);
        self.repository.with_conditions(|it| it.outage = None);

        let mut may_rerun = true;
        loop {
            let is_quiet = self.wait_for_quiet(deadline);
            let faults = inspect(self.repository, world, self.ids, oracle::faults);
            if faults.is_ok() && is_quiet && self.has_current_results(world) {
                return Ok(());
            }
            if Instant::now() > deadline {
                return faults.and(Err(vec!["it never came to rest".to_owned()]));
            }
            if may_rerun && self.repository.with_conditions(|it| it.was_key_refused) {
                may_rerun = false;
                for (source, _) in world.open_pulls() {
                    self.write("POST", &route_of(source, "rerun"), Value::Null)?;
                }
            }
            thread::sleep(Duration::from_millis(200));
        }
    }

    fn finish(&mut self, world: &World) -> Result<(), Vec<String>> {
        self.repository.merge_all();
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.repository.with_conditions(|it| it.idle_sweeps = 0);
            self.wait_for_quiet(deadline);
            let faults = accounts::faults(world, self.ids, |route| {
                let scope = format!("repo_path=acme/all/{}", tag(self.repository.seed));
                self.service
                    .call("GET", &format!("{route}&{scope}"), Value::Null)
                    .ok()
            });
            if faults.is_empty() {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(faults);
            }
        }
    }
}

impl Onboarded<'_> {
    fn tell(&self, change: &Change, world: &World) {
        let Repository {
            surroundings, name, ..
        } = self.repository;
        if let Change::Push(branch, _) = change {
            surroundings.forge.announce_push(name, &branch.name());
        }
        if let Some((source, action)) = change.event(world) {
            surroundings.forge.announce(name, source.number(), action);
        }
    }

    fn save(&self, settings: Settings) -> Result<(), Vec<String>> {
        self.write("PUT", "settings", settings.json(Some(self.ids)))
    }

    fn decide(&self, source: Branch, decision: Decision, world: &World) -> Result<(), Vec<String>> {
        let head = self.repository.sha(world.tips[&source]);
        let id_of = |criterion: Criterion| self.ids[criterion as usize];
        match decision {
            Decision::Bypass(criterion) if self.repository.seed.is_multiple_of(2) => {
                let body = json!({"criterion_id": id_of(criterion), "reason": "Known."});
                self.write("POST", &route_of(source, "bypass"), body)
            }
            Decision::Report { criterion, passes } => {
                let status = if passes { "success" } else { "failure" };
                let results = json!([{"id": id_of(criterion), "status": status}]);
                let body = json!({"commit_sha": head, "criteria_results": results});
                self.write("POST", &route_of(source, "review"), body)
            }
            _ => self.comment(source, decision, world),
        }
    }

    fn comment(
        &self,
        source: Branch,
        decision: Decision,
        world: &World,
    ) -> Result<(), Vec<String>> {
        // No sweep makes up for the lost webhook of a comment, so no node is killed meanwhile.
        let nodes = self.service.nodes.read().unwrap();
        let due = self.repository.comment(source, decision, world);
        drop(nodes);
        let deadline = Instant::now() + PATIENCE;
        loop {
            let answers = self.repository.answers(source);
            if due == Some(answers.len()) {
                return Ok(());
            }
            if due.is_none() || Instant::now() > deadline {
                return Err(vec![format!("{due:?} answers are due: {answers:?}")]);
            }
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// A whole sweep that leads to nothing shows that no lost webhook is still to be made up for.
    fn wait_for_quiet(&self, deadline: Instant) -> bool {
        while self.repository.with_conditions(|it| it.idle_sweeps) < 2 {
            if Instant::now() > deadline {
                return false;
            }
            thread::sleep(Duration::from_millis(100));
        }
        true
    }

    /// The forge can look right by chance while a killed node's review is still to be taken over.
    fn has_current_results(&self, world: &World) -> bool {
        world.open_pulls().all(|(source, pull)| {
            let runs = self
                .call("GET", &route_of(source, "runs"), Value::Null)
                .json;
            (pull.is_draft || runs["is_current"] == true) && runs["runs"][0]["state"] != "running"
        })
    }

    fn write(&self, method: &str, route: &str, body: Value) -> Result<(), Vec<String>> {
        let reply = self.call(method, route, body);
        match reply.status {
            200..300 => Ok(()),
            status => Err(vec![format!(
                "{method} {route} gave {status}: {}",
                reply.text
            )]),
        }
    }

    fn call(&self, method: &str, route: &str, body: Value) -> Reply {
        let route = format!("{route}?repo_path=acme/all/{}", tag(self.repository.seed));
        self.service.call(method, &route, body)
    }
}

impl Drop for Onboarded<'_> {
    /// Or it would be swept for the rest of the run.
    fn drop(&mut self) {
        self.repository.with_conditions(|it| it.outage = None);
        self.call("POST", "offboard", Value::Null);
    }
}

fn route_of(source: Branch, last_part: &str) -> String {
    format!("pullreqs/{}/{last_part}", source.number())
}
