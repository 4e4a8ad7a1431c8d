//! GitHub cloud and Enterprise Server: commit statuses with a token, check runs with an App.

mod app;
pub(crate) mod wire;

use std::sync::{Arc, atomic::Ordering::Relaxed};

use aicr_render::Check;
use aicr_results::{CommitSha, Reviewer, Status};
use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

pub use self::app::{App, AppCredentials};
use crate::api::{Api, Call, basic, encoded, without_slash};
use crate::*;

/// GitHub's secondary limit on writes in a minute.
const WRITES_A_MINUTE: usize = 80;

pub(crate) struct Host {
    web: String,
    api: Api,
    /// Relative to the REST API's root.
    graphql: &'static str,
    auth: Auth,
    own_login: OnceCell<String>,
}

enum Auth {
    Token(String),
    App(Box<app::Signer>),
}

impl Host {
    pub fn new(url: &Url, credentials: Credentials) -> Result<Self> {
        let (api, graphql) = api_of(url)?;
        let auth = match credentials {
            Credentials::Token(token) => Auth::Token(token),
            Credentials::App(credentials) => Auth::App(Box::new(app::Signer::new(&credentials)?)),
        };
        Ok(Self {
            web: without_slash(url),
            api,
            graphql,
            auth,
            own_login: OnceCell::new(),
        })
    }

    /// `installation` is the route under which an App finds its installation.
    async fn token(&self, installation: &str) -> Result<String> {
        match &self.auth {
            Auth::Token(token) => Ok(token.clone()),
            Auth::App(signer) => signer.installation_token(&self.api, installation).await,
        }
    }

    pub async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        let token = self.token(&format!("orgs/{owner}")).await?;
        Ok(wire::live_names(match self.auth {
            Auth::Token(_) => {
                call(&self.api, &token)
                    .list(&format!("orgs/{owner}/repos"), None)
                    .await?
            }
            Auth::App(_) => {
                call(&self.api, &token)
                    .list("installation/repositories", Some("repositories"))
                    .await?
            }
        }))
    }
}

fn api_of(url: &Url) -> Result<(Api, &'static str)> {
    let (root, graphql) = match url.host_str() {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => {
            (format!("https://api.{host}"), "graphql")
        }
        _ => (format!("{}/api/v3", without_slash(url)), "../graphql"),
    };
    Ok((Api::new(&root, ("per_page", 100))?, graphql))
}

fn call<'a>(api: &'a Api, token: &str) -> Call<'a> {
    let mut call = api.with_bearer(token);
    call.headers.retain(|_| !token.is_empty());
    call.headers.extend([
        ("accept", "application/vnd.github+json".into()),
        ("x-github-api-version", "2022-11-28".into()),
    ]);
    call
}

pub(crate) struct GitHub {
    host: Arc<Host>,
    name: String,
    route: String,
}

impl GitHub {
    pub fn new(host: Arc<Host>, name: &str) -> Self {
        Self {
            host,
            name: name.to_owned(),
            route: format!("repos/{name}"),
        }
    }

    async fn call(&self) -> Result<Call<'_>> {
        Ok(call(&self.host.api, &self.host.token(&self.route).await?))
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> Result<()> {
        self.call()
            .await?
            .send(method, &format!("{}/{path}", self.route), body)
            .await
            .map(drop)
    }

    async fn list<T: serde::de::DeserializeOwned>(
        &self,
        path: &str,
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        self.call()
            .await?
            .list(&format!("{}/{path}", self.route), field)
            .await
    }

    /// A finished run cannot be reopened, so a new review starts a new one. GitHub has no `error`, and
    /// counts `neutral` and `skipped` as passing.
    async fn write_check_run(
        &self,
        head: &CommitSha,
        check: &Check,
        old: Option<u64>,
        link: Option<&str>,
    ) -> Result<()> {
        let conclusion = check.status.map(|status| {
            if status == Status::Success {
                "success"
            } else {
                "failure"
            }
        });
        let old = old.filter(|_| conclusion.is_some());
        let body = wire::without_nulls(json!({
            "name": check.identifier, "head_sha": old.is_none().then_some(head), "details_url": link, "external_id": check.status,
            "status": if conclusion.is_some() { "completed" } else { "in_progress" }, "conclusion": conclusion,
            "output": {"title": check.summary, "summary": check.details},
        }));
        match old {
            Some(id) => {
                self.send(Method::PATCH, &format!("check-runs/{id}"), body)
                    .await
            }
            None => self.send(Method::POST, "check-runs", body).await,
        }
    }
}

#[async_trait]
impl Forge for GitHub {
    fn kind(&self) -> Kind {
        Kind::GitHub
    }

    async fn own_login(&self) -> Result<String> {
        let host = &self.host;
        let ask = || async {
            match &host.auth {
                Auth::App(signer) => signer.login(&host.api).await,
                // An installation's token, such as that of Actions, has no `user`.
                Auth::Token(token) if token.starts_with("ghs_") => {
                    let reply: Value = call(&host.api, token)
                        .ask(host.graphql, json!({"query": "{ viewer { login } }"}))
                        .await?;
                    let login = reply
                        .pointer("/data/viewer/login")
                        .and_then(Value::as_str)
                        .ok_or(ForgeError::Malformed("no viewer".into()))?;
                    Ok(format!("{}[bot]", login.trim_end_matches("[bot]")))
                }
                Auth::Token(token) => Ok(call(&host.api, token)
                    .get::<wire::User>("user")
                    .await?
                    .login),
            }
        };
        host.own_login.get_or_try_init(ask).await.cloned()
    }

