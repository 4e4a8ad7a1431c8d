//! `aicr backtest`.

mod report;

use aicr_agent::{Budget, Change, DraftCriterion, Options};
use aicr_git::{Commit, Repo};
use aicr_inherit::Effective;
use aicr_results::{Review, count};
use anyhow::{Context, Result, ensure};
use clap::value_parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use crate::Exit;
use crate::config::{Spending, wire};
use crate::output::{self, Bar, Format, thousands};
use crate::settings::{self, Place};

const ESTIMATES_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// How many first-parent commits to review
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    last: u32,
    /// The newest of them
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    #[command(flatten)]
    settings: settings::Args,
    /// Try only a draft criterion with this description
    #[arg(long, value_name = "TEXT", group = "draft")]
    criterion: Option<String>,
    /// Try only a draft criterion with this regular expression
    #[arg(long, value_name = "REGEX", group = "draft")]
    pattern: Option<String>,
    /// A gitignore-style pattern for the draft's files; repeat it for each
    #[arg(long, value_name = "GLOB", requires = "draft")]
    paths: Vec<String>,
    /// Print the estimate and stop
    #[arg(long)]
    estimate: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await?;
    let effective = args.effective(&repo).await?;
    let commits = args.commits(&repo).await?;

    let estimate = estimate_tokens(&repo, &commits, &effective).await?;
    let limit = args
        .spending
        .budget
        .unwrap_or(Budget::default_limit(estimate));
    let plan = format!(
        "{}: about {} tokens, more where the model looks things up, \
         and less where judgements are stored. The budget is {}.",
        count(commits.len(), "commit"),
        thousands(estimate),
        thousands(limit)
    );
    if args.estimate {
        let json = json!({"estimated_tokens": estimate, "reviews": []});
        match args.format {
            Format::Text => output::print(&plan)?,
            Format::Json => output::print_json(&json)?,
        }
        return Ok(Exit::Passed);
    }
    output::note(&plan);

    let budget = Budget::new(limit);
    let reviews = args
        .review_until_stopped(&repo, &commits, &effective, &budget)
        .await?;
    let tallies = report::tally(&effective, &reviews);
    match args.format {
        Format::Text => output::print(&report::describe(&commits, &reviews, &tallies))?,
        Format::Json => output::print_json(&json!({
            "estimated_tokens": estimate,
            "criteria": tallies,
            "reviews": reviews,
        }))?,
    }

    if reviews.len() < commits.len() {
        output::note(
            "Interrupted. The same command goes on from here, and pays only for what is left.",
        );
        Ok(Exit::Interrupted)
    } else if tallies.iter().any(|tally| tally.no_verdict > 0) {
        Ok(Exit::NoVerdict)
    } else {
        Ok(Exit::Passed)
    }
}

impl Args {
    /// A draft replaces the criteria, and keeps the scope's model, prompt and MCP servers.
    async fn effective(&self, repo: &Repo) -> Result<Effective> {
        let loaded = self.settings.load(&Place::of_checkout(Some(repo))).await?;
        let description = match (&self.criterion, &self.pattern) {
            (Some(description), _) => description,
            (None, Some(_)) => "This line matches the pattern.",
            (None, None) => return loaded.effective(),
        };
        let draft = DraftCriterion {
            title: "Draft",
            description,
            paths: &self.paths,
            pattern: self.pattern.as_deref(),
            fail_at: None,
        };
        draft
            .alone_in(loaded.resolve())
            .context("the draft is not valid")
    }

    async fn commits(&self, repo: &Repo) -> Result<Vec<Commit>> {
        let head = repo.resolve(&self.head).await?;
        let commits = repo.recent_commits(&head, self.last as usize).await?;
        ensure!(
            !commits.is_empty(),
            "no commit here has a parent to compare it with; \
             a shallow clone needs `git fetch --unshallow`"
        );
        Ok(commits)
    }

    /// The reviews in the order of `commits`; after an interruption, only the first of them.
    async fn review_until_stopped(
        &self,
        repo: &Repo,
        commits: &[Commit],
        effective: &Effective,
        budget: &Budget,
    ) -> Result<Vec<Review>> {
        let wiring = wire(effective)?;
        let cache = self.spending.cache();
        let options = Options {
            cache: cache.as_ref(),
            budget: Some(budget),
            ..Options::new(wiring.connectors())
        };
        let review = async |commit| {
            let change = change(repo, commit).await?;
            anyhow::Ok(aicr_agent::review(&change, effective, &options).await)
        };
        let running = stream::iter(commits)
            .map(review)
            .buffered(wiring.reviews_at_once())
            .take_until(crate::stop_signal());
        let mut running = std::pin::pin!(running);

        let bar = Bar::new("Reviewing");
        bar.show(0, commits.len());
        let mut reviews = vec![];
        while let Some(review) = running.try_next().await? {
            reviews.push(review);
            bar.show(reviews.len(), commits.len());
        }
        Ok(reviews)
    }
}

async fn estimate_tokens(repo: &Repo, commits: &[Commit], effective: &Effective) -> Result<u64> {
    let estimate = async |commit| {
        let change = change(repo, commit).await?;
        anyhow::Ok(aicr_agent::estimate_tokens(&change, effective).await)
    };
    let estimates: Vec<u64> = stream::iter(commits)
        .map(estimate)
        .buffered(ESTIMATES_AT_ONCE)
        .try_collect()
        .await?;
    Ok(estimates.iter().sum())
}

async fn change(repo: &Repo, commit: &Commit) -> Result<Change> {
    Change::of_commit(repo, commit)
        .await
        .with_context(|| format!("in commit {}", commit.sha.short()))
}
