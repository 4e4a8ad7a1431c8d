//! Hands each request to whoever watches a folder, so that any model can answer.

use std::{fs, path::Path, thread, time::Duration};

use aicr_settings::stable_hash;
use serde_json::Value;

use super::{Answer, Request, Turn};

const HOW_TO: &str = "Write your reply to the file named above. To call tools, make the whole reply \
                      {\"tool_calls\": [{\"name\": NAME, \"arguments\": {…}}]}; their results come as a further request.";

/// Writes `NAME.request.md` and waits for `NAME.reply`. A name is a hash of the conversation so far,
/// so replies that are already there are used again.
pub fn relay(request: &Request, folder: &Path) -> Answer {
    let opening = stable_hash(&format!("{}{}", request.system, request.question()));
    let is_ours = |turn: &Turn| matches!(turn, Turn::User(_) | Turn::ToolResult { .. });
    let round = request
        .turns
        .chunk_by(|a, b| is_ours(a) == is_ours(b))
        .count()
        .div_ceil(2);
    let name = format!(
        "{:08x}-{round}-{:04x}",
        opening as u32,
        stable_hash(&format!("{:?}", request.turns)) as u16
    );
    let (asked, answered) = (
        folder.join(format!("{name}.request.md")),
        folder.join(format!("{name}.reply")),
    );

    let mut text = format!("Reply file: {name}.reply\n{HOW_TO}\n");
    if request.turns.len() == 1 {
        let tools: String = request
            .tools
            .iter()
            .map(|tool| format!("{tool}\n"))
            .collect();
        text += &format!(
            "\n======== TOOLS\n{tools}\n======== SYSTEM\n{}",
            request.system
        );
    } else {
        text += &format!(
            "This goes on with the conversation {:08x}, whose earlier requests and replies are beside it.\n",
            opening as u32
        );
    }
    let news = request
        .turns
        .chunk_by(|a, b| is_ours(a) == is_ours(b))
        .last()
        .unwrap_or_default();
    for turn in news {
        let call = request
            .turns
            .iter()
            .find_map(|earlier| match (earlier, turn) {
                (
                    Turn::ToolCall {
                        id,
                        name,
                        arguments,
                    },
                    Turn::ToolResult { id: answered, .. },
                ) if id == answered => Some(format!("RESULT of {name} {arguments}")),
                _ => None,
            });
        text += &format!(
            "\n======== {}\n{}\n",
            call.unwrap_or("USER".into()),
            turn.text()
        );
    }
    let partial = asked.with_extension("partial");
    fs::write(&partial, text)
        .and_then(|()| fs::rename(partial, asked))
        .unwrap_or_default();

    // A reply counts once it has stopped growing.
    let mut last = String::new();
    loop {
        let reply = fs::read_to_string(&answered).unwrap_or_default();
        if !reply.trim().is_empty() && reply == last {
            return read(reply);
        }
        last = reply;
        thread::sleep(Duration::from_millis(100));
    }
}

fn read(reply: String) -> Answer {
    let json: Value = serde_json::from_str(&reply).unwrap_or_default();
    let call = |call: &Value| {
        (
            call["name"].as_str().unwrap_or_default().to_owned(),
            call["arguments"].clone(),
        )
    };
    json["tool_calls"]
        .as_array()
        .map_or(Answer::Text(reply), |calls| {
            Answer::Tools(calls.iter().map(call).collect())
        })
}
