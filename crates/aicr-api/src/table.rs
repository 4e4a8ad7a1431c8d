//! Registers a route and describes it, from the same types.

use std::collections::BTreeMap;
use std::sync::Arc;

use aicr_service::{Actor, Error, Service};
use axum::Router;
use axum::extract::{Path, Request, State, rejection::PathRejection};
use axum::http::{HeaderMap, Method};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::input::{self, Nothing};
use crate::output::{Failure, Output};

/// A request whose key, parameters and body are in order.
pub(crate) struct Call<Q, B = Nothing> {
    pub service: Arc<Service>,
    pub actor: Actor,
    pub query: Q,
    pub body: B,
    pub headers: HeaderMap,
}

pub(crate) struct Table {
    router: Router<Arc<Service>>,
    paths: BTreeMap<String, Map<String, Value>>,
    generator: SchemaGenerator,
}

impl Default for Table {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self {
            router: Router::new(),
            paths: BTreeMap::new(),
            generator: settings.into_generator(),
        }
    }
}

impl Table {
    /// A route that needs a key. `route` is a method and a path under `/aicr/v1`.
    pub fn add<Q, B, R, F>(
        &mut self,
        route: &str,
        summary: &str,
        handler: impl Fn(Call<Q, B>) -> F + Copy + Send + Sync + 'static,
    ) where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        B: DeserializeOwned + JsonSchema + Send + 'static,
        R: Output,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        let has_body = B::schema_name() != Nothing::schema_name();
        let mut operation =
            Map::from_iter([("parameters".to_owned(), self.parameters::<Q>(route))]);
        if has_body {
            let content =
                json!({"application/json": {"schema": self.generator.subschema_for::<B>()}});
            operation.insert(
                "requestBody".into(),
                json!({"required": true, "content": content}),
            );
        }
        let mut success = Map::from_iter([("description".to_owned(), json!("Done."))]);
        success.extend(R::schema(&mut self.generator).map(|schema| {
            (
                "content".to_owned(),
                json!({"application/json": {"schema": schema}}),
            )
        }));

        let handle = move |State(service): State<Arc<Service>>,
                           in_path: Result<Path<Vec<(String, String)>>, PathRejection>,
                           request: Request| async move {
            let (parts, body) = request.into_parts();
            let actor = service.identity.authenticate(key(&parts.headers)).await?;
            if !parts.method.is_safe() {
                service.identity.admit_write(&actor)?;
            }
            let query = input::parameters(
                parts.uri.query().unwrap_or_default(),
                in_path.map_err(|error| input::refuse("", error))?.0,
            )?;
            let body = if has_body {
                input::json(&input::bytes(body).await?)?
            } else {
                input::json(b"{}")?
            };
            let output = handler(Call {
                service,
                actor,
                query,
                body,
                headers: parts.headers,
            })
            .await?;
            Ok::<_, Failure>((R::STATUS, output.body()).into_response())
        };
        self.describe(
            route,
            summary,
            operation,
            (R::STATUS.as_u16(), success.into()),
            |method| on(method, handle),
        );
    }

    /// Any route, with the parts of its description that `operation` has.
    pub fn describe(
        &mut self,
        route: &str,
        summary: &str,
        mut operation: Map<String, Value>,
        (status, success): (u16, Value),
        handler: impl FnOnce(MethodFilter) -> MethodRouter<Arc<Service>>,
    ) {
        let (method, path) = route.split_once(' ').unwrap_or_default();
        let failure = json!({"description": "Not done.", "content": {"application/json": {"schema": self.generator.subschema_for::<Failure>()}}});
        operation.insert("summary".into(), summary.into());
        operation.insert(
            "operationId".into(),
            route
                .to_lowercase()
                .replace(['{', '}'], "")
                .replace([' ', '/', '-'], "_")
                .into(),
        );
        operation.insert(
            "responses".into(),
            json!({status.to_string(): success, "4XX": failure, "5XX": failure}),
        );
        let filter = method
            .parse::<Method>()
            .ok()
            .and_then(|method| method.try_into().ok())
            .unwrap_or(MethodFilter::GET);
        let path = format!("/aicr/v1/{path}");
        self.router = std::mem::take(&mut self.router).route(&path, handler(filter));
        self.paths
            .entry(path)
            .or_default()
            .insert(method.to_lowercase(), operation.into());
    }

    pub fn parameters<Q: JsonSchema>(&mut self, route: &str) -> Value {
        let schema = Q::json_schema(&mut self.generator);
        let is_required = |name: &str| {
            schema
                .get("required")
                .and_then(Value::as_array)
                .is_some_and(|names| names.contains(&json!(name)))
        };
        let properties = schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        let parameters = properties.map(|(name, schema)| {
            let place = if route.contains(&format!("{{{name}}}")) { "path" } else { "query" };
            json!({"name": name, "in": place, "required": is_required(name), "schema": never_null(schema.clone())})
        });
        parameters.collect()
    }

    pub fn finish(mut self) -> (Router<Arc<Service>>, Value) {
        let schemes = json!({"key": {"type": "apiKey", "in": "header", "name": "x-api-key"}, "bearer": {"type": "http", "scheme": "bearer"}});
        let description = json!({
            "openapi": "3.1.0",
            "info": {"title": "aicr", "version": env!("CARGO_PKG_VERSION")},
            "security": [{"key": []}, {"bearer": []}],
            "paths": self.paths,
            "components": {"schemas": self.generator.take_definitions(true), "securitySchemes": schemes},
        });
        (self.router, description)
    }
}

/// An optional parameter is left out, and never `null`.
fn never_null(mut schema: Value) -> Value {
    for key in ["type", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| *choice != "null" && *choice != json!({"type": "null"}));
        }
    }
    schema
}

pub(crate) fn key(headers: &HeaderMap) -> &str {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = || {
        header("authorization")?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| key)
    };
    header("x-api-key")
        .or_else(bearer)
        .unwrap_or_default()
        .trim()
}
