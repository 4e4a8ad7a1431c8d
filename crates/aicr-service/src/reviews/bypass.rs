//! Letting a check pass.

use aicr_access::Permission;
use aicr_results::{Bypass, BypassRefused, CommitSha, CriterionId, Text};
use aicr_settings::RepoPath;
use aicr_store::{Db, RunId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Reviews;
use super::shapes::{HeadResults, PullRef};
use crate::actor::Actor;
use crate::audit::{Action, audit_pull};
use crate::clock::now;
use crate::error::{Error, Result, invalid};
use crate::record::{Record, tallies};

pub(crate) const RESULTS_CHANGED: &str =
    "the results have changed since; look at them and ask again";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BypassInput {
    pub criterion_id: CriterionId,
    #[schemars(with = "String", length(min = 1))]
    pub reason: Text,
    /// If given, the bypass is refused once the head is another commit.
    pub commit_sha: Option<CommitSha>,
    /// If given, the bypass is refused once the results are those of another run.
    pub run_id: Option<i64>,
}

/// Someone who lets a check pass.
pub(crate) struct Giver<'a> {
    /// The name under which it is shown and audited.
    pub login: &'a str,
    /// Their login on the forge, which must be known not to be the author's.
    pub forge_login: &'a str,
}

impl Reviews {
    pub async fn bypass(
        &self,
        actor: &Actor,
        at: &PullRef,
        input: BypassInput,
    ) -> Result<HeadResults> {
        let repo = self.repo_for(actor, Permission::Edit, at).await?;
        let giver = Giver {
            login: &actor.login,
            forge_login: actor.known_forge_login().ok_or_else(|| unknown(actor))?,
        };
        let sighting = self.observer.look(&repo, at.number.into()).await?;

        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, sighting.record.row.id).await?;
        let head = &record.row.subject.head;
        if input.commit_sha.is_some_and(|commit| commit != *head) {
            let message = "the pull request has a newer commit; look at its results first";
            return Err(Error::Conflict(message.into()));
        }
        if input
            .run_id
            .is_some_and(|id| record.current_run() != Some(RunId(id)))
        {
            return Err(Error::Conflict(RESULTS_CHANGED.into()));
        }
        let id = input.criterion_id;
        add_bypass(&mut db, &repo.path, &mut record, id, giver, input.reason).await?;
        self.queue.commit_and_publish(db, &record.row).await?;
        self.results_of(&record).await
    }
}

/// `record` must be locked.
pub(crate) async fn add_bypass(
    db: &mut Db,
    repo: &RepoPath,
    record: &mut Record,
    id: CriterionId,
    giver: Giver<'_>,
    reason: Text,
) -> Result<()> {
    let Some(results) = &record.view.results else {
        return Err(Error::Conflict("this commit has no results yet".into()));
    };
    let check = results.result(id).map(|it| it.check_identifier.as_str());
    let detail = format!("{}: {reason}", check.unwrap_or_default());
    let bypass = Bypass {
        by: Text::new(giver.login).ok_or_else(|| invalid("by", "is blank"))?,
        reason,
        at: now(),
    };
    let author = record.pull()?.author;
    let fact = record.view.bypass(id, bypass, giver.forge_login, &author);
    record.add(db, fact.map_err(refusal)?).await?;

    tallies::count_bypass(db, repo, id).await?;
    let number = record.row.number;
    audit_pull(db, giver.login, Action::ReviewBypass, repo, number, &detail).await
}

fn unknown(actor: &Actor) -> Error {
    Error::Forbidden(format!(
        "a bypass needs someone who is known not to be the author, and no administrator has \
         stated your login on the forge; have one run `aicr admin user {} --forge-login LOGIN`, \
         or write `/aicr bypass` on the pull request",
        actor.login
    ))
}

fn refusal(refused: BypassRefused) -> Error {
    let message = refused.to_string();
    match refused {
        BypassRefused::ByAuthor => Error::Forbidden(message),
        BypassRefused::NoSuchCheck(_) => Error::NotFound(message),
        BypassRefused::NotBypassable | BypassRefused::AlreadyPasses => Error::Conflict(message),
    }
}
