//! Hands each request to whoever watches a folder, so that any model can answer.

use std::{fs, path::Path, thread, time::Duration};

use aicr_settings::stable_hash;
use serde_json::Value;

use super::{Answer, Request, Turn};

const HOW_TO: &str = "Write your reply to the file named above. To call tools, make the whole \
                      reply {\"tool_calls\": [{\"name\": NAME, \"arguments\": {…}}]}; their \
                      results come as a further request.";

/// Writes `NAME.request.md` and waits for `NAME.reply`. A name is a hash of the conversation so
/// far, so replies that are already there are used again, in any wire format.
pub fn relay(request: &Request, folder: &Path) -> Answer {
    let opening = stable_hash(&format!("{}{}", request.system, request.question())) as u32;
    let sides: Vec<&[Turn]> = request
        .turns
        .chunk_by(|a, b| is_ours(a) == is_ours(b))
        .collect();
    let round = sides.len().div_ceil(2);
    let so_far = stable_hash(&format!("{:?}", request.turns)) as u16;
    let name = format!("{opening:08x}-{round}-{so_far:04x}");

    let mut text = format!("Reply file: {name}.reply\n{HOW_TO}\n");
    if round == 1 {
        text += &instructions(request);
    } else {
        text += &format!(
            "This goes on with the conversation {opening:08x}, whose earlier requests and replies \
             are beside it.\n"
        );
    }
    for turn in sides.last().copied().unwrap_or_default() {
        text += &section(&heading(turn, request), turn.text());
    }
    // Renamed, so that a watcher never reads half of it.
    let partial = folder.join(format!("{name}.request.partial"));
    fs::write(&partial, text)
        .and_then(|()| fs::rename(partial, folder.join(format!("{name}.request.md"))))
        .unwrap_or_default();

    read(wait_for(&folder.join(format!("{name}.reply"))))
}

fn is_ours(turn: &Turn) -> bool {
    matches!(turn, Turn::User(_) | Turn::ToolResult { .. })
}

fn section(heading: &str, text: &str) -> String {
    format!("\n======== {heading}\n{text}\n")
}

fn instructions(request: &Request) -> String {
    let tools: Vec<String> = request.tools.iter().map(Value::to_string).collect();
    let mut text = section("TOOLS", &tools.join("\n"));
    if let Some(schema) = &request.answer_schema {
        text += &section("SCHEMA of the final answer", &schema.to_string());
    }
    text + &section("SYSTEM", &request.system)
}

fn heading(turn: &Turn, request: &Request) -> String {
    if let Turn::ToolResult { id: answered, .. } = turn {
        for earlier in &request.turns {
            if let Turn::ToolCall {
                id,
                name,
                arguments,
            } = earlier
                && id == answered
            {
                return format!("RESULT of {name} {arguments}");
            }
        }
    }
    "USER".to_owned()
}

/// A reply counts once it has stopped growing.
fn wait_for(file: &Path) -> String {
    let mut last = String::new();
    loop {
        let reply = fs::read_to_string(file).unwrap_or_default();
        if !reply.trim().is_empty() && reply == last {
            return reply;
        }
        last = reply;
        thread::sleep(Duration::from_millis(100));
    }
}

fn read(reply: String) -> Answer {
    let json: Value = serde_json::from_str(&reply).unwrap_or_default();
    let Some(calls) = json["tool_calls"].as_array() else {
        return Answer::Text(reply);
    };
    let call = |call: &Value| {
        let name = call["name"].as_str().unwrap_or_default();
        (name.to_owned(), call["arguments"].clone())
    };
    Answer::Tools(calls.iter().map(call).collect())
}
