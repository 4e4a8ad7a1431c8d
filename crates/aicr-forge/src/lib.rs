//! Pull requests on GitHub, GitLab, Harness Code and Gitea.
//!
//! [`aicr_render::plan`] compares what a pull request should show with what it shows, and a
//! [`Forge`] only reads and writes.
//! No method and no [`Write`] can merge, approve, request changes or push.
//!
//! All that is particular to a forge is in its module. To add one, write its module and give it a
//! line in the list of [`Kind`]s.

mod address;
mod api;
mod error;
mod gitea;
mod github;
mod github_like;
mod gitlab;
mod harness;
mod host;
mod kind;
mod publisher;
mod rights;
mod types;
pub mod webhook;

use aicr_results::{CommitSha, Reviewer};
use async_trait::async_trait;

pub use address::PullAddress;
pub use aicr_render::plan::{
    CommentId, Label, LineComment, PostedCheck, PostedCommand, PostedComment, Thread, Write,
};
pub use error::ForgeError;
pub use github::{App, AppCredentials};
pub use host::{Credentials, Host};
pub use kind::{Kind, UnknownKind};
pub use publisher::{Checks, Publisher};
pub use rights::Right;
pub use types::{Comments, Merged, PullRequest, Remote, State};

type Result<T> = std::result::Result<T, ForgeError>;

/// One repository on a forge.
#[async_trait]
pub trait Forge: Send + Sync {
    fn kind(&self) -> Kind;
    /// The login that our comments appear under.
    async fn own_login(&self) -> Result<String>;
    async fn remote(&self) -> Result<Remote>;
    async fn pull(&self, number: u64) -> Result<PullRequest>;
    /// One that has lost its head, as when its branch was deleted, is left out. Any other that
    /// cannot be read is an error.
    async fn open_pulls(&self) -> Result<Vec<PullRequest>>;
    /// Sets the `pipeline_id` of those from [`Forge::open_pulls`] that have lately had a pipeline.
    async fn add_pipelines(&self, _pulls: &mut [PullRequest]) -> Result<()> {
        Ok(())
    }
    /// Those that were merged at `time` or later, in Unix milliseconds.
    async fn merged_since(&self, time: i64) -> Result<Vec<Merged>>;
    /// The pull request that a merge-queue commit merges, if the forge tells.
    async fn merged_by(&self, commit: &PullRequest) -> Result<Option<PullRequest>> {
        match commit.number {
            0 => Ok(None),
            number => self.pull(number).await.map(Some),
        }
    }
    /// The labels that could be put on `pull`.
    async fn labels(&self, pull: &PullRequest) -> Result<Vec<Label>>;
    /// The latest check of each name.
    async fn checks(&self, commit: &CommitSha) -> Result<Vec<PostedCheck>>;
    /// False if checks for `commit` would be dropped, as where it has no pipeline to hold them.
    async fn has_place_for_checks(&self, _commit: &CommitSha) -> Result<bool> {
        Ok(true)
    }
    /// At least the comments that are `needed`, oldest first.
    async fn comments(&self, pull: &PullRequest, needed: Comments) -> Result<Vec<PostedComment>>;
    /// The account of each of these people, where they have one.
    async fn logins(&self, people: &[Reviewer]) -> Result<Vec<Option<String>>>;
    async fn can_write(&self, login: &str) -> Result<bool>;
    /// How many more writes the forge would take soon, if it limits them.
    fn writes_left(&self) -> Option<usize> {
        None
    }
    async fn write(&self, pull: &PullRequest, write: &Write) -> Result<()>;
    /// Fails if the token lacks `right`. It changes nothing.
    async fn try_right(&self, right: Right) -> Result<()>;
    /// Whether a webhook calls `url`.
    async fn has_webhook(&self, url: &str) -> Result<bool>;
    /// Makes the one webhook that calls `url`, signed with `secret`; with no secret, removes it.
    async fn set_webhook(&self, url: &str, secret: Option<&str>) -> Result<()>;
}
