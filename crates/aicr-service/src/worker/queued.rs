//! A merge-queue commit gets the checks, with its pull request's decisions, and no record.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aicr_forge::PullRequest;
use aicr_render::REMOVED;
use aicr_results::{Fact, Request, Reviewed, Trail, View};
use tokio::sync::watch;

use super::assignment::{Assignment, Outcome};
use super::context::Worker;
use super::judging::{Judging, unfinished};
use super::publish::{Commit, Publication};
use crate::error::{Error, Result};
use crate::forge_repo::ForgeRepo;
use crate::judgements::judgements;
use crate::record::Record;

impl Worker {
    pub(super) async fn check_queued(
        &self,
        repo: &ForgeRepo,
        assignment: &mut Assignment,
        commit: &PullRequest,
    ) -> Result<Outcome> {
        let has_slot = assignment.take_slot();
        let effective = self.settings.effective(&repo.path.clone().into()).await?;
        let subject = aicr_pull::subject(commit, &effective);
        let publication = Publication::new(self, repo, &assignment.job);
        let show = async |facts: &[Fact]| {
            let view = View::new(&subject, facts);
            let target = Commit {
                sha: &commit.head,
                fallback: Some(&view),
                earlier: &BTreeSet::new(),
                cause: REMOVED,
            };
            publication.show_checks(commit, &effective, target).await?;
            Result::Ok(view)
        };

        show(&[]).await?;
        if !has_slot {
            return Ok(Outcome::NeedsSlot);
        }
        let merged = repo.forge.merged_by(commit).await?;
        let record = self.record_of(repo, merged.map(|it| it.number)).await?;
        let judging = Judging {
            budget: OnceLock::new(),
            worker: self,
            repo,
            pull: commit,
            effective: &effective,
            subject: &subject,
            is_afresh: false,
        };
        let reviewed = match self.judge_queued(&judging, record.as_ref()).await {
            Ok(reviewed) => reviewed,
            Err(error) => {
                let review = unfinished(&effective, &subject, &error);
                Reviewed::unfinished(subject.clone(), review, &Trail::default())
            }
        };
        let mut facts = vec![];
        if let Some(record) = &record {
            let carry = |fact: &Fact| fact.carried_to_queue(&record.row.subject, &subject);
            facts.extend(record.facts().iter().filter_map(carry));
        }
        facts.push(reviewed.into());
        match show(&facts).await?.results {
            Some(results) if results.outage => Ok(Outcome::Outage {
                retry: Request::Review,
            }),
            _ => Ok(Outcome::Done),
        }
    }

    /// `record` is that of the pull request that the commit merges, whose findings keep their ids.
    async fn judge_queued(
        &self,
        judging: &Judging<'_>,
        record: Option<&Record>,
    ) -> Result<Reviewed> {
        let repo = judging.repo;
        let commit = judging.pull;
        self.identity.require_agent(&repo.path).await?;
        let slot = self.git_slots.acquire(&repo.row.key).await;
        let fetched = aicr_pull::fetch(&*repo.forge, commit, &repo.mirror).await?;
        drop(slot);

        // With no record, the findings that stand are kept among the judgements.
        let cache = judgements(&self.store, &repo.path.parent());
        let name = format!("{} queued {}", repo.row.id, commit.head);
        let earlier = cache.standing(&name).await;
        let mut earlier = earlier.map_err(|error| Error::Internal(error.to_string()))?;
        if let Some(record) = record {
            let attachment = record.attachment(&mut self.store.read().await?).await?;
            earlier.extend(attachment.standing.withdrawn());
        }
        let progress = watch::Sender::default();
        let judged = judging.judge(fetched, &earlier, &progress).await?;
        if let Err(error) = cache.keep_standing(&name, &judged.standing).await {
            tracing::warn!(%error, "the findings of a review could not be kept for the next");
        }

        let trail = record.map_or_else(Trail::default, |it| it.view.trail.clone());
        let moves = judged.moves_from(repo, commit, &trail).await;
        let reviewed = Reviewed::new(judging.subject.clone(), judged.review, &trail, &moves);
        Ok(aicr_pull::with_sites(reviewed, &judged.read.change).await)
    }

    async fn record_of(&self, repo: &ForgeRepo, number: Option<u64>) -> Result<Option<Record>> {
        let Some(number) = number else {
            return Ok(None);
        };
        let mut db = self.store.read().await?;
        match db.pull(repo.row.id, number).await? {
            Some(row) => Record::load(&mut db, row).await.map(Some),
            None => Ok(None),
        }
    }
}
