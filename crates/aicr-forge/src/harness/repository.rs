//! One repository on Harness Code.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::host::{Edition, Host};
use super::writer::Writer;
use super::{webhook, wire};
use crate::api::{Client, basic_authorization, url_encoded, without_last_slash};
use crate::rights::{NO_COMMIT, NO_PULL, Right, post_nonsense, unless_denied};
use crate::{
    Comments, Forge, ForgeError, Kind, Label, Merged, PostedCheck, PostedComment, PullRequest,
    Remote, Result, Write,
};

pub(super) struct Repository {
    host: Arc<Host>,
    space: String,
    name: String,
    route: String,
    details: OnceCell<wire::Repository>,
}

impl Repository {
    pub fn new(host: Arc<Host>, space: &str, name: &str) -> Self {
        Self {
            route: host.repository_route(space, name),
            host,
            space: space.to_owned(),
            name: name.to_owned(),
            details: OnceCell::new(),
        }
    }

    fn client(&self) -> Client<'_> {
        self.host.client(&self.space).under(&self.route)
    }

    async fn details(&self) -> Result<&wire::Repository> {
        let ask = || async { self.host.client(&self.space).get(&self.route).await };
        self.details.get_or_try_init(ask).await
    }

    fn page(&self) -> String {
        self.host.repository_page(&self.space, &self.name)
    }

    async fn git_url(&self) -> Result<String> {
        if self.host.edition == Edition::OpenSource {
            let root = without_last_slash(&self.host.url);
            return Ok(format!("{root}/git/{}/{}.git", self.space, self.name));
        }
        match Url::parse(&self.details().await?.git_url) {
            Ok(url) if self.host.owns(&url) => Ok(url.into()),
            _ => Err(ForgeError::Setup(
                "the repository's git address is on another host".into(),
            )),
        }
    }

    async fn is_writer_in(&self, space: &str, login: &str) -> Result<bool> {
        let path = format!("spaces/{space}/+/members");
        let members: Vec<Value> = self.host.client(space).list(&path).await?;
        Ok(members.iter().any(|member| {
            let uid = member.pointer("/principal/uid").and_then(Value::as_str);
            let role = member.get("role").and_then(Value::as_str);
            uid == Some(login) && matches!(role, Some("contributor" | "space_owner"))
        }))
    }
}

#[async_trait]
impl Forge for Repository {
    fn kind(&self) -> Kind {
        Kind::HarnessCode
    }

    async fn own_login(&self) -> Result<String> {
        self.host.own_login(&self.space).await
    }

