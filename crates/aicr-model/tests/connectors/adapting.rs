//! Servers and models that refuse a part of the request.

use aicr_model::{Effort, ModelError};

use crate::*;

type Objection = fn(&Request) -> bool;

fn refusing(objects_to: Objection, status: u16, message: &'static str) -> FakeModel {
    FakeModel::start(move |request| {
        if objects_to(request) {
            Answer::error(status, message)
        } else {
            done()
        }
    })
}

/// Asks twice, checks that the second time took one request, and returns that request.
async fn once_learnt(server: &FakeModel, model: &Model) -> Request {
    model.reply(&conversation(), 32_000).await.unwrap();
    server.take();
    model.reply(&conversation(), 32_000).await.unwrap();
    let mut exchanges = server.take();
    assert_eq!(exchanges.len(), 1);
    exchanges.remove(0).request
}

/// Asks a server that refuses one part with this message, and names the parts that were left out.
async fn given_up(
    name: &str,
    part: &'static str,
    status: u16,
    message: &'static str,
) -> Vec<&'static str> {
    let plain = answering(vec![]);
    ask(&plain, name).await;
    let mut usual = parts(&last_request(&plain));

    let server = FakeModel::start(move |request| {
        if parts(request).contains(&part) {
            Answer::error(status, message)
        } else {
            done()
        }
    });
    let kept = parts(&once_learnt(&server, &model_at(&server, name)).await);
    usual.retain(|part| !kept.contains(part));
    usual
}

fn parts(request: &Request) -> Vec<&'static str> {
    let mut parts = vec![];
    if request.answer_schema.is_some() {
        parts.push("schema");
    }
    if request.effort.is_some() {
        parts.push("effort");
    }
    if request.is_streamed {
        parts.push("stream");
    }
    if !request.tools.is_empty() {
        parts.push("tools");
    }
    parts
}

#[tokio::test]
async fn a_refused_schema_is_given_up() {
    let cases = [
        ("anthropic", "The compiled grammar is too large."),
        (
            "bedrock",
            "output_config.format: Extra inputs are not permitted",
        ),
        (
            "openai",
            "'text.format' of type 'json_schema' is not supported",
        ),
    ];
    for (name, message) in cases {
        assert_eq!(given_up(name, "schema", 400, message).await, ["schema"]);
    }
}

#[tokio::test]
async fn a_refused_effort_is_given_up() {
    let cases = [
        (
            "anthropic",
            "This model does not support the effort parameter",
        ),
        ("ollama", "\"test\" does not support thinking"),
        (
            "openai-compatible",
            "Unrecognized argument: reasoning_effort",
        ),
        ("openai-compatible", "Request contains an invalid argument."),
    ];
    for (name, message) in cases {
        assert_eq!(given_up(name, "effort", 400, message).await, ["effort"]);
    }
}

#[tokio::test]
async fn a_refused_stream_is_given_up() {
    let cases = [
        (
            "bedrock",
            403,
            "may not bedrock:InvokeModelWithResponseStream",
        ),
        ("openai", 400, "You must be verified to stream this model."),
        (
            "ollama",
            422,
            "stream_options: Extra inputs are not permitted",
        ),
    ];
    for (name, status, message) in cases {
        assert_eq!(given_up(name, "stream", status, message).await, ["stream"]);
    }
}

#[tokio::test]
async fn refused_tools_are_given_up() {
    let cases = [
        (
            "ollama/phi4-reasoning",
            "phi4-reasoning does not support tools",
        ),
        (
            "openai-compatible",
            "tool choice requires --enable-auto-tool-choice",
        ),
    ];
    for (name, message) in cases {
        assert_eq!(given_up(name, "tools", 400, message).await, ["tools"]);
    }
}

#[tokio::test]
async fn a_smaller_schema_is_tried_after_one_that_was_too_complex() {
    let is_complex: Objection = |request| {
        let schema = request.answer_schema.as_ref();
        schema.is_some_and(|schema| schema.get("properties").is_some())
    };
    let server = refusing(is_complex, 400, "Schema is too complex for compilation.");
    let model = server.model();
    once_learnt(&server, &model).await;

    let answer_schema = Some(json!({"type": "object", "additionalProperties": false}));
    let simple = Conversation {
        answer_schema,
        ..conversation()
    };
    model.reply(&simple, 99).await.unwrap();
    assert_eq!(last_request(&server).answer_schema, simple.answer_schema);
}

#[tokio::test]
async fn a_guess_that_did_not_help_is_forgotten() {
    let server = answering(vec![Answer::error(400, "this tool is not supported"); 3]);
    let model = server.model();
    model.reply(&conversation(), 99).await.unwrap_err();
    assert!(model.has_tools());
}

#[tokio::test]
async fn older_models_reason_as_far_as_they_can() {
    let server = answering(vec![]);
    ask(&server, "anthropic/claude-haiku-4-5").await;
    let thinking = json!({"type": "enabled", "budget_tokens": 16_000});
    assert_eq!(last_request(&server).body["thinking"], thinking);

    ask(&server, "openai/gpt-4.1").await;
    assert_eq!(last_request(&server).effort, None);

    ask(&server, "openai-compatible/gpt-5.4").await;
    let request = last_request(&server);
    assert_eq!(request.effort.unwrap(), "none");
    assert_eq!(request.tools.len(), 1);
}

