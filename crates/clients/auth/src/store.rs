//! Files of keys and certificates, in the formats that Java reads.

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};

use crate::jks;
use crate::pem::{self, CERTIFICATE, PRIVATE_KEY, Pem};

/// A JKS, PKCS12 or PEM store's contents: its first key, that key's chain, then the other certificates.
/// The content decides the format, since many a `.jks` file is PKCS12.
pub fn read_store(path: &str, password: &str, key_password: &str) -> Result<Pem, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read `{path}`: {error}"))?;
    let opened = match str::from_utf8(&bytes) {
        Ok(text) if text.contains("-----BEGIN ") => Ok(text.to_owned()),
        _ if bytes.starts_with(&jks::MAGIC) => jks::open(&bytes, password, key_password),
        _ => open_pkcs12(&bytes, password),
    };
    opened.map(Pem::new).map_err(|reason| format!("cannot open `{path}`: {reason}"))
}

fn open_pkcs12(bytes: &[u8], password: &str) -> Result<String, &'static str> {
    let store = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Relaxed)
        .map_err(|_| "the password is wrong, or the file is not JKS, PKCS12 or PEM")?;
    let mut text = String::new();
    if let Some((_, chain)) = store.private_key_chain() {
        text += &pem::block(PRIVATE_KEY, chain.key().as_der());
        for certificate in chain.certs() {
            text += &pem::block(CERTIFICATE, certificate.as_der());
        }
    }
    for (_, entry) in store.entries() {
        if let KeyStoreEntry::Certificate(certificate) = entry {
            text += &pem::block(CERTIFICATE, certificate.as_der());
        }
    }
    Ok(text)
}
