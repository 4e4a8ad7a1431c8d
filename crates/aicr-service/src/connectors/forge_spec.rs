//! Which forge a connector reaches, and which of its repositories.

use std::borrow::Cow;

use aicr_forge::Kind;
use aicr_settings::{RepoPath, SpacePath};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Result, invalid};
use crate::names::key;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgeSpec {
    #[serde(rename = "type")]
    #[schemars(with = "KindSchema")]
    pub kind: Kind,
    /// The address of the forge's pages. By default its maker's own, such as github.com.
    pub url: Option<String>,
    /// Which repositories may be onboarded, and where. A token may reach more than its space
    /// should see.
    pub repositories: Vec<Allowance>,
    /// Add suggested labels and request suggested reviewers, on a pull request's first review.
    #[serde(default)]
    pub apply_suggestions: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// `owner/repo`, or a start of it followed by `*`.
    pub pattern: String,
    /// They may be onboarded in this space and beneath it.
    pub space_path: SpacePath,
}

impl ForgeSpec {
    pub(crate) fn address(&self) -> Result<Url> {
        let address = self.url.as_deref().or(self.kind.default_address());
        let address = address.ok_or_else(|| invalid("spec.url", "is needed for this forge"))?;
        let address = address.trim().parse();
        address.map_err(|_| invalid("spec.url", "is not the address of a forge"))
    }

    /// Whether the forge's repository `identifier` may be onboarded at `path`.
    pub(crate) fn allows(&self, identifier: &str, path: &RepoPath) -> bool {
        let scope = path.clone().into();
        self.repositories
            .iter()
            .any(|allowance| allowance.matches(identifier) && allowance.space_path.contains(&scope))
    }

    pub(crate) fn has_pattern_for(&self, identifier: &str) -> bool {
        self.repositories.iter().any(|it| it.matches(identifier))
    }

    /// A connector of `space` can allow nothing outside it.
    pub(super) fn check_within(&self, space: &SpacePath) -> Result<()> {
        let is_valid = |allowance: &Allowance| {
            !allowance.pattern.trim().is_empty()
                && space.contains(&allowance.space_path.clone().into())
        };
        if self.repositories.is_empty() || !self.repositories.iter().all(is_valid) {
            return Err(invalid(
                "spec.repositories",
                format!("needs at least one pattern, each with a space within `{space}`"),
            ));
        }
        Ok(())
    }
}

impl Allowance {
    fn matches(&self, identifier: &str) -> bool {
        let pattern = key(self.pattern.trim());
        match pattern.strip_suffix('*') {
            Some(start) => key(identifier).starts_with(start),
            None => key(identifier) == pattern,
        }
    }
}

/// Describes a [`Kind`] in the API.
pub(crate) struct KindSchema;

impl JsonSchema for KindSchema {
    fn schema_name() -> Cow<'static, str> {
        "ForgeType".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Kind::ALL.as_slice()})
    }
}
