//! Single numbers, each under a name.

use crate::column::{args, text_enum};
use crate::{Db, Result};

text_enum! {
    /// What ids are handed out for before the row that holds them is written.
    pub enum Counter {
        Criterion = "criterion",
        Setting = "setting",
    }
}

impl Db {
    /// Takes `count` numbers from a counter, and gives the first.
    pub async fn take_ids(&mut self, counter: Counter, count: i64) -> Result<i64> {
        let sql = "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value";
        let last = self.number(sql, args![counter, count]).await?;
        Ok(last - count + 1)
    }

    /// Keeps the secret key's fingerprint for good if it is the first, and gives the one that
    /// holds.
    pub async fn fix_fingerprint(&mut self, fingerprint: i64) -> Result<i64> {
        let sql = "
            INSERT INTO counters VALUES ('secret key', $1)
            ON CONFLICT (name) DO UPDATE SET name = excluded.name
            RETURNING value";
        self.number(sql, args![fingerprint]).await
    }

    /// Changes a number that nothing reads, to find out whether the database can be written.
    pub async fn write_probe(&mut self) -> Result<()> {
        let sql = "
            INSERT INTO counters VALUES ('probes', 1)
            ON CONFLICT (name) DO UPDATE SET value = counters.value + 1";
        self.run(sql, args![]).await.map(drop)
    }
}
