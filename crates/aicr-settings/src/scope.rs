//! Spaces, repositories and their ancestry.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// One space or one repository. Space `a/b` and repository `a/b` are different scopes.
///
/// In JSON it is the one key that applies: `{"space_path": …}` or `{"repo_path": …}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(
    feature = "schemars",
    schemars(description = "One space or one repository.")
)]
pub enum Scope {
    /// An account, org or project.
    #[serde(rename = "space_path")]
    Space(SpacePath),
    /// A repository.
    #[serde(rename = "repo_path")]
    Repo(RepoPath),
}

impl Scope {
    /// The path as it was spelt.
    pub fn path(&self) -> &str {
        match self {
            Self::Space(space) => space.as_str(),
            Self::Repo(repo) => repo.as_str(),
        }
    }

    /// The JSON key and query parameter that names such a scope.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Space(_) => "space_path",
            Self::Repo(_) => "repo_path",
        }
    }

    /// The spaces above this scope, from the account down.
    pub fn ancestors(&self) -> impl DoubleEndedIterator<Item = SpacePath> {
        let path = self.path();
        path.match_indices('/').map(|(slash, _)| {
            let (above, _) = path.split_at(slash);
            SpacePath(Path(above.to_owned()))
        })
    }

    /// The space whose grants govern this scope: a space itself, or a repository's parent.
    pub fn space(&self) -> SpacePath {
        match self {
            Self::Space(space) => space.clone(),
            Self::Repo(repo) => repo.parent(),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Space(space) => write!(f, "space `{space}`"),
            Self::Repo(repo) => write!(f, "repository `{repo}`"),
        }
    }
}

/// `account`, `account/org` or `account/org/project`. Compares without regard to ASCII case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SpacePath(Path);

impl SpacePath {
    /// Whether `scope` is this space or lies beneath it.
    pub fn contains(&self, scope: &Scope) -> bool {
        scope.space() == *self || scope.ancestors().any(|space| space == *self)
    }

    /// The account that this space belongs to.
    pub fn account(&self) -> SpacePath {
        match self.as_str().split_once('/') {
            Some((account, _)) => Self(Path(account.to_owned())),
            None => self.clone(),
        }
    }
}

impl FromStr for SpacePath {
    type Err = InvalidPath;

    fn from_str(text: &str) -> Result<Self, InvalidPath> {
        let path = Path::parse(text)?;
        match path.depth() {
            1..=3 => Ok(Self(path)),
            _ => Err(InvalidPath::SpaceDepth(path.0)),
        }
    }
}

/// A space path plus a name. Compares without regard to ASCII case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoPath(Path);

impl RepoPath {
    /// The space that holds this repository.
    pub fn parent(&self) -> SpacePath {
        // A repository path has at least two segments.
        let (space, _name) = self.as_str().rsplit_once('/').unwrap_or_default();
        SpacePath(Path(space.to_owned()))
    }
}

impl FromStr for RepoPath {
    type Err = InvalidPath;

    fn from_str(text: &str) -> Result<Self, InvalidPath> {
        let path = Path::parse(text)?;
        match path.depth() {
            2..=4 => Ok(Self(path)),
            _ => Err(InvalidPath::RepoDepth(path.0)),
        }
    }
}

macro_rules! path_conversions {
    ($path:ident, $variant:ident) => {
        impl $path {
            /// The path as it was spelt.
            pub fn as_str(&self) -> &str {
                &self.0.0
            }
        }

        impl TryFrom<String> for $path {
            type Error = InvalidPath;

            fn try_from(text: String) -> Result<Self, InvalidPath> {
                text.parse()
            }
        }

        impl From<$path> for Scope {
            fn from(path: $path) -> Self {
                Self::$variant(path)
            }
        }

        impl fmt::Display for $path {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

path_conversions!(SpacePath, Space);
path_conversions!(RepoPath, Repo);

/// Why a text is not a path.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPath {
    /// A segment is empty, `.` or `..`.
    #[error("`{0}` has an empty, `.` or `..` segment")]
    Segment(String),
    /// A character that would make two paths look alike.
    #[error("{0:?} holds a backslash or a control character")]
    Character(String),
    /// More than three segments.
    #[error(
        "`{0}` is too deep for a space, which is `account`, `account/org` or `account/org/project`"
    )]
    SpaceDepth(String),
    /// Fewer than two segments, or more than four.
    #[error(
        "`{0}` is not a repository path, which is a space of one to three segments plus a name"
    )]
    RepoDepth(String),
}

/// Segments joined by `/`, which keep their spelling and compare without regard to ASCII case.
#[derive(Debug, Clone, Serialize)]
struct Path(String);

impl Path {
    fn parse(text: &str) -> Result<Self, InvalidPath> {
        let inner = text.trim_matches(|c: char| c == '/' || c.is_whitespace());
        if inner.contains(|c: char| c == '\\' || c.is_control()) {
            return Err(InvalidPath::Character(text.to_owned()));
        }
        let segments: Vec<&str> = inner.split('/').map(str::trim).collect();
        if segments
            .iter()
            .any(|segment| matches!(*segment, "" | "." | ".."))
        {
            return Err(InvalidPath::Segment(text.to_owned()));
        }
        Ok(Self(segments.join("/")))
    }

    fn depth(&self) -> usize {
        self.0.split('/').count()
    }

    fn lower_case_bytes(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for Path {}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        self.lower_case_bytes().cmp(other.lower_case_bytes())
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Path {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_ascii_lowercase().hash(state);
    }
}
