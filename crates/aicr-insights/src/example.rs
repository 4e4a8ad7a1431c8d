//! Labelled examples, as `aicr eval` reads them and the service exports them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use aicr_results::{Finding, Lines, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fate::{Fate, Raised};

/// Each file's text by its path.
type Files = BTreeMap<String, String>;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleFile {
    /// Who decided the expected verdicts, for the file's readers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled_by: Option<String>,
    pub examples: Vec<Example>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    pub name: String,
    /// Why it has its labels. A review is never shown this.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    #[serde(skip_serializing_if = "Files::is_empty")]
    pub before: Files,
    #[serde(skip_serializing_if = "Files::is_empty")]
    pub after: Files,
    /// Files that both sides have, for the model to look up.
    #[serde(skip_serializing_if = "Files::is_empty")]
    pub unchanged: Files,
    pub expect: Vec<Label>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub criterion: Named,
    pub verdict: Verdict,
    /// Such as `signup.py:12-14`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
}

/// How a label names its criterion.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a criterion's title or id")]
pub enum Named {
    Id(u64),
    Title(String),
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Title(title) => write!(f, "{title:?}"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[serde(alias = "success")]
    Pass,
    #[serde(alias = "failure")]
    Fail,
}

/// Lines on which a finding is expected.
#[derive(Debug, Clone)]
pub struct Location {
    path: String,
    lines: Lines,
}

impl Location {
    /// Reads `path:12` or `path:12-14`.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, lines) = text.rsplit_once(':')?;
        let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
        let start = start.trim().parse().ok()?;
        let end = end.trim().parse().ok()?;
        Some(Self {
            path: path.trim().trim_start_matches("./").to_owned(),
            lines: Lines::new(start, end).ok()?,
        })
    }

    pub fn overlaps(&self, finding: &Finding) -> bool {
        finding.path == self.path
            && finding.side != Side::File
            && finding.lines.start() <= self.lines.end()
            && self.lines.start() <= finding.lines.end()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.lines)
    }
}

/// The part of a change around one finding, cut out as a small file of its own, with credentials
/// masked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    pub path: String,
    pub before: String,
    pub after: String,
    /// Those of the finding, counted in the sketch. `None` for a finding on the file as a whole.
    pub lines: Option<Lines>,
}

impl Sketch {
    /// A fixed finding should be found again, and a dismissed one should not. Any other has no
    /// label. `source` names the pull request.
    pub fn into_example(self, raised: &Raised, criterion: Named, source: &str) -> Option<Example> {
        let said = format!("The review said: {}", raised.message);
        let (verdict, note) = match (raised.fate, &raised.decision) {
            (Fate::Fixed, _) => (Verdict::Fail, format!("{said}\nThe author fixed it.")),
            (Fate::Dismissed, Some(decision)) => {
                let note = format!("{said}\nIt was dismissed: {}", decision.reason);
                (Verdict::Pass, note)
            }
            _ => return None,
        };
        let lines = self.lines.filter(|_| verdict == Verdict::Fail);
        let lines = lines.map(|lines| format!("{}:{lines}", self.path));
        let file = |text: String| (!text.is_empty()).then(|| (self.path.clone(), text));
        Some(Example {
            name: format!("{source}, {}", raised.place),
            note,
            before: file(self.before).into_iter().collect(),
            after: file(self.after).into_iter().collect(),
            expect: vec![Label {
                criterion,
                verdict,
                lines: lines.into_iter().collect(),
            }],
            ..Example::default()
        })
    }
}
