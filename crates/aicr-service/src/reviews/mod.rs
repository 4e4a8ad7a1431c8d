//! Pull requests and their results.

mod bypass;
mod insights;
mod judgements;
mod publisher;
mod pull_list;
pub(crate) mod pulls;
pub(crate) mod record;
mod reports;
mod rerun;
mod webhooks;

use std::sync::Arc;

use aicr_store::Store;

pub use self::bypass::BypassInput;
pub use self::insights::{INSIGHT_DAYS, Insight};
pub(crate) use self::judgements::judgements;
pub use self::pull_list::{Order, PullQuery, Sort, StateFilter};
pub use self::pulls::{HeadResult, HeadResults, Pull, PullDetails, PullRef, Run, StoredOverview};
pub(crate) use self::pulls::{adopt_open_pulls, basis};
pub use self::record::{Excerpt, ExcerptLine, Record};
use crate::config::Config;
use crate::connectors::Connectors;
use crate::forge_repo::ForgeRepos;
use crate::queue::Queue;
use crate::settings::Settings;
use crate::slots::Slots;
use crate::vault::Vault;

#[derive(Clone)]
pub struct Reviews {
    pub(crate) store: Store,
    pub(crate) config: Arc<Config>,
    pub(crate) vault: Vault,
    pub(crate) queue: Queue,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    /// Pull requests can share a commit, and forges have no atomic update of its checks.
    pub(crate) commit_slots: Arc<Slots<1>>,
}
