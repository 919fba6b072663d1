//! What the dialects read alike about their stores.

use culvert_config::key_type::{Secret, Text};
use culvert_config::{ExposeSecret, Key, KeyInfo, Section, choices, keys, simple_name};
use culvert_storage::folder::Folder;
use culvert_storage::gcs::GcsCredentials;
use culvert_storage::s3::{ChecksumMode, ConditionalWrites, CredentialSource, Encryption};
use culvert_storage::{Location, RetryPolicy};
use url::Url;

/// Requests are retried without end, so a limit of no pause at all would flood a store that is down.
const MIN_BACKOFF_LIMIT_MILLIS: u64 = 100;

/// The provider classes of both of AWS's Java SDKs, without their packages.
const PROVIDER_CLASSES: [(&str, CredentialSource); 9] = [
    ("DefaultAWSCredentialsProviderChain", CredentialSource::DefaultChain),
    ("DefaultCredentialsProvider", CredentialSource::DefaultChain),
    ("EnvironmentVariableCredentialsProvider", CredentialSource::Environment),
    ("ProfileCredentialsProvider", CredentialSource::Profile { name: None, file: None }),
    ("WebIdentityTokenCredentialsProvider", CredentialSource::WebIdentity),
    ("WebIdentityTokenFileCredentialsProvider", CredentialSource::WebIdentity),
    ("ContainerCredentialsProvider", CredentialSource::Container),
    ("InstanceProfileCredentialsProvider", CredentialSource::Instance),
    ("EC2ContainerCredentialsProviderWrapper", CredentialSource::ContainerOrInstance),
];

choices! {
    pub(crate) enum ChecksumType { Auto = "auto", Sha256 = "sha256", Crc64Nvme = "crc64nvme" }
}

choices! {
    pub(crate) enum ChecksConditions { Auto = "auto", True = "true", False = "false" }
}

choices! {
    pub(crate) enum SseAlgorithm { Aes256 = "AES256", Kms = "aws:kms", KmsDsse = "aws:kms:dsse" }
}

impl SseAlgorithm {
    /// Only KMS takes a `key_id`.
    pub(super) fn encryption(self, key_id: Option<String>) -> Encryption {
        match self {
            Self::Aes256 => Encryption::Aes256,
            Self::Kms => Encryption::Kms { key_id },
            Self::KmsDsse => Encryption::DualLayerKms { key_id },
        }
    }
}

keys! {
    /// The keys that Culvert adds to every S3 sink.
    pub(super) S3_KEYS;
    /// How the store checks an upload. `auto` sends both until the store acknowledges the CRC, then that alone; after
    /// a refusal it sends SHA-256 alone. Only SHA-256 protects a body from tampering on an `http://` endpoint.
    CHECKSUM: ChecksumType = Key::new("culvert.s3.checksum").default("auto");
    /// Whether the store checks `If-None-Match` and `If-Match` on a write, which guards other data at no extra request.
    /// `auto` relies on that for AWS and a recent MinIO, and elsewhere also looks for each name first. `true` always
    /// relies on it. `false` only looks, and sends no condition.
    CONDITIONS: ChecksConditions = Key::new("culvert.s3.conditional.writes").default("auto");
}

pub(super) fn read_checksum(file: &Section<'_>) -> ChecksumMode {
    match file.get(&CHECKSUM) {
        ChecksumType::Auto => ChecksumMode::Auto,
        ChecksumType::Sha256 => ChecksumMode::Sha256,
        ChecksumType::Crc64Nvme => ChecksumMode::Crc64Nvme,
    }
}

pub(super) fn read_conditional_writes(file: &Section<'_>) -> ConditionalWrites {
    match file.get(&CONDITIONS) {
        ChecksConditions::Auto => ConditionalWrites::Auto,
        ChecksConditions::True => ConditionalWrites::Supported,
        ChecksConditions::False => ConditionalWrites::Unsupported,
    }
}

/// What one of the SDKs' provider classes stands for. The error also lists the dialect's `own_classes`.
pub(super) fn parse_provider_class(class: &str, own_classes: &[&str]) -> Result<CredentialSource, String> {
    let mut supported = own_classes.to_vec();
    for (name, source) in PROVIDER_CLASSES {
        if name == simple_name(class) {
            return Ok(source);
        }
        supported.push(name);
    }
    Err(format!("`{class}` is not supported; use one of {}", supported.join(", ")))
}

/// Reports a half of a key pair that no request could carry.
pub(super) fn check_key_text(file: &Section<'_>, key: &Key<Secret>) {
    if file.get(key).is_some_and(|secret| secret.expose_secret().contains(char::is_control)) {
        file.error(key, "it holds a line break or another control character");
    }
}

/// The value of a key that is sent as a header.
pub(super) fn read_header(file: &Section<'_>, key: &Key<Text>) -> Option<String> {
    let text = file.given(key)?;
    if text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
        return Some(text.to_owned());
    }
    file.error(key, "it is sent as a header, which takes only printable ASCII");
    None
}

/// The folder `bucket` within the one at `url`, which is the value of `endpoint`.
pub(super) fn read_folder(
    file: &Section<'_>,
    endpoint: &KeyInfo,
    url: &Url,
    bucket: &str,
) -> Option<Box<dyn Location>> {
    match Folder::new(url, bucket, endpoint.name) {
        Ok(folder) => Some(Box::new(folder)),
        Err(problem) => {
            file.error(endpoint, problem);
            None
        }
    }
}

/// Google's credentials, if the key of their `path` or that of their `json` is given.
pub(super) fn read_gcs_credentials(
    file: &Section<'_>,
    path: &Key<Text>,
    json: &Key<Secret>,
) -> Option<GcsCredentials> {
    if file.is_given(path) && file.is_given(json) {
        file.error(json, format_args!("`{}` is set too; keep one of the two", path.name));
    }
    let (key, credentials) = match file.given(path) {
        Some(text) => (path.info(), GcsCredentials::File(text.into())),
        None => (json.info(), GcsCredentials::Json(file.get(json)?)),
    };
    warn_of_credentials(file, key, credentials.check());
    Some(credentials)
}

/// Reports what a look at the credentials under `key` has found. It is no error, since a config may be checked where
/// its secrets are stand-ins, or its files are missing. `check --connect` and the task do fail.
pub(super) fn warn_of_credentials(file: &Section<'_>, key: &KeyInfo, check: Result<(), String>) {
    if let Err(problem) = check {
        file.lack(key, format_args!("the task will fail: {problem}"));
    }
}

/// A policy from keys that may be 0.
pub(super) fn retry_policy(first_millis: u64, max_millis: u64, quiet_retries: u32) -> RetryPolicy {
    RetryPolicy {
        first_millis: first_millis.max(1),
        max_millis: max_millis.max(MIN_BACKOFF_LIMIT_MILLIS),
        quiet_retries,
    }
}
