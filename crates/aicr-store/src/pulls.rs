//! Pull requests, as last seen.

use std::collections::BTreeSet;

use aicr_results::{CheckIdentifier, CommitSha, Risk, Status, Subject};
use schemars::JsonSchema;
use serde::Serialize;

use crate::column::{args, id, row, text_enum};
use crate::db::Db;
use crate::error::Result;
use crate::repos::{RepoId, RepoRow};
use crate::troubles::Trouble;

id! { pub struct PullId; }

text_enum! {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    pub enum PullState {
        Open = "open",
        Closed = "closed",
        Merged = "merged",
    }
}

row! {
    #[derive(Debug, Clone, PartialEq, Eq)]
    pub struct PullRow {
        pub id: PullId,
        pub repo_id: RepoId,
        /// A copy of its repository's key.
        pub repo_key: String,
        pub number: u64,
        pub state: PullState,
        pub target_branch: String,
        /// The forge's own description of it, as JSON.
        pub data: String,
        pub created: i64,
        pub updated: i64,
        pub subject: Subject,
        /// The tip of the target branch from which the subject's merge base was found.
        pub base_tip: Option<CommitSha>,
        /// Set for one that was open before onboarding, until it moves.
        pub is_left_alone: bool,
        /// A copy of the view's risk, by which lists are filtered.
        pub risk: Option<Risk>,
        /// A copy of the worst of its checks, which lists show.
        pub outcome: Option<Status>,
        /// Why its last job failed.
        pub trouble: Option<Trouble>,
        /// Grows whenever the forge has something new to show.
        pub revision: i64,
        pub published_revision: i64,
        /// Earlier heads whose checks may still speak of this pull request.
        pub left_heads: Vec<CommitSha>,
        /// All checks that its settings have called for. Any other check is someone else's.
        pub check_names: BTreeSet<CheckIdentifier>,
    }
}

impl PullRow {
    /// Whether it is left alone and was never even fetched, so that it has nothing to go stale.
    pub fn is_untouched(&self) -> bool {
        self.is_left_alone && self.base_tip.is_none()
    }

    pub fn is_published(&self) -> bool {
        self.revision == self.published_revision
    }
}

/// What the forge says of a pull request, and lists are searched by.
pub struct SeenPull<'a> {
    pub number: u64,
    pub state: PullState,
    pub title: &'a str,
    pub author_id: i64,
    pub source_branch: &'a str,
    pub target_branch: &'a str,
    pub data: &'a str,
}

impl Db {
    /// Adds a pull request that was never published; `None` if it is there already.
    pub async fn add_pull(
        &mut self,
        repo: &RepoRow,
        seen: &SeenPull<'_>,
        subject: &Subject,
        now: i64,
    ) -> Result<Option<PullRow>> {
        let sql = "
            INSERT INTO pulls (repo_id, account, repo_key, number, state, words, author_id,
                source_branch, target_branch, data, head, subject, created, updated, risk, revision)
            SELECT id, $2, key, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, '', 1
            FROM repos WHERE id = $1
            ON CONFLICT (repo_id, number) DO NOTHING RETURNING *";
        let account = repo.key.split('/').next().unwrap_or_default();
        let args = args![
            repo.id,
            account,
            seen.number,
            seen.state,
            seen.title.to_lowercase(),
            seen.author_id,
            seen.source_branch,
            seen.target_branch,
            seen.data,
            &subject.head,
            subject,
            now
        ];
        self.first(sql, args).await
    }

    pub async fn update_seen_pull(
        &mut self,
        id: PullId,
        seen: &SeenPull<'_>,
        now: i64,
    ) -> Result<PullRow> {
        let sql = "
            UPDATE pulls SET state = $2, words = $3, author_id = $4, source_branch = $5,
                target_branch = $6, data = $7,
                updated = CASE WHEN data = $7 THEN updated ELSE $8 END
            WHERE id = $1 RETURNING *";
        let args = args![
            id,
            seen.state,
            seen.title.to_lowercase(),
            seen.author_id,
            seen.source_branch,
            seen.target_branch,
            seen.data,
            now
        ];
        self.one(sql, args).await
    }

    /// Stores the row's subject and all the fields that follow it, except its trouble.
    pub async fn update_record(&mut self, row: &PullRow) -> Result<()> {
        let sql = "
            UPDATE pulls SET head = $2, subject = $3, base_tip = $4, is_left_alone = $5, risk = $6,
                revision = $7, published_revision = $8, left_heads = $9, check_names = $10,
                outcome = $11
            WHERE id = $1";
        let args = args![
            row.id,
            &row.subject.head,
            &row.subject,
            &row.base_tip,
            row.is_left_alone,
            row.risk,
            row.revision,
            row.published_revision,
            &row.left_heads,
            &row.check_names,
            row.outcome
        ];
        self.run(sql, args).await.map(drop)
    }

    pub async fn pull(&mut self, repo_id: RepoId, number: u64) -> Result<Option<PullRow>> {
        let sql = "SELECT * FROM pulls WHERE repo_id = $1 AND number = $2";
        self.first(sql, args![repo_id, number]).await
    }

    pub async fn pull_by_id(&mut self, id: PullId) -> Result<PullRow> {
        self.one("SELECT * FROM pulls WHERE id = $1", args![id])
            .await
    }

    /// The row as it is now, held against other writers until the transaction ends.
    pub async fn lock_pull(&mut self, id: PullId) -> Result<PullRow> {
        let sql = "UPDATE pulls SET revision = revision WHERE id = $1 RETURNING *";
        self.one(sql, args![id]).await
    }

    pub async fn open_pulls(&mut self, repo_id: RepoId) -> Result<Vec<PullRow>> {
        let sql = "SELECT * FROM pulls WHERE repo_id = $1 AND state = 'open' ORDER BY number";
        self.all(sql, args![repo_id]).await
    }

    pub async fn open_pulls_on(
        &mut self,
        repo_id: RepoId,
        head: &CommitSha,
    ) -> Result<Vec<PullRow>> {
        let sql = "SELECT * FROM pulls WHERE repo_id = $1 AND state = 'open' AND head = $2";
        self.all(sql, args![repo_id, head]).await
    }

    pub async fn has_open_pull_into(&mut self, repo_id: RepoId, branch: &str) -> Result<bool> {
        let sql = "
            SELECT id FROM pulls
            WHERE repo_id = $1 AND state = 'open' AND target_branch = $2 LIMIT 1";
        let id: Option<PullId> = self.value(sql, args![repo_id, branch]).await?;
        Ok(id.is_some())
    }

    /// For an open pull request whose job gave up. It counts as unpublished, so each sweep tries again.
    pub async fn leave_to_the_sweep(&mut self, repo_id: RepoId, number: u64) -> Result<()> {
        let sql = "
            UPDATE pulls SET revision = revision + 1
            WHERE repo_id = $1 AND number = $2 AND state = 'open'";
        self.run(sql, args![repo_id, number]).await.map(drop)
    }

    /// The numbers of those, open or not, for which the forge has something new to show.
    pub async fn unpublished_pulls(&mut self, repo_id: RepoId) -> Result<Vec<u64>> {
        let sql = "SELECT number FROM pulls WHERE repo_id = $1 AND revision <> published_revision";
        self.values(sql, args![repo_id]).await
    }
}
