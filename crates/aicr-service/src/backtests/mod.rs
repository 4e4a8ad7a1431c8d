//! Trying a criterion on a repository's recent commits before it is saved. Nothing is published.

use aicr_access::Permission;
use aicr_agent::{Change, Options};
use aicr_git::Source;
use aicr_inherit::Effective;
use aicr_results::{CriterionId, Review};
use aicr_settings::{RepoPath, Scope};
use aicr_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::actor::Actor;
use crate::audit::{Action, Deed};
use crate::clock::now;
use crate::connectors::Connectors;
use crate::error::{Error, Result};
use crate::forge_repo::{ForgeRepo, ForgeRepos};
use crate::reviews::judgements;
use crate::settings::{Settings, read_draft};
use crate::spending::Spending;
use crate::{audit, schema};

const COMMITS: usize = 10;
/// One that has been silent for this long has lost its node.
const PATIENCE: i64 = 30 * 60 * 1_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BacktestInput {
    pub title: String,
    pub description: String,
    #[serde(default)]
    pub paths: Vec<String>,
    pub pattern: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TriedCommit {
    pub subject: String,
    #[schemars(with = "schema::Review")]
    pub review: Review,
}

#[derive(Clone)]
pub struct Backtests {
    pub(crate) store: Store,
    pub(crate) connectors: Connectors,
    pub(crate) settings: Settings,
    pub(crate) forge_repos: ForgeRepos,
    pub(crate) spending: Spending,
}

impl Backtests {
    /// Starts it on the last ten commits of the default branch, at the cost of the caller's daily budget.
    pub async fn start(
        &self,
        actor: &Actor,
        repo: &RepoPath,
        input: BacktestInput,
    ) -> Result<Backtest> {
        actor.require(Permission::Edit, repo)?;
        let BacktestInput {
            title,
            description,
            paths,
            pattern,
        } = input;
        let body = json!({"criteria": [{"title": title, "description": description, "paths": paths, "pattern": pattern, "enabled": true}]});
        let (scope, id) = (Scope::Repo(repo.clone()), CriterionId::new(1)?);
        let criteria = read_draft(body, Some(&scope))?
            .criteria
            .into_iter()
            .map(|draft| draft.with_id(id));
        let reach = self.forge_repos.open_active(repo).await?;
        let effective = self
            .settings
            .effective(&scope)
            .await?
            .with_own_criteria(criteria);

        let (mut db, new) = (self.store.write().await?, || Backtest {
            title: title.clone(),
            total: COMMITS,
            ..Backtest::default()
        });
        let id = db
            .add_backtest(reach.row.id, &serde_json::to_string(&new())?, now())
            .await?;
        audit::record(
            &mut db,
            Deed {
                actor: &actor.login,
                action: Action::BacktestStart,
                space: Some(&repo.parent()),
                subject: repo.as_str(),
                detail: &title,
            },
        )
        .await?;
        db.commit().await?;
        let (service, spender, mut backtest) =
            (self.clone(), actor.login.clone(), Backtest { id, ..new() });
        tokio::spawn(async move {
            backtest.error = service
                .try_commits(&reach, &effective, &spender, &mut backtest)
                .await
                .err()
                .map(|error| error.public_message());
            backtest.is_finished = true;
            service.save_backtest(&backtest).await
        });
        Ok(Backtest { id, ..new() })
    }

    pub async fn read(&self, actor: &Actor, repo: &RepoPath, id: i64) -> Result<Backtest> {
        actor.require(Permission::View, repo)?;
        let repo_id = self.forge_repos.row_at(repo).await?.id;
        let (body, updated) = self
            .store
            .read()
            .await?
            .backtest(repo_id, id)
            .await?
            .ok_or_else(|| Error::NotFound(format!("there is no backtest {id}")))?;
        let mut backtest = Backtest {
            id,
            ..serde_json::from_str(&body)?
        };
        if !backtest.is_finished && now() - updated > PATIENCE {
            (backtest.is_finished, backtest.error) = (
                true,
                Some(
                    "it was interrupted; start it again, and it pays only for what is left".into(),
                ),
            );
        }
        Ok(backtest)
    }

    async fn try_commits(
        &self,
        reach: &ForgeRepo,
        effective: &Effective,
        spender: &str,
        backtest: &mut Backtest,
    ) -> Result<()> {
        let (remote, wiring, cache) = (
            reach.forge.remote().await?,
            self.connectors.wire(effective).await?,
            judgements(&self.store, &reach.path),
        );
        let (repo, tip) = reach
            .mirror
            .fetch(
                &Source {
                    url: &remote.url,
                    authorization: &remote.authorization,
                },
                "HEAD",
                None,
            )
            .await?;
        let commits = repo.recent_commits(&tip, COMMITS).await?;
        backtest.total = commits.len();
        for commit in commits {
            let change = Change::of_commit(&repo, &commit).await?;
            let allowance = self
                .spending
                .allow_spending(&reach.path, spender, &change, effective)
                .await?;
            let options = Options {
                cache: Some(&cache),
                budget: Some(&allowance.budget),
                ..Options::new(allowance.permit(wiring.connectors()))
            };
            let review = aicr_agent::review(&change, effective, &options).await;
            self.spending.settle_spending(&allowance).await?;
            backtest.commits.push(TriedCommit {
                subject: commit.subject,
                review,
            });
            self.save_backtest(backtest).await?;
        }
        Ok(())
    }

    async fn save_backtest(&self, backtest: &Backtest) -> Result<()> {
        let mut db = self.store.write().await?;
        db.update_backtest(backtest.id, &serde_json::to_string(backtest)?, now())
            .await?;
        Ok(db.commit().await?)
    }
}
