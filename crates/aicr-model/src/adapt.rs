//! Changes a call so that it avoids what its server has just objected to.
//!
//! Servers have no common way to say what they lack, so this goes by their wording. Each change
//! takes something away, which bounds the number of attempts.

use crate::call::{Call, Feature, Wire};
use crate::complaint::{Cause, Complaint};
use crate::fault::Fault;

/// A prompt that leaves less room than this for the reply is too long.
const LEAST_OUTPUT_TOKENS: usize = 1_000;

const UNSUPPORTED: &[&str] = &[
    "not support",
    "doesn't support",
    "unsupported",
    "no endpoints found that support",
    "not implemented",
    "not enabled",
    "not available",
    "not allowed",
    "not permitted",
    "unknown",
    "unrecognized",
    "unexpected keyword",
    "cannot use",
    "instead",
    "enable-auto-tool-choice",
    "jinja flag",
    "--jinja",
];

const OUTPUT_LIMIT: &[&str] = &[
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_new_tokens",
    "maxoutputtokens",
    "max tokens",
    "maximum tokens",
    "output tokens",
    "completion tokens",
    "in the completion",
    "in the output",
];

const SCHEMA: &[&str] = &[
    "schema",
    "grammar",
    "structured output",
    "response_format",
    "response format",
    "output format",
    "output_config.format",
    "text.format",
];

/// A fault in one tool or one call, or in tools beside reasoning, leaves the model its tools.
const NOT_ABOUT_ALL_TOOLS: &[&str] = &[
    "schema",
    "reasoning",
    "parsing",
    "failed to",
    "tool_call_id",
    "tool call id",
];

const EFFORT: &[&str] = &["effort", "reasoning", "think"];

/// How complaints name each feature. The first that is named and in use is given up.
const NAMES: &[(Feature, &[&str])] = &[
    (Feature::Schema, SCHEMA),
    (Feature::Streaming, &["stream"]),
    (
        Feature::CacheBreakpoints,
        &["prompt_cache_options", "prompt_cache_breakpoint"],
    ),
    (Feature::CacheKey, &["prompt_cache_key"]),
    (Feature::EncryptedReasoning, &["encrypted", "include"]),
    (
        Feature::EchoedReasoning,
        &["reasoning_content", "reasoning_details", "assistant"],
    ),
    (
        Feature::SystemRole,
        &["system role", "'system'", "developer instruction"],
    ),
    (Feature::AdaptiveThinking, &["thinking"]),
    (Feature::ThinkingBudget, &["thinking"]),
    (Feature::ReasoningWithTools, &["tools with reasoning"]),
    (Feature::UncommonEffort, EFFORT),
    (Feature::Effort, EFFORT),
    (Feature::Effort, &["output_config"]),
    (Feature::Schema, &["output_config"]),
];

