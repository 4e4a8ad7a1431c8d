//! `aicr review`.

mod patch;
mod pull;

use std::path::PathBuf;

use aicr_agent::{Budget, Change, Options, Standing, Wiring};
use aicr_git::{Repo, Snapshot};
use aicr_results::{Review, Status};
use anyhow::Result;
use clap::ValueEnum;

use crate::Exit;
use crate::config::{Spending, wire};
use crate::output::{self, Bar};
use crate::settings::{self, Base, Place};
pub use patch::from_patch;

#[derive(clap::Args)]
pub struct Args {
    /// What the change is merged into [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The end of the change [default: HEAD with --base, else the work tree]
    #[arg(long, value_name = "REV", group = "source")]
    head: Option<String>,
    /// Review the work tree, new files included, even with --base
    #[arg(long, group = "source")]
    work_tree: bool,
    /// Review what is staged
    #[arg(long, group = "source")]
    staged: bool,
    /// Review a patch; `-` reads standard input
    #[arg(long, value_name = "FILE", group = "source", conflicts_with = "base")]
    patch: Option<PathBuf>,
    #[command(flatten)]
    settings: settings::Args,
    /// Run only the criterion with this id, title or check name; repeat it for each
    #[arg(long, value_name = "ID", conflicts_with = "pr")]
    only: Vec<String>,
    /// Use the settings on disk even if the change edits them
    #[arg(long, conflicts_with = "from_service")]
    edited_settings: bool,
    /// What the change is for, in its author's words
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A label that may be suggested; repeat it for each
    #[arg(long = "label", value_name = "NAME")]
    labels: Vec<String>,
    /// How to print the review
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spending: Spending,
    /// Suggest no reviewers
    #[arg(long)]
    no_reviewers: bool,
    /// Exit with 0 whatever the verdicts
    #[arg(long)]
    exit_zero: bool,
    #[command(flatten)]
    publishing: pull::Args,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Gitlab,
}

pub async fn run(args: Args) -> Result<Exit> {
    match &args.publishing.pr {
        Some(target) => pull::run(&args, target).await,
        None => crate::until_stopped(local(args)).await,
    }
}

async fn local(args: Args) -> Result<Exit> {
    let (repo, mut change) = args.local_change().await?;
    let mut place = Place::of_checkout(repo.as_ref());
    place.change = Some(&change);
    if !args.edited_settings {
        place.base = Some(Base {
            change: &change,
            branch_tip: None,
        });
    }
    let loaded = args.settings.load(&place).await?;
    let effective = if args.only.is_empty() {
        loaded.effective()?
    } else {
        change
            .notices
            .push("Only the criteria that `--only` names were run.".to_owned());
        loaded.only(&args.only)?
    };

    change.notices.extend(loaded.notices);
    if change.files.is_empty() {
        change.notices.push("The change is empty.".to_owned());
    }
    change.description = args.description.clone().unwrap_or_default();
    change.labels = args.labels.clone();
    let head_name = args.head_name(repo.as_ref()).await?;
    if args.patch.is_none() {
        let branch = head_name.as_deref().filter(|name| may_be_a_branch(name));
        change.branch = branch.map(|name| name.trim_start_matches("refs/heads/").to_owned());
    }

    let wiring = wire(&effective)?;
    let names = args.names_of(&change, repo.as_ref(), head_name.as_deref())?;
    let mut earlier = Standing::default();
    for name in &names {
        earlier.extend(args.spending.standing(name).await?);
    }
    let (review, standing) = args
        .with_options(&wiring, async |options| {
            aicr_agent::review_again(&change, &effective, &options, &earlier).await
        })
        .await;
    // What this run left would lack the findings of the other criteria.
    for name in names.iter().filter(|_| args.only.is_empty()) {
        args.spending.keep_standing(name, &standing).await;
    }
    args.print(&review, &change)?;
    Ok(args.exit(&review))
}

/// False for a revision such as `main~2` or a commit's id, which says nothing of the change.
fn may_be_a_branch(revision: &str) -> bool {
    let is_an_id = revision.len() >= 7 && revision.chars().all(|c| c.is_ascii_hexdigit());
    !is_an_id && !revision.contains(['~', '^', ':', '@'])
}

