use culvert_config::{Key, Kind, keys};

const MAX_INT: i64 = i32::MAX as i64;
const STORE_TYPES: Kind = Kind::Choice(&["JKS", "PKCS12", "PEM"]);
const TOPIC_STRATEGY: &str = "io.confluent.kafka.serializers.subject.TopicNameStrategy";

keys! {
    /// The keys that Confluent's three converters share.
    pub KEYS;
    /// The registry's addresses, each with its path if it has one. When one is away, the next is tried.
    URL = Key::new("schema.registry.url", Kind::List).required();
    /// Whether writing registers the schema that it generates. It overrides `use.schema.id` and
    /// `use.latest.version`.
    AUTO_REGISTER = Key::new("auto.register.schemas", Kind::Boolean).default("true");
    /// Whether the registry normalizes a schema before it registers it or looks it up.
    NORMALIZE = Key::new("normalize.schemas", Kind::Boolean).default("false");
    /// The id of the schema to write with; -1 for none.
    USE_ID = Key::new("use.schema.id", Kind::Integer(-1, MAX_INT)).default("-1");
    /// Whether the schema of `use.schema.id` must be compatible with the generated one. Data that a
    /// schema cannot hold fails either way.
    ID_STRICT = Key::new("id.compatibility.strict", Kind::Boolean).default("true");
    /// Whether to read into, and write with, the subject's latest schema.
    USE_LATEST = Key::new("use.latest.version", Kind::Boolean).default("false");
    /// The same as `id.compatibility.strict`, for `use.latest.version`.
    LATEST_STRICT = Key::new("latest.compatibility.strict", Kind::Boolean).default("true");
    /// How long a task keeps to a latest schema before it asks again; -1 for as long as it runs.
    LATEST_TTL = Key::new("latest.cache.ttl.sec", Kind::Integer(-1, MAX_INT)).default("-1");
    /// How a key's subject is named: `TopicNameStrategy` gives `<topic>-key`, `RecordNameStrategy` the
    /// record's full name, and `TopicRecordNameStrategy` `<topic>-<full name>`.
    KEY_STRATEGY = Key::new("key.subject.name.strategy", Kind::Text).default(TOPIC_STRATEGY);
    /// The same for a value, where `TopicNameStrategy` gives `<topic>-value`.
    VALUE_STRATEGY = Key::new("value.subject.name.strategy", Kind::Text).default(TOPIC_STRATEGY);
    /// Where a key's schema id goes. Only `PrefixSchemaIdSerializer` is supported.
    KEY_ID_PLACE = Key::new("key.schema.id.serializer", Kind::Text);
    /// The same for a value.
    VALUE_ID_PLACE = Key::new("value.schema.id.serializer", Kind::Text);

    /// Where the user and password are: in the URL, in `basic.auth.user.info`, or in `sasl.jaas.config`.
    BASIC_SOURCE = Key::new("basic.auth.credentials.source", Kind::Choice(&["URL", "USER_INFO", "SASL_INHERIT"]))
        .alias("schema.registry.basic.auth.credentials.source").default("URL");
    /// `user:password`, for the source `USER_INFO`.
    USER_INFO = Key::new("basic.auth.user.info", Kind::Secret).alias("schema.registry.basic.auth.user.info");
    /// A JAAS entry with a `username` and a `password`, for the source `SASL_INHERIT`.
    JAAS = Key::new("sasl.jaas.config", Kind::Secret).alias("schema.registry.sasl.jaas.config");
    /// Where a bearer token comes from: `bearer.auth.token`, or an OAuth issuer.
    BEARER_SOURCE = Key::new("bearer.auth.credentials.source", Kind::Choice(&["STATIC_TOKEN", "OAUTHBEARER"]))
        .alias("schema.registry.bearer.auth.credentials.source").default("STATIC_TOKEN");
    /// The token, for the source `STATIC_TOKEN`.
    TOKEN = Key::new("bearer.auth.token", Kind::Secret).alias("schema.registry.bearer.auth.token");
    /// The issuer's token endpoint, for the source `OAUTHBEARER`.
    ISSUER = Key::new("bearer.auth.issuer.endpoint.url", Kind::Text)
        .alias("schema.registry.bearer.auth.issuer.endpoint.url");
    /// The client's id at the issuer.
    CLIENT_ID = Key::new("bearer.auth.client.id", Kind::Text).alias("schema.registry.bearer.auth.client.id");
    /// The client's secret at the issuer.
    CLIENT_SECRET = Key::new("bearer.auth.client.secret", Kind::Secret)
        .alias("schema.registry.bearer.auth.client.secret");
    /// The scope to ask the issuer for.
    SCOPE = Key::new("bearer.auth.scope", Kind::Text).alias("schema.registry.bearer.auth.scope");
    /// Sent as the header `target-sr-cluster`.
    CLUSTER = Key::new("bearer.auth.logical.cluster", Kind::Text)
        .alias("schema.registry.bearer.auth.logical.cluster");
    /// Sent as the header `Confluent-Identity-Pool-Id`.
    POOL = Key::new("bearer.auth.identity.pool.id", Kind::Text)
        .alias("schema.registry.bearer.auth.identity.pool.id");
    /// A header for every request to the registry.
    HEADER = Key::new("request.header.<name>", Kind::Secret);

    /// A JKS, PKCS12 or PEM file with the certificates to trust, in place of the system's.
    TRUSTSTORE = Key::new("schema.registry.ssl.truststore.location", Kind::Text);
    /// The truststore's password.
    TRUSTSTORE_PASSWORD = Key::new("schema.registry.ssl.truststore.password", Kind::Secret);
    /// The truststore's format. The file's content decides, whatever this says.
    TRUSTSTORE_TYPE = Key::new("schema.registry.ssl.truststore.type", STORE_TYPES);
    /// The certificates to trust, as PEM text.
    TRUSTED = Key::new("schema.registry.ssl.truststore.certificates", Kind::Text);
    /// A JKS, PKCS12 or PEM file with the client's private key and its certificates. A PEM key must not be encrypted.
    KEYSTORE = Key::new("schema.registry.ssl.keystore.location", Kind::Text);
    /// The keystore's password.
    KEYSTORE_PASSWORD = Key::new("schema.registry.ssl.keystore.password", Kind::Secret);
    /// The keystore's format. The file's content decides, whatever this says.
    KEYSTORE_TYPE = Key::new("schema.registry.ssl.keystore.type", STORE_TYPES);
    /// The password of the key in a JKS file, if it differs from the file's.
    KEY_PASSWORD = Key::new("schema.registry.ssl.key.password", Kind::Secret);
    /// The client's private key, as PEM text.
    PRIVATE_KEY = Key::new("schema.registry.ssl.keystore.key", Kind::Secret);
    /// The client's certificates, as PEM text.
    CHAIN = Key::new("schema.registry.ssl.keystore.certificate.chain", Kind::Text);
    /// `https` checks that the certificate is for the URL's host. Empty skips that, and needs a truststore.
    IDENTIFICATION = Key::new("schema.registry.ssl.endpoint.identification.algorithm", Kind::Text).default("https");
    /// The versions of TLS to allow.
    PROTOCOLS = Key::new("schema.registry.ssl.enabled.protocols", Kind::List).default("TLSv1.2,TLSv1.3");
    /// The name of Java's TLS context.
    PROTOCOL = Key::new("schema.registry.ssl.protocol", Kind::Ignored);

    /// An HTTP proxy through which the registry is reached. Proxy variables in the environment do not count.
    PROXY_HOST = Key::new("proxy.host", Kind::Text).alias("schema.registry.proxy.host");
    /// The proxy's port.
    PROXY_PORT = Key::new("proxy.port", Kind::Integer(-1, 65535)).alias("schema.registry.proxy.port");
    /// How long to wait for a connection. Keep it short: the task does nothing else meanwhile.
    CONNECT_TIMEOUT = Key::new("http.connect.timeout.ms", Kind::Integer(1, MAX_INT)).default("3000");
    /// How long to wait for an answer, after that.
    READ_TIMEOUT = Key::new("http.read.timeout.ms", Kind::Integer(1, MAX_INT)).default("5000");
    /// A task waits for the registry for as long as it is away.
    MAX_RETRIES = Key::new("max.retries", Kind::Ignored);
    /// See `errors.retry.delay.max.ms`.
    RETRY_WAIT = Key::new("retries.wait.ms", Kind::Ignored);
    /// See `errors.retry.delay.max.ms`.
    RETRY_MAX_WAIT = Key::new("retries.max.wait.ms", Kind::Ignored);
    /// The size of one of Java's caches.
    SCHEMAS_PER_SUBJECT = Key::new("max.schemas.per.subject", Kind::Ignored);
    /// The size of one of Java's caches.
    LATEST_CACHE_SIZE = Key::new("latest.cache.size", Kind::Ignored);
    /// `JsonConverter`'s key, which is often left behind. These converters always have schemas.
    SCHEMAS_ENABLE = Key::new("schemas.enable", Kind::Ignored);
}
