//! MCP servers, from the settings file to the server and back, with their keys kept private.

use aicr_testkit::TestRepo;
use aicr_testkit::echoing_mcp::{self, Echo, EchoingMcp, KEY};
use aicr_testkit::mcp::{FakeMcp, Protocol, TOKEN};
use aicr_testkit::model::{Answer, FakeModel, Prompt, Request, scripted};
use serde_json::json;

use crate::support::*;

#[test]
fn incident_history_and_deployment_decide_their_criteria() {
    let review = review_fixture(&Platform {
        incidents: "INC-7: unbounded retries flooded the ledger",
        deployed_variables: "LEDGER_URL",
    });
    assert_eq!(
        review.verdicts(),
        "No repeat of a past incident: failure, Variables are set in deployment: success"
    );

    let review = review_fixture(&Platform {
        incidents: "none",
        deployed_variables: "PORT",
    });
    assert_eq!(
        review.verdicts(),
        "No repeat of a past incident: success, Variables are set in deployment: failure"
    );
}

/// What the MCP server knows.
struct Platform {
    incidents: &'static str,
    deployed_variables: &'static str,
}

/// Reviews `fixtures/mcp`, and checks on the way that an expired token leaves no verdict.
fn review_fixture(platform: &Platform) -> Run {
    const IS_READ_ONLY: bool = true;

    let tools = [
        ("harness_list", IS_READ_ONLY),
        ("harness_get", IS_READ_ONLY),
        ("harness_search", IS_READ_ONLY),
        ("harness_describe", IS_READ_ONLY),
        ("harness_delete", !IS_READ_ONLY),
    ];
    let Platform {
        incidents,
        deployed_variables,
    } = *platform;
    let mcp = FakeMcp::start(Protocol::Stateless, &tools, move |_, arguments| {
        if arguments["resource_type"] == "incident" {
            Some(incidents.into())
        } else {
            Some(deployed_variables.into())
        }
    });
    let repo = TestRepo::default();
    let config = format!(
        "[mcp.harness]\nurl = '{}'\ntoken_env = 'MCP_TOKEN'",
        mcp.url()
    );
    repo.write("config.toml", config);

    let model = FakeModel::start(judge_by_platform);
    let mut command = aicr(&repo, "review --format json --no-cache");
    command
        .arg("--patch")
        .arg(root().join("fixtures/mcp/change.patch"))
        .arg("--settings")
        .arg(root().join("fixtures/mcp/aicr.toml"))
        .envs(model.variables())
        .env("AICR_CONFIG", "config.toml");
    let review = run(command.env("MCP_TOKEN", TOKEN));

    let with_expired_token = run(command.env("MCP_TOKEN", "expired"));
    assert_eq!(
        with_expired_token.verdicts(),
        "No repeat of a past incident: error, Variables are set in deployment: error"
    );
    review
}

/// Lists the incidents and the services, and then judges by what it was told.
fn judge_by_platform(request: &Request) -> Answer {
    const PAST_INCIDENT: u64 = 1;
    const VARIABLES: u64 = 2;

    let prompt = Prompt::read(request);
    if prompt.is_verifying {
        return scripted(request, None);
    }
    let [incidents, services] = request.tool_results()[..] else {
        let list = |kind| {
            (
                "harness__harness_list".to_owned(),
                json!({"resource_type": kind}),
            )
        };
        return Answer::Tools(vec![list("incident"), list("service")]);
    };
    let line_with = |text| {
        prompt
            .added
            .iter()
            .find(|line| line.text.contains(text))
            .unwrap()
    };
    let mut findings = vec![];
    if incidents.contains("retries") {
        findings.push(line_with("retries").finding(PAST_INCIDENT));
    }
    if !services.contains("LEDGER_URL") {
        findings.push(line_with("LEDGER_URL").finding(VARIABLES));
    }
    Answer::json(prompt.answer(findings))
}

/// A change, and settings that give the model the connector `ops`, which has these keys.
fn repo_with_connector(connector: &str) -> TestRepo {
    let settings = format!("mcp_servers.ops.connector_path = 'ops'\n{SETTINGS}");
    let repo = TestRepo::with_base(&[("aicr.toml", &settings), ("a.py", "old\n")]);
    repo.write("a.py", "new\n");
    repo.write("../config.toml", format!("[mcp.ops]\n{connector}"));
    repo
}

