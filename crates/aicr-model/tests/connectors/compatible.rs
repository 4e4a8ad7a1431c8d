//! The many ways in which servers write chat completions.

use aicr_model::Stop;
use aicr_testkit::model::{PROVIDERS, Turn};
use serde_json::Value;

use crate::*;

const PROVIDER: &str = "openai-compatible";

fn chunk(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

fn streamed(deltas: &[Value]) -> Answer {
    let mut events: Vec<Value> = deltas.iter().cloned().map(chunk).collect();
    events.extend([finish("stop"), json!("[DONE]")]);
    Answer::raw_events(&events)
}

/// The same message, whole and as a stream.
fn in_both_forms(message: Value) -> [Answer; 2] {
    let whole = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
    [Answer::raw_json(200, whole), streamed(&[message])]
}

#[tokio::test]
async fn reasoning_never_enters_the_text() {
    let messages = [
        json!({"content": "the answer", "reasoning_content": "a draft"}),
        json!({"content": "the answer", "reasoning": "a draft"}),
        json!({"content": [
            {"type": "thinking", "thinking": [{"type": "text", "text": "a draft"}]},
            {"type": "reasoning", "text": "a draft"},
            {"type": "text", "text": "a draft", "thought": true},
            {"type": "text", "text": "the "},
            {"type": "text", "text": "answer"},
        ]}),
    ];
    for answer in messages.into_iter().flat_map(in_both_forms) {
        assert_eq!(
            ask(&answering(vec![answer]), PROVIDER).await.text,
            "the answer"
        );
    }
}

#[tokio::test]
async fn calls_are_told_apart_and_mended_before_they_are_sent_back() {
    let call = |id: Value, arguments: Value| {
        let function = json!({"name": "look", "arguments": arguments});
        json!({"id": id, "function": function})
    };
    let message = json!({"tool_calls": [
        call(Value::Null, json!({"at": 1})),
        call(json!(""), json!("{\"at\": 2}")),
        call(json!("a"), json!("{\"at\": ")),
        call(json!("b"), json!("")),
        call(json!("c"), json!({"at": 3})),
        call(json!("c"), json!({"at": 4})),
    ]});
    let at = |place| json!({"at": place});
    for answer in in_both_forms(message) {
        let server = answering(vec![answer]);
        let model = model_at(&server, PROVIDER);
        let mut conversation = conversation();
        let calls = go_on(&model, &mut conversation).await.tool_calls;
        let arguments: Vec<Value> = calls.into_iter().map(|call| call.arguments).collect();
        assert_eq!(
            arguments,
            [at(1), at(2), Value::Null, json!({}), at(3), at(4)]
        );
        assert_eq!(go_on(&model, &mut conversation).await.text, "done");
    }
}

#[tokio::test]
async fn broken_arguments_are_not_sent_back_in_any_format() {
    for provider in PROVIDERS {
        let server = answering(vec![Answer::tool("look", json!("{\"at\": "))]);
        let model = model_at(&server, provider);
        let mut conversation = conversation();
        let first = go_on(&model, &mut conversation).await;
        assert_eq!(first.tool_calls[0].arguments, Value::Null, "{provider}");
        assert_eq!(go_on(&model, &mut conversation).await.text, "done");
    }
}

#[tokio::test]
async fn streamed_reasoning_goes_back_whole_with_a_tool_result() {
    let detail = |text, signature| {
        let detail = json!({"type": "reasoning.text", "text": text, "signature": signature});
        json!({"reasoning_content": text, "reasoning_details": [detail]})
    };
    let call = json!({"id": "a", "function": {"name": "look"}, "extra_content": "signed"});
    let deltas = [
        detail("one ", ""),
        detail("two", "signed"),
        json!({"tool_calls": [call]}),
    ];
    let server = answering(vec![streamed(&deltas)]);
    let model = model_at(&server, PROVIDER);
    let mut conversation = conversation();
    go_on(&model, &mut conversation).await;
    go_on(&model, &mut conversation).await;

    let echoed = &last_request(&server).body["messages"][2];
    let whole = detail("one two", "signed");
    assert_eq!(echoed["reasoning_content"], whole["reasoning_content"]);
    assert_eq!(echoed["reasoning_details"], whole["reasoning_details"]);
    assert_eq!(echoed["tool_calls"][0]["extra_content"], "signed");
}

#[tokio::test]
async fn a_users_message_follows_neither_another_nor_a_tool_result() {
    for provider in ["openai", PROVIDER] {
        let server = answering(vec![Answer::tool("look", json!({}))]);
        let model = model_at(&server, provider);
        let mut conversation = conversation();
        conversation.messages.push(Message::User("Again".into()));
        go_on(&model, &mut conversation).await;
        conversation
            .messages
            .push(Message::User("Once more".into()));
        go_on(&model, &mut conversation).await;

        let turns = last_request(&server).turns;
        assert_eq!(turns[0], Turn::User("Hello\n\nAgain".into()));
        assert!(
            matches!(
                turns[2..],
                [Turn::ToolResult { .. }, Turn::Assistant(_), Turn::User(_)]
            ),
            "{turns:?}"
        );
    }
}

#[tokio::test]
async fn a_stream_that_did_not_finish_well_is_no_answer() {
    let draft = chunk(json!({"content": "a draft"}));
    let endings = [
        vec![json!("[DONE]")],
        vec![finish("stop")],
        vec![finish("error"), json!("[DONE]")],
        vec![finish("tool_calls"), json!("[DONE]")],
        vec![finish("tool_calls"), finish("stop"), json!("[DONE]")],
        vec![
            json!({"error": "out of memory"}),
            finish("stop"),
            json!("[DONE]"),
        ],
        vec![json!("{\"choices"), finish("stop"), json!("[DONE]")],
    ];
    for ending in endings {
        let events = [vec![draft.clone()], ending].concat();
        let server = answering(vec![Answer::raw_events(&events)]);
        assert_eq!(ask(&server, PROVIDER).await.text, "done", "{events:?}");
    }

    let covered_up = [draft, finish("length"), finish("stop"), json!("[DONE]")];
    let server = answering(vec![Answer::raw_events(&covered_up)]);
    assert_eq!(ask(&server, PROVIDER).await.stop, Stop::CutOff);
}

#[tokio::test]
async fn only_a_reason_that_is_known_to_mean_so_finishes_a_reply() {
    let refused = |category: &str| Stop::Refused {
        category: Some(category.into()),
    };
    let cases = [
        ("STOP", Stop::Finished),
        ("eos", Stop::Finished),
        ("eos_token", Stop::Finished),
        ("end_turn", Stop::Finished),
        ("refusal", refused("refusal")),
        ("sensitive", refused("sensitive")),
        ("SAFETY", refused("safety")),
        ("repetition", Stop::CutOff),
        ("never_seen_before", Stop::CutOff),
    ];
    let message = json!({"content": "a text"});
    for (reason, stop) in cases {
        let whole = json!({"choices": [{"message": message, "finish_reason": reason}]});
        let events = [chunk(message.clone()), finish(reason), json!("[DONE]")];
        for answer in [Answer::raw_json(200, whole), Answer::raw_events(&events)] {
            let reply = ask(&answering(vec![answer]), PROVIDER).await;
            assert_eq!(reply.stop, stop, "{reason}");
        }
    }
}

#[tokio::test]
async fn a_whole_reply_needs_no_finish_reason() {
    let whole = json!({"choices": [{"message": {"content": "a text"}}]});
    let reply = ask(&answering(vec![Answer::raw_json(200, whole)]), PROVIDER).await;
    assert_eq!(reply.stop, Stop::Finished);
}
