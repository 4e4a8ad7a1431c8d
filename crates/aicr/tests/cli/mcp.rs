//! The two worked criteria of `fixtures/mcp`, from the settings file to the server and back.

use aicr_testkit::TestRepo;
use aicr_testkit::mcp::{FakeMcp, Protocol, TOKEN};
use aicr_testkit::model::{Answer, FakeModel, Prompt, scripted};
use serde_json::json;

use crate::support::*;

#[test]
fn incident_history_and_deployment_decide_their_criteria() {
    let model = FakeModel::start(|request| {
        let prompt = Prompt::read(request);
        let list = |kind| {
            (
                "harness__harness_list".to_owned(),
                json!({"resource_type": kind}),
            )
        };
        match request.tool_results().as_slice() {
            _ if prompt.is_verifying => scripted(request, None),
            [incidents, services] => {
                let line = |text: &str| {
                    prompt
                        .added
                        .iter()
                        .find(|line| line.text.contains(text))
                        .unwrap()
                };
                let repeats = incidents
                    .contains("retries")
                    .then(|| line("retries").finding(1));
                let unset =
                    (!services.contains("LEDGER_URL")).then(|| line("LEDGER_URL").finding(2));
                Answer::json(prompt.answer(repeats.into_iter().chain(unset).collect()))
            }
            _ => Answer::Tools(vec![list("incident"), list("service")]),
        }
    });
    let tools = ["list", "get", "search", "describe", "delete"]
        .map(|verb| (&*format!("harness_{verb}").leak(), verb != "delete"));
    let cases = [
        (
            "INC-7: unbounded retries flooded the ledger",
            "LEDGER_URL",
            ["failure", "success"],
        ),
        ("none", "PORT", ["success", "failure"]),
    ];
    for (incident, variable, expected) in cases {
        let respond = move |_: &str, arguments: &serde_json::Value| {
            Some(
                if arguments["resource_type"] == "incident" {
                    incident
                } else {
                    variable
                }
                .into(),
            )
        };
        let (repo, mcp) = (
            TestRepo::default(),
            FakeMcp::start(Protocol::Stateless, &tools, respond),
        );
        repo.write(
            "config.toml",
            format!(
                "[mcp.harness]\nurl = '{}'\ntoken_env = 'MCP_TOKEN'",
                mcp.url()
            ),
        );
        let mut command = aicr(&repo, "review --format json --no-cache");
        command
            .arg("--patch")
            .arg(root().join("fixtures/mcp/change.patch"))
            .arg("--settings")
            .arg(root().join("fixtures/mcp/aicr.toml"));
        command
            .envs(model.variables())
            .envs([("AICR_CONFIG", "config.toml"), ("MCP_TOKEN", TOKEN)]);
        assert_eq!(run(&mut command).statuses(), expected);
        assert_eq!(
            run(command.env("MCP_TOKEN", "expired")).statuses(),
            ["error", "error"]
        );
    }
}
