#![cfg(test)]

use std::sync::atomic::{AtomicUsize, Ordering};

use aicr_model::*;
use aicr_testkit::model::{Answer, FakeModel, KEY, connect};
use serde_json::json;

const PROVIDERS: [&str; 5] = [
    "anthropic",
    "bedrock",
    "openai",
    "ollama",
    "openai-compatible",
];

fn conversation() -> Conversation {
    let tool = Tool {
        name: "look".into(),
        description: "Looks.".into(),
        parameters: json!({"type": "object"}),
    };
    Conversation {
        system: "word ".repeat(3_000),
        tools: vec![tool],
        messages: vec![Message::User("Hello".into())],
        ..Conversation::default()
    }
}

/// Gives these answers in turn, and then "done".
fn answering(answers: Vec<Answer>) -> FakeModel {
    let next = AtomicUsize::new(0);
    FakeModel::start(move |_| {
        answers
            .get(next.fetch_add(1, Ordering::SeqCst))
            .cloned()
            .unwrap_or(Answer::Text("done".into()))
    })
}

fn variables(pairs: &'static [(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    |name| {
        pairs
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.to_string())
    }
}

#[tokio::test]
async fn every_provider_holds_a_conversation_with_tools() {
    for provider in PROVIDERS {
        let server = answering(vec![Answer::Tools(vec![
            ("look".into(), json!({"at": 1})),
            ("look".into(), json!({})),
        ])]);
        let (model, mut conversation) = (connect(&server.spec(provider)), conversation());
        let first = model.reply(&conversation, 100).await.unwrap();
        assert_eq!(first.tool_calls[0].arguments, json!({"at": 1}));
        let results = first.tool_calls.iter().map(|call| ToolResult {
            call_id: call.id.clone(),
            text: "seen".into(),
        });
        conversation.messages.extend([
            first.message.clone().unwrap(),
            Message::ToolResults(results.collect()),
        ]);
        let second = model.reply(&conversation, 100).await.unwrap();
        assert_eq!(
            (second.text.as_str(), second.usage.cache_read_tokens),
            ("done", first.usage.prompt_tokens()),
            "{provider}"
        );

        let request = server.take().remove(1).request;
        assert_eq!(request.tool_results(), ["seen", "seen"]);
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(
            request.body[if provider == "openai" {
                "max_completion_tokens"
            } else {
                "max_tokens"
            }],
            100
        );
    }
}

#[tokio::test]
async fn bedrock_signs_with_aws_credentials() {
    let server = answering(vec![]);
    let spec = ConnectorSpec {
        model: "bedrock/arn:aws:bedrock:profile/claude".into(),
        ..server.spec("bedrock")
    };
    let aws = variables(&[
        ("AWS_ACCESS_KEY_ID", "ID"),
        ("AWS_SECRET_ACCESS_KEY", "s"),
        ("AWS_SESSION_TOKEN", "t"),
        ("AWS_REGION", "eu-west-1"),
    ]);
    Model::new(&spec, &aws)
        .unwrap()
        .reply(&conversation(), 9)
        .await
        .unwrap();
    let request = server.take().remove(0).request;
    let signature = request.headers["authorization"].to_str().unwrap();
    assert!(
        signature.starts_with("AWS4-HMAC-SHA256 Credential=ID/")
            && signature.contains("/eu-west-1/bedrock/aws4_request")
    );
    assert_eq!(request.headers["x-amz-security-token"], "t");
    assert_eq!(
        request.path,
        "/model/arn:aws:bedrock:profile%2Fclaude/invoke"
    );
}

#[tokio::test]
async fn passing_faults_are_retried() {
    for fault in [
        Answer::error(429, "slow down"),
        Answer::error(529, "overloaded"),
        Answer::Dropped,
        Answer::Hang,
    ] {
        let server = answering(vec![fault]);
        let model = connect(&ConnectorSpec {
            timeout_seconds: Some(1),
            ..server.spec("anthropic")
        });
        assert_eq!(model.reply(&conversation(), 9).await.unwrap().text, "done");
    }
}

