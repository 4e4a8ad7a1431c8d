//! A blocking HTTP client that follows no redirect and takes any status.

use std::time::{Duration, Instant};

use axum::http::{HeaderMap, Request};
use serde_json::Value;

#[derive(Clone)]
pub struct Http {
    agent: ureq::Agent,
    pub root: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    /// Zero if there was no answer.
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
    /// From sending the request to the last byte of the reply.
    pub took: Duration,
}

impl Http {
    pub fn new(root: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        Self {
            agent: config
                .timeout_global(Some(Duration::from_secs(120)))
                .build()
                .into(),
            root: root.to_owned(),
            headers: vec![],
        }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let others = self
            .headers
            .iter()
            .filter(|(other, _)| other != name)
            .cloned();
        Self {
            headers: others
                .chain([(name.to_owned(), value.to_owned())])
                .collect(),
            ..self.clone()
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body)
    }

    /// `null` sends no body.
    pub fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        self.raw(
            method,
            path,
            "application/json",
            &if body.is_null() {
                String::new()
            } else {
                body.to_string()
            },
        )
    }

    pub fn raw(&self, method: &str, path: &str, content_type: &str, body: &str) -> Reply {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.root));
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(name, value)
        });
        let started = Instant::now();
        let response = match body {
            "" if method == "GET" => self.agent.run(request.body(()).unwrap()),
            _ => self.agent.run(
                request
                    .header("content-type", content_type)
                    .body(body)
                    .unwrap(),
            ),
        };
        let Ok(mut response) = response else {
            return Reply {
                status: 0,
                headers: HeaderMap::new(),
                text: String::new(),
                json: Value::Null,
                took: started.elapsed(),
            };
        };
        let text = response
            .body_mut()
            .with_config()
            .read_to_string()
            .unwrap_or_default();
        Reply {
            took: started.elapsed(),
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }
}

impl Reply {
    /// The JSON of a reply that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(
            (200..300).contains(&self.status),
            "{}: {}",
            self.status,
            self.text
        );
        self.json
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}
