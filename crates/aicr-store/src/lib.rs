//! The service's data, in SQLite or PostgreSQL, with each query written once. It knows paths as
//! lower-case keys and documents as JSON text, and none of their rules.

mod access;
mod column;
mod connection;
mod jobs;
mod ledger;
mod migrations;
mod pulls;
mod repos;
mod runs;
mod settings;

pub use access::{KeyId, KeyRow, NewKey, Principal, PrincipalId, SignedIn};
pub use connection::{Db, Store, StoreError};
pub use jobs::{CommandRow, Job, Lease};
pub use ledger::{AuditRow, Tally};
pub use migrations::Migration;
pub use pulls::{PullFacts, PullFilter, PullRow};
pub use repos::{ConnectorId, ConnectorRow, RepoId, RepoRow};
pub use runs::RunRow;
pub use settings::{ScopeKind, SettingRow};

type Result<T> = std::result::Result<T, StoreError>;

/// Some rows of a list.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub skip: i64,
    pub take: i64,
}

/// The bounds, both open, of the keys beneath a space: `0` follows `/`.
fn beneath(space: &str) -> (String, String) {
    (format!("{space}/"), format!("{space}0"))
}

/// A `LIKE` pattern, with `!` as its escape, for any text that holds `part`.
fn containing(part: &str) -> String {
    format!(
        "%{}%",
        part.to_lowercase()
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_")
    )
}
