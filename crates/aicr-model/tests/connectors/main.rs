#![cfg(test)]

mod adapting;
mod compatible;
mod configuration;
mod faults;
mod formats;
mod routes;

use std::sync::atomic::{AtomicUsize, Ordering};

use aicr_model::{ConnectorSpec, Conversation, Message, Model, Reply, Tool, ToolResult};
use aicr_testkit::model::{Answer, FakeModel, Request, connect};
use serde_json::json;

/// It has a tool and a schema, and is long enough to be cached.
fn conversation() -> Conversation {
    let tool = Tool {
        name: "look".into(),
        description: "Looks.".into(),
        parameters: json!({"type": "object"}),
    };
    let schema = json!({
        "type": "object",
        "properties": {"1": {"type": ["string", "null"]}},
        "required": ["1"],
        "additionalProperties": false,
    });
    Conversation {
        expects_tool_calls: false,
        system: "word ".repeat(3_000),
        is_system_shared: false,
        tools: vec![tool],
        answer_schema: Some(schema),
        messages: vec![Message::User("Hello".into())],
    }
}

fn done() -> Answer {
    Answer::Text("done".into())
}

/// Gives these answers in turn, and then "done".
fn answering(answers: Vec<Answer>) -> FakeModel {
    let next = AtomicUsize::new(0);
    FakeModel::start(move |_| {
        let answer = answers.get(next.fetch_add(1, Ordering::SeqCst));
        answer.cloned().unwrap_or_else(done)
    })
}

/// `name` is `provider` or `provider/model`.
fn model_at(server: &FakeModel, name: &str) -> Model {
    match name.split_once('/') {
        Some((provider, _)) => connect(&ConnectorSpec {
            model: name.into(),
            ..server.spec(provider)
        }),
        None => connect(&server.spec(name)),
    }
}

async fn ask(server: &FakeModel, name: &str) -> Reply {
    let reply = model_at(server, name).reply(&conversation(), 32_000).await;
    reply.unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Gets the next reply, and appends it with a result for each of its tool calls.
async fn go_on(model: &Model, conversation: &mut Conversation) -> Reply {
    let reply = model.reply(conversation, 32_000).await.unwrap();
    conversation.messages.extend(reply.message.clone());
    if !reply.tool_calls.is_empty() {
        let results = reply.tool_calls.iter().map(|call| ToolResult {
            call_id: call.id.clone(),
            text: "seen".into(),
        });
        conversation
            .messages
            .push(Message::ToolResults(results.collect()));
    }
    reply
}

fn last_request(server: &FakeModel) -> Request {
    server.take().pop().unwrap().request
}

fn variables(pairs: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    |name| {
        let (_, value) = pairs.iter().find(|(key, _)| *key == name)?;
        Some(value.to_string())
    }
}
