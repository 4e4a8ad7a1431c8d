//! Forges to publish on: strict fakes of GitHub and Harness Code, and a driver for a real Gitea.

mod fake;
mod git_http;
mod gitea;
mod github;
mod harness;
mod scene;
mod world;

use std::collections::BTreeMap;

pub use fake::{Dialect, FakeForge, Fault, Logged};
pub use gitea::{GITEA_PASSWORD, GITEA_USERS, GiteaScene};
pub use scene::FakeScene;
pub use world::{ACTIONS_TOKEN, READ_TOKEN, TOKEN};

use crate::TestRepo;

/// A repository on some forge, as its people use it. Pull request 1 is from `topic` into `main`.
///
/// `author` opens it, `bot` is the reviewer's account, `owner` may write, and `visitor` may not.
/// The repository has the labels `bug` and `docs`.
pub trait Scene: Sync {
    /// The author's clone, on `main` with no commit.
    fn local(&self) -> &TestRepo;
    /// What onboarding calls the kind of forge, its address and the repository.
    fn identity(&self) -> (&'static str, String, String);
    fn pull_url(&self) -> String;
    /// The variables that let `aicr` sign in as `bot`.
    fn variables(&self) -> Vec<(&'static str, String)>;
    fn open(&self);
    /// Pushes `main` and `topic`, by force.
    fn push(&self);
    fn set_open(&self, is_open: bool);
    fn comment_as(&self, login: &str, body: &str);
    /// The pull request as read back, with the checks of `commit`.
    fn view(&self, commit: &str) -> View;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct View {
    /// By name, the state (`pending`, `success`, `failure` or `error`) and the summary.
    pub checks: BTreeMap<String, (String, String)>,
    pub comments: Vec<Shown>,
    pub labels: Vec<String>,
    pub reviewers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown {
    pub author: String,
    pub body: String,
    /// `path:line` for a line comment, with a minus on a removed line.
    pub place: Option<String>,
    /// Whether a rule that asks for resolved threads waits for it.
    pub is_unresolved: bool,
}

impl View {
    pub fn states(&self) -> Vec<&str> {
        self.checks
            .values()
            .map(|(state, _)| state.as_str())
            .collect()
    }

    /// The reviewer's comments with this kind of marker.
    pub fn marked(&self, kind: &str) -> Vec<&Shown> {
        let is_marked = |comment: &&Shown| {
            comment.author.contains("bot") && comment.body.contains(&format!("<!-- aicr:{kind}"))
        };
        self.comments.iter().filter(is_marked).collect()
    }

    pub fn places(&self, kind: &str) -> Vec<&str> {
        let mut places: Vec<&str> = self
            .marked(kind)
            .iter()
            .filter_map(|comment| comment.place.as_deref())
            .collect();
        places.sort_unstable();
        places
    }
}
