//! How each criterion fared on each day, in each scope.

use std::ops::Range;

use crate::column::{Arg, args, row};
use crate::{Db, Result};

// A statement can bind only so many values.
const ROWS_PER_INSERT: usize = 100;
const IDS_PER_SELECT: usize = 500;

row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub struct Tally {
        pub day: i64,
        pub criterion_id: i64,
        pub reviews: i64,
        pub failed: i64,
        pub errored: i64,
        pub fixed: i64,
        pub bypassed: i64,
        pub tokens: i64,
    }
}

impl Db {
    /// Adds to one scope's tallies, in one order everywhere, so that two writers cannot deadlock.
    pub async fn add_tallies(&mut self, scope: &str, mut tallies: Vec<Tally>) -> Result<()> {
        tallies.sort_by_key(|tally| tally.criterion_id);
        for chunk in tallies.chunks(ROWS_PER_INSERT) {
            let mut args = args![scope];
            let mut rows = vec![];
            for tally in chunk {
                let start = args.len();
                args.extend(args![
                    tally.day,
                    tally.criterion_id,
                    tally.reviews,
                    tally.failed,
                    tally.errored,
                    tally.fixed,
                    tally.bypassed,
                    tally.tokens,
                ]);
                rows.push(format!("($1, {})", placeholders(start..args.len())));
            }
            let rows = rows.join(", ");
            let sql = format!(
                "INSERT INTO tallies VALUES {rows}
                 ON CONFLICT (scope, criterion_id, day) DO UPDATE
                 SET reviews = tallies.reviews + excluded.reviews,
                     failed = tallies.failed + excluded.failed,
                     errored = tallies.errored + excluded.errored,
                     fixed = tallies.fixed + excluded.fixed,
                     bypassed = tallies.bypassed + excluded.bypassed,
                     tokens = tallies.tokens + excluded.tokens"
            );
            self.run(&sql, args).await?;
        }
        Ok(())
    }

    pub async fn tallies(
        &mut self,
        scope: &str,
        criterion_ids: &[i64],
        since_day: i64,
    ) -> Result<Vec<Tally>> {
        let mut tallies = vec![];
        for chunk in criterion_ids.chunks(IDS_PER_SELECT) {
            let mut args = args![scope, since_day];
            let start = args.len();
            args.extend(chunk.iter().map(Arg::from));
            let ids = placeholders(start..args.len());
            let sql = format!(
                "SELECT * FROM tallies WHERE scope = $1 AND day >= $2 AND criterion_id IN ({ids})"
            );
            tallies.extend(self.all::<Tally>(&sql, args).await?);
        }
        Ok(tallies)
    }
}

/// Those of the arguments at `indices`: `$3, $4` for `2..4`.
fn placeholders(indices: Range<usize>) -> String {
    let each: Vec<String> = indices.map(|index| format!("${}", index + 1)).collect();
    each.join(", ")
}
