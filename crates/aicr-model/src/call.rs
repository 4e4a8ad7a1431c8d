//! One request in the making: what it would use, less what its server has refused.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::connector::Connector;
use crate::fault::Fault;
use crate::{Conversation, Effort, Message, Provider};

/// Anthropic takes no smaller budget for thinking.
const LEAST_THINKING_BUDGET: usize = 1_024;

/// A part of a request that some servers refuse, and that a review can do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    ResponsesApi,
    Streaming,
    Tools,
    Schema,
    Effort,
    /// A level below `low` or above `high`.
    UncommonEffort,
    ReasoningWithTools,
    AdaptiveThinking,
    /// How Anthropic's models were asked to think before there was adaptive thinking.
    ThinkingBudget,
    EncryptedReasoning,
    /// Earlier replies go back with their reasoning.
    EchoedReasoning,
    CacheKey,
    CacheBreakpoints,
    SystemRole,
    /// The limit on output, under its usual name in the wire format.
    MaxTokens,
    MaxCompletionTokens,
}

/// The format in which a call travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Anthropic,
    Bedrock,
    Responses,
    Chat,
}

impl Wire {
    pub fn is_anthropics(self) -> bool {
        matches!(self, Self::Anthropic | Self::Bedrock)
    }
}

/// What is known of a server.
#[derive(Debug, Clone, Default)]
pub(crate) struct Lessons {
    pub has_answered: bool,
    pub refused: BTreeSet<Feature>,
    pub output_limit: Option<usize>,
    /// The size of the smallest schema that it refused. A smaller one may be simple enough.
    pub refused_schema_bytes: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub connector: &'a Connector,
    pub conversation: &'a Conversation,
    pub max_tokens: usize,
    /// Whether the server's context had no room for all the output that was asked for.
    pub is_short_of_context: bool,
    pub lessons: Lessons,
    /// Why the other of OpenAI's two routes failed, if the call has tried it.
    pub other_route_fault: Option<Fault>,
}

impl Lessons {
    /// Keeps what a call found out. Only one that got a reply has proved its guesses right.
    pub fn learn_from(&mut self, answered: &Call<'_>) {
        // Another call may have proved meanwhile that the route which this one left is there.
        let has_responses_api = self.has_answered && !self.refused.contains(&Feature::ResponsesApi);
        if has_responses_api && answered.is_refused(Feature::ResponsesApi) {
            return;
        }
        self.has_answered = true;
        self.output_limit = lesser(self.output_limit, answered.lessons.output_limit);
        self.refused.extend(&answered.lessons.refused);
        if self.refused.remove(&Feature::Schema) {
            self.refused_schema_bytes = lesser(self.refused_schema_bytes, answered.schema_bytes());
        }
    }
}

fn lesser(one: Option<usize>, other: Option<usize>) -> Option<usize> {
    one.into_iter().chain(other).min()
}

impl<'a> Call<'a> {
    pub fn new(
        connector: &'a Connector,
        conversation: &'a Conversation,
        max_tokens: usize,
        lessons: Lessons,
    ) -> Self {
        Self {
            connector,
            conversation,
            max_tokens: max_tokens.min(lessons.output_limit.unwrap_or(usize::MAX)),
            is_short_of_context: false,
            lessons,
            other_route_fault: None,
        }
    }

    pub fn wire(&self) -> Wire {
        match self.connector.provider {
            Provider::Anthropic => Wire::Anthropic,
            Provider::Bedrock => Wire::Bedrock,
            Provider::OpenAi if self.uses(Feature::ResponsesApi) => Wire::Responses,
            Provider::OpenAi | Provider::Ollama | Provider::OpenAiCompatible => Wire::Chat,
        }
    }

    pub fn uses(&self, feature: Feature) -> bool {
        !self.is_refused(feature) && self.would_use(feature)
    }

    fn is_refused(&self, feature: Feature) -> bool {
        self.lessons.refused.contains(&feature)
    }

    fn would_use(&self, feature: Feature) -> bool {
        let effort = self.connector.effort;
        match feature {
            Feature::ResponsesApi => self.connector.provider == Provider::OpenAi,
            Feature::Streaming | Feature::Effort | Feature::MaxTokens => true,
            Feature::Tools => !self.conversation.tools.is_empty(),
            Feature::Schema => self.is_schema_small_enough() && self.is_schema_harmless(),
            Feature::UncommonEffort => effort != effort.nearest_common(),
            Feature::ReasoningWithTools => self.wire() == Wire::Chat && self.uses(Feature::Tools),
            Feature::AdaptiveThinking => self.wire().is_anthropics() && effort != Effort::None,
            Feature::ThinkingBudget => {
                self.is_refused(Feature::AdaptiveThinking)
                    && self.thinking_budget() >= LEAST_THINKING_BUDGET
            }
            Feature::EncryptedReasoning => {
                self.wire() == Wire::Responses && self.uses(Feature::Effort)
            }
            Feature::EchoedReasoning => {
                let is_reply = |message| matches!(message, &Message::Assistant(_));
                self.wire() == Wire::Chat && self.conversation.messages.iter().any(is_reply)
            }
            Feature::CacheKey => self.wire() == Wire::Responses,
            // Earlier models refuse them, and write to the cache at no charge.
            Feature::CacheBreakpoints => {
                self.wire() == Wire::Responses && self.connector.gpt_version() >= Some([5, 6])
            }
            Feature::SystemRole => self.wire() == Wire::Chat,
            Feature::MaxCompletionTokens => {
                self.wire() == Wire::Chat && self.is_refused(Feature::MaxTokens)
            }
        }
    }

    pub fn schema(&self) -> Option<&'a Value> {
        let schema = self.conversation.answer_schema.as_ref();
        schema.filter(|_| self.uses(Feature::Schema))
    }

    /// The level to ask for, if any.
    pub fn effort(&self) -> Option<Effort> {
        if !self.uses(Feature::Effort) {
            None
        } else if self.uses(Feature::Tools) && self.is_refused(Feature::ReasoningWithTools) {
            Some(Effort::None)
        } else if self.is_refused(Feature::UncommonEffort) {
            Some(self.connector.effort.nearest_common())
        } else {
            Some(self.connector.effort)
        }
    }

    /// The other half of the output is left for the answer.
    pub fn thinking_budget(&self) -> usize {
        self.max_tokens / 2
    }

    fn schema_bytes(&self) -> Option<usize> {
        Some(self.conversation.answer_schema.as_ref()?.to_string().len())
    }

    fn is_schema_small_enough(&self) -> bool {
        let refused_from = self.lessons.refused_schema_bytes.unwrap_or(usize::MAX);
        self.schema_bytes()
            .is_some_and(|bytes| bytes < refused_from)
    }

    /// Ollama, vLLM and llama.cpp hold the whole reply to the schema, so that the model cannot call
    /// a tool, and they do not say so. They serve the providers' formats too, but not their models.
    fn is_schema_harmless(&self) -> bool {
        let allows_tool_calls = match self.wire() {
            Wire::Bedrock => true,
            Wire::Anthropic => self.connector.model.to_lowercase().contains("claude"),
            Wire::Responses => {
                self.connector.is_at_openai() || self.connector.gpt_version() >= Some([4, 0])
            }
            Wire::Chat => false,
        };
        allows_tool_calls || !self.uses(Feature::Tools)
    }
}
