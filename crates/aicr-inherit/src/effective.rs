//! The result of a read, in which every value names the scope it came from.

use std::{collections::BTreeMap, ops::Deref};

use aicr_settings::{CheckIdentifier, Criterion, CriterionId, McpServer, Scope, Text};
use serde::{Serialize, Serializer};

/// The settings that hold for one scope. Its JSON is that of the API, and can be read back.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effective {
    /// The scope that was read.
    pub scope: Scope,
    /// Names the model connector.
    pub connector_path: Option<Sourced<Text>>,
    /// Added to every review.
    pub system_prompt: Option<Sourced<Text>>,
    /// Read it with [`Effective::has_overall_check`].
    pub overall_check: Option<Sourced<bool>>,
    /// Read it with [`Effective::skips_drafts`].
    pub skip_drafts: Option<Sourced<bool>>,
    /// The MCP servers that the agent may call, by name.
    pub mcp_servers: BTreeMap<Text, Sourced<McpServer>>,
    /// Every criterion, disabled ones too.
    pub criteria: Vec<Sourced<Criterion>>,
}

impl Effective {
    /// What holds for `scope` when nothing is defined.
    pub fn empty(scope: Scope) -> Self {
        Self {
            scope,
            connector_path: None,
            system_prompt: None,
            overall_check: None,
            skip_drafts: None,
            mcp_servers: BTreeMap::new(),
            criteria: vec![],
        }
    }

    /// The same settings with only these criteria, as if the scope itself defined them.
    ///
    /// This is how a criterion is tried before it is saved.
    pub fn with_own_criteria(mut self, criteria: impl IntoIterator<Item = Criterion>) -> Self {
        let own = |value| Sourced {
            value,
            scope: self.scope.clone(),
        };
        self.criteria = criteria.into_iter().map(own).collect();
        self
    }

    /// The criteria that get a check.
    pub fn enabled_criteria(&self) -> impl Iterator<Item = &Sourced<Criterion>> {
        self.criteria.iter().filter(|criterion| criterion.enabled)
    }

    /// The criterion with this id, if it gets a check.
    pub fn enabled_criterion(&self, id: CriterionId) -> Option<&Sourced<Criterion>> {
        self.enabled_criteria().find(|criterion| criterion.id == id)
    }

    /// The names of the checks that a review has, the overall one last.
    pub fn check_identifiers(&self) -> Vec<CheckIdentifier> {
        let own = self.enabled_criteria().map(|it| it.check_identifier());
        let overall = self.has_overall_check().then(CheckIdentifier::overall);
        own.chain(overall).collect()
    }

    /// Whether a check named `aicr` shows the worst of the others. Unset is off.
    pub fn has_overall_check(&self) -> bool {
        self.overall_check.as_deref() == Some(&true)
    }

    /// Whether a draft waits for its review until it is ready. Unset is off.
    pub fn skips_drafts(&self) -> bool {
        self.skip_drafts.as_deref() == Some(&true)
    }
}

/// A value and the scope that supplied it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(rename = "Sourced{T}"))]
pub struct Sourced<T> {
    /// The value.
    #[serde(flatten)]
    pub value: T,
    /// Where it is defined.
    #[serde(serialize_with = "as_path")]
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub scope: Scope,
}

impl<T> Deref for Sourced<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

fn as_path<S: Serializer>(scope: &Scope, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(scope.path())
}
