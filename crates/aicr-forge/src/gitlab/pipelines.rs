//! Checks on GitLab, where each is a job in a pipeline.
//!
//! "Pipelines must succeed" looks at one pipeline of a merge request, so that is where our checks go.
//! We never make a pipeline, nor join one that has no job of the team's own. A pass would there let a
//! merge through that no CI has seen.

use std::collections::{BTreeMap, BTreeSet};

use aicr_render::Check;
use aicr_results::{CheckIdentifier, CommitSha, Status};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Commit, MergeRequest, User};
use crate::api::{Client, without_nulls};
use crate::{ForgeError, PostedCheck, Result};

/// GitLab has no state for an error, so one is a failure whose description starts like this.
const ERROR_MARK: &str = "Error: ";
/// For a description and for a link.
const TEXT_LIMIT: usize = 255;
pub(super) const SUMMARY_LIMIT: usize = TEXT_LIMIT - ERROR_MARK.len();

/// The pipelines that show one commit's checks. Merge requests that share it may each have their own.
pub(super) struct Pipelines {
    pub commit: CommitSha,
    all: Vec<Pipeline>,
}

struct Pipeline {
    id: u64,
    sha: String,
    /// Our newest job of each name.
    checks: BTreeMap<String, Job>,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    pipeline_id: u64,
    name: String,
    status: String,
    description: Option<String>,
    author: Option<User>,
}

impl Pipelines {
    /// `on_it` are the merge requests whose head is `commit`. `earlier` is what was last read. Where
    /// one of its pipelines has been replaced, our pending checks in it are cancelled.
    pub async fn read(
        client: &Client<'_>,
        own_login: &str,
        commit: &CommitSha,
        on_it: &[MergeRequest],
        earlier: Option<Self>,
    ) -> Result<Self> {
        let earlier = earlier.filter(|it| it.commit == *commit);
        let mut earlier = earlier.map(|it| it.all).unwrap_or_default();
        let deciding = on_it.iter().filter_map(MergeRequest::pipeline);
        let deciding: BTreeMap<u64, _> = deciding.map(|it| (it.id, it)).collect();
        let mut all = vec![];
        for (id, named) in deciding {
            let sha = &named.sha;
            let path = format!("repository/commits/{sha}/statuses?pipeline_id={id}");
            let Some(pipeline) = Pipeline::new(id, sha, client.list(&path).await?, own_login)
            else {
                continue;
            };
            // Only its commit tells whether it is left over from an earlier head.
            let is_in_doubt = named.is_for_merged_results() && earlier.iter().all(|it| it.id != id);
            if !is_in_doubt || pipeline.merges(client, commit).await? {
                all.push(pipeline);
            }
        }
        // A head that was left during its review still has checks to end.
        if on_it.is_empty() {
            let path = format!("repository/commits/{commit}/statuses");
            let jobs: Vec<Job> = client.list(&path).await?;
            let ours = jobs.iter().filter(|job| job.is_ours(own_login));
            if let Some(id) = ours.map(|job| job.pipeline_id).max() {
                all.extend(Pipeline::new(id, commit.as_str(), jobs, own_login));
            }
        }
        // It would otherwise run for ever. But it decides no merge, so a failure is no matter.
        earlier.retain(|old| all.iter().all(|it| it.id != old.id));
        for replaced in &mut earlier {
            let _ = replaced.cancel_pending(client).await;
        }
        let commit = commit.clone();
        Ok(Self { commit, all })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A check on which the pipelines differ is given with no summary, so that it is set again.
    pub fn checks(&self) -> Vec<PostedCheck> {
        let names = self.all.iter().flat_map(|pipeline| pipeline.checks.keys());
        let names: BTreeSet<&String> = names.collect();
        names.into_iter().filter_map(|it| self.check(it)).collect()
    }

    fn check(&self, name: &str) -> Option<PostedCheck> {
        let jobs = self.all.iter().map(|pipeline| pipeline.checks.get(name));
        let shown: Vec<Option<PostedCheck>> = jobs.map(|job| job.map(Job::as_check)).collect();
        // A pending one comes first, so that none is overlooked when a run ends.
        let first = shown.iter().flatten().min_by_key(|it| it.status.is_some());
        let mut check = first?.clone();
        if shown.iter().any(|other| other.as_ref() != first) {
            check.summary.clear();
        }
        Some(check)
    }

    pub async fn set(&mut self, client: &Client<'_>, check: &Check) -> Result<()> {
        for pipeline in &mut self.all {
            pipeline.set(client, check).await?;
        }
        Ok(())
    }
}

impl Pipeline {
    /// `None` if it has no job of the team's own, as when their configuration is broken.
    fn new(id: u64, sha: &str, mut jobs: Vec<Job>, own_login: &str) -> Option<Self> {
        // Older versions of GitLab list the jobs of the commit's other pipelines too.
        jobs.retain(|job| job.pipeline_id == id);
        jobs.sort_by_key(|job| job.id);
        let (ours, theirs): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|it| it.is_ours(own_login));
        (!theirs.is_empty()).then(|| Self {
            id,
            sha: sha.to_owned(),
            checks: ours.into_iter().map(|it| (it.name.clone(), it)).collect(),
        })
    }

