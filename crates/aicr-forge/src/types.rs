//! What forges have in common.

use aicr_results::CommitSha;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    /// For a merge-queue commit, that of the pull request it merges, or 0.
    pub number: u64,
    pub state: State,
    pub title: String,
    pub description: String,
    pub author: String,
    pub author_id: i64,
    pub head: CommitSha,
    pub source_branch: String,
    pub target_branch: String,
    /// The base as the forge recorded it, which still holds once the pull request is merged.
    pub recorded_base: Option<CommitSha>,
    /// In Unix milliseconds by the forge's clock, which may count only whole seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_at: Option<i64>,
    /// Set where checks are jobs of a pipeline. A new one has none of our checks yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline_id: Option<u64>,
    pub url: String,
    #[serde(default)]
    pub is_draft: bool,
    pub is_from_fork: bool,
    pub is_public: bool,
    pub labels: Vec<String>,
    pub requested_reviewers: Vec<String>,
    #[serde(skip)]
    pub(crate) may_have_comments: MayHaveComments,
}

/// Each is false only if the forge says that there are none, which saves asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct MayHaveComments {
    pub in_conversation: bool,
    pub on_lines: bool,
}

impl Default for MayHaveComments {
    fn default() -> Self {
        Self {
            in_conversation: true,
            on_lines: true,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Closed,
    Merged,
    /// Not a pull request but a merge-queue commit, which gets checks and no comments.
    Queued,
}

impl PullRequest {
    pub fn queued(
        number: u64,
        head: CommitSha,
        target_branch: &str,
        recorded_base: Option<CommitSha>,
    ) -> Self {
        Self {
            number,
            state: State::Queued,
            title: String::new(),
            description: String::new(),
            author: String::new(),
            author_id: 0,
            head,
            source_branch: String::new(),
            target_branch: target_branch.trim_start_matches("refs/heads/").to_owned(),
            recorded_base,
            merged_at: None,
            pipeline_id: None,
            url: String::new(),
            is_draft: false,
            is_from_fork: false,
            // The cautious guess.
            is_public: true,
            labels: vec![],
            requested_reviewers: vec![],
            may_have_comments: MayHaveComments::default(),
        }
    }

    pub fn was_merged_since(&self, time: i64) -> bool {
        self.merged_at.is_some_and(|merged_at| merged_at >= time)
    }

    /// For when comments may have been made since it was read.
    pub fn forget_comment_counts(&mut self) {
        self.may_have_comments = MayHaveComments::default();
    }
}

/// A merged pull request, as a list tells of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Merged {
    pub number: u64,
    /// In Unix milliseconds.
    pub merged_at: i64,
}

/// Which comments a caller needs. Each kind may take further requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    InConversation,
    /// Our own comments on lines too.
    OnLinesToo,
    /// Everyone's comments on lines too, among which there may be commands.
    All,
}

/// Where to fetch from. The URL holds no token. Not `Debug`, since the header does.
pub struct Remote {
    pub url: String,
    pub authorization: String,
}
