//! Creating, replacing and restoring a setting, each as a new version.

use std::sync::Arc;

use aicr_access::Permission;
use aicr_inherit::resolve;
use aicr_results::Request;
use aicr_settings::{Changes, CriterionId, Difference, Draft, RepoPath, Saved, Scope, Stamp};
use aicr_store::{Counter, Db, Pulls, SettingId, SettingRow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SettingView, Settings, kind_of};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::{now, signed};
use crate::error::{Error, Result, not_onboarded};
use crate::names::key;

/// Where a preview's criterion ids begin. It is above every id in use, and is never stored.
const PREVIEW_IDS: u64 = 1 << 52;

/// What saving would do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Preview {
    /// How many onboarded repositories the change reaches.
    pub repositories: i64,
    pub changes: Changes,
    /// Each field that it edits.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    pub version: i64,
    /// If given, only this criterion is restored, and all else stays as it is.
    pub criterion_id: Option<CriterionId>,
}

impl Restore {
    /// `earlier` with what is not to be restored as `current` has it.
    pub fn outcome(self, current: &Saved, mut earlier: Saved) -> Result<Saved> {
        if let Some(id) = self.criterion_id {
            let criterion = earlier.setting.criteria.into_iter().find(|it| it.id == id);
            let missing =
                || Error::NotFound(format!("version {} has no criterion {id}", self.version));
            earlier.setting = current
                .setting
                .clone()
                .with_criterion(criterion.ok_or_else(missing)?);
        }
        Ok(earlier)
    }
}

impl Settings {
    /// Only for a space. A repository gets its setting when it is onboarded.
    pub async fn create(&self, actor: &Actor, draft: Draft) -> Result<SettingView> {
        actor.require(Permission::Edit, &draft.scope)?;
        let scope = draft.scope.clone();
        let exists = || {
            Error::Conflict(format!(
                "{scope} has a setting already; replace it with PUT"
            ))
        };
        let mut db = self.store.write().await?;
        if self.own(&mut db, &scope).await?.is_some() {
            return Err(exists());
        }
        if matches!(scope, Scope::Repo(_)) {
            return Err(not_onboarded(&scope));
        }
        let saved = store_first_version(&mut db, actor, draft)
            .await?
            .ok_or_else(exists)?;
        finish(db, actor, Action::SettingCreate, saved, None).await
    }

    /// With `if_version`, only if that is still the stored one.
    pub async fn replace(
        &self,
        actor: &Actor,
        draft: Draft,
        if_version: Option<i64>,
    ) -> Result<SettingView> {
        let current = self.to_be_replaced(actor, &draft.scope, if_version).await?;
        let mut db = self.store.write().await?;
        let next_id = take_criterion_ids(&mut db, &draft).await?;
        let update = aicr_settings::replace(&current, draft, next_id, stamp(actor))?;
        store_next_version(&mut db, &update.saved).await?;
        let changes = Some(update.changes);
        finish(db, actor, Action::SettingUpdate, update.saved, changes).await
    }

    /// Makes an earlier version the newest, or brings back one criterion as it was then.
    pub async fn restore(
        &self,
        actor: &Actor,
        scope: &Scope,
        restore: Restore,
        if_version: Option<i64>,
    ) -> Result<SettingView> {
        let current = self.to_be_replaced(actor, scope, if_version).await?;
        let earlier =
            restore.outcome(&current, self.version(actor, scope, restore.version).await?)?;
        let mut db = self.store.write().await?;
        let restored = aicr_settings::restore(&current, &earlier, stamp(actor))?;
        store_next_version(&mut db, &restored.saved).await?;
        let changes = Some(restored.changes);
        finish(db, actor, Action::SettingRestore, restored.saved, changes).await
    }

    /// Refuses what saving would refuse, and stores nothing.
    pub async fn preview(&self, actor: &Actor, draft: Draft) -> Result<Preview> {
        actor.require(Permission::Edit, &draft.scope)?;
        let mut db = self.store.read().await?;
        let current = self.own(&mut db, &draft.scope).await?;
        let repositories = match &draft.scope {
            Scope::Repo(_) if current.is_none() => return Err(not_onboarded(&draft.scope)),
            Scope::Repo(_) => 1,
            Scope::Space(space) => db.count_active_repos(&key(space)).await?,
        };
        let next_id = CriterionId::new(PREVIEW_IDS)?;
        let stored = match &current {
            Some(current) => current.setting.clone().into(),
            None => Draft::empty(draft.scope.clone()),
        };
        let differences = Difference::between(&stored, &draft);
        let changes = match current {
            Some(current) => {
                aicr_settings::replace(&current, draft, next_id, stamp(actor))?.changes
            }
            None => {
                aicr_settings::create(draft, 0, next_id, stamp(actor))?;
                Changes::default()
            }
        };
        Ok(Preview {
            repositories,
            changes,
            differences,
        })
    }

