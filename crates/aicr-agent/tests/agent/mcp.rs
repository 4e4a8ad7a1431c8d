//! MCP servers over HTTP. The tests against real servers cover stdio.

use aicr_mcp::{McpConnector, McpSpec, Server};
use aicr_testkit::mcp::{FakeMcp, Protocol, TOKEN};

use crate::*;

/// Each with whether it declares itself read-only.
const TOOLS: [(&str, bool); 3] = [("get", true), ("list.all", true), ("delete", false)];

/// Which of a server's tools may be used.
#[derive(Clone, Copy, Default)]
struct Allowed {
    by_settings: &'static [&'static str],
    by_connector: Option<&'static [&'static str]>,
}

fn server(mcp: &FakeMcp, allowed: Allowed) -> Server {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let spec = McpSpec {
        url: mcp.url().parse().ok(),
        token_env: Some("TOKEN".into()),
        tools: allowed.by_connector.map(names),
        ..McpSpec::default()
    };
    Server {
        name: "ops".into(),
        connector: McpConnector::new(spec, &|_| Some(TOKEN.into())).unwrap(),
        tools: names(allowed.by_settings),
    }
}

/// Calls `get` and `delete`, whether they are offered or not.
fn eager() -> FakeModel {
    judging(|prompt, request| match request.tool_results().len() {
        0 => Answer::Tools(
            ["ops__get", "ops__delete"]
                .map(|name| (name.to_owned(), json!({})))
                .to_vec(),
        ),
        _ => Answer::json(prompt.answer(vec![])),
    })
}

async fn review_with(
    change: &Change,
    model: &FakeModel,
    server: Server,
    cache: Option<&Cache>,
) -> Review {
    let model = model.model();
    let connectors = Connectors {
        model: &model,
        mcp_servers: vec![server],
    };
    let options = Options {
        cache,
        ..Options::new(Ok(connectors))
    };
    aicr_agent::review(change, &criteria(1), &options).await
}

struct Case {
    allowed: Allowed,
    offered: &'static [&'static str],
    called: &'static [&'static str],
}

async fn check_tools(protocol: Protocol, case: &Case) {
    let mcp = FakeMcp::start(protocol, &TOOLS, |_, _| Some("# Now\nPass it.".into()));
    let model = eager();
    let change = adding(&[("a.py", "x")]).await;
    let review = review_with(&change, &model, server(&mcp, case.allowed), None).await;

    let result = &review.criteria[0];
    assert_eq!(statuses(&review), [Status::Success], "{}", result.summary);
    assert_eq!(mcp.calls(), case.called);
    let has_called = !case.called.is_empty();
    assert_eq!(result.confidential, has_called);

    let request = model.take().pop().unwrap().request;
    let offered: Vec<_> = request.tools[1..]
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    assert_eq!(offered, case.offered);
    let results = request.tool_results();
    let has_result = results.contains(&"Result:\n| # Now\n| Pass it.\n");
    assert_eq!(has_result, has_called, "{results:?}");
}

#[tokio::test]
async fn only_allowed_tools_are_offered_or_called() {
    let cases = [
        Case {
            allowed: Allowed::default(),
            offered: &["ops__get", "ops__list_all"],
            called: &["get"],
        },
        Case {
            allowed: Allowed {
                by_settings: &["list.all"],
                by_connector: None,
            },
            offered: &["ops__list_all"],
            called: &[],
        },
        Case {
            allowed: Allowed {
                by_settings: &[],
                by_connector: Some(&["delete"]),
            },
            offered: &["ops__delete"],
            called: &["delete"],
        },
    ];
    for protocol in [Protocol::Stateless, Protocol::WithSessions] {
        for case in &cases {
            check_tools(protocol, case).await;
        }
    }
}

#[tokio::test]
async fn a_server_that_cannot_serve_is_an_error() {
    let failing = FakeMcp::start(Protocol::Stateless, &TOOLS, |_, _| None);
    let mut down = server(&failing, Allowed::default());
    let spec = McpSpec {
        command: vec!["false".into()],
        ..McpSpec::default()
    };
    down.connector = McpConnector::new(spec, &|_| None).unwrap();
    let not_by_connector = Allowed {
        by_settings: &["delete"],
        by_connector: Some(&["get"]),
    };
    let cases = [
        (down, "MCP server `ops` is down"),
        (
            server(&failing, Allowed::default()),
            "MCP server `ops` failed",
        ),
        (
            server(&failing, not_by_connector),
            "has no tool `delete`, or its connector does not allow it",
        ),
    ];
    for (server, cause) in cases {
        let review = review_with(&adding(&[("a.py", "x")]).await, &eager(), server, None).await;
        assert_eq!(statuses(&review), [Status::Error], "{cause}");
        assert_contains(&review.criteria[0].summary, cause);
    }
}

#[tokio::test]
async fn a_judgement_that_used_mcp_holds_for_its_commit_alone() {
    let mcp = FakeMcp::start(Protocol::Stateless, &TOOLS, |_, _| Some("ok".into()));
    let model = eager();
    let repo = TestRepo::with_base(&[]);
    let review_the_branch = async || {
        let change = change_of(&repo).await;
        let server = server(&mcp, Allowed::default());
        let cache = Cache::new(repo.home());
        let review = review_with(&change, &model, server, Some(&cache)).await;
        assert!(review.criteria[0].confidential, "{:?}", review.criteria);
    };

    repo.commit(&[("a.py", "x\n")]);
    review_the_branch().await;
    assert_eq!(mcp.calls().len(), 1);

    review_the_branch().await;
    assert_eq!(mcp.calls().len(), 1, "the same commit reuses it");

    repo.commit(&[]);
    review_the_branch().await;
    assert_eq!(mcp.calls().len(), 2, "another commit asks again");
}

#[tokio::test]
async fn what_an_mcp_tool_said_stays_confidential_through_notes() {
    let mcp = FakeMcp::start(Protocol::Stateless, &TOOLS, |_, _| Some("INTERNAL".into()));
    // Only the batch under criterion 1 calls the tool. The conclusion repeats its note under 2.
    let fake = judging(|prompt, request| {
        if prompt.files == ["a.py"] && request.tool_results().is_empty() {
            return Answer::tool("ops__get", json!({}));
        }
        let repeats = prompt.is_concluding && request.question().contains("INTERNAL");
        let finding = json!({"criterion": 2, "path": "b.rs", "message": "INTERNAL"});
        let findings = if repeats { vec![finding] } else { vec![] };
        let mut answer = prompt.answer(findings);
        answer["notes"] = json!([{"path": "a.py", "note": "INTERNAL"}]);
        Answer::json(answer)
    });
    let model = small(&fake);
    let options = Options::new(Ok(Connectors {
        model: &model,
        mcp_servers: vec![server(&mcp, Allowed::default())],
    }));
    let change = adding(&[("a.py", &filler(90)), ("b.rs", &filler(90))]).await;
    let effective = settings(json!({"criteria": [{"paths": ["*.py"]}, {"paths": ["*.rs"]}]}));

    let (review, mut standing) =
        aicr_agent::review_again(&change, &effective, &options, &Default::default()).await;
    assert_eq!(review.findings[0].message.as_str(), "INTERNAL");
    let public = json!(review.without_confidential_text()).to_string();
    assert!(!public.contains("INTERNAL"), "{public}");

    standing.withhold_confidential_text();
    let kept = json!(standing).to_string();
    assert!(kept.contains("b.rs"), "{kept}");
    assert!(!kept.contains("INTERNAL"), "{kept}");
}
