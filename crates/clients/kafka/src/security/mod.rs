//! Java's `security.`, `ssl.` and `sasl.` properties.

mod kerberos;
mod keys;
mod login;
mod msk;
mod oauth;
mod sasl;
mod tickets;
mod tls;

use std::collections::BTreeMap;

use culvert_config::{Config, Finding, Settings, Severity};

pub use self::kerberos::keytab_login;
pub(crate) use self::keys::PROTOCOL;
pub use self::keys::SECURITY_KEYS;
use self::keys::SecurityProtocol;
pub(crate) use self::login::{Credential, Login};
pub use self::tickets::{discard_tickets, settle_ticket_cache};

/// Keys that only tune Java's own logins and TLS.
const IGNORED_PREFIXES: [&str; 9] = [
    "sasl.login.refresh.",
    "sasl.login.retry.",
    "sasl.login.connect.",
    "sasl.login.read.",
    "sasl.kerberos.ticket.renew.",
    "sasl.oauthbearer.header.",
    "ssl.keymanager.",
    "ssl.trustmanager.",
    "ssl.secure.random.",
];

/// What one client needs to reach a secured cluster.
#[derive(Default)]
pub(crate) struct Security {
    /// librdkafka's properties.
    pub native: Vec<(&'static str, String)>,
    /// The source of a credential that expires.
    pub login: Option<Box<dyn Login>>,
}

/// Whether a client property is about security.
pub fn is_security_key(name: &str) -> bool {
    ["security.", "ssl.", "sasl."].iter().any(|prefix| name.starts_with(prefix))
}

impl Security {
    /// Reads the stores that the properties name, and connects to nothing. It counts only if no finding is an error.
    pub fn read(properties: &BTreeMap<String, String>, brokers: &str) -> (Self, Vec<Finding>) {
        let config = Config::new(Settings::new("", properties));
        let file = config.root();
        let mut security = Self::default();
        file.declare(SECURITY_KEYS);
        let protocol = file.get(&keys::PROTOCOL);
        let (uses_tls, uses_sasl) = match protocol {
            SecurityProtocol::Plaintext => (false, false),
            SecurityProtocol::Ssl => (true, false),
            SecurityProtocol::SaslPlaintext => (false, true),
            SecurityProtocol::SaslSsl => (true, true),
        };
        security.set("security.protocol", protocol.to_string());
        if uses_tls {
            tls::read(&file, &mut security);
        }
        if uses_sasl {
            sasl::read(&file, brokers, &mut security);
        }
        for (name, value) in file.claim_all() {
            let is_known = SECURITY_KEYS.iter().any(|key| key.name == name)
                || IGNORED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            if name.starts_with("ssl.") && !uses_tls || name.starts_with("sasl.") && !uses_sasl {
                let idle = format_args!("has no effect while `security.protocol` is {protocol}");
                file.report(Severity::Warning, name, idle);
            } else if !is_known && !value.is_empty() {
                let hint = culvert_config::did_you_mean(name, SECURITY_KEYS.iter().map(|key| key.name));
                file.report(Severity::Error, name, format_args!("not supported{hint}"));
            }
        }
        (security, config.finish())
    }

    fn set(&mut self, key: &'static str, value: impl Into<String>) {
        self.native.push((key, value.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lines: &str) -> (BTreeMap<&'static str, String>, String) {
        let pairs = lines
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(key, value)| (key.into(), value.into()));
        let (security, findings) = Security::read(&pairs.collect(), "127.0.0.1:1");
        let findings = findings.iter().map(|finding| format!("{:?}{finding}\n", finding.severity));
        (security.native.into_iter().collect(), findings.collect())
    }

    #[test]
    fn a_login_module_becomes_a_user_and_a_password() {
        let (native, findings) = read(
            "security.protocol=sasl_ssl\nssl.endpoint.identification.algorithm=\nsasl.mechanism=SCRAM-SHA-512\n\
             sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=a password='b c';",
        );
        assert_eq!(findings, "");
        let keys =
            ["sasl.mechanism", "sasl.username", "sasl.password", "ssl.endpoint.identification.algorithm"];
        assert_eq!(keys.map(|key| &*native[key]), ["SCRAM-SHA-512", "a", "b c", "none"]);
    }

    #[test]
    fn what_cannot_be_honoured_is_an_error() {
        let plain = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.jaas.config=";
        let login = format!("{plain}PlainLoginModule required username=a password=hush");
        for (lines, expected) in [
            ("ssl.keystore.location=/none".to_owned(), "Warning: ssl.keystore.location: has no effect"),
            (plain.to_owned(), "Error: sasl.jaas.config: PLAIN needs"),
            (format!("{plain}PlainLoginModule required password=hush;"), "lacks the option `username`"),
            (format!("{plain}com.example.Own required;"), "Error: sasl.jaas.config: PLAIN takes"),
            (format!("{login} tokenauth=true;"), "delegation tokens"),
            (
                format!("{login};\nssl.cipher.suites=TLS_AES_128_GCM_SHA256"),
                "Error: ssl.cipher.suites: not supported",
            ),
            (format!("{login};\nssl.enabled.protocols=TLSv1.3"), "Error: ssl.enabled.protocols"),
            (format!("{login};\nsasl.client.callback.handler.class=a.B"), "cannot load Java classes"),
            (
                format!("{login};\nssl.truststore.location=/none"),
                "Error: ssl.truststore.location: cannot read",
            ),
        ] {
            let (_, findings) = read(&lines);
            assert!(findings.contains(expected) && !findings.contains("hush"), "{lines}: {findings}");
        }
    }
}
