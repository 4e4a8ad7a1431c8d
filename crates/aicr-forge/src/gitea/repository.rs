//! One repository on Gitea.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::host::Host;
use super::webhook;
use crate::api::{Client, basic_authorization, url_encoded};
use crate::github_like::{self, wire};
use crate::{
    CommentId, Forge, ForgeError, Kind, Label, LineComment, PostedCheck, PostedComment,
    PullRequest, Remote, Result, Write,
};

pub(super) struct Repository {
    host: Arc<Host>,
    name: String,
    route: String,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<wire::User>,
    state: String,
    comments_count: u64,
}

impl Review {
    fn is_draft(&self) -> bool {
        self.state == "PENDING"
    }

    fn is_by(&self, login: &str) -> bool {
        self.user.as_ref().is_some_and(|user| user.login == login)
    }
}

impl Repository {
    pub fn new(host: Arc<Host>, name: &str) -> Option<Self> {
        Some(Self {
            host,
            name: name.to_owned(),
            route: github_like::repository_route(name)?,
        })
    }

    fn client(&self) -> Client<'_> {
        self.host.client().under(&self.route)
    }

    async fn own_reviews(&self, number: u64) -> Result<Vec<Review>> {
        let path = format!("pulls/{number}/reviews");
        let mut reviews: Vec<Review> = self.client().list(&path).await?;
        let own_login = self.own_login().await?;
        reviews.retain(|review| review.is_by(&own_login));
        Ok(reviews)
    }

    async fn review_comments(&self, number: u64, review: &Review) -> Result<Vec<wire::Comment>> {
        let path = format!("pulls/{number}/reviews/{}/comments", review.id);
        self.client().get(&path).await
    }

    /// A request that broke off leaves a draft review, whose comments would go out with the next.
    async fn delete_own_drafts(&self, number: u64) -> Result<()> {
        for review in self.own_reviews(number).await? {
            if !review.is_draft() {
                continue;
            }
            let comments = self.review_comments(number, &review).await?;
            if !comments.iter().all(has_our_marker) {
                return Err(ForgeError::Rejected(
                    "the token's owner has a draft review, which this would submit".into(),
                ));
            }
            let path = format!("pulls/{number}/reviews/{}", review.id);
            self.client().delete(&path).await?;
        }
        Ok(())
    }

    async fn author_of(&self, commit: &CommitSha) -> Result<Option<String>> {
        let path = format!("git/commits/{commit}?stat=false&files=false&verification=false");
        let commit: Value = self.client().get(&path).await?;
        match commit.pointer("/author/login").and_then(Value::as_str) {
            None | Some("") => Ok(None),
            Some(login) => Ok(Some(login.to_owned())),
        }
    }
}

#[async_trait]
impl Forge for Repository {
    fn kind(&self) -> Kind {
        Kind::Gitea
    }

    async fn own_login(&self) -> Result<String> {
        self.host.own_login().await
    }

    async fn remote(&self) -> Result<Remote> {
        Ok(Remote {
            url: format!("{}/{}.git", self.host.web, self.name),
            authorization: basic_authorization("aicr", &self.host.token),
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        github_like::pull(&self.client(), number).await
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        match github_like::open_pulls(&self.client()).await {
            // Gitea also says so of a repository with no commit yet, which does list its labels.
            Err(ForgeError::NotFound(_)) => {
                github_like::labels(&self.client()).await?;
                Ok(vec![])
            }
            pulls => pulls,
        }
    }

    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        github_like::labels(&self.client()).await
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        github_like::statuses(&self.client(), commit).await
    }

    async fn comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Vec<PostedComment>> {
        let path = format!("issues/{}/comments", pull.number);
        let mut comments: Vec<wire::Comment> = self.client().get(&path).await?;
        if with_lines {
            // Each review takes a request, so only ours are opened.
            for review in self.own_reviews(pull.number).await? {
                if !review.is_draft() && review.comments_count > 0 {
                    comments.extend(self.review_comments(pull.number, &review).await?);
                }
            }
        }
        // Both kinds of comment are numbered in one series.
        comments.sort_by_key(|comment| comment.id);
        Ok(comments
            .into_iter()
            .map(|comment| comment.into_posted(""))
            .collect())
    }

    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut logins = vec![];
        for person in people {
            logins.push(match &person.commit {
                Some(commit) => self.author_of(commit).await?,
                None => None,
            });
        }
        Ok(logins)
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        match github_like::can_write(&self.client(), login).await {
            // Only an administrator may ask that, but those who can be assigned can also write.
            Err(ForgeError::Denied(_)) => {
                let assignees: Vec<wire::User> = self.client().get("assignees").await?;
                Ok(assignees.iter().any(|user| user.login == login))
            }
            answer => answer,
        }
    }

    async fn write(&self, pull: &PullRequest, write: &Write) -> Result<()> {
        let client = &self.client();
        match write {
            Write::Check { check, .. } => github_like::set_status(client, &pull.head, check).await,
            Write::Comment(body) => github_like::post_comment(client, pull.number, body).await,
            Write::LineComments(comments) => {
                self.delete_own_drafts(pull.number).await?;
                let comments = comments.iter().map(line_comment_json).collect();
                github_like::post_review(client, pull, comments).await
            }
            Write::Edit(id, body) => {
                client
                    .patch(&comment_path(id), &json!({"body": body}))
                    .await
            }
            Write::Delete(id) => client.delete(&comment_path(id)).await,
            // None of its comments awaits resolution.
            Write::Resolve(_) => Ok(()),
            Write::AddLabels(labels) => {
                let ids = labels.iter().map(|label| json!(label.id)).collect();
                github_like::add_labels(client, pull.number, ids).await
            }
            Write::AddReviewers(logins) => {
                github_like::request_reviews(client, pull.number, logins).await
            }
        }
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        let client = self.client();
        github_like::webhook::remove(&client, url).await?;
        if let Some(secret) = secret {
            webhook::add(&client, url, secret).await?;
        }
        Ok(())
    }
}

fn has_our_marker(comment: &wire::Comment) -> bool {
    let body = comment.body.as_deref().unwrap_or_default();
    aicr_render::Comment::parse(body).is_some()
}

fn comment_path(id: &CommentId) -> String {
    format!("issues/comments/{}", url_encoded(&id.0))
}

/// Gitea has no ranges, so the comment goes under the last line.
fn line_comment_json(comment: &LineComment) -> Value {
    let side = if comment.is_on_removed {
        "old_position"
    } else {
        "new_position"
    };
    json!({"path": comment.path, "body": comment.body, side: comment.lines.end()})
}
