//! The webhook through which a forge tells us of a repository's pull requests.

use aicr_forge::Forge;
use aicr_store::RepoRow;

use super::Repositories;
use crate::error::{Error, Result};
use crate::links::hook_url;

impl Repositories {
    pub(super) async fn add_trigger(&self, forge: &dyn Forge, hook: &str) -> Result<()> {
        let secret = self.vault.derive("webhook", hook);
        Ok(forge
            .set_webhook(&hook_url(&self.base_url, hook), Some(&secret))
            .await?)
    }

    /// A webhook that stays behind is refused from now on, so a failure here does no harm.
    pub(super) async fn remove_trigger(&self, row: RepoRow) {
        let url = hook_url(&row.hook_base_url, &row.hook);
        let removed = match self.forge_repos.open(row).await {
            Ok(repo) => repo
                .forge
                .set_webhook(&url, None)
                .await
                .map_err(Error::from),
            Err(error) => Err(error),
        };
        if let Err(error) = removed {
            tracing::warn!(%error, "a webhook could not be removed");
        }
    }
}
