//! What every request goes through before its handler.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::accounts::Accounts;
use crate::reply::ApiError;
use crate::settings::RestSettings;

/// How long a client may take for a handshake, for a request's head, and for its body.
pub(crate) const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 16 << 20;
/// The page loads nothing from elsewhere, runs no script that a text brings, and cannot be framed.
const CONTENT_POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";

pub(crate) async fn guard(
    State(settings): State<Arc<RestSettings>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match admit(&request, &settings) {
        Ok(()) => handle(request, next).await.into_response(),
        Err(error) => error.into_response(),
    };
    let is_unauthorized = response.status() == StatusCode::UNAUTHORIZED;
    let mut set = |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
    set(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY);
    set(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    set(header::CACHE_CONTROL, "no-store");
    if is_unauthorized {
        set(header::WWW_AUTHENTICATE, r#"Basic realm="Culvert", charset="UTF-8""#);
    }
    response
}

fn admit(request: &Request, settings: &RestSettings) -> Result<(), ApiError> {
    let headers = request.headers();
    let is_admitted = |accounts: &Accounts| accounts.admit(text(headers, "authorization"));
    if request.uri().path() != "/health" && !settings.accounts.as_ref().is_none_or(is_admitted) {
        return Err(ApiError::new(StatusCode::UNAUTHORIZED, "User cannot access the resource"));
    }
    // A site can point its own name at 127.0.0.1, and its pages then count as being of the same origin.
    if settings.is_private && !is_local(text(headers, "host")) {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "Use localhost, or set `listeners` in the worker file",
        ));
    }
    let is_allowed = |origin| {
        settings.allowed_origins.iter().any(|allowed| allowed == "*" || allowed == origin)
            && settings.allowed_methods.contains(request.method())
    };
    match foreign_origin(headers) {
        Some(origin) if !request.method().is_safe() && !is_allowed(origin) => Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "Another origin's page may do this only if `access.control.allow.origin` and `.methods` say so",
        )),
        _ => Ok(()),
    }
}

/// Only browsers name an origin. Behind a proxy, the host may not be the one that they asked for.
fn foreign_origin(headers: &HeaderMap) -> Option<&HeaderValue> {
    let is_own = match text(headers, "sec-fetch-site") {
        "" => {
            text(headers, "origin").split_once("://").is_some_and(|(_, host)| host == text(headers, "host"))
        }
        site => site == "same-origin",
    };
    headers.get(header::ORIGIN).filter(|_| !is_own)
}

fn is_local(host: &str) -> bool {
    let is_local = |name: &str| name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok();
    host.parse::<Authority>()
        .map_or(host.is_empty(), |authority| is_local(authority.host().trim_matches(['[', ']'])))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Handlers wait for Kafka and the disk, so each gets a thread. It gets it only once the client has said all.
async fn handle(request: Request, next: Next) -> Result<Response, ApiError> {
    let (head, body) = request.into_parts();
    let too_large =
        || ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "A body must be whole, and at most 16 MiB");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let body = tokio::time::timeout(CLIENT_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await;
    let body =
        body.map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "The body has not arrived in time"))?;
    let request = Request::from_parts(head, Body::from(body.map_err(|_| too_large())?));
    let response = tokio::task::spawn_blocking(|| pollster::block_on(next.run(request))).await;
    let bug =
        |_| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "This is a bug; the worker's log has the place");
    ApiError::from_router(response.map_err(bug)?).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_a_site_could_own_is_not_local() {
        assert_eq!(["LocalHost:8083", "127.0.0.1", "[::1]:8083", ""].map(is_local), [true; 4]);
        assert_eq!(["site.example:8083", "127.0.0.1.example", "localhost.example"].map(is_local), [false; 3]);
    }
}
