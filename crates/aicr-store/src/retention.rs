//! Deleting what is old. Settings, merges and the audit log are never deleted.

use aicr_insights::DAY;

use crate::{column::args, db::Db, error::Result};

/// The oldest data to keep.
#[derive(Debug, Clone, Copy)]
pub struct Horizon {
    /// The time of runs, closed pull requests, tallies, commands, backtests, tunings and sessions.
    pub history: i64,
    /// The time of stored judgements.
    pub judgements: i64,
    /// The day of spending.
    pub day: i64,
}

/// An open pull request keeps the runs of its head, and its newest review.
const RUNS: &str = "
    DELETE FROM runs WHERE id IN (
        SELECT runs.id FROM runs JOIN pulls ON pulls.id = runs.pull_id
        WHERE started < $1 AND NOT (pulls.state = 'open' AND (runs.head = pulls.head OR runs.id = (
            SELECT COALESCE(MAX(run_id), 0) FROM facts
            WHERE facts.pull_id = pulls.id AND kind = 'reviewed')))
        LIMIT 500)";

const PULLS: &str = "
    DELETE FROM pulls WHERE id IN (
        SELECT id FROM pulls WHERE updated < $1 AND state <> 'open'
        AND NOT EXISTS (SELECT 1 FROM runs WHERE pull_id = pulls.id) LIMIT 500)";

const JUDGEMENTS: &str = "
    DELETE FROM judgements WHERE (account, key) IN (
        SELECT account, key FROM judgements WHERE created < $1 LIMIT 2000)";

const SESSIONS: &str = "DELETE FROM keys WHERE is_session = 1 AND expires < $1";

impl Db {
    /// Deletes a batch of what lies beyond the horizon, and says whether there may be more.
    pub async fn expire(&mut self, horizon: Horizon) -> Result<bool> {
        let mut deleted = self.expire_retired_pulls(horizon.history).await?;
        for (sql, oldest) in [
            (RUNS, horizon.history),
            (PULLS, horizon.history),
            (JUDGEMENTS, horizon.judgements),
            (SESSIONS, horizon.history),
            ("DELETE FROM commands WHERE created < $1", horizon.history),
            ("DELETE FROM backtests WHERE updated < $1", horizon.history),
            ("DELETE FROM spending WHERE day < $1", horizon.day),
            ("DELETE FROM tunings WHERE updated < $1", horizon.history),
            ("DELETE FROM tallies WHERE day < $1", horizon.history / DAY),
        ] {
            deleted |= self.run(sql, args![oldest]).await?;
        }
        Ok(deleted)
    }
}
