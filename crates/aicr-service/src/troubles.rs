//! What keeps a repository from being reviewed, with the cure.

use aicr_access::Permission;
use aicr_forge::ForgeError;
use aicr_settings::{RepoPath, Scope};
use aicr_store::{RepoRow, Store, Trouble};

use crate::actor::Actor;
use crate::connectors::Connectors;
use crate::error::{Error, Result};
use crate::forge_repo::{ForgeRepo, ForgeRepos};
use crate::identity::Identity;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Troubles {
    pub(crate) store: Store,
    pub(crate) identity: Identity,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) base_url: String,
}

/// How a repository is doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    Reviewing,
    Offboarded,
    /// The service has failed to read it or to write to it, so what is on record may be out of date.
    CutOff(Trouble),
    /// Its pull requests get no verdict, or not on every criterion.
    NotJudged(Trouble),
    /// Only the sweep finds its pushes, and nothing finds its commands.
    NoWebhook(Trouble),
}

impl Condition {
    pub fn trouble(&self) -> Option<&Trouble> {
        match self {
            Self::Reviewing | Self::Offboarded => None,
            Self::CutOff(it) | Self::NotJudged(it) | Self::NoWebhook(it) => Some(it),
        }
    }
}

impl Troubles {
    /// The worst that is known of it. The forge is not called, since the sweep and the jobs note
    /// what it says.
    pub async fn condition(&self, actor: &Actor, path: &RepoPath) -> Result<Condition> {
        actor.require(Permission::View, path)?;
        let row = self.forge_repos.row_at(path).await?;
        if !row.is_active {
            return Ok(Condition::Offboarded);
        }
        let repo = match self.forge_repos.open(row).await {
            Ok(repo) => repo,
            Err(error @ Error::Store(_)) => return Err(error),
            Err(error) => return Ok(Condition::CutOff(trouble_from(&error))),
        };
        Ok(if let Some(trouble) = self.noted(&repo.row).await? {
            Condition::CutOff(trouble)
        } else if let Some(trouble) = self.of_judging(path).await? {
            Condition::NotJudged(trouble)
        } else if let Some(trouble) = self.of_webhook(&repo) {
            Condition::NoWebhook(trouble)
        } else {
            Condition::Reviewing
        })
    }

    /// Why the settings of `scope` lead to no model, if they do not.
    pub async fn of_model(&self, actor: &Actor, scope: &Scope) -> Result<Option<String>> {
        actor.require(Permission::View, scope)?;
        let effective = self.settings.effective(scope).await?;
        Ok(self.connectors.wire(&effective).await?.model.err())
    }

    /// A token that may only read passes the sweep, and fails a pull request's job.
    async fn noted(&self, row: &RepoRow) -> Result<Option<Trouble>> {
        if row.trouble.is_some() {
            return Ok(row.trouble.clone());
        }
        let of_a_pull = self.store.read().await?.trouble_of_a_pull(row.id).await?;
        Ok(of_a_pull.map(|it| trouble(format!("on a pull request: {}", it.cause), &it.cure)))
    }

    async fn of_judging(&self, path: &RepoPath) -> Result<Option<Trouble>> {
        match self.identity.require_agent(path).await {
            Ok(()) => {}
            Err(Error::Forbidden(cause)) => {
                let cure = "An administrator can enable that service account, and give it its \
                            grants, under People.";
                return Ok(Some(trouble(cause, cure)));
            }
            Err(error) => return Err(error),
        }
        let effective = self.settings.effective(&path.clone().into()).await?;
        if effective.enabled_criteria().next().is_none() {
            let cure = "Add one, or switch one on, under Settings.";
            return Ok(Some(trouble("no criterion is enabled", cure)));
        }
        let needs_model = effective.enabled_criteria().any(|it| it.pattern.is_none());
        let cause = self.connectors.wire(&effective).await?.connectors().err();
        let cure = "Add that connector under Connectors, or name another under Settings.";
        Ok(cause.filter(|_| needs_model).map(|it| trouble(it, cure)))
    }

    fn of_webhook(&self, repo: &ForgeRepo) -> Option<Trouble> {
        if !repo.row.has_trigger {
            let cause = "it has no webhook, so pushes are found late and commands get no answer";
            return Some(trouble(
                cause,
                "Let the token manage webhooks, and onboard it again.",
            ));
        }
        let old_address = &repo.row.hook_base_url;
        let cure = match repo.client.webhook_secret {
            Some(_) => "Change the webhook's address in the GitHub App, and onboard it again.",
            None => "Onboard it again.",
        };
        let cause = || format!("its webhook calls {old_address}, where this service used to be");
        (*old_address != self.base_url).then(|| trouble(cause(), cure))
    }
}

/// For an error that ended a sweep or a job.
pub(crate) fn trouble_from(error: &Error) -> Trouble {
    let cure = match error {
        Error::Forge(ForgeError::Denied(_)) => {
            "Give its connector a token that works. \
             The connector's Test says which rights are missing."
        }
        Error::Forge(ForgeError::NotFound(_)) => {
            "If it was deleted, offboard it. If it was renamed, offboard it, and onboard its new \
             name into the same org or project and with the same name here, which keeps its \
             settings. Otherwise let the token see it."
        }
        Error::Forbidden(_) => {
            "Allow it in its forge connector. If that has a new address, onboard it again."
        }
        Error::Forge(_) | Error::Git(_) => {
            "See that the forge is up, and that the service can reach it. It keeps trying."
        }
        _ => "The service keeps trying. If this stays, its log says more.",
    };
    trouble(error.public_message(), cure)
}

fn trouble(cause: impl Into<String>, cure: &str) -> Trouble {
    Trouble {
        cause: cause.into(),
        cure: cure.to_owned(),
    }
}
