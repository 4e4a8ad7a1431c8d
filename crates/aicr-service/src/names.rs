//! Paths and names, in the form in which they are stored and compared.

use aicr_settings::Scope;

/// A path as the store compares it.
pub(crate) fn key(path: impl std::fmt::Display) -> String {
    path.to_string().to_ascii_lowercase()
}

/// The spaces whose settings, grants and connectors hold for `scope`.
pub(crate) fn spaces_over(scope: &Scope) -> Vec<String> {
    let own = matches!(scope, Scope::Space(_)).then(|| scope.space());
    scope.ancestors().chain(own).map(key).collect()
}

pub(crate) fn plain_login(name: &str) -> String {
    let plain: String = key(name)
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_.@".contains(*c))
        .take(64)
        .collect();
    if plain.is_empty() {
        "user".to_owned()
    } else {
        plain
    }
}
