//! What a handler takes from a request.

use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{FromRequest, Query, Request, State};
use axum::http::{StatusCode, header};
use culvert_worker::WorkerContext;
use serde_json::{Map, Value};

use crate::reply::{ApiError, Reply};

/// How long a request may take to change the state. Java gives up after 90 seconds, and clients know that.
pub(crate) const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) type WorkerHandle = State<Arc<WorkerContext>>;
pub(crate) type Parameters = Query<Vec<(String, String)>>;

/// The scheme of the listener that took a request.
#[derive(Clone, Copy)]
pub(crate) struct Scheme(pub &'static str);

/// Whether a parameter has this value, in any case.
pub(crate) fn has_parameter(Query(parameters): &Parameters, name: &str, value: &str) -> bool {
    parameters.iter().any(|(key, given)| key == name && given.eq_ignore_ascii_case(value))
}

/// A body that is one JSON object. It is often a file that a person has saved, and is decoded as one.
pub(crate) struct JsonObject(pub Map<String, Value>);

impl<S: Sync> FromRequest<S> for JsonObject {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let kind =
            request.headers().get(header::CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
        if kind.is_some_and(|kind| !kind.starts_with(b"application/json")) {
            return Err(ApiError::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send `Content-Type: application/json`",
            ));
        }
        // The guard has read and limited it.
        let bytes = to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
        match serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0) {
            Ok(Value::Object(members)) => Ok(Self(members)),
            Ok(_) => Err(ApiError::invalid("The body must be a JSON object")),
            Err(error) => Err(ApiError::invalid(format!("The body is not valid JSON: {error}"))),
        }
    }
}
