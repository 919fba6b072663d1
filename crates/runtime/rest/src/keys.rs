//! The key tables of the REST API.

use culvert_config::key_type::{Ignored, List, Secret, Text};
use culvert_config::{Key, choices, keys};

choices! {
    /// Whether a client must show a certificate.
    pub(crate) enum ClientAuth { None = "none", Requested = "requested", Required = "required" }
}

keys! {
    /// The keys of a worker file that set up the REST API.
    pub REST;
    /// Where to serve, as `http://host:port` or `https://host:port`. An empty host stands for every address. Unset, it
    /// is made of the next two keys.
    LISTENERS: List = Key::new("listeners");
    /// The address to serve at, without `listeners`. Unset, it is 127.0.0.1, or every address if a host name is advertised.
    HOST: Text = Key::new("rest.host.name");
    /// The port to serve at, without `listeners`. Unset, it is 8083.
    PORT: Option<u16> = Key::new("rest.port").range(0, 65535);
    /// Serves the `/admin` routes here, and no longer with the others. If it is empty, they are served nowhere.
    ADMIN_LISTENERS: List = Key::new("admin.listeners");
    /// The host in this worker's id. Unset, it is the first listener's, or else the machine's name.
    ADVERTISED_HOST: Text = Key::new("rest.advertised.host.name");
    /// The port in this worker's id. Unset, it is the first listener's.
    ADVERTISED_PORT: Option<u16> = Key::new("rest.advertised.port").range(0, 65535);
    /// `org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension` asks for a password.
    EXTENSIONS: List = Key::new("rest.extension.classes");
    /// The JAAS file whose entry `KafkaConnect` names the file of passwords. Unset, it is the one that
    /// `-Djava.security.auth.login.config` names in `KAFKA_OPTS`.
    JAAS_FILE: Text = Key::new("culvert.rest.jaas.file");
    /// The other origins whose pages may use the API, or `*` for all.
    ALLOWED_ORIGINS: List = Key::new("access.control.allow.origin");
    /// The methods that the pages of other origins may use.
    ALLOWED_METHODS: List = Key::new("access.control.allow.methods").default("GET,POST,HEAD");
    /// Workers do not talk to each other.
    ADVERTISED_LISTENER: Ignored = Key::new("rest.advertised.listener");
}

keys! {
    /// The keys of an HTTPS listener. If none has the listener's prefix, those without a prefix count.
    pub HTTPS;
    /// A JKS, PKCS12 or PEM file with the listener's key and certificate. A PEM key must not be encrypted.
    KEYSTORE: Text = Key::new("ssl.keystore.location");
    /// Its password.
    KEYSTORE_PASSWORD: Secret = Key::new("ssl.keystore.password");
    /// The key's password, if it has another.
    KEY_PASSWORD: Secret = Key::new("ssl.key.password");
    /// Whether a client must show a certificate.
    CLIENT_AUTH: ClientAuth = Key::new("ssl.client.auth").default("none");
    /// The file with the issuers of the clients' certificates.
    TRUSTSTORE: Text = Key::new("ssl.truststore.location");
    /// Its password.
    TRUSTSTORE_PASSWORD: Secret = Key::new("ssl.truststore.password");
    /// The versions that are offered. Older ones than these are never.
    VERSIONS: List = Key::new("ssl.enabled.protocols").default("TLSv1.2,TLSv1.3");
    /// Narrows the cipher suites, which all have forward secrecy and authenticated encryption.
    CIPHERS: List = Key::new("ssl.cipher.suites");
    /// A file's content tells its format.
    KEYSTORE_TYPE: Ignored = Key::new("ssl.keystore.type");
    /// A file's content tells its format.
    TRUSTSTORE_TYPE: Ignored = Key::new("ssl.truststore.type");
    /// `ssl.enabled.protocols` decides.
    CONTEXT: Ignored = Key::new("ssl.protocol");
    /// Workers do not talk to each other.
    IDENTIFICATION: Ignored = Key::new("ssl.endpoint.identification.algorithm");
}
