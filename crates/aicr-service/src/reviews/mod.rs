//! What people and outside agents can read of a pull request's record, and add to it.

mod decisions;
mod list;
mod reports;
mod rerun;
mod results;
mod shapes;

use aicr_access::Permission;
use aicr_store::{RepoRow, Store};

pub use self::decisions::{BypassInput, DismissInput, UndismissInput};
pub use self::list::{Order, PullQuery, Sort, StateFilter};
pub use self::rerun::RerunOutcome;
pub(crate) use self::rerun::{Rerun, request_rerun};
pub use self::results::{PullDetails, ShownRun};
pub use self::shapes::{HeadResult, HeadResults, Pull, PullRef, Run, StoredOverview};
use crate::actor::Actor;
use crate::error::{Error, Result};
use crate::forge_repo::{ForgeRepo, ForgeRepos};
use crate::queue::Queue;
use crate::record::{Observer, Record};

pub struct Reviews {
    pub(crate) store: Store,
    pub(crate) queue: Queue,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) observer: Observer,
}

impl Reviews {
    /// The record as it is stored, with no call to the forge.
    async fn stored(&self, actor: &Actor, at: &PullRef) -> Result<(RepoRow, Record)> {
        actor.require(Permission::View, &at.repo_path)?;
        let repo = self.forge_repos.row_at(&at.repo_path).await?;
        let mut db = self.store.read().await?;
        let Some(row) = db.pull(repo.id, at.number.into()).await? else {
            return Err(Error::NotFound(format!(
                "pull request {} of `{}` has not been seen here",
                at.number, at.repo_path
            )));
        };
        Ok((repo, Record::load(&mut db, row).await?))
    }

    /// The repository of a pull request that is about to be written to.
    async fn repo_for(
        &self,
        actor: &Actor,
        permission: Permission,
        at: &PullRef,
    ) -> Result<ForgeRepo> {
        actor.require(permission, &at.repo_path)?;
        self.forge_repos.open_active(&at.repo_path).await
    }
}
