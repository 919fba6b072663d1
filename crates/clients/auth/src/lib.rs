//! Files of keys and certificates in Java's formats, as the PEM text that every TLS library takes.

#[cfg(test)]
mod fuzz;
mod jks;
mod keys;

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};

pub use self::keys::StoreKeys;

const PRIVATE_KEY: &str = "PRIVATE KEY";
const CERTIFICATE: &str = "CERTIFICATE";

/// A JKS, PKCS12 or PEM store's contents: its first key, that key's chain, then the other certificates.
/// The content decides the format, since many a `.jks` file is PKCS12.
pub fn read(path: &str, password: &str, key_password: &str) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read `{path}`: {error}"))?;
    let opened = match str::from_utf8(&bytes) {
        Ok(text) if text.contains("-----BEGIN ") => Ok(text.to_owned()),
        _ if bytes.starts_with(&jks::MAGIC) => jks::open(&bytes, password, key_password),
        _ => pkcs12(&bytes, password),
    };
    opened.map_err(|reason| format!("cannot open `{path}`: {reason}"))
}

fn pkcs12(bytes: &[u8], password: &str) -> Result<String, &'static str> {
    let file = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Relaxed)
        .map_err(|_| "the password is wrong, or the file is not JKS, PKCS12 or PEM")?;
    let mut blocks = Vec::new();
    if let Some((_, own)) = file.private_key_chain() {
        blocks.push(pem(PRIVATE_KEY, own.key().as_der()));
        blocks.extend(own.certs().iter().map(|it| pem(CERTIFICATE, it.as_der())));
    }
    for (_, entry) in file.entries() {
        if let KeyStoreEntry::Certificate(it) = entry {
            blocks.push(pem(CERTIFICATE, it.as_der()));
        }
    }
    Ok(blocks.concat())
}

/// OpenSSL takes no line longer than 64 characters.
fn pem(label: &str, der: &[u8]) -> String {
    let lines: String =
        der.chunks(48).map(|line| base64_simd::STANDARD.encode_to_string(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
