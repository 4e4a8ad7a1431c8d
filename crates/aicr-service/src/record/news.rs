//! What a sighting of a pull request changes in its row.

use aicr_forge::{PullRequest, State};
use aicr_results::{CheckIdentifier, Subject};
use aicr_store::{Db, PullRow, PullState, RepoRow, SeenPull};

use super::stored::Record;
use crate::clock::now;
use crate::error::Result;

/// What the forge has just said of a pull request.
pub(super) struct News<'a> {
    pub repo: &'a RepoRow,
    pub pull: &'a PullRequest,
    subject: Subject,
    /// The names of the checks that are ours under its settings.
    pub check_names: Vec<CheckIdentifier>,
    /// The title and the whole pull request as they are stored. The description is not, and a
    /// credential in the title is masked.
    title: String,
    pub data: String,
}

impl<'a> News<'a> {
    pub fn new(repo: &'a RepoRow, pull: &'a PullRequest, subject: Subject) -> Result<Self> {
        let mut kept = pull.clone();
        kept.description.clear();
        kept.title = aicr_secrets::mask(&pull.title).into_owned();
        Ok(Self {
            repo,
            pull,
            subject,
            check_names: vec![],
            data: serde_json::to_string(&kept)?,
            title: kept.title,
        })
    }

    pub async fn add(&self, db: &mut Db) -> Result<Option<PullRow>> {
        let seen = self.seen();
        let Some(mut row) = db.add_pull(self.repo, &seen, &self.subject, now()).await? else {
            return Ok(None);
        };
        row.check_names.extend(self.check_names.iter().cloned());
        // A comment on one that was merged long ago is no reason to review it.
        let is_news = self.pull.was_merged_since(self.repo.merges_known_until);
        row.is_left_alone = self.pull.state == State::Merged && !is_news;
        db.update_record(&row).await?;
        Ok(Some(row))
    }

    pub async fn update(&self, db: &mut Db, record: &mut Record) -> Result<()> {
        let mut row = db
            .update_seen_pull(record.row.id, &self.seen(), now())
            .await?;
        row.subject = self.subject_after(record);
        row.check_names.extend(self.check_names.iter().cloned());
        // The checks of a draft may say that it is one, and a new pipeline has none yet.
        let old = record.pull()?;
        if old.is_draft != self.pull.is_draft || old.pipeline_id != self.pull.pipeline_id {
            row.revision += 1;
        }
        // A new pipeline may let the merge through, so it counts as much as a push.
        if self.pull.pipeline_id > old.pipeline_id && self.pull.state == State::Open {
            row.is_left_alone = false;
        }
        if self.has_moved_from(&record.row) {
            row.base_tip = None;
            row.is_left_alone = false;
        }
        // Reported results have put checks on it, and those must not outlive their subject.
        if record.view.has_history && row.subject != record.row.subject {
            row.is_left_alone = false;
        }
        record.replace_row(db, row).await
    }

    pub fn subject_after(&self, record: &Record) -> Subject {
        let old = &record.row.subject;
        let mut subject = self.subject.clone();
        if self.has_moved_from(&record.row) {
            return subject;
        }
        // Once it is no longer open, it keeps the results that it had.
        if self.pull.state != State::Open || !self.repo.is_active {
            return old.clone();
        }
        subject.merge_base.clone_from(&old.merge_base);
        subject.is_trusted |= record.view.is_vouched;
        subject
    }

    fn has_moved_from(&self, row: &PullRow) -> bool {
        self.pull.head != row.subject.head || self.pull.target_branch != row.target_branch
    }

    fn seen(&self) -> SeenPull<'_> {
        SeenPull {
            number: self.pull.number,
            state: match self.pull.state {
                State::Open => PullState::Open,
                State::Merged => PullState::Merged,
                State::Closed | State::Queued => PullState::Closed,
            },
            title: &self.title,
            author_id: self.pull.author_id,
            source_branch: &self.pull.source_branch,
            target_branch: &self.pull.target_branch,
            data: &self.data,
        }
    }
}
