//! Comments on GitHub. Those on lines are numbered apart from the conversation's.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Client, url_encoded, without_nulls};
use crate::github_like::wire;
use crate::{CommentId, Comments, LineComment, PostedComment, PullRequest, Result, Thread};

/// What the id of a comment on a line starts with.
pub(super) const LINE_ID_PREFIX: &str = "r";

#[derive(Deserialize)]
struct OnLine {
    #[serde(flatten)]
    comment: wire::Comment,
    /// The first comment of its thread.
    in_reply_to_id: Option<u64>,
}

impl From<OnLine> for PostedComment {
    fn from(on_line: OnLine) -> Self {
        let first = on_line.in_reply_to_id.unwrap_or(on_line.comment.id);
        Self {
            thread: Some(Thread(first.to_string())),
            ..on_line.comment.into_posted(LINE_ID_PREFIX)
        }
    }
}

pub(super) async fn list(
    client: &Client<'_>,
    pull: &PullRequest,
    needed: Comments,
) -> Result<Vec<PostedComment>> {
    let mut comments = vec![];
    if pull.may_have_comments.in_conversation {
        let path = format!("issues/{}/comments", pull.number);
        let listed: Vec<wire::Comment> = client.list(&path).await?;
        comments.extend(listed.into_iter().map(|comment| comment.into_posted("")));
    }
    if needed != Comments::InConversation && pull.may_have_comments.on_lines {
        let path = format!("pulls/{}/comments", pull.number);
        let listed: Vec<OnLine> = client.list(&path).await?;
        comments.extend(listed.into_iter().map(PostedComment::from));
    }
    Ok(comments)
}

pub(super) async fn reply(
    client: &Client<'_>,
    number: u64,
    thread: &Thread,
    body: &str,
) -> Result<()> {
    let path = format!("pulls/{number}/comments/{}/replies", url_encoded(&thread.0));
    client.post(&path, &json!({"body": body})).await
}

pub(super) fn path(id: &CommentId) -> String {
    match id.0.strip_prefix(LINE_ID_PREFIX) {
        Some(number) => format!("pulls/comments/{}", url_encoded(number)),
        None => format!("issues/comments/{}", url_encoded(&id.0)),
    }
}

pub(super) fn line_comment_json(comment: &LineComment) -> Value {
    let side = if comment.is_on_removed {
        "LEFT"
    } else {
        "RIGHT"
    };
    // GitHub refuses a range of one line.
    let is_range = comment.lines.start() < comment.lines.end();
    without_nulls(json!({
        "path": comment.path,
        "body": comment.body,
        "line": comment.lines.end(),
        "side": side,
        "start_line": is_range.then_some(comment.lines.start()),
        "start_side": is_range.then_some(side),
    }))
}
