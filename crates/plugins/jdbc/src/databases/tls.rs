//! What both drivers need of TLS. They use OpenSSL, which like Java accepts a server's certificate that signs itself
//! as an authority, or is of version 1.

use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::x509::{X509, X509Ref};

use crate::error::DatabaseError;

/// A client's key, with its certificate and those of its issuers.
pub struct Identity {
    pub key: PKey<Private>,
    pub certificate: X509,
    pub issuers: Vec<X509>,
}

impl Identity {
    /// Both may be the same store. Java's PostgreSQL driver also takes a bare key in DER.
    pub fn read(key_path: &str, certificate_path: &str, password: &str) -> Result<Self, String> {
        let bare = || PKey::private_key_from_der(&std::fs::read(key_path).ok()?).ok();
        let key = match culvert_auth::read_store(key_path, password, password) {
            Ok(pem) => {
                PKey::private_key_from_pem_passphrase(pem.as_bytes(), password.replace('\0', "").as_bytes())
                    .map_err(|_| format!("`{key_path}` holds no private key, or the password is wrong"))?
            }
            Err(cause) => bare().ok_or(cause)?,
        };
        let mut issuers = certificates(certificate_path, password)?;
        let certificate = issuers.remove(0);
        if !certificate.public_key().is_ok_and(|public| public.public_eq(&key)) {
            return Err(format!("the key in `{key_path}` does not go with its certificate"));
        }
        Ok(Self { key, certificate, issuers })
    }
}

/// A store's certificates, of which there is at least one.
pub fn certificates(path: &str, password: &str) -> Result<Vec<X509>, String> {
    let pem = culvert_auth::read_store(path, password, password)?;
    let found = X509::stack_from_pem(pem.as_bytes()).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("`{path}` holds no certificate"))
}

/// Whether a certificate without alternative names has `host` as its common name, which Java accepts.
pub fn has_only_common_name(certificate: &X509Ref, host: &str) -> bool {
    let mut names = certificate.subject_name().entries_by_nid(Nid::COMMONNAME);
    certificate.subject_alt_names().is_none()
        && names.any(|name| name.data().as_slice().eq_ignore_ascii_case(host.as_bytes()))
}

/// A broken connection is an outage, but a certificate that either side refuses is not. OpenSSL tells which only in
/// its text.
pub fn of_transport(message: String) -> DatabaseError {
    if message.contains("certificate verify failed") || message.contains(" alert ") {
        DatabaseError::Config(format!("{message}; check the URL's TLS parameters"))
    } else {
        DatabaseError::Outage(message)
    }
}
