//! Sends a conversation, and retries or adapts until there is a reply or a cause.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use aicr_results::Usage;
use futures_util::future::BoxFuture;

use crate::call::{Call, Feature, Lessons, Wire};
use crate::connector::Connector;
use crate::fault::{FEW_RETRIES, Fault};
use crate::wire::{Ending, RawReply};
use crate::{
    ConfigError, ConnectorSpec, Conversation, Message, ModelError, Reply, Variables, transport,
};

/// How often a paused reply is resumed before it counts as cut off.
const MAX_RESUMPTIONS: usize = 4;

const PROBE_OUTPUT_TOKENS: usize = 16;

pub struct Model {
    connector: Connector,
    http: reqwest::Client,
    lessons: Mutex<Lessons>,
}

impl Model {
    pub fn new(spec: &ConnectorSpec, variables: Variables<'_>) -> Result<Self, ConfigError> {
        let connector = spec.resolve(variables)?;
        let http = aicr_http::client_for(&connector.base_url)
            .map_err(|error| ConfigError::Http(error.to_string()))?;
        Ok(Self {
            connector,
            http,
            lessons: Mutex::default(),
        })
    }

    /// The model, its host and its effort, with no credentials: two models that may answer
    /// differently differ in it.
    pub fn identity(&self) -> String {
        let Connector { model, effort, .. } = &self.connector;
        format!(
            "{model} at {} (effort {})",
            self.connector.origin(),
            effort.name()
        )
    }

    /// `usage` with its cost, if this model has prices.
    pub fn priced(&self, usage: Usage) -> Usage {
        Usage {
            cost_usd: self.connector.prices.map(|prices| prices.cost_of(usage)),
            ..usage
        }
    }

    pub fn context_tokens(&self) -> usize {
        self.connector.context_tokens
    }

    pub fn concurrency(&self) -> usize {
        self.connector.concurrency
    }

    /// False once the server has said that this model takes no tools.
    pub fn has_tools(&self) -> bool {
        !self.lessons().refused.contains(&Feature::Tools)
    }

    /// The most tokens that the server allows a reply, once it has refused more.
    pub fn output_limit(&self) -> Option<usize> {
        self.lessons().output_limit
    }

    /// The model's next reply, of at most `max_tokens` with its thinking, or of fewer if the server
    /// allows no more. Dropping the future ends the call.
    pub async fn reply(
        &self,
        conversation: &Conversation,
        max_tokens: usize,
    ) -> Result<Reply, ModelError> {
        let mut reply = self.ask(conversation, max_tokens).await?;

        if reply.ending == Ending::BrokeSchema && conversation.answer_schema.is_some() {
            let unconstrained = Conversation {
                answer_schema: None,
                ..conversation.clone()
            };
            let wasted = reply.usage;
            reply = self
                .ask(&unconstrained, tokens_left(max_tokens, &reply))
                .await?;
            reply.usage = reply.usage + wasted;
        }

        for _ in 0..MAX_RESUMPTIONS {
            if reply.ending != Ending::Paused {
                break;
            }
            let mut resumed = conversation.clone();
            resumed
                .messages
                .push(Message::Assistant(reply.echo.clone()));
            let rest = self.ask(&resumed, tokens_left(max_tokens, &reply)).await?;
            reply.extend(rest);
        }
        Ok(reply.into_reply())
    }

    /// One reply from a model that read the whole prompt.
    ///
    /// Some servers cut a long prompt and answer as if they had not. Then they count fewer tokens
    /// than it can have, or exactly as many as a context holds. Zero means that they do not count.
    async fn ask(
        &self,
        conversation: &Conversation,
        max_tokens: usize,
    ) -> Result<RawReply, ModelError> {
        let mut reply = self.send(conversation, max_tokens).await?;
        let read = reply.usage.prompt_tokens();
        let cut = ModelError::TooLong {
            read_tokens: Some(read),
        };
        if read > 0 && read < conversation.least_tokens() {
            return Err(cut);
        }
        let is_a_context_size =
            read >= 2_047 && (read.is_power_of_two() || read.saturating_add(1).is_power_of_two());
        if is_a_context_size && reply.ending != Ending::Paused {
            // It may be chance, unless a longer prompt counts the same. The addition outweighs what
            // a server adds to a prompt for thinking, which so short a reply has no room for.
            let mut longer = conversation.clone();
            let addition = "Please go on as you were asked above. ".repeat(10);
            longer.messages.push(Message::User(addition));
            let probe = self.send(&longer, PROBE_OUTPUT_TOKENS).await?.usage;
            if probe.prompt_tokens() <= read {
                return Err(cut);
            }
            reply.usage = reply.usage + probe;
        }
        Ok(reply)
    }