impl Call<'_> {
    /// The call without what may have caused the fault, if there is such a part.
    pub fn adapted_to(&self, fault: &Fault) -> Option<Self> {
        let mut call = self.clone();
        let is_changed = match fault {
            Fault::Complaint(complaint) if complaint.is_about_a_bad_tool_call() => false,
            Fault::Complaint(complaint) => call.heed(complaint) || call.guess(complaint),
            Fault::Malformed(_) => !call.lessons.has_answered && call.give_up(Feature::Streaming),
            _ => false,
        };
        if is_changed {
            Some(call)
        } else if fault.is_an_outage() {
            None
        } else {
            self.moved_to_chat(fault)
        }
    }

    /// Any fault may be a passing one, so later calls lose nothing to a single refusal, except
    /// output beyond a limit that the server states.
    pub fn needs_a_second_refusal(&self, original: &Self, fault: &Fault) -> bool {
        let loses_a_feature = self.lessons.refused != original.lessons.refused;
        let loses_output = self.lessons.output_limit != original.lessons.output_limit;
        let is_limit_stated = match fault {
            Fault::Complaint(complaint) => complaint.numbers().contains(&self.max_tokens),
            _ => false,
        };
        loses_a_feature || (loses_output && !is_limit_stated)
    }

    /// The call as a chat completion, if the fault may come from a server that has only those.
    pub fn moved_to_chat(&self, fault: &Fault) -> Option<Self> {
        let is_route_unproven = self.wire() == Wire::Responses
            && !self.lessons.has_answered
            && !self.connector.is_at_openai();
        if !is_route_unproven || !fault.may_mean_no_route() {
            return None;
        }
        let mut call = self.clone();
        // What one route refused, the other may take.
        call.lessons.refused = [Feature::ResponsesApi].into();
        call.other_route_fault = Some(fault.clone());
        Some(call)
    }

    /// Gives up what the complaint names.
    fn heed(&mut self, complaint: &Complaint) -> bool {
        let is_about_the_request = match complaint.cause() {
            Cause::Quota => false,
            // On Bedrock, streaming takes a permission of its own.
            Cause::Key => {
                return complaint.says(&["invokemodelwithresponsestream"])
                    && self.give_up(Feature::Streaming);
            }
            Cause::TooLong => {
                let counts_the_output =
                    complaint.says(OUTPUT_LIMIT) || complaint.numbers().contains(&self.max_tokens);
                self.is_short_of_context = true;
                return counts_the_output && self.halve_output();
            }
            Cause::Rejected => true,
            Cause::NotFound => complaint.says(UNSUPPORTED),
            // Some servers refuse with a 500. An outage may mention a stream or a tool too.
            Cause::Unavailable => {
                matches!(complaint.status, Some(500) | None)
                    && complaint.says(UNSUPPORTED)
                    && !complaint.says(&["not available", "unknown error"])
            }
        };
        // A thinking block that is refused says nothing of whether the model can think.
        if !is_about_the_request || complaint.says(&["thinking block", "`thinking` block"]) {
            return false;
        }
        if complaint.says(OUTPUT_LIMIT) {
            return self.change_output_limit(complaint);
        }
        for (feature, names) in NAMES {
            if complaint.says(names) && self.give_up(*feature) {
                return true;
            }
        }
        says_no_tools(complaint) && self.give_up(Feature::Tools)
    }

    /// Tries a plainer request on a server that has never answered.
    fn guess(&mut self, complaint: &Complaint) -> bool {
        if self.lessons.has_answered {
            return false;
        }
        let cause = complaint.cause();
        match self.wire() {
            Wire::Bedrock => cause == Cause::NotFound && self.give_up(Feature::Streaming),
            Wire::Chat if cause == Cause::Rejected => {
                self.give_up(Feature::Schema)
                    || self.give_up(Feature::Effort)
                    || self.give_up(Feature::Streaming)
            }
            Wire::Chat | Wire::Responses | Wire::Anthropic => false,
        }
    }

    fn change_output_limit(&mut self, complaint: &Complaint) -> bool {
        let lower_limits = LEAST_OUTPUT_TOKENS..self.max_tokens;
        let numbers = complaint.numbers().into_iter();
        if let Some(limit) = numbers.filter(|number| lower_limits.contains(number)).max() {
            self.max_tokens = limit;
        } else if complaint.says(UNSUPPORTED) {
            return self.give_up(Feature::MaxTokens) || self.give_up(Feature::MaxCompletionTokens);
        } else if !self.halve_output() {
            return false;
        }
        self.lessons.output_limit = Some(self.max_tokens);
        true
    }

    fn halve_output(&mut self) -> bool {
        let half = self.max_tokens / 2;
        if half < LEAST_OUTPUT_TOKENS {
            return false;
        }
        self.max_tokens = half;
        true
    }

    /// False if the call does not use it.
    fn give_up(&mut self, feature: Feature) -> bool {
        self.uses(feature) && self.lessons.refused.insert(feature)
    }
}

fn says_no_tools(complaint: &Complaint) -> bool {
    complaint.says(&["tool", "function call"])
        && complaint.says(UNSUPPORTED)
        && !complaint.says(NOT_ABOUT_ALL_TOOLS)
}
