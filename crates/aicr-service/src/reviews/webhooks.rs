//! Deliveries from forges: verified, committed, and only then acknowledged. No forge is called here.

use aicr_forge::webhook::{self, Event, HeaderMap};
use aicr_store::{CommandRow, RepoRow};
use serde_json::Value;

use super::Reviews;
use crate::audit::{Action, audit_pull};
use crate::clock::{now, signed};
use crate::connectors::ConnectorName;
use crate::error::{Error, Result, invalid};
use crate::queue::Request;

impl Reviews {
    /// A delivery to the webhook of one repository, which has a secret of its own.
    pub async fn receive(&self, hook: &str, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let mut db = self.store.read().await?;
        let repo = db
            .active_repo_by_hook(hook)
            .await?
            .ok_or_else(no_such_webhook)?;
        let client = self.connectors.forge_client(
            &db.connector(repo.connector_id)
                .await?
                .ok_or_else(no_such_webhook)?,
        )?;
        drop(db);
        let payload = verified(
            webhook::is_signed(
                client.kind,
                headers,
                body,
                &self.vault.derive("webhook", hook),
            ),
            body,
        )?;
        self.take(&repo, webhook::event(client.kind, &payload))
            .await
    }

    /// A delivery to the one webhook of a GitHub App, which may speak only for its own repositories.
    pub async fn receive_for_app(
        &self,
        at: &ConnectorName,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<()> {
        let connector = self
            .connectors
            .connector_at(at)
            .await?
            .ok_or_else(no_such_webhook)?;
        let client = self
            .connectors
            .forge_client(&connector)
            .map_err(|_| no_such_webhook())?;
        let payload = verified(
            webhook::is_signed(
                client.kind,
                headers,
                body,
                client.webhook_secret.as_ref().ok_or_else(no_such_webhook)?,
            ),
            body,
        )?;
        let forge_key = client.forge_key(webhook::repository(&payload).unwrap_or_default())?;
        let repo = self
            .store
            .read()
            .await?
            .active_repo_on_forge(&forge_key)
            .await?;
        match repo.filter(|repo| repo.connector_id == connector.id) {
            Some(repo) => {
                self.take(&repo, webhook::event(client.kind, &payload))
                    .await
            }
            None => Ok(()),
        }
    }

    async fn take(&self, repo: &RepoRow, event: Option<Event>) -> Result<()> {
        let is_command = |text: &str| text.split_whitespace().next() == Some("/aicr");
        let Some(event) = event
            .filter(|event| !matches!(event, Event::Comment { text, .. } if !is_command(text)))
        else {
            return Ok(());
        };
        let mut db = self.store.write_urgently().await?;
        match event {
            Event::Changed { number } => {
                Request::Review
                    .enqueue(&mut db, repo.id, signed(number))
                    .await?
            }
            Event::Touched { number } => {
                Request::Look
                    .enqueue(&mut db, repo.id, signed(number))
                    .await?
            }
            Event::BranchMoved { .. } => return Ok(()),
            Event::Queued(commit) => {
                db.request_job(
                    repo.id,
                    signed(commit.number),
                    &serde_json::to_string(&commit)?,
                    Request::Review as i64,
                    now(),
                )
                .await?
            }
            Event::Comment {
                number,
                id,
                author,
                text,
            } => {
                let run_id = db
                    .pull(repo.id, signed(number))
                    .await?
                    .map_or(0, |pull| pull.run_id);
                let command = CommandRow {
                    comment_id: signed(id),
                    author,
                    text: text.trim().lines().take(1).collect(),
                    run_id,
                };
                if db
                    .add_command(repo.id, signed(number), &command, now())
                    .await?
                {
                    Request::Look
                        .enqueue(&mut db, repo.id, signed(number))
                        .await?;
                }
            }
            Event::Rerun { head, by } => {
                for pull in db
                    .open_pulls(repo.id)
                    .await?
                    .into_iter()
                    .filter(|pull| pull.head == head.as_str())
                {
                    db.vouch_for(pull.id, &pull.head).await?;
                    Request::Retry
                        .enqueue(&mut db, repo.id, pull.number)
                        .await?;
                    audit_pull(
                        &mut db,
                        &by,
                        Action::ReviewRerun,
                        &repo.path.parse()?,
                        pull.number,
                        "on the forge",
                    )
                    .await?;
                }
            }
        }
        self.queue.commit_and_wake(db).await
    }
}

fn verified(is_signed: bool, body: &[u8]) -> Result<Value> {
    if !is_signed {
        return Err(Error::Forbidden("the signature is missing or wrong".into()));
    }
    serde_json::from_slice(body).map_err(|error| invalid("", error))
}

fn no_such_webhook() -> Error {
    Error::NotFound("there is no such webhook".into())
}
