//! Chat completions, as OpenAI and the servers that imitate it take them.

use serde_json::{Value, json};

use super::request::{Checked, items, reject, require, require_known_keys, text};
use super::said::{Ending, Events, Said, pieces, written};
use super::{Request, Turn};

const KEYS: &str = "model messages tools tool_choice max_tokens max_completion_tokens \
                    reasoning_effort response_format temperature top_p seed stream \
                    stream_options parallel_tool_calls user prompt_cache_key";

pub(super) fn read(body: &Value, request: &mut Request) -> Checked {
    require_known_keys(body, KEYS)?;
    read_options(body, request)?;
    if let Some(tools) = body.get("tools") {
        require(!items(tools).is_empty(), "tools: the array is empty")?;
        request.tools = items(tools)
            .iter()
            .map(|tool| tool["function"].clone())
            .collect();
    }
    if text(&body["model"]).starts_with("gpt-5") {
        check_as_openai(body, request)?;
    }
    require(
        !items(&body["messages"]).is_empty(),
        "messages: the array is empty",
    )?;
    for message in items(&body["messages"]) {
        let content = text(&message["content"]);
        match message["role"].as_str() {
            Some("system" | "developer") => request.system += &content,
            Some("user") => request.turns.push(Turn::User(content)),
            Some("tool") => {
                let id = text(&message["tool_call_id"]);
                request.turns.push(Turn::ToolResult { id, text: content });
            }
            Some("assistant") => read_reply(message, request)?,
            _ => return reject(400, "messages: unexpected role"),
        }
    }
    Ok(())
}

fn read_options(body: &Value, request: &mut Request) -> Checked {
    require(
        request.is_streamed || body["stream_options"].is_null(),
        "stream_options: only allowed with stream",
    )?;
    require(
        body["max_tokens"].is_null() || body["max_completion_tokens"].is_null(),
        "set only one limit on tokens",
    )?;
    request.max_tokens = body["max_tokens"]
        .as_u64()
        .or(body["max_completion_tokens"].as_u64());
    request.effort = body["reasoning_effort"].as_str().map(str::to_owned);
    request.answer_schema = body["response_format"]["json_schema"]
        .get("schema")
        .cloned();
    Ok(())
}

/// What OpenAI's recent models refuse in this format.
fn check_as_openai(body: &Value, request: &Request) -> Checked {
    require(
        body["max_tokens"].is_null(),
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    )?;
    require(
        request.tools.is_empty() || request.effort.as_deref() == Some("none"),
        "Function tools with reasoning_effort are not supported here. Use /v1/responses instead.",
    )
}

fn read_reply(message: &Value, request: &mut Request) -> Checked {
    let calls = items(&message["tool_calls"]);
    if message.get("tool_calls").is_some() {
        require(!calls.is_empty(), "tool_calls: the array is empty")?;
    } else {
        require(
            message["content"].is_string(),
            "messages: a reply needs content",
        )?;
    }
    let content = text(&message["content"]);
    if !content.is_empty() {
        request.turns.push(Turn::Assistant(content));
    }
    for call in calls {
        let function = &call["function"];
        require(
            function["arguments"].is_string(),
            "arguments must be a string",
        )?;
        request.turns.push(Turn::ToolCall {
            id: text(&call["id"]),
            name: text(&function["name"]),
            arguments: text(&function["arguments"]),
        });
    }
    Ok(())
}

pub(super) fn body(request: &Request, said: &Said) -> Value {
    let mut calls = vec![];
    for call in &said.calls {
        let function = json!({"name": call.name, "arguments": written(call.arguments)});
        calls.push(json!({"id": call.id, "type": "function", "function": function}));
    }
    let mut choice = last_choice(said);
    choice["message"] = json!({
        "role": "assistant",
        "content": Some(said.text).filter(|text| !text.is_empty()),
        "refusal": null,
        "annotations": [],
        "tool_calls": calls,
    });
    json!({
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": request.body["model"],
        "choices": [choice],
        "usage": usage(said),
    })
}

pub(super) fn events(request: &Request, said: &Said) -> Events {
    let chunk = |choices: Value| {
        json!({
            "id": "chatcmpl-1",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": request.body["model"],
            "choices": choices,
            "usage": null,
        })
    };
    let delta = |delta| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));

    let mut content = vec![delta(json!({"role": "assistant", "content": ""}))];
    for piece in pieces(said.text) {
        content.push(delta(json!({"content": piece})));
    }
    for (index, call) in said.calls.iter().enumerate() {
        let function = json!({"name": call.name, "arguments": ""});
        let start =
            json!({"index": index, "id": call.id, "type": "function", "function": function});
        content.push(delta(json!({"tool_calls": [start]})));
        for piece in pieces(&written(call.arguments)) {
            let more = json!({"index": index, "function": {"arguments": piece}});
            content.push(delta(json!({"tool_calls": [more]})));
        }
    }

    let mut choice = last_choice(said);
    choice["delta"] = json!({});
    let mut closing = vec![chunk(json!([choice]))];
    if request.body["stream_options"]["include_usage"] == true {
        let mut last = chunk(json!([]));
        last["usage"] = usage(said);
        closing.push(last);
    }
    closing.push(json!("[DONE]"));
    Events {
        content,
        closing,
        overloaded: json!({"error": {"code": 503, "message": "Overloaded"}}),
    }
}

/// With the reason for stopping, and with a filter's findings as Azure gives them.
fn last_choice(said: &Said) -> Value {
    let reason = match said.ending {
        Ending::Finished if said.calls.is_empty() => "stop",
        Ending::Finished => "tool_calls",
        Ending::CutOff => "length",
        Ending::Refused { .. } => "content_filter",
    };
    let mut choice = json!({"index": 0, "finish_reason": reason});
    if let Ending::Refused {
        category: Some(category),
    } = said.ending
    {
        choice["content_filter_results"] = json!({category: {"filtered": true}});
    }
    choice
}

fn usage(said: &Said) -> Value {
    let billed = said.billed;
    json!({
        "prompt_tokens": billed.prompt(),
        "completion_tokens": billed.output,
        "total_tokens": billed.prompt() + billed.output,
        "prompt_tokens_details": {"cached_tokens": billed.cache_read},
    })
}
