//! Stores each judgement under all that it depended on, and reuses it while that holds.

use std::collections::{BTreeMap, BTreeSet};

use aicr_results::CriterionId;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cache::{Cache, digest};
use crate::document::{Numbers, describe};
use crate::judge::Outcome;
use crate::ledger::{Ledger, Overview};
use crate::tools::{Basis, Tools};
use crate::{Connectors, claim::Claim, packing::Piece, plan::Plan, prompt};

/// Enough for a thousand criteria and their recent wordings.
const MAX_ROUNDS: usize = 100;

pub(crate) struct Memory<'a> {
    cache: Option<&'a Cache>,
    plan: &'a Plan<'a>,
    /// The model, the prompts and the MCP servers.
    setup: String,
    criterion_keys: BTreeMap<CriterionId, String>,
}

/// What one conversation said about one piece, or the conclusion about the whole change.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Round {
    /// The keys of the criteria that it settled.
    criteria: BTreeSet<String>,
    pub claims: Vec<Claim>,
    questions: Vec<Claim>,
    note: Option<String>,
    pub overview: Option<Overview>,
    pub basis: Basis,
}

impl<'a> Memory<'a> {
    pub fn new(cache: Option<&'a Cache>, plan: &'a Plan<'a>, connectors: &Connectors<'_>) -> Self {
        let servers: Vec<_> = connectors
            .mcp_servers
            .iter()
            .map(|s| json!([s.name, s.connector.spec(), s.tools]))
            .collect();
        let system_prompt = plan
            .effective
            .system_prompt
            .as_ref()
            .map(|prompt| &prompt.value);
        let has_repository = plan.change.snapshot.is_some();
        let setup = json!([
            env!("CARGO_PKG_VERSION"),
            prompt::ALL,
            connectors.model.identity(),
            system_prompt,
            servers,
            has_repository
        ]);
        let keys = plan.criteria.values().map(|c| {
            (
                c.id,
                digest(&json!([c.id, c.title, c.description]).to_string()),
            )
        });
        Self {
            cache,
            plan,
            setup: digest(&setup.to_string()),
            criterion_keys: keys.collect(),
        }
    }

    /// Enters what is known about `piece` in the ledger, and leaves it the criteria that are not.
    pub async fn recall(&self, piece: &mut Piece, tools: &Tools<'_>, ledger: &mut Ledger) {
        for round in self
            .reusable::<Vec<Round>>(|| self.piece_key(piece))
            .await
            .unwrap_or_default()
        {
            let is_settled = |id: &CriterionId| {
                self.criterion_keys
                    .get(id)
                    .is_some_and(|key| round.criteria.contains(key))
            };
            let settled: BTreeSet<_> = piece.criteria.iter().copied().filter(is_settled).collect();
            if settled.is_empty() || !tools.still_holds(&round.basis).await {
                continue;
            }
            let placed = |claims: &[Claim]| -> Vec<Claim> {
                let wanted = claims
                    .iter()
                    .filter(|claim| settled.contains(&claim.criterion));
                wanted
                    .map(|claim| claim.moved(piece.document, 0, piece.lines.start))
                    .collect()
            };
            ledger.claims.extend(placed(&round.claims));
            ledger.questions.extend(placed(&round.questions));
            ledger.notes.extend(
                round
                    .note
                    .map(|note| ((piece.document, piece.lines.start), note)),
            );
            round.basis.enter(&settled, ledger);
            piece.criteria.retain(|id| !settled.contains(id));
        }
    }

    /// Stores what `outcome` settled about its pieces. An error is never stored.
    pub async fn remember(&self, outcome: &Outcome) -> std::io::Result<()> {
        let Some(cache) = self.cache else {
            return Ok(());
        };
        let mut entries = vec![];
        for piece in &outcome.task.pieces {
            let Some(round) = self.round(piece, outcome) else {
                continue;
            };
            let key = self.piece_key(piece);
            let mut rounds: Vec<Round> = cache.get(&key).await.unwrap_or_default();
            rounds.retain_mut(|older| {
                older
                    .criteria
                    .retain(|criterion| !round.criteria.contains(criterion));
                !older.criteria.is_empty()
            });
            rounds.push(round);
            entries.push((
                key,
                serde_json::to_string(rounds.split_at(rounds.len().saturating_sub(MAX_ROUNDS)).1)?,
            ));
        }
        if entries.is_empty() {
            Ok(())
        } else {
            cache.storage.put(entries).await
        }
    }

