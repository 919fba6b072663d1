//! The `schema.registry.ssl.*` keys.

use culvert_auth::{HttpClientTls, InlinePem, StoreKeys, TlsVersion, checks_host_name};
use culvert_config::{Section, Severity};
use reqwest::{Certificate, Identity};

use crate::keys;

const TRUSTSTORE: StoreKeys = StoreKeys {
    location: &keys::TRUSTSTORE,
    password: &keys::TRUSTSTORE_PASSWORD,
    key_password: None,
    inline: &[InlinePem::Certificates(&keys::TRUSTED)],
};
const KEYSTORE: StoreKeys = StoreKeys {
    location: &keys::KEYSTORE,
    password: &keys::KEYSTORE_PASSWORD,
    key_password: Some(&keys::KEY_PASSWORD),
    inline: &[InlinePem::PrivateKey(&keys::PRIVATE_KEY), InlinePem::Certificates(&keys::CHAIN)],
};

/// `is_used` says whether a registry or the token issuer has an `https:` URL.
pub fn read(section: &Section<'_>, is_used: bool) -> HttpClientTls {
    refuse_unknown_keys(section);
    // A store's content decides its format, so these are only validated.
    section.get(&keys::TRUSTSTORE_TYPE);
    section.get(&keys::KEYSTORE_TYPE);

    let roots = read_roots(section);
    let identity = read_identity(section);
    let checks_host_name = section.parse(&keys::IDENTIFICATION, |algorithm| {
        let is_checked = checks_host_name(algorithm)?;
        if !is_checked && is_used && roots.is_none() {
            return Err("host names can go unchecked only with a truststore; set one, or remove this key");
        }
        Ok(is_checked)
    });
    let versions = section.parse(&keys::PROTOCOLS, |list| {
        let versions = TlsVersion::enabled(|name| list.split(',').any(|item| item.trim() == name));
        if versions.is_empty() { Err("only TLSv1.2 and TLSv1.3 are supported") } else { Ok(versions) }
    });
    HttpClientTls {
        is_used,
        roots,
        identity,
        checks_host_name: checks_host_name.unwrap_or(true),
        versions: versions.unwrap_or_default(),
    }
}

fn refuse_unknown_keys(section: &Section<'_>) {
    let ssl = section.within("schema.registry.ssl");
    for (name, _) in ssl.claim_all() {
        if !keys::KEYS.iter().any(|key| key.name.strip_prefix("schema.registry.ssl.") == Some(name)) {
            let supported =
                "a truststore, a keystore, enabled.protocols and endpoint.identification.algorithm";
            ssl.report(Severity::Error, name, format_args!("not supported; TLS takes {supported}"));
        }
    }
}

fn read_roots(section: &Section<'_>) -> Option<Vec<Certificate>> {
    let (key, pem) = TRUSTSTORE.read(section)?;
    let roots = pem.http_roots().unwrap_or_default();
    if roots.is_empty() {
        section.error(key, "holds no certificate");
    }
    Some(roots)
}

fn read_identity(section: &Section<'_>) -> Option<Identity> {
    let (key, pem) = KEYSTORE.read(section)?;
    let identity = pem.http_identity();
    if identity.is_none() {
        section.error(key, "holds no private key with its certificate; a PEM key must not be encrypted");
    }
    identity
}
