//! GitHub's JSON, most of which Gitea shares.

use aicr_render::Check;
use aicr_results::{CommitSha, Status};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::Call;
use crate::{CommentId, ForgeError, Label, PostedCheck, PostedComment, PullRequest, Result, State};

#[derive(Default, Deserialize)]
pub(crate) struct User {
    pub id: i64,
    pub login: String,
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    id: u64,
    full_name: String,
    private: bool,
    #[serde(default)]
    archived: bool,
}

#[derive(Deserialize)]
pub(crate) struct Pull {
    number: u64,
    state: String,
    merged_at: Option<String>,
    title: String,
    body: Option<String>,
    user: Option<User>,
    head: End,
    base: End,
    html_url: String,
    labels: Option<Vec<Label>>,
    requested_reviewers: Option<Vec<Option<User>>>,
    comments: Option<u64>,
    review_comments: Option<u64>,
    /// Gitea's.
    merge_base: Option<String>,
}

#[derive(Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    repo: Option<Repository>,
}

impl TryFrom<Pull> for PullRequest {
    type Error = ForgeError;

    fn try_from(pull: Pull) -> Result<Self> {
        let (user, id) = (pull.user.unwrap_or_default(), |end: &End| {
            end.repo.as_ref().map(|repo| repo.id)
        });
        Ok(Self {
            number: pull.number,
            state: match (pull.state.as_str(), pull.merged_at) {
                ("open", _) => State::Open,
                (_, Some(_)) => State::Merged,
                (_, None) => State::Closed,
            },
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            author: user.login,
            author_id: user.id,
            head: pull.head.sha.parse().map_err(|_| {
                ForgeError::Malformed(format!("pull request {} has no head", pull.number))
            })?,
            recorded_base: pull
                .merge_base
                .as_ref()
                .unwrap_or(&pull.base.sha)
                .parse()
                .ok(),
            url: pull.html_url,
            is_from_fork: id(&pull.head) != id(&pull.base),
            is_public: !pull.base.repo.is_some_and(|repo| repo.private),
            source_branch: pull.head.branch,
            target_branch: pull.base.branch,
            labels: pull
                .labels
                .into_iter()
                .flatten()
                .map(|label| label.name)
                .collect(),
            requested_reviewers: pull
                .requested_reviewers
                .into_iter()
                .flatten()
                .flatten()
                .map(|user| user.login)
                .collect(),
            may_have_comments: (pull.comments != Some(0), pull.review_comments != Some(0)),
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    id: u64,
    user: Option<User>,
    body: Option<String>,
}

impl Comment {
    pub fn posted(self, id: fn(u64) -> CommentId) -> PostedComment {
        PostedComment {
            id: id(self.id),
            author: self.user.unwrap_or_default().login,
            body: self.body.unwrap_or_default(),
            awaits_resolution: false,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct CommitStatus {
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
}

impl From<CommitStatus> for PostedCheck {
    fn from(status: CommitStatus) -> Self {
        Self {
            name: status.context,
            status: read_status(&status.state),
            summary: status.description.unwrap_or_default(),
            id: None,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct CheckRun {
    pub id: u64,
    pub name: String,
    conclusion: Option<String>,
    external_id: Option<String>,
    output: Value,
}

impl From<CheckRun> for PostedCheck {
    fn from(run: CheckRun) -> Self {
        let word = if run.external_id.as_deref() == Some("error") && run.conclusion.is_some() {
            run.external_id
        } else {
            run.conclusion
        };
        let summary = run
            .output
            .get("title")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned();
        Self {
            name: run.name,
            status: word.as_deref().and_then(read_status),
            summary,
            id: Some(run.id),
        }
    }
}

pub(crate) fn read_status(word: &str) -> Option<Status> {
    match word {
        "pending" | "running" => None,
        "success" => Some(Status::Success),
        "failure" => Some(Status::Failure),
        _ => Some(Status::Error),
    }
}

pub(crate) fn status(check: &Check, link: Option<&str>) -> Value {
    let state = check
        .status
        .map_or("pending".to_owned(), |status| status.to_string());
    without_nulls(
        json!({"context": check.identifier, "state": state, "description": check.summary, "target_url": link}),
    )
}

/// Always `COMMENT`: it neither approves nor requests changes.
pub(crate) fn review(head: &CommitSha, comments: Vec<Value>) -> Value {
    let body = format!(
        "{} at {}.",
        aicr_results::count(comments.len(), "new finding"),
        head.short()
    );
    json!({"commit_id": head, "event": "COMMENT", "body": body, "comments": comments})
}

pub(crate) fn can_write(reply: Result<Value>) -> Result<bool> {
    match reply {
        Err(ForgeError::NotFound(_)) => Ok(false),
        reply => Ok(matches!(
            reply?.get("permission").and_then(Value::as_str),
            Some("write" | "admin" | "owner")
        )),
    }
}

/// One at a time, since one who cannot be asked would sink the rest.
pub(crate) async fn request_reviews(
    call: &Call<'_>,
    route: &str,
    number: u64,
    logins: &[String],
) -> Result<()> {
    for login in logins {
        match call
            .send(
                Method::POST,
                &format!("{route}/pulls/{number}/requested_reviewers"),
                json!({"reviewers": [login]}),
            )
            .await
        {
            Ok(_) | Err(ForgeError::Rejected(_) | ForgeError::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A hook's secret cannot be read back, so an old one is replaced and not compared.
pub(crate) async fn replace_hook(
    call: &Call<'_>,
    route: &str,
    url: &str,
    hook: Option<Value>,
) -> Result<()> {
    let route = format!("{route}/hooks");
    let hooks: Vec<Value> = call.list(&route, None).await?;
    let ours: Vec<_> = hooks
        .iter()
        .filter(|hook| hook.pointer("/config/url") == Some(&json!(url)))
        .filter_map(|hook| hook.get("id"))
        .collect();
    for id in ours {
        call.send(Method::DELETE, &format!("{route}/{id}"), Value::Null)
            .await?;
    }
    match hook {
        Some(hook) => call.send(Method::POST, &route, hook).await.map(drop),
        None => Ok(()),
    }
}

pub(crate) fn live_names(repositories: Vec<Repository>) -> Vec<String> {
    repositories
        .into_iter()
        .filter(|repository| !repository.archived)
        .map(|repository| repository.full_name)
        .collect()
}

pub(crate) fn without_nulls(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
