//! What reached a branch.

use std::collections::BTreeSet;

use aicr_insights::{Merge, Outcome};
use aicr_results::CriterionId;

use crate::column::{args, row};
use crate::repos::{RepoId, RepoRow};
use crate::search::{Conditions, ScopeKey, Window, account_of};
use crate::{Db, Result};

/// In `merge_outcomes`, it has each outcome that any criterion has.
const ANY_CRITERION: u64 = 0;

#[derive(Debug, Clone)]
pub struct MergeFilter {
    pub scope: ScopeKey,
    /// The first and the last millisecond.
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub criterion_id: Option<CriterionId>,
    /// Of that criterion, or else of any.
    pub outcome: Option<Outcome>,
    /// Of the merges at `until`, only those with a lower id. It goes on where a list ended.
    pub below_id: Option<i64>,
}

row! {
    pub struct MergeRow {
        pub id: i64,
        pub merged: i64,
        pub body: Merge,
    }
}

impl Db {
    /// Does nothing if that pull request's merge is there already.
    pub async fn add_merge(&mut self, repo: &RepoRow, merge: &Merge) -> Result<()> {
        let sql = "
            INSERT INTO merges (repo_id, number, account, repo_key, merged, body)
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id";
        let account = account_of(&repo.key);
        let args = args![
            repo.id,
            merge.number,
            account,
            &repo.key,
            merge.merged,
            merge
        ];
        let Some(id) = self.value::<i64>(sql, args).await? else {
            return Ok(());
        };
        let mut outcomes = BTreeSet::from([(ANY_CRITERION, merge.worst_outcome())]);
        for held in &merge.criteria {
            outcomes.extend([held.id.get(), ANY_CRITERION].map(|id| (id, held.outcome)));
        }
        let rows = outcomes.into_iter().map(|(criterion_id, outcome)| {
            args![
                id,
                criterion_id,
                outcome.name(),
                account,
                &repo.key,
                merge.merged
            ]
        });
        self.insert("INSERT INTO merge_outcomes VALUES ?", rows.collect())
            .await
    }

    /// The newest first.
    pub async fn merges(&mut self, filter: &MergeFilter, window: Window) -> Result<Vec<MergeRow>> {
        let account = account_of(&filter.scope.path);
        let mut conditions = Conditions::after(args![window.take, window.skip, account]);
        conditions.require_within(&filter.scope);
        conditions.require("merged >= ?", filter.since);
        conditions.require("merged <= ?", filter.until);
        if let Some((until, id)) = filter.until.zip(filter.below_id) {
            let until = conditions.bind(until);
            conditions.require(&format!("(merged < {until} OR id < ?)"), Some(id));
        }
        let mut table = "merges";
        if filter.criterion_id.is_some() || filter.outcome.is_some() {
            table = "merge_outcomes";
            let id = filter.criterion_id.map_or(ANY_CRITERION, CriterionId::get);
            conditions.require("criterion_id = ?", Some(id));
            conditions.require("outcome = ?", filter.outcome.map(Outcome::name));
        }
        let sql = format!(
            "SELECT id, merged, body FROM (
                SELECT id AS found FROM {table} WHERE account = $3{}
                ORDER BY merged DESC, id DESC LIMIT $1 OFFSET $2) AS page
             JOIN merges ON id = found ORDER BY merged DESC, id DESC",
            conditions.sql
        );
        self.all(&sql, conditions.args).await
    }

    /// It never moves back.
    pub async fn note_merges_known_until(&mut self, repo_id: RepoId, time: i64) -> Result<()> {
        let sql = "
            UPDATE repos SET merges_known_until = $2 WHERE id = $1 AND merges_known_until < $2";
        self.run(sql, args![repo_id, time]).await.map(drop)
    }
}
