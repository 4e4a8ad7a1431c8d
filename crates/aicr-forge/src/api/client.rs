//! Signed-in requests to an API.

use std::sync::atomic::Ordering;
use std::time::Duration;

use aicr_http::{Redaction, header};
use reqwest::{Method, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::Failure;
use super::{Api, parse};
use crate::{ForgeError, Result};

const MAX_PAGES: usize = 200;
const FEW_ITEMS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(60);

type Wanted<'a> = &'a (dyn Fn(&Value) -> bool + Sync);

/// An [`Api`], with what each request to it carries.
#[derive(Clone)]
pub(crate) struct Client<'a> {
    api: &'a Api,
    headers: Vec<(&'static str, String)>,
    /// The token in the headers, to be kept out of errors.
    secret: Option<String>,
    query: Option<String>,
    /// What paths are relative to, below the API's root.
    route: Option<&'a str>,
    page_size: usize,
}

struct Request<'a> {
    method: Method,
    /// Relative to the API's root.
    path: String,
    body: Option<&'a Value>,
    /// A write is not repeated after an outage, since it may have gone through.
    is_repeatable: bool,
}

struct Reply<Body> {
    headers: HeaderMap,
    body: Body,
}

impl<'a> Client<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            headers: vec![],
            secret: None,
            query: None,
            route: None,
            page_size: api.page_size.items,
        }
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn with_bearer(mut self, token: &str) -> Self {
        self.secret = Some(token.to_owned());
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn with_key(mut self, header: &'static str, key: &str) -> Self {
        self.secret = Some(key.to_owned());
        self.with_header(header, key)
    }

    pub fn with_query(mut self, query: String) -> Self {
        self.query = Some(query);
        self
    }

    pub fn with_page_size(mut self, items: usize) -> Self {
        self.page_size = items;
        self
    }

    /// Makes paths relative to `route`, such as that of a repository.
    pub fn under(mut self, route: &'a str) -> Self {
        self.route = Some(route);
        self
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let reply = self.read(Method::GET, path, None).await?;
        parse(&self.full_path(path), reply.body)
    }

    /// A POST that does no harm when repeated.
    pub async fn ask<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        let reply = self.read(Method::POST, path, Some(body)).await?;
        parse(&self.full_path(path), reply.body)
    }

    /// Every page of a list.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        parse(
            &self.full_path(path),
            self.pages(path, None, &|_| true).await?.into(),
        )
    }

    /// The start of a list, up to the first item that is not wanted. That is usually among the
    /// first few, so only those are asked for at first.
    pub async fn list_while<T: DeserializeOwned>(
        &self,
        path: &str,
        is_wanted: Wanted<'_>,
    ) -> Result<Vec<T>> {
        let query = format!("{}={FEW_ITEMS}&page=1", self.api.page_size.parameter);
        let first: Option<Vec<Value>> = self.get(&add_query(path, &query)).await?;
        let first = first.unwrap_or_default().into_iter();
        let mut items: Vec<Value> = first.take_while(is_wanted).collect();
        if items.len() >= FEW_ITEMS {
            items = self.pages(path, None, is_wanted).await?;
        }
        parse(&self.full_path(path), items.into())
    }

    /// Every page of a list that comes as one field of each reply.
    pub async fn list_field<T: DeserializeOwned>(&self, path: &str, field: &str) -> Result<Vec<T>> {
        let items = self.pages(path, Some(field), &|_| true).await?;
        parse(&self.full_path(path), items.into())
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<()> {
        self.write(Method::POST, path, Some(body)).await.map(drop)
    }

    /// A POST whose reply matters.
    pub async fn create<T: DeserializeOwned>(&self, path: &str, body: Option<&Value>) -> Result<T> {
        // The path may hold a one-time code.
        parse("what was made", self.write(Method::POST, path, body).await?)
    }

    pub async fn put(&self, path: &str, body: &Value) -> Result<()> {
        self.write(Method::PUT, path, Some(body)).await.map(drop)
    }

    pub async fn patch(&self, path: &str, body: &Value) -> Result<()> {
        self.write(Method::PATCH, path, Some(body)).await.map(drop)
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        self.write(Method::DELETE, path, None).await.map(drop)
    }

    /// Page links are not followed, since they could lead anywhere.
    async fn pages(
        &self,
        path: &str,
        field: Option<&str>,
        is_wanted: Wanted<'_>,
    ) -> Result<Vec<Value>> {
        let parameter = self.api.page_size.parameter;
        let mut items: Vec<Value> = vec![];
        for number in 1..=MAX_PAGES {
            let query = format!("{parameter}={}&page={number}", self.page_size);
            let mut reply = self
                .read(Method::GET, &add_query(path, &query), None)
                .await?;
            let list = match field {
                Some(field) => reply.body.get_mut(field).map(Value::take),
                None => Some(reply.body),
            };
            // Some forges send null for an empty list.
            let page: Option<Vec<Value>> = parse(&self.full_path(path), list.unwrap_or_default())?;
            let page = page.unwrap_or_default();
            // Some lists ignore paging, and come whole every time.
            if page.is_empty() || page.first() == items.first() {
                return Ok(items);
            }
            let is_full = page.len() == self.page_size;
            let is_last_wanted = !page.iter().all(is_wanted);
            items.extend(page.into_iter().take_while(is_wanted));
            if is_last_wanted || (!is_full && !announces_more(&reply.headers, items.len())) {
                return Ok(items);
            }
        }
        Err(ForgeError::Malformed(format!(
            "{} has over {MAX_PAGES} pages",
            self.full_path(path)
        )))
    }

    async fn read(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply<Value>> {
        let request = Request {
            method,
            path: self.full_path(path),
            body,
            is_repeatable: true,
        };
        self.send(&request).await
    }

    async fn write(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let request = Request {
            method,
            path: self.full_path(path),
            body,
            is_repeatable: false,
        };
        Ok(self.send(&request).await?.body)
    }

    async fn send(&self, request: &Request<'_>) -> Result<Reply<Value>> {
        let mut retries = 0;
        loop {
            let failure = match self.send_once(request).await {
                Ok(reply) => return reply.into_json(&request.path),
                Err(failure) => failure,
            };
            match failure.retry_in(retries, request.is_repeatable) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(self.error(request, failure)),
            }
            retries += 1;
        }
    }

    async fn send_once(
        &self,
        request: &Request<'_>,
    ) -> std::result::Result<Reply<Vec<u8>>, Failure> {
        let sent = self.build(request).send().await;
        let response = sent.map_err(|error| Failure::no_reply(&error.into()))?;
        let status = response.status();
        let headers = response.headers().clone();
        let body = aicr_http::body(response)
            .await
            .map_err(|error| Failure::no_reply(&error))?;

        if let Some(left) = header(&headers, "x-ratelimit-remaining")
            && let Ok(left) = left.parse()
        {
            self.api.requests_left.store(left, Ordering::Relaxed);
        }
        if !status.is_success() {
            return Err(Failure::refusal(status.as_u16(), &headers, &body));
        }
        Ok(Reply { headers, body })
    }

    fn build(&self, request: &Request<'_>) -> reqwest::RequestBuilder {
        let mut url = format!("{}/{}", self.api.root, request.path);
        if let Some(query) = &self.query {
            url = add_query(&url, query);
        }
        let mut builder = self.api.http.request(request.method.clone(), url);
        for (name, value) in &self.headers {
            builder = builder.header(*name, value);
        }
        if let Some(body) = request.body {
            builder = builder.json(body);
        }
        builder.timeout(TIMEOUT)
    }

    fn error(&self, request: &Request<'_>, failure: Failure) -> ForgeError {
        // A proxy in front of the forge may quote the request that it refuses.
        let mut redaction = Redaction::default();
        if let Some(secret) = &self.secret {
            redaction.add_secret(secret);
        }
        let message = aicr_render::text::one_line(&redaction.clean_result(&failure.message), 300);
        failure.into_error(format!("{} {}: {message}", request.method, request.path))
    }

    fn full_path(&self, path: &str) -> String {
        match self.route {
            Some(route) => format!("{route}/{path}"),
            None => path.to_owned(),
        }
    }
}

impl Reply<Vec<u8>> {
    fn into_json(self, path: &str) -> Result<Reply<Value>> {
        let body = if self.body.is_empty() {
            Value::Null
        } else {
            serde_json::from_slice(&self.body)
                .map_err(|_| ForgeError::Malformed(format!("{path} is not JSON")))?
        };
        Ok(Reply {
            headers: self.headers,
            body,
        })
    }
}

/// A forge may be set to serve shorter pages than we ask for.
fn announces_more(headers: &HeaderMap, items_so_far: usize) -> bool {
    let has_next_link = header(headers, "link").is_some_and(|links| links.contains("rel=\"next\""));
    let total = header(headers, "x-total-count").and_then(|total| total.parse::<usize>().ok());
    has_next_link || total.is_some_and(|total| total > items_so_far)
}

fn add_query(path: &str, query: &str) -> String {
    let separator = if path.contains('?') { '&' } else { '?' };
    format!("{path}{separator}{query}")
}
