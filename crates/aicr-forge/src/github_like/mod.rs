//! The part of GitHub's API that Gitea copied. Each `client` here is under a repository's route.

pub(crate) mod webhook;
pub(crate) mod wire;

use aicr_render::Check;
use aicr_results::CommitSha;
use serde_json::{Value, json};
use url::Url;

use crate::address::{PullPath, Reading};
use crate::api::{Client, unix_millis, url_encoded, without_nulls};
use crate::rights::{NO_COMMIT, NO_PULL, Right, post_nonsense, unless_denied};
use crate::{ForgeError, Kind, Label, Merged, PostedCheck, PullRequest, Result};

/// Reads `…/OWNER/REPO/WORD/NUMBER`, where all before the owner is the forge's own address.
pub(crate) fn read_address(kind: Kind, url: &Url, word: &str) -> Option<Reading> {
    let path = PullPath::find(url, word)?;
    let (root, repository) = path.leading.split_last_chunk::<2>()?;
    path.address(kind, root, repository).map(Reading::Possible)
}

/// `None` unless `name` is `owner/repo`.
pub(crate) fn repository_route(name: &str) -> Option<String> {
    (name.split('/').count() == 2).then(|| format!("repos/{name}"))
}

pub(crate) async fn pull(client: &Client<'_>, number: u64) -> Result<PullRequest> {
    let pull: wire::Pull = client.get(&format!("pulls/{number}")).await?;
    pull.try_into()
}

pub(crate) async fn open_pulls(client: &Client<'_>) -> Result<Vec<PullRequest>> {
    let pulls: Vec<wire::Pull> = client.list("pulls?state=open").await?;
    let with_heads = pulls.into_iter().filter(wire::Pull::has_head);
    with_heads.map(PullRequest::try_from).collect()
}

/// `order` is the part of the query that puts the most recently updated first. A merge is an update.
pub(crate) async fn merged_since(
    client: &Client<'_>,
    order: &str,
    time: i64,
) -> Result<Vec<Merged>> {
    let is_recent = |pull: &Value| {
        let updated = pull.get("updated_at").and_then(Value::as_str);
        updated.and_then(unix_millis).is_none_or(|it| it >= time)
    };
    let path = format!("pulls?state=closed&{order}");
    let pulls: Vec<wire::Pull> = client.list_while(&path, &is_recent).await?;
    let merged = pulls.iter().filter_map(wire::Pull::merged);
    Ok(merged.filter(|pull| pull.merged_at >= time).collect())
}

pub(crate) async fn labels(client: &Client<'_>) -> Result<Vec<Label>> {
    let labels: Vec<wire::Label> = client.list("labels").await?;
    Ok(labels.into_iter().map(Label::from).collect())
}

pub(crate) async fn statuses(client: &Client<'_>, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
    let path = format!("commits/{commit}/status");
    let statuses: Vec<wire::CommitStatus> = client.list_field(&path, "statuses").await?;
    Ok(statuses.into_iter().map(PostedCheck::from).collect())
}

pub(crate) async fn can_write(client: &Client<'_>, login: &str) -> Result<bool> {
    let path = format!("collaborators/{}/permission", url_encoded(login));
    let reply: Value = match client.get(&path).await {
        Err(ForgeError::NotFound(_)) => return Ok(false),
        reply => reply?,
    };
    let permission = reply.get("permission").and_then(Value::as_str);
    Ok(matches!(permission, Some("write" | "admin" | "owner")))
}

pub(crate) async fn set_status(
    client: &Client<'_>,
    commit: &CommitSha,
    check: &Check,
) -> Result<()> {
    let state = match check.status {
        Some(status) => status.to_string(),
        None => "pending".to_owned(),
    };
    let status = without_nulls(json!({
        "context": check.identifier,
        "state": state,
        "description": check.summary,
        "target_url": check.link.as_ref().map(ToString::to_string),
    }));
    client.post(&format!("statuses/{commit}"), &status).await
}

pub(crate) async fn post_comment(client: &Client<'_>, number: u64, body: &str) -> Result<()> {
    let path = format!("issues/{number}/comments");
    client.post(&path, &json!({"body": body})).await
}

/// The words above a review's line comments.
pub(crate) fn review_heading(pull: &PullRequest, comments: usize) -> String {
    let count = aicr_results::count(comments, "new finding");
    format!("{count} at {}.", pull.head.short())
}

/// Always a `COMMENT`, which neither approves nor requests changes.
pub(crate) async fn post_review(
    client: &Client<'_>,
    pull: &PullRequest,
    heading: &str,
    comments: Vec<Value>,
) -> Result<()> {
    let review = json!({
        "commit_id": pull.head,
        "event": "COMMENT",
        "body": heading,
        "comments": comments,
    });
    let path = format!("pulls/{}/reviews", pull.number);
    client.post(&path, &review).await
}

/// `labels` are names or ids, whichever the forge takes.
pub(crate) async fn add_labels(client: &Client<'_>, number: u64, labels: Vec<Value>) -> Result<()> {
    let path = format!("issues/{number}/labels");
    client.post(&path, &json!({"labels": labels})).await
}

/// One at a time, since one person who cannot be asked would sink the rest.
pub(crate) async fn request_reviews(
    client: &Client<'_>,
    number: u64,
    logins: &[String],
) -> Result<()> {
    let path = format!("pulls/{number}/requested_reviewers");
    for login in logins {
        match client.post(&path, &json!({"reviewers": [login]})).await {
            Ok(()) | Err(ForgeError::Rejected(_) | ForgeError::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub(crate) async fn try_right(client: &Client<'_>, right: Right) -> Result<()> {
    match right {
        Right::SetChecks => post_nonsense(client, &format!("statuses/{NO_COMMIT}")).await,
        Right::Comment => {
            let in_conversation = format!("issues/{NO_PULL}/comments");
            unless_denied(post_nonsense(client, &in_conversation).await)?;
            unless_denied(post_nonsense(client, &format!("pulls/{NO_PULL}/reviews")).await)
        }
        Right::ManageWebhooks => post_nonsense(client, "hooks").await,
    }
}
