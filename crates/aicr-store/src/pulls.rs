//! Pull requests, as last seen.

use crate::column::{Arg, args, row};
use crate::search::{Beneath, containing};
use crate::{Db, RepoId, RepoRow, Result, Window};

row! {
    #[derive(Debug, Clone)]
    pub struct PullRow {
        pub id: i64,
        pub repo_id: RepoId,
        pub number: i64,
        pub state: String,
        pub head: String,
        pub created: i64,
        pub updated: i64,
        pub settled: String,
        pub vouched: String,
        pub run_id: i64,
        /// Empty unless it is that of the head.
        pub risk: String,
        pub data: String,
    }
}

pub struct PullFacts<'a> {
    pub number: i64,
    pub state: &'a str,
    pub title: &'a str,
    pub author_id: i64,
    pub source_branch: &'a str,
    pub target_branch: &'a str,
    pub head: &'a str,
    pub data: &'a str,
}

#[derive(Debug, Default)]
pub struct PullFilter<'a> {
    pub states: Vec<&'static str>,
    pub title: Option<&'a str>,
    pub source_branch: Option<&'a str>,
    pub target_branch: Option<&'a str>,
    pub author_id: Option<i64>,
    pub risk: Option<&'a str>,
    /// `number`, `created` or `updated`.
    pub sort: &'static str,
    pub is_ascending: bool,
}

