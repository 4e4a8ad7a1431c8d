//! One project on GitLab.

use std::sync::Arc;

use aicr_render::Check;
use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde_json::json;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, OnceCell};

use super::host::Host;
use super::merge_requests::{self, MergeRequests};
use super::notes::Notes;
use super::pipelines::Pipelines;
use super::{webhook, wire};
use crate::api::{Client, basic_authorization, url_encoded};
use crate::rights::{NO_COMMIT, NO_PULL, Right, post_nonsense, unless_denied};
use crate::{
    Comments, Forge, ForgeError, Kind, Label, LineComment, Merged, PostedCheck, PostedComment,
    PullRequest, Remote, Result, Write,
};

pub(super) struct Repository {
    host: Arc<Host>,
    name: String,
    route: String,
    project: OnceCell<wire::Project>,
    merge_requests: MergeRequests,
    /// Those whose checks were last read, and that the writes which follow go to.
    pipelines: Mutex<Option<Pipelines>>,
}

impl Repository {
    pub fn new(host: Arc<Host>, name: &str) -> Self {
        Self {
            host,
            name: name.to_owned(),
            route: format!("projects/{}", url_encoded(name)),
            project: OnceCell::new(),
            merge_requests: MergeRequests::default(),
            pipelines: Mutex::default(),
        }
    }

    fn client(&self) -> Client<'_> {
        self.host.client().under(&self.route)
    }

    async fn project(&self) -> Result<&wire::Project> {
        let ask = || async { self.host.client().get(&self.route).await };
        self.project.get_or_try_init(ask).await
    }

    fn notes<'a>(&'a self, pull: &'a PullRequest) -> Notes<'a> {
        Notes {
            host: &self.host,
            client: self.client(),
            pull,
        }
    }

    async fn read_pipelines(
        &self,
        commit: &CommitSha,
        earlier: Option<Pipelines>,
    ) -> Result<Pipelines> {
        let client = self.client();
        let on_it = self.merge_requests.on(&client, commit).await?;
        Pipelines::read(&client, &self.own_login().await?, commit, &on_it, earlier).await
    }

    /// As they were last read, if that was for `commit`.
    async fn pipelines(&self, commit: &CommitSha) -> Result<MappedMutexGuard<'_, Pipelines>> {
        let mut known = self.pipelines.lock().await;
        let pipelines = match known.take().filter(|it| it.commit == *commit) {
            Some(pipelines) => pipelines,
            None => self.read_pipelines(commit, None).await?,
        };
        Ok(MutexGuard::map(known, |known| known.insert(pipelines)))
    }

    async fn set_check(&self, commit: &CommitSha, check: &Check) -> Result<()> {
        let mut pipelines = self.pipelines(commit).await?;
        pipelines.set(&self.client(), check).await
    }

    async fn post_on_lines(&self, pull: &PullRequest, comments: &[LineComment]) -> Result<()> {
        let client = self.client();
        let merge_request = self.merge_requests.with_diff(&client, pull.number).await?;
        let Some(refs) = merge_request.diff_refs else {
            return Err(ForgeError::Unavailable("the diff is not ready".into()));
        };
        // Otherwise it has a newer head, whose own review follows.
        if refs.head_sha.as_deref() == Some(pull.head.as_str()) {
            self.notes(pull).post_on_lines(comments, &refs).await?;
        }
        Ok(())
    }

    async fn add_labels(&self, number: u64, labels: &[Label]) -> Result<()> {
        let names: Vec<&str> = labels.iter().map(|label| label.name.as_str()).collect();
        let change = json!({"add_labels": names});
        let path = format!("merge_requests/{number}");
        self.client().put(&path, &change).await
    }

    /// The list replaces the old one, and the Free tier keeps only its first. So those who were
    /// asked before come first.
    async fn add_reviewers(&self, number: u64, logins: &[String]) -> Result<()> {
        let client = self.client();
        let mut reviewers = merge_requests::get(&client, number).await?.reviewers;
        for login in logins {
            reviewers.extend(self.host.user("username", login).await?);
        }
        let ids: Vec<i64> = reviewers.iter().map(|user| user.id).collect();
        let path = format!("merge_requests/{number}");
        client.put(&path, &json!({"reviewer_ids": ids})).await
    }
}

