//! The server of a fake forge: its state, its faults, and handing each request to a dialect.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};

use super::git::{self, Git};
use super::request::{Answer, Refusal, Request, require};
use super::{Dialect, Hook, Logged, Repository, github, harness};

#[derive(Clone)]
pub enum Fault {
    /// The request is not carried out, and its reply has this status and these headers.
    Refuse(u16, Vec<(&'static str, &'static str)>),
    /// The request is carried out, and its reply is an error with this status.
    LoseReply(u16),
}

type Faults = Box<dyn FnMut(&Logged) -> Option<Fault> + Send>;

/// What the server shares with its [`FakeForge`](super::FakeForge).
pub(super) struct State {
    pub dialect: Dialect,
    pub url: String,
    pub app_key: github::AppKey,
    /// The GitHub App's webhook, which hears of every repository.
    pub app_hook: Mutex<Option<Hook>>,
    /// Where deliveries go instead, as through a load balancer.
    pub hook_origin: Mutex<Option<String>>,
    /// `None` while it is switched off.
    pub log: Mutex<Option<Vec<Logged>>>,
    pub faults: Mutex<Faults>,
    repositories: Mutex<BTreeMap<String, Repository>>,
}

impl State {
    pub fn new(dialect: Dialect, url: String) -> Self {
        Self {
            dialect,
            url,
            app_key: github::AppKey::default(),
            app_hook: Mutex::default(),
            hook_origin: Mutex::default(),
            log: Mutex::new(Some(vec![])),
            faults: Mutex::new(Box::new(|_| None)),
            repositories: Mutex::default(),
        }
    }

    /// Every request waits for this lock, so nothing slow may be done under it.
    pub fn repositories(&self) -> MutexGuard<'_, BTreeMap<String, Repository>> {
        self.repositories.lock().unwrap()
    }

    /// Does `work` under that lock.
    pub fn with_repository<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Repository) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut repositories = self.repositories();
        work(repositories.get_mut(name).ok_or_else(Refusal::not_found)?)
    }

    pub fn git(&self, name: &str) -> Result<Git, Refusal> {
        let folder = self.with_repository(name, |repository| Ok(repository.git_dir.clone()))?;
        Ok(Git { folder })
    }
}

pub(super) async fn handle(
    extract::State(state): extract::State<Arc<State>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let query = uri.query().unwrap_or_default().as_bytes();
    let logged = Logged {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query: url::form_urlencoded::parse(query).into_owned().collect(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    if let Some(log) = state.log.lock().unwrap().as_mut() {
        log.push(logged.clone());
    }
    let fault = (state.faults.lock().unwrap())(&logged);
    if let Some(Fault::Refuse(status, headers)) = fault {
        return (AppendHeaders(headers), Refusal::new(status, "a fault")).into_response();
    }

    let respond = move || {
        if logged.path.contains(".git/") {
            git::serve_fetch(&state, &logged.path, &headers, &body).into_response()
        } else {
            answer(&state, &logged, &headers).into_response()
        }
    };
    let response = tokio::task::spawn_blocking(respond).await.unwrap();
    match fault {
        Some(Fault::LoseReply(status)) => {
            Refusal::new(status, "the reply was lost").into_response()
        }
        _ => response,
    }
}

fn answer(state: &State, logged: &Logged, headers: &HeaderMap) -> Answer {
    let bearer = header(headers, "authorization").trim_start_matches("Bearer ");
    let request = |token, page_size_name| Request {
        method: &logged.method,
        path: &logged.path,
        query: &logged.query,
        body: &logged.body,
        token,
        page_size_name,
    };
    match state.dialect {
        Dialect::GitHub => {
            let has_agent = !header(headers, "user-agent").is_empty();
            require(has_agent, 403, "a User-Agent is required")?;
            github::answer(state, &request(bearer, "per_page"))
        }
        Dialect::Harness => harness::answer(state, &request(bearer, "limit")),
        Dialect::HostedHarness => {
            harness::answer(state, &request(header(headers, "x-api-key"), "limit"))
        }
    }
}

/// Empty if it is missing.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .map_or("", |value| value.to_str().unwrap())
}