    /// Read before the write begins, so that of two racing updates one finds its version taken.
    async fn to_be_replaced(
        &self,
        actor: &Actor,
        scope: &Scope,
        if_version: Option<i64>,
    ) -> Result<Arc<Saved>> {
        actor.require(Permission::Edit, scope)?;
        let mut db = self.store.read().await?;
        let Some(current) = self.own(&mut db, scope).await? else {
            return Err(Error::NotFound(format!(
                "{scope} has no setting; create it, or onboard the repository"
            )));
        };
        let version = current.revision.version;
        if if_version.is_some_and(|expected| expected != version) {
            return Err(Error::Outdated(version));
        }
        Ok(current)
    }
}

/// Gives a repository an empty setting, unless its path has one.
pub(crate) async fn ensure_repo_setting(db: &mut Db, actor: &Actor, path: &RepoPath) -> Result<()> {
    store_first_version(db, actor, Draft::empty(path.clone().into())).await?;
    Ok(())
}

/// `None` if the scope has a setting already.
async fn store_first_version(db: &mut Db, actor: &Actor, draft: Draft) -> Result<Option<Saved>> {
    let next_id = take_criterion_ids(db, &draft).await?;
    let id = db.take_ids(Counter::Setting, 1).await?;
    let saved = aicr_settings::create(draft, id, next_id, stamp(actor))?.saved;
    Ok(try_to_store(db, &saved).await?.then_some(saved))
}

async fn store_next_version(db: &mut Db, saved: &Saved) -> Result<()> {
    if !try_to_store(db, saved).await? {
        return Err(Error::Conflict(
            "someone else saved this setting at the same moment; read it and try again".into(),
        ));
    }
    Ok(())
}

/// False if this version exists already.
async fn try_to_store(db: &mut Db, saved: &Saved) -> Result<bool> {
    let scope = &saved.setting.scope;
    let row = SettingRow {
        id: SettingId(saved.revision.id),
        version: saved.revision.version,
        body: serde_json::to_string(saved)?,
    };
    Ok(db
        .save_setting(kind_of(scope), &key(scope.path()), &row)
        .await?)
}

/// Records a version that was stored, commits it, and gives it as a plain read would.
async fn finish(
    mut db: Db,
    actor: &Actor,
    action: Action,
    saved: Saved,
    changes: Option<Changes>,
) -> Result<SettingView> {
    let scope = saved.setting.scope.clone();
    let mut details = vec![format!("version {}", saved.revision.version)];
    if let Some(changes) = &changes {
        details.extend(changes.describe());
    }
    let deed = Deed {
        actor: &actor.login,
        action,
        space: Some(&scope.space()),
        subject: scope.path(),
        detail: &details.join("; "),
    };
    audit::record(&mut db, deed).await?;
    look_at_open_pulls(&mut db, &scope).await?;
    db.commit().await?;
    Ok(SettingView {
        effective: resolve(&aicr_settings::Settings::new([saved.setting])?, &scope),
        revision: Some(saved.revision),
        changes,
    })
}

/// Takes an id for each new criterion, and gives the first.
async fn take_criterion_ids(db: &mut Db, draft: &Draft) -> Result<CriterionId> {
    let new = draft
        .criteria
        .iter()
        .filter(|criterion| criterion.id.is_none());
    let first = db.take_ids(Counter::Criterion, signed(new.count())).await?;
    Ok(CriterionId::new(first.unsigned_abs())?)
}

fn stamp(actor: &Actor) -> Stamp {
    Stamp {
        by: actor.id.0,
        at: now(),
    }
}

/// A review is current only under the settings that it was made with.
async fn look_at_open_pulls(db: &mut Db, scope: &Scope) -> Result<()> {
    let path = key(scope.path());
    let pulls = match scope {
        Scope::Repo(_) => Pulls::OfRepo(&path),
        Scope::Space(_) => Pulls::Beneath(&path),
    };
    db.request_jobs(pulls, Request::Look, now()).await?;
    Ok(())
}
