//! What a review is of.

use aicr_inherit::Effective;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::commit::CommitSha;

/// All that a verdict may rest on. A review is current exactly while its subject is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// The pull request's newest commit.
    pub head: CommitSha,
    /// Where the change starts. `None` until it is found out, and nothing can be judged till then.
    pub merge_base: Option<CommitSha>,
    /// Stands for the title and the description.
    pub description: Digest,
    /// Stands for the effective settings.
    pub settings: Digest,
    /// Whether the author may have a review that uses MCP tools.
    pub is_trusted: bool,
}

impl Subject {
    /// The subject of a trusted author's pull request, whose merge base is not known yet.
    pub fn new(head: CommitSha, description: Digest, settings: Digest) -> Self {
        Self {
            head,
            merge_base: None,
            description,
            settings,
            is_trusted: true,
        }
    }
}

/// Stands for text that is too long or too private to keep.
///
/// The hash function is yours to give. Use a cryptographic one, or an author could write a second
/// description with the digest of the first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    /// For what is no longer known. It equals the digest of nothing real.
    pub const UNKNOWN: Self = Self(String::new());

    /// That of a title and a description.
    pub fn of_description(title: &str, description: &str, hash: fn(&str) -> String) -> Self {
        Self(hash(&json!([title, description]).to_string()))
    }

    /// That of the settings which a review uses. A criterion that is switched off plays no part.
    pub fn of_settings(effective: &Effective, hash: fn(&str) -> String) -> Self {
        let criteria: Vec<_> = effective.enabled_criteria().collect();
        let used = json!([
            effective.connector_path.as_deref(),
            effective.system_prompt.as_deref(),
            effective.mcp_servers,
            effective.has_overall_check(),
            effective.skips_drafts(),
            criteria,
        ]);
        Self(hash(&used.to_string()))
    }
}
