//! The writes to one pull request on Harness Code.

use aicr_render::Check;
use serde_json::json;

use super::host::Host;
use super::wire;
use crate::api::{Client, url_encoded, without_nulls};
use crate::{CommentId, ForgeError, Label, LineComment, PullRequest, Result, Thread};

pub(super) struct Writer<'a> {
    pub host: &'a Host,
    /// The space that the repository is in.
    pub space: &'a str,
    /// Under the repository's route.
    pub client: Client<'a>,
    pub pull: &'a PullRequest,
}

impl Writer<'_> {
    pub async fn set_check(&self, check: &Check) -> Result<()> {
        let status = match check.status {
            Some(status) => status.to_string(),
            None => "running".to_owned(),
        };
        let body = without_nulls(json!({
            "identifier": check.identifier,
            "status": status,
            "summary": check.summary,
            "link": check.link.as_ref().map(ToString::to_string),
            "payload": {"kind": "markdown", "data": {"details": check.details}},
        }));
        let path = format!("checks/commits/{}", self.pull.head);
        self.client.put(&path, &body).await
    }

    pub async fn post_comment(&self, text: &str) -> Result<()> {
        let body = json!({"text": text});
        let path = self.path("comments");
        let comment: wire::NewComment = self.client.create(&path, Some(&body)).await?;
        // Even a summary counts as an unresolved thread, which a branch rule may wait for.
        self.set_resolved(&wire::comment_id(comment.id), true).await
    }

    pub async fn reply(&self, thread: &Thread, text: &str) -> Result<()> {
        let parent = thread.0.parse::<u64>();
        let parent = parent.map_err(|_| ForgeError::Rejected("there is no such thread".into()))?;
        let body = json!({"text": text, "parent_id": parent});
        self.client.post(&self.path("comments"), &body).await
    }

    /// Harness answers 500 for a file with a very long line, which must not hold up the others.
    pub async fn post_line_comments(&self, comments: &[LineComment]) -> Result<()> {
        let mut outcome = Ok(());
        for comment in comments {
            let body = json!({
                "text": comment.body,
                "path": comment.path,
                "source_commit_sha": self.pull.head,
                "target_commit_sha": self.pull.recorded_base,
                "line_start": comment.lines.start(),
                "line_end": comment.lines.end(),
                "line_start_new": !comment.is_on_removed,
                "line_end_new": !comment.is_on_removed,
            });
            match self.client.post(&self.path("comments"), &body).await {
                Ok(()) | Err(ForgeError::Rejected(_)) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    pub async fn edit(&self, id: &CommentId, text: &str) -> Result<()> {
        let body = json!({"text": text});
        self.client.patch(&self.comment_path(id), &body).await
    }

    pub async fn set_resolved(&self, id: &CommentId, is_resolved: bool) -> Result<()> {
        let path = format!("{}/status", self.comment_path(id));
        let status = if is_resolved { "resolved" } else { "active" };
        self.client.put(&path, &json!({"status": status})).await
    }

    pub async fn delete(&self, id: &CommentId) -> Result<()> {
        self.client.delete(&self.comment_path(id)).await
    }

    pub async fn add_labels(&self, labels: &[Label]) -> Result<()> {
        for label in labels {
            let body = json!({"label_id": label.id});
            self.client.put(&self.path("labels"), &body).await?;
        }
        Ok(())
    }

    pub async fn add_reviewers(&self, logins: &[String]) -> Result<()> {
        for login in logins {
            let users = self.host.search_users(self.space, login).await?;
            let Some(user) = users.iter().find(|user| user.uid == *login) else {
                continue;
            };
            let body = json!({"reviewer_id": user.id});
            match self.client.put(&self.path("reviewers"), &body).await {
                // Someone who may not review is no reason to skip the rest.
                Ok(()) | Err(ForgeError::Rejected(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn path(&self, rest: &str) -> String {
        format!("pullreq/{}/{rest}", self.pull.number)
    }

    fn comment_path(&self, id: &CommentId) -> String {
        self.path(&format!("comments/{}", url_encoded(&id.0)))
    }
}