#[tokio::test]
async fn a_level_that_the_model_lacks_becomes_the_nearest_common_one() {
    let is_max: Objection = |request| request.effort.as_deref() == Some("max");
    let server = refusing(is_max, 400, "Unsupported value for reasoning.effort: 'max'");
    let spec = ConnectorSpec {
        effort: Some(Effort::Max),
        ..server.spec("openai")
    };
    assert_eq!(
        once_learnt(&server, &connect(&spec)).await.effort.unwrap(),
        "high"
    );
}

#[tokio::test]
async fn a_model_that_needs_the_responses_api_keeps_its_tools_and_says_so() {
    let message = "Function tools with reasoning_effort are not supported. Use /v1/responses.";
    let server = refusing(|request| !request.tools.is_empty(), 400, message);
    let model = model_at(&server, "openai-compatible/flagship");
    let error = model.reply(&conversation(), 99).await.unwrap_err();
    assert!(error.to_string().contains("`openai/flagship`"), "{error}");
}

#[tokio::test]
async fn a_lower_limit_on_output_is_learnt() {
    let cases = [
        (
            "max_tokens: 32000 > 8192, the most for claude-3-5-haiku-20241022",
            8_192,
        ),
        (
            "Error code: 400 - max_tokens is too large: 32000. At most 8,192 tokens.",
            8_192,
        ),
        (
            "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
            8_192,
        ),
        (
            "The maximum tokens you requested exceeds the model limit of 8192",
            8_192,
        ),
        ("max_tokens is too large for gpt-4-1106", 8_000),
    ];
    for (message, learnt) in cases {
        let server = refusing(|request| request.max_tokens > Some(8_192), 400, message);
        let request = once_learnt(&server, &model_at(&server, "openai-compatible")).await;
        assert_eq!(request.max_tokens, Some(learnt), "{message}");
    }
}

#[tokio::test]
async fn output_that_counts_against_the_context_is_shortened() {
    let messages = [
        "This model's maximum context length is 16384 tokens. However, you requested 40000 tokens \
         (8000 in the messages, 32000 in the completion).",
        "input length and `max_tokens` exceed context limit: 8000 + 32000 > 16384",
    ];
    for message in messages {
        let server = refusing(|request| request.max_tokens > Some(8_384), 400, message);
        assert_eq!(ask(&server, "openai-compatible").await.text, "done");

        let full = refusing(|_| true, 400, message);
        let reply = full.model().reply(&conversation(), 32_000).await;
        assert_eq!(
            reply.unwrap_err(),
            ModelError::TooLong { read_tokens: None }
        );
    }
}

#[tokio::test]
async fn a_reply_that_the_context_cut_off_means_that_the_prompt_is_too_long() {
    let server = answering(vec![
        Answer::error(400, "input length and `max_tokens` exceed context limit"),
        Answer::CutOff("half".into()),
    ]);
    let reply = server.model().reply(&conversation(), 32_000).await;
    assert_eq!(
        reply.unwrap_err(),
        ModelError::TooLong { read_tokens: None }
    );
}

#[tokio::test]
async fn a_single_refusal_changes_no_request() {
    let faults = [
        (400, "Provider returned error"),
        (400, "The upstream failed while reasoning"),
        (400, "max_tokens is too large"),
        (404, "No endpoints found that support tool use."),
    ];
    for name in ["openai", "openai-compatible"] {
        for (status, message) in faults {
            let server = answering(vec![Answer::error(status, message)]);
            assert_two_calls_send_one_request(&server, name).await;
        }
    }
}

#[tokio::test]
async fn a_bad_tool_call_is_retried_unchanged() {
    let quoting_the_model = json!({"error": {
        "code": "tool_use_failed",
        "message": "Failed to call a function. Please adjust your prompt.",
        "failed_generation": "I think that the context length is not supported",
    }});
    let faults = [
        Answer::raw_json(400, quoting_the_model),
        Answer::error(400, "Invalid tool call: function 'foo' is not supported"),
        Answer::error(400, "Tool choice is none, but model called a tool"),
    ];
    for name in ["openai", "openai-compatible"] {
        for fault in &faults {
            let server = answering(vec![fault.clone(); 2]);
            assert_two_calls_send_one_request(&server, name).await;
        }
    }
}

async fn assert_two_calls_send_one_request(server: &FakeModel, name: &str) {
    let model = model_at(server, name);
    model.reply(&conversation(), 32_000).await.unwrap();
    model.reply(&conversation(), 32_000).await.unwrap();
    let exchanges = server.take();
    for exchange in &exchanges {
        assert_eq!(exchange.request.body, exchanges[0].request.body, "{name}");
    }
}

#[tokio::test]
async fn a_model_that_keeps_making_bad_tool_calls_fails_with_its_tools() {
    let message = "Invalid tool call: function 'foo' is not supported";
    let server = refusing(|request| !request.tools.is_empty(), 400, message);
    let model = model_at(&server, "openai-compatible");
    let error = model.reply(&conversation(), 99).await.unwrap_err();
    assert_eq!(error, ModelError::Rejected(format!("400: {message}")));
    assert_eq!(server.take().len(), 3);
    assert!(model.has_tools());
}

#[tokio::test]
async fn a_model_without_a_system_role_still_gets_the_instructions() {
    let server = refusing(
        |request| !request.system.is_empty(),
        400,
        "System role not supported",
    );
    let request = once_learnt(&server, &model_at(&server, "openai-compatible")).await;
    assert_eq!(
        request.question(),
        format!("{}\n\nHello", conversation().system)
    );
}
