//! One repository on GitHub.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde_json::json;

use super::host::{Auth, Host};
use super::signer::Scope;
use super::{check_runs, comments, webhook};
use crate::api::{Client, basic_authorization};
use crate::github_like;
use crate::rights::{Right, post_nonsense};
use crate::{
    Comments, Forge, Kind, Label, Merged, PostedCheck, PostedComment, PullRequest, Remote, Result,
    Write,
};

/// GitHub's secondary rate limit.
const WRITES_A_MINUTE: usize = 80;

pub(super) struct Repository {
    host: Arc<Host>,
    owner: String,
    name: String,
    route: String,
}

impl Repository {
    pub fn new(host: Arc<Host>, full_name: &str) -> Option<Self> {
        let (owner, name) = full_name.split_once('/')?;
        Some(Self {
            host,
            owner: owner.to_owned(),
            name: name.to_owned(),
            route: github_like::repository_route(full_name)?,
        })
    }

    async fn token(&self) -> Result<String> {
        let scope = Scope::Repository {
            owner: &self.owner,
            name: &self.name,
        };
        self.host.token(scope).await
    }

    async fn client(&self) -> Result<Client<'_>> {
        let token = self.token().await?;
        Ok(self.host.api.client(&token).under(&self.route))
    }
}

#[async_trait]
impl Forge for Repository {
    fn kind(&self) -> Kind {
        Kind::GitHub
    }

    async fn own_login(&self) -> Result<String> {
        self.host.own_login().await
    }

    async fn remote(&self) -> Result<Remote> {
        Ok(Remote {
            url: format!("{}/{}/{}.git", self.host.web, self.owner, self.name),
            authorization: basic_authorization("x-access-token", &self.token().await?),
        })
    }

    async fn pull(&self, number: u64) -> Result<PullRequest> {
        github_like::pull(&self.client().await?, number).await
    }

    async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        github_like::open_pulls(&self.client().await?).await
    }

    async fn merged_since(&self, time: i64) -> Result<Vec<Merged>> {
        let order = "sort=updated&direction=desc";
        github_like::merged_since(&self.client().await?, order, time).await
    }

    async fn labels(&self, _: &PullRequest) -> Result<Vec<Label>> {
        github_like::labels(&self.client().await?).await
    }

    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>> {
        let client = self.client().await?;
        match &self.host.auth {
            Auth::Token(_) => github_like::statuses(&client, commit).await,
            Auth::App(signer) => check_runs::read(&client, signer.app_id, commit).await,
        }
    }

    async fn comments(&self, pull: &PullRequest, needed: Comments) -> Result<Vec<PostedComment>> {
        comments::list(&self.client().await?, pull, needed).await
    }

    /// GitHub knows a commit's author, and one query asks for all of them.
    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>> {
        let mut fields = String::new();
        for (index, person) in people.iter().enumerate() {
            if let Some(commit) = &person.commit {
                let author = "{ ... on Commit { author { user { login } } } }";
                fields += &format!("c{index}: object(oid: \"{commit}\") {author} ");
            }
        }
        let Self { owner, name, .. } = self;
        let query =
            format!("{{ repository(owner: \"{owner}\", name: \"{name}\") {{ id {fields}}} }}");
        let reply = self.host.api.graphql(&self.token().await?, &query).await?;

        let login = |index| {
            let login = reply.pointer(&format!("/data/repository/c{index}/author/user/login"))?;
            login.as_str().map(str::to_owned)
        };
        Ok((0..people.len()).map(login).collect())
    }

    async fn can_write(&self, login: &str) -> Result<bool> {
        github_like::can_write(&self.client().await?, login).await
    }

    fn writes_left(&self) -> Option<usize> {
        Some(self.host.api.rest.requests_left().min(WRITES_A_MINUTE))
    }

    async fn write(&self, pull: &PullRequest, write: &Write) -> Result<()> {
        let client = &self.client().await?;
        match write {
            Write::Check { check, replaces } => match self.host.auth {
                Auth::Token(_) => github_like::set_status(client, &pull.head, check).await,
                Auth::App(_) => {
                    check_runs::write(client, &pull.head, check, replaces.as_ref()).await
                }
            },
            Write::Comment(body) => github_like::post_comment(client, pull.number, body).await,
            Write::Reply(thread, body) => comments::reply(client, pull.number, thread, body).await,
            Write::LineComments(new) => {
                let heading = github_like::review_heading(pull, new.len());
                let new = new.iter().map(comments::line_comment_json).collect();
                github_like::post_review(client, pull, &heading, new).await
            }
            Write::Edit(id, body) => {
                client
                    .patch(&comments::path(id), &json!({"body": body}))
                    .await
            }
            Write::Delete(id) => client.delete(&comments::path(id)).await,
            // None of its comments awaits resolution.
            Write::Resolve(_) | Write::Reopen(_) => Ok(()),
            Write::AddLabels(labels) => {
                let names = labels.iter().map(|label| json!(label.name)).collect();
                github_like::add_labels(client, pull.number, names).await
            }
            Write::AddReviewers(logins) => {
                github_like::request_reviews(client, pull.number, logins).await
            }
        }
    }

    async fn try_right(&self, right: Right) -> Result<()> {
        let client = &self.client().await?;
        match (right, &self.host.auth) {
            (Right::SetChecks, Auth::App(_)) => post_nonsense(client, "check-runs").await,
            (Right::ManageWebhooks, Auth::App(_)) => Ok(()),
            _ => github_like::try_right(client, right).await,
        }
    }

    async fn has_webhook(&self, url: &str) -> Result<bool> {
        if matches!(self.host.auth, Auth::App(_)) {
            return Ok(true);
        }
        let hooks = github_like::webhook::calling(&self.client().await?, url).await?;
        Ok(!hooks.is_empty())
    }

    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()> {
        // An App has one webhook for all its repositories.
        if matches!(self.host.auth, Auth::App(_)) {
            return Ok(());
        }
        let client = self.client().await?;
        github_like::webhook::remove(&client, url).await?;
        if let Some(secret) = secret {
            webhook::add(&client, url, secret).await?;
        }
        Ok(())
    }
}
