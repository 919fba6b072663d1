//! The key tables of the REST API.

use culvert_config::Kind::{Choice, Ignored, Integer, List, Secret, Text};
use culvert_config::{Finding, Key, keys};

keys! {
    /// The keys of a worker file that set up the REST API.
    pub REST;
    /// Where to serve, as `http://host:port` or `https://host:port`. An empty host stands for every address. Unset, it
    /// is `http://127.0.0.1:8083`, or `http://:8083` if a host name is advertised.
    LISTENERS = Key::new("listeners", List);
    /// Serves the `/admin` routes here, and no longer with the others. If it is empty, they are served nowhere.
    ADMIN_LISTENERS = Key::new("admin.listeners", List);
    /// The host in this worker's id. Unset, it is the first listener's, or else the machine's name.
    ADVERTISED_HOST = Key::new("rest.advertised.host.name", Text);
    /// The port in this worker's id, likewise.
    ADVERTISED_PORT = Key::new("rest.advertised.port", Integer(0, 65535));
    /// `org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension` asks for a password.
    EXTENSIONS = Key::new("rest.extension.classes", List);
    /// The JAAS file whose entry `KafkaConnect` names the file of passwords. Unset, it is the one that
    /// `-Djava.security.auth.login.config` names in `KAFKA_OPTS`.
    JAAS_FILE = Key::new("culvert.rest.jaas.file", Text);
    /// The other origins whose pages may use the API, or `*` for all.
    ALLOWED_ORIGINS = Key::new("access.control.allow.origin", List);
    /// The methods that they may use.
    ALLOWED_METHODS = Key::new("access.control.allow.methods", List).default("GET,POST,HEAD");
    /// Workers do not talk to each other.
    ADVERTISED_LISTENER = Key::new("rest.advertised.listener", Ignored);
}

keys! {
    /// The keys of an HTTPS listener. If none has the listener's prefix, those without a prefix count.
    pub HTTPS;
    /// A JKS, PKCS12 or PEM file with the listener's key and certificate. A PEM key must not be encrypted.
    KEYSTORE = Key::new("ssl.keystore.location", Text);
    /// Its password.
    KEYSTORE_PASSWORD = Key::new("ssl.keystore.password", Secret);
    /// The key's password, if it has another.
    KEY_PASSWORD = Key::new("ssl.key.password", Secret);
    /// Whether a client must show a certificate.
    CLIENT_AUTH = Key::new("ssl.client.auth", Choice(&["none", "requested", "required"])).default("none");
    /// The file with the issuers of the clients' certificates.
    TRUSTSTORE = Key::new("ssl.truststore.location", Text);
    /// Its password.
    TRUSTSTORE_PASSWORD = Key::new("ssl.truststore.password", Secret);
    /// The versions that are offered. Older ones than these are never.
    VERSIONS = Key::new("ssl.enabled.protocols", List).default("TLSv1.2,TLSv1.3");
    /// Narrows the cipher suites, which all have forward secrecy and authenticated encryption.
    CIPHERS = Key::new("ssl.cipher.suites", List);
    /// A file's content tells its format.
    KEYSTORE_TYPE = Key::new("ssl.keystore.type", Ignored);
    /// A file's content tells its format.
    TRUSTSTORE_TYPE = Key::new("ssl.truststore.type", Ignored);
    /// `ssl.enabled.protocols` decides.
    CONTEXT = Key::new("ssl.protocol", Ignored);
    /// Workers do not talk to each other.
    IDENTIFICATION = Key::new("ssl.endpoint.identification.algorithm", Ignored);
}

/// Whether a finding in a worker file rules out the REST API.
pub(crate) fn is_error_in(finding: &Finding) -> bool {
    const PREFIXES: [&str; 6] =
        ["listeners", "admin.listeners", "rest.", "culvert.rest.", "access.control.", "ssl."];
    finding.is_error()
        && finding.key.as_ref().is_some_and(|key| PREFIXES.iter().any(|it| key.starts_with(it)))
}
