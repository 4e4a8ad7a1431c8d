//! Bringing one repository under review.

use aicr_access::Permission;
use aicr_forge::{Forge, PullRequest};
use aicr_git::Source;
use aicr_settings::{RepoPath, Scope};
use aicr_store::{ConnectorId, Db, NewRepo, RepoRow, StoreError};

use super::offboarding::note_offboarding;
use super::onboarding::ForgeConnector;
use super::{RepoStatus, Repositories};
use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::{millis, now};
use crate::error::{Error, Result, invalid};
use crate::identity::ensure_agent;
use crate::names::key;
use crate::record::adopt_open_pulls;
use crate::settings::ensure_repo_setting;
use crate::vault::random_token;

/// A repository on a forge, and the path that it is to have.
struct Applicant {
    path: RepoPath,
    connector_id: ConnectorId,
    identifier: String,
    forge_key: String,
    hook: String,
    forge: Box<dyn Forge>,
}

impl Repositories {
    /// Without an `identifier`, it is the repository that is or last was at `path`.
    pub(super) async fn admit(
        &self,
        actor: &Actor,
        connector: &ForgeConnector,
        path: RepoPath,
        identifier: Option<&str>,
    ) -> Result<RepoStatus> {
        let applicant = self.applicant(connector, path, identifier).await?;
        let mut open_pulls = applicant.forge.open_pulls().await?;
        applicant.forge.add_pipelines(&mut open_pulls).await?;
        self.fill_mirror(&applicant).await?;
        let weaker_claim = self.weaker_claim(actor, &applicant).await?;

        let mut db = self.store.write().await?;
        let previous = db.lock_repo_at(&key(&applicant.path)).await?;
        // Another request may have taken the path while the forge was called.
        refuse_if_taken(previous.as_ref(), &applicant.identifier)?;
        if let Some(claim) = weaker_claim
            && db.release_repo(claim.id).await?
        {
            let reason = "onboarded elsewhere, with the right to add its webhook";
            note_offboarding(&mut db, actor, &claim, reason).await?;
        }
        let row = self
            .activate(&mut db, actor, &applicant, previous.as_ref(), &open_pulls)
            .await?;
        db.commit().await?;

        if let Some(previous) = previous
            && previous.has_trigger
            && (previous.id != row.id
                || previous.connector_id != row.connector_id
                || previous.hook_base_url != self.base_url)
        {
            self.remove_trigger(previous).await;
        }
        if let Err(error) = self.add_trigger(&*applicant.forge, &row.hook).await {
            let error = format!(
                "it is onboarded, but its webhook could not be added, and without one only the \
                 periodic sweep finds its pushes; let the token manage webhooks, as an \
                 administrator's or a Maintainer's may, and onboard it again: {error}"
            );
            return Ok(RepoStatus {
                error: Some(error),
                ..row.into()
            });
        }
        let mut db = self.store.write().await?;
        let row = db.note_trigger(row.id, &self.base_url).await?;
        db.commit().await?;
        Ok(row.into())
    }

    async fn applicant(
        &self,
        connector: &ForgeConnector,
        path: RepoPath,
        identifier: Option<&str>,
    ) -> Result<Applicant> {
        let client = &connector.client;
        let mut db = self.store.read().await?;
        let current = db.repo_at(&key(&path)).await?;
        let identifier = identifier
            .or(current.as_ref().map(|current| current.identifier.as_str()))
            .or(client.kind.default_repository_name(path.as_str()))
            .ok_or_else(|| invalid("repo_identifier", "is required the first time"))?
            .to_owned();
        let forge = client.repository_at(&identifier, &path)?;
        refuse_if_taken(current.as_ref(), &identifier)?;

        let forge_key = client.forge_key(&identifier)?;
        let hook = match db.hook_of(&key(&path), &forge_key).await? {
            Some(hook) => hook,
            None => random_token()?,
        };
        Ok(Applicant {
            path,
            connector_id: connector.id,
            identifier,
            forge_key,
            hook,
            forge,
        })
    }

