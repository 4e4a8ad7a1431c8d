#![cfg(test)]

mod answers;
mod incremental;
mod limits;
mod mcp;
mod reviewers;
mod splitting;
mod standing;
mod trust;

use aicr_agent::{Cache, Change, Connectors, Options};
use aicr_git::{Repo, Snapshot};
use aicr_inherit::{Effective, Scope, Settings, resolve};
use aicr_model::{ConnectorSpec, Model};
use aicr_results::{Review, Status};
use aicr_testkit::TestRepo;
use aicr_testkit::model::{Answer, FakeModel, Prompt, Request, connect, scripted};
use serde_json::{Value, json};

fn settings(mut body: Value) -> Effective {
    body["repo_path"] = json!("acme/api");
    for (id, criterion) in (1..).zip(body["criteria"].as_array_mut().unwrap()) {
        let fields = criterion.as_object_mut().unwrap();
        for (key, value) in [
            ("id", json!(id)),
            ("title", json!("Rule")),
            ("description", json!("Be good.")),
            ("enabled", json!(true)),
        ] {
            fields.entry(key).or_insert(value);
        }
    }
    resolve(
        &Settings::new([serde_json::from_value(body).unwrap()]).unwrap(),
        &Scope::Repo("acme/api".parse().unwrap()),
    )
}

fn criteria(count: usize) -> Effective {
    settings(json!({"criteria": vec![json!({}); count]}))
}

/// What `topic` changes since `main`.
async fn change_of(repo: &TestRepo) -> Change {
    let git = Repo::discover(&repo.path()).await.unwrap();
    let (base, head) = (
        git.resolve("main").await.unwrap(),
        git.resolve("topic").await.unwrap(),
    );
    Change::of_snapshot(Snapshot::of_commits(&git, &base, &head).await.unwrap())
        .await
        .unwrap()
}

/// New files, with no repository.
async fn adding(files: &[(&str, &str)]) -> Change {
    let patch = |(path, text): &(&str, &str)| {
        let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
        format!(
            "--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{lines}",
            text.lines().count()
        )
    };
    Change::new(
        aicr_diff::parse(files.iter().map(patch).collect::<String>().as_bytes()).unwrap(),
        None,
    )
    .await
    .unwrap()
}

fn options<'a>(model: &'a Model, cache: Option<&'a Cache>) -> Options<'a> {
    Options {
        cache,
        ..Options::new(Ok(Connectors {
            model,
            mcp_servers: vec![],
        }))
    }
}

async fn review(change: &Change, effective: &Effective, model: &Model) -> Review {
    aicr_agent::review(change, effective, &options(model, None)).await
}

/// A context so small that a few kilobytes make several batches.
fn small(server: &FakeModel) -> Model {
    connect(&ConnectorSpec {
        context_tokens: Some(6_000),
        ..server.spec("anthropic")
    })
}

fn filler(lines: usize) -> String {
    (0..lines)
        .map(|n| format!("value_{n} = compute({n})\n"))
        .collect()
}

/// Judges as `judge` says, and confirms every finding.
fn judging(judge: impl Fn(&Prompt, &Request) -> Answer + Send + Sync + 'static) -> FakeModel {
    FakeModel::start(move |request| match Prompt::read(request) {
        prompt if prompt.is_verifying => scripted(request, None),
        prompt => judge(&prompt, request),
    })
}

fn statuses(review: &Review) -> Vec<Status> {
    review.criteria.iter().map(|result| result.status).collect()
}

fn places(review: &Review) -> Vec<String> {
    review
        .findings
        .iter()
        .map(|finding| finding.place())
        .collect()
}
