//! Deliveries from forges: verified, committed, and only then acknowledged. No forge is called
//! here.

use aicr_forge::Kind;
use aicr_forge::webhook::{self, Event, HeaderMap};
use aicr_results::{CommitSha, Request, stable_hash};
use aicr_store::{CommandRow, Db, RepoRow, Store, Task};
use serde_json::Value;

use crate::clock::now;
use crate::connectors::{ConnectorName, Connectors};
use crate::error::{Error, Result, invalid};
use crate::queue::Queue;
use crate::record::{Record, note_branch_moved};
use crate::reviews::{Rerun, request_rerun};
use crate::vault::{Vault, random_token};

pub struct Webhooks {
    pub(crate) store: Store,
    pub(crate) vault: Vault,
    pub(crate) queue: Queue,
    pub(crate) connectors: Connectors,
}

impl Webhooks {
    /// A delivery to the webhook of one repository, which has a secret of its own.
    pub async fn receive(&self, hook: &str, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let mut db = self.store.read().await?;
        let repo = db.active_repo_by_hook(hook).await?;
        let repo = repo.ok_or_else(no_such_webhook)?;
        let connector = db.connector(repo.connector_id).await?;
        drop(db);
        let connector = connector.ok_or_else(no_such_webhook)?;
        let kind = self.connectors.forge_client(&connector)?.kind;
        let secret = self.vault.derive("webhook", hook);
        let payload = verified(kind, headers, body, &secret)?;
        self.take(&repo, webhook::event(kind, &payload)).await
    }

    /// A delivery to the one webhook of a GitHub App, which speaks only for its own repositories.
    pub async fn receive_for_app(
        &self,
        at: &ConnectorName,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<()> {
        let connector = self.connectors.connector_at(at).await?;
        let connector = connector.ok_or_else(no_such_webhook)?;
        let client = self.connectors.forge_client(&connector);
        let client = client.map_err(|_| no_such_webhook())?;
        let secret = client.webhook_secret.as_ref().ok_or_else(no_such_webhook)?;
        let payload = verified(client.kind, headers, body, secret)?;

        let forge_key = client.forge_key(webhook::repository(&payload).unwrap_or_default())?;
        let mut db = self.store.read().await?;
        let repo = db.active_repo_on_forge(&forge_key).await?;
        drop(db);
        let Some(repo) = repo.filter(|repo| repo.connector_id == connector.id) else {
            return Ok(());
        };
        let event = webhook::event(client.kind, &payload);
        self.take(&repo, event).await
    }

    async fn take(&self, repo: &RepoRow, event: Option<Event>) -> Result<()> {
        let Some(event) = event else {
            return Ok(());
        };
        let mut db = self.store.write_urgently().await?;
        let job = match event {
            Event::Changed { number } => Some((Task::Pull(number), Request::Review)),
            Event::Touched { number } => Some((Task::Pull(number), Request::Look)),
            Event::Queued(commit) => {
                let commit = serde_json::to_string(&commit)?;
                Some((Task::Queued(commit), Request::Review))
            }
            Event::Command { number, command } => {
                let row = CommandRow {
                    key: command.key().0,
                    comment_id: command.id.0,
                    author: command.author,
                    text: Some(aicr_secrets::mask(&command.body).into_owned()),
                    is_edited: command.is_edited,
                    ..bare_command(&mut db, repo, number).await?
                };
                let is_new = db.add_command(&row).await?;
                is_new.then_some((Task::Pull(number), Request::Look))
            }
            Event::Reviewed { number } => {
                let row = bare_command(&mut db, repo, number).await?;
                db.add_command(&row).await?;
                Some((Task::Pull(number), Request::Look))
            }
            Event::PipelineRan { head } => {
                for pull in db.open_pulls_on(repo.id, &head).await? {
                    crate::queue::request(&mut db, &pull, Request::Look).await?;
                }
                None
            }
            Event::BranchMoved { branch } => {
                note_branch_moved(&mut db, repo.id, &branch).await?;
                None
            }
            Event::Rerun { head, by } => {
                rerun_commit(&mut db, repo, &head, &by).await?;
                None
            }
        };
        if let Some((task, request)) = job {
            db.request_job(repo.id, &task, request, now()).await?;
        }
        self.queue.commit_and_wake(db).await
    }
}

/// One with no text, which stands for the comments of a review.
async fn bare_command(db: &mut Db, repo: &RepoRow, number: u64) -> Result<CommandRow> {
    let run_id = match db.pull(repo.id, number).await? {
        Some(pull) => db.newest_run_with_results(pull.id).await?,
        None => None,
    };
    Ok(CommandRow {
        repo_id: repo.id,
        key: stable_hash(&random_token()?) >> 1,
        number,
        comment_id: String::new(),
        author: String::new(),
        text: None,
        is_edited: false,
        run_id,
        created: now(),
        answer: None,
    })
}

async fn rerun_commit(db: &mut Db, repo: &RepoRow, head: &CommitSha, by: &str) -> Result<()> {
    for pull in db.open_pulls_on(repo.id, head).await? {
        let mut record = Record::lock(db, pull.id).await?;
        let rerun = Rerun {
            by,
            request: Request::Retry,
            vouches: record.row.subject.head == *head,
            detail: "on the forge",
        };
        request_rerun(db, &repo.path.parse()?, &mut record, rerun).await?;
    }
    Ok(())
}

fn verified(kind: Kind, headers: &HeaderMap, body: &[u8], secret: &str) -> Result<Value> {
    if !webhook::is_signed(kind, headers, body, secret) {
        return Err(Error::Forbidden("the signature is missing or wrong".into()));
    }
    serde_json::from_slice(body).map_err(|error| invalid("", error))
}

fn no_such_webhook() -> Error {
    Error::NotFound("there is no such webhook".into())
}
