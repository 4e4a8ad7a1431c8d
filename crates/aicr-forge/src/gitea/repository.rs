//! One repository on Gitea.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::host::Host;
use super::reviews::Reviews;
use super::webhook;
use crate::api::{Client, basic_authorization, url_encoded};
use crate::github_like::{self, wire};
use crate::rights::Right;
use crate::{
    CommentId, Comments, Forge, ForgeError, Kind, Label, Merged, PostedCheck, PostedComment,
    PullRequest, Remote, Result, Write,
};

pub(super) struct Repository {
    host: Arc<Host>,
    name: String,
    route: String,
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

    async fn reviews<'a>(&'a self, pull: &'a PullRequest) -> Result<Reviews<'a>> {
        Ok(Reviews {
            client: self.client(),
            pull,
            own_login: self.own_login().await?,
        })
    }

    async fn author_of(&self, commit: &CommitSha) -> Result<Option<String>> {
        let path = format!("git/commits/{commit}?stat=false&files=false&verification=false");
        let commit: Value = self.client().get(&path).await?;
        match commit.pointer("/author/login").and_then(Value::as_str) {
            None | Some("") => Ok(None),
            Some(login) => Ok(Some(login.to_owned())),
        }
    }

    /// Gitea gives the source branch's tip as the head even after the merge, when the branch may
    /// have moved on. The pull request's own ref stays.
    async fn merged_head(&self, number: u64) -> Result<Option<String>> {
        let path = format!("git/refs/pull/{number}/head");
        let refs: Value = self.client().get(&path).await?;
        let sha = refs.pointer("/0/object/sha").and_then(Value::as_str);
        Ok(sha.map(str::to_owned))
    }

    /// Gitea finds no pull requests' route in a repository with no commit yet, which does list its
    /// labels.
    async fn none_if_empty<T>(&self, listed: Result<Vec<T>>) -> Result<Vec<T>> {
        if let Err(ForgeError::NotFound(_)) = listed {
            github_like::labels(&self.client()).await?;
            return Ok(vec![]);
        }
        listed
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
        let mut pull: wire::Pull = self.client().get(&format!("pulls/{number}")).await?;
        if pull.merged().is_some()
            && let Some(sha) = self.merged_head(number).await?
        {
            pull.set_head(sha);
        }
        pull.try_into()
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        let listed = github_like::open_pulls(&self.client()).await;
        self.none_if_empty(listed).await
    }

    async fn merged_since(&self, time: i64) -> Result<Vec<Merged>> {
        let listed = github_like::merged_since(&self.client(), "sort=recentupdate", time).await;
        self.none_if_empty(listed).await
    }

    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        github_like::labels(&self.client()).await
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        github_like::statuses(&self.client(), commit).await
    }

    async fn comments(&self, pull: &PullRequest, needed: Comments) -> Result<Vec<PostedComment>> {
        let path = format!("issues/{}/comments", pull.number);
        let listed: Vec<wire::Comment> = self.client().get(&path).await?;
        // Both kinds of comment are numbered in one series.
        let numbered = listed.into_iter().map(|it| (it.id, it.into_posted("")));
        let mut comments: Vec<(u64, PostedComment)> = numbered.collect();
        if needed != Comments::InConversation {
            comments.extend(self.reviews(pull).await?.comments(needed).await?);
        }
        comments.sort_by_key(|(number, comment)| (comment.created, *number));
        Ok(comments.into_iter().map(|(_, comment)| comment).collect())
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
            Write::Reply(thread, body) => self.reviews(pull).await?.reply(thread, body).await,
            Write::LineComments(comments) => self.reviews(pull).await?.post(comments).await,
            Write::Edit(id, body) => {
                client
                    .patch(&comment_path(id), &json!({"body": body}))
                    .await
            }
            Write::Delete(id) => client.delete(&comment_path(id)).await,
            // None of its comments awaits resolution.
            Write::Resolve(_) | Write::Reopen(_) => Ok(()),
            Write::AddLabels(labels) => {
                let ids = labels.iter().map(|label| json!(label.id)).collect();
                github_like::add_labels(client, pull.number, ids).await
            }
            Write::AddReviewers(logins) => {
                github_like::request_reviews(client, pull.number, logins).await
            }
        }
    }

    async fn try_right(&self, right: Right) -> Result<()> {
        github_like::try_right(&self.client(), right).await
    }

    async fn has_webhook(&self, url: &str) -> Result<bool> {
        Ok(!github_like::webhook::calling(&self.client(), url)
            .await?
            .is_empty())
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

fn comment_path(id: &CommentId) -> String {
    format!("issues/comments/{}", url_encoded(&id.0))
}
