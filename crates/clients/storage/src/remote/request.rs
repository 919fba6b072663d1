//! The pieces of a request.

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use md5::{Digest, Md5};
use object_store::client::HttpRequest;
use object_store::path::Path;
use object_store::{PutPayload, RetryConfig};

use crate::store::StoreError;

pub(crate) const CONTENT_MD5: HeaderName = HeaderName::from_static("content-md5");

/// Turns off `object_store`'s own retries.
pub(crate) fn single_attempt() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

pub(crate) fn path(name: &str) -> Result<Path, StoreError> {
    Path::parse(name).map_err(|cause| StoreError::Refused(cause.to_string()))
}

/// The error repeats `text`, so this is not for a secret. `object_store` cannot sign anything but ASCII.
pub(crate) fn header_value(text: &str) -> Result<HeaderValue, StoreError> {
    match HeaderValue::from_str(text) {
        Ok(value) if text.is_ascii() => Ok(value),
        _ => Err(StoreError::Refused(format!("{text:?} cannot be sent as a header"))),
    }
}

/// The value of `Content-MD5`.
pub(crate) fn md5_of(content: &PutPayload) -> HeaderValue {
    let mut digest = Md5::new();
    for block in content {
        digest.update(block);
    }
    let text = base64_simd::STANDARD.encode_to_string(digest.finalize());
    HeaderValue::from_str(&text).expect("base64 is ASCII")
}

/// An unsigned request that `object_store` has no call for, with its body's length and MD5.
pub(crate) fn new_request(
    method: Method,
    url: &str,
    mut headers: HeaderMap,
    body: PutPayload,
) -> Result<HttpRequest, StoreError> {
    headers.insert(http::header::CONTENT_LENGTH, body.content_length().into());
    headers.insert(CONTENT_MD5, md5_of(&body));
    let mut request = HttpRequest::new(body.into());
    *request.method_mut() = method;
    *request.headers_mut() = headers;
    *request.uri_mut() =
        url.parse().map_err(|cause| StoreError::Refused(format!("cannot make a request's URL: {cause}")))?;
    Ok(request)
}
