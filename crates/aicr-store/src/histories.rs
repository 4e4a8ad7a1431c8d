//! What each pull request adds to the insights, and the lists behind their numbers.

use aicr_insights::{Check, Fate, History, Measure, Raised, Sketch};
use aicr_results::{CriterionId, Fingerprint};

use crate::column::{args, row};
use crate::pulls::{PullId, PullRow};
use crate::search::{Conditions, ScopeKey, Window};
use crate::{Db, Result};

/// One criterion, in one scope, from some time on.
pub struct Selection {
    pub scope: ScopeKey,
    pub criterion_id: CriterionId,
    pub since: i64,
}

row! {
    /// The pull request that a listed row belongs to.
    pub struct Source {
        /// That of its repository.
        pub path: String,
        pub number: u64,
        /// As in [`PullRow`].
        pub data: String,
    }
}

row! {
    pub struct ListedFinding {
        pub body: Raised,
        pub sketch: Option<Sketch>,
        ..pub source: Source,
    }
}

row! {
    pub struct ListedCheck {
        pub body: Check,
        ..pub source: Source,
    }
}

row! {
    struct CheckRow {
        criterion_id: CriterionId,
        body: Check,
    }
}

impl Db {
    pub async fn history(&mut self, pull_id: PullId) -> Result<History> {
        let sql = "SELECT criterion_id, body FROM checks WHERE pull_id = $1";
        let checks: Vec<CheckRow> = self.all(sql, args![pull_id]).await?;
        let sql = "SELECT body FROM findings WHERE pull_id = $1";
        let findings: Vec<Raised> = self.values(sql, args![pull_id]).await?;
        Ok(History {
            checks: checks
                .into_iter()
                .map(|it| (it.criterion_id, it.body))
                .collect(),
            findings: findings.into_iter().map(|it| (it.id, it)).collect(),
        })
    }

    /// Writes what differs, and keeps the tallies in step. `pull` must be locked.
    pub async fn replace_history(
        &mut self,
        pull: &PullRow,
        old: &History,
        new: &History,
    ) -> Result<()> {
        let key = &pull.repo_key;
        let mut checks = vec![];
        for (id, check) in &new.checks {
            if old.checks.get(id) != Some(check) {
                checks.push(args![
                    pull.id,
                    id,
                    key,
                    check.updated,
                    measures(check),
                    check
                ]);
            }
        }
        let sql = "
            INSERT INTO checks VALUES ? ON CONFLICT (pull_id, criterion_id) DO UPDATE
            SET updated = excluded.updated, measures = excluded.measures, body = excluded.body";
        self.insert(sql, checks).await?;

        let mut findings = vec![];
        for (id, it) in &new.findings {
            if old.findings.get(id) != Some(it) {
                let fate = it.fate.name();
                findings.push(args![
                    pull.id,
                    id,
                    id.criterion_id,
                    key,
                    it.raised,
                    fate,
                    it
                ]);
            }
        }
        let sql = "
            INSERT INTO findings (pull_id, id, criterion_id, repo_key, raised, fate, body) VALUES ?
            ON CONFLICT (pull_id, id) DO UPDATE SET fate = excluded.fate, body = excluded.body";
        self.insert(sql, findings).await?;
        for id in old.findings.keys() {
            if !new.findings.contains_key(id) {
                let sql = "DELETE FROM findings WHERE pull_id = $1 AND id = $2";
                self.run(sql, args![pull.id, id]).await?;
            }
        }
        self.replace_tallies(key, &old.tallies(), &new.tallies());
        Ok(())
    }

    pub async fn set_sketch(
        &mut self,
        pull: PullId,
        id: Fingerprint,
        sketch: &Sketch,
    ) -> Result<()> {
        let sql = "UPDATE findings SET sketch = $3 WHERE pull_id = $1 AND id = $2 AND sketch <> $3";
        self.run(sql, args![pull, id, sketch]).await.map(drop)
    }

    /// The newest first.
    pub async fn findings(
        &mut self,
        selection: &Selection,
        fate: Option<Fate>,
        window: Window,
    ) -> Result<Vec<ListedFinding>> {
        let mut conditions = conditions(selection, window);
        conditions.require("fate = ?", fate.map(Fate::name));
        let sql = format!(
            "SELECT findings.body, sketch, repos.path, number, data FROM (
                SELECT pull_id AS found_in, id AS found FROM findings
                WHERE criterion_id = $3 AND raised >= $4{}
                ORDER BY raised DESC, pull_id DESC, id DESC LIMIT $1 OFFSET $2) AS page
             JOIN findings ON pull_id = found_in AND findings.id = found
             JOIN pulls ON pulls.id = found_in JOIN repos ON repos.id = repo_id
             ORDER BY raised DESC, found_in DESC, found DESC",
            conditions.sql
        );
        self.all(&sql, conditions.args).await
    }

    /// Those that add to `measure`, the newest first.
    pub async fn checks(
        &mut self,
        selection: &Selection,
        measure: Measure,
        window: Window,
    ) -> Result<Vec<ListedCheck>> {
        let mut conditions = conditions(selection, window);
        conditions.require("measures LIKE ?", Some(format!("% {} %", measure.name())));
        let sql = format!(
            "SELECT checks.body, repos.path, number, data FROM (
                SELECT pull_id AS found FROM checks WHERE criterion_id = $3 AND updated >= $4{}
                ORDER BY updated DESC, pull_id DESC LIMIT $1 OFFSET $2) AS page
             JOIN checks ON pull_id = found AND criterion_id = $3
             JOIN pulls ON pulls.id = found JOIN repos ON repos.id = repo_id
             ORDER BY checks.updated DESC, found DESC",
            conditions.sql
        );
        self.all(&sql, conditions.args).await
    }
}

fn conditions(selection: &Selection, window: Window) -> Conditions {
    let Window { take, skip } = window;
    let mut conditions =
        Conditions::after(args![take, skip, selection.criterion_id, selection.since]);
    conditions.require_within(&selection.scope);
    conditions
}

fn measures(check: &Check) -> String {
    let counts = check.counts();
    let mut names = String::from(" ");
    for measure in Measure::ALL.into_iter().filter(|it| counts.get(*it) > 0) {
        names.extend([measure.name(), " "]);
    }
    names
}
