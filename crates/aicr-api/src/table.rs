//! Registers a route and describes it, from the same types.

use std::sync::Arc;

use aicr_service::{Error, Service};
use axum::Router;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, on};

use crate::call::{Call, Input};
use crate::description::{Description, Method, Operation, Success};
use crate::failure::Failure;
use crate::output::Output;

#[derive(Default)]
pub(crate) struct Table {
    pub router: Router<Arc<Service>>,
    pub description: Description,
}

/// An `async fn` from a [`Call`] to an [`Output`].
pub(crate) trait Handler<Q, B>: Copy + Send + Sync + 'static {
    type Output: Output;

    fn handle(self, call: Call<Q, B>) -> impl Future<Output = Result<Self::Output, Error>> + Send;
}

impl<Q, B, H, F, O> Handler<Q, B> for H
where
    H: Fn(Call<Q, B>) -> F + Copy + Send + Sync + 'static,
    F: Future<Output = Result<O, Error>> + Send,
    O: Output,
{
    type Output = O;

    fn handle(self, call: Call<Q, B>) -> impl Future<Output = Result<O, Error>> + Send {
        self(call)
    }
}

/// Each `path` is under `/aicr/v1`.
impl Table {
    pub fn get<Q: Input, B: Input>(
        &mut self,
        path: &str,
        summary: &str,
        handler: impl Handler<Q, B>,
    ) {
        self.add_call(Method::Get, path, summary, handler);
    }

    pub fn post<Q: Input, B: Input>(
        &mut self,
        path: &str,
        summary: &str,
        handler: impl Handler<Q, B>,
    ) {
        self.add_call(Method::Post, path, summary, handler);
    }

    pub fn put<Q: Input, B: Input>(
        &mut self,
        path: &str,
        summary: &str,
        handler: impl Handler<Q, B>,
    ) {
        self.add_call(Method::Put, path, summary, handler);
    }

    pub fn delete<Q: Input, B: Input>(
        &mut self,
        path: &str,
        summary: &str,
        handler: impl Handler<Q, B>,
    ) {
        self.add_call(Method::Delete, path, summary, handler);
    }

    /// A route that is not a [`Call`], and so has to be described by hand.
    pub fn add(&mut self, operation: Operation<'_>, handler: MethodRouter<Arc<Service>>) {
        self.router = std::mem::take(&mut self.router).route(&operation.full_path(), handler);
        self.description.add(operation);
    }

    fn add_call<Q: Input, B: Input, H: Handler<Q, B>>(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        handler: H,
    ) {
        let description = &mut self.description;
        let body = if B::is_nothing() {
            None
        } else {
            Some(description.requests.subschema_for::<B>())
        };
        let status = H::Output::STATUS;
        let operation = Operation {
            method,
            path,
            summary,
            takes_key: true,
            parameters: Some(Q::json_schema(&mut description.requests)),
            body,
            success: Success::Json {
                status,
                body: H::Output::schema(&mut description.replies),
                may_be_csv: H::Output::MAY_BE_CSV,
            },
        };
        let respond = move |call: Call<Q, B>| async move {
            let output = handler.handle(call).await?;
            Ok::<_, Failure>((status, output.body()).into_response())
        };
        self.add(operation, on(method.filter(), respond));
    }
}
