//! One review of a pull request, from its earlier record to its published results.

use aicr_agent::Standing;
use aicr_forge::ForgeError;
use aicr_pull::Suggestions;
use aicr_results::{Fact, Review, Reviewed, Stage, View};
use anyhow::{Context, Result, ensure};

use super::movement::Movement;
use super::prepared::Prepared;
use super::publish::{self, Leftovers};
use super::results::Results;
use super::target::Cause;
use crate::commands::review;
use crate::config::variable;
use crate::{Exit, output};

pub struct Round<'a> {
    pub args: &'a review::Args,
    pub prepared: &'a Prepared<'a>,
    pub cause: Cause,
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
        if !self.args.publishing.dry_run {
            if self.is_settled() {
                return self.leave_closed().await;
            }
            let view = View::new(&prepared.subject, &prepared.earlier.facts);
            if view.is_held_as_draft(prepared.stage) && !prepared.asks_for_rerun() {
                return self.hold_draft(&view).await;
            }
            if let Some(results) = self.last_results() {
                return self.finish(results).await;
            }
        }
        self.review_and_publish(leftovers).await
    }

    /// A merged pull request keeps the verdicts of its head and target, whatever else has changed.
    fn is_settled(&self) -> bool {
        let Prepared {
            subject,
            earlier,
            pull,
            ..
        } = self.prepared;
        let has_same_target = earlier
            .target
            .as_ref()
            .is_none_or(|it| *it == pull.target_branch);
        let reviewed = earlier
            .subject()
            .filter(|it| it.head == subject.head && has_same_target);
        let view = View::new(reviewed.unwrap_or(subject), &earlier.facts);
        view.is_settled(self.prepared.stage)
    }

    async fn leave_closed(&self) -> Result<Ended> {
        let prepared = self.prepared;
        let was_in_vain = prepared.unanswered.is_empty() && self.cause == Cause::Address;
        ensure!(
            prepared.stage == Stage::Merged || !was_in_vain,
            "this pull request is closed; `--dry-run` reviews it without publishing"
        );
        publish::refuse_commands(self.args, prepared, Stage::Closed).await?;
        output::note("This pull request is closed, and no review is due.");
        if prepared.stage == Stage::Merged {
            return Ok(Ended::Finished(Exit::Passed));
        }
        self.end_with(Exit::NoVerdict).await
    }

    async fn hold_draft(&self, view: &View) -> Result<Ended> {
        match publish::hold(self.prepared, view).await {
            Err(error) if error.downcast_ref().is_some_and(is_for_job_summary) => {}
            held => {
                held?;
                publish::refuse_commands(self.args, self.prepared, Stage::Draft).await?;
            }
        }
        output::note("This pull request is a draft, so it is not reviewed yet.");
        self.end_with(Exit::NoVerdict).await
    }

    /// Those of the last run, if they still hold and this one is only for the comments.
    fn last_results(&self) -> Option<Results> {
        let prepared = self.prepared;
        let earlier = &prepared.earlier;
        let is_for_comments = self.cause == Cause::Comment || !prepared.unanswered.is_empty();
        let is_current = earlier.is_whole() && earlier.subject() == Some(&prepared.subject);
        if !is_for_comments || !is_current || prepared.asks_for_rerun() {
            return None;
        }
        let reviewed = Fact::newest_review(&earlier.facts)?.clone();
        Some(Results {
            is_reused: true,
            ..Results::new(reviewed, earlier.standing.clone(), earlier)
        })
    }

    async fn review_and_publish(&self, leftovers: &mut Option<Leftovers>) -> Result<Ended> {
        let prepared = self.prepared;
        // A job may have no cache, and a run that could not publish leaves no memo, so both are read.
        let mut standing = self.args.spending.standing(&self.name()).await?;
        standing.extend(prepared.earlier.standing.clone());
        let mut facts = prepared.earlier.facts.clone();
        facts.push(Fact::Began {
            subject: prepared.subject.clone(),
            is_afresh: false,
        });
        let view = View::new(&prepared.subject, &facts);

        let may_write = self.begin(&view, leftovers).await?;
        let results = self.review(&view, &standing).await;
        if may_write {
            return self.finish(results).await;
        }
        let review = self.print(&results)?;
        if self.args.publishing.dry_run {
            let writes = publish::preview(prepared, &results).await?;
            self.args.print_writes(&writes)?;
            return Ok(Ended::Finished(Exit::Passed));
        }
        output::actions::annotations(&review.for_readers(self.is_log_public()))?;
        Ok(Ended::Finished(self.args.exit(&review)))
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
    async fn begin(&self, view: &View, leftovers: &mut Option<Leftovers>) -> Result<bool> {
        if self.args.publishing.dry_run {
            return Ok(false);
        }
        *leftovers = Some(Leftovers::of(self.prepared));
        let begun = publish::begin(self.prepared, view).await;
        if let Err(error @ (ForgeError::Denied(_) | ForgeError::NotFound(_))) = &begun {
            *leftovers = None;
            if is_for_job_summary(error) {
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
        publish::warn_of_rewrite(self.prepared).await?;
        Ok(true)
    }

    async fn review(&self, view: &View, earlier: &Standing) -> Results {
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
        let (review, standing) = self.args.with_options(wiring, judge).await;
        let spending = &self.args.spending;
        spending.keep_standing(&self.name(), &standing).await;

        let trail = &view.trail;
        let moves =
            aicr_pull::follow(*forge, pull, &reader.mirror, &read.repo, trail, &review).await;
        let reviewed = Reviewed::new(subject.clone(), review, trail, &moves);
        let reviewed = aicr_pull::with_sites(reviewed, change).await;
        let mut results = Results::new(reviewed, standing, &self.prepared.earlier);
        if self.args.publishing.apply_suggestions {
            let review = results.reviewed.review();
            results.suggestions = Suggestions::new(review, pull, read.labels.clone());
        }
        results
    }

    async fn finish(&self, mut results: Results) -> Result<Ended> {
        let may_start_over = self.may_start_over;
        let published =
            publish::finish(self.args, self.prepared, &mut results, may_start_over).await;
        if let Ok(Movement::SameHead) = published
            && self.may_start_over
        {
            output::note(
                "The pull request or its results changed meanwhile, so it is reviewed again.",
            );
            return Ok(Ended::StartOver);
        }
        let review = self.print(&results)?;
        let cause = "could not publish the results; the same command finishes the job";
        if published.context(cause)? != Movement::None {
            output::note(
                "The pull request moved on during the review, so these results were not published.",
            );
            return self.end_with(Exit::NoVerdict).await;
        }
        output::note(&format!("Published on {}", self.name()));
        self.end_with(self.args.exit(&review)).await
    }

    /// Where the checks surely carry the verdict, the job itself succeeds.
    async fn end_with(&self, verdict: Exit) -> Result<Ended> {
        let Prepared { forge, pull, .. } = self.prepared;
        let has_checks = forge.has_place_for_checks(&pull.head).await?;
        if !has_checks {
            output::note("It has no pipeline for the checks, so none were set.");
        }
        let is_carried = has_checks && self.cause != Cause::Pipeline;
        Ok(Ended::Finished(if is_carried || self.args.exit_zero {
            Exit::Passed
        } else {
            verdict
        }))
    }

    /// Gives the review that it has printed, which has people's decisions applied.
    fn print(&self, results: &Results) -> Result<Review> {
        let review = results.view().results.context("there are no results")?;
        let change = &self.prepared.read.change;
        self.args
            .print(&review.for_readers(self.is_log_public()), change)?;
        output::actions::job_summary(&review.for_readers(self.prepared.pull.is_public))?;
        Ok(review)
    }

    /// The log of a public repository's job is public too.
    fn is_log_public(&self) -> bool {
        self.prepared.pull.is_public && variable("CI").is_some()
    }
}

/// Whether the token cannot write, in a job that has a summary to write to instead.
fn is_for_job_summary(error: &ForgeError) -> bool {
    matches!(error, ForgeError::Denied(_) | ForgeError::NotFound(_))
        && variable("GITHUB_STEP_SUMMARY").is_some()
}