    async fn remote(&self) -> Result<Remote> {
        Ok(Remote {
            url: self.git_url().await?,
            authorization: basic_authorization("aicr", &self.host.token),
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        let pull: wire::Pull = self.client().get(&format!("pullreq/{number}")).await?;
        pull.into_pull_request(self.details().await?, &self.page())
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        let pulls: Vec<wire::Pull> = self.client().list("pullreq?state=open").await?;
        let details = self.details().await?;
        let page = self.page();
        pulls
            .into_iter()
            .filter(wire::Pull::has_head)
            .map(|pull| pull.into_pull_request(details, &page))
            .collect()
    }

    async fn merged_since(&self, time: i64) -> Result<Vec<Merged>> {
        let is_recent = |pull: &Value| {
            let merged = pull.get("merged").and_then(Value::as_i64);
            merged.is_none_or(|merged| merged >= time)
        };
        let path = "pullreq?state=merged&sort=merged&order=desc";
        let pulls: Vec<wire::Merged> = self.client().list_while(path, &is_recent).await?;
        Ok(pulls.into_iter().map(Merged::from).collect())
    }

    /// The event does not name it, and an author can write any commit message.
    async fn merged_by(&self, commit: &PullRequest) -> Result<Option<PullRequest>> {
        let segments: Vec<_> = commit.target_branch.split('/').map(url_encoded).collect();
        let path = format!("mergequeue/{}", segments.join("/"));
        let queue: Vec<wire::QueueEntry> = match self.client().get(&path).await {
            Err(ForgeError::NotFound(_)) => return Ok(None),
            queue => queue?,
        };
        match queue
            .iter()
            .find_map(|entry| entry.number_if_at(&commit.head))
        {
            Some(number) => self.pull(number).await.map(Some),
            None => Ok(None),
        }
    }

    async fn labels(&self, pull: &PullRequest) -> Result<Vec<Label>> {
        let path = format!("pullreq/{}/labels?assignable=true", pull.number);
        let labels: Vec<wire::Label> = self.client().list_field(&path, "label_data").await?;
        Ok(labels
            .into_iter()
            .filter(|label| !label.takes_a_value())
            .map(Label::from)
            .collect())
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let path = format!("checks/commits/{commit}");
        let checks: Vec<wire::Check> = self.client().list(&path).await?;
        Ok(checks.into_iter().map(PostedCheck::from).collect())
    }

    /// One request gives both kinds of comment.
    async fn comments(&self, pull: &PullRequest, _: Comments) -> Result<Vec<PostedComment>> {
        let number = pull.number;
        let path = format!("pullreq/{number}/activities?type=comment&type=code-comment");
        let activities: Option<Vec<wire::Activity>> = self.client().get(&path).await?;
        Ok(activities
            .unwrap_or_default()
            .into_iter()
            .filter(wire::Activity::is_there)
            .map(PostedComment::from)
            .collect())
    }

    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut logins = vec![];
        for person in people {
            let users = self.host.search_users(&self.space, &person.email).await?;
            let user = users
                .into_iter()
                .find(|user| user.email.eq_ignore_ascii_case(&person.email));
            logins.push(user.map(|user| user.uid));
        }
        Ok(logins)
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        // The hosted product keeps roles outside this API, so nobody is known to have the right.
        if self.host.edition == Edition::Hosted {
            return Ok(false);
        }
        // A role in any space above the repository counts.
        let mut segments = vec![];
        for segment in self.space.split('/') {
            segments.push(segment);
            if self.is_writer_in(&segments.join("/"), login).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn write(&self, pull: &PullRequest, write: &Write) -> Result<()> {
        let writer = Writer {
            host: &self.host,
            space: &self.space,
            client: self.client(),
            pull,
        };
        match write {
            Write::Check { check, .. } => writer.set_check(check).await,
            Write::Comment(text) => writer.post_comment(text).await,
            Write::Reply(thread, text) => writer.reply(thread, text).await,
            Write::LineComments(comments) => writer.post_line_comments(comments).await,
            Write::Edit(id, text) => writer.edit(id, text).await,
            Write::Resolve(id) => writer.set_resolved(id, true).await,
            Write::Reopen(id) => writer.set_resolved(id, false).await,
            Write::Delete(id) => writer.delete(id).await,
            Write::AddLabels(labels) => writer.add_labels(labels).await,
            Write::AddReviewers(logins) => writer.add_reviewers(logins).await,
        }
    }

    async fn try_right(&self, right: Right) -> Result<()> {
        let client = &self.client();
        unless_denied(match right {
            Right::SetChecks => {
                client
                    .put(&format!("checks/commits/{NO_COMMIT}"), &json!({}))
                    .await
            }
            Right::Comment => {
                client
                    .post(
                        &format!("pullreq/{NO_PULL}/comments"),
                        &json!({"text": "A test"}),
                    )
                    .await
            }
            Right::ManageWebhooks => return post_nonsense(client, "webhooks").await,
        })
    }

    async fn has_webhook(&self, url: &str) -> Result<bool> {
        Ok(!webhook::calling(&self.client(), url).await?.is_empty())
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        let client = self.client();
        webhook::remove(&client, url).await?;
        if let Some(secret) = secret {
            webhook::add(&client, url, secret).await?;
        }
        Ok(())
    }
}
