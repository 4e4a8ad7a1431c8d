//! Which commits a backtest takes, and how long it took to make them.

use aicr_git::{Commit, Repo};
use aicr_insights::{DAY, Moment, iso_time};
use aicr_results::count;
use aicr_service::now;
use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;

use crate::output;

/// A clone whose newest commit is older than this may be behind.
const STALE_DAYS: i64 = 7;
/// This many commits before the first say when the period began, in case one has a wrong date.
const WITNESSES: usize = 5;

#[derive(clap::Args)]
pub struct Period {
    /// How many first-parent commits to review
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    last: u32,
    /// Review all since then instead: a while such as 30d or 6w, or a date
    #[arg(long, value_name = "WHEN", conflicts_with = "last")]
    since: Option<Moment>,
    /// The newest of them [default: HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
}

impl Period {
    /// The newest first.
    pub async fn commits(&self, repo: &Repo) -> Result<Vec<Commit>> {
        let head = repo.resolve(self.head.as_deref().unwrap_or("HEAD")).await?;
        let newest = repo.recent_commits(&head, self.last as usize).await?;
        if newest.is_empty() && repo.is_shallow() {
            bail!("this shallow clone has no parent to compare with; run `git fetch --unshallow`");
        }
        ensure!(
            !newest.is_empty(),
            "the first commit has no parent to compare it with, and there is no other"
        );
        let Some(start) = self.start()? else {
            return Ok(newest);
        };
        let commits = repo.commits_since(&head, start / 1_000).await?;
        let (Some(newest), Some(oldest)) = (commits.first(), commits.last()) else {
            bail!("no commit was made since {}", iso_time(start));
        };
        let age = (now() - 1_000 * newest.time) / DAY;
        if self.head.is_none() && age > STALE_DAYS {
            let age = count(age as usize, "day");
            output::note(&format!(
                "The newest commit is {age} old, and the period runs to today. \
                 If this clone is behind, pull first."
            ));
        }
        if repo.is_shallow() && time_before(repo, oldest).await? > start {
            output::note(
                "This shallow clone lacks the start of the period; run `git fetch --unshallow`.",
            );
        }
        Ok(commits)
    }

    /// A young repository or a shallow clone may have less history than was asked for.
    pub async fn days_of(&self, repo: &Repo, commits: &[Commit]) -> Result<f64> {
        let (Some(newest), Some(oldest)) = (commits.first(), commits.last()) else {
            return Ok(0.0);
        };
        let asked = self.start()?;
        let start = time_before(repo, oldest).await?.max(asked.unwrap_or(0));
        let runs_to_today = asked.is_some() && self.head.is_none();
        let end = if runs_to_today {
            now()
        } else {
            1_000 * newest.time
        };
        Ok((end - start).max(0) as f64 / DAY as f64)
    }

    /// In Unix milliseconds.
    fn start(&self) -> Result<Option<i64>> {
        let start = self.since.map(|since| since.start(now())).transpose();
        start.context("--since")
    }
}

/// When the work on `commit` can have begun, in Unix milliseconds.
async fn time_before(repo: &Repo, commit: &Commit) -> Result<i64> {
    let parent = repo.time_of(&commit.first_parent).await?;
    let earlier = repo.recent_commits(&commit.first_parent, WITNESSES).await?;
    Ok(1_000 * earlier.iter().map(|it| it.time).fold(parent, i64::max))
}
