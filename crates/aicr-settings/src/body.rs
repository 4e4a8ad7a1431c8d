//! Reads a JSON body into a [`Draft`].

use std::collections::BTreeSet;

use serde_json::Value;

use crate::fields::{self, Field};
use crate::{Criterion, CriterionId, Draft, McpServer, Refusal, Scope, Text};

/// Says why a `paths` entry is not a glob. Globs are compiled by the caller's library.
pub type GlobCheck<'a> = &'a dyn Fn(&str) -> Result<(), String>;

const KEYS: &[&str] = &[
    "space_path",
    "repo_path",
    "connector_path",
    "system_prompt",
    "mcp_servers",
    "criteria",
];
const READ_ONLY: &[&str] = &[
    "id",
    "version",
    "created",
    "created_by",
    "updated",
    "updated_by",
    "connector_path_scope",
    "system_prompt_scope",
    "changes",
];
const CRITERION_KEYS: &[&str] = &[
    "id",
    "title",
    "description",
    "enabled",
    "bypassable",
    "paths",
    "pattern",
];

impl Draft {
    /// Reads a body, ignoring its read-only fields, or lists everything wrong with it.
    pub fn from_json(body: &Value) -> Result<Self, Refusal> {
        Self::from_json_with(body, &|_| Ok(()))
    }

    /// Like [`Draft::from_json`], and also lists each `paths` entry that `check_glob` refuses.
    pub fn from_json_with(body: &Value, check_glob: GlobCheck<'_>) -> Result<Self, Refusal> {
        fields::read(body, |body| draft(body, check_glob))
    }
}

pub(crate) fn draft(body: &Field<'_>, check_glob: GlobCheck<'_>) -> Option<Draft> {
    body.object(KEYS, READ_ONLY)?;
    let scope = scope(body);
    let connector_path = body.get("connector_path").optional();
    let system_prompt = body.get("system_prompt").optional();
    let mcp_servers = body
        .get("mcp_servers")
        .entries()
        .into_iter()
        .filter_map(mcp_server)
        .collect();
    let mut ids = BTreeSet::new();
    let items = body.get("criteria").items();
    let criteria = items
        .iter()
        .filter_map(|item| criterion(item, &mut ids, check_glob))
        .collect();
    Some(Draft {
        scope: scope?,
        connector_path,
        system_prompt,
        mcp_servers,
        criteria,
    })
}

fn scope(body: &Field<'_>) -> Option<Scope> {
    let (space, repo) = (body.get("space_path"), body.get("repo_path"));
    match (space.is_blank(), repo.is_blank()) {
        (false, true) => space.required().map(Scope::Space),
        (true, false) => repo.required().map(Scope::Repo),
        (true, true) => body.refuse("names no scope; set `space_path` or `repo_path`"),
        (false, false) => {
            body.refuse("names two scopes; set only one of `space_path` and `repo_path`")
        }
    }
}

fn mcp_server((name, server): (&str, Field<'_>)) -> Option<(Text, McpServer)> {
    let name = Text::new(name).or_else(|| server.refuse("a server needs a name"));
    server.object(&["connector_path", "tools"], &["scope"])?;
    let connector_path = server.get("connector_path").required();
    let tools = server
        .get("tools")
        .items()
        .iter()
        .filter_map(Field::required)
        .collect();
    Some((
        name?,
        McpServer {
            connector_path: connector_path?,
            tools,
        },
    ))
}

fn criterion(
    item: &Field<'_>,
    ids: &mut BTreeSet<CriterionId>,
    check_glob: GlobCheck<'_>,
) -> Option<Criterion<Option<CriterionId>>> {
    item.object(CRITERION_KEYS, &["scope"])?;
    let id = criterion_id(&item.get("id"), ids);
    let (title, description) = (
        item.get("title").required(),
        item.get("description").required(),
    );
    let (enabled, bypassable) = (item.get("enabled").flag(), item.get("bypassable").flag());
    let glob = |entry: &Field<'_>| {
        let glob: Text = entry.required()?;
        entry.accept(check_glob(&glob)).map(|()| glob)
    };
    let paths = item.get("paths").items().iter().filter_map(glob).collect();
    let pattern = item.get("pattern").optional();
    Some(Criterion {
        id,
        title: title?,
        description: description?,
        enabled,
        bypassable,
        paths,
        pattern,
    })
}

fn criterion_id(field: &Field<'_>, ids: &mut BTreeSet<CriterionId>) -> Option<CriterionId> {
    if field.value.is_null() {
        return None;
    }
    let id = field.accept(
        field
            .value
            .as_u64()
            .ok_or(crate::InvalidId)
            .and_then(CriterionId::new),
    )?;
    if ids.insert(id) {
        Some(id)
    } else {
        field.refuse(format!("`{id}` is given twice"))
    }
}