#[tokio::test]
async fn lasting_faults_end_at_once_with_their_cause() {
    let with = |status, name, value: &str| Answer::Error {
        status,
        message: "no".into(),
        headers: vec![(name, value.into())],
    };
    let cases = [
        (
            Answer::error(401, &format!("{KEY} is wrong")),
            "refused the key; check it with `aicr doctor` (401: [key] is wrong)",
        ),
        (Answer::error(429, "insufficient_quota"), "quota is used up"),
        (
            Answer::error(400, "Your credit balance is too low"),
            "quota is used up",
        ),
        (Answer::error(404, "model not found"), "no such model"),
        (Answer::error(400, "prompt is too long"), "does not fit"),
        (with(429, "retry-after", "3600"), "did not answer"),
        (with(500, "x-should-retry", "false"), "did not answer"),
        (
            with(307, "location", "/elsewhere"),
            "no such model or address",
        ),
        (
            Answer::error(200, "not a message"),
            "did not reply in its wire format",
        ),
    ];
    for (fault, cause) in cases {
        let server = answering(vec![fault]);
        let error = server
            .model()
            .reply(&conversation(), 9)
            .await
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(server.take().len(), 1);
    }
}

#[tokio::test]
async fn a_server_that_refuses_tools_is_adapted_to() {
    let server = answering(vec![Answer::error(400, "smol does not support tools")]);
    let model = connect(&server.spec("ollama"));
    model.reply(&conversation(), 9).await.unwrap();
    assert!(!model.has_tools() && server.take()[1].request.tools.is_empty());

    let server = answering(vec![Answer::error(
        400,
        "Function tools with reasoning_effort are not supported; use /v1/responses",
    )]);
    connect(&server.spec("openai"))
        .reply(&conversation(), 9)
        .await
        .unwrap();
    let request = server.take().remove(1).request;
    assert_eq!(
        (request.tools.len(), &request.body["reasoning_effort"]),
        (1, &json!("none"))
    );
}

#[tokio::test]
async fn a_prompt_that_was_cut_in_silence_is_noticed() {
    let reading = |tokens| Answer::AfterReading(tokens, Box::new(Answer::Text("fine".into())));
    let cases = [
        (vec![reading(1_500)], Some(1_500)),
        (vec![reading(4_096); 2], Some(4_096)),
        (vec![reading(4_096)], None),
        (vec![reading(0)], None),
    ];
    for (answers, cut_at) in cases {
        let error = answering(answers)
            .model()
            .reply(&conversation(), 9)
            .await
            .err();
        assert_eq!(
            error,
            cut_at.map(|read| ModelError::TooLong {
                read_tokens: Some(read)
            })
        );
    }
}

#[test]
fn the_default_connector_comes_from_variables() {
    let identity = |pairs| {
        let variables = variables(pairs);
        let model = ConnectorSpec::from_variables(&variables)
            .and_then(|spec| Model::new(&spec, &variables));
        model.map_or_else(|error| error.to_string(), |model| model.identity())
    };
    assert_eq!(
        identity(&[("ANTHROPIC_API_KEY", "k")]),
        "claude-sonnet-5-6 at https://api.anthropic.com"
    );
    assert_eq!(
        identity(&[
            ("OPENAI_API_KEY", "k"),
            ("OPENAI_BASE_URL", "http://localhost:1/v1")
        ]),
        "gpt-5.4 at http://localhost:1"
    );
    assert_eq!(
        identity(&[
            ("AICR_MODEL", "ollama/a/b:7b"),
            ("OLLAMA_HOST", "localhost")
        ]),
        "a/b:7b at http://localhost:11434"
    );
    assert_eq!(
        identity(&[("AICR_MODEL", "openai/x"), ("ANTHROPIC_API_KEY", "k")]),
        "the model needs a key; set OPENAI_API_KEY"
    );
    assert!(identity(&[("AICR_MODEL", "gpt-4")]).contains("is not `provider/model`"));
    assert!(identity(&[("AICR_MODEL", "openai-compatible/x")]).contains("needs a base URL"));
}
