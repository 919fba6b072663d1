//! PEM text, the one form of keys and certificates that every TLS library takes.

use culvert_config::{ExposeSecret, SecretString};
use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub(crate) const PRIVATE_KEY: &str = "PRIVATE KEY";
pub(crate) const CERTIFICATE: &str = "CERTIFICATE";

/// The contents of a truststore or a keystore. It may hold a private key, so it cannot be printed.
pub struct Pem(SecretString);

impl Pem {
    /// Wraps `text`, without checking it.
    pub fn new(text: impl Into<SecretString>) -> Self {
        Self(text.into())
    }

    /// The text, for a library that parses it by itself.
    pub fn as_str(&self) -> &str {
        self.0.expose_secret()
    }

    /// The text's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.as_str().as_bytes()
    }

    /// The certificates, in order. Damaged ones are left out.
    pub fn certificates(&self) -> Vec<CertificateDer<'static>> {
        CertificateDer::pem_slice_iter(self.as_bytes()).flatten().collect()
    }

    /// The certificates, as the authorities that rustls trusts.
    pub fn root_store(&self) -> RootCertStore {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.certificates());
        roots
    }

    /// The first private key that is not encrypted.
    pub fn private_key(&self) -> Option<PrivateKeyDer<'static>> {
        PrivateKeyDer::from_pem_slice(self.as_bytes()).ok()
    }

    /// The certificates, as the authorities that an HTTP client trusts. `None` if one is damaged.
    pub fn http_roots(&self) -> Option<Vec<reqwest::Certificate>> {
        reqwest::Certificate::from_pem_bundle(self.as_bytes()).ok()
    }

    /// The private key with its certificates, as an HTTP client's identity. `None` if either is missing, or the key
    /// is encrypted.
    pub fn http_identity(&self) -> Option<reqwest::Identity> {
        reqwest::Identity::from_pem(self.as_bytes()).ok()
    }
}

/// One key or certificate as PEM text. OpenSSL takes no line longer than 64 characters.
pub(crate) fn block(label: &str, der: &[u8]) -> String {
    let lines: String =
        der.chunks(48).map(|line| base64_simd::STANDARD.encode_to_string(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
