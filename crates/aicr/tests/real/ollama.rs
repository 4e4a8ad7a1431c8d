//! The model is tiny and has no tools: this tests the wire formats and how a useless model is
//! handled, and says nothing about review quality.

use aicr_model::{ConnectorSpec, Conversation, Message, ModelError, Tool};
use aicr_testkit::{TestRepo, model::connect};

use crate::{given, support::*};

#[tokio::test]
async fn both_wire_formats_get_a_reply_and_notice_a_cut_prompt() {
    for provider in ["ollama", "anthropic"] {
        let spec = ConnectorSpec {
            model: format!("{provider}/smol"),
            base_url: Some(given("OLLAMA_URL")),
            ..ConnectorSpec::default()
        };
        let tools = vec![Tool {
            name: "look".into(),
            description: "Looks.".into(),
            parameters: serde_json::json!({"type": "object"}),
        }];
        let (model, mut conversation) = (
            connect(&spec),
            Conversation {
                system: "Be brief.".into(),
                tools,
                messages: vec![],
                ..Conversation::default()
            },
        );
        conversation
            .messages
            .push(Message::User("Say hello.".into()));
        let reply = model.reply(&conversation, 12).await.unwrap();
        assert!(
            !reply.text.is_empty() && reply.usage.prompt_tokens() > 5 && !model.has_tools(),
            "{reply:?}"
        );

        conversation.messages = vec![Message::User("one two three ".repeat(1_000))];
        let cut = model.reply(&conversation, 4).await;
        assert!(matches!(cut, Err(ModelError::TooLong { .. })), "{cut:?}");
    }
}

#[test]
fn a_useless_model_never_gives_a_pass() {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
    repo.write("a.py", "total = a + b\n");
    for provider in ["ollama", "anthropic"] {
        let variables = [
            ("AICR_MODEL", format!("{provider}/smol")),
            ("AICR_BASE_URL", given("OLLAMA_URL")),
            ("ANTHROPIC_API_KEY", "none".into()),
        ];
        let run = run(aicr(&repo, "review --format json").envs(variables));
        assert!(
            run.statuses() == ["success", "error"] && run.out.contains("no usable answer"),
            "{}",
            run.out
        );
    }
}
