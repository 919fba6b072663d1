//! One HTTP exchange with a server that answers in JSON, and which of its failures time may cure.

use std::error::Error as StdError;
use std::io::{self, Read};

use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use rustls::AlertDescription;
use serde_json::Value as Json;

const MAX_BODY_BYTES: u64 = 16 << 20;

/// Why an exchange has no answer. It displays as its root cause, and never holds the URL.
#[derive(Debug, thiserror::Error)]
pub enum ExchangeError {
    /// One side of the TLS handshake does not accept the other.
    #[error("{0}")]
    TlsRefused(String),
    /// The request cannot be sent as it is.
    #[error("{0}")]
    InvalidRequest(String),
    /// The server is away, or the connection broke.
    #[error("{0}")]
    Unanswered(String),
}

/// Sends a request. Returns the status and the body, which is null unless it is JSON.
pub fn exchange(request: RequestBuilder) -> Result<(StatusCode, Json), ExchangeError> {
    let response = request.send().map_err(|error| classify(&error.without_url()))?;
    let status = response.status();
    let mut body = Vec::new();
    response.take(MAX_BODY_BYTES).read_to_end(&mut body).map_err(|error| classify(&error))?;
    Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
}

/// Whether time may cure a status.
pub fn is_outage(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500..)
}

/// The last error in a chain of sources.
pub fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    wrapped.map(|inner| inner as &dyn StdError).or(error.source()).map_or(error, root_cause)
}

fn classify(error: &(dyn StdError + 'static)) -> ExchangeError {
    let cause = root_cause(error);
    if cause.downcast_ref().is_some_and(is_tls_refusal) {
        ExchangeError::TlsRefused(cause.to_string())
    } else if error.downcast_ref().is_some_and(reqwest::Error::is_builder) {
        ExchangeError::InvalidRequest(cause.to_string())
    } else {
        ExchangeError::Unanswered(cause.to_string())
    }
}

fn is_tls_refusal(error: &rustls::Error) -> bool {
    match error {
        rustls::Error::AlertReceived(alert) => {
            !matches!(*alert, AlertDescription::InternalError | AlertDescription::CloseNotify)
        }
        rustls::Error::InvalidCertificate(_)
        | rustls::Error::InvalidMessage(_)
        | rustls::Error::PeerIncompatible(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_or_an_overload_is_an_outage_and_a_refusal_is_not() {
        let outage = |code| is_outage(StatusCode::from_u16(code).unwrap());
        assert_eq!([408, 429, 503, 400, 401].map(outage), [true, true, true, false, false]);
    }
}
