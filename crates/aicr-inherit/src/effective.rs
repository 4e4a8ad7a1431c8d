//! The result of a read, in which every value names the scope it came from.

use std::{collections::BTreeMap, ops::Deref};

use aicr_settings::{Criterion, McpServer, Scope, Text};
use serde::{Serialize, Serializer, ser::SerializeMap};

/// The settings that hold for one scope.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Effective {
    /// The scope that was read.
    pub scope: Scope,
    /// Names the model connector.
    pub connector_path: Option<Sourced<Text>>,
    /// Added to every review.
    pub system_prompt: Option<Sourced<Text>>,
    /// The MCP servers that the agent may call, by name.
    pub mcp_servers: BTreeMap<Text, Sourced<McpServer>>,
    /// Every criterion, disabled ones too.
    pub criteria: Vec<Sourced<Criterion>>,
}

impl Effective {
    /// The criteria that get a check.
    pub fn enabled_criteria(&self) -> impl Iterator<Item = &Sourced<Criterion>> {
        self.criteria.iter().filter(|criterion| criterion.enabled)
    }
}

/// A value and the scope that supplied it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Sourced<T> {
    /// The value.
    #[serde(flatten)]
    pub value: T,
    /// Where it is defined.
    #[serde(serialize_with = "as_path")]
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

impl Serialize for Effective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(self.scope.key(), self.scope.path())?;
        for (key, text) in [
            ("connector_path", &self.connector_path),
            ("system_prompt", &self.system_prompt),
        ] {
            map.serialize_entry(key, text.as_ref().map_or("", |text| text.as_str()))?;
            map.serialize_entry(
                &format!("{key}_scope"),
                text.as_ref().map_or("", |text| text.scope.path()),
            )?;
        }
        map.serialize_entry("mcp_servers", &self.mcp_servers)?;
        map.serialize_entry("criteria", &self.criteria)?;
        map.end()
    }
}
