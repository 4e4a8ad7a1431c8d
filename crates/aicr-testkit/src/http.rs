//! A blocking HTTP client that follows no redirect and takes any status.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, Request, Response};
use serde_json::Value;

#[derive(Clone)]
pub struct Http {
    agent: ureq::Agent,
    /// What each path is appended to.
    pub root: String,
    headers: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Reply {
    /// Zero if there was no answer.
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the text is not JSON.
    pub json: Value,
    /// From sending the request to the last byte of the reply.
    pub took: Duration,
}

impl Http {
    pub fn new(root: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(Duration::from_secs(120)))
            .build();
        Self {
            agent: config.into(),
            root: root.to_owned(),
            headers: BTreeMap::new(),
        }
    }

    /// A copy that sends this header, in place of any other of its name.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut copy = self.clone();
        copy.headers.insert(name.to_owned(), value.to_owned());
        copy
    }

    /// A copy that sends this `NAME=VALUE` beside its other cookies.
    pub fn with_cookie(&self, cookie: &str) -> Self {
        let others = self.headers.get("cookie").map_or("", String::as_str);
        self.with("cookie", &format!("{others}; {cookie}"))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body)
    }

    /// `null` sends no body.
    pub fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        let text = match body {
            Value::Null => String::new(),
            json => json.to_string(),
        };
        self.raw(method, path, "application/json", &text)
    }

    pub fn raw(&self, method: &str, path: &str, content_type: &str, body: &str) -> Reply {
        let url = format!("{}{path}", self.root);
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let started = Instant::now();
        let response = if method == "GET" && body.is_empty() {
            self.agent.run(request.body(()).unwrap())
        } else {
            let request = request.header("content-type", content_type);
            self.agent.run(request.body(body).unwrap())
        };
        match response {
            Ok(response) => Reply::read(response, started),
            Err(_) => Reply {
                took: started.elapsed(),
                ..Reply::default()
            },
        }
    }
}

impl Reply {
    fn read(mut response: Response<ureq::Body>, started: Instant) -> Self {
        // With a configuration of its own, the body has no limit on its size.
        let text = response.body_mut().with_config().read_to_string();
        let text = text.unwrap_or_default();
        Self {
            took: started.elapsed(),
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    /// The JSON of a reply that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        let is_success = (200..300).contains(&self.status);
        assert!(is_success, "{}: {}", self.status, self.text);
        self.json
    }

    /// Empty if it is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}
