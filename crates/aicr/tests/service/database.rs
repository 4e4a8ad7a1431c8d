//! Looks into a node's database, for what no route shows.

use std::fs;
use std::path::Path;

use aicr_testkit::service::{Node, Postgres};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use crate::support::root;

/// The key that the databases in `fixtures/stored` were sealed with.
pub const STORED_SECRET_KEY: &str = "the-key-of-the-stored-test-databases";

/// The forge of a stored database is gone, so no job may run.
const PUT_OFF_NEW_JOBS: &str = "
    CREATE TRIGGER put_off AFTER INSERT ON jobs
    BEGIN UPDATE jobs SET not_before = 253402300799999 WHERE id = NEW.id; END";

pub struct Database {
    url: String,
}

impl Database {
    pub fn of(node: &Node, postgres: Option<&Postgres>) -> Self {
        match postgres {
            Some(postgres) => Self {
                url: postgres.url(),
            },
            None => Self::in_folder(&node.data()),
        }
    }

    pub fn in_folder(data: &Path) -> Self {
        Self {
            url: format!("sqlite://{}/aicr.sqlite?mode=rwc", data.display()),
        }
    }

    /// Puts the database that a release wrote, such as `format-1`, into a data folder.
    pub fn restore(format: &str, data: &Path) -> Self {
        let dump = root()
            .join("fixtures/stored")
            .join(format)
            .join("database.sql");
        let database = Self::in_folder(data);
        database.run(&fs::read_to_string(dump).unwrap());
        database.run(PUT_OFF_NEW_JOBS);
        database
    }

    pub fn number(&self, sql: &str) -> i64 {
        self.run(sql)[0].get(0)
    }

    pub fn text(&self, sql: &str) -> String {
        self.run(sql)[0].get(0)
    }

    #[tokio::main(flavor = "current_thread")]
    pub async fn run(&self, sql: &str) -> Vec<AnyRow> {
        sqlx::any::install_default_drivers();
        let mut connection = AnyConnection::connect(&self.url).await.unwrap();
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection);
        let rows = rows.await.unwrap();
        connection.close().await.unwrap();
        rows
    }
}
