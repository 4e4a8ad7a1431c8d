//! The protocol's reference server, over stdio.

use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, scripted};
use serde_json::json;

use crate::given;
use crate::support::{SETTINGS, aicr, run};

#[test]
fn the_reference_server_serves_the_listed_tools_only() {
    let model = FakeModel::start(|request| {
        if !request.tool_results().is_empty() {
            return scripted(request, None);
        }
        Answer::Tools(vec![
            ("ref__get-sum".into(), json!({"a": 40, "b": 2})),
            ("ref__echo".into(), json!({})),
            ("ref__get-env".into(), json!({})),
        ])
    });
    let server = "mcp_servers.ref = { connector_path = 'everything', tools = ['echo', 'get-sum'] }";
    let repo = TestRepo::with_base(&[("aicr.toml", &format!("{server}\n{SETTINGS}"))]);
    repo.write("a.py", "x\n");
    let script = given("MCP_EVERYTHING");
    repo.write(
        "../home/.config/aicr/config.toml",
        format!("[mcp.everything]\ncommand = ['node', '{script}', 'stdio']"),
    );

    let run = run(aicr(&repo, "review").envs(model.variables()));

    assert_eq!(run.code, 0, "{}", run.out);
    let request = model.take().pop().unwrap().request;
    let results = request.tool_results();
    let [sum, without_arguments, unlisted] = results[..] else {
        panic!("not three results: {results:?}")
    };
    assert!(sum.contains("42"), "{sum}");
    assert!(
        without_arguments.contains("The tool failed"),
        "{without_arguments}"
    );
    assert!(unlisted.contains("no tool"), "{unlisted}");
}
