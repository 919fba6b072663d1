//! What a caller says about a bucket in S3.

use std::net::Ipv4Addr;

use secrecy::SecretString;
use url::Url;

use super::credentials::CredentialSource;
use super::options::CustomerKey;

/// How to reach a bucket, and how to write to it.
pub struct S3Settings {
    /// A name that [`parse_bucket`] accepts.
    pub bucket: String,
    /// A name that [`parse_region`] accepts.
    pub region: String,
    /// An `https://` or `http://` URL. `None` is AWS's for the region.
    pub endpoint: Option<Url>,
    /// Who signs the requests.
    pub credentials: Credentials,
    /// `None` leaves encryption to the bucket's default.
    pub encryption: Option<Encryption>,
    /// How the store checks an upload.
    pub checksum: ChecksumMode,
    /// Whether the store checks the conditions of a write.
    pub conditional_writes: ConditionalWrites,
    /// A canned ACL for each object, such as `bucket-owner-full-control`.
    pub acl: Option<&'static str>,
    /// The URL of an HTTP proxy, which may hold a password.
    pub proxy: Option<SecretString>,
    /// What errors call these settings.
    pub setting_names: &'static S3SettingNames,
}

/// How the caller's config spells each setting that an error may point to.
#[derive(Debug)]
pub struct S3SettingNames {
    /// The bucket.
    pub bucket: &'static str,
    /// The region.
    pub region: &'static str,
    /// The endpoint.
    pub endpoint: &'static str,
    /// The id of a key pair.
    pub access_key_id: &'static str,
    /// The secret of a key pair.
    pub secret_access_key: &'static str,
    /// The setting that leads to a role being assumed.
    pub role: &'static str,
    /// The encryption, if the config can set it.
    pub encryption: Option<&'static str>,
}

/// Who signs the requests.
pub enum Credentials {
    /// Nobody.
    Anonymous,
    /// A key pair from the config.
    KeyPair {
        /// The pair's id.
        access_key_id: SecretString,
        /// The pair's secret.
        secret_access_key: SecretString,
        /// The token that goes with a temporary pair.
        session_token: Option<SecretString>,
    },
    /// Whatever a source gives. It is asked again before that expires.
    Provided(CredentialSource),
}

/// Server-side encryption.
pub enum Encryption {
    /// With S3's own keys.
    Aes256,
    /// With a key in KMS.
    Kms {
        /// The key's id, alias or ARN. `None` is the account's key for S3.
        key_id: Option<String>,
    },
    /// In two layers, with a key in KMS.
    DualLayerKms {
        /// The key's id, alias or ARN. `None` is the account's key for S3.
        key_id: Option<String>,
    },
    /// With a key that S3 does not keep (SSE-C), and that therefore goes with every read too.
    Customer(CustomerKey),
}

/// How the store checks an upload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChecksumMode {
    /// By a CRC if it shows that it checks one, and otherwise by SHA-256. Finding that out may lose an upload.
    Auto,
    /// By the SHA-256 in each request's signature.
    Sha256,
    /// By CRC-64/NVME.
    Crc64Nvme,
}

/// Whether the store checks `If-None-Match` and `If-Match` on a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionalWrites {
    /// AWS does. Another store's first answer tells.
    Auto,
    /// It does.
    Supported,
    /// It does not, and is sent no condition.
    Unsupported,
}

/// Checks a bucket's name against S3's rules.
pub fn parse_bucket(name: &str) -> Result<&str, String> {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_plain)
            && label.ends_with(is_plain)
            && label.chars().all(|character| character == '-' || is_plain(character))
    };
    if (3..=63).contains(&name.len()) && name.split('.').all(is_label) && name.parse::<Ipv4Addr>().is_err() {
        return Ok(name);
    }
    Err(format!(
        "`{name}` is not a bucket's name, which has 3 to 63 lower-case letters, digits, dots and hyphens"
    ))
}

/// Checks that a region is one word, and so can be part of a host's name.
pub fn parse_region(text: &str) -> Result<&str, String> {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
    if !text.is_empty() && text.chars().all(is_allowed) {
        return Ok(text);
    }
    Err(format!("`{text}` is not a region; write one such as eu-west-1"))
}
