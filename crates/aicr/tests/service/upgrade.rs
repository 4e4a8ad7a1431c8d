//! What a released version stored opens whole. Each folder of `fixtures/stored` has that version's SQLite
//! database, and what it answered from it.

use std::collections::BTreeMap;
use std::fs;

use aicr_testkit::service::Node;
use serde_json::Value;
use sqlx::{Connection, SqliteConnection};

use crate::{stage::BINARY, support::root};

const SECRET_KEY: &str = "the-key-of-the-stored-test-databases";

#[tokio::test]
async fn every_released_database_gives_the_answers_that_it_gave() {
    let versions: Vec<_> = fs::read_dir(root().join("fixtures/stored"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!versions.is_empty());
    for version in versions {
        let [dump, answers] = ["database.sql", "answers.json"]
            .map(|name| fs::read_to_string(version.join(name)).unwrap());
        let data = tempfile::tempdir().unwrap();
        let url = format!("sqlite://{}/aicr.sqlite?mode=rwc", data.path().display());
        let mut database = SqliteConnection::connect(&url).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(dump))
            .execute(&mut database)
            .await
            .unwrap();
        database.close().await.unwrap();

        let args = format!("--data {} --retention-days 100000", data.path().display());
        let node = Node::start_with(BINARY, &args, |command| {
            _ = command.env("AICR_SECRET_KEY", SECRET_KEY)
        });
        for (path, answer) in serde_json::from_str::<BTreeMap<String, Value>>(&answers).unwrap() {
            assert_eq!(
                node.admin().get(&path).ok(),
                answer,
                "{}: {path}",
                version.display()
            );
        }
    }
}
