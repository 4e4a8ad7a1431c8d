//! Sends a conversation, and retries or adapts until there is a reply or a cause.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use aicr_http::HttpError;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::connector::{Auth, Connector};
use crate::{
    ConfigError, ConnectorSpec, Conversation, Message, ModelError, Provider, Reply, Variables,
    anthropic, bedrock, openai,
};

/// Nothing is listening, which waiting seldom mends.
const CONNECT_RETRIES: u32 = 2;

pub struct Model {
    connector: Connector,
    http: reqwest::Client,
    /// Learnt from the server's first refusal.
    lacks_tools: AtomicBool,
    tools_need_reasoning_off: AtomicBool,
}

struct Failure {
    error: ModelError,
    /// `None` when a retry is of no use.
    wait: Option<Duration>,
}

impl Model {
    pub fn new(spec: &ConnectorSpec, variables: Variables<'_>) -> Result<Self, ConfigError> {
        let connector = spec.resolve(variables)?;
        let http = aicr_http::client_for(&connector.url)
            .map_err(|error| ConfigError::Http(error.to_string()))?;
        Ok(Self {
            connector,
            http,
            lacks_tools: false.into(),
            tools_need_reasoning_off: false.into(),
        })
    }

    /// The model and its host, with no credentials: two models that may answer differently differ in it.
    pub fn identity(&self) -> String {
        format!(
            "{} at {}",
            self.connector.model,
            self.connector.url.origin().ascii_serialization()
        )
    }

    pub fn context_tokens(&self) -> usize {
        self.connector.context_tokens
    }

    pub fn concurrency(&self) -> usize {
        self.connector.concurrency
    }

    /// False once the server has said that this model takes no tools.
    pub fn has_tools(&self) -> bool {
        !self.lacks_tools.load(Relaxed)
    }

    /// The model's next reply. Dropping the future ends the call.
    ///
    /// Some servers cut a long prompt and answer as if they had not. Then they count fewer tokens
    /// than it can have, or exactly as many as a context holds. Zero means that they do not count.
    pub async fn reply(
        &self,
        conversation: &Conversation,
        max_tokens: usize,
    ) -> Result<Reply, ModelError> {
        let mut reply = self.send(conversation, max_tokens).await?;
        let read = reply.usage.prompt_tokens();
        let cut = ModelError::TooLong {
            read_tokens: Some(read),
        };
        if read > 0 && read < conversation.least_tokens() {
            return Err(cut);
        }
        if read >= 2_047 && (read.is_power_of_two() || read.saturating_add(1).is_power_of_two()) {
            // It may be chance, unless a longer prompt counts the same.
            let mut longer = conversation.clone();
            longer.messages.push(Message::User(
                "Please go on as you were asked above.".into(),
            ));
            let probe = self.send(&longer, 16).await?.usage;
            if probe.prompt_tokens() <= read {
                return Err(cut);
            }
            reply.usage = reply.usage + probe;
        }
        Ok(reply)
    }

