//! Finds an onboarded repository, and connects it to its forge and its mirror.

use std::path::PathBuf;
use std::sync::Arc;

use aicr_agent::digest;
use aicr_forge::Forge;
use aicr_git::Mirror;
use aicr_settings::RepoPath;
use aicr_store::{RepoRow, Store};

use crate::connectors::{Connectors, ForgeClient};
use crate::error::{Error, Result, not_onboarded};
use crate::names::key;

/// An onboarded repository, ready to be called.
pub(crate) struct ForgeRepo {
    pub row: RepoRow,
    pub path: RepoPath,
    pub client: Arc<ForgeClient>,
    pub forge: Box<dyn Forge>,
    pub mirror: Mirror,
}

#[derive(Clone)]
pub(crate) struct ForgeRepos {
    pub store: Store,
    pub connectors: Connectors,
    /// The folder of this node's mirrors.
    pub mirrors: PathBuf,
}

impl ForgeRepos {
    pub(crate) async fn row_at(&self, path: &RepoPath) -> Result<RepoRow> {
        self.store
            .read()
            .await?
            .repo_at(&key(path))
            .await?
            .ok_or_else(|| not_onboarded(&path.clone().into()))
    }

    pub(crate) async fn open_active(&self, path: &RepoPath) -> Result<ForgeRepo> {
        let row = Some(self.row_at(path).await?).filter(|row| row.is_active);
        self.open(row.ok_or_else(|| Error::Conflict(format!("`{path}` was offboarded")))?)
            .await
    }

    /// The connector's list is checked at every use, so narrowing it takes effect at once.
    pub(crate) async fn open(&self, row: RepoRow) -> Result<ForgeRepo> {
        let connector = self.store.read().await?.connector(row.connector_id).await?;
        let (client, path) = (
            self.connectors
                .forge_client(&connector.ok_or(Error::Conflict(
                    "its connector is gone; onboard it again".into(),
                ))?)?,
            row.path.parse()?,
        );
        if !client.spec.allows(&row.identifier, &path)
            || client.forge_key(&row.identifier)? != row.forge_key
        {
            return Err(Error::Forbidden(format!(
                "the connector does not allow `{}` at `{path}`",
                row.identifier
            )));
        }
        let mirror = Mirror::new(
            self.mirrors
                .join(digest(&format!("{} {}", row.key, row.forge_key))),
        );
        Ok(ForgeRepo {
            forge: client.host.repository(&row.identifier)?,
            row,
            path,
            client,
            mirror,
        })
    }
}
