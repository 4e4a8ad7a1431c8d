//! Brings a record up to date with the forge. A webhook is only a hint, so the forge is asked.

use std::sync::Arc;

use aicr_forge::PullRequest;
use aicr_inherit::Effective;
use aicr_pull::Fetched;
use aicr_results::{Digest, Request, Stage, Subject};
use aicr_store::{Db, PullRow, PullState, Pulls, RepoId, RepoRow, Store, Task};

use super::{merge::record_merge, news::News, stored::Record};
use crate::clock::now;
use crate::error::Result;
use crate::forge_repo::ForgeRepo;
use crate::queue::Queue;
use crate::settings::Settings;
use crate::slots::GitSlots;

#[derive(Clone)]
pub(crate) struct Observer {
    pub store: Store,
    pub settings: Settings,
    pub queue: Queue,
    pub git_slots: Arc<GitSlots>,
}

/// A pull request and its settings as they were just now, and its record.
pub(crate) struct Sighting {
    pub pull: PullRequest,
    pub effective: Effective,
    pub record: Record,
}

impl Observer {
    pub async fn look(&self, repo: &ForgeRepo, number: u64) -> Result<Sighting> {
        loop {
            let known = self.store.read().await?.pull(repo.row.id, number).await?;
            let effective = self.settings.effective(&repo.path.clone().into()).await?;
            let pull = repo.forge.pull(number).await?;
            let mut subject = aicr_pull::subject(&pull, &effective);
            subject.is_trusted = aicr_pull::is_trusted(&*repo.forge, &pull, &effective).await?;

            let mut news = News::new(&repo.row, &pull, subject)?;
            // A commit may have the check of a switched-off criterion from another pull request.
            let criteria = effective.criteria.iter();
            news.check_names = criteria.map(|it| it.check_identifier()).collect();
            news.check_names.extend(effective.check_identifiers());
            // If someone else stored a sighting meanwhile, ours may be the older one.
            if let Some(record) = self.store_unless_outrun(known, &news, &effective).await? {
                return Ok(Sighting {
                    pull,
                    effective,
                    record,
                });
            }
        }
    }

    /// Like [`Observer::look`], but the subject has its merge base.
    pub async fn look_with_base(&self, repo: &ForgeRepo, number: u64) -> Result<Sighting> {
        loop {
            let mut sighting = self.look(repo, number).await?;
            if sighting.record.row.subject.merge_base.is_some()
                || self.fetch(repo, &mut sighting).await?.is_some()
            {
                return Ok(sighting);
            }
        }
    }

    /// Fetches the pull request, and puts its merge base on the record. `None` if the record has
    /// moved on meanwhile, so that it takes another look.
    pub async fn fetch(
        &self,
        repo: &ForgeRepo,
        sighting: &mut Sighting,
    ) -> Result<Option<Fetched>> {
        let slot = self.git_slots.acquire(&repo.row.key).await;
        let fetched = aicr_pull::fetch(&*repo.forge, &sighting.pull, &repo.mirror).await?;
        drop(slot);
        let before = &sighting.record.row;
        if before.base_tip.as_ref() == Some(&fetched.base.tip) {
            return Ok(Some(fetched));
        }
        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, before.id).await?;
        if !is_same_sighting(&record.row, before) {
            return Ok(None);
        }
        record.set_base(&mut db, Some(fetched.base.clone())).await?;
        db.commit().await?;
        sighting.record = record;
        Ok(Some(fetched))
    }

    async fn store_unless_outrun(
        &self,
        known: Option<PullRow>,
        news: &News<'_>,
        effective: &Effective,
    ) -> Result<Option<Record>> {
        let Some(known) = known else {
            let mut db = self.store.write().await?;
            let Some(row) = news.add(&mut db).await? else {
                return Ok(None);
            };
            let record = Record::load(&mut db, row).await?;
            if record.row.state == PullState::Merged && !record.row.is_left_alone {
                record_merge(&mut db, news.repo, &record, effective).await?;
            }
            db.commit().await?;
            return Ok(Some(record));
        };
        let record = Record::load(&mut self.store.read().await?, known.clone()).await?;
        if news.data == known.data && news.subject_after(&record) == known.subject {
            return Ok(Some(record));
        }

        let mut db = self.store.write().await?;
        let mut record = Record::lock(&mut db, known.id).await?;
        if !is_same_sighting(&record.row, &known) {
            return Ok(None);
        }
        news.update(&mut db, &mut record).await?;
        if record.row.state == PullState::Merged && known.state != PullState::Merged {
            record_merge(&mut db, news.repo, &record, effective).await?;
        }
        // Others may be stacked on this one, and a forge may not tell us of the push itself.
        if known.subject.head != news.pull.head && !news.pull.is_from_fork {
            note_branch_moved(&mut db, known.repo_id, &news.pull.source_branch).await?;
        }
        self.queue.commit_and_wake(db).await?;
        Ok(Some(record))
    }
}

impl Sighting {
    pub fn stage(&self, repo: &RepoRow) -> Stage {
        if repo.is_active {
            aicr_pull::stage(&self.pull, &self.effective)
        } else {
            Stage::Closed
        }
    }

    /// The same sighting, with a later state of its record.
    pub fn with_record(&self, record: Record) -> Self {
        Self {
            pull: self.pull.clone(),
            effective: self.effective.clone(),
            record,
        }
    }

    pub fn has_criteria(&self) -> bool {
        self.effective.enabled_criteria().next().is_some()
    }

    /// Whether `row` is still a record of what was seen.
    pub fn agrees_with(&self, row: &PullRow) -> bool {
        is_same_sighting(row, &self.record.row)
    }
}

fn is_same_sighting(a: &PullRow, b: &PullRow) -> bool {
    a.data == b.data && a.subject == b.subject
}

/// Asks for the merge bases to be checked, if any open pull request targets `branch`.
pub(crate) async fn note_branch_moved(db: &mut Db, repo_id: RepoId, branch: &str) -> Result<()> {
    if db.has_open_pull_into(repo_id, branch).await? {
        db.request_job(repo_id, &Task::Bases, Request::Look, now())
            .await?;
    }
    Ok(())
}

/// What is open at onboarding is reviewed at its next push, and not all at once at the newcomer's
/// cost. One that is known from an earlier onboarding may have outdated checks, so it is looked at.
pub(crate) async fn adopt_open_pulls(
    db: &mut Db,
    repo: &RepoRow,
    pulls: &[PullRequest],
) -> Result<()> {
    for pull in pulls {
        let subject = Subject::new(pull.head.clone(), Digest::UNKNOWN, Digest::UNKNOWN);
        if let Some(mut row) = News::new(repo, pull, subject)?.add(db).await? {
            row.is_left_alone = true;
            row.published_revision = row.revision;
            db.update_record(&row).await?;
        }
    }
    let known = Pulls::OfRepo(&repo.key);
    db.request_jobs(known, Request::Publish, now()).await?;
    Ok(())
}
