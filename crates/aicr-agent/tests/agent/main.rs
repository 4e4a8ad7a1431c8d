#![cfg(test)]

mod answers;
mod bulk;
mod context;
mod incremental;
mod intent;
mod limits;
mod mcp;
mod rating;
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

/// Settings from a body whose criteria may leave out any field.
fn settings(mut body: Value) -> Effective {
    body["repo_path"] = json!("acme/api");
    let defaults = json!({"title": "Rule", "description": "Be good.", "enabled": true});
    for (id, criterion) in (1..).zip(body["criteria"].as_array_mut().unwrap()) {
        let fields = criterion.as_object_mut().unwrap();
        fields.entry("id").or_insert(json!(id));
        for (key, value) in defaults.as_object().unwrap() {
            fields.entry(key).or_insert(value.clone());
        }
    }
    let settings = Settings::new([serde_json::from_value(body).unwrap()]).unwrap();
    resolve(&settings, &Scope::Repo("acme/api".parse().unwrap()))
}

fn criteria(count: usize) -> Effective {
    settings(json!({"criteria": vec![json!({}); count]}))
}

/// What `topic` changes since `main`.
async fn change_of(repo: &TestRepo) -> Change {
    let git = Repo::discover(&repo.path()).await.unwrap();
    let base = git.resolve("main").await.unwrap();
    let head = git.resolve("topic").await.unwrap();
    let snapshot = Snapshot::of_commits(&git, &base, &head).await.unwrap();
    Change::of_snapshot(snapshot).await.unwrap()
}

/// New files, with no repository.
async fn adding(files: &[(&str, &str)]) -> Change {
    let mut patch = String::new();
    for (path, text) in files {
        let count = text.lines().count();
        patch += &format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{count} @@\n");
        for line in text.lines() {
            patch.extend(["+", line, "\n"]);
        }
    }
    let files = aicr_diff::parse(patch.as_bytes()).unwrap();
    Change::new(files, None).await.unwrap()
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

/// Makes these calls, and gives their results.
async fn results_of(repo: &TestRepo, calls: Vec<(&'static str, Value)>) -> Vec<String> {
    let mut named_calls = vec![];
    for (tool, arguments) in calls {
        named_calls.push((tool.to_owned(), arguments));
    }
    let server = judging(move |prompt, request| match request.tool_results().len() {
        0 => Answer::Tools(named_calls.clone()),
        _ => Answer::json(prompt.answer(vec![])),
    });
    let review = review(&change_of(repo).await, &criteria(1), &server.model()).await;
    assert_eq!(statuses(&review), [Status::Success]);

    let last_request = server.take().pop().unwrap().request;
    let results = last_request.tool_results();
    results.into_iter().map(str::to_owned).collect()
}

/// The first message of each conversation so far.
fn questions(server: &FakeModel) -> Vec<String> {
    let exchanges = server.take().into_iter();
    exchanges
        .map(|it| it.request.question().to_owned())
        .collect()
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {text:?}");
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
fn assert_starts_with(text: &str, start: &str) {
    assert!(
        text.starts_with(start),
        "{text:?} does not start with {start:?}"
    );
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
