//! What a caller gives a review to work with.

use aicr_mcp::Server;
use aicr_model::Model;

use crate::conversation::budget::Budget;
use crate::stored::cache::Cache;

/// What a review may use.
#[derive(Clone)]
pub struct Options<'a> {
    /// The model and the MCP servers, or why they cannot be had. That is an error only for the
    /// criteria that need them.
    pub connectors: Result<Connectors<'a>, String>,
    pub cache: Option<&'a Cache>,
    /// The most tokens to spend; by default it grows with the change.
    pub budget: Option<&'a Budget>,
    pub suggest_reviewers: bool,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Clone)]
pub struct Connectors<'a> {
    pub model: &'a Model,
    pub mcp_servers: Vec<Server>,
}

/// How many of a review's conversations have ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl<'a> Options<'a> {
    /// No cache, no reviewers and the default budget.
    pub fn new(connectors: Result<Connectors<'a>, String>) -> Self {
        Self {
            connectors,
            cache: None,
            budget: None,
            suggest_reviewers: false,
            on_progress: &|_| (),
        }
    }
}
