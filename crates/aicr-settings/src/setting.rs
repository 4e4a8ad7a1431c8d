//! What one scope defines, and a consistent set of such definitions.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use crate::refusal::id_place;
use crate::{Criterion, CriterionId, Problem, ProblemKind, Refusal, Scope, Text};

/// Everything that one scope defines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Setting<Id = CriterionId> {
    /// Where it applies.
    #[serde(flatten)]
    pub scope: Scope,
    /// Names the model connector. With none, it is inherited.
    #[serde(serialize_with = "or_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub connector_path: Option<Text>,
    /// Added to every review in the scope. With none, it is inherited.
    #[serde(serialize_with = "or_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub system_prompt: Option<Text>,
    /// Whether a check named `aicr` shows the worst of the others. With none, it is inherited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overall_check: Option<bool>,
    /// Whether a draft waits for its review until it is ready. With none, it is inherited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_drafts: Option<bool>,
    /// The MCP servers that the agent may call, by name.
    pub mcp_servers: BTreeMap<Text, McpServer>,
    /// The scope's own criteria.
    pub criteria: Vec<Criterion<Id>>,
}

/// A valid body that is not saved yet, so its new criteria have no ids.
pub type Draft = Setting<Option<CriterionId>>;

/// An MCP server that the agent may call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct McpServer {
    /// Names the connector that reaches it.
    pub connector_path: Text,
    /// The tools that may be called; empty for those that the connector allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Text>,
}

impl McpServer {
    /// A server with every tool that its connector allows.
    pub fn new(connector_path: Text) -> Self {
        Self {
            connector_path,
            tools: vec![],
        }
    }
}

impl<Id> Setting<Id> {
    /// A setting that inherits everything.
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

    /// The same setting with other criteria.
    pub fn with_criteria<New>(self, criteria: Vec<Criterion<New>>) -> Setting<New> {
        Setting {
            scope: self.scope,
            connector_path: self.connector_path,
            system_prompt: self.system_prompt,
            overall_check: self.overall_check,
            skip_drafts: self.skip_drafts,
            mcp_servers: self.mcp_servers,
            criteria,
        }
    }
}

impl Setting {
    /// The same setting with this criterion, in the place of the one that has its id or else last.
    pub fn with_criterion(mut self, criterion: Criterion) -> Self {
        match self.criteria.iter_mut().find(|it| it.id == criterion.id) {
            Some(old) => *old = criterion,
            None => self.criteria.push(criterion),
        }
        self
    }
}

impl From<Setting> for Draft {
    fn from(mut setting: Setting) -> Self {
        let mut criteria = vec![];
        for criterion in setting.criteria.drain(..) {
            let id = Some(criterion.id);
            criteria.push(criterion.with_id(id));
        }
        setting.with_criteria(criteria)
    }
}

impl<'de> Deserialize<'de> for Draft {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let body = Value::deserialize(deserializer)?;
        Self::from_json(&body).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut draft = Draft::deserialize(deserializer)?;
        let mut criteria = vec![];
        for (index, criterion) in draft.criteria.drain(..).enumerate() {
            let Some(id) = criterion.id else {
                return Err(D::Error::custom(Problem::missing(id_place(index))));
            };
            criteria.push(criterion.with_id(id));
        }
        Ok(draft.with_criteria(criteria))
    }
}

fn or_empty<S: Serializer>(text: &Option<Text>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text.as_deref().unwrap_or_default())
}

/// Settings in which no scope and no criterion id occurs twice.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<Scope, Setting>);

impl Settings {
    /// Collects settings, in any order.
    pub fn new(settings: impl IntoIterator<Item = Setting>) -> Result<Self, Refusal> {
        let mut by_scope = BTreeMap::new();
        let mut id_owners = BTreeMap::new();
        let mut problems = vec![];
        for setting in settings {
            let scope = setting.scope.clone();
            if by_scope.contains_key(&scope) {
                problems.push(Problem::of_kind(
                    ProblemKind::RepeatedScope,
                    scope.to_string(),
                    "has two settings; merge them",
                ));
                continue;
            }
            for (index, Criterion { id, .. }) in setting.criteria.iter().enumerate() {
                if let Some(owner) = id_owners.insert(*id, scope.clone()) {
                    problems.push(Problem::of_kind(
                        ProblemKind::RepeatedId,
                        format!("{scope}, {}", id_place(index)),
                        format!("`{id}` is already used in {owner}"),
                    ));
                }
            }
            by_scope.insert(scope, setting);
        }
        Refusal::unless_empty(problems)?;
        Ok(Self(by_scope))
    }

    /// What `scope` itself defines.
    pub fn get(&self, scope: &Scope) -> Option<&Setting> {
        self.0.get(scope)
    }

    /// Spaces first, then repositories, each in path order.
    pub fn iter(&self) -> impl Iterator<Item = &Setting> {
        self.0.values()
    }
}
