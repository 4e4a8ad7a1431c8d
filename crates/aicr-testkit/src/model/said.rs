//! What the model said, for a wire format to write.

use serde_json::Value;

use super::Request;
use super::billing::{Billed, tokens};

/// How many characters of a text one event carries.
const PIECE_CHARS: usize = 16;

#[derive(Default)]
pub(super) struct Said<'a> {
    pub text: &'a str,
    pub calls: Vec<Call<'a>>,
    pub ending: Ending<'a>,
    pub billed: Billed,
}

pub(super) struct Call<'a> {
    pub id: String,
    pub name: &'a str,
    pub arguments: &'a Value,
}

#[derive(Default, Clone, Copy)]
pub(super) enum Ending<'a> {
    #[default]
    Finished,
    CutOff,
    Refused {
        category: Option<&'a str>,
    },
}

pub(super) struct Events {
    pub content: Vec<Value>,
    pub closing: Vec<Value>,
    /// What the provider sends when it is overloaded halfway.
    pub overloaded: Value,
}

impl<'a> Said<'a> {
    pub fn add_calls(&mut self, request: &Request, calls: &'a [(String, Value)]) {
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let id = format!("call_{}_{index}", request.turns.len());
            self.billed.output += tokens(&arguments.to_string());
            self.calls.push(Call {
                id,
                name,
                arguments,
            });
        }
    }
}

/// A string as it is, and any other value as JSON.
pub(super) fn written(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// A text as a stream carries it.
pub(super) fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(PIECE_CHARS)
        .map(String::from_iter)
        .collect()
}
