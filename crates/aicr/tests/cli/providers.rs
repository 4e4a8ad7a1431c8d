//! Reviews over each wire format, and with servers that bend it.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use aicr_testkit::TestRepo;
use aicr_testkit::model::{
    Answer, FakeModel, KEY, PROVIDERS, Request, Turn, Wire, relay, scripted,
};
use serde_json::{Value, json};

use crate::support::*;

const COMPATIBLE: &str = "openai-compatible";

/// Reviews a change whose second line the model should flag.
fn review_with(model: &FakeModel, provider: &str, variables: &[(&str, &str)]) -> Run {
    let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS), ("b.py", "looked up\n")]);
    repo.write("a.py", "fine\nWRONG\n");
    let mut command = aicr(&repo, "review --format json");
    command.envs(model.variables_for(provider));
    run(command.envs(variables.iter().copied()))
}

#[track_caller]
fn assert_finds_the_fault(model: &FakeModel, provider: &str) {
    let run = review_with(model, provider, &[]);
    assert_eq!(run.places(JUDGED), ["a.py:2"], "{provider}: {run}");
}

fn flagging(request: &Request) -> Answer {
    scripted(request, Some("WRONG"))
}

/// The text of the answer that flags lines with `flag`.
fn answer_text(request: &Request, flag: Option<&str>) -> String {
    match scripted(request, flag) {
        Answer::Text(text) => text,
        other => panic!("{other:?}"),
    }
}

