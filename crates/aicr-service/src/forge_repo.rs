//! Finds an onboarded repository, and connects it to its forge and its mirror.

use std::path::PathBuf;
use std::sync::Arc;

use aicr_forge::Forge;
use aicr_git::Mirror;
use aicr_settings::RepoPath;
use aicr_store::{RepoRow, Store};
use aws_lc_rs::digest::{SHA256, digest};

use crate::connectors::{Connectors, ForgeClient, not_allowed};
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
    /// The repository that is at `path` now, active or not. Another one may have been there before,
    /// so work that began earlier goes by its repository's id.
    pub async fn row_at(&self, path: &RepoPath) -> Result<RepoRow> {
        let row = self.store.read().await?.repo_at(&key(path)).await?;
        row.ok_or_else(|| not_onboarded(&path.clone().into()))
    }

    pub async fn open_active(&self, path: &RepoPath) -> Result<ForgeRepo> {
        let row = self.row_at(path).await?;
        if !row.is_active {
            return Err(Error::Conflict(format!("`{path}` was offboarded")));
        }
        self.open(row).await
    }

    /// The connector's list is checked at every use, so narrowing it takes effect at once.
    pub async fn open(&self, row: RepoRow) -> Result<ForgeRepo> {
        let connector = self.store.read().await?.connector(row.connector_id).await?;
        let Some(connector) = connector else {
            return Err(Error::Conflict(
                "its connector is gone; onboard it again".into(),
            ));
        };
        let client = self.connectors.forge_client(&connector)?;
        let path = row.path.parse()?;
        // Once the connector has another address, the same name is another repository.
        if client.forge_key(&row.identifier)? != row.forge_key {
            return Err(not_allowed(&row.identifier, &path));
        }
        Ok(ForgeRepo {
            forge: client.repository_at(&row.identifier, &path)?,
            mirror: self.mirror(&path, &row.forge_key),
            row,
            path,
            client,
        })
    }

    /// No two paths share a mirror, and neither do two repositories that were at the same path.
    pub fn mirror(&self, path: &RepoPath, forge_key: &str) -> Mirror {
        let owner = format!("{} {forge_key}", key(path));
        let mut name = hex::encode(digest(&SHA256, owner.as_bytes()));
        name.truncate(32);
        Mirror::new(self.mirrors.join(name))
    }
}
