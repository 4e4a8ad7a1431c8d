//! Paths and names, in the form in which they are stored and compared.

use aicr_settings::Scope;
use aicr_store::{ScopeKey, ScopeKind};

use crate::error::{Result, invalid};

pub(crate) const MAX_NAME_CHARS: usize = 64;

/// A path as the store compares it.
pub(crate) fn key(path: impl std::fmt::Display) -> String {
    path.to_string().to_ascii_lowercase()
}

pub(crate) fn scope_key(scope: &Scope) -> ScopeKey {
    let kind = match scope {
        Scope::Space(_) => ScopeKind::Space,
        Scope::Repo(_) => ScopeKind::Repo,
    };
    let path = key(scope.path());
    ScopeKey { kind, path }
}

/// The spaces whose settings, grants and connectors hold for `scope`.
pub(crate) fn spaces_over(scope: &Scope) -> Vec<String> {
    let mut spaces: Vec<String> = scope.ancestors().map(key).collect();
    if let Scope::Space(own) = scope {
        spaces.push(key(own));
    }
    spaces
}

/// A login or a connector's name as it is stored, or a refusal of the field called `place`.
pub(crate) fn checked_name(name: &str, place: &str) -> Result<String> {
    let name = key(name);
    if plain_name(&name) != name {
        return Err(invalid(place, "is 1 to 64 letters, digits and `-_.@`"));
    }
    Ok(name)
}

/// As much of any text as makes a valid name.
pub(crate) fn plain_name(text: &str) -> String {
    let plain: String = key(text)
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_.@".contains(*c))
        .take(MAX_NAME_CHARS)
        .collect();
    if plain.is_empty() {
        "user".to_owned()
    } else {
        plain
    }
}
