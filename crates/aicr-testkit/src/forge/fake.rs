//! The server of a fake forge: routing, faults and webhooks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::{hmac, rsa};
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, extract::State};
use serde_json::{Value, json};

use super::world::{Pull, Repository, Request, text};
use super::{Shown, View, git_http, github, harness};
use crate::{Http, Server};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GitHub,
    Harness,
    HostedHarness,
}

#[derive(Debug, Clone)]
pub struct Logged {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
}

pub enum Fault {
    Refuse(u16, Vec<(&'static str, &'static str)>),
    /// The request is carried out, and its reply is this error.
    LoseReply(u16),
}

type Faults = Box<dyn FnMut(&Logged) -> Option<Fault> + Send>;

pub struct FakeForge {
    pub server: Server,
    shared: Arc<Shared>,
}

pub(super) struct Shared {
    pub dialect: Dialect,
    pub url: String,
    pub app_key: std::sync::OnceLock<rsa::KeyPair>,
    pub repositories: Mutex<BTreeMap<String, Repository>>,
    /// The address and secret of the GitHub App's webhook.
    app_hook: Mutex<Option<(String, String)>>,
    /// Where deliveries go instead, as through a load balancer.
    hook_origin: Mutex<Option<String>>,
    log: Mutex<Vec<Logged>>,
    faults: Mutex<Faults>,
}

impl Logged {
    pub fn is_write(&self) -> bool {
        self.method != "GET"
            && !["/graphql", "/access_tokens", "/git-upload-pack"]
                .iter()
                .any(|read| self.path.ends_with(read))
    }
}

impl Shared {
    pub fn app_pem(&self) -> String {
        let key = self
            .app_key
            .get_or_init(|| rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap());
        pem::encode(&pem::Pem::new(
            "PRIVATE KEY",
            key.as_der().unwrap().as_ref(),
        ))
    }
}

