//! Carries out the planner's writes on any forge, and plans again after an outage.

use std::collections::VecDeque;

use aicr_render::plan::{Answer, LineComment, OurComments, Write, answer_writes, check_writes};
use aicr_render::{Check, Comment, Marker, RunState, Style, status_comment};
use aicr_results::CommitSha;

use crate::{Comments, Forge, ForgeError, PullRequest, Result};

/// How many times in a row the forge may fail before we give up.
const ATTEMPTS: u32 = 6;

/// Publishes on one pull request.
#[derive(Clone, Copy)]
pub struct Publisher<'a> {
    pub forge: &'a dyn Forge,
    pub pull: &'a PullRequest,
}

/// The checks that a commit should show.
pub struct Checks<'a> {
    pub commit: &'a CommitSha,
    pub wanted: Vec<Check>,
    /// Why any other check of ours that is still pending ends as an error. `None` leaves them.
    pub cause: Option<&'a str>,
}

/// Counts failures since the last write that went through.
#[derive(Default)]
struct Patience {
    failures: u32,
    written: usize,
}

impl Publisher<'_> {
    /// Gives the number of writes that it took.
    pub async fn show_checks(&self, checks: &Checks<'_>) -> Result<usize> {
        let mut on_commit = self.pull.clone();
        on_commit.head = checks.commit.clone();
        let mut patience = Patience::default();
        loop {
            let attempt = async {
                let writes = self.check_writes(checks).await?;
                apply(self.forge, &on_commit, writes, &mut patience).await
            };
            match attempt.await {
                Ok(()) => return Ok(patience.written),
                Err(error) => patience.wait_out(error).await?,
            }
        }
    }

    /// The writes that [`Publisher::show_checks`] would make.
    pub async fn check_writes(&self, checks: &Checks<'_>) -> Result<Vec<Write>> {
        let posted = self.forge.checks(checks.commit).await?;
        let wanted = checks.wanted.clone();
        let writes_left = self.forge.writes_left();
        Ok(check_writes(wanted, &posted, checks.cause, writes_left))
    }

    /// Makes the writes that `plan` gives for our comments as they are.
    pub async fn show_comments(
        &self,
        needed: Comments,
        plan: impl Fn(&OurComments) -> Vec<Write>,
    ) -> Result<()> {
        self.write_comments(needed, None, plan).await
    }

    /// The same, for a caller that has just read `ours`, with all those on lines.
    pub async fn show_comments_after(
        &self,
        ours: OurComments,
        plan: impl Fn(&OurComments) -> Vec<Write>,
    ) -> Result<()> {
        self.write_comments(Comments::All, Some(ours), plan).await
    }

    async fn write_comments(
        &self,
        needed: Comments,
        mut known: Option<OurComments>,
        plan: impl Fn(&OurComments) -> Vec<Write>,
    ) -> Result<()> {
        let mut pull = self.pull.clone();
        let mut patience = Patience::default();
        loop {
            let attempt = async {
                let ours = match known.take() {
                    Some(ours) => ours,
                    None => our_comments(self.forge, &pull, needed).await?,
                };
                apply(self.forge, &pull, plan(&ours), &mut patience).await
            };
            match attempt.await {
                Ok(()) => return Ok(()),
                Err(error) => patience.wait_out(error).await?,
            }
            pull.forget_comment_counts();
        }
    }

    /// Posts those of `answers` that are not among `ours`, which has all comments on lines.
    pub async fn show_answers(&self, answers: &[Answer], ours: OurComments) -> Result<()> {
        let plan = |ours: &OurComments| answer_writes(answers, ours);
        self.show_comments_after(ours, plan).await
    }

    /// Sets the status comment alone, if there is a page for it to link to.
    pub async fn show_status(&self, state: RunState, style: &Style) -> Result<()> {
        let Some(status) = status_comment(state, style) else {
            return Ok(());
        };
        let plan = |ours: &OurComments| ours.writes_to_show(&status);
        self.show_comments(Comments::InConversation, plan).await
    }

    pub async fn our_comments(&self, needed: Comments) -> Result<OurComments> {
        our_comments(self.forge, self.pull, needed).await
    }
}

impl Patience {
    /// Waits before the next attempt, or gives the error back. That attempt looks again rather
    /// than repeat a write that may have gone through.
    async fn wait_out(&mut self, error: ForgeError) -> Result<()> {
        self.failures += 1;
        if !matches!(error, ForgeError::Unavailable(_)) || self.failures >= ATTEMPTS {
            return Err(error);
        }
        tokio::time::sleep(aicr_http::backoff(self.failures - 1)).await;
        Ok(())
    }
}

async fn our_comments(
    forge: &dyn Forge,
    pull: &PullRequest,
    needed: Comments,
) -> Result<OurComments> {
    let comments = forge.comments(pull, needed).await?;
    if comments.is_empty() {
        return Ok(OurComments::default());
    }
    Ok(OurComments::among(comments, &forge.own_login().await?))
}

async fn apply(
    forge: &dyn Forge,
    pull: &PullRequest,
    writes: Vec<Write>,
    patience: &mut Patience,
) -> Result<()> {
    let mut outcome = Ok(());
    let mut writes = VecDeque::from(writes);
    while let Some(write) = writes.pop_front() {
        match (forge.write(pull, &write).await, write) {
            (Ok(()), _) => {
                patience.written += 1;
                patience.failures = 0;
            }
            // One comment that the forge refuses sinks its whole review, and is not named.
            (Err(ForgeError::Rejected(_)), Write::LineComments(all)) if all.len() > 1 => {
                let [first, second] = halves(all);
                writes.push_front(second);
                writes.push_front(first);
            }
            // They are tried again, but the other writes do not wait for them.
            (Err(error @ ForgeError::Unavailable(_)), Write::LineComments(_)) => {
                outcome = Err(error)
            }
            (Err(error @ ForgeError::Unavailable(_)), _) => return Err(error),
            (Err(error), write) if is_essential(&write) => return Err(error),
            // The summary has every finding and suggestion.
            (Err(_), _) => {}
        }
    }
    outcome
}

/// Sorted first, since a forge that refuses one comment usually refuses all on that file.
fn halves(mut comments: Vec<LineComment>) -> [Write; 2] {
    comments.sort_by(|a, b| a.path.cmp(&b.path));
    let second = comments.split_off(comments.len() / 2);
    [comments, second].map(Write::LineComments)
}

fn is_essential(write: &Write) -> bool {
    match write {
        Write::Check { .. } => true,
        Write::Comment(body) | Write::Edit(_, body) => {
            Comment::parse(body).is_some_and(|comment| comment.marker == Marker::Summary)
        }
        _ => false,
    }
}
