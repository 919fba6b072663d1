//! The errors of an exchange with the registry or its token issuer.

use std::time::Duration;

use culvert_auth::http::{self, ExchangeError};
use culvert_error::{Error, Service};
use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use serde_json::Value as Json;
use url::Url;

/// The service that every outage names, also one of the token issuer.
pub const REGISTRY: Service = "the registry";

/// The error does not repeat the text, which may hold a password.
pub fn parse_url(written: &str) -> Result<Url, &'static str> {
    let url = Url::parse(written).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none())
        .ok_or("not an http:// or https:// URL; percent-encode any password in it")
}

/// Sends a request. Returns the status and the body, which is null unless it is JSON.
pub fn exchange(request: RequestBuilder, timeout: Duration) -> Result<(StatusCode, Json), Error> {
    http::exchange(request.timeout(timeout)).map_err(|cause| {
        let error = match cause {
            ExchangeError::TlsRefused(_) => {
                Error::config(format!("TLS failed: {cause}; check `schema.registry.ssl.*`"))
            }
            ExchangeError::InvalidRequest(_) => Error::config(format!("the request is invalid: {cause}")),
            ExchangeError::Unanswered(_) => Error::outage(REGISTRY, cause.to_string()),
        };
        error.with_source(cause)
    })
}

pub fn outage(status: StatusCode) -> Error {
    Error::outage(REGISTRY, format!("it answered {status}"))
}
