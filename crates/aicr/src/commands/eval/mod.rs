//! `aicr eval`.

pub mod example;
mod score;

use std::path::PathBuf;

use aicr_agent::{Budget, Options};
use aicr_git::Repo;
use aicr_inherit::{Effective, Scope};
use aicr_results::{Review, Usage};
use anyhow::{Context, Result};
use clap::value_parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use self::example::Case;
use self::score::Score;
use crate::Exit;
use crate::config::{Spending, wire};
use crate::output::{self, Bar, Format, Table, clean, wrap};
use crate::settings::{self, Loaded};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of .toml files with examples, or one such file
    examples: PathBuf,
    #[command(flatten)]
    settings: settings::Args,
    /// Use every criterion of the catalogue as the settings
    #[arg(long, conflicts_with_all = ["files", "repo_path", "from_service"])]
    catalogue: bool,
    /// Fail if a criterion's precision or recall is under this
    #[arg(long, value_name = "PERCENT", default_value_t = 90)]
    #[arg(value_parser = value_parser!(u8).range(..=100))]
    threshold: u8,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await.ok();
    let loaded = if args.catalogue {
        Loaded::from_catalogue(Scope::Space("catalogue".parse()?), |_| true)?
    } else {
        args.settings.load_and_note(repo.as_ref()).await?
    };
    let effective = loaded.resolve();
    let cases = example::load(&args.examples, &effective)?;
    let reviews = review_all(&cases, &effective, repo.as_ref(), &args.spending).await?;

    let scores = score::score(&cases, &reviews);
    let usage: Usage = reviews.iter().map(|review| review.usage).sum();
    match args.format {
        Format::Text => output::print(&describe(&scores, &reviews, usage))?,
        Format::Json => {
            let criteria: Vec<Value> = scores.iter().map(Score::to_json).collect();
            output::print_json(&json!({"criteria": criteria, "usage": usage}))?;
        }
    }

    if scores.iter().any(|score| score.is_under(args.threshold)) {
        Ok(Exit::Failed)
    } else if scores.iter().any(|score| !score.no_verdict.is_empty()) {
        Ok(Exit::NoVerdict)
    } else {
        Ok(Exit::Passed)
    }
}

/// The reviews, in the order of `cases`.
async fn review_all(
    cases: &[Case],
    effective: &Effective,
    repo: Option<&Repo>,
    spending: &Spending,
) -> Result<Vec<Review>> {
    let wiring = wire(effective)?;
    let cache = spending.cache();
    let budget = spending.budget.map(Budget::new);
    let options = Options {
        cache: cache.as_ref(),
        budget: budget.as_ref(),
        ..Options::new(wiring.connectors())
    };
    let review = async |case: &Case| {
        let change = case.change(repo).await;
        let change = change.with_context(|| format!("in {}", case.name))?;
        anyhow::Ok(aicr_agent::review(&change, &case.effective, &options).await)
    };
    let mut running = stream::iter(cases)
        .map(review)
        .buffered(wiring.reviews_at_once());

    let bar = Bar::new("Reviewing");
    let mut reviews = vec![];
    while let Some(review) = running.try_next().await? {
        reviews.push(review);
        bar.show(reviews.len(), cases.len());
    }
    Ok(reviews)
}

fn describe(scores: &[Score], reviews: &[Review], usage: Usage) -> String {
    let mut lines = vec![];
    for score in scores {
        for miss in &score.misses {
            lines.push(wrap(&format!("missed [{}] {miss}", score.title), 0));
        }
        for alarm in &score.false_alarms {
            lines.push(wrap(&format!("false alarm [{}] {alarm}", score.title), 0));
        }
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.push(table(scores).to_string());

    let right: usize = scores.iter().map(|score| score.right).sum();
    let examples: usize = scores.iter().map(|score| score.examples).sum();
    let spent = output::spent(usage);
    lines.push(format!("\n{right} of {examples} right, for {spent}."));
    lines.extend(output::terminal::causes(reviews));
    lines.join("\n")
}

fn table(scores: &[Score]) -> Table {
    let mut table = Table::with_header(&[
        "Criterion",
        "Examples right",
        "Precision",
        "Recall",
        "No verdict",
    ]);
    for score in scores {
        table.row([
            clean(&score.title),
            format!("{}/{}", score.right, score.examples),
            score.precision().to_string(),
            score.recall().to_string(),
            score.no_verdict.len().to_string(),
        ]);
    }
    table
}
