//! Harness Code, hosted and open source.

mod wire;

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use self::wire::{Activity, Principal, Pull, Reported, Repository};
use crate::api::{Api, Call, basic, encoded, without_slash};
use crate::github::wire::{read_status, without_nulls};
use crate::*;

const TRIGGERS: [&str; 9] = [
    "pullreq_created",
    "pullreq_reopened",
    "pullreq_branch_updated",
    "pullreq_updated",
    "pullreq_target_branch_changed",
    "pullreq_closed",
    "pullreq_merged",
    "pullreq_comment_created",
    "merge_queue_checks_requested",
];

pub(crate) struct Host {
    url: Url,
    api: Api,
    token: String,
    /// The hosted product, rather than the open-source server.
    is_hosted: bool,
    own_login: OnceCell<String>,
}

impl Host {
    pub fn new(url: &Url, token: String) -> Result<Self> {
        let is_hosted =
            is_harness_io(url) || matches!(url.path().trim_matches('/'), "ng" | "gateway");
        let root = match is_hosted {
            true => format!("{}/gateway/code/api/v1", url.origin().ascii_serialization()),
            false => format!("{}/api/v1", without_slash(url)),
        };
        Ok(Self {
            url: url.clone(),
            api: Api::new(&root, ("limit", 100))?,
            token,
            is_hosted,
            own_login: OnceCell::new(),
        })
    }

    /// The hosted API takes the space as a query.
    fn call(&self, space: &str) -> Call<'_> {
        if !self.is_hosted {
            return self.api.with_bearer(&self.token);
        }
        let pairs = ["accountIdentifier", "orgIdentifier", "projectIdentifier"]
            .iter()
            .zip(space.split('/'));
        let query = pairs
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
            .join("&");
        Call {
            api: &self.api,
            headers: vec![("x-api-key", self.token.clone())],
            query,
        }
    }

    pub async fn repositories_of(&self, space: &str) -> Result<Vec<String>> {
        let route = if self.is_hosted {
            "repos".to_owned()
        } else {
            format!("spaces/{space}/+/repos")
        };
        let repositories: Vec<Repository> = self.call(space).list(&route, None).await?;
        Ok(repositories
            .into_iter()
            .filter(|repository| !repository.archived)
            .map(|repository| repository.path)
            .collect())
    }
}

fn is_harness_io(url: &Url) -> bool {
    url.scheme() == "https"
        && url
            .host_str()
            .is_some_and(|host| host.ends_with(".harness.io"))
}

pub(crate) struct Harness {
    host: Arc<Host>,
    name: String,
    space: String,
    route: String,
    repository: OnceCell<Repository>,
}

impl Harness {
    pub fn new(host: Arc<Host>, name: &str) -> Self {
        let (space, own_name) = name.rsplit_once('/').unwrap_or_default();
        let route = if host.is_hosted {
            format!("repos/{own_name}")
        } else {
            format!("repos/{name}/+")
        };
        Self {
            host,
            name: name.to_owned(),
            space: space.to_owned(),
            route,
            repository: OnceCell::new(),
        }
    }

    fn call(&self) -> Call<'_> {
        self.host.call(&self.space)
    }

    async fn list<T: DeserializeOwned>(&self, path: &str, field: Option<&str>) -> Result<Vec<T>> {
        self.call()
            .list(&format!("{}/{path}", self.route), field)
            .await
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        self.call()
            .send(method, &format!("{}/{path}", self.route), body)
            .await
    }

    async fn repository(&self) -> Result<&Repository> {
        self.repository
            .get_or_try_init(|| async { self.call().get(&self.route).await })
            .await
    }

    /// The search matches substrings, so the caller compares.
    async fn search(&self, text: &str) -> Result<Vec<Principal>> {
        self.call()
            .list(
                &format!("principals?type=user&query={}", encoded(text)),
                None,
            )
            .await
    }

    async fn resolve(&self, number: u64, comment: u64) -> Result<Value> {
        self.send(
            Method::PUT,
            &format!("pullreq/{number}/comments/{comment}/status"),
            json!({"status": "resolved"}),
        )
        .await
    }

    fn translate(&self, pull: Pull, is_public: bool) -> PullRequest {
        let origin = self.host.url.origin().ascii_serialization();
        let page = if self.host.is_hosted {
            let places = ["account", "module/code/orgs", "projects"]
                .iter()
                .zip(self.space.split('/'));
            format!(
                "{origin}/ng/{}{}",
                places
                    .map(|(key, value)| format!("{key}/{value}/"))
                    .collect::<String>(),
                self.route
            )
        } else {
            format!("{}/{}", without_slash(&self.host.url), self.name)
        };
        PullRequest {
            number: pull.number,
            state: pull.state,
            title: pull.title,
            description: pull.description,
            author: pull.author.uid,
            author_id: pull.author.id,
            head: pull.source_sha,
            source_branch: pull.source_branch,
            target_branch: pull.target_branch,
            recorded_base: pull.merge_base_sha.parse().ok(),
            url: format!("{page}/pulls/{}", pull.number),
            is_from_fork: pull.source_repo_id != Some(pull.target_repo_id),
            is_public,
            labels: pull
                .labels
                .into_iter()
                .flatten()
                .map(|label| label.name)
                .collect(),
            requested_reviewers: vec![],
            may_have_comments: (true, true),
        }
    }
}

