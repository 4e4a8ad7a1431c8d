//! What every wire format does: tools, schemas, effort, the cache and the ways a reply ends.

use aicr_model::{Effort, Stop};
use aicr_testkit::model::{KEY, PROVIDERS};
use serde_json::Value;

use crate::*;

/// Those that charge for writing to their cache.
const CHARGING: [&str; 3] = ["anthropic", "bedrock", "openai"];

#[tokio::test]
async fn every_provider_streams_a_conversation_with_tools() {
    let arguments = json!({"at": "a text that takes several events, and ünïcödé"});
    for provider in PROVIDERS.into_iter().chain(["ollama"]) {
        let calls = vec![
            ("look".into(), arguments.clone()),
            ("look".into(), json!({})),
        ];
        let server = answering(vec![Answer::Tools(calls)]);
        let model = model_at(&server, provider);
        let mut conversation = conversation();

        let first = go_on(&model, &mut conversation).await;
        assert_eq!(first.tool_calls[0].arguments, arguments, "{provider}");
        let second = go_on(&model, &mut conversation).await;
        assert_eq!(second.text, "done");

        let exchange = server.take().remove(1);
        assert_eq!(second.usage.input_tokens, exchange.billed.input);
        assert_eq!(second.usage.output_tokens, exchange.billed.output);
        let request = exchange.request;
        assert!(request.is_streamed, "{provider}");
        assert!(request.effort.is_some(), "{provider}");
        assert_eq!(request.max_tokens, Some(32_000));
        assert_eq!(request.tool_results(), ["seen", "seen"]);
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    }
}

#[tokio::test]
async fn a_server_may_ignore_the_wish_for_a_stream() {
    for provider in PROVIDERS {
        let server = answering(vec![Answer::Unstreamed(Box::new(done()))]);
        assert_eq!(ask(&server, provider).await.text, "done");
        assert_eq!(server.take().len(), 1);
    }
}

#[tokio::test]
async fn a_schema_goes_beside_tools_only_where_it_lets_the_model_call_them() {
    let cases = [
        ("anthropic", true),
        ("anthropic/qwen3-coder", false),
        ("bedrock", true),
        ("openai/gpt-5.4", true),
        ("openai/qwen3-coder", false),
        ("openai/gpt-oss:20b", false),
        ("ollama", false),
        ("openai-compatible", false),
    ];
    for (name, is_sent) in cases {
        let server = answering(vec![]);
        ask(&server, name).await;
        assert_eq!(
            last_request(&server).answer_schema.is_some(),
            is_sent,
            "{name}"
        );

        let without_tools = Conversation {
            tools: vec![],
            ..conversation()
        };
        model_at(&server, name)
            .reply(&without_tools, 99)
            .await
            .unwrap();
        assert_eq!(
            last_request(&server).answer_schema,
            without_tools.answer_schema
        );
    }
}

#[tokio::test]
async fn no_effort_is_the_least_that_the_format_has() {
    for (provider, sent) in [("anthropic", "low"), ("openai", "none"), ("ollama", "none")] {
        let server = answering(vec![]);
        let spec = ConnectorSpec {
            effort: Some(Effort::None),
            ..server.spec(provider)
        };
        connect(&spec).reply(&conversation(), 99).await.unwrap();
        let request = last_request(&server);
        assert_eq!(request.effort.unwrap(), sent);
        assert_eq!(request.body.get("thinking"), None);
    }
}

#[tokio::test]
async fn a_single_call_writes_nothing_to_the_cache() {
    for provider in CHARGING {
        let usage = ask(&answering(vec![]), provider).await.usage;
        assert_eq!(usage.cache_write_tokens, 0, "{provider}");
    }
}

