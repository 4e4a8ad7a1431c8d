//! The service's use cases, each with its permission check, and the worker that runs reviews.
//! The API and the pages are two ways in to the same methods.
//!
//! Each subject has a folder, and in it a struct that holds only what it uses. The files beside
//! those folders are what they share. No two modules import each other.

mod actor;
mod audit;
mod backtests;
mod clock;
mod config;
mod connectors;
mod error;
mod forge_repo;
mod health;
mod identity;
mod insights;
mod judgements;
mod links;
mod merges;
mod metrics;
mod names;
mod paging;
mod queue;
mod record;
mod repositories;
mod reviews;
mod service;
mod settings;
mod slots;
mod spending;
mod troubles;
mod tunings;
mod upgrade;
mod vault;
mod webhooks;
mod worker;

pub use aicr_access::{Grant, Permission};
pub use aicr_forge::Kind as ForgeKind;
pub use aicr_model::{Effort, Prices};
pub use aicr_store::{PullState, RunState, Trouble};

pub use self::actor::Actor;
pub use self::audit::{Audit, AuditEntry, AuditQuery};
pub use self::backtests::{Backtest, BacktestInput, Backtests, TriedCommit};
pub use self::clock::now;
pub use self::config::Config;
pub use self::connectors::{
    Allowance, Connector, ConnectorInput, ConnectorName, Connectors, ForgeSpec, Saving, Spec, Trial,
};
pub use self::error::{Error, Result, invalid};
pub use self::health::Health;
pub use self::identity::{
    GrantInput, Identity, Key, KeyInput, OpenIdUser, User, UserInput, UserQuery,
};
pub use self::insights::{
    Advised, ExampleQuery, FindingCounts, FindingQuery, Insight, InsightQuery, Insights,
    JudgedPull, JudgedQuery, Period, PullGroup, PullName, RaisedFinding,
};
pub use self::links::{encode, results_path};
pub use self::merges::{CSV_HEADERS, Csv, MergeFormat, MergeQuery, Merges};
pub use self::metrics::Metrics;
pub use self::paging::{Page, RepoQuery, ScopeQuery, SpaceQuery, one_scope};
pub use self::record::{Attachment, Excerpt, ExcerptLine};
pub use self::repositories::{
    Candidate, Onboarding, RepoListQuery, RepoStatus, Repositories, Repository,
};
pub use self::reviews::{
    BypassInput, DismissInput, HeadResult, HeadResults, Order, Pull, PullDetails, PullQuery,
    PullRef, RerunOutcome, Reviews, Run, ShownRun, Sort, StateFilter, StoredOverview,
    UndismissInput,
};
pub use self::service::Service;
pub use self::settings::{Export, Preview, Restore, SettingView, Settings, Version, read_draft};
pub use self::troubles::{Condition, Troubles};
pub use self::tunings::{TuningInput, TuningRun, Tunings};
pub use self::vault::{Vault, random_token};
pub use self::webhooks::Webhooks;
pub use self::worker::Worker;
