//! Reading, saving and restoring settings. The rules are the domain crates'.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use aicr_access::Permission;
use aicr_inherit::{Effective, read_plain, resolve};
use aicr_settings::{Changes, CriterionId, Draft, Revision, Saved, Scope, SpacePath, Stamp};
use aicr_store::{Db, ScopeKind, SettingRow, Store, Window};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::actor::Actor;
use crate::audit::{Action, Deed};
use crate::clock::{now, signed};
use crate::error::{Error, Result, invalid, not_onboarded};
use crate::names::{key, spaces_over};
use crate::paging::{Page, Paging};
use crate::{audit, schema};

/// Reading a setting compiles its patterns, so the newest version of each is kept, by its id.
pub(crate) type Parsed = Mutex<HashMap<i64, Arc<Saved>>>;
const MAX_PARSED: usize = 20_000;

#[derive(Debug, Serialize)]
pub struct SettingView {
    #[serde(flatten)]
    pub effective: Effective,
    /// That of the scope's own setting, if it has one.
    #[serde(flatten)]
    pub revision: Option<Revision>,
    /// After an update, what it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

/// What saving would do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Preview {
    /// How many onboarded repositories the change reaches.
    pub repositories: i64,
    #[schemars(with = "schema::Changes")]
    pub changes: Changes,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Version {
    #[schemars(with = "schema::Setting")]
    pub setting: Saved,
    pub saved_by: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Export {
    #[serde(serialize_with = "without_revisions")]
    #[schemars(with = "Vec<schema::Setting>")]
    settings: Vec<Arc<Saved>>,
}

fn without_revisions<S: Serializer>(
    saved: &[Arc<Saved>],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(saved.iter().map(|saved| &saved.setting))
}

/// Reads a body. Where the request names the scope too, the body need not.
pub fn read_draft(mut body: Value, scope: Option<&Scope>) -> Result<Draft> {
    let is_unset = |value: Option<&Value>| value.is_none_or(|value| value.is_null() || value == "");
    if let (Some(scope), Some(fields)) = (scope, body.as_object_mut())
        && is_unset(fields.get("space_path"))
        && is_unset(fields.get("repo_path"))
    {
        fields.insert(scope.key().to_owned(), scope.path().into());
    }
    let draft = Draft::from_json_with(&body, &aicr_agent::check_glob)?;
    match scope {
        Some(scope) if *scope != draft.scope => Err(invalid(
            draft.scope.key(),
            format!("names {}, but the request is for {scope}", draft.scope),
        )),
        _ => Ok(draft),
    }
}

#[derive(Clone)]
pub struct Settings {
    store: Store,
    parsed: Arc<Parsed>,
}

impl Settings {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store,
            parsed: Arc::default(),
        }
    }

    pub async fn read(
        &self,
        actor: &Actor,
        scope: &Scope,
        is_recursive: bool,
    ) -> Result<SettingView> {
        actor.require(Permission::View, scope)?;
        let (settings, revision) = self.chain(&mut self.store.read().await?, scope).await?;
        let effective = match (is_recursive, revision, scope) {
            (_, None, Scope::Repo(_)) => return Err(not_onboarded(scope)),
            (true, ..) => resolve(&settings, scope),
            (false, ..) => {
                read_plain(&settings, scope).map_err(|error| Error::NotFound(error.to_string()))?
            }
        };
        Ok(SettingView {
            effective,
            revision,
            changes: None,
        })
    }

