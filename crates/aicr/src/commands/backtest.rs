//! `aicr backtest`.

use aicr_agent::{Budget, Change, Options};
use aicr_git::{Commit, Repo};
use aicr_inherit::{Effective, resolve};
use aicr_results::{CriterionId, Review, Status, count};
use aicr_settings::Draft;
use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::json;

use crate::config::{Spending, Wiring};
use crate::output::{self, BOLD, Bar, DIM, clean, table, thousands, wrap};
use crate::settings::{self, Place};
use crate::{Exit, args::Format};

#[derive(clap::Args)]
pub struct Args {
    /// How many first-parent commits to review
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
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

/// How one criterion fared over all the commits.
#[derive(Serialize)]
struct Tally<'a> {
    id: CriterionId,
    title: &'a str,
    failed: usize,
    no_verdict: usize,
    findings: usize,
    tokens: u64,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await?;
    let effective = args.effective(&repo).await?;
    let commits = repo
        .recent_commits(&repo.resolve(&args.head).await?, args.last as usize)
        .await?;
    ensure!(
        !commits.is_empty(),
        "no commit here has a parent to compare it with; a shallow clone needs `git fetch --unshallow`"
    );

    let estimates = stream::iter(&commits).map(async |commit| {
        anyhow::Ok(aicr_agent::estimate_tokens(&change(&repo, commit).await?, &effective).await)
    });
    let estimate: u64 = estimates
        .buffered(4)
        .try_collect::<Vec<_>>()
        .await?
        .iter()
        .sum();
    let limit = args
        .spending
        .budget
        .unwrap_or(Budget::default_limit(estimate));
    let plan = format!(
        "{}: about {} tokens, more where the model looks things up, and less where judgements are stored. The budget is {}.",
        count(commits.len(), "commit"),
        thousands(estimate),
        thousands(limit)
    );
    match (args.estimate, args.format) {
        (true, Format::Text) => return output::print(&plan).map(|()| Exit::Passed),
        (true, Format::Json) => {
            return output::print_json(&json!({"estimated_tokens": estimate, "reviews": []}))
                .map(|()| Exit::Passed);
        }
        (false, _) => output::note(&plan),
    }

    let (wiring, cache, budget, bar) = (
        Wiring::new(&effective)?,
        args.spending.cache(),
        Budget::new(limit),
        Bar::new("Reviewing"),
    );
    let options = Options {
        cache: cache.as_ref(),
        budget: Some(&budget),
        ..Options::new(wiring.connectors())
    };
    let review = async |commit| {
        anyhow::Ok(aicr_agent::review(&change(&repo, commit).await?, &effective, &options).await)
    };
    let mut running = std::pin::pin!(
        stream::iter(&commits)
            .map(review)
            .buffered(wiring.reviews_at_once())
            .take_until(crate::stop_signal())
    );
    let mut reviews = vec![];
    bar.show(0, commits.len());
    while let Some(review) = running.try_next().await? {
        reviews.push(review);
        bar.show(reviews.len(), commits.len());
    }
    drop(bar);

    let tallies = tally(&effective, &reviews);
    match args.format {
        Format::Json => output::print_json(
            &json!({"estimated_tokens": estimate, "criteria": tallies, "reviews": reviews}),
        )?,
        Format::Text => output::print(&describe(&commits, &reviews, &tallies))?,
    }
    if reviews.len() < commits.len() {
        output::note(
            "Interrupted. The same command goes on from here, and pays only for what is left.",
        );
        return Ok(Exit::Interrupted);
    }
    Ok(if tallies.iter().any(|tally| tally.no_verdict > 0) {
        Exit::NoVerdict
    } else {
        Exit::Passed
    })
}

impl Args {
    /// A draft replaces the criteria, and keeps the scope's model, prompt and MCP servers.
    async fn effective(&self, repo: &Repo) -> Result<Effective> {
        let loaded = self
            .settings
            .load(&Place {
                repo: Some(repo),
                ..Place::default()
            })
            .await?;
        let Some(description) = self.criterion.as_deref().or(self
            .pattern
            .as_ref()
            .map(|_| "This line matches the pattern."))
        else {
            return loaded.effective();
        };
        let criterion = json!({"title": "Draft", "description": description, "enabled": true, "paths": self.paths, "pattern": self.pattern});
        let body = json!({loaded.scope.key(): loaded.scope.path(), "criteria": [criterion]});
        let draft = Draft::from_json_with(&body, &aicr_agent::check_glob)
            .context("the draft is not valid")?;
        let criteria = draft
            .criteria
            .into_iter()
            .map(|draft| draft.with_id(CriterionId::FIRST));
        Ok(resolve(&loaded.settings, &loaded.scope).with_own_criteria(criteria))
    }
}

async fn change(repo: &Repo, commit: &Commit) -> Result<Change> {
    Change::of_commit(repo, commit)
        .await
        .with_context(|| format!("in commit {}", commit.sha.short()))
}

fn tally<'a>(effective: &'a Effective, reviews: &[Review]) -> Vec<Tally<'a>> {
    let tallies = effective
        .enabled_criteria()
        .enumerate()
        .map(|(index, criterion)| {
            let results = || {
                reviews
                    .iter()
                    .filter_map(|review| review.criteria.get(index))
            };
            Tally {
                id: criterion.id,
                title: &criterion.title,
                failed: results()
                    .filter(|result| result.status == Status::Failure)
                    .count(),
                no_verdict: results()
                    .filter(|result| result.status == Status::Error)
                    .count(),
                findings: reviews
                    .iter()
                    .flat_map(|review| &review.findings)
                    .filter(|f| f.criterion_id == criterion.id)
                    .count(),
                tokens: results().map(|result| result.usage.total()).sum(),
            }
        });
    tallies.collect()
}

fn describe(commits: &[Commit], reviews: &[Review], tallies: &[Tally<'_>]) -> String {
    let mut lines = vec![];
    for (commit, review) in commits.iter().zip(reviews) {
        let (mark, tokens) = (
            output::mark(review.outcome().unwrap_or(Status::Error)),
            thousands(review.usage.total()),
        );
        lines.push(format!(
            "{mark} {} {BOLD}{}{BOLD:#} {DIM}{tokens} tokens{DIM:#}",
            commit.sha.short(),
            clean(&commit.subject)
        ));
        for finding in &review.findings {
            let title = review
                .result(finding.criterion_id)
                .map_or("", |result| &result.title);
            lines.push(wrap(
                &format!("{} [{title}] {}", finding.place(), finding.message),
                4,
            ));
        }
    }
    let per_change = |tokens: u64| thousands(tokens / reviews.len().max(1) as u64);
    let row = |tally: &Tally<'_>| {
        let failed = format!(
            "{} of {} ({}%)",
            tally.failed,
            reviews.len(),
            100 * tally.failed / reviews.len().max(1)
        );
        vec![
            clean(tally.title),
            failed,
            tally.findings.to_string(),
            tally.no_verdict.to_string(),
            per_change(tally.tokens),
        ]
    };
    let header = output::header(&[
        "Criterion",
        "Would have failed",
        "Findings",
        "No verdict",
        "Tokens per change",
    ]);
    lines.push(format!(
        "\n{}",
        table(
            [header]
                .into_iter()
                .chain(tallies.iter().map(row))
                .collect()
        )
    ));
    let total = tallies.iter().map(|tally| tally.tokens).sum();
    lines.push(format!(
        "\n{} tokens in all, {} per change.",
        thousands(total),
        per_change(total)
    ));
    lines.extend(output::terminal::remarks(reviews));
    lines.join("\n")
}