    async fn fill_mirror(&self, applicant: &Applicant) -> Result<()> {
        let remote = applicant.forge.remote().await?;
        let source = Source {
            url: &remote.url,
            authorization: &remote.authorization,
        };
        let mirror = self
            .forge_repos
            .mirror(&applicant.path, &applicant.forge_key);
        let _slot = self.git_slots.acquire(&key(&applicant.path)).await;
        mirror.fill(&source).await?;
        Ok(())
    }

    /// The same forge repository at another path, if that must give way. A token that can only read
    /// proves no right to a repository, so a claim with no webhook yields to one that can add it.
    async fn weaker_claim(&self, actor: &Actor, applicant: &Applicant) -> Result<Option<RepoRow>> {
        let mut db = self.store.read().await?;
        let holder = db.active_repo_on_forge(&applicant.forge_key).await?;
        drop(db);
        let Some(holder) = holder.filter(|it| it.key != key(&applicant.path)) else {
            return Ok(None);
        };
        let Applicant { forge, hook, .. } = applicant;
        if !holder.has_trigger && self.add_trigger(&**forge, hook).await.is_ok() {
            return Ok(Some(holder));
        }
        let is_visible = actor.may(Permission::View, &Scope::Repo(holder.path.parse()?));
        let path = is_visible.then_some(holder.path.as_str());
        Err(onboarded_elsewhere(&applicant.identifier, path))
    }

    /// Stores the repository with all that it needs. `previous` is what was at its path.
    async fn activate(
        &self,
        db: &mut Db,
        actor: &Actor,
        applicant: &Applicant,
        previous: Option<&RepoRow>,
        open_pulls: &[PullRequest],
    ) -> Result<RepoRow> {
        let path = &applicant.path;
        let new = NewRepo {
            key: &key(path),
            // A path keeps its first spelling, as its setting does.
            path: previous.map_or(path.as_str(), |previous| &previous.path),
            connector_id: applicant.connector_id,
            identifier: &applicant.identifier,
            forge_key: &applicant.forge_key,
            hook: &applicant.hook,
            next_sweep: now() + millis(self.sweep_every),
            // A forge may give the time of a merge in whole seconds.
            merges_known_until: now() / 1_000 * 1_000,
        };
        let row = db.activate_repo(&new).await.map_err(|error| match error {
            StoreError::Duplicate => onboarded_elsewhere(new.identifier, None),
            error => error.into(),
        })?;
        ensure_agent(db, &path.parent().account()).await?;
        ensure_repo_setting(db, actor, path).await?;

        let was_active = previous.filter(|previous| previous.is_active);
        if let Some(replaced) = was_active.filter(|previous| previous.id != row.id) {
            note_offboarding(
                db,
                actor,
                replaced,
                "its name was onboarded on another host",
            )
            .await?;
        }
        if was_active.is_none_or(|previous| previous.id != row.id) {
            adopt_open_pulls(db, &row, open_pulls).await?;
        }
        let deed = Deed {
            actor: &actor.login,
            action: Action::RepoOnboard,
            space: Some(&path.parent()),
            subject: path.as_str(),
            detail: &row.forge_key,
        };
        audit::record(db, deed).await?;
        Ok(row)
    }
}

fn onboarded_elsewhere(identifier: &str, path: Option<&str>) -> Error {
    let place = path.map(|it| format!(", at `{it}`")).unwrap_or_default();
    Error::Conflict(format!(
        "`{identifier}` is onboarded elsewhere{place}; offboard it there first"
    ))
}

fn refuse_if_taken(current: Option<&RepoRow>, identifier: &str) -> Result<()> {
    if let Some(current) = current
        && current.is_active
        && !current.identifier.eq_ignore_ascii_case(identifier)
    {
        return Err(Error::Conflict(format!(
            "`{}` is onboarded at `{}`; offboard it first, or give `{identifier}` another path",
            current.identifier, current.path
        )));
    }
    Ok(())
}
