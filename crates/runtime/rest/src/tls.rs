//! The server's side of TLS, from Java's stores.

use std::sync::Arc;

use culvert_auth::{Pem, StoreKeys, TlsVersion};
use culvert_config::{KeyInfo, Section};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;

use crate::keys::{self, ClientAuth};

const KEYSTORE: StoreKeys = StoreKeys {
    location: &keys::KEYSTORE,
    password: &keys::KEYSTORE_PASSWORD,
    key_password: Some(&keys::KEY_PASSWORD),
    inline: &[],
};
const TRUSTSTORE: StoreKeys = StoreKeys {
    location: &keys::TRUSTSTORE,
    password: &keys::TRUSTSTORE_PASSWORD,
    key_password: None,
    inline: &[],
};

/// `None` after an error.
pub(crate) fn acceptor(section: &Section<'_>) -> Option<TlsAcceptor> {
    let provider = Arc::new(provider(section));
    let wanted = section.get(&keys::VERSIONS);
    let versions = TlsVersion::enabled(|name| wanted.contains(&name));
    let versions: Vec<_> = versions.into_iter().map(TlsVersion::for_rustls).collect();
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_protocol_versions(&versions);
    let builder =
        or_report(section, &keys::VERSIONS, builder.or(Err("no cipher suite is left for these versions")))?;
    let builder = builder.with_client_cert_verifier(verifier(section, provider)?);
    let pem = needed(section, &KEYSTORE, "an HTTPS listener needs this key")?;
    let key = pem.private_key().ok_or("holds no private key, or an encrypted PEM key");
    let config = builder.with_single_cert(pem.certificates(), or_report(section, &keys::KEYSTORE, key)?);
    or_report(section, &keys::KEYSTORE, config).map(|config| Arc::new(config).into())
}

fn provider(section: &Section<'_>) -> CryptoProvider {
    let (mut provider, wanted) = (aws_lc_rs::default_provider(), section.get(&keys::CIPHERS));
    provider.cipher_suites.retain(|suite| {
        let name = suite.suite().as_str().unwrap_or_default().replace("TLS13_", "TLS_");
        wanted.is_empty() || wanted.contains(&&*name)
    });
    provider
}

fn verifier(section: &Section<'_>, provider: Arc<CryptoProvider>) -> Option<Arc<dyn ClientCertVerifier>> {
    let is_optional = match section.get(&keys::CLIENT_AUTH) {
        ClientAuth::None => return Some(WebPkiClientVerifier::no_client_auth()),
        ClientAuth::Requested => true,
        ClientAuth::Required => false,
    };
    let roots = needed(section, &TRUSTSTORE, "`ssl.client.auth` needs this key")?.root_store();
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
    let builder = if is_optional { builder.allow_unauthenticated() } else { builder };
    or_report(section, &keys::TRUSTSTORE, builder.build())
}

fn needed(section: &Section<'_>, store: &StoreKeys, reason: &str) -> Option<Pem> {
    or_report(section, store.location, section.given(store.location).ok_or(reason))?;
    store.read(section).map(|(_, pem)| pem)
}

fn or_report<T>(
    section: &Section<'_>,
    key: &KeyInfo,
    outcome: Result<T, impl std::fmt::Display>,
) -> Option<T> {
    outcome.map_err(|error| section.error(key, error)).ok()
}
