//! The TLS parameters of a `jdbc:mysql:` or `jdbc:mariadb:` URL.

use mysql_async::{ClientIdentity, SslOpts};
use openssl::error::ErrorStack;
use openssl::pkcs12::Pkcs12;
use openssl::stack::Stack;

use crate::databases::Url;
use crate::databases::tls::{Identity, certificates, has_only_common_name};

/// Each mode asks for more than the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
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

/// What other clients call `sslMode`. Java's driver overlooks these.
const FOREIGN_NAMES: [&str; 4] = ["sslmode", "ssl-mode", "ssl_mode", "ssl"];
/// The words that people give those, besides the [`MODES`].
const FOREIGN_WORDS: [(&str, Mode); 5] = [
    ("allow", Mode::Preferred),
    ("prefer", Mode::Preferred),
    ("require", Mode::Required),
    ("true", Mode::Required),
    ("false", Mode::Disabled),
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

/// `sslMode` beats the older flags. One of its [`FOREIGN_NAMES`] counts only if it asks for more than Java would give.
fn mode(url: &mut Url) -> Result<Mode, String> {
    let uses = url.flag("useSSL")?.or(url.flag("useSsl")?);
    let requires = url.flag("requireSSL")?;
    let verifies = url.flag("verifyServerCertificate")?;
    let trusts = url.flag("trustServerCertificate")?;
    let mut mode = url.choose("sslMode", &MODES)?.unwrap_or(match (uses, url.scheme == "mariadb") {
        (Some(false), _) | (None, true) => Mode::Disabled,
        (Some(true), true) if trusts == Some(true) => Mode::Required,
        (Some(true), true) => Mode::VerifyName,
        _ if verifies == Some(true) => Mode::VerifyIssuer,
        _ if requires == Some(true) => Mode::Required,
        _ => Mode::Preferred,
    });
    for name in FOREIGN_NAMES {
        if let Some(asked) = url.choose(name, &[&MODES[..], &FOREIGN_WORDS].concat())?
            && asked > mode
            && asked > Mode::Preferred
        {
            url.warn_of_overlooked_tls(name, "sslMode");
            mode = asked;
        }
    }
    Ok(mode)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_clients_spelling_is_honoured_and_never_lowers_the_mode() {
        for (parameters, expected, warnings) in [
            ("sslmode=require", Mode::Required, 1),
            ("ssl-mode=REQUIRED", Mode::Required, 1),
            ("ssl-mode=VERIFY_CA", Mode::VerifyIssuer, 1),
            ("sslmode=disable", Mode::Preferred, 0),
            ("sslmode=require&sslMode=VERIFY_IDENTITY", Mode::VerifyName, 0),
        ] {
            let mut url = Url::parse(&format!("jdbc:mysql://db/shop?{parameters}"), &[]).unwrap();
            assert_eq!((mode(&mut url), url.warnings.len()), (Ok(expected), warnings), "{parameters}");
            assert!(url.unused_parameters().unwrap().is_empty());
        }
    }
}
