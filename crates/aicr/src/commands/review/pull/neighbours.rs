//! The repository's other open pull requests, which may share a commit with this one or be stacked
//! on it. What holds for each is read from the memo that its own last run left.

use aicr_forge::{Checks, PullRequest};
use aicr_render::{Check, IN_PROGRESS, OpenPull, Style, commit_checks};
use aicr_results::{CommitSha, Effective, Stage, View};
use anyhow::Result;

use super::memo::remembered_of;
use super::outdated::{is_as_reviewed, is_stacked_on};
use super::overall::hold_back_overall;
use super::prepared::Prepared;

/// We cannot tell whether a job is at work on another pull request.
const WAITING: &str = "Not reviewed as it is now; run its review";

/// Other runs that write on a commit at the same time stop soon, so this is plenty.
const MAX_CORRECTIONS: usize = 4;

pub struct Neighbours<'a> {
    prepared: &'a Prepared<'a>,
    open: Vec<PullRequest>,
}

struct Neighbour {
    number: u64,
    view: View,
    effective: Effective,
    stage: Stage,
}

impl<'a> Neighbours<'a> {
    pub async fn list(prepared: &'a Prepared<'a>) -> Result<Self> {
        let mut open = prepared.forge.open_pulls().await?;
        open.retain(|other| other.number != prepared.pull.number);
        // Their own jobs may be writing their first memos just now.
        open.iter_mut().for_each(PullRequest::forget_comment_counts);
        Ok(Self { prepared, open })
    }

    pub fn none(prepared: &'a Prepared<'a>) -> Self {
        Self {
            prepared,
            open: vec![],
        }
    }

    pub fn are_on(&self, commit: &CommitSha) -> bool {
        self.open.iter().any(|other| other.head == *commit)
    }

    /// The checks that `commit` should show. `own` is our view, if our head is that commit.
    pub async fn checks(&self, commit: &CommitSha, own: Option<&View>) -> Result<Vec<Check>> {
        let mut others = vec![];
        for other in self.open.iter().filter(|other| other.head == *commit) {
            others.push(self.read(other).await?);
        }
        let mut pulls = Vec::from_iter(own.map(|view| own_pull(self.prepared, view)));
        for other in &others {
            pulls.push(OpenPull {
                number: Some(other.number),
                view: &other.view,
                effective: &other.effective,
                stage: other.stage,
                // Its own link is not known here.
                style: Style::new(self.prepared.style.forge),
                is_public: self.prepared.pull.is_public,
                waiting_text: WAITING,
            });
        }
        let mut checks = commit_checks(&pulls, &self.prepared.earlier_checks());
        hold_back_overall(self.prepared, commit, &mut checks).await?;
        Ok(checks)
    }

    /// Sets the checks of `commit`, and says whether that took any write.
    pub async fn show(&self, commit: &CommitSha, own: Option<&View>, cause: &str) -> Result<bool> {
        let checks = Checks {
            commit,
            wanted: self.checks(commit, own).await?,
            cause: Some(cause),
        };
        Ok(self.prepared.publisher().show_checks(&checks).await? > 0)
    }

    /// Runs cannot take turns on a commit, and one may write what it read before another's results
    /// came. So whoever has written looks again, until there is nothing to correct.
    pub async fn settle(&self, commit: &CommitSha, own: Option<&View>, cause: &str) -> Result<()> {
        for _ in 0..MAX_CORRECTIONS {
            if !self.show(commit, own, cause).await? {
                break;
            }
        }
        Ok(())
    }

    /// Sets the checks to pending on each pull request into our branch whose review may no longer
    /// hold, since no event tells its own job that its merge base has moved.
    pub async fn hold_back_stacked(&self) -> Result<()> {
        let own = &self.prepared.pull;
        for other in self.open.iter().filter(|other| is_stacked_on(other, own)) {
            // Those on our own commit are seen to with its checks.
            if other.head != own.head && !is_as_reviewed(self.prepared.reader, other).await? {
                let cause = "its base has moved; run the review again";
                self.settle(&other.head, None, cause).await?;
            }
        }
        Ok(())
    }

    async fn read(&self, other: &PullRequest) -> Result<Neighbour> {
        let reader = self.prepared.reader;
        let remembered = remembered_of(reader.forge, other).await?;
        // Where it cannot be reviewed, its subject lacks a merge base and so matches no review.
        let mut subject = aicr_pull::subject(other, &self.prepared.effective);
        let mut effective = self.prepared.effective.clone();
        if let Some(fetched) = reader.fetch_if_related(other).await? {
            let merge_base = fetched.base.merge_base.clone();
            if let Ok(its_own) = reader.effective(fetched).await {
                subject.merge_base = Some(merge_base);
                subject.settings = aicr_pull::settings_digest(&its_own);
                effective = its_own;
            }
        }
        // Whether to trust its author is its own job's affair.
        subject.is_trusted = remembered.subject().is_none_or(|it| it.is_trusted);
        Ok(Neighbour {
            number: other.number,
            view: View::new(&subject, &remembered.facts),
            stage: aicr_pull::stage(other, &effective),
            effective,
        })
    }
}

/// The checks of our pull request, as if no other had its commit.
pub fn own_checks(prepared: &Prepared<'_>, view: &View) -> Vec<Check> {
    commit_checks(&[own_pull(prepared, view)], &prepared.earlier_checks())
}

fn own_pull<'a>(prepared: &'a Prepared<'_>, view: &'a View) -> OpenPull<'a> {
    let pull = &prepared.pull;
    OpenPull {
        number: (pull.number > 0).then_some(pull.number),
        view,
        effective: &prepared.effective,
        stage: prepared.stage,
        style: prepared.style.clone(),
        is_public: pull.is_public,
        waiting_text: IN_PROGRESS,
    }
}
