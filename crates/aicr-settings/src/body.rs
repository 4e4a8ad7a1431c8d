//! Reads a JSON body into a [`Draft`].

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::fields::{self, Field};
use crate::{
    Criterion, CriterionId, Draft, InvalidId, McpServer, Problem, ProblemKind, Refusal, Scope, Text,
};

/// Says why a `paths` entry is not a glob. Globs are compiled by the caller's library.
pub type GlobCheck<'a> = &'a dyn Fn(&str) -> Result<(), String>;

const SETTING_KEYS: &[&str] = &[
    "space_path",
    "repo_path",
    "connector_path",
    "system_prompt",
    "mcp_servers",
    "criteria",
    "overall_check",
    "skip_drafts",
];
pub(crate) const READ_ONLY_SETTING_KEYS: &[&str] = &[
    "id",
    "version",
    "created",
    "created_by",
    "updated",
    "updated_by",
    "connector_path_scope",
    "system_prompt_scope",
    "overall_check_scope",
    "skip_drafts_scope",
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
    "fail_at",
    "advisory",
];
const MCP_SERVER_KEYS: &[&str] = &["connector_path", "tools"];
/// What a read adds to each criterion and server.
pub(crate) const READ_ONLY_ITEM_KEYS: &[&str] = &["scope"];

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

// The functions below read every field before they give up on one, so that all problems are noted.

pub(crate) fn draft(body: &Field<'_>, check_glob: GlobCheck<'_>) -> Option<Draft> {
    body.object(SETTING_KEYS, READ_ONLY_SETTING_KEYS)?;
    let scope = scope(body);
    let connector_path = body.get("connector_path").optional();
    let system_prompt = body.get("system_prompt").optional();
    let mcp_servers = mcp_servers(&body.get("mcp_servers"));
    let overall_check = body.get("overall_check").optional_flag();
    let skip_drafts = body.get("skip_drafts").optional_flag();
    let mut seen_ids = BTreeSet::new();
    let criteria = body
        .get("criteria")
        .list(|item| criterion(item, &mut seen_ids, check_glob));
    Some(Draft {
        scope: scope?,
        connector_path,
        system_prompt,
        overall_check,
        skip_drafts,
        mcp_servers,
        criteria,
    })
}

fn scope(body: &Field<'_>) -> Option<Scope> {
    let space = body.get("space_path");
    let repo = body.get("repo_path");
    match (space.is_blank(), repo.is_blank()) {
        (false, true) => space.required().map(Scope::Space),
        (true, false) => repo.required().map(Scope::Repo),
        (true, true) => {
            let message = "names no scope; set `space_path` or `repo_path`";
            body.refuse(ProblemKind::Missing, message);
            None
        }
        (false, false) => {
            let message = "names two scopes; set only one of `space_path` and `repo_path`";
            body.refuse(ProblemKind::TwoScopes, message);
            None
        }
    }
}

fn mcp_servers(field: &Field<'_>) -> BTreeMap<Text, McpServer> {
    let mut servers = BTreeMap::new();
    for (name, entry) in field.entries() {
        let name = Text::new(name);
        if name.is_none() {
            entry.refuse(ProblemKind::Blank, "a server needs a name");
        }
        if let (Some(name), Some(server)) = (name, mcp_server(&entry)) {
            servers.insert(name, server);
        }
    }
    servers
}

fn mcp_server(entry: &Field<'_>) -> Option<McpServer> {
    entry.object(MCP_SERVER_KEYS, READ_ONLY_ITEM_KEYS)?;
    let connector_path = entry.get("connector_path").required();
    let tools = entry.get("tools").list(Field::required);
    Some(McpServer {
        connector_path: connector_path?,
        tools,
    })
}

fn criterion(
    item: &Field<'_>,
    seen_ids: &mut BTreeSet<CriterionId>,
    check_glob: GlobCheck<'_>,
) -> Option<Criterion<Option<CriterionId>>> {
    item.object(CRITERION_KEYS, READ_ONLY_ITEM_KEYS)?;
    let id = criterion_id(&item.get("id"), seen_ids);
    let title = item.get("title").required();
    let description = item.get("description").required();
    let enabled = item.get("enabled").flag();
    let bypassable = item.get("bypassable").flag();
    let paths = item.get("paths").list(|entry| glob(entry, check_glob));
    let pattern = item.get("pattern").optional();
    let fail_at = item.get("fail_at").optional();
    let advisory = item.get("advisory").flag();
    Some(Criterion {
        id,
        title: title?,
        description: description?,
        enabled,
        bypassable,
        paths,
        pattern,
        fail_at,
        advisory,
    })
}

fn criterion_id(field: &Field<'_>, seen_ids: &mut BTreeSet<CriterionId>) -> Option<CriterionId> {
    if field.value.is_null() {
        return None;
    }
    let number = field.accept(field.value.as_u64().ok_or(InvalidId))?;
    let id = field.accept(CriterionId::new(number))?;
    if !seen_ids.insert(id) {
        field.note(Problem::repeated_id(&field.place, id));
    }
    Some(id)
}

fn glob(entry: &Field<'_>, check_glob: GlobCheck<'_>) -> Option<Text> {
    let glob: Text = entry.required()?;
    if let Err(reason) = check_glob(&glob) {
        entry.refuse(ProblemKind::BadGlob, reason);
    }
    Some(glob)
}