impl Args {
    /// The current repository and the change in it. Only a patch can do without a repository.
    async fn local_change(&self) -> Result<(Option<Repo>, Change)> {
        if let Some(patch) = &self.patch {
            let repo = super::current_repo().await.ok();
            let change = from_patch(patch, repo.as_ref()).await?;
            return Ok((repo, change));
        }
        let repo = super::current_repo().await?;
        let change = Change::of_snapshot(self.snapshot(&repo).await?).await?;
        Ok((Some(repo), change))
    }

    /// The head as it was typed, or else the branch that is checked out.
    async fn head_name(&self, repo: Option<&Repo>) -> Result<Option<String>> {
        match (self.head.as_deref(), repo) {
            (None | Some("HEAD" | "@"), Some(repo)) => Ok(repo.current_branch().await?),
            (head, _) => Ok(head.map(str::to_owned)),
        }
    }

    /// The names under which the cache keeps this change's findings.
    ///
    /// They stay the same while the change is edited, and differ for another branch, base or patch.
    /// The base as typed outlasts a rebase, and its commit outlasts another way to type it.
    fn names_of(
        &self,
        change: &Change,
        repo: Option<&Repo>,
        head_name: Option<&str>,
    ) -> Result<Vec<String>> {
        let Some(repo) = repo else {
            let folder = std::env::current_dir()?;
            return Ok(vec![format!("{folder:?} {:?}", self.patch)]);
        };
        let source = (repo.git_dir(), head_name, &self.patch, self.staged);
        let commit = change.snapshot.as_ref().map(Snapshot::base_id);
        Ok(vec![
            format!("{source:?} from {:?}", self.base),
            format!("{source:?} at {commit:?}"),
        ])
    }

    async fn snapshot(&self, repo: &Repo) -> Result<Snapshot> {
        let names_a_revision = self.base.is_some() || self.head.is_some();
        if names_a_revision && !self.staged && !self.work_tree {
            let base = match &self.base {
                Some(revision) => revision.clone(),
                None => repo.default_branch().await?.to_string(),
            };
            let head = self.head.as_deref().unwrap_or("HEAD");
            return Ok(Snapshot::of_revisions(repo, &base, head).await?);
        }
        let base = match &self.base {
            Some(revision) => Some(repo.resolve(revision).await?),
            None => None,
        };
        if self.staged {
            return Ok(Snapshot::of_index(repo, base).await?);
        }
        Ok(Snapshot::of_work_tree(repo, base).await?)
    }

    async fn with_options<T>(
        &self,
        wiring: &Wiring,
        review: impl AsyncFnOnce(Options<'_>) -> T,
    ) -> T {
        let cache = self.spending.cache();
        let budget = self.spending.budget.map(Budget::new);
        let bar = Bar::new("Judging");
        let options = Options {
            connectors: wiring.connectors(),
            cache: cache.as_ref(),
            budget: budget.as_ref(),
            suggest_reviewers: !self.no_reviewers,
            on_progress: &|progress| bar.show(progress.done, progress.total),
        };
        review(options).await
    }

    /// Beside a machine-readable report they go to standard error.
    fn print_writes(&self, writes: &[aicr_forge::Write]) -> Result<()> {
        let mut text = String::new();
        for write in writes {
            let write = format!("would {write}");
            let lines: Vec<String> = write.lines().map(output::clean).collect();
            text += "\n";
            text += &lines.join("\n    ");
        }
        if writes.is_empty() {
            text += "\nwould write nothing";
        }
        match self.format {
            Format::Text => output::print(&text)?,
            _ => anstream::eprintln!("{text}"),
        }
        Ok(())
    }

    fn print(&self, review: &Review, change: &Change) -> Result<()> {
        match self.format {
            Format::Text => output::print(&output::terminal::review(review, change)),
            Format::Json => output::print_json(review),
            Format::Markdown => output::print(&output::markdown(review)),
            Format::Sarif => output::print_json(&output::sarif::log(review)),
            Format::Gitlab => output::print_json(&output::code_quality::report(review)),
        }
    }

    fn exit(&self, review: &Review) -> Exit {
        if self.exit_zero {
            return Exit::Passed;
        }
        match review.outcome() {
            Some(Status::Success) => Exit::Passed,
            Some(Status::Failure) => Exit::Failed,
            Some(Status::Error) | None => Exit::NoVerdict,
        }
    }
}