    async fn remote(&self) -> Result<Remote> {
        let authorization = basic("x-access-token", &self.host.token(&self.route).await?);
        Ok(Remote {
            url: format!("{}/{}.git", self.host.web, self.name),
            authorization,
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        Ok(self
            .call()
            .await?
            .get::<wire::Pull>(&format!("{}/pulls/{number}", self.route))
            .await?
            .try_into()?)
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        Ok(self
            .list::<wire::Pull>("pulls?state=open", None)
            .await?
            .into_iter()
            .flat_map(TryInto::try_into)
            .collect())
    }

    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        self.list("labels", None).await
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let Auth::App(signer) = &self.host.auth else {
            let statuses: Vec<wire::CommitStatus> = self
                .list(&format!("commits/{commit}/status"), Some("statuses"))
                .await?;
            return Ok(statuses.into_iter().map(Into::into).collect());
        };
        let path = format!(
            "commits/{commit}/check-runs?filter=latest&app_id={}",
            signer.app_id
        );
        let mut runs: Vec<wire::CheckRun> = self.list(&path, Some("check_runs")).await?;
        runs.sort_by(|a, b| (&a.name, b.id).cmp(&(&b.name, a.id)));
        runs.dedup_by(|older, newer| older.name == newer.name);
        Ok(runs.into_iter().map(Into::into).collect())
    }

    async fn comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Vec<PostedComment>> {
        let (in_conversation, on_lines) = pull.may_have_comments;
        let lists = [
            (
                in_conversation,
                "issues",
                CommentId::Conversation as fn(u64) -> CommentId,
            ),
            (on_lines && with_lines, "pulls", CommentId::Line),
        ];
        let mut comments = vec![];
        for (_, route, id) in lists.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
            let list: Vec<wire::Comment> = self
                .list(&format!("{route}/{}/comments", pull.number), None)
                .await?;
            comments.extend(list.into_iter().map(|comment| comment.posted(id)));
        }
        Ok(comments)
    }

    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let (owner, name) = self.name.split_once('/').unwrap_or_default();
        let commits = people.iter().enumerate().filter_map(|(index, person)| {
            Some(format!(
                "c{index}: object(oid: \"{}\") {{ ... on Commit {{ author {{ user {{ login }} }} }} }} ",
                person.commit.as_ref()?
            ))
        });
        let query = format!(
            "{{ repository(owner: \"{owner}\", name: \"{name}\") {{ id {}}} }}",
            commits.collect::<String>()
        );
        let reply: Value = self
            .call()
            .await?
            .ask(self.host.graphql, json!({"query": query}))
            .await?;
        let login = |index| {
            Some(
                reply
                    .pointer(&format!("/data/repository/c{index}/author/user/login"))?
                    .as_str()?
                    .to_owned(),
            )
        };
        Ok((0..people.len()).map(login).collect())
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        wire::can_write(
            self.call()
                .await?
                .get(&format!(
                    "{}/collaborators/{}/permission",
                    self.route,
                    encoded(login)
                ))
                .await,
        )
    }

    fn writes_left(&self) -> Option<usize> {
        Some(
            self.host
                .api
                .requests_left
                .load(Relaxed)
                .min(WRITES_A_MINUTE),
        )
    }

    async fn write(&self, pull: &PullRequest, write: &Write, link: Option<&str>) -> Result<()> {
        let number = pull.number;
        let route = |id: &CommentId| match id {
            CommentId::Conversation(id) => format!("issues/comments/{id}"),
            CommentId::Line(id) => format!("pulls/comments/{id}"),
        };
        match write {
            Write::Check { check, replaces } => match self.host.auth {
                Auth::App(_) => {
                    self.write_check_run(
                        &pull.head,
                        check,
                        replaces.as_ref().and_then(|old| old.id),
                        link,
                    )
                    .await
                }
                Auth::Token(_) => {
                    self.send(
                        Method::POST,
                        &format!("statuses/{}", pull.head),
                        wire::status(check, link),
                    )
                    .await
                }
            },
            Write::Comment(body) => {
                self.send(
                    Method::POST,
                    &format!("issues/{number}/comments"),
                    json!({"body": body}),
                )
                .await
            }
            Write::LineComments(comments) => {
                let comments = comments.iter().map(|comment| {
                    let (side, is_range) = (if comment.is_on_removed { "LEFT" } else { "RIGHT" }, comment.lines.start() < comment.lines.end());
                    wire::without_nulls(json!({
                        "path": comment.path, "body": comment.body, "line": comment.lines.end(), "side": side,
                        "start_line": is_range.then_some(comment.lines.start()), "start_side": is_range.then_some(side),
                    }))
                });
                self.send(
                    Method::POST,
                    &format!("pulls/{number}/reviews"),
                    wire::review(&pull.head, comments.collect()),
                )
                .await
            }
            Write::Edit(id, body) => {
                self.send(Method::PATCH, &route(id), json!({"body": body}))
                    .await
            }
            Write::Delete(id) => self.send(Method::DELETE, &route(id), Value::Null).await,
            // It would take the right to push, so none of its comments awaits this.
            Write::Resolve(_) => Ok(()),
            Write::AddLabels(labels) => {
                let names: Vec<_> = labels.iter().map(|label| &label.name).collect();
                self.send(
                    Method::POST,
                    &format!("issues/{number}/labels"),
                    json!({"labels": names}),
                )
                .await
            }
            Write::AddReviewers(logins) => {
                wire::request_reviews(&self.call().await?, &self.route, number, logins).await
            }
        }
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        // An App has one webhook for all its repositories.
        if matches!(self.host.auth, Auth::App(_)) {
            return Ok(());
        }
        let hook = secret.map(|secret| {
            let config = json!({"url": url, "content_type": "json", "secret": secret});
            json!({"name": "web", "active": true, "events": ["pull_request", "issue_comment", "merge_group"], "config": config})
        });
        wire::replace_hook(&self.call().await?, &self.route, url, hook).await
    }
}
