//! What a user's grants open to them.

use std::collections::BTreeSet;

use aicr_access::{Grant, Permission};
use aicr_settings::SpacePath;
use aicr_store::GrantRow;

use super::Identity;
use crate::actor::Actor;
use crate::error::Result;

const MAX_HOME_SPACES: usize = 200;

impl Identity {
    /// The spaces that the actor was granted a view of, and for the administrator every account.
    pub async fn home_spaces(&self, actor: &Actor) -> Result<Vec<SpacePath>> {
        let mut spaces: BTreeSet<SpacePath> = actor
            .grants
            .iter()
            .filter(|grant| grant.permission == Permission::View)
            .map(|grant| grant.space_path.clone())
            .collect();
        if actor.is_admin {
            self.add_accounts(&mut spaces).await?;
        }
        Ok(spaces.into_iter().collect())
    }

    async fn add_accounts(&self, spaces: &mut BTreeSet<SpacePath>) -> Result<()> {
        let mut db = self.store.read().await?;
        let mut after = String::new();
        while spaces.len() < MAX_HOME_SPACES
            && let Some(path) = db.next_path(&after).await?
        {
            let account = path.split('/').next().unwrap_or_default();
            spaces.insert(account.parse()?);
            // `acme-labs` sorts between `acme` and `acme/api`, so only a path below the account
            // shows that the rest of it can be skipped.
            after = if path == account {
                path
            } else {
                format!("{account}/{}", char::MAX)
            };
        }
        Ok(())
    }
}

/// A grant that cannot be read grants nothing.
pub(super) fn read_grants(rows: Vec<GrantRow>) -> Vec<Grant> {
    let read = |row: GrantRow| {
        Some(Grant {
            space_path: row.space.parse().ok()?,
            permission: Permission::named(&row.permission)?,
        })
    };
    rows.into_iter().filter_map(read).collect()
}
