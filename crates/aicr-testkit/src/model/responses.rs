//! OpenAI's Responses API, for an organisation whose requests are never stored.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::request::{Checked, items, reject, require, require_known_keys, text};
use super::said::{Ending, Events, Said, pieces, written};
use super::{Request, Turn};

const ENCRYPTED: &str = "encrypted-reasoning";

const KEYS: &str = "model input instructions tools tool_choice parallel_tool_calls \
                    max_output_tokens reasoning text include store stream metadata \
                    prompt_cache_key prompt_cache_options";

/// Whether the model caches at breakpoints, and charges for the writes.
pub(super) fn has_breakpoints(body: &Value) -> bool {
    let model = text(&body["model"]);
    model.starts_with("gpt-5.6") || model.starts_with("gpt-6")
}

fn can_reason(body: &Value) -> bool {
    !text(&body["model"]).starts_with("gpt-4")
}

pub(super) fn read(body: &Value, request: &mut Request) -> Checked {
    if !request.headers.contains_key("authorization") {
        return reject(401, "an API key is required");
    }
    require_known_keys(body, KEYS)?;
    read_options(body, request)?;
    for tool in items(&body["tools"]) {
        require_known_keys(tool, "type name description parameters strict")?;
        request.tools.push(tool.clone());
    }

    request.system = text(&body["instructions"]);
    let mut has_reasoning = false;
    for item in items(&body["input"]) {
        match item["type"].as_str().unwrap_or("message") {
            "message" => read_message(item, request)?,
            "reasoning" if item["encrypted_content"] == ENCRYPTED => has_reasoning = true,
            "reasoning" => return reject(404, "Item not found. Items are not persisted."),
            "function_call" => {
                require(
                    has_reasoning || !can_reason(body) || item.get("id").is_none(),
                    "a function_call was provided without the item that came before it",
                )?;
                request.turns.push(Turn::ToolCall {
                    id: text(&item["call_id"]),
                    name: text(&item["name"]),
                    arguments: text(&item["arguments"]),
                });
            }
            "function_call_output" => {
                has_reasoning = false;
                let id = text(&item["call_id"]);
                request.turns.push(Turn::ToolResult {
                    id,
                    text: text(&item["output"]),
                });
            }
            _ => return reject(400, "input: unexpected item"),
        }
    }
    read_cache_options(body, request)
}

fn read_cache_options(body: &Value, request: &mut Request) -> Checked {
    let options = body.get("prompt_cache_options");
    if !has_breakpoints(body) {
        let is_unmarked = options.is_none() && request.cache_marks.is_empty();
        require(
            is_unmarked,
            "prompt_cache_options is not supported on this model",
        )?;
    } else if options.is_none_or(|options| options["mode"] != "explicit") {
        request.cache_marks.push(request.turns.len());
    }
    Ok(())
}

fn read_options(body: &Value, request: &mut Request) -> Checked {
    require(
        body["store"] == false,
        "store: must be false for this organization",
    )?;
    request.max_tokens = body["max_output_tokens"].as_u64();
    require(
        request.max_tokens.is_none_or(|limit| limit >= 16),
        "Invalid 'max_output_tokens': expected a value >= 16",
    )?;
    request.effort = body["reasoning"]["effort"].as_str().map(str::to_owned);
    if !can_reason(body) {
        require(
            request.effort.is_none(),
            "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
        )?;
        require(
            items(&body["include"]).is_empty(),
            "Encrypted content is not supported with this model.",
        )?;
    }
    if let Some(format) = body["text"].get("format") {
        require_known_keys(format, "type name description schema strict")?;
        require(
            format["name"].is_string(),
            "Missing required parameter: 'text.format.name'.",
        )?;
        request.answer_schema = Some(format["schema"].clone());
    }
    Ok(())
}

