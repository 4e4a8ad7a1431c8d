//! What a judgement rests on. Code records it as the model is shown things, so it does not depend
//! on the model's saying what it used.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::conversation::lookups::{Lookup, LookupResult};
use crate::conversation::tools::Tools;
use crate::digest::digest;
use crate::plan::Plan;
use crate::text::clip;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    lookups: BTreeSet<Lookup>,
    /// The digest of each changed file that was shown.
    files: BTreeMap<String, String>,
    /// The digest of the whole change, if that was in view.
    whole_change: Option<String>,
    /// Set if it cannot be checked again, and so holds for this revision alone.
    only_at_revision: Option<String>,
    /// Whether it draws on an MCP tool, whose results the repository's readers may not see.
    pub is_confidential: bool,
    /// Whether the model could look nothing up.
    pub is_without_tools: bool,
}

/// How evidence compares with what the model would be shown now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Same,
    Changed,
    /// A look-up could not be replayed.
    Unknown,
}

impl Evidence {
    pub fn add_lookup(&mut self, plan: &Plan<'_>, lookup: Lookup) {
        if lookup.result == LookupResult::Mcp {
            self.only_at_revision = Some(revision(plan));
            self.is_confidential = true;
        }
        self.lookups.insert(lookup);
    }

    pub fn add_file(&mut self, plan: &Plan<'_>, path: &str) {
        let digest = plan.documents.digest_of(path);
        self.files.insert(path.to_owned(), digest);
    }

    pub fn add_whole_change(&mut self, plan: &Plan<'_>) {
        self.whole_change = Some(whole_change_digest(plan));
    }

    pub fn join(&mut self, other: Self) {
        self.lookups.extend(other.lookups);
        self.files.extend(other.files);
        self.whole_change = self.whole_change.take().or(other.whole_change);
        self.only_at_revision = self.only_at_revision.take().or(other.only_at_revision);
        self.is_confidential |= other.is_confidential;
        self.is_without_tools |= other.is_without_tools;
    }

    /// A stand-in that is short and tells nothing, at the price of holding for one revision only.
    pub fn reduced_to(&self, revision: &str) -> Self {
        Self {
            whole_change: self.whole_change.clone(),
            only_at_revision: Some(revision.to_owned()),
            is_confidential: self.is_confidential,
            ..Self::default()
        }
    }

    /// Every look-up is replayed.
    pub async fn compare(&self, plan: &Plan<'_>, tools: &Tools<'_>) -> Comparison {
        let is_same = |then: &Option<String>, now: fn(&Plan<'_>) -> String| {
            then.as_ref().is_none_or(|then| *then == now(plan))
        };
        let files_are_same = self
            .files
            .iter()
            .all(|(path, digest)| *digest == plan.documents.digest_of(path));
        if !files_are_same
            || !is_same(&self.only_at_revision, revision)
            || !is_same(&self.whole_change, whole_change_digest)
        {
            return Comparison::Changed;
        }
        for lookup in &self.lookups {
            let LookupResult::BuiltIn { digest: then } = &lookup.result else {
                continue;
            };
            match tools.replay(lookup).await {
                Some(now) if now == *then => {}
                Some(_) => return Comparison::Changed,
                None => return Comparison::Unknown,
            }
        }
        Comparison::Same
    }

    /// Each look-up, for people to read.
    pub fn lookups(&self) -> impl Iterator<Item = String> {
        self.lookups
            .iter()
            .map(|lookup| format!("{} {}", lookup.tool, clip(&lookup.arguments, 300)))
    }
}

/// Of every file's diff, and all that the author says of the change.
pub(crate) fn whole_change_digest(plan: &Plan<'_>) -> String {
    let change = plan.change;
    let messages: Vec<_> = change.intent.commits.iter().map(|it| &it.text).collect();
    let files = plan.documents.digest();
    let parts = json!([
        files,
        change.title,
        change.description,
        change.branch,
        messages
    ]);
    digest(&parts.to_string())
}

/// The two ends of the change, or its content where there is no repository.
pub(crate) fn revision(plan: &Plan<'_>) -> String {
    match &plan.change.snapshot {
        Some(snapshot) => format!("{}..{}", snapshot.base_id(), snapshot.head_id()),
        None => plan.documents.digest().to_owned(),
    }
}