#[tokio::test]
async fn a_shared_system_message_is_written_once_and_then_read() {
    for provider in CHARGING {
        let server = answering(vec![]);
        let model = model_at(&server, provider);
        let mut shared = Conversation {
            is_system_shared: true,
            ..conversation()
        };
        let first = model.reply(&shared, 99).await.unwrap().usage;
        shared.messages = vec![Message::User("Another question".into())];
        let second = model.reply(&shared, 99).await.unwrap().usage;

        assert!(first.cache_write_tokens > 3_000, "{provider}");
        assert_eq!(second.cache_read_tokens, first.cache_write_tokens);
        assert_eq!(second.cache_write_tokens, 0);
    }
}

#[tokio::test]
async fn a_round_of_many_tool_calls_still_reads_the_round_before() {
    for provider in CHARGING {
        let many = Answer::Tools(vec![("look".into(), json!({})); 16]);
        let server = answering(vec![many; 2]);
        let model = model_at(&server, provider);
        let mut conversation = conversation();
        go_on(&model, &mut conversation).await;
        let second = go_on(&model, &mut conversation).await.usage;
        let third = go_on(&model, &mut conversation).await.usage;
        assert_eq!(
            third.cache_read_tokens,
            second.prompt_tokens(),
            "{provider}"
        );
    }
}

#[tokio::test]
async fn a_cut_off_reply_is_not_sent_back() {
    for provider in PROVIDERS {
        let reply = ask(&answering(vec![Answer::CutOff("half".into())]), provider).await;
        assert_eq!(reply.stop, Stop::CutOff, "{provider}");
        assert!(reply.message.is_none(), "{reply:?}");
    }
}

#[tokio::test]
async fn a_refusal_names_its_category() {
    let filtered = json!({"error": {
        "code": "content_filter",
        "message": "The response was filtered.",
        "innererror": {"content_filter_result": {
            "hate": {"filtered": false},
            "jailbreak": {"filtered": true},
        }},
    }});
    let failed = json!({
        "type": "response.failed",
        "response": {"error": {"code": "bio_policy", "message": "No."}},
    });
    let inspected = json!({"error": {"code": "data_inspection_failed", "message": "No."}});
    let named = |category: &str| Answer::RefusalFor(category.into());
    let cases = [
        ("anthropic", named("cyber"), Some("cyber")),
        ("anthropic", named("<b>@all</b>"), Some("ballb")),
        ("anthropic", Answer::Refusal, None),
        ("bedrock", named("bio"), Some("bio")),
        ("openai", named("invalid_prompt"), Some("invalid_prompt")),
        ("openai", Answer::raw_events(&[failed]), Some("bio_policy")),
        ("openai", Answer::Refusal, None),
        ("openai-compatible", named("violence"), Some("violence")),
        (
            "openai-compatible",
            Answer::raw_json(400, filtered),
            Some("jailbreak"),
        ),
        (
            "openai-compatible",
            Answer::raw_json(400, inspected),
            Some("data_inspection_failed"),
        ),
        (
            "anthropic",
            Answer::error(400, "<400> InternalError.Algo.DataInspectionFailed: No."),
            Some("data_inspection_failed"),
        ),
    ];
    for (provider, answer, category) in cases {
        let stop = ask(&answering(vec![answer]), provider).await.stop;
        let category = category.map(str::to_owned);
        assert_eq!(stop, Stop::Refused { category }, "{provider}");
    }
}

fn stopped_by(reason: &str, content: Value) -> Answer {
    let usage = json!({"output_tokens": 1_000});
    Answer::raw_json(
        200,
        json!({"content": content, "stop_reason": reason, "usage": usage}),
    )
}

#[tokio::test]
async fn a_reply_that_broke_the_schema_is_discarded_and_asked_for_without_it() {
    let call = json!([{"type": "tool_use", "id": "a", "name": "look", "input": {}}]);
    let server = answering(vec![stopped_by("schema_enforcement_failed", call)]);
    let reply = ask(&server, "anthropic").await;
    assert_eq!(reply.text, "done");
    assert!(reply.tool_calls.is_empty(), "{reply:?}");
    assert!(reply.usage.output_tokens > 1_000, "{reply:?}");
    assert_eq!(last_request(&server).answer_schema, None);
}