#[async_trait]
impl Forge for Harness {
    fn kind(&self) -> Kind {
        Kind::HarnessCode
    }

    async fn own_login(&self) -> Result<String> {
        let read = async || match self.call().get::<Principal>("user").await {
            Err(ForgeError::Denied(detail)) => Err(ForgeError::Denied(format!(
                "{detail}; the token must be a user's, not a service account's"
            ))),
            user => Ok(user?.uid),
        };
        self.host.own_login.get_or_try_init(read).await.cloned()
    }

    async fn remote(&self) -> Result<Remote> {
        let authorization = basic("aicr", &self.host.token);
        if !self.host.is_hosted {
            return Ok(Remote {
                url: format!("{}/git/{}.git", without_slash(&self.host.url), self.name),
                authorization,
            });
        }
        // Harness's own cloud serves git from a sister host.
        let is_ours = |url: &Url| {
            url.origin() == self.host.url.origin()
                || (is_harness_io(url) && is_harness_io(&self.host.url))
        };
        let url = self
            .repository()
            .await?
            .git_url
            .parse()
            .ok()
            .filter(is_ours);
        Ok(Remote {
            url: url
                .ok_or(ForgeError::Setup(
                    "the repository's git address is on another host".into(),
                ))?
                .into(),
            authorization,
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        let pull = self
            .call()
            .get(&format!("{}/pullreq/{number}", self.route))
            .await?;
        Ok(self.translate(pull, self.repository().await?.is_public))
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        let (pulls, is_public) = (
            self.list("pullreq?state=open", None).await?,
            self.repository().await?.is_public,
        );
        Ok(pulls
            .into_iter()
            .map(|pull| self.translate(pull, is_public))
            .collect())
    }

    /// A label that takes a value cannot be applied by name alone.
    async fn labels(&self, pull: &PullRequest) -> Result<Vec<Label>> {
        let mut labels: Vec<Value> = self
            .list(
                &format!("pullreq/{}/labels?assignable=true", pull.number),
                Some("label_data"),
            )
            .await?;
        labels.retain(|label| {
            label
                .get("values")
                .and_then(Value::as_array)
                .is_none_or(Vec::is_empty)
        });
        crate::api::parse("labels", labels.into())
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let checks: Vec<Reported> = self.list(&format!("checks/commits/{commit}"), None).await?;
        Ok(checks
            .into_iter()
            .map(|c| PostedCheck {
                name: c.identifier,
                status: read_status(&c.status),
                summary: c.summary,
                id: None,
            })
            .collect())
    }

    async fn comments(&self, pull: &PullRequest, _: bool) -> Result<Vec<PostedComment>> {
        let path = format!(
            "{}/pullreq/{}/activities?type=comment&type=code-comment",
            self.route, pull.number
        );
        let activities: Option<Vec<Activity>> = self.call().get(&path).await?;
        let threads = activities
            .into_iter()
            .flatten()
            .filter(|activity| activity.deleted.is_none() && activity.parent_id.is_none());
        let comments = threads.map(|activity| PostedComment {
            id: if activity.code_comment.is_some() {
                CommentId::Line(activity.id)
            } else {
                CommentId::Conversation(activity.id)
            },
            author: activity.author.uid,
            body: activity.text,
            awaits_resolution: activity.resolved.is_none(),
        });
        Ok(comments.collect())
    }

    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut logins = vec![];
        for person in people {
            let found = self
                .search(&person.email)
                .await?
                .into_iter()
                .find(|user| user.email.eq_ignore_ascii_case(&person.email));
            logins.push(found.map(|user| user.uid));
        }
        Ok(logins)
    }

    /// The hosted product keeps roles outside this API, so there nobody is known to have the right.
    async fn can_write(&self, login: &str) -> Result<bool> {
        let ends = self
            .name
            .match_indices('/')
            .filter(|_| !self.host.is_hosted);
        for space in ends
            .map(|(end, _)| self.name.split_at(end).0)
            .collect::<Vec<_>>()
        {
            let members: Vec<Value> = self
                .call()
                .list(&format!("spaces/{space}/+/members"), None)
                .await?;
            let is_writer = |member: &Value| {
                member.pointer("/principal/uid") == Some(&json!(login))
                    && matches!(
                        member.get("role").and_then(Value::as_str),
                        Some("contributor" | "space_owner")
                    )
            };
            if members.iter().any(is_writer) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn write(&self, pull: &PullRequest, write: &Write, link: Option<&str>) -> Result<()> {
        let (route, comments) = (
            format!("pullreq/{}", pull.number),
            format!("pullreq/{}/comments", pull.number),
        );
        match write {
            Write::Check { check, .. } => {
                let status = check
                    .status
                    .map_or("running".to_owned(), |status| status.to_string());
                let payload = json!({"kind": "markdown", "data": {"details": check.details}});
                let body = json!({"identifier": check.identifier, "status": status, "summary": check.summary, "link": link, "payload": payload});
                self.send(
                    Method::PUT,
                    &format!("checks/commits/{}", pull.head),
                    without_nulls(body),
                )
                .await?;
            }
            Write::Comment(text) => {
                // Even a summary counts as an unresolved thread, which a branch rule may wait for.
                let comment = self
                    .send(Method::POST, &comments, json!({"text": text}))
                    .await?;
                self.resolve(
                    pull.number,
                    comment
                        .get("id")
                        .and_then(Value::as_u64)
                        .unwrap_or_default(),
                )
                .await?;
            }
            Write::LineComments(all) => {
                // Harness answers 500 for a file with a very long line, which must not hold up the others.
                let mut outcome = Ok(());
                for comment in all {
                    let body = json!({
                        "text": comment.body, "path": comment.path, "source_commit_sha": pull.head, "target_commit_sha": pull.recorded_base,
                        "line_start": comment.lines.start(), "line_end": comment.lines.end(),
                        "line_start_new": !comment.is_on_removed, "line_end_new": !comment.is_on_removed,
                    });
                    match self.send(Method::POST, &comments, body).await {
                        Ok(_) | Err(ForgeError::Rejected(_)) => {}
                        Err(error) => outcome = Err(error),
                    }
                }
                outcome?;
            }
            Write::Edit(id, text) => {
                _ = self
                    .send(
                        Method::PATCH,
                        &format!("{comments}/{}", id.number()),
                        json!({"text": text}),
                    )
                    .await?
            }
            Write::Resolve(id) => _ = self.resolve(pull.number, id.number()).await?,
            Write::Delete(id) => {
                _ = self
                    .send(
                        Method::DELETE,
                        &format!("{comments}/{}", id.number()),
                        Value::Null,
                    )
                    .await?
            }
            Write::AddLabels(labels) => {
                for label in labels {
                    self.send(
                        Method::PUT,
                        &format!("{route}/labels"),
                        json!({"label_id": label.id}),
                    )
                    .await?;
                }
            }
            Write::AddReviewers(logins) => {
                for login in logins {
                    let Some(user) = self
                        .search(login)
                        .await?
                        .into_iter()
                        .find(|user| user.uid == *login)
                    else {
                        continue;
                    };
                    let body = json!({"reviewer_id": user.id});
                    match self
                        .send(Method::PUT, &format!("{route}/reviewers"), body)
                        .await
                    {
                        // Someone who may not review is no reason to skip the rest.
                        Ok(_) | Err(ForgeError::Rejected(_)) => {}
                        Err(error) => return Err(error),
                    }
                }
            }
        }
        Ok(())
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        let hooks: Vec<Value> = self.list("webhooks", None).await?;
        let ours = hooks
            .iter()
            .filter(|hook| hook.get("url") == Some(&json!(url)))
            .filter_map(|hook| hook.get("identifier")?.as_str());
        for identifier in ours.collect::<Vec<_>>() {
            self.send(
                Method::DELETE,
                &format!("webhooks/{}", encoded(identifier)),
                Value::Null,
            )
            .await?;
        }
        if let Some(secret) = secret {
            let identifier = format!(
                "aicr_{}",
                hex::encode(aws_lc_rs::digest::digest(
                    &aws_lc_rs::digest::SHA256,
                    url.as_bytes()
                ))
                .split_at(8)
                .0
            );
            let hook = json!({"identifier": identifier, "display_name": "aicr", "url": url, "secret": secret, "enabled": true, "triggers": TRIGGERS});
            self.send(Method::POST, "webhooks", hook).await?;
        }
        Ok(())
    }
}
