//! Reading settings, as they are and as they were.

use std::sync::Arc;

use aicr_access::Permission;
use aicr_inherit::{Criterion, Effective, Sourced, read_plain, resolve};
use aicr_settings::{Revision, Saved, Scope, Setting, SpacePath};
use aicr_store::{PrincipalId, SettingId, Window};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{SettingView, Settings, kind_of};
use crate::actor::Actor;
use crate::error::{Error, Result, not_onboarded};
use crate::names::{key, spaces_over};
use crate::paging::{Page, Paging};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Version {
    pub setting: Saved,
    pub saved_by: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Export {
    #[serde(serialize_with = "without_revisions")]
    #[schemars(with = "Vec<Setting>")]
    settings: Vec<Arc<Saved>>,
}

fn without_revisions<S: Serializer>(
    saved: &[Arc<Saved>],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(saved.iter().map(|saved| &saved.setting))
}

/// The settings of a scope and of the spaces above it.
struct Chain {
    settings: aicr_settings::Settings,
    /// That of the scope's own setting, if it has one.
    revision: Option<Revision>,
}

impl Settings {
    pub async fn read(
        &self,
        actor: &Actor,
        scope: &Scope,
        is_recursive: bool,
    ) -> Result<SettingView> {
        actor.require(Permission::View, scope)?;
        let Chain { settings, revision } = self.chain(scope).await?;
        if revision.is_none() && matches!(scope, Scope::Repo(_)) {
            return Err(not_onboarded(scope));
        }
        let effective = if is_recursive {
            resolve(&settings, scope)
        } else {
            read_plain(&settings, scope).map_err(|error| Error::NotFound(error.to_string()))?
        };
        Ok(SettingView {
            effective,
            revision,
            changes: None,
        })
    }

    /// Newest first.
    pub async fn versions(
        &self,
        actor: &Actor,
        scope: &Scope,
        page: Option<u32>,
        limit: Option<u32>,
    ) -> Result<Page<Version>> {
        actor.require(Permission::View, scope)?;
        let paging = Paging::new(page, limit)?;
        let mut db = self.store.read().await?;
        let Some(current) = self.own(&mut db, scope).await? else {
            return Ok(paging.page(vec![]));
        };
        let id = SettingId(current.revision.id);
        let mut versions = vec![];
        for row in db.setting_versions(id, paging.window()).await? {
            let setting = Arc::unwrap_or_clone(self.parse(&row)?);
            let author = PrincipalId(setting.revision.updated_by);
            let saved_by = db.login_of(author).await?.unwrap_or_default();
            versions.push(Version { setting, saved_by });
        }
        Ok(paging.page(versions))
    }

    pub async fn version(&self, actor: &Actor, scope: &Scope, version: i64) -> Result<Saved> {
        actor.require(Permission::View, scope)?;
        let mut db = self.store.read().await?;
        let missing = || Error::NotFound(format!("{scope} has no version {version}"));
        let current = self.own(&mut db, scope).await?.ok_or_else(missing)?;
        let row = db
            .setting_version(SettingId(current.revision.id), version)
            .await?;
        Ok(Arc::unwrap_or_clone(self.parse(&row.ok_or_else(missing)?)?))
    }

    /// What a space and everything beneath it define.
    pub async fn export(&self, actor: &Actor, space: &SpacePath) -> Result<Export> {
        actor.require(Permission::View, space)?;
        let space = key(space);
        let rows = self.store.read().await?.settings_within(&space).await?;
        let settings = rows.iter().map(|row| self.parse(row));
        Ok(Export {
            settings: settings.collect::<Result<_>>()?,
        })
    }

    /// Some of the criteria that are defined beneath `space`, in the order of their paths.
    pub(crate) async fn criteria_beneath(
        &self,
        space: &SpacePath,
        window: Window,
    ) -> Result<Vec<Sourced<Criterion>>> {
        let mut db = self.store.read().await?;
        // Each of these settings has a criterion, so they have at least as many as are wanted.
        let enough = Window {
            skip: 0,
            take: window.skip + window.take,
        };
        let mut criteria = vec![];
        for row in db.settings_with_criteria(&key(space), enough).await? {
            let setting = &self.parse(&row)?.setting;
            criteria.extend(setting.criteria.iter().map(|criterion| Sourced {
                value: criterion.clone(),
                scope: setting.scope.clone(),
            }));
            if criteria.len() >= enough.take as usize {
                break;
            }
        }
        let wanted = criteria.into_iter().skip(window.skip as usize);
        Ok(wanted.take(window.take as usize).collect())
    }

    /// What holds in `scope`, for the service's own use.
    pub(crate) async fn effective(&self, scope: &Scope) -> Result<Effective> {
        Ok(resolve(&self.chain(scope).await?.settings, scope))
    }

    async fn chain(&self, scope: &Scope) -> Result<Chain> {
        let path = key(scope.path());
        let mut db = self.store.read().await?;
        let rows = db
            .settings(kind_of(scope), &path, &spaces_over(scope))
            .await?;
        drop(db);

        let mut settings = vec![];
        let mut revision = None;
        for row in &rows {
            let saved = self.parse(row)?;
            if saved.setting.scope == *scope {
                revision = Some(saved.revision);
            }
            settings.push(saved.setting.clone());
        }
        Ok(Chain {
            settings: aicr_settings::Settings::new(settings)?,
            revision,
        })
    }
}
