use culvert_config::Kind::{Choice, Ignored, Integer, List, Secret, Text};
use culvert_config::{Key, keys};

keys! {
    /// The security keys of a Kafka client, in Java's spelling.
    pub SECURITY_KEYS;
    /// How brokers are reached.
    PROTOCOL = Key::new("security.protocol", Choice(&["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]))
        .default("PLAINTEXT");
    /// A JKS, PKCS12 or PEM file with the certificates to trust, in place of the system's.
    TRUSTSTORE = Key::new("ssl.truststore.location", Text);
    /// The truststore's password.
    TRUSTSTORE_PASSWORD = Key::new("ssl.truststore.password", Secret);
    /// The certificates to trust, as PEM text.
    TRUSTED = Key::new("ssl.truststore.certificates", Text);
    /// A JKS, PKCS12 or PEM file with the client's private key and its certificates.
    KEYSTORE = Key::new("ssl.keystore.location", Text);
    /// The keystore's password.
    KEYSTORE_PASSWORD = Key::new("ssl.keystore.password", Secret);
    /// The password of an encrypted PEM key, or of the key in a JKS file if it differs from the file's.
    KEY_PASSWORD = Key::new("ssl.key.password", Secret);
    /// The client's private key, as PEM text.
    PRIVATE_KEY = Key::new("ssl.keystore.key", Secret);
    /// The client's certificates, as PEM text.
    CHAIN = Key::new("ssl.keystore.certificate.chain", Text);
    /// `https` checks that a certificate is for the broker's host name. Empty skips that.
    IDENTIFICATION = Key::new("ssl.endpoint.identification.algorithm", Text).default("https");
    /// It must hold `TLSv1.2`, since that and TLSv1.3 are always allowed.
    VERSIONS = Key::new("ssl.enabled.protocols", List).default("TLSv1.2,TLSv1.3");
    /// How the client logs in.
    MECHANISM = Key::new(
        "sasl.mechanism",
        Choice(&["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM"]),
    )
    .default("GSSAPI");
    /// The login module and its options.
    JAAS = Key::new("sasl.jaas.config", Secret);
    /// Kafka's own `OAuthBearerLoginCallbackHandler`, or MSK's `IAMOAuthBearerLoginCallbackHandler`.
    LOGIN_HANDLER = Key::new("sasl.login.callback.handler.class", Text);
    /// Only MSK's handlers are supported.
    CLIENT_HANDLER = Key::new("sasl.client.callback.handler.class", Text);
    /// Where OAUTHBEARER gets its tokens: an issuer's URL, or a `file:` URL.
    ISSUER = Key::new("sasl.oauthbearer.token.endpoint.url", Text);
    /// In place of the login module's `clientId`.
    CLIENT_ID = Key::new("sasl.oauthbearer.client.credentials.client.id", Text);
    /// In place of its `clientSecret`.
    CLIENT_SECRET = Key::new("sasl.oauthbearer.client.credentials.client.secret", Secret);
    /// In place of its `scope`.
    SCOPE = Key::new("sasl.oauthbearer.scope", Text);
    /// The first part of the brokers' Kerberos principal, unless the login module has `serviceName`.
    SERVICE = Key::new("sasl.kerberos.service.name", Text);
    /// The program that gets tickets. It is run without a shell.
    KINIT = Key::new("sasl.kerberos.kinit.cmd", Text).default("kinit");
    /// How often it is run.
    RELOGIN = Key::new("sasl.kerberos.min.time.before.relogin", Integer(0, i32::MAX as i64)).default("60000");
    /// The file's content decides.
    TRUSTSTORE_TYPE = Key::new("ssl.truststore.type", Ignored);
    /// The file's content decides.
    KEYSTORE_TYPE = Key::new("ssl.keystore.type", Ignored);
    /// It names Java's TLS context.
    CONTEXT = Key::new("ssl.protocol", Ignored);
}
