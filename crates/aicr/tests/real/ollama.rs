//! The model is tiny and has no tools: this tests the wire formats and how a useless model is
//! handled, and says nothing about review quality.

use aicr_model::{ConnectorSpec, Conversation, Message, Model, ModelError, Tool};
use aicr_testkit::{TestRepo, model::connect};
use serde_json::json;

use crate::{given, support::*};

/// Ollama serves chat completions, the Responses API and Anthropic's Messages.
const PROVIDERS: [&str; 3] = ["ollama", "openai", "anthropic"];

fn base_url(provider: &str) -> String {
    let path = if provider == "openai" { "/v1" } else { "" };
    format!("{}{path}", given("OLLAMA_URL"))
}

fn smol(provider: &str) -> Model {
    connect(&ConnectorSpec {
        model: format!("{provider}/smol"),
        base_url: Some(base_url(provider)),
        ..ConnectorSpec::default()
    })
}

fn asking(question: &str) -> Conversation {
    let tool = Tool {
        name: "look".into(),
        description: "Looks.".into(),
        parameters: json!({"type": "object"}),
    };
    Conversation {
        system: "Be brief.".into(),
        tools: vec![tool],
        messages: vec![Message::User(question.into())],
        ..Conversation::default()
    }
}

#[tokio::test]
async fn each_wire_format_gets_a_reply_without_tools_or_reasoning() {
    for provider in PROVIDERS {
        let model = smol(provider);
        let reply = model.reply(&asking("Say hello."), 16).await.unwrap();
        assert!(!reply.text.is_empty(), "{provider}: {reply:?}");
        assert!(reply.usage.prompt_tokens() > 5, "{provider}: {reply:?}");
        assert!(!model.has_tools(), "{provider}");
    }
}

#[tokio::test]
async fn each_wire_format_notices_a_cut_prompt() {
    for provider in PROVIDERS {
        let long = asking(&"one two three ".repeat(1_000));
        let cut = smol(provider).reply(&long, 4).await;
        assert!(
            matches!(cut, Err(ModelError::TooLong { .. })),
            "{provider}: {cut:?}"
        );
    }
}

#[tokio::test]
async fn a_schema_shapes_the_reply_of_a_model_without_tools() {
    let mut conversation = asking("Say hello.");
    conversation.answer_schema = Some(json!({
        "type": "object",
        "properties": {"greeting": {"enum": ["hello"]}},
        "required": ["greeting"],
        "additionalProperties": false,
    }));
    for provider in ["ollama", "openai"] {
        let reply = smol(provider).reply(&conversation, 24).await.unwrap();
        assert!(reply.text.contains("\"greeting\""), "{provider}: {reply:?}");
    }
    // Ollama ignores it in Anthropic's format, so a model named after Claude keeps its tools.
    let reply = smol("anthropic").reply(&conversation, 24).await.unwrap();
    assert!(!reply.text.contains("\"greeting\""), "{reply:?}");
}

#[test]
fn a_useless_model_never_gives_a_pass() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    repo.write("a.py", "total = a + b\n");
    for provider in PROVIDERS {
        let variables = [
            ("AICR_MODEL", format!("{provider}/smol")),
            ("AICR_BASE_URL", base_url(provider)),
            ("ANTHROPIC_API_KEY", "none".into()),
            ("OPENAI_API_KEY", "none".into()),
        ];
        let run = run(aicr(&repo, "review --format json").envs(variables));
        assert_eq!(run.statuses(), ["success", "error"], "{provider}");
        assert!(run.out.contains("no usable answer"), "{}", run.out);
    }
}
