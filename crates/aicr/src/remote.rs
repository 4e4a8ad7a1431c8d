//! Calls a running service's API.

use anyhow::{Context, Result, bail, ensure};
use reqwest::Method;
use serde_json::Value;
use url::Url;

use crate::config::variable;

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

pub struct Remote {
    http: reqwest::Client,
    root: String,
    key: String,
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

impl Remote {
    /// `null` sends no body.
    pub async fn call(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        self.call_if(method, path, body, None)
            .await?
            .map_err(|(_, message)| anyhow::anyhow!(message))
    }

    /// Every page of a list whose path has a query.
    pub async fn list(&self, path: &str) -> Result<Value> {
        let mut items = vec![];
        for page in 1.. {
            let Value::Array(more) = self
                .call(
                    Method::GET,
                    &format!("{path}&limit=100&page={page}"),
                    Value::Null,
                )
                .await?
            else {
                break;
            };
            let is_last = more.len() < 100;
            items.extend(more);
            if is_last {
                break;
            }
        }
        Ok(items.into())
    }

    /// The reply, or the status and message of a refusal.
    pub async fn call_if(
        &self,
        method: Method,
        path: &str,
        body: Value,
        version: Option<i64>,
    ) -> Result<Result<Value, (u16, String)>> {
        let mut waits = 0..3;
        let response = loop {
            let mut request = self
                .http
                .request(method.clone(), format!("{}/{path}", self.root))
                .bearer_auth(&self.key);
            request = version.into_iter().fold(request, |request, version| {
                request.header("if-match", format!("\"{version}\""))
            });
            request = if body.is_null() {
                request
            } else {
                request.json(&body)
            };
            let response = request.send().await.map_err(aicr_http::HttpError::from);
            let response = response.with_context(|| format!("could not reach {}", self.root))?;
            let wait =
                aicr_http::retry_after(response.headers()).filter(|wait| wait.as_secs() <= 120);
            let Some(wait) = wait.filter(|_| response.status() == 429 && waits.next().is_some())
            else {
                break response;
            };
            crate::output::note(&format!(
                "Waiting {} seconds for the service's limit on writes.",
                wait.as_secs()
            ));
            tokio::time::sleep(wait).await;
        };
        let (status, json) = (
            response.status(),
            serde_json::from_slice::<Value>(&response.bytes().await?).unwrap_or_default(),
        );
        match json.get("message").and_then(Value::as_str) {
            _ if status.is_success() => Ok(Ok(json)),
            Some(message) => Ok(Err((status.as_u16(), message.to_owned()))),
            None => bail!("{} answered {status}; is it an aicr service?", self.root),
        }
    }
}
