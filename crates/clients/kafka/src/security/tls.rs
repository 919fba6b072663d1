//! From Java's `ssl.` keys to librdkafka's.

use culvert_auth::{InlinePem, Pem, StoreKeys, checks_host_name};
use culvert_config::{ExposeSecret, Section};

use super::{Security, keys};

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

pub(super) fn read(file: &Section<'_>, security: &mut Security) {
    let has_certificate = |pem: &Pem| pem.as_str().contains("BEGIN CERTIFICATE");
    match TRUSTSTORE.read(file) {
        Some((_, pem)) if has_certificate(&pem) => security.set("ssl.ca.pem", pem.as_str()),
        Some((key, _)) => file.error(key, "holds no certificate"),
        None => security.set("ssl.ca.location", "probe"),
    }
    match KEYSTORE.read(file) {
        Some((_, pem)) if has_certificate(&pem) && pem.as_str().contains("PRIVATE KEY") => {
            security.set("ssl.key.pem", pem.as_str());
            security.set("ssl.certificate.pem", pem.as_str());
            // Without a password, OpenSSL would ask for one on the terminal.
            let password = file.get(&keys::KEY_PASSWORD).unwrap_or_else(|| "unset".into());
            security.set("ssl.key.password", password.expose_secret());
        }
        Some((key, _)) => file.error(key, "holds no private key with its certificate"),
        None => {}
    }
    let is_checked = file.parse(&keys::IDENTIFICATION, checks_host_name).unwrap_or(true);
    security.set("ssl.endpoint.identification.algorithm", if is_checked { "https" } else { "none" });
    if !file.get(&keys::VERSIONS).contains(&"TLSv1.2") {
        file.error(
            &keys::VERSIONS,
            "TLSv1.2 cannot be ruled out here; add it, and let the broker insist on TLSv1.3",
        );
    }
}
