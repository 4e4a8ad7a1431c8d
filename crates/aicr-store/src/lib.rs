//! The service's data, in SQLite or PostgreSQL, with each query written once. It knows paths as
//! lower-case keys and documents as JSON text, and none of their rules.

mod audit;
mod column;
mod connectors;
mod counters;
mod db;
mod error;
mod jobs;
mod keys;
mod migrations;
mod principals;
mod pulls;
mod repos;
mod runs;
mod search;
mod settings;
mod spending;
mod store;
mod tallies;

pub use audit::AuditRow;
pub use connectors::{ConnectorId, ConnectorRow, NewConnector};
pub use counters::Counter;
pub use db::Db;
use error::Result;
pub use error::StoreError;
pub use jobs::{CommandRow, Job, Lease};
pub use keys::{KeyId, KeyRow, NewKey, SignedIn};
pub use migrations::Migration;
pub use principals::{GrantRow, NewPrincipal, Principal, PrincipalId};
pub use pulls::{PullFacts, PullFilter, PullRow};
pub use repos::{NewRepo, RepoId, RepoRow};
pub use runs::RunRow;
pub use search::Window;
pub use settings::{RepoWithSetting, ScopeKind, SettingId, SettingRow};
pub use spending::{Payer, Reservation, ReservationId, Reserved, Spent};
pub use store::Store;
pub use tallies::Tally;
