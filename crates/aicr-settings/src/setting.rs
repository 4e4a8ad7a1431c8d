//! What one scope defines, and a consistent set of such definitions.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{Criterion, CriterionId, Problem, Refusal, Scope, Text};

/// Everything that one scope defines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Setting<Id = CriterionId> {
    /// Where it applies.
    #[serde(flatten)]
    pub scope: Scope,
    /// Names the model connector; `None` inherits.
    #[serde(serialize_with = "or_empty")]
    pub connector_path: Option<Text>,
    /// Added to every review in the scope; `None` inherits.
    #[serde(serialize_with = "or_empty")]
    pub system_prompt: Option<Text>,
    /// The MCP servers that the agent may call, by name.
    pub mcp_servers: BTreeMap<Text, McpServer>,
    /// The scope's own criteria.
    pub criteria: Vec<Criterion<Id>>,
}

/// A valid body that is not saved yet, so its new criteria have no ids.
pub type Draft = Setting<Option<CriterionId>>;

/// An MCP server that the agent may call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct McpServer {
    /// Names the connector that reaches it.
    pub connector_path: Text,
    /// The tools that may be called; empty for those that the connector allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Text>,
}

impl<Id> Setting<Id> {
    /// A setting that inherits everything.
    pub fn empty(scope: Scope) -> Self {
        Self {
            scope,
            connector_path: None,
            system_prompt: None,
            mcp_servers: BTreeMap::new(),
            criteria: vec![],
        }
    }

    pub(crate) fn with_criteria<New>(self, criteria: Vec<Criterion<New>>) -> Setting<New> {
        let Self {
            scope,
            connector_path,
            system_prompt,
            mcp_servers,
            criteria: _,
        } = self;
        Setting {
            scope,
            connector_path,
            system_prompt,
            mcp_servers,
            criteria,
        }
    }
}

impl From<Setting> for Draft {
    fn from(mut setting: Setting) -> Self {
        let criteria = setting.criteria.drain(..).map(|kept| (Some(kept.id), kept));
        let criteria = criteria.map(|(id, kept)| kept.with_id(id)).collect();
        setting.with_criteria(criteria)
    }
}

impl<'de> Deserialize<'de> for Draft {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Deserialize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut draft = Draft::deserialize(deserializer)?;
        let criteria =
            draft
                .criteria
                .drain(..)
                .enumerate()
                .map(|(index, criterion)| match criterion.id {
                    Some(id) => Ok(criterion.with_id(id)),
                    None => Err(D::Error::custom(Problem::at_id(index, "is required"))),
                });
        let criteria = criteria.collect::<Result<_, _>>()?;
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
        let (mut by_scope, mut owners, mut problems) = (BTreeMap::new(), BTreeMap::new(), vec![]);
        for setting in settings {
            let Entry::Vacant(slot) = by_scope.entry(setting.scope.clone()) else {
                problems.push(Problem::new(
                    setting.scope.to_string(),
                    "has two settings; merge them",
                ));
                continue;
            };
            for (index, Criterion { id, .. }) in setting.criteria.iter().enumerate() {
                if let Some(owner) = owners.insert(*id, setting.scope.clone()) {
                    let place = format!("{}, criteria[{index}].id", setting.scope);
                    problems.push(Problem::new(
                        place,
                        format!("`{id}` is already used in {owner}"),
                    ));
                }
            }
            slot.insert(setting);
        }
        Refusal::unless_empty(problems).map(|()| Self(by_scope))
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
