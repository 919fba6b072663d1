//! The `ssl.` keys, and why a broker's certificate was refused.

use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use culvert_auth::StoreKeys;
use culvert_config::Section;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError as Flaw, ClientConfig, ClientConnection, RootCertStore};

use super::{Security, keys};

const TRUSTSTORE: StoreKeys = StoreKeys {
    location: &keys::TRUSTSTORE,
    password: &keys::TRUSTSTORE_PASSWORD,
    key_password: None,
    inline: &[keys::TRUSTED.info()],
};
const KEYSTORE: StoreKeys = StoreKeys {
    location: &keys::KEYSTORE,
    password: &keys::KEYSTORE_PASSWORD,
    key_password: Some(&keys::KEY_PASSWORD),
    inline: &[keys::PRIVATE_KEY.info(), keys::CHAIN.info()],
};
const PROBE_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn read(file: &Section<'_>, security: &mut Security) {
    let has_certificate = |pem: &str| pem.contains("BEGIN CERTIFICATE");
    match TRUSTSTORE.read(file) {
        Some((_, pem)) if has_certificate(&pem) => security.set("ssl.ca.pem", pem),
        Some((key, _)) => file.error(key, "holds no certificate"),
        None => security.set("ssl.ca.location", "probe"),
    }
    match KEYSTORE.read(file) {
        Some((_, pem)) if has_certificate(&pem) && pem.contains("PRIVATE KEY") => {
            security.set("ssl.key.pem", &pem);
            security.set("ssl.certificate.pem", pem);
            // Without any, OpenSSL would ask for one on the terminal.
            security.set("ssl.key.password", file.exposed(&keys::KEY_PASSWORD).unwrap_or("unset"));
        }
        Some((key, _)) => file.error(key, "holds no private key with its certificate"),
        None => {}
    }
    let identification = file.parse(&keys::IDENTIFICATION, |text| match &*text.to_lowercase() {
        "https" => Ok("https"),
        "" => Ok("none"),
        _ => Err("use `https`, or nothing"),
    });
    security.set("ssl.endpoint.identification.algorithm", identification.unwrap_or("https"));
    if !file.get(&keys::VERSIONS).contains(&"TLSv1.2") {
        file.error(
            &keys::VERSIONS,
            "TLSv1.2 cannot be ruled out here; add it, and let the broker insist on TLSv1.3",
        );
    }
}

/// librdkafka does not say what is wrong with a certificate, so this shakes hands once more, and sends nothing else.
pub(crate) fn explain_distrust(address: &str, trusted_pem: Option<&str>) -> String {
    let fault = match handshake(address, trusted_pem) {
        Some(Flaw::NotValidForName | Flaw::NotValidForNameContext { .. }) => {
            "is for another host name; use a name that it holds, or set `ssl.endpoint.identification.algorithm=`"
        }
        Some(
            Flaw::Expired | Flaw::ExpiredContext { .. } | Flaw::NotValidYet | Flaw::NotValidYetContext { .. },
        ) => "has expired, or is not valid yet",
        _ => "is not trusted; put its issuer into `ssl.truststore.location`",
    };
    format!("the certificate of {address} {fault}")
}

fn handshake(address: &str, trusted_pem: Option<&str>) -> Option<Flaw> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match trusted_pem {
        Some(pem) => CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect(),
        None => rustls_native_certs::load_native_certs().certs,
    });
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().ok()?.with_root_certificates(roots);
    let host = ServerName::try_from(address.rsplit_once(':')?.0.trim_matches(['[', ']']).to_owned()).ok()?;
    let mut connection = ClientConnection::new(Arc::new(config.with_no_client_auth()), host).ok()?;
    let mut addresses = std::net::ToSocketAddrs::to_socket_addrs(address).ok()?;
    let mut socket = addresses.find_map(|it| TcpStream::connect_timeout(&it, PROBE_PATIENCE).ok())?;
    socket.set_read_timeout(Some(PROBE_PATIENCE)).ok()?;
    match connection.complete_io(&mut socket).err()?.downcast().ok()? {
        rustls::Error::InvalidCertificate(flaw) => Some(flaw),
        _ => None,
    }
}
