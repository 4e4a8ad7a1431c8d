//! What the queries for lists have in common.

use crate::column::Arg;
use crate::settings::ScopeKind;

/// Past these, the rest of a search counts as one word.
const MAX_WORDS: usize = 10;

/// Some rows of a list.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub skip: i64,
    pub take: i64,
}

/// The keys beneath a space lie strictly between these two.
pub(crate) struct Beneath {
    pub low: String,
    pub high: String,
}

impl Beneath {
    pub fn space(space: &str) -> Self {
        // `0` is the character after `/`.
        Self {
            low: format!("{space}/"),
            high: format!("{space}0"),
        }
    }
}

/// A space or a repository, by its path in lower case.
#[derive(Debug, Clone)]
pub struct ScopeKey {
    pub kind: ScopeKind,
    pub path: String,
}

impl ScopeKey {
    /// As a column holds it.
    pub(crate) fn text(&self) -> String {
        format!("{} {}", self.kind.as_str(), self.path)
    }
}

/// A `WHERE` clause that grows, with the values of its whole statement.
pub(crate) struct Conditions {
    pub sql: String,
    pub args: Vec<Arg>,
}

impl Conditions {
    /// `args` are those of the statement's other parts.
    pub fn after(args: Vec<Arg>) -> Self {
        let sql = String::new();
        Self { sql, args }
    }

    /// Gives the placeholder that stands for `value`.
    pub fn bind(&mut self, value: impl Into<Arg>) -> String {
        self.args.push(value.into());
        format!("${}", self.args.len())
    }

    /// `condition` has a `?` for the value. With no value, nothing is required.
    pub fn require(&mut self, condition: &str, value: Option<impl Into<Arg>>) {
        if let Some(value) = value {
            let place = self.bind(value);
            self.sql += &format!(" AND {}", condition.replace('?', &place));
        }
    }

    /// A condition that holds if `column` is `space`, or a space beneath it.
    pub fn is_within(&mut self, column: &str, space: &str) -> String {
        let Beneath { low, high } = Beneath::space(space);
        let [space, low, high] = [space, &low, &high].map(|it| self.bind(it));
        format!("({column} = {space} OR ({column} > {low} AND {column} < {high}))")
    }

    /// Requires the SQL expression `text` to hold each of `words`. SQLite ignores the case of ASCII
    /// letters alone.
    pub fn require_words(&mut self, text: &str, words: Option<&str>) {
        let condition = format!("LOWER({text}) LIKE LOWER(?) ESCAPE '!'");
        for word in words.unwrap_or_default().splitn(MAX_WORDS, ' ') {
            let pattern = format!("%{}%", escaped(word));
            self.require(&condition, Some(pattern).filter(|_| !word.is_empty()));
        }
    }

    /// Requires the column `repo_key` to be that repository, or one beneath that space.
    pub fn require_within(&mut self, scope: &ScopeKey) {
        if scope.kind == ScopeKind::Repo {
            return self.require("repo_key = ?", Some(&scope.path));
        }
        let Beneath { low, high } = Beneath::space(&scope.path);
        self.require("repo_key > ?", Some(low));
        self.require("repo_key < ?", Some(high));
    }
}

/// The first segment of a path.
pub(crate) fn account_of(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

/// A `LIKE` pattern, with `!` as its escape, for any text that holds `part`.
pub(crate) fn containing(part: &str) -> String {
    format!("%{}%", escaped(&part.to_lowercase()))
}

/// For a `LIKE` pattern with `!` as its escape.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_")
}
