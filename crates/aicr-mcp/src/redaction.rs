//! What of a connector must not come back from its server. The model reads a tool's results, and
//! may repeat them in a finding.

use std::collections::BTreeMap;

use aicr_http::Redaction;
use serde_json::Value;

use crate::McpSpec;

pub(crate) fn of(spec: &McpSpec, variables: &BTreeMap<String, String>) -> Redaction {
    let mut redaction = Redaction::default();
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
    redaction
}

/// Cleans every string in a tool's schema, where a key can be a parameter's default.
pub(crate) fn clean_schema(redaction: &Redaction, schema: &mut Value) {
    let clean = |item| clean_schema(redaction, item);
    match schema {
        Value::String(text) => *text = redaction.clean_result(text),
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(fields) => fields.values_mut().for_each(clean),
        _ => {}
    }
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
        of(&spec, &variables.into())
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
