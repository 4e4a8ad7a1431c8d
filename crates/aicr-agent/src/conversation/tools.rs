//! Runs the model's tool calls, and replays them to check a stored judgement.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use aicr_mcp::{McpTools, Server};
use aicr_model::{Tool, ToolCall};
use aicr_secrets::mask_lines;
use tokio::sync::OnceCell;

use crate::conversation::lookups::{Lookup, LookupResult, built_in, look_up};
use crate::digest::digest;
use crate::plan::Plan;
use crate::text::push_line;

pub(crate) struct Tools<'a> {
    plan: &'a Plan<'a>,
    servers: &'a [Server],
    mcp: OnceCell<Result<McpTools, String>>,
    had_an_outage: AtomicBool,
    /// What each look-up that was replayed gives now.
    replayed: Mutex<BTreeMap<Lookup, Option<String>>>,
}

/// A call that was answered.
pub(crate) struct Answered {
    /// For the model.
    pub text: String,
    pub lookup: Lookup,
    /// Whether an MCP tool answered with an error of its own.
    pub is_error: bool,
}

impl<'a> Tools<'a> {
    pub fn new(plan: &'a Plan<'a>, servers: &'a [Server]) -> Self {
        Self {
            plan,
            servers,
            mcp: OnceCell::new(),
            had_an_outage: AtomicBool::new(false),
            replayed: Mutex::default(),
        }
    }

    /// Whether the repository or an MCP server failed to answer.
    pub fn had_an_outage(&self) -> bool {
        self.had_an_outage.load(Relaxed)
    }

    /// Starts the MCP servers, the first time that a conversation needs them.
    pub async fn offered(&self) -> Result<Vec<Tool>, String> {
        let mut tools = built_in(self.plan.change.snapshot.is_some());
        tools.extend(self.mcp().await?.tools().iter().map(|tool| Tool {
            name: tool.name.clone(),
            description: tool.description.clone(),
            parameters: tool.parameters.clone(),
        }));
        Ok(tools)
    }

    /// Fails if the repository or an MCP server does. The model is not told and left to answer,
    /// since it would then pass what it wanted to see and could not.
    pub async fn call(&self, call: &ToolCall) -> Result<Answered, String> {
        let lookup = |result| Lookup {
            tool: call.name.clone(),
            arguments: call.arguments.to_string(),
            result,
        };
        if let Some(output) = self.mcp().await?.call(&call.name, &call.arguments).await {
            let output = output.map_err(|error| self.outage(error.to_string()))?;
            let mut text = String::from(if output.is_error {
                "The tool failed:\n"
            } else {
                "Result:\n"
            });
            for line in mask_lines(output.text.lines()) {
                push_line(&mut text, "| ", &line);
            }
            return Ok(Answered {
                text,
                lookup: lookup(LookupResult::Mcp),
                is_error: output.is_error,
            });
        }
        match look_up(self.plan, &call.name, &call.arguments).await {
            Ok(output) => Ok(Answered {
                text: output.text,
                lookup: lookup(LookupResult::BuiltIn {
                    digest: digest(&output.source),
                }),
                is_error: false,
            }),
            Err(error) => Err(self.outage(format!(
                "the repository could not be read for a look-up; run again ({error})"
            ))),
        }
    }

    /// The digest of what a built-in tool gives now; `None` if it fails.
    pub async fn replay(&self, lookup: &Lookup) -> Option<String> {
        let replayed = || self.replayed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = replayed().get(lookup) {
            return result.clone();
        }
        let arguments = serde_json::from_str(&lookup.arguments).ok()?;
        let output = look_up(self.plan, &lookup.tool, &arguments).await;
        let result = output.ok().map(|output| digest(&output.source));
        replayed().insert(lookup.clone(), result.clone());
        result
    }

    async fn mcp(&self) -> Result<&McpTools, String> {
        let connect = || async {
            let tools = McpTools::connect(self.servers).await;
            tools.map_err(|error| self.outage(error.to_string()))
        };
        let tools = self.mcp.get_or_init(connect).await;
        tools.as_ref().map_err(String::clone)
    }

    fn outage(&self, cause: String) -> String {
        self.had_an_outage.store(true, Relaxed);
        cause
    }
}
