//! Gitea and Forgejo.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use crate::api::{Api, Call, basic, encoded, without_slash};
use crate::github::wire;
use crate::*;

pub(crate) struct Host {
    web: String,
    api: Api,
    token: String,
    own_login: OnceCell<String>,
}

impl Host {
    pub fn new(url: &Url, token: String) -> Result<Self> {
        let web = without_slash(url);
        Ok(Self {
            api: Api::new(&format!("{web}/api/v1"), ("limit", 50))?,
            web,
            token,
            own_login: OnceCell::new(),
        })
    }

    fn call(&self) -> Call<'_> {
        self.api.with_bearer(&self.token)
    }

    pub async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        Ok(wire::live_names(
            self.call()
                .list(&format!("orgs/{owner}/repos"), None)
                .await?,
        ))
    }
}

pub(crate) struct Gitea {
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

impl Gitea {
    pub fn new(host: Arc<Host>, name: &str) -> Self {
        Self {
            host,
            name: name.to_owned(),
            route: format!("repos/{name}"),
        }
    }

    async fn get<T: serde::de::DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.host
            .call()
            .get(&format!("{}/{path}", self.route))
            .await
    }

    async fn list<T: serde::de::DeserializeOwned>(
        &self,
        path: &str,
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        self.host
            .call()
            .list(&format!("{}/{path}", self.route), field)
            .await
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> Result<()> {
        self.host
            .call()
            .send(method, &format!("{}/{path}", self.route), body)
            .await
            .map(drop)
    }

    async fn own_reviews(&self, number: u64) -> Result<Vec<Review>> {
        let (mut reviews, own_login) = (
            self.list::<Review>(&format!("pulls/{number}/reviews"), None)
                .await?,
            self.own_login().await?,
        );
        reviews.retain(|review| {
            review
                .user
                .as_ref()
                .is_some_and(|user| user.login == own_login)
        });
        Ok(reviews)
    }
}

#[async_trait]
impl Forge for Gitea {
    fn kind(&self) -> Kind {
        Kind::Gitea
    }

    async fn own_login(&self) -> Result<String> {
        let ask = || async { Ok(self.host.call().get::<wire::User>("user").await?.login) };
        self.host.own_login.get_or_try_init(ask).await.cloned()
    }

    async fn remote(&self) -> Result<Remote> {
        Ok(Remote {
            url: format!("{}/{}.git", self.host.web, self.name),
            authorization: basic("aicr", &self.host.token),
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        self.get::<wire::Pull>(&format!("pulls/{number}"))
            .await?
            .try_into()
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        match self.list::<wire::Pull>("pulls?state=open", None).await {
            // Gitea also says so of a repository with no commit yet, which does list its labels.
            Err(ForgeError::NotFound(_)) => {
                self.list::<Label>("labels", None).await.map(|_| vec![])
            }
            pulls => Ok(pulls?.into_iter().flat_map(TryInto::try_into).collect()),
        }
    }

    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        self.list("labels", None).await
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let statuses: Vec<wire::CommitStatus> = self
            .list(&format!("commits/{commit}/status"), Some("statuses"))
            .await?;
        Ok(statuses.into_iter().map(Into::into).collect())
    }

    async fn comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Vec<PostedComment>> {
        let list: Vec<wire::Comment> = self
            .get(&format!("issues/{}/comments", pull.number))
            .await?;
        let mut comments: Vec<_> = list
            .into_iter()
            .map(|comment| comment.posted(CommentId::Conversation))
            .collect();
        // Each review takes a request, so only ours are opened.
        let reviews = if with_lines {
            self.own_reviews(pull.number).await?
        } else {
            vec![]
        };
        for review in reviews
            .iter()
            .filter(|review| review.state != "PENDING" && review.comments_count > 0)
        {
            let list: Vec<wire::Comment> = self
                .get(&format!(
                    "pulls/{}/reviews/{}/comments",
                    pull.number, review.id
                ))
                .await?;
            comments.extend(
                list.into_iter()
                    .map(|comment| comment.posted(CommentId::Line)),
            );
        }
        comments.sort_by_key(|comment| comment.id.number());
        Ok(comments)
    }

    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut logins = vec![];
        for person in people {
            let commit = match &person.commit {
                Some(commit) => {
                    self.get(&format!(
                        "git/commits/{commit}?stat=false&files=false&verification=false"
                    ))
                    .await?
                }
                None => Value::Null,
            };
            logins.push(
                commit
                    .pointer("/author/login")
                    .and_then(Value::as_str)
                    .filter(|login| !login.is_empty())
                    .map(str::to_owned),
            );
        }
        Ok(logins)
    }

