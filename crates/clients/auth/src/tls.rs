//! What the `ssl.*` keys say, apart from the stores.

use reqwest::blocking::ClientBuilder;
use reqwest::{Certificate, Identity};
use rustls::SupportedProtocolVersion;

/// A version of TLS that Culvert speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsVersion {
    /// `TLSv1.2`.
    Tls12,
    /// `TLSv1.3`.
    Tls13,
}

impl TlsVersion {
    /// The versions whose names in `ssl.enabled.protocols` pass `is_listed`, oldest first.
    pub fn enabled(is_listed: impl Fn(&'static str) -> bool) -> Vec<Self> {
        let mut versions = Vec::new();
        for (name, version) in [("TLSv1.2", Self::Tls12), ("TLSv1.3", Self::Tls13)] {
            if is_listed(name) {
                versions.push(version);
            }
        }
        versions
    }

    /// The version, as rustls takes it.
    pub fn for_rustls(self) -> &'static SupportedProtocolVersion {
        match self {
            Self::Tls12 => &rustls::version::TLS12,
            Self::Tls13 => &rustls::version::TLS13,
        }
    }

    fn for_reqwest(self) -> reqwest::tls::Version {
        match self {
            Self::Tls12 => reqwest::tls::Version::TLS_1_2,
            Self::Tls13 => reqwest::tls::Version::TLS_1_3,
        }
    }
}

/// Parses `ssl.endpoint.identification.algorithm`: whether a server's certificate must be for its host name.
pub fn checks_host_name(algorithm: &str) -> Result<bool, &'static str> {
    match algorithm.to_lowercase().as_str() {
        "https" => Ok(true),
        "" => Ok(false),
        _ => Err("use `https`, or nothing"),
    }
}

/// The TLS settings of an HTTP client.
pub struct HttpClientTls {
    /// Whether any of the client's URLs is `https:`.
    pub is_used: bool,
    /// The authorities to trust. `None` stands for the system's.
    pub roots: Option<Vec<Certificate>>,
    /// The client's own key and certificates.
    pub identity: Option<Identity>,
    /// Whether a server's certificate must be for its host name. With the system's roots, it always must.
    pub checks_host_name: bool,
    /// The versions to allow, oldest first. Empty allows all.
    pub versions: Vec<TlsVersion>,
}

impl HttpClientTls {
    /// Gives these settings to a client.
    pub fn apply(&self, mut builder: ClientBuilder) -> ClientBuilder {
        if let Some(roots) = &self.roots {
            builder = builder.tls_certs_only(roots.clone());
            builder = builder.tls_danger_accept_invalid_hostnames(!self.checks_host_name);
        } else if !self.is_used {
            // Plain HTTP must work on a machine that has no certificates.
            builder = builder.tls_certs_only(Vec::new());
        }
        if let Some(identity) = &self.identity {
            builder = builder.identity(identity.clone());
        }
        if let (Some(oldest), Some(newest)) = (self.versions.first(), self.versions.last()) {
            builder = builder.tls_version_min(oldest.for_reqwest()).tls_version_max(newest.for_reqwest());
        }
        builder
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enabled_versions_come_oldest_first_and_without_unknown_ones() {
        let listed = ["TLSv1.3", "TLSv1.1", "TLSv1.2"];
        assert_eq!(
            TlsVersion::enabled(|name| listed.contains(&name)),
            [TlsVersion::Tls12, TlsVersion::Tls13]
        );
    }
}