#[tokio::test]
async fn a_paused_reply_is_sent_back_and_goes_on() {
    let thinking = {
        let reply = ask(&answering(vec![]), "anthropic").await;
        let Some(Message::Assistant(blocks)) = reply.message else {
            panic!("{reply:?}")
        };
        blocks[0].clone()
    };
    let so_far = json!([thinking, {"type": "text", "text": "nearly "}]);
    let server = answering(vec![stopped_by("pause_turn", so_far.clone())]);
    assert_eq!(ask(&server, "anthropic").await.text, "nearly done");

    let resumed = last_request(&server);
    assert_eq!(resumed.body["messages"][1]["content"], so_far);
    assert_eq!(resumed.max_tokens, Some(31_000));
}

#[tokio::test]
async fn an_unknown_reason_for_stopping_gives_no_answer() {
    let text = json!([{"type": "text", "text": "half"}]);
    let server = answering(vec![stopped_by("server_timeout", text)]);
    assert_eq!(ask(&server, "anthropic").await.stop, Stop::CutOff);
}

#[tokio::test]
async fn openai_gets_its_reasoning_back_and_keeps_commentary_out_of_the_answer() {
    let message = |phase, text| {
        let content = json!([{"type": "output_text", "text": text}]);
        json!({"type": "message", "role": "assistant", "phase": phase, "content": content})
    };
    let output = [
        message("commentary", "a draft"),
        message("final_answer", "the answer"),
    ];
    let server = answering(vec![
        Answer::tool("look", json!({})),
        Answer::raw_json(200, json!({"status": "completed", "output": output})),
    ]);
    let model = model_at(&server, "openai");
    let mut conversation = conversation();
    go_on(&model, &mut conversation).await;
    assert_eq!(go_on(&model, &mut conversation).await.text, "the answer");

    let body = last_request(&server).body;
    assert!(body["input"][2]["encrypted_content"].is_string(), "{body}");
    assert!(body["prompt_cache_key"].is_string(), "{body}");
}

#[tokio::test]
async fn a_stop_for_a_tool_call_that_did_not_come_is_retried() {
    let text = json!([{"type": "text", "text": "a draft"}]);
    let server = answering(vec![stopped_by("tool_use", text)]);
    assert_eq!(ask(&server, "anthropic").await.text, "done");
}

#[tokio::test]
async fn an_incomplete_item_cuts_off_a_completed_response() {
    for kind in ["message", "function_call"] {
        let item = json!({"type": kind, "status": "incomplete"});
        let response = json!({"status": "completed", "output": [item]});
        let server = answering(vec![Answer::raw_json(200, response)]);
        assert_eq!(ask(&server, "openai").await.stop, Stop::CutOff, "{kind}");
    }
}

/// A stream of Anthropic's that says "whole", and ends with these bytes.
fn stream_ending_with(end: &str) -> Answer {
    let block = json!({"type": "text", "text": "whole"});
    let start = json!({"type": "content_block_start", "content_block": block});
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    Answer::Raw {
        status: 200,
        content_type: "text/event-stream",
        body: format!("data: {start}\n\ndata: {stop}\n\n{end}"),
    }
}

#[tokio::test]
async fn the_last_event_needs_no_blank_line() {
    for line_end in ["", "\n", "\r", "\r\n"] {
        let last_event = format!("data: {}{line_end}", json!({"type": "message_stop"}));
        let server = answering(vec![stream_ending_with(&last_event)]);
        assert_eq!(ask(&server, "anthropic").await.text, "whole");
    }
}

#[tokio::test]
async fn half_a_last_event_is_retried_as_a_stream() {
    for half in ["da", "data: {\"type\": \"message_st"] {
        let server = answering(vec![stream_ending_with(half); 2]);
        assert_eq!(ask(&server, "anthropic").await.text, "done");
        assert!(last_request(&server).is_streamed);
    }
}
