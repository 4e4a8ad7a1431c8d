//! Finds what no webhook told us of: changed pull requests, merge bases that have moved, and merges.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use aicr_forge::{ForgeError, PullRequest};
use aicr_git::Repo;
use aicr_inherit::Effective;
use aicr_pull::Base;
use aicr_results::{CommitSha, Request};
use aicr_store::{PullRow, PullState, RepoRow, Task};
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::context::Worker;
use crate::clock::{millis, now};
use crate::error::Result;
use crate::forge_repo::ForgeRepo;
use crate::links::hook_url;
use crate::queue;
use crate::record::Record;
use crate::troubles::trouble_from;

const REPOS_AT_A_TIME: i64 = 16;
/// A repository that is rate-limited waits for its next turn, and holds up no other for long.
const PATIENCE: Duration = Duration::from_secs(60);
/// For a forge whose clock is behind ours, or whose lists lag.
const CLOCK_MARGIN: Duration = Duration::from_secs(15 * 60);

impl Worker {
    /// Never ends.
    pub(super) async fn keep_sweeping(&self) {
        loop {
            if let Err(error) = self.sweep().await {
                tracing::warn!(%error, "the sweep failed");
            }
            sleep(self.config.sweep_every.min(Duration::from_secs(1))).await;
        }
    }

    async fn sweep(&self) -> Result<()> {
        let mut db = self.store.write().await?;
        let next = now() + millis(self.config.sweep_every);
        let due = db.claim_sweeps(now(), next, REPOS_AT_A_TIME).await?;
        db.commit().await?;
        let sweeps = due.into_iter().map(|it| self.sweep_and_note(it));
        join_all(sweeps).await.into_iter().collect()
    }

    async fn sweep_and_note(&self, row: RepoRow) -> Result<()> {
        let id = row.id;
        let known = row.trouble.clone();
        let too_slow = || ForgeError::Unavailable("it is slow, or limits our requests".into());
        let swept = timeout(PATIENCE, self.sweep_repo(row)).await;
        let swept = swept.unwrap_or_else(|_| Err(too_slow().into()));
        if let Err(error) = &swept {
            tracing::warn!(%error, "a repository could not be swept");
        }
        let trouble = swept.as_ref().err().map(trouble_from);
        if trouble != known {
            let mut db = self.store.write().await?;
            db.set_repo_trouble(id, trouble.as_ref()).await?;
            db.commit().await?;
        }
        Ok(())
    }

    /// Neither search fails or waits because of the other.
    async fn sweep_repo(&self, row: RepoRow) -> Result<()> {
        let repo = self.forge_repos.open(row).await?;
        let (changes, merges) = tokio::join!(self.find_changes(&repo), self.find_merges(&repo));
        changes.and(merges)
    }

    async fn find_changes(&self, repo: &ForgeRepo) -> Result<()> {
        let numbers = self.pulls_to_look_at(repo).await?;
        if !numbers.is_empty() {
            let mut db = self.store.write().await?;
            for number in numbers {
                db.ensure_job(repo.row.id, number, now()).await?;
            }
            self.queue.commit_and_wake(db).await?;
            self.check_webhook(repo).await?;
        }
        if !self.pulls_whose_target_moved(repo).await?.is_empty() {
            let mut db = self.store.write().await?;
            let task = Task::Bases;
            db.request_job(repo.row.id, &task, Request::Look, now())
                .await?;
            self.queue.commit_and_wake(db).await?;
        }
        Ok(())
    }

    /// For when the sweep has found something that a webhook might have told of.
    async fn check_webhook(&self, repo: &ForgeRepo) -> Result<()> {
        let row = &repo.row;
        let url = hook_url(&row.hook_base_url, &row.hook);
        // A token may have lost the right to list them, which says nothing of the webhook.
        if row.has_trigger && repo.forge.has_webhook(&url).await == Ok(false) {
            let mut db = self.store.write().await?;
            db.note_lost_trigger(row.id, &row.hook_base_url).await?;
            db.commit().await?;
        }
        Ok(())
    }

    /// A pull request may be opened and merged with no word of it reaching us. The search starts
    /// from each such merge until its job has put it on record.
    async fn find_merges(&self, repo: &ForgeRepo) -> Result<()> {
        let mut known_until = now() - millis(CLOCK_MARGIN);
        let merged = repo.forge.merged_since(repo.row.merges_known_until).await?;
        let mut db = self.store.write().await?;
        for pull in merged {
            let row = db.pull(repo.row.id, pull.number).await?;
            if row.is_none_or(|row| row.state != PullState::Merged) {
                db.ensure_job(repo.row.id, pull.number, now()).await?;
                known_until = known_until.min(pull.merged_at);
            }
        }
        db.note_merges_known_until(repo.row.id, known_until).await?;
        self.queue.commit_and_wake(db).await
    }

