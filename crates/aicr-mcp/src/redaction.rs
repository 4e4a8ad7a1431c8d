//! Takes what a connector knows out of what its server says.
//!
//! The model reads a tool's results and may repeat them in a finding.

use std::{cmp::Reverse, collections::BTreeMap};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Position, Url, form_urlencoded};

use crate::McpSpec;

/// Anything shorter occurs in ordinary words.
const SHORTEST: usize = 4;

/// Texts to take out, the longest first.
#[derive(Default)]
pub(crate) struct Redaction {
    /// The address, and whatever may be a key.
    secrets: Vec<String>,
    /// Those, and every other argument and value. Results need them: one may be a folder or a
    /// project that the model has to name in its next call.
    everything: Vec<String>,
}

impl Redaction {
    pub fn new(spec: &McpSpec, variables: &BTreeMap<String, String>) -> Self {
        let mut redaction = Self::default();
        if let Some(url) = &spec.url {
            redaction.add_address(url);
        }
        for (name, value) in variables {
            if spec.token_env.as_ref() == Some(name) {
                redaction.add_secret(value);
            }
            redaction.add_setting(name, value);
        }
        for (previous, argument) in spec.command.iter().zip(spec.command.iter().skip(1)) {
            redaction.add_setting(previous, argument);
            // As in `--key=value`, and `Authorization: Bearer value`.
            if let Some((name, value)) = argument.split_once('=') {
                redaction.add_setting(name, value);
            }
            if let Some((name, value)) = argument.rsplit_once([' ', ':']) {
                redaction.add_setting(name, value);
            }
        }
        redaction.secrets.sort_by_key(|text| Reverse(text.len()));
        redaction.everything.sort_by_key(|text| Reverse(text.len()));
        redaction
    }

    pub fn clean_result(&self, text: &str) -> String {
        without(text, &self.secrets)
    }

    pub fn clean_error(&self, text: &str) -> String {
        without(text, &self.everything)
    }

    /// Cleans every string in a tool's schema, where a key can be a parameter's default.
    pub fn clean_schema(&self, schema: &mut Value) {
        match schema {
            Value::String(text) => *text = self.clean_result(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_schema(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.clean_schema(item)),
            _ => {}
        }
    }

    fn add_address(&mut self, url: &Url) {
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

    fn add_setting(&mut self, name: &str, value: &str) {
        if let Some(url) = value.parse().ok().filter(Url::has_host) {
            self.add_address(&url);
        }
        if may_be_key(name, value) {
            self.add_secret(value);
        } else {
            self.everything.extend(spellings(value));
        }
    }

    fn add_secret(&mut self, value: &str) {
        self.secrets.extend(spellings(value));
        self.everything.extend(spellings(value));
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
    let mut text = text.to_owned();
    for secret in hidden {
        text = text.replace(secret, "[…]");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_program() -> Redaction {
        let command = "server /srv/docs --key opensesame --header=Bearer:tok4711 \
                       postgres://app:s3same@db/app";
        let spec = McpSpec {
            command: command.split(' ').map(String::from).collect(),
            ..McpSpec::default()
        };
        let variables = [("OPS_KEY", "a/b+c"), ("PROJECT", "ledger")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        Redaction::new(&spec, &variables.into())
    }

    #[test]
    fn a_result_loses_keys_in_every_spelling() {
        let text = r"opensesame tok4711 s3same a/b+c a%2Fb%2Bc a\/b+c";
        assert_eq!(of_program().clean_result(text), ["[…]"; 6].join(" "));
    }

    #[test]
    fn only_an_error_loses_ordinary_arguments_and_values() {
        let text = "ledger has /srv/docs/a.md";
        assert_eq!(of_program().clean_result(text), text);
        assert_eq!(of_program().clean_error(text), "[…] has […]/a.md");
    }
}
