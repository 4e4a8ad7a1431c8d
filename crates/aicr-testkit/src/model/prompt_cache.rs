//! Estimates what a provider would bill for a prompt, from the marks for its cache.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::billing::{Billed, tokens};
use super::{Request, Wire, responses};

/// Providers cache no prefix shorter than this.
const LEAST_CACHED: u64 = 1_024;

/// How many blocks before a mark Anthropic looks for a cached prefix.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub(super) struct PromptCache(HashSet<u64>);

/// The prompt up to the end of the system message, or of a turn.
struct Prefix {
    hash: u64,
    tokens: u64,
    is_written: bool,
    is_looked_up: bool,
}

impl PromptCache {
    pub fn bill(&self, request: &Request) -> Billed {
        let prefixes = prefixes(request);
        let longest = |wanted: &dyn Fn(&Prefix) -> bool| {
            prefixes
                .iter()
                .rfind(|prefix| wanted(prefix))
                .map_or(0, |prefix| prefix.tokens)
        };
        let total = longest(&|_| true);
        let cache_read = longest(&|prefix| prefix.is_looked_up && self.0.contains(&prefix.hash));
        let cache_write = if caches_everything_for_free(request) {
            0
        } else {
            longest(&|prefix| prefix.is_written).saturating_sub(cache_read)
        };
        Billed {
            input: total - cache_read - cache_write,
            cache_read,
            cache_write,
            output: 0,
        }
    }

    pub fn write(&mut self, request: &Request) {
        let written = prefixes(request)
            .into_iter()
            .filter(|prefix| prefix.is_written);
        self.0.extend(written.map(|prefix| prefix.hash));
    }
}

fn caches_everything_for_free(request: &Request) -> bool {
    match request.wire {
        Wire::Anthropic | Wire::Bedrock => false,
        Wire::Responses => !responses::has_breakpoints(&request.body),
        Wire::Chat => true,
    }
}

fn prefixes(request: &Request) -> Vec<Prefix> {
    // Providers put the answer's schema before the system message.
    let schema = request
        .answer_schema
        .as_ref()
        .map(Value::to_string)
        .unwrap_or_default();
    let head = format!(
        "{}{schema}{}",
        Value::from(request.tools.clone()),
        request.system
    );
    let texts = [head.as_str()]
        .into_iter()
        .chain(request.turns.iter().map(|turn| turn.text()));
    let look_back = if request.wire == Wire::Responses {
        usize::MAX
    } else {
        LOOK_BACK
    };
    let is_free = caches_everything_for_free(request);

    let mut hasher = DefaultHasher::new();
    let mut total = 0;
    let mut prefixes = vec![];
    for (position, text) in texts.enumerate() {
        text.hash(&mut hasher);
        total += tokens(text);
        let reaches = |mark: &usize| {
            mark.checked_sub(position)
                .is_some_and(|gap| gap <= look_back)
        };
        prefixes.push(Prefix {
            hash: hasher.finish(),
            tokens: total,
            is_written: total >= LEAST_CACHED
                && (is_free || request.cache_marks.contains(&position)),
            is_looked_up: is_free || request.cache_marks.iter().any(reaches),
        });
    }
    prefixes
}
