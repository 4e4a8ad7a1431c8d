//! Harness Code's JSON.

use crate::{Label, State};
use aicr_results::CommitSha;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Repository {
    pub path: String,
    pub git_url: String,
    pub is_public: bool,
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
pub(super) struct Pull {
    pub number: u64,
    pub state: State,
    pub title: String,
    pub description: String,
    pub author: Principal,
    pub source_sha: CommitSha,
    pub source_branch: String,
    pub target_branch: String,
    pub merge_base_sha: String,
    pub source_repo_id: Option<i64>,
    pub target_repo_id: i64,
    pub labels: Option<Vec<Label>>,
}

#[derive(Deserialize)]
pub(super) struct Activity {
    pub id: u64,
    pub parent_id: Option<u64>,
    pub text: String,
    pub author: Principal,
    pub deleted: Option<i64>,
    pub resolved: Option<i64>,
    pub code_comment: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Reported {
    pub identifier: String,
    pub status: String,
    #[serde(default)]
    pub summary: String,
}