    /// Only an administrator may ask for someone's permission, but those who can be assigned are those who can write.
    async fn can_write(&self, login: &str) -> Result<bool> {
        match self
            .get(&format!("collaborators/{}/permission", encoded(login)))
            .await
        {
            Err(ForgeError::Denied(_)) => Ok(self
                .get::<Vec<wire::User>>("assignees")
                .await?
                .iter()
                .any(|user| user.login == login)),
            reply => wire::can_write(reply),
        }
    }

    async fn write(&self, pull: &PullRequest, write: &Write, link: Option<&str>) -> Result<()> {
        let number = pull.number;
        match write {
            Write::Check { check, .. } => {
                self.send(
                    Method::POST,
                    &format!("statuses/{}", pull.head),
                    wire::status(check, link),
                )
                .await
            }
            Write::Comment(body) => {
                self.send(
                    Method::POST,
                    &format!("issues/{number}/comments"),
                    json!({"body": body}),
                )
                .await
            }
            Write::LineComments(comments) => {
                // A request that broke off leaves a draft, whose comments would go out with these.
                let drafts = self
                    .own_reviews(number)
                    .await?
                    .into_iter()
                    .filter(|review| review.state == "PENDING");
                for draft in drafts.collect::<Vec<_>>() {
                    let path = format!("pulls/{number}/reviews/{}", draft.id);
                    let drafted: Vec<wire::Comment> = self.get(&format!("{path}/comments")).await?;
                    if !drafted.into_iter().all(|comment| {
                        aicr_render::Comment::parse(&comment.posted(CommentId::Line).body).is_some()
                    }) {
                        return Err(ForgeError::Rejected(
                            "the token's owner has a draft review, which this would submit".into(),
                        ));
                    }
                    self.send(Method::DELETE, &path, Value::Null).await?;
                }
                let comments = comments.iter().map(|comment| {
                    let side = if comment.is_on_removed {
                        "old_position"
                    } else {
                        "new_position"
                    };
                    json!({"path": comment.path, "body": comment.body, side: comment.lines.end()})
                });
                self.send(
                    Method::POST,
                    &format!("pulls/{number}/reviews"),
                    wire::review(&pull.head, comments.collect()),
                )
                .await
            }
            Write::Edit(id, body) => {
                self.send(
                    Method::PATCH,
                    &format!("issues/comments/{}", id.number()),
                    json!({"body": body}),
                )
                .await
            }
            Write::Delete(id) => {
                self.send(
                    Method::DELETE,
                    &format!("issues/comments/{}", id.number()),
                    Value::Null,
                )
                .await
            }
            // Its API cannot, so none of its comments awaits this.
            Write::Resolve(_) => Ok(()),
            Write::AddLabels(labels) => {
                let ids: Vec<u64> = labels.iter().map(|label| label.id).collect();
                self.send(
                    Method::POST,
                    &format!("issues/{number}/labels"),
                    json!({"labels": ids}),
                )
                .await
            }
            Write::AddReviewers(logins) => {
                wire::request_reviews(&self.host.call(), &self.route, number, logins).await
            }
        }
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        let hook = secret.map(|secret| {
            let config = json!({"url": url, "content_type": "json", "secret": secret});
            json!({"type": "gitea", "active": true, "events": ["pull_request", "pull_request_sync", "pull_request_comment"], "config": config})
        });
        wire::replace_hook(&self.host.call(), &self.route, url, hook).await
    }
}
