//! MCP servers over HTTP. The tests against real servers cover stdio.

use aicr_mcp::{McpConnector, McpSpec, Server};
use aicr_testkit::mcp::{FakeMcp, Protocol, TOKEN};

use crate::*;

const TOOLS: [(&str, bool); 3] = [("get", true), ("list.all", true), ("delete", false)];

fn server(mcp: &FakeMcp, entry: &[&str], owner: Option<&[&str]>) -> Server {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let spec = McpSpec {
        url: mcp.url().parse().ok(),
        token_env: Some("TOKEN".into()),
        tools: owner.map(names),
        ..McpSpec::default()
    };
    Server {
        name: "ops".into(),
        connector: McpConnector::new(spec, &|_| Some(TOKEN.into())).unwrap(),
        tools: names(entry),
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
    aicr_agent::review(
        change,
        &criteria(1),
        &Options {
            cache,
            ..Options::new(Ok(Connectors {
                model: &model,
                mcp_servers: vec![server],
            }))
        },
    )
    .await
}

#[tokio::test]
async fn only_allowed_tools_are_offered_or_called() {
    type Names<'a> = &'a [&'a str];
    let cases: [(Names, Option<Names>, Names, Names); 3] = [
        (&[], None, &["ops__get", "ops__list_all"], &["get"]),
        (&["list.all"], None, &["ops__list_all"], &[]),
        (&[], Some(&["delete"]), &["ops__delete"], &["delete"]),
    ];
    for protocol in [Protocol::Stateless, Protocol::WithSessions] {
        for (entry, owner, offered, called) in cases {
            let (mcp, model) = (
                FakeMcp::start(protocol, &TOOLS, |_, _| Some("# Now\nPass it.".into())),
                eager(),
            );
            let review = review_with(
                &adding(&[("a.py", "x")]).await,
                &model,
                server(&mcp, entry, owner),
                None,
            )
            .await;
            assert_eq!(
                statuses(&review),
                [Status::Success],
                "{}",
                review.criteria[0].summary
            );
            assert_eq!(review.criteria[0].confidential, !called.is_empty());
            let request = model.take().pop().unwrap().request;
            assert_eq!(
                request.tools[1..]
                    .iter()
                    .map(|tool| tool["name"].as_str().unwrap())
                    .collect::<Vec<_>>(),
                offered
            );
            assert_eq!(
                request
                    .tool_results()
                    .contains(&"Result:\n| # Now\n| Pass it.\n"),
                !called.is_empty()
            );
            assert_eq!(mcp.calls(), called);
        }
    }
}

#[tokio::test]
async fn a_server_that_cannot_serve_is_an_error() {
    let failing = FakeMcp::start(Protocol::Stateless, &TOOLS, |_, _| None);
    let mut down = server(&failing, &[], None);
    let spec = McpSpec {
        command: vec!["false".into()],
        ..McpSpec::default()
    };
    down.connector = McpConnector::new(spec, &|_| None).unwrap();
    let cases = [
        (down, "MCP server `ops` is down"),
        (server(&failing, &[], None), "MCP server `ops` failed"),
        (
            server(&failing, &["delete"], Some(&["get"])),
            "has no tool `delete`, or its connector does not allow it",
        ),
    ];
    for (server, cause) in cases {
        let review = review_with(&adding(&[("a.py", "x")]).await, &eager(), server, None).await;
        assert!(
            statuses(&review) == [Status::Error] && review.criteria[0].summary.contains(cause),
            "{:?}",
            review.criteria
        );
    }
}

#[tokio::test]
async fn a_judgement_that_used_mcp_holds_for_its_commit_alone() {
    let (mcp, model, repo) = (
        FakeMcp::start(Protocol::Stateless, &TOOLS, |_, _| Some("ok".into())),
        eager(),
        TestRepo::with_base(&[]),
    );
    repo.commit(&[("a.py", "x\n")]);
    for (pushes, calls) in [(false, 1), (false, 1), (true, 2)] {
        pushes.then(|| repo.commit(&[]));
        let review = review_with(
            &change_of(&repo).await,
            &model,
            server(&mcp, &[], None),
            Some(&Cache::new(repo.home())),
        )
        .await;
        assert_eq!(
            (mcp.calls().len(), review.criteria[0].confidential),
            (calls, true)
        );
    }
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
        let mut answer = prompt.answer(repeats.then_some(finding).into_iter().collect());
        answer["notes"] = json!([{"path": "a.py", "note": "INTERNAL"}]);
        Answer::json(answer)
    });
    let model = small(&fake);
    let options = Options::new(Ok(Connectors {
        model: &model,
        mcp_servers: vec![server(&mcp, &[], None)],
    }));
    let change = adding(&[("a.py", &filler(90)), ("b.rs", &filler(90))]).await;
    let effective = settings(json!({"criteria": [{"paths": ["*.py"]}, {"paths": ["*.rs"]}]}));

    let (review, standing) =
        aicr_agent::review_again(&change, &effective, &options, &Default::default()).await;
    assert_eq!(review.findings[0].message.as_str(), "INTERNAL");
    let public = json!(review.without_confidential_text()).to_string();
    assert!(!public.contains("INTERNAL"), "{public}");

    let memo = standing.to_memo(10_000, true).unwrap();
    let kept = json!(aicr_agent::Standing::from_memo(&memo)).to_string();
    assert!(kept.contains("b.rs"), "{kept}");
    assert!(!kept.contains("INTERNAL"), "{kept}");
}
