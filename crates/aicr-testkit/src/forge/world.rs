//! What a fake forge holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::gitlab::pipelines::{Ci, Pipeline};
use super::request::{Refusal, require};
use super::{Shown, ShownCheck};

/// Signs in as `bot`.
pub const TOKEN: &str = "bot-token";
/// Signs in as `reader`, who may write nothing.
pub const READ_TOKEN: &str = "read-token";
/// The token of a job in GitHub Actions.
pub const ACTIONS_TOKEN: &str = "ghs_actions";
pub(super) const APP_TOKEN: &str = "ghs_1_app";
pub(super) const USERS: [&str; 5] = ["author", "bot", "owner", "visitor", "reader"];
pub(super) const LABELS: [&str; 2] = ["bug", "docs"];

#[derive(Default)]
pub struct Repository {
    pub git_dir: PathBuf,
    pub is_public: bool,
    pub pulls: BTreeMap<u64, Pull>,
    pub ci: Ci,
    pub(super) pipelines: Vec<Pipeline>,
    /// For each commit or pipeline, oldest first.
    pub(super) checks: BTreeMap<String, Vec<Check>>,
    /// Each as the request that made it.
    pub(super) hooks: BTreeMap<u64, Value>,
    pub(super) last_id: u64,
}

#[derive(Default)]
pub struct Pull {
    pub head: String,
    /// The tip of the target branch.
    pub base: String,
    pub merge_base: String,
    pub source: String,
    pub target: String,
    pub author: String,
    pub title: String,
    pub description: String,
    pub is_open: bool,
    /// In Unix milliseconds.
    pub merged_at: Option<i64>,
    pub is_draft: bool,
    /// The commit that merges it, while it is in a merge queue.
    pub queued_as: Option<String>,
    pub is_from_fork: bool,
    pub(super) comments: BTreeMap<u64, Shown>,
    pub(super) labels: Vec<String>,
    pub(super) reviewers: Vec<String>,
}

pub(super) struct Check {
    pub id: u64,
    pub name: String,
    /// In the forge's own words.
    pub state: String,
    pub summary: String,
    /// Only a GitHub check run has one.
    pub external_id: Option<String>,
}

impl Pull {
    pub fn merge(&mut self) {
        self.is_open = false;
        self.merged_at = Some(jiff::Timestamp::now().as_millisecond());
    }

    /// An open pull request by `author` from `source` into `main`, whose commits are yet to be set.
    pub fn new(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            target: "main".to_owned(),
            author: "author".to_owned(),
            title: "A change".to_owned(),
            is_open: true,
            ..Self::default()
        }
    }

    /// As someone with write access can, whoever wrote them.
    pub fn delete_comments_with(&mut self, text: &str) {
        self.comments.retain(|_, it| !it.body.contains(text));
    }

    pub(super) fn state(&self) -> &'static str {
        if self.is_open { "open" } else { "closed" }
    }

    /// The id of the repository that it comes from. The one that it is in has the id 1.
    pub(super) fn source_repository_id(&self) -> u64 {
        if self.is_from_fork { 2 } else { 1 }
    }
}

impl Check {
    /// The same in every dialect.
    pub fn shown(&self) -> ShownCheck {
        let (state, summary) = match (self.state.as_str(), self.summary.as_str()) {
            ("running", summary) => ("pending", summary),
            // Neither a check run nor a job on GitLab has a state for an error.
            ("failure", summary) if self.external_id.as_deref() == Some("error") => {
                ("error", summary)
            }
            ("failed", summary) => match summary.strip_prefix("Error: ") {
                Some(cause) => ("error", cause),
                None => ("failure", summary),
            },
            other => other,
        };
        ShownCheck {
            state: state.to_owned(),
            summary: summary.to_owned(),
        }
    }
}

impl Repository {
    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn pull(&self, number: &str) -> Result<&Pull, Refusal> {
        let pull = self.pulls.get(&id_in_path(number)?);
        pull.ok_or_else(Refusal::not_found)
    }

    pub(super) fn pull_mut(&mut self, number: &str) -> Result<&mut Pull, Refusal> {
        let pull = self.pulls.get_mut(&id_in_path(number)?);
        pull.ok_or_else(Refusal::not_found)
    }

    pub(super) fn open_pulls(&self) -> impl Iterator<Item = (&u64, &Pull)> {
        self.pulls.iter().filter(|(_, pull)| pull.is_open)
    }

    /// The latest merge first, and then those that were closed unmerged.
    pub(super) fn closed_pulls(&self) -> impl Iterator<Item = (&u64, &Pull)> {
        let mut closed: Vec<_> = self.pulls.iter().filter(|(_, it)| !it.is_open).collect();
        closed.sort_by_key(|(_, pull)| std::cmp::Reverse(pull.merged_at));
        closed.into_iter()
    }

    /// The latest of each name, whatever its case.
    pub(super) fn latest_checks(&self, commit: &str) -> impl Iterator<Item = &Check> {
        let mut latest = BTreeMap::new();
        for check in self.checks.get(commit).into_iter().flatten() {
            latest.insert(check.name.to_lowercase(), check);
        }
        latest.into_values()
    }

    pub(super) fn add_check(&mut self, commit: &str, check: Check) {
        let checks = self.checks.entry(commit.to_owned()).or_default();
        checks.push(check);
    }

    /// Gives its id.
    pub(super) fn add_comment(&mut self, number: &str, mut comment: Shown) -> Result<u64, Refusal> {
        comment.created = jiff::Timestamp::now().as_millisecond();
        let id = self.next_id();
        self.pull_mut(number)?.comments.insert(id, comment);
        Ok(id)
    }

    /// Gives its id. A reply cannot have replies.
    pub(super) fn add_reply(
        &mut self,
        number: &str,
        parent: u64,
        author: &str,
        body: &str,
    ) -> Result<u64, Refusal> {
        let first = self.pull(number)?.comments.get(&parent);
        let first = first.filter(|comment| comment.parent.is_none());
        let reply = first
            .ok_or_else(Refusal::not_found)?
            .reply(parent, author, body);
        self.add_comment(number, reply)
    }

    /// Refuses unless `login` wrote it.
    pub(super) fn own_comment(&mut self, id: u64, login: &str) -> Result<&mut Shown, Refusal> {
        let mut pulls = self.pulls.values_mut();
        let comment = pulls.find_map(|pull| pull.comments.get_mut(&id));
        let comment = comment.ok_or_else(Refusal::not_found)?;
        require(comment.author == login, 403, "not your comment")?;
        Ok(comment)
    }

    pub(super) fn remove_comment(&mut self, id: u64) {
        for pull in self.pulls.values_mut() {
            pull.comments.remove(&id);
        }
    }

    pub fn remove_hooks(&mut self) {
        self.hooks.clear();
    }

    /// Gives its id.
    pub(super) fn add_hook(&mut self, hook: &Value) -> u64 {
        let id = self.next_id();
        self.hooks.insert(id, hook.clone());
        id
    }
}

pub(super) fn id_in_path(segment: &str) -> Result<u64, Refusal> {
    segment.parse().map_err(|_| Refusal::not_found())
}

pub(super) fn user_id(login: &str) -> usize {
    match USERS.iter().position(|user| *user == login) {
        Some(index) => index + 1,
        None => 99,
    }
}

pub(super) fn email(login: &str) -> String {
    format!("{login}@example.com")
}

pub(super) fn add_once(list: &mut Vec<String>, item: &str) {
    list.retain(|other| other != item);
    list.push(item.to_owned());
}
