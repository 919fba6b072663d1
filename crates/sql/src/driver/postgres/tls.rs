//! The `ssl` parameters of a `jdbc:postgresql:` URL.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::driver::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

const VERIFY_FULL: (SslMode, Check) = (SslMode::Require, Check::IssuerAndName);
const PREFER: (SslMode, Check) = (SslMode::Prefer, Check::Nothing);
const MODES: [(&str, (SslMode, Check)); 6] = [
    ("disable", (SslMode::Disable, Check::Nothing)),
    ("allow", PREFER),
    ("prefer", PREFER),
    ("require", (SslMode::Require, Check::Nothing)),
    ("verify-ca", (SslMode::Require, Check::Issuer)),
    ("verify-full", VERIFY_FULL),
];
/// Whether each checks the server's certificate.
const FACTORIES: [(&str, bool); 3] = [
    ("org.postgresql.ssl.LibPQFactory", true),
    ("org.postgresql.ssl.DefaultJavaSSLFactory", true),
    ("org.postgresql.ssl.NonValidatingFactory", false),
];

pub fn configure(url: &mut Url) -> Result<(SslMode, MakeRustlsConnect), String> {
    let default = if url.flag("ssl")? == Some(true) { VERIFY_FULL } else { PREFER };
    let (mode, check) = url.choose("sslmode", &MODES)?.unwrap_or(default);
    let check = if url.choose("sslfactory", &FACTORIES)? == Some(false) { Check::Nothing } else { check };
    let root_file = url.take("sslrootcert");
    let roots = if check == Check::Nothing { RootCertStore::empty() } else { roots(root_file)? };

    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Verifier { check, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let (certificate, password) = (url.take("sslcert"), url.take("sslpassword").unwrap_or_default());
    let config = match url.take("sslkey") {
        Some(key) => {
            let chain = certificates(certificate.as_ref().unwrap_or(&key), &password)?;
            let config = builder.with_client_auth_cert(chain, private_key(&key, &password)?);
            config.map_err(|error| format!("`sslkey` does not go with its certificate: {error}"))?
        }
        None if certificate.is_some() => return Err("the parameter `sslcert` needs `sslkey`".to_owned()),
        None => builder.with_no_client_auth(),
    };
    Ok((mode, MakeRustlsConnect::new(config)))
}

/// Those in the given file, or else in Java's default one, or else the system's.
fn roots(file: Option<String>) -> Result<RootCertStore, String> {
    let default = std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|it| it.exists());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file.or(default.map(|path| path.display().to_string())) {
        Some(path) => certificates(&path, "")?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(roots)
}

fn certificates(path: &str, password: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let pem = culvert_keystore::read(path, password, password)?;
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect();
    if found.is_empty() { Err(format!("`{path}` holds no certificate")) } else { Ok(found) }
}

/// Java's driver takes a bare key in DER, or a store.
fn private_key(path: &str, password: &str) -> Result<PrivateKeyDer<'static>, String> {
    let bare = || PrivateKeyDer::try_from(std::fs::read(path).ok()?).ok();
    match culvert_keystore::read(path, password, password) {
        Ok(pem) => PrivateKeyDer::from_pem_slice(pem.as_bytes())
            .map_err(|_| format!("`{path}` holds no private key, or an encrypted one")),
        Err(cause) => bare().ok_or(cause),
    }
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// A certificate that is not checked proves nothing, and may be too old a kind for rustls to read.
    fn signed(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.check == Check::Nothing { Ok(HandshakeSignatureValid::assertion()) } else { verify() }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.check != Check::Nothing {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(
                &own,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.check == Check::IssuerAndName {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed(|| verify_tls12_signature(message, own, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed(|| verify_tls13_signature(message, own, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