    fn round(&self, piece: &Piece, outcome: &Outcome) -> Option<Round> {
        let settled: Vec<_> = piece
            .criteria
            .iter()
            .filter(|id| !outcome.unsettled.contains_key(id))
            .collect();
        let is_first = outcome
            .task
            .pieces
            .iter()
            .find(|other| other.document == piece.document)
            .map(|p| &p.lines)
            == Some(&piece.lines);
        let own = |claims: &[Claim]| -> Vec<Claim> {
            let is_here = |claim: &&Claim| {
                claim.document == piece.document
                    && settled.contains(&&claim.criterion)
                    && claim
                        .lines
                        .as_ref()
                        .map_or(is_first, |lines| piece.lines.contains(&lines.start))
            };
            claims
                .iter()
                .filter(is_here)
                .map(|claim| claim.moved(0, piece.lines.start, 0))
                .collect()
        };
        (!settled.is_empty()).then(|| Round {
            criteria: settled
                .iter()
                .filter_map(|id| self.criterion_keys.get(id).cloned())
                .collect(),
            claims: own(&outcome.local),
            questions: own(&outcome.questions),
            note: outcome
                .notes
                .get(&(piece.document, piece.lines.start))
                .cloned(),
            overview: None,
            basis: outcome.basis.clone(),
        })
    }

    pub async fn recall_conclusion(&self, ledger: &Ledger, tools: &Tools<'_>) -> Option<Round> {
        let round: Round = self.reusable(|| self.conclusion_key(ledger)).await?;
        tools.still_holds(&round.basis).await.then_some(round)
    }

    pub async fn remember_conclusion(&self, ledger: &Ledger, round: &Round) -> std::io::Result<()> {
        let Some(cache) = self.cache else {
            return Ok(());
        };
        cache.put(self.conclusion_key(ledger), json!(round)).await
    }

    /// The context that this model turned out to have, if less than `configured`.
    pub async fn context_tokens(&self, configured: usize) -> usize {
        self.reusable(|| self.context_key(configured))
            .await
            .unwrap_or(configured)
    }

    pub async fn remember_context_tokens(
        &self,
        configured: usize,
        actual: usize,
    ) -> std::io::Result<()> {
        let Some(cache) = self.cache else {
            return Ok(());
        };
        cache.put(self.context_key(configured), json!(actual)).await
    }

    async fn reusable<T: serde::de::DeserializeOwned>(
        &self,
        key: impl FnOnce() -> String,
    ) -> Option<T> {
        self.cache.filter(|cache| cache.reuses)?.get(&key()).await
    }

    fn context_key(&self, configured: usize) -> String {
        digest(&format!("context {} {configured}", self.setup))
    }

    fn piece_key(&self, piece: &Piece) -> String {
        let mut text = format!("piece {}\n", self.setup);
        if let Some(document) = self.plan.documents.get(piece.document) {
            document.render(piece.lines.clone(), Numbers::Hidden, &mut text);
        }
        digest(&text)
    }

    fn conclusion_key(&self, ledger: &Ledger) -> String {
        let Plan {
            change, documents, ..
        } = self.plan;
        let whole = |(index, document): (usize, &crate::document::Document<'_>)| {
            self.piece_key(&Piece {
                document: index,
                lines: document.all(),
                bytes: 0,
                criteria: vec![],
            })
        };
        let documents: Vec<_> = documents.iter().enumerate().map(whole).collect();
        let files: Vec<_> = change
            .files
            .iter()
            .map(|file| (&file.path, describe(file)))
            .collect();
        let questions: BTreeSet<_> = ledger
            .questions
            .iter()
            .map(|question| json!(question).to_string())
            .collect();
        let asked: BTreeSet<_> = ledger
            .questions
            .iter()
            .map(|question| self.criterion_keys.get(&question.criterion))
            .collect();
        let labels: BTreeSet<_> = change.labels.iter().collect();
        digest(
            &json!([
                self.setup,
                documents,
                files,
                questions,
                asked,
                change.title,
                change.description,
                labels
            ])
            .to_string(),
        )
    }
}
