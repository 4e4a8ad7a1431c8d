//! Pipelines, of which a commit status is one job, and the rule "Pipelines must succeed".

use serde_json::{Value, json};

use super::user_json;
use crate::forge::Repository;
use crate::forge::request::{Answer, Refusal, Request, Success, require, text};
use crate::forge::world::Check;

/// A project's CI on GitLab.
pub struct Ci {
    /// What starts for each new head of a merge request.
    pub trigger: Option<Trigger>,
    /// The name and the status of each job in it.
    pub jobs: Vec<(&'static str, &'static str)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Branch,
    MergeRequest,
    /// It runs on a commit that merges the head into the target.
    MergedResults,
    MergeTrain,
    /// It runs in the fork that the merge request comes from.
    InFork,
}

impl Default for Ci {
    fn default() -> Self {
        Self {
            trigger: Some(Trigger::MergeRequest),
            jobs: vec![("test", "success")],
        }
    }
}

pub(in crate::forge) struct Pipeline {
    id: u64,
    is_in_fork: bool,
    sha: String,
    /// The head that it tests, which `sha` may merge.
    head: String,
    reference: String,
    source: &'static str,
    /// The merge request that it was started for.
    number: Option<u64>,
    /// The team's own.
    jobs: Vec<(&'static str, &'static str)>,
}

impl Pipeline {
    /// That under which the repository has its statuses.
    fn key(&self) -> String {
        format!("pipeline {}", self.id)
    }

    /// Its status is that of the team's jobs. One with none has a broken configuration.
    pub fn json(&self) -> Value {
        let status = self.jobs.first().map_or("failed", |(_, status)| status);
        let project_id = if self.is_in_fork { 2 } else { 1 };
        json!({
            "id": self.id, "project_id": project_id, "sha": self.sha, "ref": self.reference,
            "source": self.source, "status": status,
        })
    }

    pub fn event(&self) -> Value {
        json!({
            "object_kind": "pipeline",
            "object_attributes": {"id": self.id, "sha": self.sha},
            "merge_request": self.number.map(|number| json!({"iid": number})),
        })
    }
}

impl Repository {
    /// For each merge request whose head has none.
    pub(in crate::forge) fn start_pipelines(&mut self) {
        let numbers: Vec<u64> = self.open_pulls().map(|(number, _)| *number).collect();
        for number in numbers {
            if self.current_pipeline(number).is_none() {
                self.run_pipeline(number);
            }
        }
    }

    /// As the button "Run pipeline" does.
    pub fn run_pipeline(&mut self, number: u64) {
        let Some(trigger) = self.ci.trigger else {
            return;
        };
        let id = self.next_id();
        let pull = &self.pulls[&number];
        let merge_commit = format!("{id:040x}");
        let of_request = |end| format!("refs/merge-requests/{number}/{end}");
        let (sha, reference) = match trigger {
            Trigger::Branch => (pull.head.clone(), pull.source.clone()),
            Trigger::MergeRequest | Trigger::InFork => (pull.head.clone(), of_request("head")),
            Trigger::MergedResults => (merge_commit, of_request("merge")),
            Trigger::MergeTrain => (merge_commit, of_request("train")),
        };
        let number = Some(number).filter(|_| trigger != Trigger::Branch);
        self.pipelines.push(Pipeline {
            id,
            is_in_fork: trigger == Trigger::InFork,
            sha,
            head: pull.head.clone(),
            reference,
            source: number.map_or("push", |_| "merge_request_event"),
            number,
            jobs: self.ci.jobs.clone(),
        });
    }

    /// Not those of forks. The oldest comes first.
    pub(super) fn own_pipelines(&self) -> impl DoubleEndedIterator<Item = &Pipeline> {
        self.pipelines.iter().filter(|it| !it.is_in_fork)
    }

    /// Those of a merge request itself come before those of its branch, and then the newest.
    fn pipelines_of(&self, number: u64) -> impl Iterator<Item = &Pipeline> {
        let newest_first = || self.pipelines.iter().rev();
        let own = newest_first().filter(move |it| it.number == Some(number));
        let branch = &self.pulls[&number].source;
        own.chain(newest_first().filter(move |it| it.reference == *branch))
    }

    fn current_pipeline(&self, number: u64) -> Option<&Pipeline> {
        let head = &self.pulls[&number].head;
        self.pipelines_of(number).find(|it| it.head == *head)
    }

    /// The API names that of an earlier head until the new one has its own.
    pub(in crate::forge) fn head_pipeline(&self, number: u64) -> Option<&Pipeline> {
        let current = self.current_pipeline(number);
        current.or_else(|| self.pipelines_of(number).next())
    }

    pub fn head_pipeline_id(&self, number: u64) -> u64 {
        self.head_pipeline(number).unwrap().id
    }

    /// Where a reader of that merge request, or else of any, finds the checks of `commit`. A forge
    /// with no pipelines has them under the commit itself.
    pub(in crate::forge) fn checks_key(&self, number: Option<u64>, commit: &str) -> String {
        let is_of_commit = |it: &&Pipeline| it.head == commit;
        let own = number.and_then(|number| self.pipelines_of(number).find(is_of_commit));
        let pipeline = own.or_else(|| self.pipelines.iter().rfind(is_of_commit));
        pipeline.map_or(commit.to_owned(), Pipeline::key)
    }

