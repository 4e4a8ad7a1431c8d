//! The OpenAPI description. Its schemas are derived from the types that the routes read and write.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use axum::routing::MethodFilter;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::input::is_unset_when_empty;

const SCHEMAS: &str = "/components/schemas";
/// Where the schemas of requests are until they have their final names.
const REQUEST_SCHEMAS: &str = "/requests";

pub(crate) struct Description {
    /// A type may be read more leniently than it is written, so each direction has its schemas.
    pub requests: SchemaGenerator,
    pub replies: SchemaGenerator,
    paths: BTreeMap<String, Map<String, Value>>,
}

pub(crate) struct Operation<'a> {
    pub method: Method,
    /// Under `/aicr/v1`.
    pub path: &'a str,
    pub summary: &'a str,
    pub takes_key: bool,
    /// An object with a property for each one, in the path or in the query.
    pub parameters: Option<Schema>,
    pub body: Option<Schema>,
    pub success: Success,
}

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Get,
    Post,
    Put,
    Delete,
}

pub(crate) enum Success {
    Json {
        status: StatusCode,
        body: Option<Schema>,
        may_be_csv: bool,
    },
    Text {
        media_type: &'static str,
    },
    /// A webhook's delivery was taken.
    Accepted,
}

impl Default for Description {
    fn default() -> Self {
        let under = |path: &'static str| {
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = path.into())
        };
        Self {
            requests: under(REQUEST_SCHEMAS).for_deserialize().into_generator(),
            replies: under(SCHEMAS).for_serialize().into_generator(),
            paths: BTreeMap::new(),
        }
    }
}

impl Description {
    pub fn add(&mut self, operation: Operation<'_>) {
        let failure = json!({
            "description": "Not done.",
            "content": json_content(&self.replies.subschema_for::<Failure>()),
        });
        let success = &operation.success;
        let mut entry = Map::new();
        entry.insert("summary".into(), operation.summary.into());
        entry.insert("operationId".into(), operation.id().into());
        entry.insert("parameters".into(), operation.parameter_list().into());
        entry.insert(
            "responses".into(),
            json!({success.status().as_str(): success.describe(), "4XX": failure, "5XX": failure}),
        );
        if let Some(body) = &operation.body {
            let body = json!({"required": true, "content": json_content(body)});
            entry.insert("requestBody".into(), body);
        }
        if !operation.takes_key {
            entry.insert("security".into(), json!([]));
        }
        let methods = self.paths.entry(operation.full_path()).or_default();
        methods.insert(operation.method.name().into(), entry.into());
    }

    /// The description as JSON.
    pub fn finish(mut self) -> String {
        let mut schemas = self.replies.take_definitions(true);
        let mut final_names = BTreeMap::new();
        for (name, schema) in self.requests.take_definitions(true) {
            let final_name = match schemas.get(&name) {
                Some(in_replies) if *in_replies != schema => format!("{name}Request"),
                _ => name.clone(),
            };
            schemas.insert(final_name.clone(), schema);
            final_names.insert(name, final_name);
        }
        let description = json!({
            "openapi": "3.1.0",
            "info": {"title": "aicr", "version": env!("CARGO_PKG_VERSION")},
            "security": [{"key": []}, {"bearer": []}],
            "paths": self.paths,
            "components": {
                "schemas": schemas,
                "securitySchemes": {
                    "key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
                    "bearer": {"type": "http", "scheme": "bearer"},
                },
            },
        });
        let mut text = format!("{description:#}");
        for (name, final_name) in final_names {
            let reference = format!("\"#{REQUEST_SCHEMAS}/{name}\"");
            text = text.replace(&reference, &format!("\"#{SCHEMAS}/{final_name}\""));
        }
        text
    }
}

impl Operation<'_> {
    pub fn full_path(&self) -> String {
        format!("/aicr/v1/{}", self.path)
    }

    /// Such as `get_backtests_id`.
    fn id(&self) -> String {
        let path = self.path.replace(['{', '}'], "").replace(['/', '-'], "_");
        format!("{}_{path}", self.method.name())
    }

    fn parameter_list(&self) -> Vec<Value> {
        let keyword = |name| self.parameters.as_ref()?.get(name);
        let Some(Value::Object(properties)) = keyword("properties") else {
            return vec![];
        };
        let required = keyword("required").and_then(Value::as_array);
        let mut list = vec![];
        for (name, schema) in properties {
            let is_in_path = self.path.contains(&format!("{{{name}}}"));
            let is_required = required.is_some_and(|names| names.contains(&json!(name)));
            let mut schema = never_null(schema.clone());
            if !is_required
                && is_unset_when_empty(name)
                && let Some(keywords) = schema.as_object_mut()
            {
                keywords.remove("minLength");
            }
            list.push(json!({
                "name": name,
                "in": if is_in_path { "path" } else { "query" },
                "required": is_required,
                "schema": schema,
            }));
        }
        list
    }
}

impl Method {
    pub fn filter(self) -> MethodFilter {
        match self {
            Self::Get => MethodFilter::GET,
            Self::Post => MethodFilter::POST,
            Self::Put => MethodFilter::PUT,
            Self::Delete => MethodFilter::DELETE,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::Post => "post",
            Self::Put => "put",
            Self::Delete => "delete",
        }
    }
}

impl Success {
    fn status(&self) -> StatusCode {
        match self {
            Self::Json { status, .. } => *status,
            Self::Text { .. } => StatusCode::OK,
            Self::Accepted => StatusCode::ACCEPTED,
        }
    }

    fn describe(&self) -> Value {
        match self {
            Self::Json { body: None, .. } => json!({"description": "Done."}),
            Self::Json {
                body: Some(body),
                may_be_csv: true,
                ..
            } => json!({
                "description": "Done.",
                "content": {
                    "application/json": {"schema": body},
                    "text/csv": {"schema": {"type": "string"}},
                },
            }),
            Self::Json {
                body: Some(body), ..
            } => json!({"description": "Done.", "content": json_content(body)}),
            Self::Text { media_type } => json!({
                "description": "Done.",
                "content": {*media_type: {"schema": {"type": "string"}}},
            }),
            Self::Accepted => json!({"description": "Stored, or of no concern."}),
        }
    }
}

fn json_content(schema: &Schema) -> Value {
    json!({"application/json": {"schema": schema}})
}

/// An optional parameter is left out, and never `null`.
fn never_null(mut schema: Value) -> Value {
    for keyword in ["type", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword) {
            choices.retain(|choice| *choice != "null" && *choice != json!({"type": "null"}));
        }
    }
    schema
}
