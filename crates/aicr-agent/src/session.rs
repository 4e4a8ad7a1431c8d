//! One conversation with the model: tool calls until it answers, and a bounded repair of the answer.

use std::sync::OnceLock;

use aicr_model::{Conversation, Message, Model, ModelError, Reply, Stop, ToolCall, ToolResult};
use aicr_results::Usage;
use futures_util::future::try_join_all;

use crate::packing::{BYTES_PER_TOKEN, Sizes};
use crate::tools::{Basis, Tools};
use crate::{budget::Budget, plan::Plan};

const MAX_TOOL_ROUNDS: usize = 12;
const MAX_CALLS_PER_ROUND: usize = 16;
const MAX_RESULT_BYTES: usize = 16_000;
const MAX_REPAIRS: usize = 2;

/// What the conversations of one pass over the change share.
pub(crate) struct Shared<'a> {
    pub plan: &'a Plan<'a>,
    pub model: &'a Model,
    pub tools: &'a Tools<'a>,
    pub budget: &'a Budget,
    pub sizes: Sizes,
    /// Set once no further call is worth making.
    pub halted: OnceLock<ModelError>,
}

pub(crate) struct Session<'a> {
    shared: &'a Shared<'a>,
    pub usage: Usage,
    pub basis: Basis,
}

/// What could be used of an answer, and what the model should mend.
pub(crate) struct Reading<T> {
    pub usable: Option<T>,
    pub problems: Vec<String>,
}

impl<T> Reading<T> {
    pub fn unusable(problem: impl Into<String>) -> Self {
        Self {
            usable: None,
            problems: vec![problem.into()],
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            usage: Usage::default(),
            basis: Basis::default(),
        }
    }

    /// The best answer that a fresh conversation gives, or why there is none.
    pub async fn ask<T>(
        &mut self,
        system: String,
        question: String,
        read: impl Fn(&str) -> Reading<T>,
    ) -> Result<T, String> {
        let tools = self.shared.tools.offered().await?;
        let mut conversation = Conversation {
            system,
            tools,
            messages: vec![Message::User(question)],
            ..Conversation::default()
        };
        let (mut tool_rounds, mut repairs, mut best) = (0, 0, None::<(usize, T)>);
        let cause = loop {
            let reply = match self.next_reply(&conversation).await {
                Ok(reply) => reply,
                Err(cause) => break cause,
            };
            conversation.messages.extend(reply.message);
            if !reply.tool_calls.is_empty() {
                tool_rounds += 1;
                if tool_rounds > MAX_TOOL_ROUNDS + MAX_REPAIRS {
                    break "the model kept calling tools and gave no answer; run again".to_owned();
                }
                let room = self
                    .shared
                    .sizes
                    .prompt
                    .saturating_sub(conversation.bytes());
                let room = if tool_rounds > MAX_TOOL_ROUNDS {
                    0
                } else {
                    room
                };
                conversation.messages.push(Message::ToolResults(
                    self.run_tools(&reply.tool_calls, room).await?,
                ));
                continue;
            }
            let Reading { usable, problems } = match reply.stop {
                Stop::Finished => read(&reply.text),
                Stop::CutOff => Reading::unusable("the reply was cut off; be briefer"),
                Stop::Refused { .. } => {
                    break "the model declined to answer; run again, or use another model"
                        .to_owned();
                }
            };
            if let Some(usable) = usable.filter(|_| {
                best.as_ref()
                    .is_none_or(|(fewest, _)| problems.len() <= *fewest)
            }) {
                best = Some((problems.len(), usable));
            }
            if problems.is_empty() || repairs == MAX_REPAIRS {
                break unusable_answer(problems.first().map_or("", String::as_str));
            }
            repairs += 1;
            let list: String = problems
                .iter()
                .take(30)
                .map(|problem| format!("- {problem}\n"))
                .collect();
            conversation.messages.push(Message::User(format!(
                "Mend this, and send the whole JSON answer again:\n{list}"
            )));
        };
        best.map(|(_, answer)| answer).ok_or(cause)
    }

    async fn next_reply(&mut self, conversation: &Conversation) -> Result<Reply, String> {
        let Shared {
            model,
            budget,
            sizes,
            halted,
            ..
        } = self.shared;
        let (input, output) = (
            (conversation.bytes() / BYTES_PER_TOKEN) as u64,
            sizes.output_tokens as u64,
        );
        let over_budget = || {
            format!(
                "over the budget of {} tokens; raise it and run again",
                budget.limit
            )
        };
        let mut reservation = budget
            .reserve(input + output.min(1_000), input + output)
            .await
            .ok_or_else(over_budget)?;
        if let Some(error) = halted.get() {
            return Err(error.to_string());
        }
        let reply = model
            .reply(conversation, (reservation.tokens - input) as usize)
            .await;
        let usage = match &reply {
            Ok(reply) => reply.usage,
            Err(ModelError::TooLong {
                read_tokens: Some(read),
            }) => Usage {
                input_tokens: *read,
                ..Usage::default()
            },
            Err(_) => Usage::default(),
        };
        self.usage = self.usage + usage;
        // A server that does not count is charged our estimate.
        reservation.spent = if reply.is_ok() && usage.total() == 0 {
            input
        } else {
            usage.total()
        };
        reply.map_err(|error| {
            if error.is_lasting() || matches!(error, ModelError::TooLong { .. }) {
                halted.get_or_init(|| error.clone());
            }
            error.to_string()
        })
    }

    async fn run_tools(
        &mut self,
        calls: &[ToolCall],
        room: usize,
    ) -> Result<Vec<ToolResult>, String> {
        let each = (room / 2 / calls.len().clamp(1, MAX_CALLS_PER_ROUND)).min(MAX_RESULT_BYTES);
        let affordable = if each < 200 { 0 } else { MAX_CALLS_PER_ROUND };
        let runs: Vec<_> = calls
            .iter()
            .take(affordable)
            .map(|call| self.shared.tools.call(call, each))
            .collect();
        let (texts, bases): (Vec<_>, Vec<_>) = try_join_all(runs).await?.into_iter().unzip();
        bases.into_iter().for_each(|basis| self.basis.join(basis));
        let refusal = if affordable == 0 {
            "No more look-ups. Answer now."
        } else {
            "Too many calls at once. Ask again."
        };
        let texts = texts
            .into_iter()
            .chain(std::iter::repeat(refusal.to_owned()));
        Ok(calls
            .iter()
            .zip(texts)
            .map(|(call, text)| ToolResult {
                call_id: call.id.clone(),
                text,
            })
            .collect())
    }
}

pub(crate) fn unusable_answer(problem: &str) -> String {
    format!("the model gave no usable answer; run again, or use a stronger model ({problem})")
}
