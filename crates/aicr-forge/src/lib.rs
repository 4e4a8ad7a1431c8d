//! Pull requests on GitHub, Harness Code and Gitea.
//!
//! One pure function compares what a pull request should show with what it shows, and a [`Forge`]
//! only reads and writes. No method and no [`Write`] can merge, approve, request changes or push.

mod address;
mod api;
mod error;
mod gitea;
mod github;
mod harness;
mod plan;
mod publisher;
mod types;
pub mod webhook;
mod write;

use std::sync::Arc;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;
use url::Url;

pub use address::PullAddress;
pub use aicr_render::Forge as Kind;
pub use error::ForgeError;
pub use github::{App, AppCredentials};
pub use plan::{Results, commentable};
pub use publisher::{Published, Publisher};
pub use types::*;
pub use write::{LineComment, Write};

type Result<T> = std::result::Result<T, ForgeError>;

/// One repository on a forge.
#[async_trait]
pub trait Forge: Send + Sync {
    fn kind(&self) -> Kind;
    /// The login that our comments appear under.
    async fn own_login(&self) -> Result<String>;
    async fn remote(&self) -> Result<Remote>;
    async fn pull(&self, number: u64) -> Result<PullRequest>;
    async fn open_pulls(&self) -> Result<Vec<PullRequest>>;
    /// The labels that could be put on `pull`.
    async fn labels(&self, pull: &PullRequest) -> Result<Vec<Label>>;
    /// The latest check of each name.
    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>>;
    /// Everyone's comments, oldest first; those on lines only if `with_lines`.
    async fn comments(&self, pull: &PullRequest, with_lines: bool) -> Result<Vec<PostedComment>>;
    /// The account of each of these people, where they have one.
    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>>;
    async fn can_write(&self, login: &str) -> Result<bool>;
    /// How many more writes the forge would take soon, if it limits them.
    fn writes_left(&self) -> Option<usize> {
        None
    }
    async fn write(&self, pull: &PullRequest, write: &Write, link: Option<&str>) -> Result<()>;
    /// Makes the one webhook that calls `url`, signed with `secret`; with no secret, removes it.
    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()>;
}

/// Not `Debug`, since it is secret.
#[derive(Clone)]
pub enum Credentials {
    Token(String),
    App(AppCredentials),
}

/// A forge, and how we sign in to it. Credentials go to its host and to no other.
pub struct Host(Inner);

enum Inner {
    GitHub(Arc<github::Host>),
    Gitea(Arc<gitea::Host>),
    Harness(Arc<harness::Host>),
}

impl Host {
    /// `url` is the address of the forge's web pages, such as `https://github.com`.
    pub fn new(kind: Kind, url: &Url, credentials: Credentials) -> Result<Self> {
        Ok(Self(match (kind, credentials) {
            (Kind::GitHub, credentials) => {
                Inner::GitHub(Arc::new(github::Host::new(url, credentials)?))
            }
            (Kind::Gitea, Credentials::Token(token)) => {
                Inner::Gitea(Arc::new(gitea::Host::new(url, token)?))
            }
            (Kind::HarnessCode, Credentials::Token(token)) => {
                Inner::Harness(Arc::new(harness::Host::new(url, token)?))
            }
            (_, Credentials::App(_)) => {
                return Err(ForgeError::Setup("only GitHub has apps".into()));
            }
        }))
    }

    /// `name` is `owner/repo`, or on Harness Code the repository's full path.
    pub fn repository(&self, name: &str) -> Result<Box<dyn Forge>> {
        let segments = segments(name)?;
        Ok(match (&self.0, segments.len()) {
            (Inner::GitHub(host), 2) => Box::new(github::GitHub::new(host.clone(), name)),
            (Inner::Gitea(host), 2) => Box::new(gitea::Gitea::new(host.clone(), name)),
            (Inner::Harness(host), 2..) => Box::new(harness::Harness::new(host.clone(), name)),
            _ => return Err(ForgeError::Setup(format!("`{name}` is not `owner/repo`"))),
        })
    }

    /// The names of an organisation's repositories that are not archived.
    pub async fn repositories_of(&self, owner: &str) -> Result<Vec<String>> {
        segments(owner)?;
        match &self.0 {
            Inner::GitHub(host) => host.repositories_of(owner).await,
            Inner::Gitea(host) => host.repositories_of(owner).await,
            Inner::Harness(host) => host.repositories_of(owner).await,
        }
    }
}

/// Names go into URLs, so they hold nothing that could lead to another route.
fn segments(name: &str) -> Result<Vec<&str>> {
    let is_plain = |segment: &&str| {
        !matches!(*segment, "" | "." | "..")
            && segment
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte))
    };
    let segments: Vec<&str> = name.split('/').collect();
    if segments.iter().all(is_plain) && !name.to_ascii_lowercase().ends_with(".git") {
        return Ok(segments);
    }
    Err(ForgeError::Setup(format!(
        "{name:?} is not the name of a repository or owner"
    )))
}
