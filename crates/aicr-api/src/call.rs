//! What the handler of a route with a key is given.

use std::sync::Arc;

use aicr_service::{Actor, Service};
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::input::{self, Nothing};

/// A request whose key, parameters and body are in order.
pub(crate) struct Call<Q, B = Nothing> {
    pub service: Arc<Service>,
    pub actor: Actor,
    pub query: Q,
    pub body: B,
    pub headers: HeaderMap,
}

/// Parameters or a body, which can be both read and described.
pub(crate) trait Input: DeserializeOwned + JsonSchema + Send + 'static {
    fn is_nothing() -> bool {
        Self::schema_id() == Nothing::schema_id()
    }
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {}

impl<Q: Input, B: Input> FromRequest<Arc<Service>> for Call<Q, B> {
    type Rejection = Failure;

    /// The key comes first, so that nothing is read for a stranger.
    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let actor = service
            .identity
            .authenticate(input::key(&parts.headers))
            .await?;
        if !parts.method.is_safe() {
            service.identity.admit_write(&actor)?;
        }
        let in_path: Path<Vec<(String, String)>> = Path::from_request_parts(&mut parts, service)
            .await
            .map_err(|error| Failure::invalid("", error))?;
        let query = input::parameters(parts.uri.query().unwrap_or_default(), &in_path)?;
        let body = if B::is_nothing() {
            input::json(b"{}")?
        } else {
            input::json(&input::bytes(body).await?)?
        };
        Ok(Self {
            service: service.clone(),
            actor,
            query,
            body,
            headers: parts.headers,
        })
    }
}
