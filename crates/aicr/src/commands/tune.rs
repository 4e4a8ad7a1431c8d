//! `aicr tune`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use aicr_agent::{Budget, Options, Sample};
use aicr_git::Repo;
use aicr_inherit::CriterionId;
use aicr_insights::Tuning;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;

use super::eval::example::{self, Case};
use crate::Exit;
use crate::config::{Spending, wire};
use crate::output::{self, BOLD, Bar, Format, Table, clean, wrap};
use crate::settings::{self, Loaded};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of .toml files with examples, or one such file, as `aicr examples` prints it
    examples: PathBuf,
    /// The criterion's id, title or check name, if the examples are for several
    #[arg(long, value_name = "ID")]
    only: Option<String>,
    #[command(flatten)]
    settings: settings::Args,
    /// How to print the proposal
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await.ok();
    let loaded = args.settings.load_and_note(repo.as_ref()).await?;
    let effective = loaded.resolve();
    let cases = example::load(&args.examples, &effective)?;
    let id = args.criterion_id(&loaded, &cases)?;
    let criterion = effective.criteria.iter().find(|it| it.id == id);
    let criterion = criterion.context("no such criterion")?;
    let samples = samples_of(id, &cases, repo.as_ref()).await?;

    let wiring = wire(&effective)?;
    let cache = args.spending.cache();
    let budget = args.spending.budget.map(Budget::new);
    let bar = Bar::new("Trying both wordings");
    let options = Options {
        cache: cache.as_ref(),
        budget: budget.as_ref(),
        on_progress: &|progress| bar.show(progress.done, progress.total),
        ..Options::new(wiring.connectors())
    };
    let tuned = aicr_agent::tune(criterion, &effective, &samples, &options).await;
    drop(bar);
    let tuning = tuned.map_err(|cause| anyhow!(cause))?;
    match args.format {
        Format::Text => output::print(&describe(&tuning, criterion.scope.path()))?,
        Format::Json => output::print_json(&json!({
            "tuning": tuning,
            "is_better": tuning.is_better(),
            "conclusions": tuning.conclusions(),
        }))?,
    }
    if tuning.lacks_verdicts() {
        Ok(Exit::NoVerdict)
    } else if tuning.is_better() {
        Ok(Exit::Passed)
    } else {
        Ok(Exit::Failed)
    }
}

impl Args {
    fn criterion_id(&self, loaded: &Loaded, cases: &[Case]) -> Result<CriterionId> {
        let mut ids: BTreeSet<_> = cases.iter().flat_map(|it| it.expected.keys()).collect();
        if let Some(name) = &self.only {
            let named = loaded.only(std::slice::from_ref(name))?;
            ids.retain(|id| named.criteria.iter().any(|it| it.id == **id));
            ensure!(!ids.is_empty(), "no example has a label for `{name}`");
        }
        match Vec::from_iter(ids).as_slice() {
            [only] => Ok(**only),
            _ => bail!("the examples are for several criteria; choose one with `--only`"),
        }
    }
}

async fn samples_of(id: CriterionId, cases: &[Case], repo: Option<&Repo>) -> Result<Vec<Sample>> {
    let mut samples = vec![];
    for case in cases {
        if let Some(expected) = case.expected.get(&id) {
            let change = case.change(repo).await;
            samples.push(Sample {
                name: case.name.clone(),
                change: change.with_context(|| format!("in {}", case.name))?,
                expected: expected.verdict,
                locations: expected.locations.clone(),
                note: case.note().to_owned(),
            });
        }
    }
    Ok(samples)
}

fn describe(tuning: &Tuning, scope: &str) -> String {
    let mut table = Table::with_header(&["With the new wording", "Model saw it", "Example"]);
    for trial in &tuning.trials {
        let was_shown = if trial.was_shown { "yes" } else { "no" };
        let effect = trial.effect().words();
        table.row([effect.to_owned(), was_shown.to_owned(), clean(&trial.name)]);
    }
    let mut conclusions = tuning.conclusions();
    let causes: BTreeSet<&str> = tuning.trials.iter().filter_map(|it| it.cause()).collect();
    conclusions.extend(causes.iter().map(|cause| format!("No verdict: {cause}.")));
    let closing = format!(
        "It took {}. Nothing was saved. To use the wording, make it the `description` of \
         criterion {} in {scope}.",
        output::spent(tuning.usage),
        tuning.criterion_id
    );
    let blocks = [
        format!("{BOLD}Today{BOLD:#}\n{}", wrap(&tuning.current, 2)),
        format!("{BOLD}Proposed{BOLD:#}\n{}", wrap(&tuning.proposed, 2)),
        wrap(&tuning.rationale, 0),
        table.to_string(),
        wrap(&conclusions.join("\n"), 0),
        wrap(&closing, 0),
    ];
    blocks.join("\n\n")
}
