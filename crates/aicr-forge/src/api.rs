//! JSON over HTTP to one host, with paging and rate limits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use aicr_http::header;
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Method, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{ForgeError, Result};

const READ_RETRIES: u32 = 4;
const MAX_PAGES: usize = 200;
/// A limit that lasts longer counts as an outage.
const MAX_WAIT: Duration = Duration::from_secs(15 * 60);

pub(crate) struct Api {
    http: reqwest::Client,
    root: String,
    /// The query that asks for the longest page, and that length.
    page_size: (&'static str, usize),
    pub requests_left: AtomicUsize,
}

/// The API with the headers and query that sign a request in.
pub(crate) struct Call<'a> {
    pub api: &'a Api,
    pub headers: Vec<(&'static str, String)>,
    pub query: String,
}

impl Api {
    pub fn new(root: &str, page_size: (&'static str, usize)) -> Result<Self> {
        let url = Url::parse(root).map_err(|error| {
            ForgeError::Setup(format!("the forge's address is not valid: {error}"))
        })?;
        let is_safe =
            url.scheme() == "https" || (url.scheme() == "http" && aicr_http::is_loopback(&url));
        if !is_safe || !url.username().is_empty() || url.password().is_some() {
            return Err(ForgeError::Setup(
                "a forge's address needs https, except on loopback, and no credentials in it"
                    .into(),
            ));
        }
        let http =
            aicr_http::client_for(&url).map_err(|error| ForgeError::Setup(error.to_string()))?;
        Ok(Self {
            http,
            root: root.to_owned(),
            page_size,
            requests_left: usize::MAX.into(),
        })
    }

    pub fn with_bearer(&self, token: &str) -> Call<'_> {
        Call {
            api: self,
            headers: vec![("authorization", format!("Bearer {token}"))],
            query: String::new(),
        }
    }
}

impl Call<'_> {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse(path, self.request(Method::GET, path, None, true).await?.0)
    }

    /// A write is not repeated after an outage, since it may have gone through.
    pub async fn send(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        Ok(self
            .request(
                method,
                path,
                Some(&body).filter(|body| !body.is_null()),
                false,
            )
            .await?
            .0)
    }

    /// A POST that does no harm when repeated.
    pub async fn ask<T: DeserializeOwned>(&self, path: &str, body: Value) -> Result<T> {
        parse(
            path,
            self.request(Method::POST, path, Some(&body), true).await?.0,
        )
    }

    /// Every page of a list, which is the reply itself or its `field`. Page links are not followed,
    /// since they could lead anywhere.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        let ((name, size), mut items) = (self.api.page_size, Vec::<Value>::new());
        for page in 1..=MAX_PAGES {
            let (mut reply, headers) = self
                .request(
                    Method::GET,
                    &with_query(path, &format!("{name}={size}&page={page}")),
                    None,
                    true,
                )
                .await?;
            let list = match field {
                Some(field) => reply.get_mut(field).map(Value::take).unwrap_or_default(),
                None => reply,
            };
            let batch: Vec<Value> = parse::<Option<_>>(path, list)?.unwrap_or_default();
            // Some lists ignore paging, and come whole every time.
            if batch.is_empty() || batch.first() == items.first() {
                return parse(path, items.into());
            }
            let total =
                header(&headers, "x-total-count").and_then(|total| total.parse::<usize>().ok());
            let has_more = batch.len() == size
                || header(&headers, "link").is_some_and(|links| links.contains("rel=\"next\""))
                || total.is_some_and(|total| total > items.len() + batch.len());
            items.extend(batch);
            if !has_more {
                return parse(path, items.into());
            }
        }
        Err(ForgeError::Malformed(format!(
            "{path} has over {MAX_PAGES} pages"
        )))
    }

    /// A proxy in front of the forge may quote the request that it refuses.
    fn redact(&self, text: &str) -> String {
        let mut redaction = aicr_http::Redaction::default();
        for (name, value) in &self.headers {
            if matches!(*name, "authorization" | "x-api-key") {
                redaction.add_secret(value.rsplit(' ').next().unwrap_or(value));
            }
        }
        redaction.clean_result(text)
    }

    async fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        may_repeat: bool,
    ) -> Result<(Value, HeaderMap)> {
        let (url, mut attempt) = (
            with_query(&format!("{}/{path}", self.api.root), &self.query),
            0,
        );
        loop {
            let mut request = self
                .api
                .http
                .request(method.clone(), &url)
                .timeout(Duration::from_secs(60));
            request = self.headers.iter().fold(request, |request, (name, value)| {
                request.header(*name, value)
            });
            let request = body
                .into_iter()
                .fold(request, reqwest::RequestBuilder::json);
            let exchange = async {
                let response = request.send().await?;
                Ok::<_, aicr_http::HttpError>((
                    response.status().as_u16(),
                    response.headers().clone(),
                    aicr_http::body(response).await?,
                ))
            };
            let (status, headers, bytes) = exchange
                .await
                .unwrap_or_else(|error| (0, HeaderMap::new(), error.to_string().into_bytes()));
            if let Some(left) =
                header(&headers, "x-ratelimit-remaining").and_then(|left| left.parse().ok())
            {
                self.api.requests_left.store(left, Relaxed);
            }
            if (200..300).contains(&status) {
                let json = if bytes.is_empty() {
                    Ok(Value::Null)
                } else {
                    serde_json::from_slice(&bytes)
                };
                return Ok((
                    json.map_err(|_| ForgeError::Malformed(format!("{path} is not JSON")))?,
                    headers,
                ));
            }
            let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            let message = json
                .get("message")
                .and_then(Value::as_str)
                .map_or_else(|| String::from_utf8_lossy(&bytes), Into::into);
            let detail = format!(
                "{method} {path}: {status} {}",
                aicr_render::text::one_line(&self.redact(&message), 300)
            );
            let limit = rate_limit(status, &headers, &message, attempt);
            let is_outage = matches!(status, 0 | 408 | 500..);
            match limit.or((is_outage && may_repeat).then(|| aicr_http::backoff(attempt))) {
                Some(wait) if wait <= MAX_WAIT && attempt < READ_RETRIES => {
                    tokio::time::sleep(wait).await
                }
                _ if is_outage || limit.is_some() => return Err(ForgeError::Unavailable(detail)),
                _ if matches!(status, 401 | 403) => return Err(ForgeError::Denied(detail)),
                _ if matches!(status, 301..=308 | 404 | 410) => {
                    return Err(ForgeError::NotFound(detail));
                }
                _ => return Err(ForgeError::Rejected(detail)),
            }
            attempt += 1;
        }
    }
}