    pub async fn create(&self, actor: &Actor, draft: Draft) -> Result<SettingView> {
        actor.require(Permission::Edit, &draft.scope)?;
        let (mut db, scope) = (self.store.write().await?, draft.scope.clone());
        let exists = || {
            Error::Conflict(format!(
                "{scope} has a setting already; replace it with PUT"
            ))
        };
        if self.own(&mut db, &scope).await?.is_some() {
            return Err(exists());
        } else if matches!(scope, Scope::Repo(_)) {
            return Err(not_onboarded(&scope));
        }
        let saved = create(&mut db, actor, draft).await?.ok_or_else(exists)?;
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::SettingCreate,
                space: Some(&scope.space()),
                subject: scope.path(),
                detail: "version 1",
            },
        )
        .await?;
        db.commit().await?;
        view(saved, None)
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
        save(
            db,
            actor,
            Action::SettingUpdate,
            update.saved,
            update.changes,
        )
        .await
    }

    /// Makes an earlier version the newest.
    pub async fn restore(
        &self,
        actor: &Actor,
        scope: &Scope,
        version: i64,
        if_version: Option<i64>,
    ) -> Result<SettingView> {
        let current = self.to_be_replaced(actor, scope, if_version).await?;
        let mut db = self.store.write().await?;
        let skip = current.revision.version.saturating_sub(version).max(0);
        let row = db
            .setting_versions(current.revision.id, Window { skip, take: 1 })
            .await?
            .pop()
            .filter(|row| row.version == version);
        let earlier = self.parse(
            &row.ok_or_else(|| Error::NotFound(format!("{scope} has no version {version}")))?,
        )?;
        let restored = aicr_settings::restore(&current, &earlier, stamp(actor))?;
        save(
            db,
            actor,
            Action::SettingRestore,
            restored.saved,
            restored.changes,
        )
        .await
    }

    pub async fn preview(&self, actor: &Actor, draft: Draft) -> Result<Preview> {
        actor.require(Permission::Edit, &draft.scope)?;
        let mut db = self.store.read().await?;
        let (current, repositories) = match (self.own(&mut db, &draft.scope).await?, &draft.scope) {
            (None, Scope::Repo(_)) => return Err(not_onboarded(&draft.scope)),
            (current, Scope::Repo(_)) => (current, 1),
            (current, Scope::Space(space)) => (current, db.count_active_repos(&key(space)).await?),
        };
        // Above every id in use, and never stored.
        let next_id = CriterionId::new(1 << 52)?;
        let changes = match current {
            Some(current) => {
                aicr_settings::replace(&current, draft, next_id, stamp(actor))?.changes
            }
            None => aicr_settings::create(draft, 0, next_id, stamp(actor))
                .map(|_| Changes::default())?,
        };
        Ok(Preview {
            repositories,
            changes,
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
        let (mut db, paging, mut versions) =
            (self.store.read().await?, Paging::new(page, limit)?, vec![]);
        let id = self
            .own(&mut db, scope)
            .await?
            .map_or(0, |saved| saved.revision.id);
        for row in db.setting_versions(id, paging.window()).await? {
            let setting = Arc::unwrap_or_clone(self.parse(&row)?);
            versions.push(Version {
                saved_by: db
                    .login_of(setting.revision.updated_by)
                    .await?
                    .unwrap_or_default(),
                setting,
            });
        }
        Ok(paging.page(versions))
    }

    /// What a space and everything beneath it define.
    pub async fn export(&self, actor: &Actor, space: &SpacePath) -> Result<Export> {
        actor.require(Permission::View, space)?;
        let rows = self
            .store
            .read()
            .await?
            .settings_within(&key(space))
            .await?;
        Ok(Export {
            settings: rows
                .into_iter()
                .map(|row| self.parse(&row))
                .collect::<Result<_>>()?,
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
        let current = self.own(&mut self.store.read().await?, scope).await?;
        let current = current.ok_or_else(|| {
            Error::NotFound(format!(
                "{scope} has no setting; create it, or onboard the repository"
            ))
        })?;
        match current.revision.version {
            version if if_version.is_some_and(|expected| expected != version) => {
                Err(Error::Outdated(version))
            }
            _ => Ok(current),
        }
    }

    pub(crate) async fn effective(&self, scope: &Scope) -> Result<Effective> {
        Ok(resolve(
            &self.chain(&mut self.store.read().await?, scope).await?.0,
            scope,
        ))
    }

    /// The settings of `scope` and of the spaces above it, and the revision of its own.
    async fn chain(
        &self,
        db: &mut Db,
        scope: &Scope,
    ) -> Result<(aicr_settings::Settings, Option<Revision>)> {
        let rows = db
            .settings(kind_of(scope), &key(scope.path()), &spaces_over(scope))
            .await?;
        let saved = rows
            .iter()
            .map(|row| self.parse(row))
            .collect::<Result<Vec<_>>>()?;
        let revision = saved
            .iter()
            .find(|saved| saved.setting.scope == *scope)
            .map(|saved| saved.revision);
        Ok((
            aicr_settings::Settings::new(saved.iter().map(|saved| saved.setting.clone()))?,
            revision,
        ))
    }

    pub(crate) async fn own(&self, db: &mut Db, scope: &Scope) -> Result<Option<Arc<Saved>>> {
        db.settings(kind_of(scope), &key(scope.path()), &[])
            .await?
            .first()
            .map(|row| self.parse(row))
            .transpose()
    }

    pub(crate) fn parse(&self, row: &SettingRow) -> Result<Arc<Saved>> {
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(saved) = parsed()
            .get(&row.id)
            .filter(|saved| saved.revision.version == row.version)
        {
            return Ok(saved.clone());
        }
        let (saved, mut parsed) = (
            Arc::new(serde_json::from_str::<Saved>(&row.body)?),
            parsed(),
        );
        if parsed.len() >= MAX_PARSED {
            parsed.clear();
        }
        if parsed
            .get(&row.id)
            .is_none_or(|kept| kept.revision.version < row.version)
        {
            parsed.insert(row.id, saved.clone());
        }
        Ok(saved)
    }
}

/// `None` if the scope has a setting already.
pub(crate) async fn create(db: &mut Db, actor: &Actor, draft: Draft) -> Result<Option<Saved>> {
    let next_id = take_criterion_ids(db, &draft).await?;
    let saved = aicr_settings::create(
        draft,
        db.take_ids("setting", 1).await?,
        next_id,
        stamp(actor),
    )?
    .saved;
    Ok(store(db, &saved).await?.then_some(saved))
}

async fn save(
    mut db: Db,
    actor: &Actor,
    action: Action,
    saved: Saved,
    changes: Changes,
) -> Result<SettingView> {
    if !store(&mut db, &saved).await? {
        return Err(Error::Conflict(
            "someone else saved this setting at the same moment; read it and try again".into(),
        ));
    }
    let (scope, lines) = (
        &saved.setting.scope,
        [format!("version {}", saved.revision.version)]
            .into_iter()
            .chain(changes.describe()),
    );
    audit::record(
        &mut db,
        Deed {
            actor: &actor.login,
            action,
            space: Some(&scope.space()),
            subject: scope.path(),
            detail: &lines.collect::<Vec<_>>().join("; "),
        },
    )
    .await?;
    db.commit().await?;
    view(saved, Some(changes))
}

async fn store(db: &mut Db, saved: &Saved) -> Result<bool> {
    let (scope, Revision { id, version, .. }) = (&saved.setting.scope, saved.revision);
    Ok(db
        .save_setting(
            kind_of(scope),
            &key(scope.path()),
            &SettingRow {
                id,
                version,
                body: serde_json::to_string(saved)?,
            },
        )
        .await?)
}

async fn take_criterion_ids(db: &mut Db, draft: &Draft) -> Result<CriterionId> {
    let first = db
        .take_ids(
            "criterion",
            signed(
                draft
                    .criteria
                    .iter()
                    .filter(|criterion| criterion.id.is_none())
                    .count(),
            ),
        )
        .await?;
    Ok(CriterionId::new(first.unsigned_abs())?)
}

fn view(saved: Saved, changes: Option<Changes>) -> Result<SettingView> {
    let scope = saved.setting.scope.clone();
    Ok(SettingView {
        effective: resolve(&aicr_settings::Settings::new([saved.setting])?, &scope),
        revision: Some(saved.revision),
        changes,
    })
}

fn stamp(actor: &Actor) -> Stamp {
    Stamp {
        by: actor.id,
        at: now(),
    }
}

fn kind_of(scope: &Scope) -> ScopeKind {
    match scope {
        Scope::Space(_) => ScopeKind::Space,
        Scope::Repo(_) => ScopeKind::Repo,
    }
}
