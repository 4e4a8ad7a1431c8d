//! What a fake forge holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::Shown;

pub const TOKEN: &str = "bot-token";
pub const READ_TOKEN: &str = "read-token";
pub const ACTIONS_TOKEN: &str = "ghs_actions";
pub(super) const APP_TOKEN: &str = "ghs_1_app";
pub(super) const USERS: [&str; 5] = ["author", "bot", "owner", "visitor", "reader"];
pub(super) const LABELS: [&str; 2] = ["bug", "docs"];

/// A status and its JSON; a refusal is a status and its message.
pub(super) type Answer = Result<(u16, Value), Refusal>;
pub(super) type Refusal = (u16, String);

pub(super) struct Request<'a> {
    pub method: &'a str,
    pub query: BTreeMap<String, String>,
    pub body: Value,
    pub token: &'a str,
}

#[derive(Default)]
pub struct Repository {
    pub git_dir: PathBuf,
    pub is_public: bool,
    pub pulls: BTreeMap<u64, Pull>,
    /// For each commit, oldest first.
    pub(super) checks: BTreeMap<String, Vec<Check>>,
    pub(super) hooks: BTreeMap<u64, Value>,
    pub(super) last_id: u64,
}

#[derive(Default)]
pub struct Pull {
    pub head: String,
    pub base: String,
    pub merge_base: String,
    pub source: String,
    pub target: String,
    pub author: String,
    pub title: String,
    pub is_open: bool,
    pub is_from_fork: bool,
    pub(super) comments: BTreeMap<u64, Shown>,
    pub(super) labels: Vec<String>,
    pub(super) reviewers: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Check {
    pub id: u64,
    pub name: String,
    pub state: String,
    pub summary: String,
    pub external_id: Value,
}

impl Repository {
    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn pull(&mut self, number: &str) -> Result<&mut Pull, Refusal> {
        number
            .parse()
            .ok()
            .and_then(|number| self.pulls.get_mut(&number))
            .ok_or_else(not_found)
    }

    pub(super) fn latest_checks(&self, commit: &str) -> Vec<Check> {
        let all = self.checks.get(commit).into_iter().flatten();
        all.map(|check| (check.name.to_lowercase(), check.clone()))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    pub(super) fn add_check(
        &mut self,
        commit: &str,
        name: &Value,
        state: &str,
        summary: &Value,
        external_id: &Value,
    ) -> Answer {
        let (id, name, summary) = (
            self.next_id(),
            text(name).to_owned(),
            text(summary).to_owned(),
        );
        self.checks
            .entry(commit.to_owned())
            .or_default()
            .push(Check {
                id,
                name,
                state: state.to_owned(),
                summary,
                external_id: external_id.clone(),
            });
        Ok((201, json!({"id": id})))
    }

    pub(super) fn add_comment(&mut self, number: &str, comment: Shown) -> Answer {
        let id = self.next_id();
        self.pull(number)?.comments.insert(id, comment);
        Ok((201, json!({"id": id})))
    }

    /// The comments of the pull request that has this one, which must be `login`'s own.
    pub(super) fn own_comment(
        &mut self,
        id: &str,
        login: &str,
    ) -> Result<(&mut BTreeMap<u64, Shown>, u64), Refusal> {
        let id = id.parse().map_err(|_| not_found())?;
        let comments = self
            .pulls
            .values_mut()
            .map(|pull| &mut pull.comments)
            .find(|all| all.contains_key(&id))
            .ok_or_else(not_found)?;
        require(comments[&id].author == login, 403, "not your comment")?;
        Ok((comments, id))
    }

    pub(super) fn git(&self, args: &[&str]) -> String {
        let output = crate::hermetic("git", &self.git_dir)
            .arg("-C")
            .arg(&self.git_dir)
            .args(args)
            .output()
            .unwrap();
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// The lines of each hunk that git shows for `path`, on one side.
    pub(super) fn hunks(
        &self,
        from: &str,
        to: &str,
        path: &str,
        is_old: bool,
    ) -> Vec<std::ops::Range<u64>> {
        let range = |header: &str| {
            let range = header
                .split(' ')
                .nth(usize::from(!is_old))?
                .trim_start_matches('+');
            let (start, length) = range.split_once(',').unwrap_or((range, "1"));
            Some(start.parse().ok()?..start.parse::<u64>().ok()? + length.parse::<u64>().ok()?)
        };
        self.git(&["diff", "-U3", from, to, "--", path])
            .lines()
            .filter_map(|line| range(line.strip_prefix("@@ -")?))
            .collect()
    }
}

impl Request<'_> {
    pub fn page(&self, items: impl IntoIterator<Item = Value>, size_name: &str) -> Value {
        let number = |name: &str, usual| {
            self.query
                .get(name)
                .map_or(usual, |text| text.parse::<usize>().unwrap())
        };
        let size = number(size_name, 30).min(100);
        items
            .into_iter()
            .skip((number("page", 1) - 1) * size)
            .take(size)
            .collect()
    }

    pub fn only_keys(&self, keys: &str, status: u16) -> Result<(), Refusal> {
        let unknown = self
            .body
            .as_object()
            .into_iter()
            .flatten()
            .find(|(key, _)| !keys.split(' ').any(|known| known == *key));
        require(
            unknown.is_none(),
            status,
            &format!("unknown key {unknown:?}"),
        )
    }
}

pub(super) fn user_id(login: &str) -> usize {
    USERS
        .iter()
        .position(|user| *user == login)
        .map_or(99, |index| index + 1)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn require(holds: bool, status: u16, message: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        Err((status, message.to_owned()))
    }
}

pub(super) fn not_found() -> Refusal {
    (404, "Not Found".to_owned())
}

pub(super) fn add_once(list: &mut Vec<String>, item: &str) {
    list.retain(|other| other != item);
    list.push(item.to_owned());
}
