//! Stores each judgement under all that the model was shown, and reuses it while that holds.
//!
//! The unit is a whole conversation. A verdict on one file may rest on any other text in the same
//! prompt, and the model cannot be relied on to say so.
//!
//! The entry point is [`Judgements::recall`], and [`Judgements::remember`] is its counterpart.

pub(crate) mod cache;
mod folder;
pub(crate) mod habit;
pub(crate) mod storage;
pub(crate) mod wording;

use std::collections::BTreeSet;
use std::io;

use aicr_mcp::Server;
use aicr_model::Model;
use aicr_results::CriterionId;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::change::document::Numbers;
use crate::claim::Claim;
use crate::conversation::evidence::{Comparison, Evidence, whole_change_digest};
use crate::conversation::session::Session;
use crate::conversation::shared::Shared;
use crate::conversation::{intent, prompt};
use crate::digest::digest;
use crate::judge::outcome::Outcome;
use crate::plan::Plan;
use crate::stored::cache::Cache;
use crate::stored::wording::criterion_digest;
use crate::task::Task;

/// Enough for a thousand criteria and their recent wordings.
const MAX_JUDGEMENTS_PER_KEY: usize = 100;

/// The stored judgements, as one review reads and writes them.
pub(crate) struct Judgements<'a> {
    cache: Option<&'a Cache>,
    plan: &'a Plan<'a>,
    /// The digest of the model, the prompts and the tools.
    pub setup: String,
}

/// What one conversation said. The criteria are not part of the key that it is stored under, so
/// that editing one of them does not put the verdicts of the others at risk.
#[derive(Serialize, Deserialize)]
struct StoredJudgement {
    /// The keys of the criteria that it settled.
    criteria: BTreeSet<String>,
    outcome: Outcome,
}

/// A stored outcome that still holds, and the criteria that it settles.
pub(crate) struct Recalled {
    pub criteria: BTreeSet<CriterionId>,
    pub outcome: Outcome,
}

impl<'a> Judgements<'a> {
    pub fn new(
        cache: Option<&'a Cache>,
        plan: &'a Plan<'a>,
        model: &Model,
        mcp_servers: &[Server],
    ) -> Self {
        let servers: Vec<_> = mcp_servers
            .iter()
            .map(|server| json!([server.name, server.connector.spec(), server.tools]))
            .collect();
        let team_prompt = plan.effective.system_prompt.as_ref();
        let setup = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "prompts": prompt::ALL,
            "team_prompt": team_prompt.map(|prompt| &prompt.value),
            "model": model.identity(),
            "servers": servers,
            "has_repository": plan.change.snapshot.is_some(),
        });
        Self {
            cache,
            plan,
            setup: digest(&setup.to_string()),
        }
    }

    /// What is known about `task`, which is left with what is not. A judgement that was made
    /// without tools counts only while the model has none, which `session` may have to find out.
    pub async fn recall(&self, task: &mut Task<'_>, session: &mut Session<'_>) -> Vec<Recalled> {
        let Some(cache) = self.cache else {
            return vec![];
        };
        let stored: Vec<StoredJudgement> = cache
            .reuse(&self.key(session.shared, task))
            .await
            .unwrap_or_default();
        let mut recalled = vec![];
        for judgement in stored.into_iter().rev() {
            let mut criteria = task.criteria.clone();
            criteria.retain(|id| judgement.criteria.contains(&self.criterion_key(task, *id)));
            let mut outcome = judgement.outcome;
            outcome.retain_criteria(&criteria);
            if !task.wants_overview() {
                outcome.overview = None;
            }
            let is_of_use = !criteria.is_empty() || outcome.overview.is_some();
            if !is_of_use || !self.holds(&outcome.evidence, session).await {
                continue;
            }
            task.criteria.retain(|id| !criteria.contains(id));
            if let Some(whole) = &mut task.whole {
                whole.wants_overview &= outcome.overview.is_none();
            }
            recalled.push(Recalled { criteria, outcome });
        }
        recalled
    }

    async fn holds(&self, evidence: &Evidence, session: &mut Session<'_>) -> bool {
        if evidence.is_without_tools && session.model_takes_tools().await {
            return false;
        }
        evidence.compare(self.plan, session.shared.tools).await == Comparison::Same
    }

    /// Stores what `outcome` settled.
    pub async fn remember(
        &self,
        shared: &Shared<'_>,
        task: &Task<'_>,
        outcome: &Outcome,
    ) -> io::Result<()> {
        let Some(cache) = self.cache else {
            return Ok(());
        };
        let mut settled = task.criteria.clone();
        settled.retain(|id| !outcome.unsettled.contains_key(id));
        let has_news = !settled.is_empty() || outcome.overview.is_some();
        if !has_news {
            return Ok(());
        }
        let mut newest = StoredJudgement {
            criteria: settled
                .iter()
                .map(|id| self.criterion_key(task, *id))
                .collect(),
            outcome: outcome.clone(),
        };
        newest.outcome.retain_criteria(&settled);

        let key = self.key(shared, task);
        let mut stored: Vec<StoredJudgement> = cache.get(&key).await.unwrap_or_default();
        for older in &mut stored {
            older.criteria.retain(|key| !newest.criteria.contains(key));
            if outcome.overview.is_some() {
                older.outcome.overview = None;
            }
        }
        stored.retain(|older| !older.criteria.is_empty() || older.outcome.overview.is_some());
        stored.push(newest);
        stored.drain(..stored.len().saturating_sub(MAX_JUDGEMENTS_PER_KEY));
        cache.put(key, json!(stored)).await
    }

    /// The context that this model turned out to have, if less than `configured`.
    pub async fn context_tokens(&self, configured: usize) -> usize {
        let Some(cache) = self.cache else {
            return configured;
        };
        let learnt = cache.reuse(&self.context_key(configured)).await;
        learnt.unwrap_or(configured)
    }

    pub async fn remember_context_tokens(&self, configured: usize, actual: usize) {
        if let Some(cache) = self.cache {
            // If this is not stored, the next review only finds it out again.
            let _ = cache.put(self.context_key(configured), json!(actual)).await;
        }
    }

    fn context_key(&self, configured: usize) -> String {
        digest(&format!("context {} {configured}", self.setup))
    }

    /// Of all that the task shows, apart from criteria and line numbers.
    fn key(&self, shared: &Shared<'_>, task: &Task<'_>) -> String {
        let change = self.plan.change;
        let whole = task.whole.as_ref().map(|whole| {
            let labels: BTreeSet<_> = change.labels.iter().collect();
            json!([
                whole_change_digest(self.plan),
                whole.file_list,
                whole.is_recheck,
                labels
            ])
        });
        let intent = intent::for_task(shared, task);
        let mut text = json!([self.setup, intent, whole]).to_string();
        for piece in &task.pieces {
            let lines = piece.lines.clone();
            piece.document.render(lines, Numbers::Hidden, &mut text);
        }
        digest(&text)
    }

    /// Of what the task asks under this criterion.
    fn criterion_key(&self, task: &Task<'_>, id: CriterionId) -> String {
        let wording = self.plan.criteria.get(&id).map(|it| criterion_digest(it));
        let covered: Vec<bool> = task
            .pieces
            .iter()
            .map(|piece| piece.is_covered_by(id))
            .collect();
        let questions: Vec<&Claim> = task
            .questions()
            .filter(|question| question.criterion == id)
            .collect();
        digest(&json!([wording, covered, questions]).to_string())
    }
}
