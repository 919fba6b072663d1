//! The TLS parameters of a `jdbc:mysql:` or `jdbc:mariadb:` URL.

use mysql_async::{ClientIdentity, SslOpts};
use openssl::error::ErrorStack;
use openssl::pkcs12::Pkcs12;
use openssl::stack::Stack;

use crate::databases::Url;
use crate::databases::tls::{Identity, certificates, has_only_common_name};

/// Each mode asks for more than the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Mode {
    Disabled,
    Preferred,
    Required,
    VerifyIssuer,
    VerifyName,
}

/// MySQL's spellings, then MariaDB's.
const MODES: [(&str, Mode); 9] = [
    ("DISABLED", Mode::Disabled),
    ("PREFERRED", Mode::Preferred),
    ("REQUIRED", Mode::Required),
    ("VERIFY_CA", Mode::VerifyIssuer),
    ("VERIFY_IDENTITY", Mode::VerifyName),
    ("disable", Mode::Disabled),
    ("trust", Mode::Required),
    ("verify-ca", Mode::VerifyIssuer),
    ("verify-full", Mode::VerifyName),
];

pub const NEWEST_VERSION: &str = "TLSv1.3";

pub struct Tls {
    pub mode: Mode,
    pub options: SslOpts,
    /// Whether the URL allows only [`NEWEST_VERSION`]. Nothing before TLS 1.2 is ever spoken.
    pub needs_newest: bool,
}

impl Tls {
    pub fn read(url: &mut Url, hosts: &[(String, u16)]) -> Result<Self, String> {
        let mode = mode(url)?;
        let mut options = SslOpts::default()
            .with_danger_accept_invalid_certs(mode < Mode::VerifyIssuer)
            .with_danger_skip_domain_validation(mode < Mode::VerifyName);
        let trusted = store(url, "trustCertificateKeyStoreUrl", "trustCertificateKeyStorePassword");
        if let Some((path, password)) = trusted.or(store(url, "serverSslCert", "trustStorePassword")) {
            let roots = certificates(&path, &password)?;
            // The driver checks only alternative names. If each trusted certificate is the host's own, none is needed.
            if roots.iter().all(|root| hosts.iter().all(|(host, _)| has_only_common_name(root, host))) {
                options = options.with_danger_skip_domain_validation(true);
            }
            let roots = roots.into_iter().flat_map(|root| root.to_der()).map(Into::into);
            options = options.with_disable_built_in_roots(true).with_root_certs(roots.collect());
        }
        let own = store(url, "clientCertificateKeyStoreUrl", "clientCertificateKeyStorePassword");
        if let Some((path, password)) = own.or(store(url, "keyStore", "keyStorePassword")) {
            let archive =
                archive(Identity::read(&path, &path, &password)?).map_err(|error| error.to_string())?;
            options = options.with_client_identity(Some(ClientIdentity::new(archive.into())));
        }
        Ok(Self { mode, options, needs_newest: needs_newest(url)? })
    }
}

/// `sslMode` beats the older flags.
fn mode(url: &mut Url) -> Result<Mode, String> {
    let uses = url.flag("useSSL")?.or(url.flag("useSsl")?);
    let requires = url.flag("requireSSL")?;
    let verifies = url.flag("verifyServerCertificate")?;
    let trusts = url.flag("trustServerCertificate")?;
    Ok(url.choose("sslMode", &MODES)?.unwrap_or(match (uses, url.scheme == "mariadb") {
        (Some(false), _) | (None, true) => Mode::Disabled,
        (Some(true), true) if trusts == Some(true) => Mode::Required,
        (Some(true), true) => Mode::VerifyName,
        _ if verifies == Some(true) => Mode::VerifyIssuer,
        _ if requires == Some(true) => Mode::Required,
        _ => Mode::Preferred,
    }))
}

fn needs_newest(url: &mut Url) -> Result<bool, String> {
    let lists = ["enabledTLSProtocols", "tlsVersions", "enabledSslProtocolSuites"].map(|name| url.take(name));
    match lists.into_iter().flatten().next() {
        Some(list) if list.contains("TLSv1.2") => Ok(false),
        Some(list) if list.contains(NEWEST_VERSION) => Ok(true),
        Some(_) => Err("the list of TLS versions has neither TLSv1.2 nor TLSv1.3".to_owned()),
        None => Ok(false),
    }
}

/// A store's path and its password.
fn store(url: &mut Url, location: &str, password: &str) -> Option<(String, String)> {
    let location = url.take(location);
    let password = url.take(password).unwrap_or_default();
    let location = location?;
    let path = location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(&location);
    Some((path.to_owned(), password))
}

/// The driver takes a client's key only as PKCS12.
fn archive(Identity { key, certificate, issuers }: Identity) -> Result<Vec<u8>, ErrorStack> {
    let mut chain = Stack::new()?;
    issuers.into_iter().try_for_each(|issuer| chain.push(issuer))?;
    Pkcs12::builder().pkey(&key).cert(&certificate).ca(chain).build2("")?.to_der()
}
