//! Carries a run's progress and results to a pull request, on any forge.

use std::collections::{BTreeSet, VecDeque};

use aicr_render::{Check, Memo, RunState, Style, checks, pending_check, status_comment};
use aicr_results::{CheckIdentifier, Effective, Review, Status};

use crate::plan::{self, Ours};
use crate::{Forge, ForgeError, PostedCheck, PullRequest, Result, Results, State, Write};

/// How many times in a row the forge may fail before we give up.
const ATTEMPTS: u32 = 6;

pub struct Publisher<'a> {
    pub forge: &'a dyn Forge,
    /// As it was when the run began.
    pub pull: &'a PullRequest,
    pub style: Style,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Published {
    Results,
    /// The head or the base has moved, so the results were not shown, and the old checks were ended.
    Superseded,
}

/// What the pull request should come to show.
enum Goal<'a> {
    Running(&'a Effective),
    Finished(Results<'a>),
    /// Whatever is pending ends as `error`.
    Stopped {
        cause: &'a str,
        state: RunState,
    },
}

impl Publisher<'_> {
    /// What the last run left in its summary comment.
    pub async fn memo(&self) -> Result<Option<Memo>> {
        if self.pull.state == State::Queued {
            return Ok(None);
        }
        Ok(self.our_comments(self.pull, false).await?.memo())
    }

    /// Sets the checks to pending. This is where a token that cannot write is found out.
    pub async fn begin(&self, effective: &Effective) -> Result<()> {
        self.reconcile(&Goal::Running(effective), self.pull).await
    }

    pub async fn finish(&self, results: Results<'_>) -> Result<Published> {
        let now = match self.pull.state {
            State::Queued => self.pull.clone(),
            _ => self.forge.pull(self.pull.number).await?,
        };
        if !now.is_same_change(self.pull) {
            return self.supersede().await.map(|()| Published::Superseded);
        }
        let review = self.shown(results.review);
        self.reconcile(
            &Goal::Finished(Results {
                review: &review,
                ..results
            }),
            &now,
        )
        .await
        .map(|()| Published::Results)
    }

    /// The writes that [`Publisher::finish`] would make.
    pub async fn preview(&self, results: Results<'_>) -> Result<Vec<Write>> {
        let review = self.shown(results.review);
        let goal = Goal::Finished(Results {
            review: &review,
            ..results
        });
        let (checks, comments) = (
            self.check_writes(&goal).await?,
            self.comment_writes(&goal, self.pull).await?,
        );
        Ok(checks.into_iter().chain(comments).collect())
    }

    /// Ends the checks of a run that will give no results.
    pub async fn stop(&self, cause: &str) -> Result<()> {
        self.reconcile(
            &Goal::Stopped {
                cause,
                state: RunState::Failed,
            },
            &self.with_unknown_comments(),
        )
        .await
    }

    pub async fn supersede(&self) -> Result<()> {
        let goal = Goal::Stopped {
            cause: "the pull request has moved on",
            state: RunState::Superseded,
        };
        self.reconcile(&goal, &self.with_unknown_comments()).await
    }

    /// Sets the status comment alone.
    pub async fn show_state(&self, state: RunState) -> Result<()> {
        let Some(comment) = status_comment(state, &self.style) else {
            return Ok(());
        };
        for write in self
            .our_comments(&self.with_unknown_comments(), false)
            .await?
            .show(&comment)
        {
            self.forge.write(self.pull, &write, None).await?;
        }
        Ok(())
    }

    /// The review as this repository's readers may see it.
    pub fn shown(&self, review: &Review) -> Review {
        if self.pull.is_public {
            review.clone().without_confidential_text()
        } else {
            review.clone()
        }
    }

    /// After a failure it looks again rather than repeat a write that may have gone through.
    async fn reconcile(&self, goal: &Goal<'_>, pull: &PullRequest) -> Result<()> {
        let (mut pull, mut failures, mut checks_are_done) = (pull.clone(), 0, false);
        loop {
            let mut written = 0;
            let attempt = async {
                if !checks_are_done {
                    self.apply(self.check_writes(goal).await?, &mut written)
                        .await?;
                    checks_are_done = true;
                }
                self.apply(self.comment_writes(goal, &pull).await?, &mut written)
                    .await
            };
            let result = attempt.await;
            failures = if written > 0 { 1 } else { failures + 1 };
            match result {
                // All that is left is the status comment, which is best effort.
                Err(_) if checks_are_done && !matches!(goal, Goal::Finished(_)) => return Ok(()),
                Err(ForgeError::Unavailable(_)) if failures < ATTEMPTS => {
                    tokio::time::sleep(aicr_http::backoff(failures - 1)).await
                }
                result => return result,
            }
            pull.may_have_comments = Default::default();
        }
    }

    async fn apply(&self, writes: Vec<Write>, written: &mut usize) -> Result<()> {
        let link = self.style.link.as_ref().map(ToString::to_string);
        let mut outcome = Ok(());
        let mut writes = VecDeque::from(writes);
        while let Some(write) = writes.pop_front() {
            match self.forge.write(self.pull, &write, link.as_deref()).await {
                Ok(()) => *written += 1,
                // One comment that the forge refuses sinks its whole review, and is not named.
                Err(ForgeError::Rejected(_)) if let Some([first, second]) = write.halves() => {
                    writes.push_front(second);
                    writes.push_front(first);
                }
                // Tried again, but the summary does not wait for them.
                Err(error @ ForgeError::Unavailable(_))
                    if matches!(write, Write::LineComments(_)) =>
                {
                    outcome = Err(error)
                }
                Err(error)
                    if is_essential(&write) || matches!(error, ForgeError::Unavailable(_)) =>
                {
                    return Err(error);
                }
                // The summary has every finding and suggestion.
                Err(_) => {}
            }
        }
        outcome
    }

    async fn check_writes(&self, goal: &Goal<'_>) -> Result<Vec<Write>> {
        let posted = self.forge.checks(&self.pull.head).await?;
        let wanted = match goal {
            Goal::Running(effective) => {
                let pending = effective
                    .enabled_criteria()
                    .map(|criterion| pending_check(criterion));
                let is_scarce = self
                    .forge
                    .writes_left()
                    .is_some_and(|left| left < 2 * effective.enabled_criteria().count() + 10);
                // Verdicts come first. One pending check still shows that a review runs, and that we may write.
                pending
                    .take(if is_scarce { 1 } else { usize::MAX })
                    .collect()
            }
            Goal::Finished(results) => {
                let mut wanted = checks(results.review, &self.style);
                // A branch rule waits for what fails as much as for what passes, and people do more.
                wanted.sort_by_key(|check| std::cmp::Reverse(check.status));
                let names: BTreeSet<_> = wanted
                    .iter()
                    .map(|check| check.identifier.as_str().to_ascii_lowercase())
                    .collect();
                let orphans = posted
                    .iter()
                    .filter(|check| !names.contains(&check.name.to_ascii_lowercase()));
                wanted.extend(ended(orphans, "this criterion was renamed or removed"));
                wanted
            }
            Goal::Stopped { cause, .. } => ended(posted.iter(), cause),
        };
        let mut rivals = BTreeSet::new();
        for number in posted
            .iter()
            .flat_map(plan::pulls_named_by)
            .filter(|number| *number != self.pull.number)
            .collect::<BTreeSet<_>>()
        {
            match self.forge.pull(number).await {
                Ok(other) => rivals.extend(
                    (other.state == State::Open && other.head == self.pull.head).then_some(number),
                ),
                Err(ForgeError::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(plan::checks(
            wanted,
            &posted,
            self.pull.number,
            &rivals,
            &self.style,
        ))
    }

    async fn comment_writes(&self, goal: &Goal<'_>, pull: &PullRequest) -> Result<Vec<Write>> {
        let (results, state) = match goal {
            Goal::Running(_) => (None, RunState::InProgress),
            Goal::Finished(results) => (Some(*results), RunState::Complete(results.review.risk)),
            Goal::Stopped { state, .. } => (None, *state),
        };
        let has_verdict = |results: Results<'_>| {
            results
                .review
                .criteria
                .iter()
                .any(|result| result.status != Status::Error)
        };
        let status = status_comment(
            if results.is_none_or(has_verdict) {
                state
            } else {
                RunState::Failed
            },
            &self.style,
        );
        if pull.state == State::Queued || (results.is_none() && status.is_none()) {
            return Ok(vec![]);
        }
        let ours = self.our_comments(pull, results.is_some()).await?;
        let comments = results
            .map(|results| plan::comments(results, pull, &ours, &self.style))
            .unwrap_or_default();
        Ok(comments
            .into_iter()
            .chain(status.iter().flat_map(|status| ours.show(status)))
            .collect())
    }

    async fn our_comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Ours> {
        let comments = self.forge.comments(pull, with_lines).await?;
        let own_login = if comments.is_empty() {
            String::new()
        } else {
            self.forge.own_login().await?
        };
        Ok(Ours::among(comments, &own_login))
    }

    fn with_unknown_comments(&self) -> PullRequest {
        PullRequest {
            may_have_comments: Default::default(),
            ..self.pull.clone()
        }
    }
}

/// Those of our checks that are pending, as errors.
fn ended<'a>(posted: impl Iterator<Item = &'a PostedCheck>, cause: &str) -> Vec<Check> {
    let ours = posted
        .filter(|check| check.status.is_none())
        .filter_map(|check| CheckIdentifier::try_from(check.name.clone()).ok());
    ours.map(|identifier| aicr_render::stopped_check(identifier, cause))
        .collect()
}

fn is_essential(write: &Write) -> bool {
    match write {
        Write::Check { .. } => true,
        Write::Comment(body) | Write::Edit(_, body) => aicr_render::Comment::parse(body)
            .is_some_and(|c| c.marker == aicr_render::Marker::Summary),
        _ => false,
    }
}
