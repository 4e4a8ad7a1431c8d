//! `/aicr bypass CHECK reason` and `/aicr rerun`, from people with write access on the forge.

use aicr_forge::{ForgeError, Write};
use aicr_render::text::prose;
use aicr_results::{CriterionId, Request, Review, Text};
use aicr_store::{CommandRow, Db};

use super::context::Worker;
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::record::{Record, Sighting};
use crate::reviews::{Giver, RESULTS_CHANGED, Rerun, add_bypass, request_rerun};

const USAGE: &str = "write `/aicr rerun`, or `/aicr bypass CHECK reason` with the check's name or \
                     its criterion's id";

impl Worker {
    /// Says whether there was any.
    pub(super) async fn obey_commands(&self, repo: &ForgeRepo, seen: &Sighting) -> Result<bool> {
        let mut db = self.store.read().await?;
        let commands = db.open_commands(repo.row.id, seen.pull.number).await?;
        drop(db);
        for command in &commands {
            let Some(refusal) = self.obey_once(repo, seen, command).await? else {
                continue;
            };
            let name = prose(&self.config.name, 100);
            let cause = prose(&refusal.to_string(), 500);
            let reply = Write::Comment(format!("{name} did nothing: {cause}."));
            if let Err(error) = repo.forge.write(&seen.pull, &reply).await {
                tracing::warn!(%error, "a command could not be answered");
            }
        }
        Ok(!commands.is_empty())
    }

    /// Gives the refusal to answer with, if there is one.
    async fn obey_once(
        &self,
        repo: &ForgeRepo,
        seen: &Sighting,
        command: &CommandRow,
    ) -> Result<Option<Error>> {
        // Others get no answer, or anyone could make us post.
        let is_allowed = match repo.forge.can_write(&command.author).await {
            Err(error @ ForgeError::Unavailable(_)) => return Err(error.into()),
            answer => answer == Ok(true),
        };
        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, seen.record.row.id).await?;
        let mut refusal = None;
        if db.finish_command(command).await? && is_allowed {
            match obey(&mut db, repo, &mut record, command).await {
                Err(error) if error.status() >= 500 => return Err(error),
                obeyed => refusal = obeyed.err(),
            }
        }
        db.commit().await?;
        Ok(refusal)
    }
}

async fn obey(
    db: &mut Db,
    repo: &ForgeRepo,
    record: &mut Record,
    command: &CommandRow,
) -> Result<()> {
    let refuse = |cause: &str| Error::Conflict(cause.to_owned());
    let is_same_run = db.newest_run_with_results(record.row.id).await? == command.run_id;
    let words: Vec<&str> = command.text.split_whitespace().skip(1).collect();
    match words.as_slice() {
        ["rerun"] => {
            let rerun = Rerun {
                by: &command.author,
                request: Request::Retry,
                // Not for a commit that was pushed after they asked.
                vouches: is_same_run && record.view.results.is_some(),
                detail: "on the forge",
            };
            request_rerun(db, &repo.path, record, rerun).await
        }
        ["bypass", _, _, ..] if !is_same_run => Err(refuse(RESULTS_CHANGED)),
        ["bypass", check, reason @ ..] => {
            let results = record.view.results.as_ref();
            let id = results.and_then(|results| criterion_named(results, check));
            let id = id.ok_or_else(|| refuse("this commit has no such check"))?;
            let reason = Text::new(reason.join(" "));
            let reason = reason.ok_or_else(|| refuse("a bypass needs a reason"))?;
            let giver = Giver {
                login: &command.author,
                forge_login: &command.author,
            };
            add_bypass(db, &repo.path, record, id, giver, reason).await
        }
        _ => Err(refuse(USAGE)),
    }
}

fn criterion_named(review: &Review, name: &str) -> Option<CriterionId> {
    let name = name.trim_matches(['`', '"', ':']);
    let named = review.criteria.iter().find(|result| {
        result.check_identifier.as_str().eq_ignore_ascii_case(name) || result.id.to_string() == name
    });
    named.map(|result| result.id)
}
