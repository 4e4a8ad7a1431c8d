//! Comments on lines, which Gitea keeps in reviews. All those on one line make a thread.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Client, unix_millis};
use crate::github_like::{self, wire};
use crate::{
    CommentId, Comments, ForgeError, LineComment, PostedComment, PullRequest, Result, Thread,
};

/// The reviews of one pull request.
pub(super) struct Reviews<'a> {
    pub client: Client<'a>,
    pub pull: &'a PullRequest,
    pub own_login: String,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<wire::User>,
    state: String,
    /// As it was submitted. Editing changes only the copy on the page.
    #[serde(default)]
    body: String,
    comments_count: u64,
    submitted_at: Option<String>,
}

impl Review {
    fn is_draft(&self) -> bool {
        self.state == "PENDING"
    }

    fn submitted(&self) -> Option<i64> {
        self.submitted_at.as_deref().and_then(unix_millis)
    }

    fn text(&self) -> Option<PostedComment> {
        Some(PostedComment {
            id: CommentId::of_review(self.id),
            author: self.user.as_ref()?.login.clone(),
            body: self.body.clone(),
            is_resolved: None,
            is_edited: false,
            thread: None,
            created: self.submitted(),
        })
    }

    fn is_by(&self, login: &str) -> bool {
        self.user.as_ref().is_some_and(|user| user.login == login)
    }
}

#[derive(Deserialize)]
struct OnLine {
    #[serde(flatten)]
    comment: wire::Comment,
    path: String,
    /// 0 on a removed line.
    position: u32,
    /// 0 on any other.
    original_position: u32,
}

impl Reviews<'_> {
    /// The texts of the reviews and their comments, each with a number that orders those of one
    /// second.
    pub async fn comments(&self, needed: Comments) -> Result<Vec<(u64, PostedComment)>> {
        let mut comments = vec![];
        for review in self.list().await? {
            // Each review takes a request, so other people's are opened only for their commands.
            let is_needed = needed == Comments::All || review.is_by(&self.own_login);
            if !is_needed || review.is_draft() {
                continue;
            }
            comments.extend(review.text().map(|text| (u64::MAX, text)));
            if review.comments_count == 0 {
                continue;
            }
            for on_line in self.comments_of(&review).await? {
                let number = on_line.comment.id;
                let place = place(&on_line.path, on_line.position, on_line.original_position);
                let mut posted = on_line.comment.into_posted("");
                posted.thread = Some(Thread(place.to_string()));
                posted.created = posted.created.max(review.submitted());
                comments.push((number, posted));
            }
        }
        Ok(comments)
    }

    pub async fn post(&self, comments: &[LineComment]) -> Result<()> {
        let heading = github_like::review_heading(self.pull, comments.len());
        let comments = comments.iter().map(line_comment_json).collect();
        self.submit(&heading, comments).await
    }

    /// The API has no replies, so this is a new review with one comment on the same line.
    pub async fn reply(&self, thread: &Thread, body: &str) -> Result<()> {
        let place = serde_json::from_str(&thread.0);
        let place = place.map_err(|_| ForgeError::Rejected("there is no such thread".into()))?;
        self.submit("", vec![with_body(place, body)]).await
    }

    async fn submit(&self, heading: &str, comments: Vec<Value>) -> Result<()> {
        self.delete_own_drafts().await?;
        github_like::post_review(&self.client, self.pull, heading, comments).await
    }

    /// A request that broke off leaves a draft review, whose comments would go out with the next.
    async fn delete_own_drafts(&self) -> Result<()> {
        for review in self.list().await? {
            if !review.is_draft() || !review.is_by(&self.own_login) {
                continue;
            }
            if !self.comments_of(&review).await?.iter().all(has_our_marker) {
                return Err(ForgeError::Rejected(
                    "the token's owner has a draft review, which this would submit".into(),
                ));
            }
            let path = format!("pulls/{}/reviews/{}", self.pull.number, review.id);
            self.client.delete(&path).await?;
        }
        Ok(())
    }

    async fn list(&self) -> Result<Vec<Review>> {
        let path = format!("pulls/{}/reviews", self.pull.number);
        self.client.list(&path).await
    }

    async fn comments_of(&self, review: &Review) -> Result<Vec<OnLine>> {
        let path = format!("pulls/{}/reviews/{}/comments", self.pull.number, review.id);
        self.client.get(&path).await
    }
}

fn has_our_marker(on_line: &OnLine) -> bool {
    let body = on_line.comment.body.as_deref().unwrap_or_default();
    aicr_render::Comment::parse(body).is_some()
}

/// Gitea has no ranges, so the comment goes under the last line.
fn line_comment_json(comment: &LineComment) -> Value {
    let line = comment.lines.end();
    let place = if comment.is_on_removed {
        place(&comment.path, 0, line)
    } else {
        place(&comment.path, line, 0)
    };
    with_body(place, &comment.body)
}

fn place(path: &str, new_line: u32, old_line: u32) -> Value {
    json!({"path": path, "new_position": new_line, "old_position": old_line})
}

fn with_body(mut place: Value, body: &str) -> Value {
    if let Some(fields) = place.as_object_mut() {
        fields.insert("body".to_owned(), json!(body));
    }
    place
}