    /// The names of the statuses that have failed its head's pipeline.
    pub fn failed_jobs(&self, number: u64) -> Vec<String> {
        let key = self.checks_key(Some(number), &self.pulls[&number].head);
        let failed = self.latest_checks(&key).filter(|it| it.state == "failed");
        failed.map(|check| check.name.clone()).collect()
    }

    /// The states of our statuses in each pipeline, the oldest first.
    pub fn states_by_pipeline(&self) -> Vec<Vec<String>> {
        let states = |pipeline: &Pipeline| {
            let key = pipeline.key();
            self.latest_checks(&key)
                .map(|it| it.state.clone())
                .collect()
        };
        self.pipelines.iter().map(states).collect()
    }

    /// Whether its head has a pipeline that succeeded. A skipped job counts for nothing.
    pub fn has_succeeding_pipeline(&self, number: u64) -> bool {
        let Some(pipeline) = self.current_pipeline(number) else {
            return false;
        };
        let key = pipeline.key();
        let ours = self.latest_checks(&key).map(|check| check.state.as_str());
        let mut states: Vec<&str> = ours.chain(pipeline.jobs.iter().map(|it| it.1)).collect();
        states.retain(|state| *state != "skipped");
        !states.is_empty() && states.iter().all(|state| *state == "success")
    }
}

/// Only a commit that GitLab made for a pipeline.
pub(super) fn merge_commit(repository: &Repository, sha: &str) -> Result<Value, Refusal> {
    let pipeline = repository.own_pipelines().find(|it| it.sha == sha);
    let pipeline = pipeline.ok_or_else(Refusal::not_found)?;
    let number = pipeline.number.ok_or_else(Refusal::not_found)?;
    Ok(json!({"id": sha, "parent_ids": [repository.pulls[&number].base, pipeline.head]}))
}

/// Like older versions, it does not know the parameter `pipeline_id`.
pub(super) fn statuses(repository: &Repository, sha: &str, request: &Request<'_>) -> Value {
    let mut jobs = vec![];
    for pipeline in repository.own_pipelines().filter(|it| it.sha == sha) {
        for (name, status) in &pipeline.jobs {
            jobs.push(json!({
                "id": pipeline.id, "pipeline_id": pipeline.id, "name": name, "status": status,
                "description": null, "author": user_json("author"),
            }));
        }
        let key = pipeline.key();
        let checks = repository.latest_checks(&key);
        jobs.extend(checks.map(|check| status_json(check, pipeline.id)));
    }
    if let Some(name) = request.query.get("name") {
        jobs.retain(|job| job["name"] == *name);
    }
    request.page(jobs)
}

fn status_json(check: &Check, pipeline_id: u64) -> Value {
    json!({
        "id": check.id, "pipeline_id": pipeline_id, "name": check.name, "status": check.state,
        "description": check.summary, "author": user_json("bot"),
    })
}

pub(super) fn add_status(repository: &mut Repository, sha: &str, request: &Request<'_>) -> Answer {
    request.allow_only_keys("state name ref pipeline_id description target_url", 400)?;
    let body = request.body;
    let [name, state] = ["name", "state"].map(|key| text(&body[key]));
    let states = ["pending", "running", "success", "failed", "canceled"];
    require(states.contains(&state), 400, "state is not valid")?;
    for key in ["name", "ref", "description", "target_url"] {
        require(text(&body[key]).chars().count() <= 255, 400, "is too long")?;
    }

    let index = pipeline_for(repository, sha, body)?;
    let pipeline = &repository.pipelines[index];
    let is_free = pipeline.jobs.iter().all(|(job, _)| *job != name);
    require(is_free, 400, r#"{"name":["has already been taken"]}"#)?;
    let key = pipeline.key();
    let old = repository.latest_checks(&key).find(|it| it.name == name);
    let is_stuck = matches!(
        (old.map(|check| check.state.as_str()), state),
        (Some("pending" | "running"), "pending") | (Some("running"), "running")
    );
    require(!is_stuck, 400, "Cannot transition status")?;

    let pipeline_id = pipeline.id;
    let check = Check {
        id: repository.next_id(),
        name: name.to_owned(),
        state: state.to_owned(),
        summary: text(&body["description"]).to_owned(),
        external_id: None,
    };
    let json = status_json(&check, pipeline_id);
    repository.add_check(&key, check);
    Ok(Success::Created(json))
}

/// The newest that fits, or else a new one. Gives its index.
fn pipeline_for(repository: &mut Repository, sha: &str, body: &Value) -> Result<usize, Refusal> {
    let fits = |it: &Pipeline| {
        it.sha == sha
            && !it.is_in_fork
            && body.get("ref").is_none_or(|name| *name == it.reference)
            && body.get("pipeline_id").is_none_or(|id| *id == it.id)
    };
    if let Some(index) = repository.pipelines.iter().rposition(fits) {
        return Ok(index);
    }
    let may_be_new = body.get("pipeline_id").is_none() && body["ref"].is_string();
    require(may_be_new, 404, "404 Pipeline Not Found")?;
    let pipeline = Pipeline {
        id: repository.next_id(),
        is_in_fork: false,
        sha: sha.to_owned(),
        head: sha.to_owned(),
        reference: text(&body["ref"]).to_owned(),
        source: "external",
        number: None,
        jobs: vec![],
    };
    repository.pipelines.push(pipeline);
    Ok(repository.pipelines.len() - 1)
}
