//! One review of a pull request, from its earlier record to its published results.

use aicr_agent::Standing;
use aicr_forge::ForgeError;
use aicr_pull::{Remembered, Suggestions};
use aicr_render::{Memo, plan::Extras};
use aicr_results::{CommitSha, Fact, Reviewed, View};
use anyhow::{Context, Result};

use super::outdated::memo_of;
use super::prepared::Prepared;
use super::publish::{self, Leftovers, Movement, Results};
use crate::commands::review;
use crate::config::variable;
use crate::{Exit, output};

pub struct Round<'a> {
    pub args: &'a review::Args,
    pub prepared: &'a Prepared<'a>,
    pub may_start_over: bool,
}

pub enum Ended {
    Finished(Exit),
    /// The pull request has changed, but not its head, and the checks are still pending.
    StartOver,
}

impl Round<'_> {
    pub async fn run(&self, leftovers: &mut Option<Leftovers>) -> Result<Ended> {
        let prepared = self.prepared;
        let memo = self.memo().await?;
        let earlier = self.earlier(memo.as_ref()).await?;
        let earlier_head = earlier.facts.iter().find_map(Fact::head).cloned();
        let mut facts = earlier.facts;
        facts.push(Fact::Began {
            subject: prepared.subject.clone(),
            is_afresh: false,
        });
        let view = View::new(&prepared.subject, &facts);

        let may_write = self.begin(&view, earlier_head.as_ref(), leftovers).await?;
        let results = self
            .review(&view, &earlier.standing, earlier_head, memo)
            .await;
        if may_write {
            return self.finish(&results).await;
        }
        self.print(&results)?;
        let review = results.reviewed.review();
        if self.args.publishing.dry_run {
            let writes = publish::preview(prepared, &results).await?;
            self.args.print_writes(&writes)?;
            return Ok(Ended::Finished(Exit::Passed));
        }
        output::actions::annotations(&review.for_readers(self.is_log_public()))?;
        Ok(Ended::Finished(self.args.exit(review)))
    }

    async fn memo(&self) -> Result<Option<Memo>, ForgeError> {
        if self.prepared.is_queued() {
            return Ok(None);
        }
        memo_of(self.prepared.forge, &self.prepared.pull).await
    }

    /// A job may have no cache, and a run that could not publish leaves no memo, so both are read.
    async fn earlier(&self, memo: Option<&Memo>) -> Result<Remembered> {
        let mut standing = self.args.spending.standing(&self.name()).await?;
        let mut facts = vec![];
        if let Some(memo) = memo {
            let remembered = Remembered::from_memo(memo).context(
                "the findings kept in the summary comment cannot be read; delete it to start afresh",
            )?;
            standing.extend(remembered.standing);
            facts = remembered.facts;
        }
        Ok(Remembered { facts, standing })
    }

    /// Its name in the cache. A merge-queue commit has no address.
    fn name(&self) -> String {
        let pull = &self.prepared.pull;
        if self.prepared.is_queued() {
            pull.head.to_string()
        } else {
            pull.url.clone()
        }
    }

    /// False on a dry run, or if the token cannot write and there is a job summary to write to.
    async fn begin(
        &self,
        view: &View,
        earlier_head: Option<&CommitSha>,
        leftovers: &mut Option<Leftovers>,
    ) -> Result<bool> {
        if self.args.publishing.dry_run {
            return Ok(false);
        }
        *leftovers = Some(Leftovers::of(self.prepared));
        let begun = publish::begin(self.prepared, view).await;
        if let Err(ForgeError::Denied(_) | ForgeError::NotFound(_)) = begun {
            *leftovers = None;
            if variable("GITHUB_STEP_SUMMARY").is_some() {
                output::note(
                    "This token cannot write, so the results go to the job summary and \
                     annotations.",
                );
                return Ok(false);
            }
        }
        begun.context(
            "could not set the checks, so nothing was spent; `--dry-run` needs no right to write",
        )?;
        publish::warn_of_rewrite(self.prepared, earlier_head).await?;
        Ok(true)
    }

    async fn review(
        &self,
        view: &View,
        earlier: &Standing,
        left: Option<CommitSha>,
        earlier_memo: Option<Memo>,
    ) -> Results {
        let Prepared {
            forge,
            pull,
            read,
            effective,
            subject,
            reader,
            wiring,
            ..
        } = self.prepared;
        let change = &read.change;
        let judge = async |options: aicr_agent::Options<'_>| {
            aicr_pull::review(*forge, pull, subject, change, effective, options, earlier).await
        };
        let (review, mut standing) = self.args.with_options(wiring, judge).await;
        let spending = &self.args.spending;
        spending.keep_standing(&self.name(), &standing).await;
        if pull.is_public {
            standing.withhold_confidential_text();
        }

        let trail = &view.trail;
        let moves =
            aicr_pull::follow(*forge, pull, &reader.mirror, &read.repo, trail, &review).await;
        let reviewed = Reviewed::new(subject.clone(), review, trail, &moves);
        let mut suggestions = Suggestions::default();
        if self.args.publishing.apply_suggestions {
            suggestions = Suggestions::new(reviewed.review(), pull, read.labels.clone());
        }
        let extras = Extras {
            is_public: pull.is_public,
            commentable: aicr_pull::commentable(reviewed.review(), &change.files),
            labels: suggestions.labels,
            reviewers: suggestions.reviewers,
            memo: None,
        };
        Results {
            view: View::new(subject, &[reviewed.clone().into()]),
            reviewed,
            standing,
            extras,
            left_head: left.filter(|head| *head != pull.head),
            earlier_memo,
        }
    }

    async fn finish(&self, results: &Results) -> Result<Ended> {
        let published = publish::finish(self.prepared, results, self.may_start_over).await;
        if let Ok(Movement::SameHead) = published
            && self.may_start_over
        {
            output::note(
                "The pull request or its results changed meanwhile, so it is reviewed again.",
            );
            return Ok(Ended::StartOver);
        }
        self.print(results)?;
        let cause = "could not publish the results; the same command finishes the job";
        if published.context(cause)? == Movement::None {
            output::note(&format!("Published on {}", self.name()));
        } else {
            output::note(
                "The pull request moved on during the review, so these results were not published.",
            );
        }
        Ok(Ended::Finished(Exit::Passed))
    }

    fn print(&self, results: &Results) -> Result<()> {
        let review = results.reviewed.review();
        let change = &self.prepared.read.change;
        self.args
            .print(&review.for_readers(self.is_log_public()), change)?;
        output::actions::job_summary(&review.for_readers(self.prepared.pull.is_public))
    }

    /// The log of a public repository's job is public too.
    fn is_log_public(&self) -> bool {
        self.prepared.pull.is_public && variable("CI").is_some()
    }
}
