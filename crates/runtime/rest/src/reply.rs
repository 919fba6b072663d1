//! What a handler gives: JSON, with errors in Connect's form.

use axum::Json;
use axum::body::to_bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use culvert_config::redact;
use culvert_error::Error;
use culvert_worker::state::RequestError;
use serde_json::{Value, json};

pub(crate) type Reply<T = Json<Value>> = Result<T, ApiError>;

pub(crate) struct ApiError {
    status: StatusCode,
    message: String,
}

impl ApiError {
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
    pub async fn from_router(response: Response) -> Reply<Response> {
        let status = response.status();
        let is_json =
            response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
        if is_json || !status.is_client_error() {
            return Ok(response);
        }
        let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let message =
            if text.is_empty() { format!("HTTP {status}").into() } else { String::from_utf8_lossy(&text) };
        Err(Self::new(status, message))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error_code": self.status.as_u16(), "message": redact(&self.message)})))
            .into_response()
    }
}

impl From<RequestError> for ApiError {
    fn from(error: RequestError) -> Self {
        let status = match error {
            RequestError::Invalid(_) => StatusCode::BAD_REQUEST,
            RequestError::Unknown(_) => StatusCode::NOT_FOUND,
            RequestError::Conflict(_) => StatusCode::CONFLICT,
            RequestError::Failed(Error::Outage(_)) => StatusCode::SERVICE_UNAVAILABLE,
            RequestError::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        RequestError::from(error).into()
    }
}
