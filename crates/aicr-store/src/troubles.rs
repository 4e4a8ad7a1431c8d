//! What keeps a repository or a pull request from being reviewed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::column::args;
use crate::{ConnectorId, Db, RepoId, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    pub cause: String,
    /// What someone can do about it.
    pub cure: String,
}

impl Db {
    pub async fn set_repo_trouble(&mut self, id: RepoId, trouble: Option<&Trouble>) -> Result<()> {
        let sql = "UPDATE repos SET trouble = $2 WHERE id = $1 AND trouble <> $2";
        self.run(sql, args![id, trouble]).await.map(drop)
    }

    pub async fn set_pull_trouble(
        &mut self,
        repo_id: RepoId,
        number: u64,
        trouble: Option<&Trouble>,
    ) -> Result<()> {
        let sql =
            "UPDATE pulls SET trouble = $3 WHERE repo_id = $1 AND number = $2 AND trouble <> $3";
        self.run(sql, args![repo_id, number, trouble])
            .await
            .map(drop)
    }

    /// For the repositories that use this connector, makes each sweep due, and each job that waits
    /// after a trouble.
    pub async fn try_again_soon(&mut self, connector: ConnectorId, now: i64) -> Result<()> {
        let sweeps = "UPDATE repos SET next_sweep = $2 WHERE connector_id = $1 AND is_active = 1";
        self.run(sweeps, args![connector, now]).await?;
        self.lock_queue().await?;
        let jobs = "
            UPDATE jobs SET not_before = $2 WHERE not_before > $2 AND EXISTS (
                SELECT 1 FROM pulls JOIN repos ON repos.id = pulls.repo_id
                WHERE pulls.repo_id = jobs.repo_id AND pulls.number = jobs.number
                  AND connector_id = $1 AND pulls.trouble <> '')";
        self.run(jobs, args![connector, now]).await.map(drop)
    }

    /// That of any of its open pull requests.
    pub async fn trouble_of_a_pull(&mut self, repo_id: RepoId) -> Result<Option<Trouble>> {
        let sql = "
            SELECT trouble FROM pulls WHERE repo_id = $1 AND trouble <> '' AND state = 'open'
            LIMIT 1";
        self.value(sql, args![repo_id]).await
    }
}
