//! The spaces that someone can go to. A space needs no creating, so they are found by their contents.

use std::collections::BTreeSet;

use aicr_access::Permission;
use aicr_settings::SpacePath;
use aicr_store::Db;

use super::Identity;
use crate::actor::Actor;
use crate::error::Result;
use crate::names::key;

const MAX_SPACES: usize = 200;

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
            spaces.extend(children(&mut self.store.read().await?, "").await?);
        }
        Ok(spaces.into_iter().collect())
    }

    /// The spaces directly beneath `space` that have a setting, a connector or a repository in them.
    pub async fn spaces_in(&self, actor: &Actor, space: &SpacePath) -> Result<Vec<SpacePath>> {
        actor.require(Permission::View, space)?;
        children(&mut self.store.read().await?, &format!("{}/", key(space))).await
    }
}

/// The spaces whose path is `prefix` and one more segment.
async fn children(db: &mut Db, prefix: &str) -> Result<Vec<SpacePath>> {
    let mut spaces = BTreeSet::new();
    let mut after = prefix.to_owned();
    while spaces.len() < MAX_SPACES
        && let Some(path) = db.next_path(prefix, &after).await?
        && let Some(rest) = path.strip_prefix(prefix)
    {
        let child = format!("{prefix}{}", rest.split('/').next().unwrap_or_default());
        spaces.insert(child.parse()?);
        // `acme-labs` sorts between `acme` and `acme/api`, so only a path below the child shows
        // that the rest of it can be skipped.
        after = if path == child {
            path
        } else {
            format!("{child}/{}", char::MAX)
        };
    }
    Ok(spaces.into_iter().collect())
}
