//! The table of security keys.

use culvert_config::key_type::{Ignored, List, Millis, Secret, Text};
use culvert_config::{Key, choices, keys};

choices! {
    /// How brokers are reached.
    pub(crate) enum SecurityProtocol {
        Plaintext = "PLAINTEXT",
        Ssl = "SSL",
        SaslPlaintext = "SASL_PLAINTEXT",
        SaslSsl = "SASL_SSL",
    }
}

choices! {
    /// How a client logs in.
    pub(crate) enum SaslMechanism {
        Plain = "PLAIN",
        ScramSha256 = "SCRAM-SHA-256",
        ScramSha512 = "SCRAM-SHA-512",
        OAuthBearer = "OAUTHBEARER",
        Gssapi = "GSSAPI",
        AwsMskIam = "AWS_MSK_IAM",
    }
}

keys! {
    /// The security keys of a Kafka client, in Java's spelling.
    pub SECURITY_KEYS;
    /// How brokers are reached.
    PROTOCOL: SecurityProtocol = Key::new("security.protocol").default("PLAINTEXT");
    /// A JKS, PKCS12 or PEM file with the certificates to trust, in place of the system's.
    TRUSTSTORE: Text = Key::new("ssl.truststore.location");
    /// The truststore's password.
    TRUSTSTORE_PASSWORD: Secret = Key::new("ssl.truststore.password");
    /// The certificates to trust, as PEM text.
    TRUSTED: Text = Key::new("ssl.truststore.certificates");
    /// A JKS, PKCS12 or PEM file with the client's private key and its certificates.
    KEYSTORE: Text = Key::new("ssl.keystore.location");
    /// The keystore's password.
    KEYSTORE_PASSWORD: Secret = Key::new("ssl.keystore.password");
    /// The password of an encrypted PEM key, or of the key in a JKS file if it differs from the file's.
    KEY_PASSWORD: Secret = Key::new("ssl.key.password");
    /// The client's private key, as PEM text.
    PRIVATE_KEY: Secret = Key::new("ssl.keystore.key");
    /// The client's certificates, as PEM text.
    CHAIN: Text = Key::new("ssl.keystore.certificate.chain");
    /// `https` checks that a certificate is for the broker's host name. Empty skips that.
    IDENTIFICATION: Text = Key::new("ssl.endpoint.identification.algorithm").default("https");
    /// The versions of TLS to allow. The list must hold `TLSv1.2`, since that and TLSv1.3 are always allowed.
    VERSIONS: List = Key::new("ssl.enabled.protocols").default("TLSv1.2,TLSv1.3");
    /// How the client logs in.
    MECHANISM: SaslMechanism = Key::new("sasl.mechanism").default("GSSAPI");
    /// The login module and its options.
    JAAS: Secret = Key::new("sasl.jaas.config");
    /// The login's callback handler: Kafka's own `OAuthBearerLoginCallbackHandler`, or MSK's
    /// `IAMOAuthBearerLoginCallbackHandler`.
    LOGIN_HANDLER: Text = Key::new("sasl.login.callback.handler.class");
    /// The client's callback handler. Only MSK's handlers are supported.
    CLIENT_HANDLER: Text = Key::new("sasl.client.callback.handler.class");
    /// Where OAUTHBEARER gets its tokens: an issuer's URL, or a `file:` URL.
    ISSUER: Text = Key::new("sasl.oauthbearer.token.endpoint.url");
    /// The client's id at the token issuer, in place of the login module's `clientId`.
    CLIENT_ID: Text = Key::new("sasl.oauthbearer.client.credentials.client.id");
    /// The client's secret at the token issuer, in place of the login module's `clientSecret`.
    CLIENT_SECRET: Secret = Key::new("sasl.oauthbearer.client.credentials.client.secret");
    /// The scope to ask the token issuer for, in place of the login module's `scope`.
    SCOPE: Text = Key::new("sasl.oauthbearer.scope");
    /// The first part of the brokers' Kerberos principal, unless the login module has `serviceName`.
    SERVICE: Text = Key::new("sasl.kerberos.service.name");
    /// The program that gets tickets. It is run without a shell.
    KINIT: Text = Key::new("sasl.kerberos.kinit.cmd").default("kinit");
    /// How often `sasl.kerberos.kinit.cmd` is run.
    RELOGIN: Millis = Key::new("sasl.kerberos.min.time.before.relogin").range(0, i32::MAX as i64).default("60000");
    /// The truststore's content decides its format.
    TRUSTSTORE_TYPE: Ignored = Key::new("ssl.truststore.type");
    /// The keystore's content decides its format.
    KEYSTORE_TYPE: Ignored = Key::new("ssl.keystore.type");
    /// The name of Java's TLS context.
    CONTEXT: Ignored = Key::new("ssl.protocol");
}
