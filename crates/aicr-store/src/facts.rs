//! The facts about a pull request. They are added, and what they say is never changed.

use aicr_results::{CommitSha, Fact};

use crate::column::{args, id, row, text_enum};
use crate::db::Db;
use crate::error::Result;
use crate::{pulls::PullId, runs::RunId};

id! {
    /// Later facts have greater ids.
    pub struct FactId;
}

text_enum! {
    pub(crate) enum Kind {
        Began = "began",
        Reviewed = "reviewed",
        Reported = "reported",
        Described = "described",
        Bypassed = "bypassed",
        Dismissed = "dismissed",
        Undismissed = "undismissed",
        Questioned = "questioned",
        Vouched = "vouched",
    }
}

row! {
    #[derive(Debug, Clone)]
    pub struct FactRow {
        pub id: FactId,
        pub run_id: Option<RunId>,
        pub body: Fact,
    }
}

pub struct NewFact {
    pub body: Fact,
    /// The run that made it, and with which it expires.
    pub run_id: Option<RunId>,
    /// For a review, JSON that is read only when it is asked for.
    pub attachment: Option<String>,
}

impl From<Fact> for NewFact {
    fn from(body: Fact) -> Self {
        Self {
            body,
            run_id: None,
            attachment: None,
        }
    }
}

impl Db {
    pub async fn add_fact(&mut self, pull_id: PullId, new: NewFact, now: i64) -> Result<FactRow> {
        let sql = "
            INSERT INTO facts (pull_id, run_id, kind, head, at, body, attachment)
            VALUES ($1, NULLIF($2, 0), $3, $4, $5, $6, $7) RETURNING id";
        let args = args![
            pull_id,
            new.run_id,
            kind_of(&new.body),
            new.body.head(),
            now,
            &new.body,
            new.attachment
        ];
        Ok(FactRow {
            id: FactId(self.number(sql, args).await?),
            run_id: new.run_id,
            body: new.body,
        })
    }

    /// What a view of `head` needs, from the oldest fact on: the decisions, the facts about that
    /// head, and the newest of each kind. With `before`, it is what was known then.
    pub async fn facts(
        &mut self,
        pull_id: PullId,
        head: &CommitSha,
        before: Option<FactId>,
    ) -> Result<Vec<FactRow>> {
        let sql = "
            SELECT id, run_id, body FROM facts WHERE pull_id = $1 AND id < $3 AND (
                kind IN ('bypassed', 'dismissed', 'undismissed', 'questioned')
                OR (kind <> 'reviewed' AND head = $2) OR id IN (
                    SELECT MAX(id) FROM facts WHERE pull_id = $1 AND id < $3 GROUP BY kind))
            ORDER BY id";
        let before = before.unwrap_or(FactId(i64::MAX));
        self.all(sql, args![pull_id, head, before]).await
    }

    /// The review or the report that a run ended with.
    pub async fn results_of_run(
        &mut self,
        pull_id: PullId,
        run_id: RunId,
    ) -> Result<Option<FactRow>> {
        let sql = "
            SELECT id, run_id, body FROM facts
            WHERE run_id = $2 AND pull_id = $1 AND kind IN ('reviewed', 'reported')
            ORDER BY id DESC LIMIT 1";
        self.first(sql, args![pull_id, run_id]).await
    }

    /// The first fact after `id` that some run made.
    pub async fn next_fact_of_a_run(
        &mut self,
        pull_id: PullId,
        id: FactId,
    ) -> Result<Option<FactId>> {
        let sql = "
            SELECT id FROM facts WHERE pull_id = $1 AND id > $2 AND run_id IS NOT NULL
            ORDER BY id LIMIT 1";
        self.value(sql, args![pull_id, id]).await
    }

    /// The run of the newest review or report.
    pub async fn newest_run_with_results(&mut self, pull_id: PullId) -> Result<Option<RunId>> {
        let sql = "
            SELECT run_id FROM facts WHERE pull_id = $1 AND kind IN ('reviewed', 'reported')
            ORDER BY id DESC LIMIT 1";
        self.value(sql, args![pull_id]).await
    }

    /// The run whose results the forge showed at `time`, of those that are no newer than `newest`.
    pub async fn run_shown_at(
        &mut self,
        pull_id: PullId,
        time: i64,
        newest: Option<RunId>,
    ) -> Result<Option<RunId>> {
        let sql = "
            SELECT run_id FROM facts WHERE pull_id = $1 AND kind IN ('reviewed', 'reported')
                AND shown_at BETWEEN 1 AND $2 AND run_id <= $3
            ORDER BY id DESC LIMIT 1";
        self.value(sql, args![pull_id, time, newest]).await
    }

    /// The first review after `time` that the forge has not shown.
    pub async fn unshown_review_after(
        &mut self,
        pull_id: PullId,
        time: i64,
    ) -> Result<Option<FactId>> {
        let sql = "
            SELECT id FROM facts
            WHERE pull_id = $1 AND kind = 'reviewed' AND at > $2 AND shown_at = 0
            ORDER BY id LIMIT 1";
        self.value(sql, args![pull_id, time]).await
    }

    /// Notes that the forge shows the results as far as the fact `newest`.
    pub async fn note_as_shown(&mut self, pull_id: PullId, newest: FactId, now: i64) -> Result<()> {
        let sql = "
            UPDATE facts SET shown_at = $3
            WHERE pull_id = $1 AND kind IN ('reviewed', 'reported') AND id <= $2 AND shown_at = 0";
        self.run(sql, args![pull_id, newest, now]).await.map(drop)
    }

    /// Those of the newest reviews of a few other unmerged pull requests by the same author.
    pub async fn attachments_by_same_author(&mut self, pull_id: PullId) -> Result<Vec<String>> {
        let sql = "
            SELECT attachment FROM facts WHERE attachment <> '' AND id IN (
                SELECT (SELECT MAX(id) FROM facts WHERE pull_id = other.id AND kind = 'reviewed')
                FROM pulls own JOIN pulls other ON other.repo_id = own.repo_id
                WHERE own.id = $1 AND other.id <> $1 AND other.author_id = own.author_id
                    AND other.state IN ('open', 'closed')
                ORDER BY other.updated DESC LIMIT 3)
            ORDER BY id DESC";
        self.values(sql, args![pull_id]).await
    }

    pub async fn attachment(&mut self, id: FactId) -> Result<Option<String>> {
        let sql = "SELECT attachment FROM facts WHERE id = $1 AND attachment <> ''";
        self.text(sql, args![id]).await
    }
}

pub(crate) fn kind_of(fact: &Fact) -> Kind {
    match fact {
        Fact::Began { .. } => Kind::Began,
        Fact::Reviewed(_) => Kind::Reviewed,
        Fact::Reported(_) => Kind::Reported,
        Fact::Described { .. } => Kind::Described,
        Fact::Bypassed(_) => Kind::Bypassed,
        Fact::Dismissed(_) => Kind::Dismissed,
        Fact::Undismissed { .. } => Kind::Undismissed,
        Fact::Questioned { .. } => Kind::Questioned,
        Fact::Vouched { .. } => Kind::Vouched,
    }
}
