//! The JSON that Harness Code sends.

use aicr_results::CommitSha;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::api::{read_head, read_status};
use crate::types::MayHaveComments;
use crate::{CommentId, PostedCheck, PostedComment, PullRequest, Result, State, Thread};

#[derive(Deserialize)]
pub(super) struct Repository {
    pub path: String,
    pub git_url: String,
    is_public: bool,
    #[serde(default)]
    pub archived: bool,
}

#[derive(Deserialize)]
pub(super) struct Principal {
    #[serde(default)]
    pub id: i64,
    pub uid: String,
    #[serde(default)]
    pub email: String,
}

#[derive(Deserialize)]
pub(super) struct Label {
    id: u64,
    key: String,
    values: Option<Vec<IgnoredAny>>,
}

impl Label {
    /// Such a label cannot be applied by its name alone.
    pub fn takes_a_value(&self) -> bool {
        self.values
            .as_ref()
            .is_some_and(|values| !values.is_empty())
    }
}

impl From<Label> for crate::Label {
    fn from(label: Label) -> Self {
        Self {
            id: label.id,
            name: label.key,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Pull {
    number: u64,
    state: State,
    #[serde(default)]
    is_draft: bool,
    title: String,
    description: String,
    author: Principal,
    source_sha: String,
    source_branch: String,
    target_branch: String,
    merge_base_sha: String,
    merged: Option<i64>,
    source_repo_id: Option<i64>,
    target_repo_id: i64,
    labels: Option<Vec<Label>>,
}

impl Pull {
    pub fn has_head(&self) -> bool {
        !self.source_sha.is_empty()
    }

    /// `page` is the repository's address in a browser.
    pub fn into_pull_request(self, repository: &Repository, page: &str) -> Result<PullRequest> {
        let labels = self.labels.unwrap_or_default().into_iter();
        Ok(PullRequest {
            number: self.number,
            state: self.state,
            title: self.title,
            description: self.description,
            author: self.author.uid,
            author_id: self.author.id,
            head: read_head(self.number, &self.source_sha)?,
            source_branch: self.source_branch,
            target_branch: self.target_branch,
            recorded_base: self.merge_base_sha.parse().ok(),
            merged_at: self.merged,
            pipeline_id: None,
            url: format!("{page}/pulls/{}", self.number),
            is_draft: self.is_draft,
            is_from_fork: self.source_repo_id != Some(self.target_repo_id),
            is_public: repository.is_public,
            labels: labels.map(|label| label.key).collect(),
            requested_reviewers: vec![],
            may_have_comments: MayHaveComments::default(),
        })
    }
}

/// A pull request in a merge queue.
#[derive(Deserialize)]
pub(super) struct QueueEntry {
    merge_queue_info: QueueInfo,
    pull_request: Numbered,
}

#[derive(Deserialize)]
struct QueueInfo {
    merge_commit_sha: Option<String>,
}

#[derive(Deserialize)]
struct Numbered {
    number: u64,
}

impl QueueEntry {
    /// The pull request's number, if `commit` is the one that merges it.
    pub fn number_if_at(&self, commit: &CommitSha) -> Option<u64> {
        let own = self.merge_queue_info.merge_commit_sha.as_deref()?;
        (own == commit.as_str()).then_some(self.pull_request.number)
    }
}

/// A comment, or a reply to one.
#[derive(Deserialize)]
pub(super) struct Activity {
    id: u64,
    parent_id: Option<u64>,
    text: String,
    author: Principal,
    created: Option<i64>,
    /// When its text was last set.
    edited: Option<i64>,
    /// When it was deleted.
    deleted: Option<i64>,
    /// When it was resolved.
    resolved: Option<i64>,
}

impl Activity {
    pub fn is_there(&self) -> bool {
        self.deleted.is_none()
    }
}

impl From<Activity> for PostedComment {
    fn from(activity: Activity) -> Self {
        let is_first = activity.parent_id.is_none();
        Self {
            id: comment_id(activity.id),
            author: activity.author.uid,
            body: activity.text,
            is_resolved: is_first.then_some(activity.resolved.is_some()),
            is_edited: activity.edited != activity.created,
            thread: Some(Thread(
                activity.parent_id.unwrap_or(activity.id).to_string(),
            )),
            created: activity.created,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct NewComment {
    pub id: u64,
}

pub(super) fn comment_id(number: u64) -> CommentId {
    CommentId(number.to_string())
}

#[derive(Deserialize)]
pub(super) struct Check {
    identifier: String,
    status: String,
    #[serde(default)]
    summary: String,
}

impl From<Check> for PostedCheck {
    fn from(check: Check) -> Self {
        Self {
            name: check.identifier,
            status: read_status(&check.status),
            summary: check.summary,
            id: None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Merged {
    number: u64,
    merged: i64,
}

impl From<Merged> for crate::Merged {
    fn from(pull: Merged) -> Self {
        Self {
            number: pull.number,
            merged_at: pull.merged,
        }
    }
}
