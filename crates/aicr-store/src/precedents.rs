//! Decisions about some code that also hold for a repository's later pull requests. They outlive
//! the pull request on which they were made.

use aicr_results::{CriterionId, Fact, Precedent, Site};

use crate::column::{args, row};
use crate::facts::kind_of;
use crate::{db::Db, error::Result, pulls::PullId, repos::RepoId};

row! {
    struct PrecedentRow {
        number: u64,
        body: Fact,
    }
}

impl Db {
    /// Does nothing for a fact that has no site.
    pub async fn add_precedent(
        &mut self,
        repo_id: RepoId,
        criterion_id: CriterionId,
        precedent: &Precedent,
    ) -> Result<()> {
        let Precedent { number, fact } = precedent;
        let Some(site) = fact.site() else {
            return Ok(());
        };
        let sql = "
            INSERT INTO precedents VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (repo_id, criterion_id, site, kind, number) DO UPDATE SET body = $6";
        let args = args![
            repo_id,
            criterion_id.get(),
            &site.whole,
            kind_of(fact),
            *number,
            fact
        ];
        self.run(sql, args).await.map(drop)
    }

    pub async fn precedents(
        &mut self,
        repo_id: RepoId,
        criterion_id: CriterionId,
    ) -> Result<Vec<Precedent>> {
        let sql = "
            SELECT number, body FROM precedents WHERE repo_id = $1 AND criterion_id = $2
            ORDER BY number";
        let rows: Vec<PrecedentRow> = self.all(sql, args![repo_id, criterion_id.get()]).await?;
        let precedents = rows.into_iter().map(|row| Precedent {
            number: row.number,
            fact: row.body,
        });
        Ok(precedents.collect())
    }

    /// Forgets the dismissals of a site, and gives the unmerged pull requests that have had one.
    pub async fn forget_dismissals(
        &mut self,
        repo_id: RepoId,
        criterion_id: CriterionId,
        site: &Site,
    ) -> Result<Vec<PullId>> {
        let sql = "
            DELETE FROM precedents
            WHERE repo_id = $1 AND criterion_id = $2 AND site = $3 AND kind = 'dismissed'";
        self.run(sql, args![repo_id, criterion_id.get(), &site.whole])
            .await?;
        let sql = "
            SELECT DISTINCT pulls.id FROM pulls JOIN facts ON facts.pull_id = pulls.id
            WHERE repo_id = $1 AND state <> 'merged' AND kind = 'dismissed' AND body LIKE $2
            ORDER BY pulls.id";
        self.values(sql, args![repo_id, format!("%{}%", site.whole)])
            .await
    }
}