/// Gives this answer once, and then judges rightly.
fn at_first(first: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> FakeModel {
    let is_first = AtomicBool::new(true);
    FakeModel::start(move |request| {
        if is_first.swap(false, Ordering::SeqCst) {
            first(request)
        } else {
            flagging(request)
        }
    })
}

fn completion(message: Value) -> Answer {
    Answer::raw_json(
        200,
        json!({"choices": [{"message": message, "finish_reason": "stop"}]}),
    )
}

#[test]
fn each_wire_format_streams_a_review_with_a_look_up_and_reasoning() {
    let wires = [Wire::Anthropic, Wire::Bedrock, Wire::Responses, Wire::Chat];
    for (provider, wire) in PROVIDERS.into_iter().zip(wires) {
        let model = at_first(|_| Answer::tool("read_file", json!({"path": "b.py"})));
        assert_finds_the_fault(&model, provider);

        let request = model.take().remove(1).request;
        assert_eq!(request.wire, wire);
        assert!(request.is_streamed, "{provider}");
        assert!(request.effort.is_some(), "{provider}");
        assert_contains(request.tool_results()[0], "looked up");
    }
}

#[test]
fn the_relay_serves_each_wire_format() {
    for provider in PROVIDERS {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_owned();
        let model = FakeModel::start(move |request| {
            std::thread::scope(|scope| {
                let relayed = scope.spawn(|| relay(request, &path));
                while !relayed.is_finished() {
                    answer_waiting_requests(&path, &answer_text(request, Some("WRONG")));
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                relayed.join().unwrap()
            })
        });
        assert_finds_the_fault(&model, provider);
    }
}

fn answer_waiting_requests(folder: &std::path::Path, answer: &str) {
    for entry in fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Some(stem) = name.strip_suffix(".request.md") else {
            continue;
        };
        let reply = folder.join(format!("{stem}.reply"));
        if !reply.exists() {
            fs::write(reply, answer).unwrap();
        }
    }
}

#[test]
fn the_effort_comes_from_its_variable() {
    for provider in PROVIDERS {
        let model = FakeModel::flagging("WRONG");
        review_with(&model, provider, &[("AICR_EFFORT", "low")]);
        assert_eq!(model.take()[0].request.effort.as_deref(), Some("low"));
    }
}

#[test]
fn a_review_of_one_call_writes_nothing_to_the_cache() {
    for provider in PROVIDERS {
        let model = FakeModel::flagging("NOTHING");
        review_with(&model, provider, &[]).exits_with(PASSED);
        let cache_marks = model.take().remove(0).request.cache_marks;
        assert!(cache_marks.is_empty(), "{provider}: {cache_marks:?}");
    }
}

#[test]
fn a_first_prompt_is_cached_once_the_model_is_known_to_look_things_up() {
    for provider in ["anthropic", "bedrock", "openai"] {
        let model = FakeModel::start(|request| match request.tool_results().len() {
            0 => Answer::tool("diff", json!({})),
            _ => scripted(request, None),
        });
        let repo = TestRepo::with_base(&[("aicr.toml", SETTINGS)]);
        let tokens_read_from_cache = |line: &str| {
            repo.write("a.py", line.repeat(500));
            let mut command = aicr(&repo, "review --format json");
            let report = run(command.envs(model.variables_for(provider))).json();
            report["usage"]["cache_read_tokens"].as_u64().unwrap()
        };
        assert_eq!(tokens_read_from_cache("first\n"), 0, "{provider}");
        let tokens = tokens_read_from_cache("second\n");
        assert!(tokens > 1_000, "{provider}: {tokens} tokens");
    }
}

#[test]
fn a_pass_in_a_broken_stream_is_not_believed() {
    for provider in PROVIDERS {
        for broken in [Answer::Unclosed, Answer::Overloaded] {
            let model = FakeModel::start(move |request| broken(answer_text(request, None)));
            let run = review_with(&model, provider, &[("AICR_RETRY_SECONDS", "0")]);
            assert_eq!(
                run.verdicts(),
                "Pattern: success, Judged: error",
                "{provider}"
            );
        }
    }
}

#[test]
fn a_call_that_outlasts_the_retry_window_is_retried() {
    let model = at_first(|_| Answer::Hang);
    let variables = [("AICR_TIMEOUT_SECONDS", "2"), ("AICR_RETRY_SECONDS", "1")];
    assert_eq!(
        review_with(&model, "anthropic", &variables).places(JUDGED),
        ["a.py:2"]
    );
}

#[test]
fn an_error_inside_a_200_is_treated_as_that_error() {
    let inside =
        |code, message| Answer::raw_json(200, json!({"error": {"code": code, "message": message}}));
    assert_finds_the_fault(&at_first(move |_| inside(429, "Slow down")), COMPATIBLE);

    let model = FakeModel::start(move |_| inside(402, "Out of credits"));
    let run = review_with(&model, COMPATIBLE, &[]);
    assert_eq!(run.verdicts(), "Pattern: success, Judged: error");
    assert_contains(&run.out, "Out of credits");
}

#[test]
fn content_may_be_a_list_of_parts_with_a_draft_among_them() {
    let model = FakeModel::start(|request| {
        completion(json!({"content": [
            {"type": "thinking", "text": answer_text(request, None)},
            {"type": "text", "text": answer_text(request, Some("WRONG"))},
        ]}))
    });
    assert_finds_the_fault(&model, COMPATIBLE);
}

#[test]
fn tool_arguments_may_be_an_object_or_broken() {
    let call = |arguments| json!({"function": {"name": "read_file", "arguments": arguments}});
    let calls = [call(json!({"path": "b.py"})), call(json!("{\"path\": "))];
    let model = at_first(move |_| completion(json!({"tool_calls": calls})));
    assert_finds_the_fault(&model, COMPATIBLE);
    let request = model.take().remove(1).request;
    assert_contains(request.tool_results()[0], "looked up");
}

#[test]
fn an_empty_reply_does_not_lead_to_two_user_turns() {
    let model = at_first(|_| Answer::Text(String::new()));
    assert_finds_the_fault(&model, COMPATIBLE);
    let turns = model.take().remove(1).request.turns;
    assert!(matches!(turns[..], [Turn::User(_)]), "{turns:?}");
}

#[test]
fn a_server_may_say_that_it_has_no_tools_with_any_status() {
    let refusals = [
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
    ];
    for (status, message) in refusals {
        let model = FakeModel::start(move |request| {
            if request.tools.is_empty() {
                flagging(request)
            } else {
                Answer::error(status, message)
            }
        });
        let run = review_with(&model, COMPATIBLE, &[]);
        assert_eq!(run.places(JUDGED), ["a.py:2"]);
        assert_contains(&run.out, "takes no tools");
    }
}

#[test]
fn a_server_may_refuse_max_tokens() {
    let model = FakeModel::flagging("WRONG");
    let run = review_with(
        &model,
        COMPATIBLE,
        &[("AICR_MODEL", "openai-compatible/gpt-5.4")],
    );
    assert_eq!(run.places(JUDGED), ["a.py:2"]);
    let body = model.take().remove(0).request.body;
    assert!(body["max_completion_tokens"].is_u64(), "{body}");
}

#[test]
fn azure_gets_its_key_in_its_own_header() {
    for provider in ["openai", COMPATIBLE] {
        let model = FakeModel::start(|request| match request.headers.get("api-key") {
            Some(key) if key == KEY => flagging(request),
            _ => Answer::error(401, "Access denied due to missing subscription key."),
        });
        assert_finds_the_fault(&model, provider);
    }
}

#[test]
fn openai_works_with_a_server_that_has_only_chat_completions() {
    for status in [400, 401, 403, 404, 500] {
        let model = FakeModel::start(move |request| match request.wire {
            Wire::Chat => flagging(request),
            _ => Answer::error(status, "Unsupported endpoint"),
        });
        assert_finds_the_fault(&model, "openai");
    }
}

#[test]
fn a_passing_fault_costs_neither_reasoning_nor_tools() {
    let messages = [
        "Provider returned error",
        "Failed to call a function. Please adjust your prompt.",
        "Invalid tool call: function 'foo' is not supported",
    ];
    for message in messages {
        let model = at_first(move |_| Answer::error(400, message));
        assert_finds_the_fault(&model, COMPATIBLE);
        for exchange in model.take() {
            assert!(exchange.request.effort.is_some(), "{message}");
            assert!(!exchange.request.tools.is_empty(), "{message}");
        }
    }
}

#[test]
fn a_pass_in_a_reply_that_did_not_finish_is_not_believed() {
    for reason in ["refusal", "sensitive", "SAFETY", "repetition", "tool_calls"] {
        let model = FakeModel::start(move |request| {
            let message = json!({"content": answer_text(request, None)});
            let choice = json!({"message": message, "finish_reason": reason});
            Answer::raw_json(200, json!({"choices": [choice]}))
        });
        let run = review_with(&model, COMPATIBLE, &[("AICR_RETRY_SECONDS", "0")]);
        assert_eq!(
            run.verdicts(),
            "Pattern: success, Judged: error",
            "{reason}"
        );
    }
}

#[test]
fn a_key_in_the_base_url_is_not_repeated_from_the_servers_error() {
    let model = FakeModel::start(|request| {
        let authorization = request.headers["authorization"].to_str().unwrap();
        Answer::error(403, &format!("refused ?key=Zx9Qm2Lp with {authorization}"))
    });
    let address = model.server.address;
    let base_url = format!("http://me:Rt4Vw8Yb@{address}/v1?key=Zx9Qm2Lp");
    let run = review_with(&model, COMPATIBLE, &[("AICR_BASE_URL", &base_url)]);

    run.exits_with(NO_VERDICT);
    assert_contains(&run.out, "refused ?key=[…] with Basic […]");
}
