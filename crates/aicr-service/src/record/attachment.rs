//! What is kept beside a review: enough to publish it again and to show it with no git at hand,
//! and what the agent needs for the next one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aicr_agent::Standing;
use aicr_diff::{FileChange, LineKind};
use aicr_results::{Finding, Fingerprint, Review, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// More findings than this are shown without the code around them.
const MAX_EXCERPTS: usize = 2_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attachment {
    /// By the place of a finding.
    pub(crate) excerpts: BTreeMap<String, Excerpt>,
    /// The findings on whose lines the forge takes a comment.
    pub(crate) commentable: BTreeSet<Fingerprint>,
    pub(crate) standing: Standing,
}

/// A finding's lines and their neighbours.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub lines: Vec<ExcerptLine>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ExcerptLine {
    pub number: u32,
    /// Whether the change adds or removes it.
    pub is_changed: bool,
    /// With credentials masked.
    pub text: String,
}

impl Attachment {
    pub(crate) fn new(review: &Review, files: &[FileChange], standing: Standing) -> Self {
        Self {
            excerpts: Excerpt::by_place(review, files),
            commentable: aicr_pull::commentable(review, files),
            standing,
        }
    }

    pub fn excerpt(&self, finding: &Finding) -> Option<&Excerpt> {
        self.excerpts.get(&finding.place())
    }
}

impl Excerpt {
    pub(crate) fn by_place(review: &Review, files: &[FileChange]) -> BTreeMap<String, Self> {
        let by_path: HashMap<&str, &FileChange> = files.iter().map(|it| (&*it.path, it)).collect();
        let mut excerpts = BTreeMap::new();
        for finding in review.findings.iter().take(MAX_EXCERPTS) {
            if finding.side != Side::File
                && let Some(file) = by_path.get(finding.path.as_str())
            {
                excerpts.insert(finding.place(), Self::around(finding, file));
            }
        }
        excerpts
    }

    /// For a finding that was stored without its surroundings.
    pub fn of_own_code(finding: &Finding) -> Self {
        let numbered = (finding.lines.start()..).zip(finding.code.lines());
        let lines = numbered.map(|(number, text)| ExcerptLine {
            number,
            is_changed: true,
            text: text.to_owned(),
        });
        Self {
            lines: lines.collect(),
        }
    }

    fn around(finding: &Finding, file: &FileChange) -> Self {
        let lines = aicr_agent::excerpt(finding, file).into_iter();
        let lines = lines.map(|(number, kind, text)| ExcerptLine {
            number,
            is_changed: kind != LineKind::Context,
            text,
        });
        Self {
            lines: lines.collect(),
        }
    }
}