/// It calls the tool `get` once, and then finds nothing.
fn model_that_looks_up() -> FakeModel {
    FakeModel::start(|request| {
        if request.tool_results().is_empty() {
            Answer::tool("ops__get", json!({}))
        } else {
            scripted(request, None)
        }
    })
}

/// Everything that a command prints.
fn output_of(repo: &TestRepo, model: &FakeModel, args: &str) -> String {
    let mut command = aicr(repo, args);
    command.envs(model.variables());
    command.env("AICR_CONFIG", "../config.toml");
    command.env("OPS_TOKEN", echoing_mcp::TOKEN);
    let run = run(&mut command);
    run.out + &run.err
}

#[test]
fn a_failure_names_its_cause_and_nothing_of_the_connector() {
    let cases = [
        (Echo::HangUp, "no connection could be made"),
        (Echo::NotFoundPage, "it answered HTTP 404"),
        (Echo::Challenge, "it refused the credentials with HTTP 401"),
        (Echo::HandshakeError, "it answered with error -32000"),
        (Echo::CallError, "it answered with error -32000"),
    ];
    for (echo, cause) in cases {
        let mcp = EchoingMcp::start(echo);
        let repo = repo_with_connector(&format!("url = '{}'\ntoken_env = 'OPS_TOKEN'", mcp.url()));
        let model = model_that_looks_up();

        let report = output_of(&repo, &model, "review --format json --no-cache");
        let doctor = output_of(&repo, &model, "doctor");

        assert!(report.contains(cause), "{echo:?}: {report}");
        for text in [report, doctor] {
            assert!(!text.contains(KEY), "{echo:?}: {text}");
            assert!(!text.contains(&mcp.host()), "{echo:?}: {text}");
        }
    }
}

#[test]
fn the_model_is_told_of_a_tools_error_and_never_of_the_keys() {
    let cases = [
        (Echo::InvalidArguments, true),
        (Echo::ToolError, true),
        (Echo::ToolResult, false),
    ];
    for (echo, is_error) in cases {
        let mcp = EchoingMcp::start(echo);
        let repo = repo_with_connector(&format!("url = '{}'\ntoken_env = 'OPS_TOKEN'", mcp.url()));
        let model = model_that_looks_up();

        output_of(&repo, &model, "review --no-cache");

        let request = model.take().pop().unwrap().request;
        let result = request.tool_results()[0];
        assert_contains(result, "echo of");
        assert_eq!(result.contains("The tool failed"), is_error, "{result}");
        let sent = request.body.to_string();
        assert_lacks(&sent, KEY);
        // `me:userK3Y` as basic authorization sends it.
        assert_lacks(&sent, "bWU6dXNlckszWQ");
    }
}

#[test]
fn a_pass_after_mcp_calls_that_all_failed_is_an_error() {
    let mcp = EchoingMcp::start(Echo::ToolError);
    let repo = repo_with_connector(&format!("url = '{}'", mcp.url()));
    let report = output_of(&repo, &model_that_looks_up(), "review --format json");
    assert_contains(&report, "No verdict on");
    assert_contains(&report, "every call to an MCP tool failed");
}

#[test]
fn a_mistake_in_a_connector_is_named_without_quoting_it() {
    let cases = [
        (
            "uri = 'https://example.com/K3Y'",
            "line 2: unknown field `uri`",
        ),
        ("url = 'https://example.com/K3Y", "line 2"),
        ("url = 'example.com/K3Y'", "`url` is an address"),
        ("command = 'server --key K3Y'", "`command` is a list"),
        (
            "command = ['false']\nenv = ['A=K3Y']",
            "take names, not values",
        ),
        (
            "command = ['/missing/server', '--key', 'K3Y']",
            "No such file",
        ),
    ];
    for (connector, cause) in cases {
        let repo = repo_with_connector(connector);

        let report = output_of(&repo, &model_that_looks_up(), "review --format json");

        assert_contains(&report, cause);
        assert_lacks(&report, KEY);
    }
}