impl Db {
    pub async fn save_pull(
        &mut self,
        repo: &RepoRow,
        f: &PullFacts<'_>,
        now: i64,
    ) -> Result<PullRow> {
        let sql = "INSERT INTO pulls (repo_id, number, account, repo_key, state, words, author_id, source_branch, target_branch, head, data,
                                      created, updated, settled, vouched, run_id, risk, risk_head)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, '', '', 0, '', '')
                   ON CONFLICT (repo_id, number) DO UPDATE
                   SET state = $5, words = $6, author_id = $7, source_branch = $8, target_branch = $9, head = $10, data = $11,
                       updated = CASE WHEN pulls.data = $11 THEN pulls.updated ELSE $12 END,
                       risk = CASE WHEN pulls.risk_head = $10 AND pulls.target_branch = $9 THEN pulls.risk ELSE '' END
                   RETURNING *";
        let (account, words) = (
            repo.key.split('/').next().unwrap_or_default(),
            f.title.to_lowercase(),
        );
        self.one(
            sql,
            args![
                repo.id,
                f.number,
                account,
                &repo.key,
                f.state,
                &words,
                f.author_id,
                f.source_branch,
                f.target_branch,
                f.head,
                f.data,
                now
            ],
        )
        .await
    }

    pub async fn pull(&mut self, repo_id: RepoId, number: i64) -> Result<Option<PullRow>> {
        self.first(
            "SELECT * FROM pulls WHERE repo_id = $1 AND number = $2",
            args![repo_id, number],
        )
        .await
    }

    /// The row as it is now, held against other writers until the transaction ends.
    pub async fn lock_pull(&mut self, id: i64) -> Result<PullRow> {
        self.one(
            "UPDATE pulls SET run_id = run_id WHERE id = $1 RETURNING *",
            args![id],
        )
        .await
    }

    pub async fn open_pulls(&mut self, repo_id: RepoId) -> Result<Vec<PullRow>> {
        self.all(
            "SELECT * FROM pulls WHERE repo_id = $1 AND state = 'open'",
            args![repo_id],
        )
        .await
    }

    /// The repository and number of each open pull request of the active repositories beneath `space`.
    pub async fn open_pulls_within(&mut self, space: &str) -> Result<Vec<(RepoId, i64)>> {
        let Beneath { low, high } = Beneath::space(space);
        let sql = "SELECT repo_id, number FROM pulls JOIN repos ON repos.id = repo_id
                   WHERE repo_key > $1 AND repo_key < $2 AND state = 'open' AND is_active = 1 ORDER BY repo_id, number";
        let rows: Vec<(i64, i64)> = self.all(sql, args![&low, &high]).await?;
        Ok(rows
            .into_iter()
            .map(|(repo, number)| (RepoId(repo), number))
            .collect())
    }

    pub async fn settle_pull(&mut self, id: i64, settled: &str) -> Result<()> {
        self.run(
            "UPDATE pulls SET settled = $2 WHERE id = $1",
            args![id, settled],
        )
        .await
        .map(drop)
    }

    pub async fn vouch_for(&mut self, id: i64, head: &str) -> Result<()> {
        self.run(
            "UPDATE pulls SET vouched = $2 WHERE id = $1",
            args![id, head],
        )
        .await
        .map(drop)
    }

    /// With no `body`, only the risk changes.
    pub async fn save_overview(
        &mut self,
        pull_id: i64,
        head: &str,
        risk: &str,
        body: Option<&str>,
    ) -> Result<()> {
        self.run(
            "UPDATE pulls SET risk = CASE WHEN head = $2 THEN $3 ELSE '' END, risk_head = $2 WHERE id = $1",
            args![pull_id, head, risk],
        )
        .await?;
        let Some(body) = body else { return Ok(()) };
        self.run(
            "INSERT INTO overviews VALUES ($1, $2) ON CONFLICT (pull_id) DO UPDATE SET body = $2",
            args![pull_id, body],
        )
        .await
        .map(drop)
    }

    pub async fn overview(&mut self, pull_id: i64) -> Result<Option<String>> {
        self.text(
            "SELECT body FROM overviews WHERE pull_id = $1",
            args![pull_id],
        )
        .await
    }

    /// Those beneath `space`, each with its repository's path.
    pub async fn pulls(
        &mut self,
        space: &str,
        filter: &PullFilter<'_>,
        window: Window,
    ) -> Result<Vec<(PullRow, String)>> {
        let Beneath { low, high } = Beneath::space(space);
        let mut args = args![window.take, window.skip, window.take + window.skip];
        let mut conditions = String::new();
        let mut require = |condition: &str, value: Option<Arg>| {
            if let Some(value) = value {
                args.push(value);
                conditions += &format!(
                    " AND {}",
                    condition.replace('?', &format!("${}", args.len()))
                );
            }
        };
        // Most of an account is found sooner in the order wanted; a small part of it, by its paths.
        let is_large = !space.contains('/') || self.has_many_pulls(&low, &high).await?;
        require(
            "account = ?",
            space.split('/').next().filter(|_| is_large).map(Arg::from),
        );
        require(
            if is_large {
                "repo_key || '' > ?"
            } else {
                "repo_key > ?"
            },
            space.contains('/').then(|| Arg::from(&low)),
        );
        require(
            if is_large {
                "repo_key || '' < ?"
            } else {
                "repo_key < ?"
            },
            space.contains('/').then(|| Arg::from(&high)),
        );
        require(
            "words LIKE ? ESCAPE '!'",
            filter.title.map(|title| Arg::from(&containing(title))),
        );
        require("source_branch = ?", filter.source_branch.map(Arg::from));
        require("target_branch = ?", filter.target_branch.map(Arg::from));
        require("author_id = ?", filter.author_id.map(Arg::from));
        require("risk = ?", filter.risk.map(Arg::from));

        let (sort, direction) = (
            filter.sort,
            if filter.is_ascending { "ASC" } else { "DESC" },
        );
        let order = format!("ORDER BY place {direction}, pull_id {direction}");
        let of_state = |state: &&str| {
            format!(
                "SELECT * FROM (SELECT id AS pull_id, {sort} AS place FROM pulls WHERE state = '{state}'{conditions} {order} LIMIT $3) AS {state}_pulls"
            )
        };
        let ids = filter
            .states
            .iter()
            .map(of_state)
            .collect::<Vec<_>>()
            .join(" UNION ALL ");
        let sql = format!(
            "SELECT pulls.*, repos.path FROM (SELECT * FROM ({ids}) AS found {order} LIMIT $1 OFFSET $2) AS page
             JOIN pulls ON pulls.id = pull_id JOIN repos ON repos.id = repo_id {order}"
        );
        row! {
            struct Listed {
                path: String,
                ..pull: PullRow,
            }
        }
        Ok(self
            .all::<Listed>(&sql, args)
            .await?
            .into_iter()
            .map(|row| (row.pull, row.path))
            .collect())
    }

    async fn has_many_pulls(&mut self, low: &str, high: &str) -> Result<bool> {
        let sql = "SELECT repo_key FROM pulls WHERE repo_key > $1 AND repo_key < $2 ORDER BY repo_key LIMIT 1 OFFSET 2000";
        Ok(self.text(sql, args![low, high]).await?.is_some())
    }
}
