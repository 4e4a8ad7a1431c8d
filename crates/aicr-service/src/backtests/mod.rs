//! Trying a criterion on a repository's recent commits before it is saved. Nothing is published.

use std::collections::BTreeMap;

use aicr_access::Permission;
use aicr_agent::{Change, DraftCriterion, Options};
use aicr_git::Source;
use aicr_inherit::{Effective, Sourced, Text};
use aicr_results::Review;
use aicr_settings::RepoPath;
use aicr_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::actor::Actor;
use crate::audit::{self, Action, Deed};
use crate::clock::{has_lost_its_node, now, with_heartbeat};
use crate::connectors::Connectors;
use crate::error::{Error, Result};
use crate::forge_repo::{ForgeRepo, ForgeRepos};
use crate::judgements::judgements;
use crate::record::Excerpt;
use crate::settings::Settings;
use crate::spending::Spending;

const COMMITS: usize = 10;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BacktestInput {
    pub title: String,
    pub description: String,
    #[serde(default)]
    pub paths: Vec<String>,
    pub pattern: Option<String>,
    pub fail_at: Option<String>,
    /// The model to try it with, in place of the one that the repository's settings name.
    pub connector_path: Option<String>,
    /// In place of that in the repository's settings.
    pub system_prompt: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Backtest {
    pub id: i64,
    pub title: String,
    pub is_finished: bool,
    pub error: Option<String>,
    /// How many commits it covers.
    pub total: usize,
    /// Those that are done, newest first.
    pub commits: Vec<TriedCommit>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TriedCommit {
    pub subject: String,
    pub review: Review,
    /// The code around each finding, by its place, with credentials masked.
    #[serde(default)]
    pub excerpts: BTreeMap<String, Excerpt>,
}

#[derive(Clone)]
pub struct Backtests {
    pub(crate) store: Store,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) spending: Spending,
}

/// What a backtest tries, and who pays for it.
struct Plan {
    repo: ForgeRepo,
    effective: Effective,
    spender: String,
}

impl Backtests {
    /// Starts it on the last ten commits of the default branch, at the cost of the caller's daily
    /// budget.
    pub async fn start(
        &self,
        actor: &Actor,
        path: &RepoPath,
        input: BacktestInput,
    ) -> Result<Backtest> {
        actor.require(Permission::Edit, path)?;
        let draft = DraftCriterion {
            title: &input.title,
            description: &input.description,
            paths: &input.paths,
            pattern: input.pattern.as_deref(),
            fail_at: input.fail_at.as_deref(),
        };
        let mut inherited = self.settings.effective(&path.clone().into()).await?;
        let own = |text: &Option<String>| {
            let value = Text::new(text.as_deref()?)?;
            Some(Sourced {
                value,
                scope: path.clone().into(),
            })
        };
        inherited.connector_path = own(&input.connector_path).or(inherited.connector_path);
        inherited.system_prompt = own(&input.system_prompt).or(inherited.system_prompt);
        let plan = Plan {
            effective: draft.alone_in(inherited)?,
            repo: self.forge_repos.open_active(path).await?,
            spender: actor.login.clone(),
        };

        let mut backtest = Backtest {
            title: input.title,
            total: COMMITS,
            ..Backtest::default()
        };
        let body = serde_json::to_string(&backtest)?;
        let mut db = self.store.write().await?;
        backtest.id = db.add_backtest(plan.repo.row.id, &body, now()).await?;
        let deed = Deed {
            actor: &actor.login,
            action: Action::BacktestStart,
            space: Some(&path.parent()),
            subject: path.as_str(),
            detail: &backtest.title,
        };
        audit::record(&mut db, deed).await?;
        db.commit().await?;
        tokio::spawn(self.clone().run(plan, backtest.clone()));
        Ok(backtest)
    }

    pub async fn read(&self, actor: &Actor, path: &RepoPath, id: i64) -> Result<Backtest> {
        actor.require(Permission::View, path)?;
        let repo = self.forge_repos.row_at(path).await?;
        let Some(row) = self.store.read().await?.backtest(repo.id, id).await? else {
            return Err(Error::NotFound(format!("there is no backtest {id}")));
        };
        let mut backtest = Backtest {
            id,
            ..serde_json::from_str(&row.body)?
        };
        if !backtest.is_finished && has_lost_its_node(row.updated) {
            let cause = "it was interrupted; start it again, and it pays only for what is left";
            backtest.is_finished = true;
            backtest.error = Some(cause.to_owned());
        }
        Ok(backtest)
    }

    async fn run(self, plan: Plan, mut backtest: Backtest) {
        let id = backtest.id;
        let beat = || async {
            if let Err(error) = self.touch(id).await {
                tracing::warn!(%error, "a backtest could not say that it is alive");
            }
        };
        let tried = with_heartbeat(self.try_commits(&plan, &mut backtest), beat).await;
        if let Err(error) = tried {
            backtest.error = Some(error.public_message());
        }
        backtest.is_finished = true;
        if let Err(error) = self.save(&backtest).await {
            tracing::warn!(%error, "the end of a backtest could not be stored");
        }
    }

    /// Stores each commit's review as it ends.
    async fn try_commits(&self, plan: &Plan, backtest: &mut Backtest) -> Result<()> {
        let Plan {
            repo,
            effective,
            spender,
        } = plan;
        let remote = repo.forge.remote().await?;
        let source = Source {
            url: &remote.url,
            authorization: &remote.authorization,
        };
        let (git, tip) = repo.mirror.fetch(&source, "HEAD", None).await?;
        let commits = git.recent_commits(&tip, COMMITS).await?;
        backtest.total = commits.len();
        self.save(backtest).await?;

        let wiring = self.connectors.wire(effective).await?;
        let space = repo.path.parent();
        let cache = judgements(&self.store, &space);
        for commit in commits {
            let change = Change::of_commit(&git, &commit).await?;
            let estimate = aicr_agent::estimate_tokens(&change, effective).await;
            let review = self
                .spending
                .within_budget(&space, spender, estimate, async |allowance| {
                    let options = Options {
                        cache: Some(&cache),
                        ..allowance.options(wiring.connectors())
                    };
                    aicr_agent::review(&change, effective, &options).await
                })
                .await?;
            backtest.commits.push(TriedCommit {
                subject: commit.subject,
                excerpts: Excerpt::by_place(&review, &change.files),
                review,
            });
            self.save(backtest).await?;
        }
        Ok(())
    }

    async fn touch(&self, id: i64) -> Result<()> {
        let mut db = self.store.write().await?;
        db.touch_backtest(id, now()).await?;
        Ok(db.commit().await?)
    }

    async fn save(&self, backtest: &Backtest) -> Result<()> {
        let body = serde_json::to_string(backtest)?;
        let mut db = self.store.write().await?;
        db.update_backtest(backtest.id, &body, now()).await?;
        Ok(db.commit().await?)
    }
}
