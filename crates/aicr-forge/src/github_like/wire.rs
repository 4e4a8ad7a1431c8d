//! The JSON that GitHub and Gitea both send.

use serde::Deserialize;

use crate::api::{read_head, read_status, unix_millis};
use crate::types::MayHaveComments;
use crate::{
    CommentId, ForgeError, Merged, PostedCheck, PostedComment, PullRequest, Result, State,
};

#[derive(Default, Deserialize)]
pub(crate) struct User {
    pub id: i64,
    pub login: String,
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    id: u64,
    full_name: String,
    private: bool,
    #[serde(default)]
    archived: bool,
}

pub(crate) fn unarchived_names(repositories: Vec<Repository>) -> Vec<String> {
    repositories
        .into_iter()
        .filter(|repository| !repository.archived)
        .map(|repository| repository.full_name)
        .collect()
}

#[derive(Deserialize)]
pub(crate) struct Label {
    id: u64,
    name: String,
}

impl From<Label> for crate::Label {
    fn from(Label { id, name }: Label) -> Self {
        Self { id, name }
    }
}

#[derive(Deserialize)]
pub(crate) struct Pull {
    number: u64,
    state: String,
    merged_at: Option<String>,
    draft: Option<bool>,
    title: String,
    body: Option<String>,
    user: Option<User>,
    head: Branch,
    base: Branch,
    html_url: String,
    labels: Option<Vec<Label>>,
    /// Gitea sends a null for a team.
    requested_reviewers: Option<Vec<Option<User>>>,
    /// GitHub leaves both counts out of lists.
    comments: Option<u64>,
    review_comments: Option<u64>,
    /// Only Gitea sends this.
    merge_base: Option<String>,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(rename = "ref")]
    name: String,
    sha: String,
    /// `None` once a fork is deleted.
    repo: Option<Repository>,
}

impl Branch {
    fn repository_id(&self) -> Option<u64> {
        self.repo.as_ref().map(|repository| repository.id)
    }
}

impl Pull {
    pub fn has_head(&self) -> bool {
        !self.head.sha.is_empty()
    }

    pub fn merged(&self) -> Option<Merged> {
        Some(Merged {
            number: self.number,
            merged_at: unix_millis(self.merged_at.as_deref()?)?,
        })
    }

    pub fn set_head(&mut self, sha: String) {
        self.head.sha = sha;
    }
}

impl TryFrom<Pull> for PullRequest {
    type Error = ForgeError;

    fn try_from(pull: Pull) -> Result<Self> {
        let state = if pull.state == "open" {
            State::Open
        } else if pull.merged_at.is_some() {
            State::Merged
        } else {
            State::Closed
        };
        let author = pull.user.unwrap_or_default();
        let base = pull.merge_base.as_ref().unwrap_or(&pull.base.sha);
        let labels = pull.labels.unwrap_or_default().into_iter();
        let reviewers = pull.requested_reviewers.unwrap_or_default().into_iter();
        Ok(Self {
            number: pull.number,
            state,
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            author: author.login,
            author_id: author.id,
            head: read_head(pull.number, &pull.head.sha)?,
            recorded_base: base.parse().ok(),
            merged_at: pull.merged_at.as_deref().and_then(unix_millis),
            pipeline_id: None,
            url: pull.html_url,
            is_draft: pull.draft.unwrap_or(false),
            is_from_fork: pull.head.repository_id() != pull.base.repository_id(),
            is_public: !pull.base.repo.is_some_and(|repository| repository.private),
            source_branch: pull.head.name,
            target_branch: pull.base.name,
            labels: labels.map(|label| label.name).collect(),
            requested_reviewers: reviewers.flatten().map(|user| user.login).collect(),
            may_have_comments: MayHaveComments {
                in_conversation: pull.comments != Some(0),
                on_lines: pull.review_comments != Some(0),
            },
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    user: Option<User>,
    pub body: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
}

impl Comment {
    /// Its id is its number after `id_prefix`.
    pub fn into_posted(self, id_prefix: &str) -> PostedComment {
        PostedComment {
            id: CommentId(format!("{id_prefix}{}", self.id)),
            author: self.user.unwrap_or_default().login,
            body: self.body.unwrap_or_default(),
            // To resolve one takes the right to push on GitHub, and Gitea's API cannot do it.
            is_resolved: None,
            is_edited: self.updated_at != self.created_at,
            thread: None,
            created: self.created_at.as_deref().and_then(unix_millis),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct CommitStatus {
    context: String,
    /// Gitea calls it `status`.
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
}

impl From<CommitStatus> for PostedCheck {
    fn from(status: CommitStatus) -> Self {
        Self {
            name: status.context,
            status: read_status(&status.state),
            summary: status.description.unwrap_or_default(),
            id: None,
        }
    }
}