    fn send<'a>(
        &'a self,
        conversation: &'a Conversation,
        max_tokens: usize,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let (deadline, mut attempt) = (Instant::now() + self.connector.retry_for, 0);
            loop {
                let offered_tools = self.has_tools() && !conversation.tools.is_empty();
                let reasoning_off = offered_tools && self.tools_need_reasoning_off.load(Relaxed);
                let body = self.body(conversation, max_tokens, offered_tools, reasoning_off);
                let Failure { error, wait } = match self.post(body, attempt).await {
                    Ok(body) => return self.read(&body),
                    Err(failure) => failure,
                };
                let cause = error.to_string().to_lowercase();
                // A complaint about one tool's schema says nothing of what the model can do.
                let about_tools =
                    offered_tools && cause.contains("tool") && !cause.contains("schema");
                if about_tools && !reasoning_off && cause.contains("reasoning_effort") {
                    self.tools_need_reasoning_off.store(true, Relaxed);
                } else if about_tools
                    && ["not support", "--enable-auto-tool-choice", "--jinja"]
                        .iter()
                        .any(|p| cause.contains(p))
                {
                    self.lacks_tools.store(true, Relaxed);
                } else if let Some(wait) =
                    wait.filter(|wait| *wait < deadline.saturating_duration_since(Instant::now()))
                {
                    tokio::time::sleep(wait).await;
                    attempt += 1;
                } else {
                    return Err(error);
                }
            }
        })
    }

    fn body(
        &self,
        conversation: &Conversation,
        max_tokens: usize,
        with_tools: bool,
        reasoning_off: bool,
    ) -> Vec<u8> {
        let tools = if with_tools {
            conversation.tools.as_slice()
        } else {
            &[]
        };
        let model = ("model", json!(self.connector.model));
        let (mut body, mut extras) = match self.connector.provider {
            Provider::Anthropic => (
                anthropic::request(conversation, tools, max_tokens),
                vec![model],
            ),
            Provider::Bedrock => (
                anthropic::request(conversation, tools, max_tokens),
                vec![("anthropic_version", json!(anthropic::VERSION))],
            ),
            Provider::OpenAi => (
                openai::request(conversation, tools),
                vec![model, ("max_completion_tokens", json!(max_tokens))],
            ),
            Provider::Ollama | Provider::OpenAiCompatible => (
                openai::request(conversation, tools),
                vec![model, ("max_tokens", json!(max_tokens))],
            ),
        };
        extras.extend(reasoning_off.then(|| ("reasoning_effort", json!("none"))));
        if let Some(fields) = body.as_object_mut() {
            fields.extend(
                extras
                    .into_iter()
                    .map(|(key, value)| (key.to_owned(), value)),
            );
            fields.retain(|key, _| with_tools || key != "tools");
        }
        body.to_string().into_bytes()
    }

    async fn post(&self, body: Vec<u8>, attempt: u32) -> Result<Vec<u8>, Failure> {
        let Connector {
            url,
            auth,
            timeout,
            provider,
            ..
        } = &self.connector;
        let mut request = self
            .http
            .post(url.clone())
            .timeout(*timeout)
            .header("content-type", "application/json");
        if *provider == Provider::Anthropic {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        match auth {
            Auth::None => {}
            Auth::Bearer(key) => request = request.bearer_auth(key),
            Auth::SigV4(credentials, region) => {
                let headers = bedrock::signature_headers(credentials, region, url, &body);
                let headers = headers.map_err(|error| Failure {
                    error: ModelError::Key(error.to_string()),
                    wait: None,
                })?;
                request = headers.into_iter().fold(request, |request, (name, value)| {
                    request.header(name, value)
                });
            }
        }

        let backoff = aicr_http::backoff(attempt);
        let unreachable = |error: HttpError| {
            let hopeless = matches!(&error, HttpError::Transport(e) if e.is_connect())
                && attempt >= CONNECT_RETRIES;
            let cause = format!("{}: {error}", url.origin().ascii_serialization());
            Failure {
                error: ModelError::Unavailable(cause),
                wait: (!hopeless).then_some(backoff),
            }
        };
        let response = request
            .body(body)
            .send()
            .await
            .map_err(|error| unreachable(error.into()))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = aicr_http::body(response).await.map_err(unreachable)?;
        if status.is_success() {
            return Ok(body);
        }
        let error = ModelError::from_response(
            status.as_u16(),
            &auth.redact(&String::from_utf8_lossy(&body)),
        );
        let retry = aicr_http::header(&headers, "x-should-retry")
            .map_or(matches!(error, ModelError::Unavailable(_)), |advice| {
                advice == "true"
            });
        Err(Failure {
            error,
            wait: retry.then(|| {
                aicr_http::retry_after(&headers)
                    .unwrap_or_default()
                    .max(backoff)
            }),
        })
    }

    fn read(&self, body: &[u8]) -> Result<Reply, ModelError> {
        let body: Value =
            serde_json::from_slice(body).map_err(|_| ModelError::Malformed("not JSON".into()))?;
        match self.connector.provider {
            Provider::Anthropic | Provider::Bedrock => anthropic::reply(&body),
            Provider::OpenAi | Provider::Ollama | Provider::OpenAiCompatible => {
                openai::reply(&body)
            }
        }
    }
}
