//! Runs the model's tool calls, and notes what they gave, so that a stored judgement can be checked later.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use aicr_mcp::{McpTools, Server};
use aicr_model::{Tool, ToolCall};
use aicr_results::CriterionId;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::document::{clip, push_line};
use crate::lookups::{built_in, look_up};
use crate::{Change, cache::digest, ledger::Ledger, mask_lines};

pub(crate) struct Tools<'a> {
    change: &'a Change,
    servers: &'a [Server],
    mcp: OnceCell<Result<McpTools, String>>,
    mcp_failed: AtomicBool,
    /// The digest of each call that was replayed.
    replayed: Mutex<HashMap<String, Option<String>>>,
}

/// All that a judgement rests on beyond its prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Basis {
    calls: BTreeSet<Call>,
    /// The revision, if an MCP tool was used. Those cannot be replayed, so it holds for no other.
    mcp_revision: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Call {
    name: String,
    arguments: String,
    /// `None` for an MCP tool.
    digest: Option<String>,
}

impl Basis {
    pub fn join(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.mcp_revision = self.mcp_revision.take().or(other.mcp_revision);
    }

    pub fn enter(&self, criteria: &BTreeSet<CriterionId>, ledger: &mut Ledger) {
        ledger.lookups.extend(
            self.calls
                .iter()
                .map(|call| format!("{} {}", call.name, clip(&call.arguments, 300))),
        );
        if self.mcp_revision.is_some() {
            ledger.confidential.extend(criteria);
        }
    }
}

impl<'a> Tools<'a> {
    pub fn new(change: &'a Change, servers: &'a [Server]) -> Self {
        Self {
            change,
            servers,
            mcp: OnceCell::new(),
            mcp_failed: false.into(),
            replayed: Mutex::default(),
        }
    }

    pub fn had_an_outage(&self) -> bool {
        self.mcp_failed.load(Relaxed) || self.mcp.get().is_some_and(Result::is_err)
    }

    /// Starts the MCP servers, the first time that a conversation needs them.
    pub async fn offered(&self) -> Result<Vec<Tool>, String> {
        let mcp = self.mcp().await?.tools().iter();
        let mcp = mcp.map(|t| Tool {
            name: t.name.clone(),
            description: t.description.clone(),
            parameters: t.parameters.clone(),
        });
        Ok(built_in(self.change.snapshot.is_some())
            .into_iter()
            .chain(mcp)
            .collect())
    }

    async fn mcp(&self) -> Result<&McpTools, String> {
        let connect = || async {
            McpTools::connect(self.servers)
                .await
                .map_err(|error| error.to_string())
        };
        self.mcp
            .get_or_init(connect)
            .await
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The text for the model, of at most about `max_bytes`. Fails only when an MCP server does.
    pub async fn call(&self, call: &ToolCall, max_bytes: usize) -> Result<(String, Basis), String> {
        let mut basis = Basis::default();
        let (mut text, digest) = match self.mcp().await?.call(&call.name, &call.arguments).await {
            Some(result) => {
                self.mcp_failed.fetch_or(result.is_err(), Relaxed);
                basis.mcp_revision = Some(self.revision());
                let output = result.map_err(|error| error.to_string())?;
                let mut text = String::from(if output.is_error {
                    "The tool failed:\n"
                } else {
                    "Result:\n"
                });
                mask_lines(output.text.lines()).for_each(|line| push_line(&mut text, "| ", &line));
                (text, None)
            }
            None => {
                let output = look_up(self.change, &call.name, &call.arguments).await;
                (output.text, Some(digest(&output.source)))
            }
        };
        basis.calls.insert(Call {
            name: call.name.clone(),
            arguments: call.arguments.to_string(),
            digest,
        });
        if text.len() > max_bytes {
            text = format!(
                "{}\n(Cut here. Ask for a later start or a narrower search.)",
                clip(&text, max_bytes)
            );
        }
        Ok((text, basis))
    }

    /// Whether every call gives what it gave.
    pub async fn still_holds(&self, basis: &Basis) -> bool {
        let replayed = || self.replayed.lock().unwrap_or_else(PoisonError::into_inner);
        for call in basis.calls.iter().filter(|call| call.digest.is_some()) {
            let key = format!("{} {}", call.name, call.arguments);
            if !replayed().contains_key(&key) {
                let output = look_up(
                    self.change,
                    &call.name,
                    &serde_json::from_str(&call.arguments).unwrap_or_default(),
                )
                .await;
                replayed().insert(key.clone(), Some(digest(&output.source)));
            }
            if replayed().get(&key) != Some(&call.digest) {
                return false;
            }
        }
        basis
            .mcp_revision
            .as_ref()
            .is_none_or(|revision| *revision == self.revision())
    }

    fn revision(&self) -> String {
        let of_patch = || digest(&format!("{:?}", self.change.files));
        self.change
            .snapshot
            .as_ref()
            .map_or_else(of_patch, |snapshot| snapshot.head_id().to_owned())
    }
}