/// How long to wait, if this refusal is a rate limit.
fn rate_limit(status: u16, headers: &HeaderMap, message: &str, attempt: u32) -> Option<Duration> {
    let until_reset = || {
        let reset = header(headers, "x-ratelimit-reset")
            .filter(|_| header(headers, "x-ratelimit-remaining") == Some("0"))?;
        Some(
            Duration::from_secs(reset.parse().ok()?)
                .saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
                + Duration::from_secs(1),
        )
    };
    let untold = || {
        (status == 429 || message.to_lowercase().contains("rate limit"))
            .then(|| Duration::from_secs(60 << attempt))
    };
    aicr_http::retry_after(headers)
        .or_else(until_reset)
        .or_else(untold)
        .filter(|_| matches!(status, 403 | 429))
}

fn with_query(path: &str, query: &str) -> String {
    match query {
        "" => path.to_owned(),
        _ => format!(
            "{path}{}{query}",
            if path.contains('?') { '&' } else { '?' }
        ),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(what: &str, json: Value) -> Result<T> {
    serde_json::from_value(json).map_err(|error| ForgeError::Malformed(format!("{what}: {error}")))
}

pub(crate) fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// The header with which git presents a token.
pub(crate) fn basic(user: &str, token: &str) -> String {
    format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{user}:{token}"))
    )
}

pub(crate) fn without_slash(url: &Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}
