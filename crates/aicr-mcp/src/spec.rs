//! How a connector is written.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use url::Url;

/// A connector as its owner writes it. Its address or arguments may hold a key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpSpec {
    /// A program and its arguments, for a server on standard input and output.
    #[serde(deserialize_with = "command")]
    pub command: Vec<String>,
    /// The variables that the program gets, beside `PATH` and `HOME`.
    #[serde(deserialize_with = "variable_names")]
    pub env: Vec<String>,
    /// The address of a server over HTTP.
    #[schemars(with = "Option<String>")]
    #[serde(deserialize_with = "address")]
    pub url: Option<Url>,
    /// The variable that holds its bearer token.
    pub token_env: Option<String>,
    /// The tools that may be used. Unset, settings may name any, and get the read-only ones if they
    /// name none.
    pub tools: Option<Vec<String>>,
}

impl McpSpec {
    /// The program alone, also where its arguments were written on the same line.
    pub fn program(&self) -> Option<&str> {
        self.command.first()?.split_whitespace().next()
    }
}

// The usual messages for these fields would quote the value.

fn command<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input)
        .map_err(|_| Error::custom("`command` is a list of a program and its arguments"))
}

fn variable_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input).map_err(|_| Error::custom("`env` is a list of names of variables"))
}

fn address<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    Option::deserialize(input)
        .map_err(|_| Error::custom("`url` is an address such as https://mcp.example.com/mcp"))
}
