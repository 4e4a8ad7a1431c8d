//! One conversation with the model: tool calls until it answers, and a bounded repair of the
//! answer.

use std::fmt;

use aicr_model::{Conversation, Message, ModelError, Reply, Stop, ToolCall, ToolResult};
use aicr_results::Usage;
use futures_util::future::try_join_all;

use crate::conversation::evidence::Evidence;
use crate::conversation::lookups::{LookupResult, built_in};
use crate::conversation::shared::Shared;
use crate::plan::sizes::BYTES_PER_TOKEN;
use crate::text::{clip, whole_lines};

const MAX_TOOL_ROUNDS: usize = 12;
const MAX_CALLS_PER_ROUND: usize = 16;
const MAX_RESULT_BYTES: usize = 16_000;
/// A result that has to be shorter than this is of no use.
const MIN_RESULT_BYTES: usize = 200;
const MAX_REPAIRS: usize = 2;
const MAX_OUTPUT_TOKENS: usize = 128_000;

/// Holds conversations, and adds up what they cost and were shown.
pub(crate) struct Session<'a> {
    pub shared: &'a Shared<'a>,
    pub usage: Usage,
    pub evidence: Evidence,
    mcp_results: usize,
    mcp_errors: usize,
}

/// Why a conversation ended without an answer that is whole.
#[derive(Debug, Clone)]
pub(crate) enum NoAnswer {
    Refused { category: Option<String> },
    CutOff { tokens: usize },
    Unusable { problem: String },
    Failed { cause: String },
}

impl NoAnswer {
    /// Whether the model may answer when it is given fewer files.
    pub fn calls_for_smaller_batches(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::CutOff { .. })
    }
}

