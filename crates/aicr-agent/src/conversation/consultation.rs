//! A conversation about criteria, with no change under review and no tools.

use std::sync::OnceLock;

use aicr_model::{Conversation, Message, ModelError};
use aicr_results::{Effective, Usage};
use serde_json::Value;

use crate::change::Change;
use crate::conversation::budget::Budget;
use crate::conversation::session::{NoAnswer, Session};
use crate::conversation::shared::Shared;
use crate::conversation::tools::Tools;
use crate::options::Options;
use crate::plan::Plan;
use crate::plan::sizes::{BYTES_PER_TOKEN, Sizes};

pub(crate) struct Consultation<'a> {
    effective: &'a Effective,
    options: &'a Options<'a>,
    instructions: &'static str,
    pub sizes: Sizes,
    pub usage: Usage,
}

impl<'a> Consultation<'a> {
    pub fn new(
        effective: &'a Effective,
        options: &'a Options<'a>,
        instructions: &'static str,
    ) -> Result<Self, String> {
        let model = options.connectors.as_ref().map_err(String::clone)?.model;
        let sizes = Sizes::new(model.context_tokens(), instructions.len());
        let too_long = || ModelError::TooLong { read_tokens: None }.to_string();
        Ok(Self {
            effective,
            options,
            instructions,
            sizes: sizes.ok_or_else(too_long)?,
            usage: Usage::default(),
        })
    }

    /// `read` is as for [`Session::ask`].
    pub async fn ask(
        &mut self,
        question: String,
        schema: Value,
        read: impl FnMut(&str) -> Vec<String>,
    ) -> Result<(), NoAnswer> {
        let options = self.options;
        let nothing = Change::default();
        let plan = Plan::outline(&nothing, self.effective).await;
        let tokens = (question.len() / BYTES_PER_TOKEN) as u64;
        let default_budget = Budget::new(Budget::default_limit(tokens));
        let shared = Shared {
            plan: &plan,
            model: options.connectors.as_ref().map_err(String::clone)?.model,
            tools: &Tools::new(&plan, &[]),
            budget: options.budget.unwrap_or(&default_budget),
            sizes: self.sizes,
            expects_lookups: false,
            halted: OnceLock::new(),
        };
        let conversation = Conversation {
            system: self.instructions.to_owned(),
            answer_schema: Some(schema),
            messages: vec![Message::User(question)],
            ..Conversation::default()
        };
        let mut session = Session::new(&shared);
        let asked = session.talk(conversation, read).await;
        self.usage = self.usage + session.usage;
        asked
    }
}
