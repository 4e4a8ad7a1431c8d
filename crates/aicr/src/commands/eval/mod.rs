//! `aicr eval`.

mod example;
mod score;

use std::path::PathBuf;

use aicr_agent::{Budget, Options};
use aicr_results::{Review, Usage};
use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use self::score::Score;
use crate::config::{Spending, Wiring};
use crate::output::{self, Bar, clean, table, thousands, wrap};
use crate::settings::{self, Place};
use crate::{Exit, args::Format};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of .toml files with examples, or one such file
    examples: PathBuf,
    #[command(flatten)]
    settings: settings::Args,
    /// Use every criterion of the catalogue as the settings
    #[arg(long, conflicts_with_all = ["files", "repo_path"])]
    catalogue: bool,
    /// Fail if a criterion's precision or recall is under this
    #[arg(long, value_name = "PERCENT", default_value_t = 90, value_parser = clap::value_parser!(u8).range(..=100))]
    threshold: u8,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await.ok();
    let loaded = match args.catalogue {
        true => settings::Loaded::from_catalogue(
            "catalogue".parse::<aicr_settings::SpacePath>()?.into(),
            |_| true,
        )?,
        false => {
            args.settings
                .load(&Place {
                    repo: repo.as_ref(),
                    ..Place::default()
                })
                .await?
        }
    };
    let effective = aicr_inherit::resolve(&loaded.settings, &loaded.scope);
    let cases = example::load(&args.examples, &effective)?;

    let (wiring, cache, budget, bar) = (
        Wiring::new(&effective)?,
        args.spending.cache(),
        args.spending.budget.map(Budget::new),
        Bar::new("Reviewing"),
    );
    let options = Options {
        cache: cache.as_ref(),
        budget: budget.as_ref(),
        ..Options::new(wiring.connectors())
    };
    let review = async |case: &example::Case| {
        let change = case
            .change(repo.as_ref())
            .await
            .with_context(|| format!("in {}", case.name))?;
        anyhow::Ok(aicr_agent::review(&change, &case.effective, &options).await)
    };
    let mut running = stream::iter(&cases)
        .map(review)
        .buffered(wiring.reviews_at_once());
    let mut reviews: Vec<Review> = vec![];
    while let Some(review) = running.try_next().await? {
        reviews.push(review);
        bar.show(reviews.len(), cases.len());
    }
    drop(bar);

    let scores = score::score(&cases, &reviews);
    let is_under = |score: &Score| {
        [score.precision(), score.recall()]
            .into_iter()
            .flatten()
            .any(|rate| rate < f64::from(args.threshold))
    };
    let usage: Usage = reviews.iter().map(|review| review.usage).sum();
    match args.format {
        Format::Json => output::print_json(
            &json!({"criteria": scores.iter().map(Score::to_json).collect::<Vec<_>>(), "usage": usage}),
        )?,
        Format::Text => output::print(&describe(&scores, &reviews, usage))?,
    }
    Ok(
        match (
            scores.iter().any(is_under),
            scores.iter().any(|score| !score.no_verdict.is_empty()),
        ) {
            (true, _) => Exit::Failed,
            (false, true) => Exit::NoVerdict,
            (false, false) => Exit::Passed,
        },
    )
}

fn describe(scores: &[Score], reviews: &[Review], usage: Usage) -> String {
    let mut lines = vec![];
    for score in scores {
        let mistakes = score
            .misses
            .iter()
            .map(|text| ("missed", text))
            .chain(score.false_alarms.iter().map(|text| ("false alarm", text)));
        lines.extend(
            mistakes.map(|(kind, text)| wrap(&format!("{kind} [{}] {text}", score.title), 0)),
        );
    }
    let rate = |rate: Option<f64>, of: usize, hits: usize| {
        rate.map_or("-".to_owned(), |rate| {
            format!("{:.0}% ({hits}/{of})", rate.floor())
        })
    };
    let row = |score: &Score| {
        let precision = rate(
            score.precision(),
            score.hits + score.false_alarms.len(),
            score.hits,
        );
        let recall = rate(score.recall(), score.hits + score.misses.len(), score.hits);
        vec![
            clean(&score.title),
            format!("{}/{}", score.right, score.examples),
            precision,
            recall,
            score.no_verdict.len().to_string(),
        ]
    };
    let header = output::header(&[
        "Criterion",
        "Examples right",
        "Precision",
        "Recall",
        "No verdict",
    ]);
    lines.push(format!(
        "{}{}",
        if lines.is_empty() { "" } else { "\n" },
        table([header].into_iter().chain(scores.iter().map(row)).collect())
    ));
    let (right, examples) = scores.iter().fold((0, 0), |(right, all), score| {
        (right + score.right, all + score.examples)
    });
    lines.push(format!(
        "\n{right} of {examples} right, for {} tokens.",
        thousands(usage.total())
    ));
    lines.extend(output::terminal::causes(reviews));
    lines.join("\n")
}
