//! Takes what a connector knows out of what its server says.
//!
//! Servers quote the address or key that they refuse, and what they say can reach a pull request.

use std::cmp::Reverse;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use url::{Position, Url, form_urlencoded};

/// Anything shorter occurs in ordinary words.
const SHORTEST: usize = 4;

/// Texts to take out.
#[derive(Default)]
pub struct Redaction {
    /// The address, and whatever may be a key.
    hidden_in_results: Vec<String>,
    /// Those, and every other argument and value. A result keeps the others, since one may be a
    /// folder or a project that the model has to name in its next call.
    hidden_in_errors: Vec<String>,
}

impl Redaction {
    /// Takes the address and the keys out of `text`.
    pub fn clean_result(&self, text: &str) -> String {
        without(text, &self.hidden_in_results)
    }

    /// Takes all that the connector knows out of `text`.
    pub fn clean_error(&self, text: &str) -> String {
        without(text, &self.hidden_in_errors)
    }

    /// Its user, path and query may each hold a key.
    pub fn add_address(&mut self, url: &Url) {
        self.add_secret(url.as_str());
        self.add_setting("", &url[Position::BeforeHost..Position::AfterPort]);
        for segment in url.path().split('/') {
            self.add_setting("", segment);
        }
        for pair in url.query().unwrap_or_default().split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            self.add_setting(name, value);
        }
        for (name, value) in url.query_pairs() {
            self.add_setting(&name, &value);
        }
        match url.password() {
            Some(password) => {
                self.add_setting("", url.username());
                self.add_secret(password);
            }
            None => self.add_secret(url.username()),
        }
        if url.authority().contains('@') {
            // They reach the server as HTTP's basic authorization.
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            self.add_secret(&BASE64_STANDARD_NO_PAD.encode(decoded(&pair)));
        }
    }

    /// A value that is a key if it or its name looks like one.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        if let Some(url) = value.parse().ok().filter(Url::has_host) {
            self.add_address(&url);
        }
        if may_be_key(name, value) {
            self.add_secret(value);
        } else {
            self.hidden_in_errors.extend(spellings(value));
        }
    }

    pub fn add_secret(&mut self, value: &str) {
        self.hidden_in_results.extend(spellings(value));
        self.hidden_in_errors.extend(spellings(value));
    }
}

fn may_be_key(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let hints = ["key", "token", "secret", "pass", "auth"];
    if hints.iter().any(|hint| name.contains(hint)) {
        return true;
    }
    let is_path = value.starts_with(['/', '.', '~']);
    let is_plain_word = value.len() < 16 && !value.contains(|c: char| c.is_ascii_digit());
    value.len() >= 6 && !is_path && !is_plain_word
}

/// A text as it is, and as a server may have decoded it, or encoded it for an address or for JSON.
fn spellings(text: &str) -> Vec<String> {
    let plain = decoded(text);
    let for_address = form_urlencoded::byte_serialize(plain.as_bytes()).collect();
    let for_json = plain.escape_debug().to_string();
    let with_escaped_slashes = for_json.replace('/', "\\/");
    let mut all = vec![
        text.to_owned(),
        plain,
        for_address,
        for_json,
        with_escaped_slashes,
    ];
    all.retain(|spelling| spelling.len() >= SHORTEST);
    all.dedup();
    all
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn without(text: &str, hidden: &[String]) -> String {
    // One may be a part of another.
    let mut hidden: Vec<&String> = hidden.iter().collect();
    hidden.sort_by_key(|secret| Reverse(secret.len()));
    let mut text = text.to_owned();
    for secret in hidden {
        text = text.replace(secret, "[…]");
    }
    text
}