impl FakeForge {
    pub fn start(dialect: Dialect) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            dialect,
            url: format!("http://{}", listener.local_addr().unwrap()),
            app_key: Default::default(),
            repositories: Mutex::default(),
            app_hook: Mutex::default(),
            hook_origin: Mutex::default(),
            log: Mutex::default(),
            faults: Mutex::new(Box::new(|_| None)),
        });
        Self {
            server: Server::on(
                listener,
                axum::Router::new()
                    .fallback(handle)
                    .with_state(shared.clone()),
            ),
            shared,
        }
    }

    pub fn repositories(&self) -> MutexGuard<'_, BTreeMap<String, Repository>> {
        self.shared.repositories.lock().unwrap()
    }

    pub fn add_repository(&self, name: &str, git_dir: &Path) {
        self.repositories().insert(
            name.to_owned(),
            Repository {
                git_dir: git_dir.to_owned(),
                ..Repository::default()
            },
        );
    }

    pub fn app_pem(&self) -> String {
        self.shared.app_pem()
    }

    pub fn install_app_hook(&self, url: &str) {
        *self.shared.app_hook.lock().unwrap() =
            Some((url.to_owned(), github::APP_HOOK_SECRET.to_owned()));
    }

    pub fn route_hooks_to(&self, origin: &str) {
        *self.shared.hook_origin.lock().unwrap() = Some(origin.to_owned());
    }

    pub fn set_faults(&self, faults: impl FnMut(&Logged) -> Option<Fault> + Send + 'static) {
        *self.shared.faults.lock().unwrap() = Box::new(faults);
    }

    /// The requests since the last call, git's among them.
    pub fn take_requests(&self) -> Vec<Logged> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }

    /// Opens a pull request from the branch `source`, or brings it up to date with its branches.
    pub fn sync(&self, name: &str, number: u64, source: &str) {
        let mut repositories = self.repositories();
        let repository = repositories.get_mut(name).unwrap();
        let target = repository
            .pulls
            .get(&number)
            .map_or("main".to_owned(), |pull| pull.target.clone());
        let tips = repository.git(&["rev-parse", source, &target]);
        let ((head, base), merge_base) = (
            tips.split_once('\n').unwrap(),
            repository.git(&["merge-base", source, &target]),
        );
        let new = || Pull {
            source: source.into(),
            target,
            author: "author".into(),
            title: "A change".into(),
            is_open: true,
            ..Pull::default()
        };
        let pull = repository.pulls.entry(number).or_insert_with(new);
        (pull.head, pull.base, pull.merge_base) = (head.to_owned(), base.to_owned(), merge_base);
    }

    /// Tells the webhooks of `action`, in GitHub's words, and gives the status of each reply.
    pub fn announce(&self, name: &str, number: u64, action: &str) -> Vec<u16> {
        let trigger = match action {
            "opened" => "created",
            "synchronize" => "branch_updated",
            "edited" => "updated",
            other => other,
        };
        let payload = match self.shared.dialect {
            Dialect::GitHub => json!({"action": action, "pull_request": {"number": number}}),
            _ => json!({"trigger": format!("pullreq_{trigger}"), "pull_req": {"number": number}}),
        };
        self.deliver(name, payload)
    }

    pub fn comment(&self, name: &str, number: u64, login: &str, body: &str) -> Vec<u16> {
        let comment = Shown {
            author: login.into(),
            body: body.into(),
            place: None,
            is_unresolved: false,
        };
        let id = self
            .repositories()
            .get_mut(name)
            .unwrap()
            .add_comment(&number.to_string(), comment)
            .unwrap()
            .1["id"]
            .clone();
        let payload = match self.shared.dialect {
            Dialect::GitHub => {
                json!({"action": "created", "issue": {"number": number, "pull_request": {}}, "comment": {"id": id, "body": body, "user": {"login": login}}})
            }
            _ => {
                json!({"trigger": "pullreq_comment_created", "pull_req": {"number": number}, "principal": {"uid": login}, "comment": {"id": id, "text": body}})
            }
        };
        self.deliver(name, payload)
    }

    /// The address and secret of each webhook that hears of a repository.
    pub fn hooks(&self, name: &str) -> Vec<(String, String)> {
        let read = |hook: &Value| {
            ["url", "secret"]
                .map(|key| text(&hook.get("config").unwrap_or(hook)[key]).to_owned())
                .into()
        };
        self.repositories()[name]
            .hooks
            .values()
            .map(read)
            .chain(self.shared.app_hook.lock().unwrap().clone())
            .collect()
    }

    pub fn deliver(&self, name: &str, mut payload: Value) -> Vec<u16> {
        payload["repository"] = json!({"full_name": name});
        let send = |(url, secret): (String, String)| {
            let signature = hex::encode(hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
                payload.to_string().as_bytes(),
            ));
            let origin = self.shared.hook_origin.lock().unwrap().clone();
            let url = origin.map_or(url.clone(), |origin| {
                format!("{origin}/aicr/{}", url.split_once("/aicr/").unwrap().1)
            });
            let client = match self.shared.dialect {
                Dialect::GitHub => {
                    Http::new(&url).with("x-hub-signature-256", &format!("sha256={signature}"))
                }
                _ => Http::new(&url).with("x-gitness-signature", &signature),
            };
            client.post("", payload.clone()).status
        };
        let is_subscribed = |hook: &Value| {
            hook["triggers"]
                .as_array()
                .is_none_or(|triggers| triggers.contains(&payload["trigger"]))
        };
        let is_heard = self.repositories()[name].hooks.values().all(is_subscribed);
        self.hooks(name)
            .into_iter()
            .filter(|_| is_heard)
            .map(send)
            .collect()
    }

    pub fn view(&self, name: &str, number: u64, commit: &str) -> View {
        let repositories = self.repositories();
        let (repository, pull) = (&repositories[name], &repositories[name].pulls[&number]);
        let checks = repository.latest_checks(commit).into_iter().map(|check| {
            let state = if check.external_id == "error" && check.state == "failure" {
                "error".into()
            } else {
                check.state.replace("running", "pending")
            };
            (check.name, (state, check.summary))
        });
        View {
            checks: checks.collect(),
            comments: pull.comments.values().cloned().collect(),
            labels: pull.labels.clone(),
            reviewers: pull.reviewers.clone(),
        }
    }
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .into_owned()
        .collect();
    let logged = Logged {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query,
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
    };
    shared.log.lock().unwrap().push(logged.clone());
    let fault = (shared.faults.lock().unwrap())(&logged);
    if let Some(Fault::Refuse(status, headers)) = &fault {
        return (
            axum::response::AppendHeaders(headers.clone()),
            error(*status, "a fault"),
        )
            .into_response();
    }
    let answer = move || {
        if logged.path.contains(".git/") {
            return git_http::serve(&shared, &logged.path, &headers, &bytes);
        }
        let header = |name| {
            headers
                .get(name)
                .map_or("", |value| value.to_str().unwrap())
        };
        let token = if shared.dialect == Dialect::HostedHarness {
            header("x-api-key")
        } else {
            header("authorization").trim_start_matches("Bearer ")
        };
        let request = Request {
            method: &logged.method,
            query: logged.query,
            body: logged.body,
            token,
        };
        let answer = match shared.dialect {
            Dialect::GitHub if header("user-agent").is_empty() => {
                Err((403, "a User-Agent is required".into()))
            }
            Dialect::GitHub => github::answer(&shared, &logged.path, &request),
            _ => harness::answer(&shared, &logged.path, &request),
        };
        match answer {
            Ok((204, _)) => StatusCode::NO_CONTENT.into_response(),
            Ok((status, json)) => {
                (StatusCode::from_u16(status).unwrap(), Json(json)).into_response()
            }
            Err((status, message)) => error(status, &message),
        }
    };
    let response = tokio::task::spawn_blocking(answer).await.unwrap();
    if let Some(Fault::LoseReply(status)) = fault {
        error(status, "the reply was lost")
    } else {
        response
    }
}

pub(super) fn error(status: u16, message: &str) -> Response {
    (
        StatusCode::from_u16(status).unwrap(),
        Json(json!({"message": message})),
    )
        .into_response()
}
