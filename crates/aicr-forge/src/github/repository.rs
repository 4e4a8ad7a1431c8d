//! One repository on GitHub.

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::host::{Auth, Host};
use super::signer::Scope;
use super::{check_runs, webhook};
use crate::api::{Client, basic_authorization, url_encoded, without_nulls};
use crate::github_like::{self, wire};
use crate::{
    CommentId, Forge, Kind, Label, LineComment, PostedCheck, PostedComment, PullRequest, Remote,
    Result, Write,
};

/// GitHub's secondary rate limit.
const WRITES_A_MINUTE: usize = 80;

/// Comments on lines are numbered apart from the conversation's, so their ids start with this.
const LINE_ID_PREFIX: &str = "r";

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

    async fn list_comments(&self, path: &str, id_prefix: &str) -> Result<Vec<PostedComment>> {
        let comments: Vec<wire::Comment> = self.client().await?.list(path).await?;
        Ok(comments
            .into_iter()
            .map(|comment| comment.into_posted(id_prefix))
            .collect())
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

    async fn comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Vec<PostedComment>> {
        let mut comments = vec![];
        if pull.may_have_comments.in_conversation {
            let path = format!("issues/{}/comments", pull.number);
            comments.extend(self.list_comments(&path, "").await?);
        }
        if with_lines && pull.may_have_comments.on_lines {
            let path = format!("pulls/{}/comments", pull.number);
            comments.extend(self.list_comments(&path, LINE_ID_PREFIX).await?);
        }
        Ok(comments)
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
            Write::LineComments(comments) => {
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
                let names = labels.iter().map(|label| json!(label.name)).collect();
                github_like::add_labels(client, pull.number, names).await
            }
            Write::AddReviewers(logins) => {
                github_like::request_reviews(client, pull.number, logins).await
            }
        }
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

fn comment_path(id: &CommentId) -> String {
    match id.0.strip_prefix(LINE_ID_PREFIX) {
        Some(number) => format!("pulls/comments/{}", url_encoded(number)),
        None => format!("issues/comments/{}", url_encoded(&id.0)),
    }
}

fn line_comment_json(comment: &LineComment) -> Value {
    let side = if comment.is_on_removed {
        "LEFT"
    } else {
        "RIGHT"
    };
    // GitHub refuses a range of one line.
    let is_range = comment.lines.start() < comment.lines.end();
    without_nulls(json!({
        "path": comment.path,
        "body": comment.body,
        "line": comment.lines.end(),
        "side": side,
        "start_line": is_range.then_some(comment.lines.start()),
        "start_side": is_range.then_some(side),
    }))
}
