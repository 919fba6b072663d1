//! JSON in and out, with errors in Connect's form.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use culvert_config::redact;
use culvert_error::Error;
use serde_json::{Map, Value, json};

use crate::state::Refusal;

pub(super) type Reply<T = Json<Value>> = Result<T, Fault>;

pub(super) struct Fault {
    status: StatusCode,
    message: String,
}

impl Fault {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn unknown(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// Gives the router's own errors the same form.
    pub async fn dress(response: Response) -> Reply<Response> {
        let status = response.status();
        let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
        if is_json || !status.is_client_error() {
            return Ok(response);
        }
        let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let message =
            if text.is_empty() { format!("HTTP {status}").into() } else { String::from_utf8_lossy(&text) };
        Err(Self::new(status, message))
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error_code": self.status.as_u16(), "message": redact(&self.message)})))
            .into_response()
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Invalid(_) => StatusCode::BAD_REQUEST,
            Refusal::Unknown(_) => StatusCode::NOT_FOUND,
            Refusal::Conflict(_) => StatusCode::CONFLICT,
            Refusal::Failed(Error::Outage(_)) => StatusCode::SERVICE_UNAVAILABLE,
            Refusal::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, refusal.to_string())
    }
}

impl From<Error> for Fault {
    fn from(failure: Error) -> Self {
        Refusal::from(failure).into()
    }
}

/// A body that is one JSON object. It is often a file that a person has saved, and is decoded as one.
pub(super) struct Object(pub Map<String, Value>);

impl<S: Sync> FromRequest<S> for Object {
    type Rejection = Fault;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let kind =
            request.headers().get(header::CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
        if kind.is_some_and(|kind| !kind.starts_with(b"application/json")) {
            return Err(Fault::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send `Content-Type: application/json`",
            ));
        }
        // The guard has read and limited it.
        let bytes = to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
        match serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0) {
            Ok(Value::Object(members)) => Ok(Self(members)),
            Ok(_) => Err(Fault::invalid("The body must be a JSON object")),
            Err(error) => Err(Fault::invalid(format!("The body is not valid JSON: {error}"))),
        }
    }
}
