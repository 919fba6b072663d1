//! The settings of a bucket in S3 that most callers leave alone.

use http::{HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use crate::remote::md5_of;

/// What goes with [`S3Settings`](super::S3Settings), and has defaults.
pub struct S3Options {
    /// Where a URL names the bucket.
    pub addressing: Addressing,
    /// Each object's `Content-Type`.
    pub content_type: &'static str,
    /// See [`Location::requires_tags`](crate::Location::requires_tags).
    pub requires_tags: bool,
}

impl Default for S3Options {
    fn default() -> Self {
        Self { addressing: Addressing::Auto, content_type: "application/octet-stream", requires_tags: false }
    }
}

/// Where a URL names the bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// In the host at AWS's usual endpoints, and elsewhere in the path.
    Auto,
    /// In the path.
    Path,
    /// In the host, unless that is an IP address, or the bucket's dots would not match a certificate.
    VirtualHost,
    /// In the host of AWS's transfer acceleration, which takes the place of any endpoint.
    Accelerated,
}

/// The key of SSE-C.
pub struct CustomerKey {
    base64: SecretString,
    md5: HeaderValue,
}

impl CustomerKey {
    /// Reads 32 bytes in base64. The error does not repeat them.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match base64_simd::forgiving_decode_to_vec(text.as_bytes()) {
            Ok(key) if key.len() == 32 => {
                let base64 = base64_simd::STANDARD.encode_to_string(&key).into();
                Ok(Self { base64, md5: md5_of(&key.into()) })
            }
            _ => Err("it must be 32 bytes in base64, as `openssl rand -base64 32` prints them"),
        }
    }

    pub(super) fn base64(&self) -> &str {
        self.base64.expose_secret()
    }

    pub(super) fn headers(&self) -> HeaderMap {
        let mut key = HeaderValue::from_str(self.base64()).expect("base64 is ASCII");
        key.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert("x-amz-server-side-encryption-customer-algorithm", HeaderValue::from_static("AES256"));
        headers.insert("x-amz-server-side-encryption-customer-key", key);
        headers.insert("x-amz-server-side-encryption-customer-key-md5", self.md5.clone());
        headers
    }
}
