//! A model server that speaks each provider's wire format, and refuses what that provider refuses.

mod anthropic;
mod billing;
mod chat;
mod prompt_cache;
mod reading;
mod relay;
mod reply;
mod request;
mod responses;
mod said;
mod scripted;
mod undeclared;

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aicr_model::{ConnectorSpec, Model, Provider};
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;

pub use billing::Billed;
pub use relay::relay;
pub use reply::Answer;
pub use request::{Request, Turn, Wire};
pub use scripted::{AddedLine, Claim, EXEMPTION, Prompt, scripted};
pub use undeclared::undeclared;

use crate::Server;
use prompt_cache::PromptCache;
use reply::BilledResponse;
use request::Rejection;

pub const KEY: &str = "test-key-0123456789";

/// One provider for each wire format.
pub const PROVIDERS: [&str; 4] = ["anthropic", "bedrock", "openai", "openai-compatible"];

type Responder = dyn Fn(&Request) -> Answer + Send + Sync;

pub struct FakeModel {
    pub server: Server,
    state: Arc<Shared>,
}

/// A request that was answered.
#[derive(Clone)]
pub struct Exchange {
    pub request: Request,
    pub billed: Billed,
    pub started: Instant,
    pub ended: Instant,
}

struct Shared {
    respond: Box<Responder>,
    delay: Duration,
    /// `None` for a server that runs for long.
    log: Option<Mutex<Vec<Exchange>>>,
    cache: Mutex<PromptCache>,
}

impl FakeModel {
    /// Finds nothing, except on added lines that contain `flag`.
    pub fn flagging(flag: &'static str) -> Self {
        Self::start(move |request| scripted(request, Some(flag)))
    }

    /// `respond` may block.
    pub fn start(respond: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        Self::on(
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Duration::ZERO,
            true,
            respond,
        )
    }

    pub fn on(
        listener: TcpListener,
        delay: Duration,
        keep_log: bool,
        respond: impl Fn(&Request) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let log = keep_log.then(Mutex::default);
        let state = Arc::new(Shared {
            respond: Box::new(respond),
            delay,
            log,
            cache: Mutex::default(),
        });
        let router = axum::Router::new()
            .fallback(axum::routing::post(handle))
            .with_state(state.clone());
        Self {
            server: Server::on(listener, router),
            state,
        }
    }

    /// The exchanges since the last call.
    pub fn take(&self) -> Vec<Exchange> {
        self.state
            .log
            .as_ref()
            .map(|log| std::mem::take(&mut *log.lock().unwrap()))
            .unwrap_or_default()
    }

    pub fn spec(&self, provider: &str) -> ConnectorSpec {
        let path = if provider.starts_with("openai") {
            "/v1"
        } else {
            ""
        };
        // What a model is sent, and what it bills, depend on its family and version.
        let model = match provider {
            "anthropic" => "claude-test",
            "openai" => "gpt-5.6",
            _ => "test",
        };
        ConnectorSpec {
            model: format!("{provider}/{model}"),
            base_url: Some(format!("{}{path}", self.server.url())),
            ..ConnectorSpec::default()
        }
    }

    pub fn model(&self) -> Model {
        connect(&self.spec("anthropic"))
    }

    /// The variables that point `aicr` at this server.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        self.variables_for("anthropic")
    }

    /// The same, for it to be called as this provider.
    pub fn variables_for(&self, provider: &str) -> [(&'static str, String); 3] {
        let spec = self.spec(provider);
        let key_variable = provider.parse::<Provider>().unwrap().key_variable();
        [
            ("AICR_MODEL", spec.model),
            ("AICR_BASE_URL", spec.base_url.unwrap()),
            (key_variable, KEY.into()),
        ]
    }
}

pub fn connect(spec: &ConnectorSpec) -> Model {
    Model::new(spec, &|name| {
        (name.ends_with("_API_KEY") || name == "AWS_BEARER_TOKEN_BEDROCK").then(|| KEY.to_owned())
    })
    .unwrap()
}

async fn handle(
    State(state): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: axum::body::Bytes,
) -> Response {
    let started = Instant::now();
    let request = match reading::read(uri.path(), headers, &body) {
        Ok(request) => request,
        Err(Rejection { status, message }) => return reply::error(status, &message, &[]),
    };
    let prompt_tokens = state.cache.lock().unwrap().bill(&request);
    let responder = state.clone();
    let (answer, request) =
        tokio::task::spawn_blocking(move || ((responder.respond)(&request), request))
            .await
            .unwrap();
    if !state.delay.is_zero() {
        tokio::time::sleep(state.delay).await;
    }
    // As with the real ones, a prefix can be read from the cache only once its reply has begun.
    state.cache.lock().unwrap().write(&request);
    let BilledResponse { response, billed } = reply::respond(&request, &answer, prompt_tokens);
    if let Some(log) = &state.log {
        log.lock().unwrap().push(Exchange {
            request,
            billed,
            started,
            ended: Instant::now(),
        });
    }
    if matches!(answer, Answer::Hang) {
        std::future::pending().await
    } else {
        response
    }
}
