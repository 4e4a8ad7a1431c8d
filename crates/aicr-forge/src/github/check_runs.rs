//! Check runs, which only an App may write.
//!
//! A run has no conclusion `error`, and `neutral` and `skipped` count as passing. So an error is
//! written as a failure, and the run's `external_id` keeps the true status.

use std::collections::BTreeMap;

use aicr_render::Check;
use aicr_results::{CommitSha, Status};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Client, read_status, without_nulls};
use crate::{PostedCheck, Result};

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    external_id: Option<String>,
    output: Value,
}

impl From<CheckRun> for PostedCheck {
    fn from(run: CheckRun) -> Self {
        let status = match run.conclusion {
            None => None,
            Some(_) if run.external_id.as_deref() == Some("error") => Some(Status::Error),
            Some(conclusion) => read_status(&conclusion),
        };
        let title = run.output.get("title").and_then(Value::as_str);
        Self {
            name: run.name,
            status,
            summary: title.unwrap_or_default().to_owned(),
            id: Some(run.id),
        }
    }
}

/// The App's newest run of each name.
pub(super) async fn read(
    client: &Client<'_>,
    app_id: u64,
    commit: &CommitSha,
) -> Result<Vec<PostedCheck>> {
    let path = format!("commits/{commit}/check-runs?filter=latest&app_id={app_id}");
    let mut runs: Vec<CheckRun> = client.list_field(&path, "check_runs").await?;
    runs.sort_by_key(|run| run.id);
    let mut newest = BTreeMap::new();
    for run in runs {
        newest.insert(run.name.clone(), PostedCheck::from(run));
    }
    Ok(newest.into_values().collect())
}

pub(super) async fn write(
    client: &Client<'_>,
    commit: &CommitSha,
    check: &Check,
    replaces: Option<&PostedCheck>,
) -> Result<()> {
    let conclusion = check.status.map(|status| match status {
        Status::Success => "success",
        Status::Failure | Status::Error => "failure",
    });
    // A finished run cannot be reopened, so a pending check is always a new run.
    let run_to_update = match (conclusion, replaces) {
        (Some(_), Some(old)) => old.id,
        _ => None,
    };
    let run = without_nulls(json!({
        "name": check.identifier,
        "head_sha": if run_to_update.is_none() { Some(commit) } else { None },
        "details_url": check.link.as_ref().map(ToString::to_string),
        "external_id": check.status,
        "status": if conclusion.is_some() { "completed" } else { "in_progress" },
        "conclusion": conclusion,
        "output": {"title": check.summary, "summary": check.details},
    }));
    match run_to_update {
        Some(id) => client.patch(&format!("check-runs/{id}"), &run).await,
        None => client.post("check-runs", &run).await,
    }
}