fn read_message(message: &Value, request: &mut Request) -> Checked {
    let role = text(&message["role"]);
    let said = text(&message["content"]);
    match role.as_str() {
        "system" | "developer" => request.system += &said,
        "user" => request.turns.push(Turn::User(said)),
        "assistant" => request.turns.push(Turn::Assistant(said)),
        _ => return reject(400, "input: unexpected role"),
    }
    let part_type = if role == "assistant" {
        "output_text"
    } else {
        "input_text"
    };
    for part in items(&message["content"]) {
        require(
            part["type"] == part_type,
            &format!("input: expected `{part_type}`"),
        )?;
        if part.get("prompt_cache_breakpoint").is_some() {
            request.cache_marks.push(request.turns.len());
        }
    }
    Ok(())
}

pub(super) fn blocked_prompt(code: &str) -> Response {
    let error = json!({"type": "invalid_request_error", "code": code, "message": "Blocked."});
    (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response()
}

fn output(request: &Request, said: &Said) -> Vec<Value> {
    let position = request.turns.len();
    let message = |part| {
        json!({
            "type": "message",
            "id": format!("msg_{position}"),
            "role": "assistant",
            "status": "completed",
            "content": [part],
        })
    };
    let mut output = vec![];
    if can_reason(&request.body) {
        let is_asked_for =
            items(&request.body["include"]).contains(&json!("reasoning.encrypted_content"));
        output.push(json!({
            "type": "reasoning",
            "id": format!("rs_{position}"),
            "summary": [],
            "encrypted_content": is_asked_for.then_some(ENCRYPTED),
        }));
    }
    if let Ending::Refused { .. } = said.ending {
        output.push(message(
            json!({"type": "refusal", "refusal": "I cannot help with that."}),
        ));
    } else if !said.text.is_empty() {
        output.push(message(
            json!({"type": "output_text", "text": said.text, "annotations": []}),
        ));
    }
    for call in &said.calls {
        output.push(json!({
            "type": "function_call",
            "id": format!("fc_{}", call.id),
            "call_id": call.id,
            "name": call.name,
            "arguments": written(call.arguments),
            "status": "completed",
        }));
    }
    output
}

pub(super) fn body(request: &Request, said: &Said) -> Value {
    let is_cut_off = matches!(said.ending, Ending::CutOff);
    let billed = said.billed;
    json!({
        "id": "resp_1",
        "object": "response",
        "model": request.body["model"],
        "status": if is_cut_off { "incomplete" } else { "completed" },
        "incomplete_details": is_cut_off.then(|| json!({"reason": "max_output_tokens"})),
        "error": null,
        "output": output(request, said),
        "usage": {
            "input_tokens": billed.prompt(),
            "input_tokens_details": {
                "cached_tokens": billed.cache_read,
                "cache_write_tokens": billed.cache_write,
            },
            "output_tokens": billed.output,
            "total_tokens": billed.prompt() + billed.output,
        },
    })
}

pub(super) fn events(request: &Request, said: &Said) -> Events {
    let response = body(request, said);
    let started = json!({"id": "resp_1", "status": "in_progress", "error": null, "output": []});
    let mut content = vec![json!({"type": "response.created", "response": started})];
    for (index, item) in items(&response["output"]).iter().enumerate() {
        let delta = |kind, piece| json!({"type": kind, "output_index": index, "delta": piece});
        content.push(added(index, item));
        for piece in pieces(&text(&item["content"])) {
            let mut event = delta("response.output_text.delta", piece);
            event["content_index"] = json!(0);
            content.push(event);
        }
        for piece in pieces(&text(&item["arguments"])) {
            content.push(delta("response.function_call_arguments.delta", piece));
        }
        let done = "response.output_item.done";
        content.push(json!({"type": done, "output_index": index, "item": item}));
    }
    let last = format!("response.{}", text(&response["status"]));
    Events {
        content,
        closing: vec![json!({"type": last, "response": response})],
        overloaded: json!({"type": "error", "code": "server_error", "message": "Overloaded"}),
    }
}

/// An item is announced without the text that the deltas bring.
fn added(index: usize, item: &Value) -> Value {
    let mut item = item.clone();
    for pointer in ["/content/0/text", "/arguments"] {
        if let Some(text) = item.pointer_mut(pointer) {
            *text = json!("");
        }
    }
    json!({"type": "response.output_item.added", "output_index": index, "item": item})
}
