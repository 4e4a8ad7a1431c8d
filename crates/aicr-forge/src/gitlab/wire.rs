//! The JSON that GitLab sends.

use serde::Deserialize;

use crate::api::{read_head, unix_millis};
use crate::types::MayHaveComments;
use crate::{Merged, PullRequest, Result, State};

/// The lowest role that may push.
const DEVELOPER: u32 = 30;

#[derive(Clone, Default, Deserialize)]
pub(super) struct User {
    pub id: i64,
    pub username: String,
}

#[derive(Deserialize)]
pub(super) struct Member {
    pub username: String,
    access_level: u32,
    /// That of the account, which may be blocked.
    state: Option<String>,
    /// On paid tiers, a member may be awaiting approval.
    membership_state: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Label {
    pub id: u64,
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct ListedProject {
    pub path_with_namespace: String,
}

#[derive(Deserialize)]
pub(super) struct Project {
    pub visibility: String,
}

#[derive(Clone, Deserialize)]
pub(super) struct MergeRequest {
    pub iid: u64,
    state: String,
    title: String,
    description: Option<String>,
    author: Option<User>,
    /// Its head. It has none if its branch was deleted before it had a diff.
    pub sha: Option<String>,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    web_url: String,
    draft: bool,
    merged_at: Option<String>,
    updated_at: String,
    labels: Vec<String>,
    #[serde(default)]
    pub reviewers: Vec<User>,
    /// Lists lack these two, and a new merge request gets them after a moment.
    pub diff_refs: Option<DiffRefs>,
    head_pipeline: Option<Pipeline>,
}

#[derive(Clone, Deserialize)]
pub(super) struct DiffRefs {
    /// The merge base.
    pub base_sha: Option<String>,
    /// The tip of the target branch when the diff was made.
    pub start_sha: Option<String>,
    pub head_sha: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Pipeline {
    pub id: u64,
    project_id: u64,
    /// With merged results or a merge train, it is a merge commit that GitLab made.
    pub sha: String,
    #[serde(rename = "ref")]
    reference: String,
    status: String,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    pub parent_ids: Vec<String>,
}

impl Member {
    pub fn may_push(&self) -> bool {
        let mut states = self.state.iter().chain(&self.membership_state);
        self.access_level >= DEVELOPER && states.all(|state| state == "active")
    }
}

impl MergeRequest {
    /// One that is `locked` is being merged.
    pub fn is_open(&self) -> bool {
        matches!(self.state.as_str(), "opened" | "locked")
    }

    fn is_from_fork(&self) -> bool {
        self.source_project_id != Some(self.target_project_id)
    }

    /// One that was merged by a push may have no time of its own.
    pub fn merged(&self) -> Option<Merged> {
        let time = self.merged_at.as_ref().unwrap_or(&self.updated_at);
        let merged_at = unix_millis(time).filter(|_| self.state == "merged")?;
        let number = self.iid;
        Some(Merged { number, merged_at })
    }

    /// The pipeline that decides whether it may be merged, unless that runs in a fork. Until a new
    /// head has a pipeline, GitLab goes on naming that of the head before.
    pub fn pipeline(&self) -> Option<&Pipeline> {
        let pipeline = self.head_pipeline.as_ref()?;
        let is_current = self.sha.as_ref() == Some(&pipeline.sha) || pipeline.is_on_a_merge();
        let is_here = pipeline.project_id == self.target_project_id;
        (is_current && is_here && pipeline.has_begun()).then_some(pipeline)
    }

    pub fn into_pull_request(self, project: &Project) -> Result<PullRequest> {
        let merged = self.merged();
        let state = match merged {
            Some(_) => State::Merged,
            None if self.is_open() => State::Open,
            None => State::Closed,
        };
        Ok(PullRequest {
            number: self.iid,
            state,
            head: read_head(self.iid, self.sha.as_deref().unwrap_or_default())?,
            pipeline_id: self.pipeline().map(|pipeline| pipeline.id),
            is_from_fork: self.is_from_fork(),
            title: self.title,
            description: self.description.unwrap_or_default(),
            author_id: self.author.as_ref().map_or(0, |author| author.id),
            author: self.author.unwrap_or_default().username,
            source_branch: self.source_branch,
            target_branch: self.target_branch,
            recorded_base: self.diff_refs.and_then(|it| it.base_sha?.parse().ok()),
            merged_at: merged.map(|merged| merged.merged_at),
            url: self.web_url,
            is_draft: self.draft,
            // Anyone who can sign in sees an internal project.
            is_public: project.visibility != "private",
            labels: self.labels,
            requested_reviewers: self.reviewers.into_iter().map(|it| it.username).collect(),
            may_have_comments: MayHaveComments::default(),
        })
    }
}

impl Pipeline {
    /// One whose jobs are all skipped or optional begins when someone starts one of them.
    pub fn has_begun(&self) -> bool {
        !matches!(self.status.as_str(), "created" | "skipped")
    }

    fn is_on_a_merge(&self) -> bool {
        self.is_for_merged_results() || self.has_reference_to("/train")
    }

    pub fn is_for_merged_results(&self) -> bool {
        self.has_reference_to("/merge")
    }

    fn has_reference_to(&self, end: &str) -> bool {
        self.reference.starts_with("refs/merge-requests/") && self.reference.ends_with(end)
    }

    /// Whether it was started for the merge request itself.
    pub fn is_for(&self, pull: &PullRequest) -> bool {
        let start = format!("refs/merge-requests/{}/", pull.number);
        self.reference.starts_with(&start)
            && (self.is_on_a_merge() || self.sha == pull.head.as_str())
    }

    pub fn is_for_branch_of(&self, pull: &PullRequest) -> bool {
        !pull.is_from_fork && self.reference == pull.source_branch && self.sha == pull.head.as_str()
    }
}
