//! Puts a stream of chat completion chunks together.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::assembler::Assembler;
use super::chat::{answer_text, refusal_text};
use super::finish_reason::FinishReason;
use crate::fault::Fault;
use crate::json::{append, at, count_at, items_at, set, text_at};

#[derive(Default)]
pub(super) struct Stream {
    /// The message's texts, by field.
    message: Value,
    reasoning_details: Vec<Value>,
    calls: Vec<PartialCall>,
    /// For each index that the server has used, the place in `calls` of its latest call.
    open_calls: BTreeMap<u64, usize>,
    /// The choice that had the worst `finish_reason`, with what a content filter added to it.
    closing_choice: Option<Value>,
    usage: Option<Value>,
    is_done: bool,
}

#[derive(Default)]
struct PartialCall {
    id: String,
    name: String,
    arguments: String,
    extra_content: Option<Value>,
}

impl Assembler for Stream {
    fn add(&mut self, chunk: &Value) {
        if at(chunk, "/usage").is_object() {
            self.usage = Some(at(chunk, "/usage").clone());
        }
        let choice = at(chunk, "/choices/0");
        if !text_at(choice, "/finish_reason").is_empty() && self.is_worst_so_far(choice) {
            self.closing_choice = Some(choice.clone());
        }

        let delta = at(choice, "/delta");
        append(
            &mut self.message,
            "content",
            &answer_text(at(delta, "/content")),
        );
        append(&mut self.message, "refusal", &refusal_text(delta));
        for field in ["reasoning", "reasoning_content"] {
            if let Some(Value::String(more)) = delta.get(field) {
                append(&mut self.message, field, more);
            }
        }
        for detail in items_at(delta, "/reasoning_details") {
            self.add_reasoning_detail(detail);
        }
        for piece in items_at(delta, "/tool_calls") {
            self.add_call_piece(piece);
        }
    }

    fn add_done_marker(&mut self) {
        self.is_done = true;
    }

    fn has_ended(&self) -> bool {
        self.is_done
    }

    fn finish(self: Box<Self>) -> Result<Value, Fault> {
        // The usage follows the `finish_reason`, and some servers send no marker after that.
        let is_closed = self.is_done || self.usage.is_some();
        let mut choice = match self.closing_choice {
            Some(choice) if is_closed => choice,
            None if !self.is_done => return Err(Fault::ended_early()),
            _ => {
                return Err(Fault::Malformed(
                    "the stream does not end as it should".into(),
                ));
            }
        };
        let mut message = self.message;
        if !self.reasoning_details.is_empty() {
            set(&mut message, "reasoning_details", self.reasoning_details);
        }
        let calls = self.calls.into_iter().map(PartialCall::into_json);
        set(&mut message, "tool_calls", Value::from_iter(calls));
        set(&mut choice, "message", message);
        Ok(json!({"choices": [choice], "usage": self.usage}))
    }
}

impl Stream {
    /// A gateway may close every stream with a `stop` of its own, which must not hide a cut-off.
    fn is_worst_so_far(&self, choice: &Value) -> bool {
        self.closing_choice
            .as_ref()
            .is_none_or(|earlier| FinishReason::of(choice) > FinishReason::of(earlier))
    }

    /// OpenRouter sends a block of thinking in pieces, and then one signature for the whole.
    fn add_reasoning_detail(&mut self, piece: &Value) {
        let is_text = |detail: &Value| text_at(detail, "/type") == "reasoning.text";
        match self.reasoning_details.last_mut() {
            Some(last)
                if is_text(last) && is_text(piece) && text_at(last, "/signature").is_empty() =>
            {
                append(last, "text", text_at(piece, "/text"));
                if let Some(signature) = piece.get("signature") {
                    set(last, "signature", signature.clone());
                }
            }
            _ => self.reasoning_details.push(piece.clone()),
        }
    }

    fn add_call_piece(&mut self, piece: &Value) {
        let index = count_at(piece, "/index");
        let open = self
            .open_calls
            .get(&index)
            .and_then(|place| self.calls.get_mut(*place));
        match open {
            Some(call) if !call.is_followed_by(piece) => call.add(piece),
            _ => {
                let mut call = PartialCall::default();
                call.add(piece);
                self.open_calls.insert(index, self.calls.len());
                self.calls.push(call);
            }
        }
    }
}

impl PartialCall {
    /// Whether the piece starts another call. Some servers give all calls one index, or none.
    fn is_followed_by(&self, piece: &Value) -> bool {
        if self.name.is_empty() || text_at(piece, "/function/name").is_empty() {
            return false;
        }
        let id = text_at(piece, "/id");
        if !id.is_empty() && id != self.id {
            return true;
        }
        // With no new id, only new arguments after complete ones tell.
        let arguments = at(piece, "/function/arguments");
        let opens_an_object = arguments.is_object() || text_at(arguments, "").starts_with('{');
        opens_an_object && self.arguments.ends_with('}')
    }

    fn add(&mut self, piece: &Value) {
        if self.id.is_empty() {
            self.id = text_at(piece, "/id").to_owned();
        }
        if self.name.is_empty() {
            self.name = text_at(piece, "/function/name").to_owned();
        }
        match at(piece, "/function/arguments") {
            Value::Null => {}
            Value::String(more) => self.arguments += more,
            whole => self.arguments = whole.to_string(),
        }
        if let Some(extra) = piece.get("extra_content") {
            self.extra_content = Some(extra.clone());
        }
    }

    fn into_json(self) -> Value {
        let function = json!({"name": self.name, "arguments": self.arguments});
        let mut call = json!({"id": self.id, "function": function});
        if let Some(extra) = self.extra_content {
            set(&mut call, "extra_content", extra);
        }
        call
    }
}
