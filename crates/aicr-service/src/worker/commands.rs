//! `/aicr bypass CHECK reason` and `/aicr rerun`, from people with write access on the forge.

use aicr_forge::{PullRequest, Write};
use aicr_render::text::prose;
use aicr_results::{Review, Text};
use aicr_store::{CommandRow, Db, PullRow};

use super::Worker;
use crate::audit::{Action, audit_pull};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::queue::Request;
use crate::reviews::pulls;

const USAGE: &str = "write `/aicr rerun`, or `/aicr bypass CHECK reason` with the check's name or its criterion's id";

impl Worker {
    pub(super) async fn obey_commands(
        &self,
        reach: &ForgeRepo,
        pull: &PullRequest,
        row: &PullRow,
    ) -> Result<()> {
        let commands = self
            .store
            .read()
            .await?
            .open_commands(reach.row.id, row.number)
            .await?;
        for command in commands {
            // Others get no answer, or anyone could make us post.
            let is_allowed = match reach.forge.can_write(&command.author).await {
                Err(error @ aicr_forge::ForgeError::Unavailable(_)) => return Err(error.into()),
                answer => answer == Ok(true),
            };
            let mut db = self.store.write().await?;
            let row = db.lock_pull(row.id).await?;
            let is_new = db.finish_command(reach.row.id, command.comment_id).await?;
            let outcome = if is_new && is_allowed {
                self.obey(&mut db, reach, &row, &command).await
            } else {
                Ok(())
            };
            let refusal = match outcome {
                Err(error) if error.status() >= 500 => return Err(error),
                outcome => outcome.err(),
            };
            db.commit().await?;
            if let Some(refusal) = refusal {
                let reply = format!(
                    "{} did nothing: {}.",
                    prose(&self.config.name, 100),
                    prose(&refusal.to_string(), 500)
                );
                reach
                    .forge
                    .write(pull, &Write::Comment(reply), None)
                    .await
                    .unwrap_or_default();
            }
        }
        Ok(())
    }

    async fn obey(
        &self,
        db: &mut Db,
        reach: &ForgeRepo,
        row: &PullRow,
        command: &CommandRow,
    ) -> Result<()> {
        let refuse = |cause: &str| Error::Conflict(cause.to_owned());
        let request = match command
            .text
            .split_whitespace()
            .skip(1)
            .collect::<Vec<_>>()
            .as_slice()
        {
            ["rerun"] => {
                // Not for a commit that was pushed after they asked.
                if row.run_id == command.run_id && pulls::current(db, row).await?.is_some() {
                    db.vouch_for(row.id, &row.head).await?;
                }
                audit_pull(
                    db,
                    &command.author,
                    Action::ReviewRerun,
                    &reach.path,
                    row.number,
                    "on the forge",
                )
                .await?;
                Request::Retry
            }
            ["bypass", _, _, ..] if row.run_id != command.run_id => {
                return Err(refuse(
                    "the results have changed since; look at them and ask again",
                ));
            }
            ["bypass", check, reason @ ..] => {
                let review = pulls::current(db, row)
                    .await?
                    .map(|(_, record)| record.review);
                let id = review
                    .as_ref()
                    .and_then(|review| criterion_named(review, check))
                    .ok_or_else(|| refuse("this commit has no such check"))?;
                let reason =
                    Text::new(reason.join(" ")).ok_or_else(|| refuse("a bypass needs a reason"))?;
                self.reviews
                    .apply_bypass(db, &reach.path, row, id, &command.author, reason)
                    .await?;
                Request::Publish
            }
            _ => return Err(refuse(USAGE)),
        };
        request.enqueue(db, row.repo_id, row.number).await
    }
}

fn criterion_named(review: &Review, name: &str) -> Option<aicr_results::CriterionId> {
    let name = name.trim_matches(['`', '"', ':']);
    review
        .criteria
        .iter()
        .find(|result| {
            result.check_identifier.as_str().eq_ignore_ascii_case(name)
                || result.id.to_string() == name
        })
        .map(|result| result.id)
}
