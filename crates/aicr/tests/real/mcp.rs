//! The protocol's reference server, over stdio.

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, scripted};
use serde_json::json;

use crate::{given, support::*};

#[test]
fn the_reference_server_serves_the_listed_tools_only() {
    let model = FakeModel::start(|request| {
        let calls = [
            ("ref__get-sum", json!({"a": 40, "b": 2})),
            ("ref__echo", json!({})),
            ("ref__get-env", json!({})),
        ];
        match request.tool_results().len() {
            0 => Answer::Tools(
                calls
                    .map(|(name, arguments)| (name.to_owned(), arguments))
                    .to_vec(),
            ),
            _ => scripted(request, None),
        }
    });
    let settings = format!(
        "mcp_servers.ref = {{ connector_path = 'everything', tools = ['echo', 'get-sum'] }}\n{SETTINGS}"
    );
    let repo = TestRepo::with_base(&[("aicr.toml", &settings)]);
    repo.write("a.py", "x\n");
    repo.write(
        "../home/.config/aicr/config.toml",
        format!(
            "[mcp.everything]\ncommand = ['node', '{}', 'stdio']",
            given("MCP_EVERYTHING")
        ),
    );
    let run = run(aicr(&repo, "review").envs(model.variables()));
    assert_eq!(run.code, 0, "{}", run.out);
    let request = model.take().pop().unwrap().request;
    let [sum, echo, env] = request.tool_results()[..] else {
        panic!("three results")
    };
    assert!(
        sum.contains("42") && echo.contains("The tool failed") && env.contains("no tool"),
        "{sum} {echo} {env}"
    );
}