    async fn merges(&self, client: &Client<'_>, head: &CommitSha) -> Result<bool> {
        let path = format!("repository/commits/{}", self.sha);
        let commit: Commit = client.get(&path).await?;
        Ok(commit.parent_ids.iter().any(|it| it == head.as_str()))
    }

    async fn set(&mut self, client: &Client<'_>, check: &Check) -> Result<()> {
        let name = check.identifier.as_str();
        let Some(state) = self.next_state(check) else {
            return Ok(());
        };
        let is_error = check.status == Some(Status::Error);
        let mark = if is_error { ERROR_MARK } else { "" };
        let link = check.link.as_ref().map(ToString::to_string);
        let status = json!({
            "pipeline_id": self.id,
            "name": name,
            "state": state,
            "description": format!("{mark}{}", check.summary),
            "target_url": link.filter(|link| link.len() <= TEXT_LIMIT),
        });
        match self.post(client, status).await {
            Err(ForgeError::Rejected(why)) if why.contains("has already been taken") => {
                self.fail_for_taken_name(client, name).await
            }
            // Another job of ours has just written to it.
            Err(ForgeError::Rejected(why)) if why.contains("Cannot transition") => {
                Err(ForgeError::Unavailable(why))
            }
            posted => posted,
        }
    }

    /// `None` if there is nothing to write, or nothing that can be.
    fn next_state(&self, check: &Check) -> Option<&'static str> {
        let old = self.checks.get(check.identifier.as_str());
        let shown = old.map(Job::as_check);
        if shown.is_some_and(|it| it.status == check.status && it.summary == check.summary) {
            return None;
        }
        match (check.status, old.map(|job| job.status.as_str())) {
            (Some(Status::Success), _) => Some("success"),
            (Some(_), _) => Some("failed"),
            // GitLab takes new words only with a new state, and there are two that wait.
            (None, Some("running")) => None,
            (None, Some("pending")) => Some("running"),
            (None, _) => Some("pending"),
        }
    }

    /// A merge request can give a passing job the name of a check, and GitLab then refuses ours. No
    /// job can have this name, since the pipeline's id is not known before it is made.
    async fn fail_for_taken_name(&mut self, client: &Client<'_>, name: &str) -> Result<()> {
        let other_name = format!("aicr_cannot_report_in_pipeline{}", self.id);
        if self.checks.contains_key(&other_name) {
            return Ok(());
        }
        let status = json!({
            "pipeline_id": self.id,
            "name": other_name,
            "state": "failed",
            "description": format!("{ERROR_MARK}a CI job has the name of a check; rename {name}"),
        });
        self.post(client, status).await
    }

    async fn cancel_pending(&mut self, client: &Client<'_>) -> Result<()> {
        let checks = self.checks.values().map(Job::as_check);
        let pending: Vec<PostedCheck> = checks.filter(|it| it.status.is_none()).collect();
        for check in pending {
            let status = json!({
                "pipeline_id": self.id,
                "name": check.name,
                "state": "canceled",
                "description": "A newer pipeline has taken the place of this one",
            });
            self.post(client, status).await?;
        }
        Ok(())
    }

    async fn post(&mut self, client: &Client<'_>, status: Value) -> Result<()> {
        let path = format!("statuses/{}", self.sha);
        let job: Job = client.create(&path, Some(&without_nulls(status))).await?;
        self.checks.insert(job.name.clone(), job);
        Ok(())
    }
}

impl Job {
    /// A CI job may have such a name too, and has whoever started it as its author.
    fn is_ours(&self, own_login: &str) -> bool {
        let is_by_us = self.author.iter().any(|it| it.username == own_login);
        is_by_us && CheckIdentifier::try_from(self.name.clone()).is_ok()
    }

    fn as_check(&self) -> PostedCheck {
        let description = self.description.as_deref().unwrap_or_default();
        let (status, summary) = match (self.status.as_str(), description.strip_prefix(ERROR_MARK)) {
            ("pending" | "running", _) => (None, description),
            ("success", _) => (Some(Status::Success), description),
            ("failed", None) => (Some(Status::Failure), description),
            (_, summary) => (Some(Status::Error), summary.unwrap_or(description)),
        };
        PostedCheck {
            name: self.name.clone(),
            status,
            summary: summary.to_owned(),
            id: None,
        }
    }
}