    /// Those that are not as we last saw them, or have something to publish.
    async fn pulls_to_look_at(&self, repo: &ForgeRepo) -> Result<BTreeSet<u64>> {
        let effective = self.settings.effective(&repo.path.clone().into()).await?;
        let mut db = self.store.read().await?;
        let mut numbers = BTreeSet::from_iter(db.unpublished_pulls(repo.row.id).await?);
        let known = db.open_pulls(repo.row.id).await?;
        drop(db);

        let mut known: BTreeMap<u64, PullRow> =
            known.into_iter().map(|it| (it.number, it)).collect();
        let mut open = repo.forge.open_pulls().await?;
        repo.forge.add_pipelines(&mut open).await?;
        for pull in open {
            let row = known.remove(&pull.number);
            if !row.is_some_and(|row| is_as_seen(&row, &pull, &effective)) {
                numbers.insert(pull.number);
            }
        }
        // The forge no longer lists these as open.
        numbers.extend(known.into_keys());
        Ok(numbers)
    }

    /// By their target branch.
    async fn pulls_whose_target_moved(
        &self,
        repo: &ForgeRepo,
    ) -> Result<BTreeMap<String, Vec<PullRow>>> {
        let mut rows = self.store.read().await?.open_pulls(repo.row.id).await?;
        rows.retain(|row| row.base_tip.is_some());
        let mut moved: BTreeMap<String, Vec<PullRow>> = BTreeMap::new();
        if rows.is_empty() {
            return Ok(moved);
        }
        let branches = rows.iter().map(|row| row.target_branch.as_str()).collect();
        let tips = aicr_pull::branch_tips(&*repo.forge, &branches).await?;
        for row in rows {
            // A forge closes or retargets the pull requests of a branch that is deleted.
            let tip = tips.get(&row.target_branch);
            if tip.is_some() && tip != row.base_tip.as_ref() {
                moved
                    .entry(row.target_branch.clone())
                    .or_default()
                    .push(row);
            }
        }
        Ok(moved)
    }

    /// Most pushes to a branch leave every merge base where it is, and then cost no review and no
    /// call to the forge's API.
    pub(super) async fn check_bases(&self, repo: &ForgeRepo) -> Result<()> {
        for (branch, rows) in self.pulls_whose_target_moved(repo).await? {
            let slot = self.git_slots.acquire(&repo.row.key).await;
            let (objects, tip) =
                aicr_pull::fetch_branch(&*repo.forge, &repo.mirror, &branch).await?;
            drop(slot);
            for row in rows {
                self.check_base(&objects, &tip, row).await?;
            }
        }
        Ok(())
    }

    async fn check_base(&self, objects: &Repo, tip: &CommitSha, seen: PullRow) -> Result<()> {
        let merge_base = objects.merge_base(tip, &seen.subject.head).await.ok();
        let mut db = self.store.write().await?;
        let mut row = db.lock_pull(seen.id).await?;
        let is_as_seen = row.subject.head == seen.subject.head && row.base_tip == seen.base_tip;
        match merge_base.filter(|_| is_as_seen) {
            Some(merge_base) if row.subject.merge_base.as_ref() == Some(&merge_base) => {
                row.base_tip = Some(tip.clone());
                db.update_record(&row).await?;
            }
            Some(merge_base) if merge_base != row.subject.head => {
                let tip = tip.clone();
                let mut record = Record::load(&mut db, row).await?;
                record
                    .set_base(&mut db, Some(Base { tip, merge_base }))
                    .await?;
                queue::request(&mut db, &record.row, Request::Look).await?;
            }
            // This node lacks its head, or the branch has it, which likely means that it was merged.
            // Its own job asks the forge, and then confirms the base.
            _ => queue::request(&mut db, &row, Request::Review).await?,
        }
        self.queue.commit_and_wake(db).await
    }
}

fn is_as_seen(row: &PullRow, pull: &PullRequest, effective: &Effective) -> bool {
    let mut subject = aicr_pull::subject(pull, effective);
    // A list of pull requests tells nothing of these two.
    subject.merge_base.clone_from(&row.subject.merge_base);
    subject.is_trusted = row.subject.is_trusted;
    let has_moved = pull.head != row.subject.head || pull.target_branch != row.target_branch;
    let seen: Option<PullRequest> = serde_json::from_str(&row.data).ok();
    let has_same_checks = seen.is_some_and(|seen| {
        // The list names only recent pipelines.
        let has_same_pipeline = pull.pipeline_id.is_none() || pull.pipeline_id == seen.pipeline_id;
        has_same_pipeline && seen.is_draft == pull.is_draft
    });
    !has_moved && has_same_checks && (subject == row.subject || row.is_untouched())
}
