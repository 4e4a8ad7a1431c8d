//! What a released version stored opens whole. Each folder of `fixtures/stored` is named after a
//! format of the database. It has a dump of the SQLite database that a release wrote in that
//! format, and what that release answered from it.
//!
//! No forge or model is there to be called. So every address in a dump is a loopback port, and
//! each job's `not_before` and each repository's `next_sweep` were moved to the year 9999.
//!
//! The pull requests of `format-2`:
//!
//! 1. Three runs, of which one was superseded; findings on two equal lines; a carried bypass.
//! 2. An `error` that was bypassed in a comment.
//! 3. An outside report over our findings, and an outside overview.
//! 4. Its head moved after its last results.
//! 5. Closed, with results.
//! 6. Open before onboarding, and never reviewed.
//! 7. Under review when the node was killed, which left its job and its run open.
//! 8. From a fork, and vouched for by a re-run.

use std::collections::BTreeMap;
use std::fs;

use aicr_testkit::service::{Node, Postgres};
use serde_json::Value;

use crate::database::{Database, STORED_SECRET_KEY};
use crate::{stage::BINARY, support::root};

#[test]
fn every_released_database_gives_the_answers_that_it_gave() {
    let formats: Vec<_> = fs::read_dir(root().join("fixtures/stored"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!formats.is_empty());

    let mut differences = vec![];
    for format in formats {
        let data = tempfile::tempdir().unwrap();
        let name = format.file_name().unwrap().to_str().unwrap();
        let postgres = Postgres::from_environment();
        match &postgres {
            Some(postgres) => Database::restore_into(name, postgres),
            None => drop(Database::restore(name, data.path())),
        }
        let args = format!("--data {} --retention-days 100000", data.path().display());
        let node = Node::start_with(BINARY, &args, |command| {
            command.env("AICR_SECRET_KEY", STORED_SECRET_KEY);
            command.envs(postgres.iter().map(|it| ("AICR_DATABASE_URL", it.url())));
        });

        let answers = fs::read_to_string(format.join("answers.json")).unwrap();
        let answers: BTreeMap<String, Value> = serde_json::from_str(&answers).unwrap();
        for (path, expected) in answers {
            let answer = node.admin().get(&path).ok();
            let place = format!("{}: {path}", format.display());
            collect_differences(&place, &answer, &expected, &mut differences);
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

/// An answer may have gained fields, but has lost and changed none.
fn collect_differences(place: &str, now: &Value, then: &Value, found: &mut Vec<String>) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, then) in fields {
                collect_differences(&format!("{place} .{name}"), &now[name], then, found);
            }
        }
        (Value::Array(items), Value::Array(old_items)) if items.len() == old_items.len() => {
            for (index, then) in old_items.iter().enumerate() {
                collect_differences(&format!("{place} [{index}]"), &now[index], then, found);
            }
        }
        _ if now == then => {}
        _ => found.push(format!("{place} was {then} and is {now}")),
    }
}
