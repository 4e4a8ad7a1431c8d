//! A GitHub App's credentials, and making an App from a manifest.

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::api::GitHubApi;
use super::webhook::{APP_ONLY_EVENTS, EVENTS};
use crate::api::url_encoded;
use crate::kind::Variables;
use crate::{Credentials, ForgeError, Result};

#[derive(Clone)]
pub struct AppCredentials {
    pub app_id: u64,
    /// PEM, as GitHub hands it out.
    pub private_key: String,
}

pub(super) fn credentials_from_variables(variable: Variables<'_>) -> Result<Option<Credentials>> {
    let Some(app_id) = variable("GITHUB_APP_ID") else {
        return Ok(None);
    };
    let private_key = variable("GITHUB_APP_PRIVATE_KEY")
        .ok_or_else(|| ForgeError::Setup("GITHUB_APP_ID needs GITHUB_APP_PRIVATE_KEY".into()))?;
    let app_id = app_id
        .parse()
        .map_err(|_| ForgeError::Setup("GITHUB_APP_ID is not a number".into()))?;
    Ok(Some(Credentials::App(AppCredentials {
        app_id,
        private_key,
    })))
}

/// An App that GitHub has just made.
#[derive(Deserialize)]
pub struct App {
    pub id: u64,
    pub html_url: String,
    pub pem: String,
    pub webhook_secret: String,
}

impl App {
    /// What to ask GitHub for. It holds no right to push or merge.
    pub fn manifest(name: &str, home: &str, webhook: &str, redirect: &str) -> Value {
        let events = [APP_ONLY_EVENTS, EVENTS].concat();
        json!({
            "name": name,
            "url": home,
            "hook_attributes": {"url": webhook},
            "redirect_url": redirect,
            "public": false,
            "default_permissions": {
                "checks": "write",
                "contents": "read",
                "issues": "read",
                "merge_queues": "read",
                "metadata": "read",
                "pull_requests": "write",
            },
            "default_events": events,
        })
    }

    /// Trades the code that GitHub sends back for the App's credentials.
    pub async fn from_code(forge: &Url, code: &str) -> Result<Self> {
        // The code comes from a browser, and `..` would lead to another route.
        let code = url_encoded(code).replace('.', "_");
        let path = format!("app-manifests/{code}/conversions");
        GitHubApi::new(forge)?.anonymous().create(&path, None).await
    }
}
