//! Addresses of the service's own pages.

use aicr_settings::RepoPath;

/// The stable address of a pull request's results, below the service's base.
pub fn results_path(repo: &RepoPath, number: u64) -> String {
    format!("/results/{number}?repo_path={}", encode(repo.as_str()))
}

pub(crate) fn hook_url(base_url: &str, hook: &str) -> String {
    format!("{base_url}/aicr/v1/webhooks/{hook}")
}

/// Text as a value in a URL's query, with its slashes left readable.
pub fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes())
        .collect::<String>()
        .replace("%2F", "/")
}
