use culvert_config::key_type::{Ignored, List, Millis, Secret, Text};
use culvert_config::{Key, choices, keys};

const MAX_INT: i64 = i32::MAX as i64;
const TOPIC_STRATEGY: &str = "io.confluent.kafka.serializers.subject.TopicNameStrategy";

choices! {
    /// Where the user and password of basic authentication are.
    pub(crate) enum BasicSource { Url = "URL", UserInfo = "USER_INFO", SaslInherit = "SASL_INHERIT" }
}

choices! {
    /// Where a bearer token comes from.
    pub(crate) enum BearerSource { StaticToken = "STATIC_TOKEN", OAuthBearer = "OAUTHBEARER" }
}

choices! {
    /// The format of a truststore or a keystore.
    pub(crate) enum StoreType { Jks = "JKS", Pkcs12 = "PKCS12", Pem = "PEM" }
}

keys! {
    /// The keys that Confluent's three converters share.
    pub KEYS;
    /// The registry's addresses, each with its path if it has one. When one is away, the next is tried.
    URL: List = Key::new("schema.registry.url").required();
    /// Whether writing registers the schema that it generates. It overrides `use.schema.id` and
    /// `use.latest.version`.
    AUTO_REGISTER: bool = Key::new("auto.register.schemas").default("true");
    /// Whether the registry normalizes a schema before it registers it or looks it up.
    NORMALIZE: bool = Key::new("normalize.schemas").default("false");
    /// The id of the schema to write with; -1 for none.
    USE_ID: i32 = Key::new("use.schema.id").range(-1, MAX_INT).default("-1");
    /// Whether the schema of `use.schema.id` must be compatible with the generated one. Data that a
    /// schema cannot hold fails either way.
    ID_STRICT: bool = Key::new("id.compatibility.strict").default("true");
    /// Whether to read into, and write with, the subject's latest schema.
    USE_LATEST: bool = Key::new("use.latest.version").default("false");
    /// Whether the schema of `use.latest.version` must be compatible with the generated one. Data that a schema
    /// cannot hold fails either way.
    LATEST_STRICT: bool = Key::new("latest.compatibility.strict").default("true");
    /// How long a task keeps to a latest schema before it asks again; -1 for as long as it runs.
    LATEST_TTL: i64 = Key::new("latest.cache.ttl.sec").range(-1, MAX_INT).default("-1");
    /// How a key's subject is named: `TopicNameStrategy` gives `<topic>-key`, `RecordNameStrategy` the
    /// record's full name, and `TopicRecordNameStrategy` `<topic>-<full name>`.
    KEY_STRATEGY: Text = Key::new("key.subject.name.strategy").default(TOPIC_STRATEGY);
    /// How a value's subject is named: `TopicNameStrategy` gives `<topic>-value`, `RecordNameStrategy` the record's
    /// full name, and `TopicRecordNameStrategy` `<topic>-<full name>`.
    VALUE_STRATEGY: Text = Key::new("value.subject.name.strategy").default(TOPIC_STRATEGY);
    /// Where a key's schema id goes. Only `PrefixSchemaIdSerializer` is supported.
    KEY_ID_PLACE: Text = Key::new("key.schema.id.serializer");
    /// Where a value's schema id goes. Only `PrefixSchemaIdSerializer` is supported.
    VALUE_ID_PLACE: Text = Key::new("value.schema.id.serializer");

    /// Where the user and password are: in the URL, in `basic.auth.user.info`, or in `sasl.jaas.config`.
    BASIC_SOURCE: Option<BasicSource> = Key::new("basic.auth.credentials.source")
        .alias("schema.registry.basic.auth.credentials.source").default("URL");
    /// `user:password`, for the source `USER_INFO`.
    USER_INFO: Secret = Key::new("basic.auth.user.info").alias("schema.registry.basic.auth.user.info");
    /// A JAAS entry with a `username` and a `password`, for the source `SASL_INHERIT`.
    JAAS: Secret = Key::new("sasl.jaas.config").alias("schema.registry.sasl.jaas.config");
    /// Where a bearer token comes from: `bearer.auth.token`, or an OAuth issuer.
    BEARER_SOURCE: Option<BearerSource> = Key::new("bearer.auth.credentials.source")
        .alias("schema.registry.bearer.auth.credentials.source").default("STATIC_TOKEN");
    /// The token, for the source `STATIC_TOKEN`.
    TOKEN: Secret = Key::new("bearer.auth.token").alias("schema.registry.bearer.auth.token");
    /// The issuer's token endpoint, for the source `OAUTHBEARER`.
    ISSUER: Text = Key::new("bearer.auth.issuer.endpoint.url")
        .alias("schema.registry.bearer.auth.issuer.endpoint.url");
    /// The client's id at the issuer.
    CLIENT_ID: Text = Key::new("bearer.auth.client.id").alias("schema.registry.bearer.auth.client.id");
    /// The client's secret at the issuer.
    CLIENT_SECRET: Secret = Key::new("bearer.auth.client.secret")
        .alias("schema.registry.bearer.auth.client.secret");
    /// The scope to ask the issuer for.
    SCOPE: Text = Key::new("bearer.auth.scope").alias("schema.registry.bearer.auth.scope");
    /// Sent as the header `target-sr-cluster`.
    CLUSTER: Text = Key::new("bearer.auth.logical.cluster")
        .alias("schema.registry.bearer.auth.logical.cluster");
    /// Sent as the header `Confluent-Identity-Pool-Id`.
    POOL: Text = Key::new("bearer.auth.identity.pool.id")
        .alias("schema.registry.bearer.auth.identity.pool.id");
    /// A header for every request to the registry.
    HEADER: Secret = Key::new("request.header.<name>");

    /// A JKS, PKCS12 or PEM file with the certificates to trust, in place of the system's.
    TRUSTSTORE: Text = Key::new("schema.registry.ssl.truststore.location");
    /// The truststore's password.
    TRUSTSTORE_PASSWORD: Secret = Key::new("schema.registry.ssl.truststore.password");
    /// The truststore's format. The file's content decides, whatever this says.
    TRUSTSTORE_TYPE: Option<StoreType> = Key::new("schema.registry.ssl.truststore.type");
    /// The certificates to trust, as PEM text.
    TRUSTED: Text = Key::new("schema.registry.ssl.truststore.certificates");
    /// A JKS, PKCS12 or PEM file with the client's private key and its certificates. A PEM key must not be encrypted.
    KEYSTORE: Text = Key::new("schema.registry.ssl.keystore.location");
    /// The keystore's password.
    KEYSTORE_PASSWORD: Secret = Key::new("schema.registry.ssl.keystore.password");
    /// The keystore's format. The file's content decides, whatever this says.
    KEYSTORE_TYPE: Option<StoreType> = Key::new("schema.registry.ssl.keystore.type");
    /// The password of the key in a JKS file, if it differs from the file's.
    KEY_PASSWORD: Secret = Key::new("schema.registry.ssl.key.password");
    /// The client's private key, as PEM text.
    PRIVATE_KEY: Secret = Key::new("schema.registry.ssl.keystore.key");
    /// The client's certificates, as PEM text.
    CHAIN: Text = Key::new("schema.registry.ssl.keystore.certificate.chain");
    /// `https` checks that the certificate is for the URL's host. Empty skips that, and needs a truststore.
    IDENTIFICATION: Text = Key::new("schema.registry.ssl.endpoint.identification.algorithm").default("https");
    /// The versions of TLS to allow.
    PROTOCOLS: List = Key::new("schema.registry.ssl.enabled.protocols").default("TLSv1.2,TLSv1.3");
    /// The name of Java's TLS context.
    PROTOCOL: Ignored = Key::new("schema.registry.ssl.protocol");

    /// An HTTP proxy through which the registry is reached. Proxy variables in the environment do not count.
    PROXY_HOST: Text = Key::new("proxy.host").alias("schema.registry.proxy.host");
    /// The proxy's port.
    PROXY_PORT: Option<i32> = Key::new("proxy.port").range(-1, 65535).alias("schema.registry.proxy.port");
    /// How long to wait for a connection. Keep it short: the task does nothing else meanwhile.
    CONNECT_TIMEOUT: Millis = Key::new("http.connect.timeout.ms").range(1, MAX_INT).default("3000");
    /// How long to wait for the registry's answer, on top of `http.connect.timeout.ms`.
    READ_TIMEOUT: Millis = Key::new("http.read.timeout.ms").range(1, MAX_INT).default("5000");
    /// A task waits for the registry for as long as it is away.
    MAX_RETRIES: Ignored = Key::new("max.retries");
    /// See `errors.retry.delay.max.ms`.
    RETRY_WAIT: Ignored = Key::new("retries.wait.ms");
    /// See `errors.retry.delay.max.ms`.
    RETRY_MAX_WAIT: Ignored = Key::new("retries.max.wait.ms");
    /// The size of one of Java's caches.
    SCHEMAS_PER_SUBJECT: Ignored = Key::new("max.schemas.per.subject");
    /// The size of one of Java's caches.
    LATEST_CACHE_SIZE: Ignored = Key::new("latest.cache.size");
    /// `JsonConverter`'s key, which is often left behind. These converters always have schemas.
    SCHEMAS_ENABLE: Ignored = Key::new("schemas.enable");
}
