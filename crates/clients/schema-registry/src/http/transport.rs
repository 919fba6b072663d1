//! One HTTP exchange with the registry or its token issuer, and which of its failures are outages.

use std::error::Error as StdError;
use std::io::{self, Read};
use std::time::Duration;

use culvert_error::{Error, Service};
use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use serde_json::Value as Json;
use url::Url;

use super::tls;

/// The service that every outage names, also one of the token issuer.
pub const REGISTRY: Service = "the registry";
const MAX_BODY_BYTES: u64 = 16 << 20;

/// The error does not repeat the text, which may hold a password.
pub fn parse_url(written: &str) -> Result<Url, &'static str> {
    let url = Url::parse(written).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none())
        .ok_or("not an http:// or https:// URL; percent-encode any password in it")
}

/// Sends a request. Returns the status and the body, which is null unless it is JSON.
pub fn exchange(request: RequestBuilder, timeout: Duration) -> Result<(StatusCode, Json), Error> {
    let response = request.timeout(timeout).send().map_err(|error| unanswered(error.without_url()))?;
    let status = response.status();
    let mut body = Vec::new();
    response.take(MAX_BODY_BYTES).read_to_end(&mut body).map_err(unanswered)?;
    Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
}

/// Whether time may cure a status.
pub fn is_outage(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500..)
}

pub fn outage(status: StatusCode) -> Error {
    Error::outage(REGISTRY, format!("it answered {status}"))
}

fn unanswered(error: impl StdError + Send + Sync + 'static) -> Error {
    classify(&error).with_source(error)
}

fn classify(error: &(dyn StdError + 'static)) -> Error {
    let cause = root_cause(error);
    if cause.downcast_ref().is_some_and(tls::is_refusal) {
        return Error::config(format!("TLS failed: {cause}; check `schema.registry.ssl.*`"));
    }
    match error.downcast_ref::<reqwest::Error>() {
        Some(error) if error.is_builder() => Error::config(format!("the request is invalid: {cause}")),
        _ => Error::outage(REGISTRY, cause.to_string()),
    }
}

pub fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    wrapped.map(|inner| inner as &dyn StdError).or(error.source()).map_or(error, root_cause)
}
