//! Java's `ssl.*` keys, on rustls.

use culvert_auth::StoreKeys;
use culvert_config::{Section, Severity};
use reqwest::blocking::ClientBuilder;
use reqwest::tls::Version;
use reqwest::{Certificate, Identity};
use rustls::{AlertDescription as Alert, Error};

use crate::keys::*;

const TRUST: StoreKeys = StoreKeys {
    location: &TRUSTSTORE,
    password: &TRUSTSTORE_PASSWORD,
    key_password: None,
    inline: &[TRUSTED.info()],
};
const OWN: StoreKeys = StoreKeys {
    location: &KEYSTORE,
    password: &KEYSTORE_PASSWORD,
    key_password: Some(&KEY_PASSWORD),
    inline: &[PRIVATE_KEY.info(), CHAIN.info()],
};

pub struct Tls {
    /// `None` stands for the system's.
    roots: Option<Vec<Certificate>>,
    identity: Option<Identity>,
    checks_host: bool,
    versions: (Version, Version),
}

impl Tls {
    pub fn read(section: &Section<'_>, is_used: bool) -> Self {
        let ssl = section.within("schema.registry.ssl");
        for (name, _) in ssl.claim_all() {
            if !KEYS.iter().any(|key| key.name.strip_prefix("schema.registry.ssl.") == Some(name)) {
                let supported =
                    "a truststore, a keystore, enabled.protocols and endpoint.identification.algorithm";
                ssl.report(Severity::Error, name, format_args!("not supported; TLS takes {supported}"));
            }
        }
        section.get(&TRUSTSTORE_TYPE);
        section.get(&KEYSTORE_TYPE);

        let trusted = TRUST.read(section);
        let roots = trusted.map(|(key, certificates)| {
            let roots = Certificate::from_pem_bundle(certificates.as_bytes()).unwrap_or_default();
            if roots.is_empty() {
                section.error(key, "holds no certificate");
            }
            roots
        });
        let own = OWN.read(section);
        let identity = own.and_then(|(key, identity)| {
            let fix = "holds no private key with its certificate; a PEM key must not be encrypted";
            Identity::from_pem(identity.as_bytes()).map_err(|_| section.error(key, fix)).ok()
        });
        let checks_host = section.parse(&IDENTIFICATION, |text| match text.to_lowercase().as_str() {
            "https" => Ok(true),
            "" if roots.is_some() || !is_used => Ok(false),
            "" => Err("host names can go unchecked only with a truststore; set one, or remove this key"),
            _ => Err("use `https`, or nothing"),
        });
        let versions =
            section.parse(&PROTOCOLS, |list| match (list.contains("TLSv1.2"), list.contains("TLSv1.3")) {
                (true, true) => Ok((Version::TLS_1_2, Version::TLS_1_3)),
                (true, false) => Ok((Version::TLS_1_2, Version::TLS_1_2)),
                (false, true) => Ok((Version::TLS_1_3, Version::TLS_1_3)),
                (false, false) => Err("only TLSv1.2 and TLSv1.3 are supported"),
            });
        Self {
            // Plain HTTP must work on a machine that has no certificates.
            roots: roots.or((!is_used).then(Vec::new)),
            identity,
            checks_host: checks_host.unwrap_or(true),
            versions: versions.unwrap_or((Version::TLS_1_2, Version::TLS_1_3)),
        }
    }

    pub fn apply(&self, mut builder: ClientBuilder) -> ClientBuilder {
        if let Some(roots) = &self.roots {
            builder =
                builder.tls_certs_only(roots.clone()).tls_danger_accept_invalid_hostnames(!self.checks_host);
        }
        if let Some(identity) = &self.identity {
            builder = builder.identity(identity.clone());
        }
        builder.tls_version_min(self.versions.0).tls_version_max(self.versions.1)
    }
}

/// Whether one side does not accept the other, as opposed to a connection that broke.
pub fn is_refusal(error: &Error) -> bool {
    match error {
        Error::AlertReceived(alert) => !matches!(*alert, Alert::InternalError | Alert::CloseNotify),
        Error::InvalidCertificate(_) | Error::InvalidMessage(_) | Error::PeerIncompatible(_) => true,
        _ => false,
    }
}