impl From<String> for NoAnswer {
    fn from(cause: String) -> Self {
        Self::Failed { cause }
    }
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { category } => {
                f.write_str("the model declined to answer")?;
                if let Some(category) = category {
                    write!(f, " ({})", clip(category, 100))?;
                }
                f.write_str("; run again, or use another model")
            }
            Self::CutOff { tokens } => write!(
                f,
                "the model's reply did not fit in {tokens} tokens; lower its effort, or use \
                 another model"
            ),
            Self::Unusable { problem } => write!(
                f,
                "the model gave no usable answer; run again, or use a stronger model ({problem})"
            ),
            Self::Failed { cause } => f.write_str(cause),
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            usage: Usage::default(),
            evidence: Evidence::default(),
            mcp_results: 0,
            mcp_errors: 0,
        }
    }

    /// Offers the tools, and talks until `read` finds no problem in an answer. `read` keeps what it
    /// can use of each one.
    pub async fn ask(
        &mut self,
        mut conversation: Conversation,
        read: impl FnMut(&str) -> Vec<String>,
    ) -> Result<(), NoAnswer> {
        conversation.tools = self.shared.tools.offered().await?;
        conversation.expects_tool_calls = self.shared.expects_lookups;
        self.talk(conversation, read).await
    }

    /// The same, with only the tools that `conversation` has.
    pub async fn talk(
        &mut self,
        mut conversation: Conversation,
        mut read: impl FnMut(&str) -> Vec<String>,
    ) -> Result<(), NoAnswer> {
        let mut tool_rounds = 0;
        let mut repairs = 0;
        loop {
            let reply = self.finished_reply(&conversation).await?;
            conversation.messages.extend(reply.message);
            if !reply.tool_calls.is_empty() {
                tool_rounds += 1;
                let room = self.room_for_results(&conversation, tool_rounds)?;
                let results = self.run_tools(&reply.tool_calls, room).await?;
                conversation.messages.push(Message::ToolResults(results));
                continue;
            }
            if self.mcp_errors > 0 && self.mcp_results == 0 {
                let cause = "every call to an MCP tool failed; check its server and run again";
                return Err(cause.to_owned().into());
            }
            let problems = read(&reply.text);
            let Some(problem) = problems.first().cloned() else {
                return Ok(());
            };
            if repairs == MAX_REPAIRS {
                return Err(NoAnswer::Unusable { problem });
            }
            repairs += 1;
            conversation.messages.push(repair_request(&problems));
        }
    }

    /// Whether the model takes tools. A server tells that only by refusing them, so it is sent a
    /// few.
    pub async fn model_takes_tools(&mut self) -> bool {
        const ENOUGH_TOKENS: usize = 16;
        let model = self.shared.model;
        if model.has_tools() {
            let probe = Conversation {
                tools: built_in(false),
                ..Conversation::probe()
            };
            // If it fails for another reason, so will the review's own calls.
            let _ = self.reply(&probe, ENOUGH_TOKENS).await;
        }
        model.has_tools()
    }

    /// Thinking and answer share one limit, so a reply that is cut off is asked for again with
    /// twice as many tokens, for as long as the context has room.
    async fn finished_reply(&mut self, conversation: &Conversation) -> Result<Reply, NoAnswer> {
        let Shared { model, sizes, .. } = self.shared;
        let prompt_tokens = conversation.bytes() / BYTES_PER_TOKEN;
        let room = sizes.context_tokens.saturating_sub(prompt_tokens);
        let mut tokens = sizes.output_tokens;
        loop {
            let reply = self.reply(conversation, tokens).await?;
            self.evidence.is_without_tools |= !model.has_tools();
            // The server may have shown by now that it allows fewer than we asked for.
            let limit = model.output_limit().unwrap_or(MAX_OUTPUT_TOKENS);
            tokens = tokens.min(limit);
            let more = (2 * tokens).min(room).min(limit);
            match reply.stop {
                Stop::Finished => return Ok(reply),
                Stop::Refused { category } => return Err(NoAnswer::Refused { category }),
                Stop::CutOff if more <= tokens => return Err(NoAnswer::CutOff { tokens }),
                Stop::CutOff => tokens = more,
            }
        }
    }

    /// One call, paid for from the budget.
    async fn reply(
        &mut self,
        conversation: &Conversation,
        output_tokens: usize,
    ) -> Result<Reply, String> {
        let Shared { model, budget, .. } = self.shared;
        let input = (conversation.bytes() / BYTES_PER_TOKEN) as u64;
        let output = output_tokens as u64;
        let least = input + output.min(1_000);
        let Some(mut reservation) = budget.reserve(least, input + output).await else {
            let limit = budget.limit;
            return Err(format!(
                "over the budget of {limit} tokens; raise it and run again"
            ));
        };
        if let Some(error) = self.shared.halted.get() {
            return Err(error.to_string());
        }

        let affordable = (reservation.tokens - input) as usize;
        let reply = model.reply(conversation, affordable).await;
        let usage = model.priced(usage_of(&reply));
        reservation.usage = usage;
        self.usage = self.usage + usage;
        reservation.spent = match usage.total() {
            // A server that does not count is charged our estimate.
            0 if reply.is_ok() => input,
            counted => counted,
        };
        reply.map_err(|error| {
            if error.is_lasting() || matches!(error, ModelError::TooLong { .. }) {
                self.shared.halted.get_or_init(|| error.clone());
            }
            error.to_string()
        })
    }

    /// Past the last round there is none, which tells the model to answer.
    fn room_for_results(&self, conversation: &Conversation, round: usize) -> Result<usize, String> {
        if round > MAX_TOOL_ROUNDS + MAX_REPAIRS {
            Err("the model kept calling tools and gave no answer; run again".to_owned())
        } else if round > MAX_TOOL_ROUNDS {
            Ok(0)
        } else {
            let prompt = self.shared.sizes.prompt;
            Ok(prompt.saturating_sub(conversation.bytes()))
        }
    }

    /// A result for each call. They take half of `room` at most, so that another round can follow.
    async fn run_tools(
        &mut self,
        calls: &[ToolCall],
        room: usize,
    ) -> Result<Vec<ToolResult>, String> {
        let (run, put_off) = calls.split_at(calls.len().min(MAX_CALLS_PER_ROUND));
        let max_bytes = (room / 2 / run.len().max(1)).min(MAX_RESULT_BYTES);
        if max_bytes < MIN_RESULT_BYTES {
            let refusal = |call| result(call, "No more look-ups. Answer now.".to_owned());
            return Ok(calls.iter().map(refusal).collect());
        }

        let tools = self.shared.tools;
        let answers = try_join_all(run.iter().map(|call| tools.call(call))).await?;
        let mut results = vec![];
        for (call, answered) in run.iter().zip(answers) {
            if answered.is_error {
                self.mcp_errors += 1;
            } else if answered.lookup.result == LookupResult::Mcp {
                self.mcp_results += 1;
            }
            self.evidence.add_lookup(self.shared.plan, answered.lookup);
            results.push(result(call, shortened(answered.text, max_bytes)));
        }
        for call in put_off {
            results.push(result(call, "Too many calls at once. Ask again.".into()));
        }
        Ok(results)
    }
}

fn usage_of(reply: &Result<Reply, ModelError>) -> Usage {
    match reply {
        Ok(reply) => reply.usage,
        Err(ModelError::TooLong { read_tokens }) => Usage {
            input_tokens: read_tokens.unwrap_or(0),
            ..Usage::default()
        },
        Err(_) => Usage::default(),
    }
}

fn result(call: &ToolCall, text: String) -> ToolResult {
    ToolResult {
        call_id: call.id.clone(),
        text,
    }
}

fn shortened(text: String, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text;
    }
    let start = whole_lines(&text, max_bytes);
    format!("{start}\n(Cut here. Ask for a later start or a narrower search.)")
}

fn repair_request(problems: &[String]) -> Message {
    let mut text = String::from("Mend this, and send the whole JSON answer again:\n");
    for problem in problems.iter().take(30) {
        text.extend(["- ", problem, "\n"]);
    }
    Message::User(text)
}
