//! Calls a running service's API.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use url::Url;

use crate::{config::variable, output};

const PAGE_SIZE: usize = 100;
/// How often one call waits for the service's limit on writes.
const MAX_WAITS: usize = 3;
const MAX_WAIT_SECONDS: u64 = 120;

#[derive(clap::Args)]
pub struct Server {
    /// The service's address. The key is taken from AICR_KEY
    #[arg(
        long = "server",
        value_name = "URL",
        env = "AICR_SERVER",
        default_value = "http://127.0.0.1:8400",
        global = true
    )]
    url: Url,
}

impl Server {
    pub fn connect(&self) -> Result<Remote> {
        ensure!(
            self.url.scheme() == "https" || aicr_http::is_loopback(&self.url),
            "the service's address needs https, except on loopback"
        );
        let key = variable("AICR_KEY")
            .or_else(|| variable("AICR_ADMIN_TOKEN"))
            .context("set AICR_KEY to a key of the service")?;
        Ok(Remote {
            http: aicr_http::client_for(&self.url)?,
            root: format!("{}/aicr/v1", self.url.as_str().trim_end_matches('/')),
            key,
        })
    }
}

/// One request. Its path is relative to the API's root.
pub struct Call {
    method: Method,
    path: String,
    body: Option<Value>,
    if_version: Option<i64>,
}

impl Call {
    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path.into())
    }

    pub fn post(path: impl Into<String>) -> Self {
        Self::new(Method::POST, path.into())
    }

    pub fn put(path: impl Into<String>) -> Self {
        Self::new(Method::PUT, path.into())
    }

    pub fn delete(path: impl Into<String>) -> Self {
        Self::new(Method::DELETE, path.into())
    }

    pub fn body(mut self, body: Value) -> Self {
        self.body = Some(body);
        self
    }

    /// The service refuses the call if it has another version by now.
    pub fn if_version(mut self, version: i64) -> Self {
        self.if_version = Some(version);
        self
    }

    fn new(method: Method, path: String) -> Self {
        Self {
            method,
            path,
            body: None,
            if_version: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The service said no, and why.
    #[error("{message}")]
    Refused { status: StatusCode, message: String },
    /// No service answered.
    #[error(transparent)]
    Unanswered(#[from] anyhow::Error),
}

pub struct Remote {
    http: reqwest::Client,
    root: String,
    key: String,
}

impl Remote {
    /// The reply, which is `null` if it has no body.
    pub async fn call(&self, call: Call) -> Result<Value, CallError> {
        let response = self.send_patiently(&call).await?;
        let status = response.status();
        let bytes = response.bytes().await.map_err(anyhow::Error::from)?;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if status.is_success() {
            return Ok(reply);
        }
        let Some(message) = reply.get("message").and_then(Value::as_str) else {
            let root = &self.root;
            return Err(anyhow!("{root} answered {status}; is it an aicr service?").into());
        };
        let message = message.to_owned();
        Err(CallError::Refused { status, message })
    }

    /// Every page of a list whose path has a query.
    pub async fn list(&self, path: &str) -> Result<Value> {
        let mut items = vec![];
        for number in 1.. {
            let call = Call::get(format!("{path}&limit={PAGE_SIZE}&page={number}"));
            let Value::Array(page) = self.call(call).await? else {
                break;
            };
            let is_last = page.len() < PAGE_SIZE;
            items.extend(page);
            if is_last {
                break;
            }
        }
        Ok(items.into())
    }

    async fn send_patiently(&self, call: &Call) -> Result<Response> {
        for _ in 0..MAX_WAITS {
            let response = self.send(call).await?;
            let Some(wait) = wait_asked_for(&response) else {
                return Ok(response);
            };
            let seconds = wait.as_secs();
            output::note(&format!(
                "Waiting {seconds} seconds for the service's limit on writes."
            ));
            tokio::time::sleep(wait).await;
        }
        self.send(call).await
    }

    async fn send(&self, call: &Call) -> Result<Response> {
        let url = format!("{}/{}", self.root, call.path);
        let mut request = self
            .http
            .request(call.method.clone(), url)
            .bearer_auth(&self.key);
        if let Some(version) = call.if_version {
            request = request.header("if-match", format!("\"{version}\""));
        }
        if let Some(body) = &call.body {
            request = request.json(body);
        }
        let response = request.send().await.map_err(aicr_http::HttpError::from);
        response.with_context(|| format!("could not reach {}", self.root))
    }
}

fn wait_asked_for(response: &Response) -> Option<Duration> {
    if response.status() != StatusCode::TOO_MANY_REQUESTS {
        return None;
    }
    aicr_http::retry_after(response.headers()).filter(|wait| wait.as_secs() <= MAX_WAIT_SECONDS)
}