    /// Boxed, to keep the futures of its callers small.
    fn send<'a>(
        &'a self,
        conversation: &'a Conversation,
        max_tokens: usize,
    ) -> BoxFuture<'a, Result<RawReply, ModelError>> {
        let lessons = self.lessons().clone();
        let call = Call::new(&self.connector, conversation, max_tokens, lessons);
        Box::pin(self.with_retries(call))
    }

    /// Retries the faults that may pass.
    async fn with_retries(&self, mut call: Call<'_>) -> Result<RawReply, ModelError> {
        let mut first_failure = None;
        let mut retries = 0;
        loop {
            let fault = match self.negotiate(&mut call).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            // The window opens at the first failure, so that a slow call is retried too.
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            let time_left = self.connector.retry_for.saturating_sub(failing_for);
            let wait = fault.wait(retries).filter(|wait| *wait < time_left);

            // A missing route can look like an outage. Chat completions get only one try, so that
            // a real outage does not end with every later call on the lesser route.
            let has_lasted = retries == FEW_RETRIES || wait.is_none();
            if has_lasted
                && call.other_route_fault.is_none()
                && let Some(mut chat_call) = call.moved_to_chat(&fault)
            {
                match self.negotiate(&mut chat_call).await {
                    Ok(reply) => return Ok(reply),
                    Err(chat_fault) => call.other_route_fault = Some(chat_fault),
                }
            }

            let Some(wait) = wait else {
                return Err(explain(fault, call));
            };
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    /// Changes the call until the server takes it, or until no change would help.
    async fn negotiate(&self, call: &mut Call<'_>) -> Result<RawReply, Fault> {
        let mut is_repeat = false;
        loop {
            let fault = match self.attempt(call).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let Some(adapted) = call.adapted_to(&fault) else {
                return Err(fault);
            };
            if !is_repeat && adapted.needs_a_second_refusal(call, &fault) {
                tokio::time::sleep(aicr_http::backoff(0)).await;
                is_repeat = true;
            } else {
                *call = adapted;
                is_repeat = false;
            }
        }
    }

    async fn attempt(&self, call: &Call<'_>) -> Result<RawReply, Fault> {
        match transport::attempt(&self.http, call).await {
            // Only a shorter prompt would leave the reply more room.
            Ok(reply) if reply.ending == Ending::CutOff && call.is_short_of_context => {
                Err(Fault::Final(ModelError::TooLong { read_tokens: None }))
            }
            Ok(reply) => {
                self.lessons().learn_from(call);
                Ok(reply)
            }
            Err(Fault::Complaint(mut complaint)) => {
                if let Some(category) = &complaint.refusal_category {
                    return Ok(RawReply::refused(category));
                }
                complaint.overlook_name(&self.connector.model);
                Err(Fault::Complaint(complaint))
            }
            Err(fault) => Err(fault),
        }
    }

    fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn tokens_left(max_tokens: usize, so_far: &RawReply) -> usize {
    max_tokens
        .saturating_sub(so_far.usage.output_tokens as usize)
        .max(1)
}

/// The error for a call that ended with this fault.
fn explain(fault: Fault, call: Call<'_>) -> ModelError {
    let connector = call.connector;
    let is_chat = call.wire() == Wire::Chat;
    let Some(other) = call.other_route_fault else {
        let mut error = fault.into_error(connector);
        if let ModelError::Rejected(detail) | ModelError::Unavailable(detail) = &mut error
            && is_chat
            && detail.contains("/responses")
        {
            let model = &connector.model;
            *detail += &format!("; for the Responses API, set the model to `openai/{model}`");
        }
        return error;
    };
    let reported = if is_chat {
        more_telling(other, fault)
    } else {
        more_telling(fault, other)
    };
    reported.into_error(connector)
}

/// Nearly every server has chat completions, so their fault is the likelier to name the cause.
fn more_telling(of_responses: Fault, of_chat: Fault) -> Fault {
    if of_chat.only_rules_out_chat() {
        of_responses
    } else {
        of_chat
    }
}