#[async_trait]
impl Forge for Repository {
    fn kind(&self) -> Kind {
        Kind::GitLab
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
        let merge_request = self.merge_requests.read(&self.client(), number).await?;
        // If it had no pipeline, it may have one now.
        self.pipelines.lock().await.take_if(|it| it.is_empty());
        merge_request.into_pull_request(self.project().await?)
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        let open = self.merge_requests.open(&self.client()).await?;
        let mut pulls = vec![];
        for merge_request in open {
            pulls.push(merge_request.into_pull_request(self.project().await?)?);
        }
        Ok(pulls)
    }

    async fn add_pipelines(&self, pulls: &mut [PullRequest]) -> Result<()> {
        merge_requests::add_pipelines(&self.client(), pulls).await
    }

    async fn merged_since(&self, time: i64) -> Result<Vec<Merged>> {
        merge_requests::merged_since(&self.client(), time).await
    }

    /// A scoped label, such as `priority::low`, would take the place of one that a person has set.
    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        let mut labels: Vec<wire::Label> = self.client().list("labels?archived=false").await?;
        labels.retain(|label| !label.name.contains("::"));
        let labels = labels.into_iter();
        Ok(labels
            .map(|wire::Label { id, name }| Label { id, name })
            .collect())
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let mut known = self.pipelines.lock().await;
        let pipelines = self.read_pipelines(commit, known.take()).await?;
        Ok(known.insert(pipelines).checks())
    }

    async fn has_place_for_checks(&self, commit: &CommitSha) -> Result<bool> {
        Ok(!self.pipelines(commit).await?.is_empty())
    }

    /// One list has all kinds of comment.
    async fn comments(&self, pull: &PullRequest, _: Comments) -> Result<Vec<PostedComment>> {
        self.notes(pull).list().await
    }

    /// GitLab finds only those who have made their address public, unless an administrator asks.
    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut logins = vec![];
        for person in people {
            let mut user = None;
            if person.email.contains('@') {
                user = self.host.user("search", &person.email).await?;
            }
            logins.push(user.map(|user| user.username));
        }
        Ok(logins)
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        let path = format!("members/all?query={}", url_encoded(login));
        let members: Vec<wire::Member> = self.client().list(&path).await?;
        let is_them = |it: &&wire::Member| it.username.eq_ignore_ascii_case(login);
        Ok(members.iter().filter(is_them).any(wire::Member::may_push))
    }

    async fn write(&self, pull: &PullRequest, write: &Write) -> Result<()> {
        let notes = self.notes(pull);
        match write {
            Write::Check { check, .. } => self.set_check(&pull.head, check).await,
            Write::Comment(body) => notes.post(body).await,
            Write::Reply(thread, body) => notes.reply(thread, body).await,
            Write::LineComments(comments) => self.post_on_lines(pull, comments).await,
            Write::Edit(id, body) => notes.edit(id, body).await,
            Write::Resolve(id) => notes.set_resolved(id, true).await,
            Write::Reopen(id) => notes.set_resolved(id, false).await,
            Write::Delete(id) => notes.delete(id).await,
            Write::AddLabels(labels) => self.add_labels(pull.number, labels).await,
            Write::AddReviewers(logins) => self.add_reviewers(pull.number, logins).await,
        }
    }

    async fn try_right(&self, right: Right) -> Result<()> {
        let client = &self.client();
        // GitLab checks the parameters of these two first, so they must be valid.
        let (path, body) = match right {
            Right::SetChecks => (format!("statuses/{NO_COMMIT}"), json!({"state": "pending"})),
            Right::Comment => (
                format!("merge_requests/{NO_PULL}/notes"),
                json!({"body": "A test"}),
            ),
            Right::ManageWebhooks => return post_nonsense(client, "hooks").await,
        };
        unless_denied(client.post(&path, &body).await)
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
