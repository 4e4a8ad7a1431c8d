//! Bypassing a check and dismissing a finding, through the API or the pages.

use aicr_access::Permission;
use aicr_results::{
    BypassRefused, Checks, CommitSha, CriterionId, Decider, Fact, Refused, Status, Text, View,
    check_named, finding_named,
};
use aicr_store::{Db, RunId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Reviews;
use super::shapes::{HeadResults, PullRef};
use crate::actor::Actor;
use crate::clock::now;
use crate::error::{Error, Result, invalid};
use crate::record::{Record, add_decisions};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BypassInput {
    /// Give either this or `check`.
    pub criterion_id: Option<CriterionId>,
    /// A check's name, id or title, or `all`.
    pub check: Option<String>,
    #[schemars(with = "String", length(min = 1))]
    pub reason: Text,
    /// If given, it is refused once the head is another commit.
    pub commit_sha: Option<CommitSha>,
    /// If given, it is refused once there is a failure that this run's results lacked.
    pub run_id: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DismissInput {
    /// The finding's `id`, or the short one that its comment shows.
    pub finding: String,
    #[schemars(with = "String", length(min = 1))]
    pub reason: Text,
    /// If given, it is refused once the head is another commit.
    pub commit_sha: Option<CommitSha>,
    /// If given, it is refused once there is a failure that this run's results lacked.
    pub run_id: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndismissInput {
    /// The finding's `id`, or the short one that its comment shows.
    pub finding: String,
}

/// What someone says that they were looking at.
#[derive(Default)]
struct Looked {
    commit_sha: Option<CommitSha>,
    run_id: Option<i64>,
}

impl Reviews {
    pub async fn bypass(
        &self,
        actor: &Actor,
        at: &PullRef,
        input: BypassInput,
    ) -> Result<HeadResults> {
        actor.require(Permission::Edit, &at.repo_path)?;
        require_forge_login(actor)?;
        if input.criterion_id.is_some() == input.check.is_some() {
            return Err(invalid("criterion_id", "give either this or `check`"));
        }
        let looked = Looked {
            commit_sha: input.commit_sha,
            run_id: input.run_id,
        };
        self.decide(actor, at, looked, |decider, view| {
            let name = input.check.unwrap_or_default();
            let checks = match input.criterion_id {
                Some(id) => Checks::One(id),
                None => match check_named(decider.effective, &name)? {
                    (checks, "") => checks,
                    _ => return Err(Refused::UnknownCheck),
                },
            };
            decider.bypass(view, checks, input.reason)
        })
        .await
    }

    pub async fn dismiss(
        &self,
        actor: &Actor,
        at: &PullRef,
        input: DismissInput,
    ) -> Result<HeadResults> {
        actor.require(Permission::Edit, &at.repo_path)?;
        require_forge_login(actor)?;
        let looked = Looked {
            commit_sha: input.commit_sha,
            run_id: input.run_id,
        };
        self.decide(actor, at, looked, |decider, view| {
            let id = finding_named(&view.finding_ids(), &input.finding)?;
            Ok(vec![decider.dismiss(view, id, input.reason)?])
        })
        .await
    }

    pub async fn undismiss(
        &self,
        actor: &Actor,
        at: &PullRef,
        input: UndismissInput,
    ) -> Result<HeadResults> {
        self.decide(actor, at, Looked::default(), |decider, view| {
            let id = finding_named(&view.finding_ids(), &input.finding)?;
            Ok(vec![decider.undismiss(view, id)?])
        })
        .await
    }

    async fn decide(
        &self,
        actor: &Actor,
        at: &PullRef,
        looked: Looked,
        decide: impl FnOnce(&Decider<'_>, &View) -> std::result::Result<Vec<Fact>, Refused>,
    ) -> Result<HeadResults> {
        let repo = self.repo_for(actor, Permission::Edit, at).await?;
        let login = Text::new(&actor.login).ok_or_else(|| invalid("by", "is blank"))?;
        let sighting = self.observer.look(&repo, at.number.into()).await?;
        let decider = Decider {
            login: &login,
            forge_login: actor.known_forge_login().unwrap_or_default(),
            author: &sighting.pull.author,
            stage: sighting.stage(&repo.row),
            effective: &sighting.effective,
            at: now(),
        };

        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, sighting.record.row.id).await?;
        looked.require_no_news(&mut db, &record).await?;
        let facts = decide(&decider, &record.view).map_err(refusal)?;
        add_decisions(&mut db, &repo.path, &mut record, &actor.login, facts).await?;
        self.queue.commit_and_publish(db, &record.row).await?;
        self.results_of(&record).await
    }
}

impl Looked {
    /// A retry that comes to the same is no news.
    async fn require_no_news(&self, db: &mut Db, record: &Record) -> Result<()> {
        let head = &record.row.subject.head;
        if self.commit_sha.as_ref().is_some_and(|seen| seen != head) {
            let message = "the pull request has a newer commit; look at its results first";
            return Err(Error::Conflict(message.into()));
        }
        let Some(run_id) = self.run_id else {
            return Ok(());
        };
        let seen = record.as_shown(db, Some(RunId(run_id))).await?;
        if has_news(&View::new(&seen.subject, &seen.facts), &record.view) {
            let message = "the results have changed since; look at them and ask again";
            return Err(Error::Conflict(message.into()));
        }
        Ok(())
    }
}

fn has_news(seen: &View, now: &View) -> bool {
    let (Some(then), Some(results)) = (&seen.results, &now.results) else {
        return true;
    };
    let had_failed = |id| {
        then.result(id)
            .is_some_and(|it| it.status == Status::Failure)
    };
    let mut failed = results
        .criteria
        .iter()
        .filter(|it| it.status == Status::Failure);
    seen.subject != now.subject
        || failed.any(|result| !had_failed(result.id))
        || !now.finding_ids().is_subset(&seen.finding_ids())
}

fn require_forge_login(actor: &Actor) -> Result<()> {
    if actor.known_forge_login().is_some() {
        return Ok(());
    }
    Err(Error::Forbidden(format!(
        "this takes someone who is known not to be the author, and no administrator has stated \
         your login on the forge; have one enter it under People or run \
         `aicr admin user {} --forge-login LOGIN`, or write the command on the pull request",
        actor.login
    )))
}

fn refusal(refused: Refused) -> Error {
    let message = refused.to_string();
    match refused {
        Refused::ByAuthor | Refused::Bypass(BypassRefused::ByAuthor) => Error::Forbidden(message),
        Refused::UnknownCheck
        | Refused::UnknownFinding
        | Refused::Bypass(BypassRefused::NoSuchCheck(_)) => Error::NotFound(message),
        _ => Error::Conflict(message),
    }
}
