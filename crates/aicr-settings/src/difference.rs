//! Every field in which one version of a setting differs from another.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Draft, Text};

/// One edit. The criteria that are deleted are among the [`Changes`](crate::Changes).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Difference {
    /// A criterion is new. Its fields follow, as edits from nothing.
    Added {
        /// Its title.
        criterion: Text,
    },
    /// A field has another value.
    Edited {
        /// The title of the criterion that has the field, unless the setting itself has it.
        criterion: Option<Text>,
        /// As in a settings file.
        field: String,
        /// `null` if it was unset.
        from: Value,
        /// `null` if it is unset now.
        to: Value,
    },
    /// The criteria that stay are in another order.
    Reordered,
}

impl Difference {
    /// Criteria are matched by their ids. The fields are those of the JSON, so none can be missed.
    pub fn between(before: &Draft, after: &Draft) -> Vec<Self> {
        let mut differences = edits(None, &own_fields(before), &own_fields(after));
        let stored = before.criteria.iter();
        let stored: BTreeMap<_, _> = stored.filter_map(|it| Some((it.id?, it))).collect();
        let mut kept = vec![];
        for criterion in &after.criteria {
            let title = &criterion.title;
            let old = match criterion.id.and_then(|id| stored.get(&id)) {
                Some(old) => {
                    kept.push(old.id);
                    json!(old)
                }
                None => {
                    let criterion = title.clone();
                    differences.push(Self::Added { criterion });
                    json!({"title": title})
                }
            };
            differences.extend(edits(Some(title), &old, &json!(criterion)));
        }
        let is_kept: BTreeSet<_> = kept.iter().collect();
        let old_order = before.criteria.iter().map(|it| &it.id);
        if old_order.filter(|id| is_kept.contains(id)).ne(&kept) {
            differences.push(Self::Reordered);
        }
        differences
    }
}

/// Such as ``sets `advisory` of "No TODO" to true``. Values are written as JSON, so it is one line.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added { criterion } => write!(f, "adds {}", json!(criterion)),
            Self::Reordered => f.write_str("puts the criteria in another order"),
            Self::Edited {
                criterion,
                field,
                from,
                to,
            } => {
                let owner = criterion.iter().map(|it| format!(" of {}", json!(it)));
                let name = format!("`{field}`{}", String::from_iter(owner));
                match (from, to) {
                    (Value::Null, _) => write!(f, "sets {name} to {to}"),
                    (_, Value::Null) => write!(f, "unsets {name}, which was {from}"),
                    _ => write!(f, "changes {name} from {from} to {to}"),
                }
            }
        }
    }
}

/// Each MCP server is a field of its own.
fn own_fields(setting: &Draft) -> Value {
    let mut json = json!(setting.clone().with_criteria::<()>(vec![]));
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|name, value| {
            name != "mcp_servers" && name != setting.scope.key() && value != ""
        });
        for (name, server) in &setting.mcp_servers {
            fields.insert(format!("mcp_servers.{name}"), json!(server));
        }
    }
    json
}

fn edits(criterion: Option<&Text>, before: &Value, after: &Value) -> Vec<Difference> {
    let objects = [before, after].into_iter().filter_map(Value::as_object);
    let fields: BTreeSet<&String> = objects.flat_map(|object| object.keys()).collect();
    let value = |object: &Value, field| object.get(field).cloned().unwrap_or_default();
    let mut edits = vec![];
    for field in fields.into_iter().filter(|field| *field != "id") {
        let from = value(before, field);
        let to = value(after, field);
        if from != to {
            edits.push(Difference::Edited {
                criterion: criterion.cloned(),
                field: field.clone(),
                from,
                to,
            });
        }
    }
    edits
}
