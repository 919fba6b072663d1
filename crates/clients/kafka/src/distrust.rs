//! Why a broker's certificate was refused.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use culvert_auth::Pem;
use rustls::pki_types::ServerName;
use rustls::{CertificateError as Flaw, ClientConfig, ClientConnection, RootCertStore};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(2);

/// librdkafka does not say what is wrong with a certificate, so this shakes hands once more, and sends nothing else.
pub(crate) fn explain_distrust(address: &str, truststore: Option<&Pem>) -> String {
    let fault = match handshake(address, truststore) {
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

fn handshake(address: &str, truststore: Option<&Pem>) -> Option<Flaw> {
    let roots = truststore.map_or_else(system_roots, Pem::root_store);
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().ok()?.with_root_certificates(roots);
    let host = ServerName::try_from(address.rsplit_once(':')?.0.trim_matches(['[', ']']).to_owned()).ok()?;
    let mut connection = ClientConnection::new(Arc::new(config.with_no_client_auth()), host).ok()?;
    let mut addresses = address.to_socket_addrs().ok()?;
    let mut socket =
        addresses.find_map(|address| TcpStream::connect_timeout(&address, HANDSHAKE_TIMEOUT).ok())?;
    socket.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).ok()?;
    match connection.complete_io(&mut socket).err()?.downcast().ok()? {
        rustls::Error::InvalidCertificate(flaw) => Some(flaw),
        _ => None,
    }
}

fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}
