//! `aicr backtest`.

mod estimate;
mod period;
mod report;

use aicr_agent::{Budget, Change, DraftCriterion, Options};
use aicr_git::{Commit, Repo};
use aicr_inherit::Effective;
use aicr_results::Review;
use anyhow::{Context, Result};
use clap::value_parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use self::estimate::{Estimate, Tariff};
use self::period::Period;
use crate::Exit;
use crate::config::{Spending, wire};
use crate::output::{self, Bar, Format, thousands};
use crate::settings;

const ESTIMATES_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    period: Period,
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
    /// Forecast what this backtest and a month of such changes cost, and stop
    #[arg(long)]
    estimate: bool,
    /// For the forecast, how many pushes of each change are reviewed
    #[arg(long, value_name = "N", default_value_t = 3, requires = "estimate")]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000))]
    pushes: u32,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await?;
    let effective = args.effective(&repo).await?;
    let commits = args.period.commits(&repo).await?;

    let estimate = args.forecast(&repo, &commits, &effective).await?;
    if args.estimate {
        match args.format {
            Format::Text => output::print(&estimate.describe())?,
            Format::Json => output::print_json(&estimate.to_json())?,
        }
        return Ok(Exit::Passed);
    }
    let default_limit = Budget::default_limit(estimate.first_prompts());
    let limit = args.spending.budget.unwrap_or(default_limit);
    output::note(&format!(
        "{} It is less where judgements are stored. The budget is {} tokens.",
        estimate.headline(),
        thousands(limit)
    ));

    let budget = Budget::new(limit);
    let reviews = args
        .review_until_stopped(&repo, &commits, &effective, &budget)
        .await?;
    let tallies = report::tally(&effective, &reviews);
    match args.format {
        Format::Text => output::print(&report::describe(&commits, &reviews, &tallies))?,
        Format::Json => output::print_json(&json!({
            "estimated_tokens": estimate.backtest().total(),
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
        let loaded = self.settings.load_and_note(Some(repo)).await?;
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

    async fn forecast<'a>(
        &self,
        repo: &Repo,
        commits: &'a [Commit],
        effective: &Effective,
    ) -> Result<Estimate<'a>> {
        let wiring = wire(effective)?;
        let cache = self.spending.cache();
        let options = Options {
            cache: cache.as_ref(),
            ..Options::new(wiring.connectors())
        };
        let forecast = async |commit| {
            let change = change(repo, commit).await?;
            anyhow::Ok(aicr_agent::forecast(&change, effective, &options).await)
        };
        let forecasts = stream::iter(commits)
            .map(forecast)
            .buffered(ESTIMATES_AT_ONCE);
        Ok(Estimate {
            commits,
            forecasts: forecasts.try_collect().await?,
            days: self.period.days_of(repo, commits).await?,
            pushes: self.pushes,
            tariff: Tariff::of(effective)?,
        })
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

async fn change(repo: &Repo, commit: &Commit) -> Result<Change> {
    Change::of_commit(repo, commit)
        .await
        .with_context(|| format!("in commit {}", commit.sha.short()))
}
