//! Forges to publish on: strict fakes of GitHub, GitLab and Harness Code, and a driver for a real Gitea.

mod app_key;
mod deliveries;
mod fake;
mod fetch;
mod git;
mod gitea;
mod github;
mod gitlab;
mod harness;
mod request;
mod scene;
mod server;
mod state;
mod view;
mod world;

pub use fake::FakeForge;
pub use gitea::{GITEA_PASSWORD, GITEA_USERS, GiteaScene};
pub use gitlab::pipelines::{Ci, Trigger};
pub use request::Logged;
pub use scene::FakeScene;
pub use state::{Dialect, Fault, Hook};
pub use view::{Shown, ShownCheck, View};
pub use world::{ACTIONS_TOKEN, Pull, READ_TOKEN, Repository, TOKEN};

use crate::TestRepo;

/// A repository on some forge, as its people use it. Pull request 1 is from `topic` into `main`.
///
/// `author` opens it, `bot` is the reviewer's account, `owner` may write, and `visitor` may not.
/// The repository has the labels `bug` and `docs`.
pub trait Scene: Sync {
    /// The author's clone, on `main` with no commit.
    fn local(&self) -> &TestRepo;
    fn identity(&self) -> Identity;
    fn pull_url(&self) -> String;
    /// The variables that let `aicr` sign in as `bot`.
    fn variables(&self) -> Vec<(&'static str, String)>;
    fn open(&self);
    /// Pushes `main` and `topic`, by force.
    fn push(&self);
    fn set_open(&self, is_open: bool);
    fn comment_as(&self, login: &str, body: &str);
    /// In the thread at a place such as `a.py:3`.
    fn reply_as(&self, login: &str, place: &str, body: &str);
    /// Gives the comment in the conversation that says `old` another body.
    fn edit_comment(&self, old: &str, body: &str);
    fn set_draft(&self, is_draft: bool);
    fn merge(&self);
    /// The pull request as read back, with the checks of `commit`.
    fn view(&self, commit: &str) -> View;
}

/// A scene's repository, in the words that onboarding takes.
pub struct Identity {
    /// The kind of forge, such as `github`.
    pub kind: &'static str,
    /// The forge's address.
    pub url: String,
    pub repository: String,
}
