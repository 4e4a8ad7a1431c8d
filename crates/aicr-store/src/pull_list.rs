//! Listing the pull requests of a space.

use aicr_results::Risk;

use crate::column::{args, row, text_enum};
use crate::db::Db;
use crate::error::Result;
use crate::pulls::{PullRow, PullState};
use crate::search::{Beneath, Conditions, Window, containing};
use crate::troubles::Trouble;

text_enum! {
    /// The column that a list is sorted by.
    pub enum PullOrder {
        Number = "number",
        Created = "created",
        Updated = "updated",
    }
}

#[derive(Debug)]
pub struct PullFilter<'a> {
    pub states: &'a [PullState],
    pub title: Option<&'a str>,
    pub source_branch: Option<&'a str>,
    pub target_branch: Option<&'a str>,
    pub author_id: Option<i64>,
    pub risk: Option<Risk>,
    pub order: PullOrder,
    pub is_ascending: bool,
}

row! {
    pub struct ListedPull {
        /// That of its repository.
        pub path: String,
        pub is_active: bool,
        pub repo_trouble: Option<Trouble>,
        ..pub pull: PullRow,
    }
}

impl Db {
    /// Those beneath `space`.
    pub async fn pulls(
        &mut self,
        space: &str,
        filter: &PullFilter<'_>,
        window: Window,
    ) -> Result<Vec<ListedPull>> {
        let mut conditions =
            Conditions::after(args![window.take, window.skip, window.take + window.skip]);
        self.require_space(&mut conditions, space).await?;
        conditions.require("words LIKE ? ESCAPE '!'", filter.title.map(containing));
        conditions.require("source_branch = ?", filter.source_branch);
        conditions.require("target_branch = ?", filter.target_branch);
        conditions.require("author_id = ?", filter.author_id);
        conditions.require("risk = ?", filter.risk);

        let column = filter.order.as_str();
        let direction = if filter.is_ascending { "ASC" } else { "DESC" };
        let order = format!("ORDER BY place {direction}, pull_id {direction}");
        // An index is in order within one state only, so each state is searched by itself.
        let mut searches = vec![];
        for state in filter.states.iter().map(|state| state.as_str()) {
            searches.push(format!(
                "SELECT * FROM (SELECT id AS pull_id, {column} AS place FROM pulls
                 WHERE state = '{state}'{} {order} LIMIT $3) AS {state}_pulls",
                conditions.sql
            ));
        }
        let sql = format!(
            "SELECT pulls.*, repos.path, repos.is_active, repos.trouble AS repo_trouble
             FROM (SELECT * FROM ({}) AS found {order} LIMIT $1 OFFSET $2) AS page
             JOIN pulls ON pulls.id = pull_id JOIN repos ON repos.id = repo_id {order}",
            searches.join(" UNION ALL ")
        );
        self.all(&sql, conditions.args).await
    }

    /// Most of an account is found sooner in the order wanted; a small part of it, by its paths.
    async fn require_space(&mut self, conditions: &mut Conditions, space: &str) -> Result<()> {
        let Some((account, _)) = space.split_once('/') else {
            conditions.require("account = ?", Some(space));
            return Ok(());
        };
        let Beneath { low, high } = Beneath::space(space);
        let sql = "
            SELECT repo_key FROM pulls WHERE repo_key > $1 AND repo_key < $2
            ORDER BY repo_key LIMIT 1 OFFSET 2000";
        let is_large = self.text(sql, args![&low, &high]).await?.is_some();
        conditions.require("account = ?", is_large.then_some(account));
        // An expression keeps the planner from the index of paths.
        let key = if is_large {
            "repo_key || ''"
        } else {
            "repo_key"
        };
        conditions.require(&format!("{key} > ?"), Some(low));
        conditions.require(&format!("{key} < ?"), Some(high));
        Ok(())
    }
}
