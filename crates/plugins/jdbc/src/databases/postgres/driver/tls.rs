//! The `ssl` parameters of a `jdbc:postgresql:` URL.

use std::net::TcpStream;

use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::ssl::{SslConnector, SslMethod, SslStream, SslVerifyMode, SslVersion};
use openssl::x509::X509;
use openssl::x509::store::X509StoreBuilder;
use openssl::x509::verify::X509VerifyFlags;

use crate::databases::Url;
use crate::databases::tls::{Identity, certificates, has_only_common_name};

/// Each mode asks for more than the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyIssuer,
    VerifyName,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Prefer),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyIssuer),
    ("verify-full", Mode::VerifyName),
];
/// The words for `ssl` that Java's driver reads as Culvert does.
const SSL_FLAGS: [(&str, Mode); 2] = [("true", Mode::VerifyName), ("false", Mode::Prefer)];
/// The other words that people give `ssl`, besides the [`MODES`]. Java's driver takes them all for `false`.
const SSL_WORDS: [(&str, Mode); 7] = [
    ("yes", Mode::VerifyName),
    ("required", Mode::Require),
    ("on", Mode::Require),
    ("1", Mode::Require),
    ("no", Mode::Prefer),
    ("off", Mode::Prefer),
    ("0", Mode::Prefer),
];
/// The most that each checks.
const FACTORIES: [(&str, Mode); 3] = [
    ("org.postgresql.ssl.LibPQFactory", Mode::VerifyName),
    ("org.postgresql.ssl.DefaultJavaSSLFactory", Mode::VerifyName),
    ("org.postgresql.ssl.NonValidatingFactory", Mode::Require),
];

/// OpenSSL's numbers for a certificate that lacks the host's name, or its address.
const NAME_MISMATCHES: [i32; 2] = [62, 64];

pub struct Tls {
    pub mode: Mode,
    /// `None` unless certificates are checked.
    roots: Option<Vec<X509>>,
    identity: Option<Identity>,
}

impl Tls {
    pub fn read(url: &mut Url) -> Result<Self, String> {
        let mode = mode(url)?;
        let mode = mode.min(url.choose("sslfactory", &FACTORIES)?.unwrap_or(Mode::VerifyName));
        let root_file = url.take("sslrootcert");
        let certificate = url.take("sslcert");
        let password = url.take("sslpassword").unwrap_or_default();
        let identity = match url.take("sslkey") {
            Some(key) => Some(Identity::read(&key, certificate.as_ref().unwrap_or(&key), &password)?),
            None if certificate.is_some() => return Err("the parameter `sslcert` needs `sslkey`".to_owned()),
            None => None,
        };
        Ok(Self {
            mode,
            roots: (mode >= Mode::VerifyIssuer).then(|| roots(root_file)).transpose()?,
            identity,
        })
    }

    /// A stream that has yet to shake hands.
    pub fn wrap(&self, host: &str, socket: TcpStream) -> Result<SslStream<TcpStream>, ErrorStack> {
        let mut builder = SslConnector::builder(SslMethod::tls_client())?;
        builder.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        let mut store = X509StoreBuilder::new()?;
        // Any certificate in the file is trusted, as in Java, also one that is no root.
        store.set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
        match &self.roots {
            Some(roots) => roots.iter().try_for_each(|root| store.add_cert(root.clone()))?,
            None => builder.set_verify(SslVerifyMode::NONE),
        }
        builder.set_cert_store(store.build());
        if let Some(Identity { key, certificate, issuers }) = &self.identity {
            builder.set_certificate(certificate)?;
            builder.set_private_key(key)?;
            issuers.iter().try_for_each(|issuer| builder.add_extra_chain_cert(issuer.clone()))?;
        }
        if self.mode == Mode::VerifyName {
            let host = host.to_owned();
            builder.set_verify_callback(SslVerifyMode::PEER, move |is_valid, context| {
                let is_excused = NAME_MISMATCHES.contains(&context.error().as_raw())
                    && context
                        .current_cert()
                        .is_some_and(|certificate| has_only_common_name(certificate, &host));
                is_valid || is_excused
            });
        }
        let connection = builder.build().configure()?.verify_hostname(self.mode == Mode::VerifyName);
        SslStream::new(connection.into_ssl(host)?, socket)
    }
}

/// `sslmode` beats `ssl`, which never gives less than Java's default.
fn mode(url: &mut Url) -> Result<Mode, String> {
    let is_flag = url.get("ssl").is_some_and(|word| word.eq_ignore_ascii_case("true"));
    let asked = url.choose("ssl", &[&SSL_FLAGS[..], &MODES, &SSL_WORDS].concat())?.unwrap_or(Mode::Prefer);
    if let Some(mode) = url.choose("sslmode", &MODES)? {
        return Ok(mode);
    }
    if asked > Mode::Prefer && !is_flag {
        url.warn_of_overlooked_tls("ssl", "sslmode");
    }
    Ok(asked.max(Mode::Prefer))
}

/// The hash of the server's certificate, to which SCRAM binds a login (RFC 5929).
pub fn server_end_point(stream: &SslStream<TcpStream>) -> Option<Vec<u8>> {
    let certificate = stream.ssl().peer_certificate()?;
    let digest = match certificate.signature_algorithm().object().nid().signature_algorithms()?.digest {
        Nid::MD5 | Nid::SHA1 => MessageDigest::sha256(),
        other => MessageDigest::from_nid(other)?,
    };
    Some(certificate.digest(digest).ok()?.to_vec())
}

/// The trusted certificates: those in the given file, or else in Java's default one, or else the system's.
fn roots(file: Option<String>) -> Result<Vec<X509>, String> {
    let default =
        std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|path| path.exists());
    match file.or(default.map(|path| path.display().to_string())) {
        Some(path) => certificates(&path, ""),
        None => Ok(rustls_native_certs::load_native_certs()
            .certs
            .iter()
            .flat_map(|der| X509::from_der(der))
            .collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ssl_is_honoured_in_any_word_and_never_turns_tls_off() {
        for (parameters, expected, warnings) in [
            ("ssl", Mode::VerifyName, 0),
            ("ssl=false", Mode::Prefer, 0),
            ("ssl=disable", Mode::Prefer, 0),
            ("ssl=require", Mode::Require, 1),
            ("ssl=REQUIRED", Mode::Require, 1),
            ("ssl=require&sslmode=disable", Mode::Disable, 0),
        ] {
            let mut url = Url::parse(&format!("jdbc:postgresql://db/shop?{parameters}"), &[]).unwrap();
            assert_eq!((mode(&mut url), url.warnings.len()), (Ok(expected), warnings), "{parameters}");
        }
    }
}
