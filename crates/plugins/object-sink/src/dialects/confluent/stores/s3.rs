//! The store keys of Confluent's S3 sink.

use culvert_config::key_type::{Ignored, Secret, Text};
use culvert_config::{Key, KeyInfo, Section, choices, joined_keys, keys};
use culvert_storage::Destination;
use culvert_storage::s3::{
    Addressing, ConditionalWrites, CustomerKey, Encryption, S3Location, S3Options, S3SettingNames,
    S3Settings, parse_bucket, parse_region,
};
use url::Url;

use super::{COMMON_KEYS, STORE_URL, proxy, read_common_keys, retry_policy, s3_credentials};
use crate::dialects::store_keys::{self, SseAlgorithm, read_checksum, read_folder, read_header};

const CANNED_ACLS: [&str; 8] = [
    "private",
    "public-read",
    "public-read-write",
    "authenticated-read",
    "aws-exec-read",
    "bucket-owner-read",
    "bucket-owner-full-control",
    "log-delivery-write",
];

pub(crate) const KEYS: &[KeyInfo] =
    joined_keys![OWN_KEYS, s3_credentials::KEYS, store_keys::S3_KEYS, COMMON_KEYS];

choices! {
    pub(crate) enum OnTaggingError { Ignore = "ignore", Fail = "fail" }
}

keys! {
    OWN_KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("s3.bucket.name").required();
    /// The bucket's region.
    REGION: Text = Key::new("s3.region").default("us-west-2");
    /// Whether a URL names the bucket in its path. `false` puts it in the host.
    PATH_STYLE: bool = Key::new("s3.path.style.access.enabled").default("true");
    /// Whether to write through AWS's transfer acceleration.
    WAN_MODE: bool = Key::new("s3.wan.mode").default("false");
    /// The size of an upload's parts, of which a task holds two in memory. A smaller object is one request.
    PART_BYTES: usize = Key::new("s3.part.size").range(5 << 20, i32::MAX as i64).default("5242880");
    /// After this many attempts the store counts as down, and the log says so. Retries go on.
    ATTEMPTS: u32 = Key::new("s3.part.retries").default("3");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF: u64 = Key::new("s3.retry.backoff.ms").default("200");
    /// A canned ACL for each object, such as `bucket-owner-full-control`.
    ACL: Text = Key::new("s3.acl.canned");
    /// Server-side encryption. Unset, the bucket's default.
    ENCRYPTION: Option<SseAlgorithm> = Key::new("s3.ssea.name");
    /// The KMS key for `aws:kms` and `aws:kms:dsse`. Unset, the account's key for S3.
    KMS_KEY: Text = Key::new("s3.sse.kms.key.id");
    /// With `AES256`, a key of your own (SSE-C): 32 bytes in base64. `verify` and `restore` need it too.
    CUSTOMER_KEY: Secret = Key::new("s3.sse.customer.key");
    /// What happens when the store refuses an object's tags: one warning, or the task fails. An outage is retried.
    ON_TAGGING_ERROR: OnTaggingError = Key::new("s3.object.behavior.on.tagging.error").default("ignore");
    /// The URL of an HTTP proxy for the requests to the bucket. It may hold a user and a password.
    PROXY_URL: Secret = Key::new("s3.proxy.url");
    /// The proxy's user, in place of any in its URL.
    PROXY_USER: Text = Key::new("s3.proxy.user");
    /// The proxy's password, in place of any in its URL.
    PROXY_PASSWORD: Secret = Key::new("s3.proxy.password");
    /// `false` sends no condition with a write, and looks for each name first. `culvert.s3.conditional.writes` beats it.
    SENDS_CONDITIONS: bool = Key::new("enable.conditional.writes").default("true");
    /// A replay writes the same names again, so no free name is searched for.
    SCAN_LIMIT: Ignored = Key::new("max.files.scan.limit");
    /// Every upload has a checksum, and also an MD5 if the bucket asks for one.
    SEND_DIGEST: Ignored = Key::new("s3.send.digest");
    /// No request waits for `100 Continue`.
    EXPECT_CONTINUE: Ignored = Key::new("s3.http.send.expect.continue");
    /// Buffers always grow as they fill.
    ELASTIC_BUFFER: Ignored = Key::new("s3.elastic.buffer.enable");
    /// Buffers always start small.
    ELASTIC_BUFFER_BYTES: Ignored = Key::new("s3.elastic.buffer.init.capacity");
}

const SETTING_NAMES: S3SettingNames = S3SettingNames {
    bucket: BUCKET.info().name,
    region: REGION.info().name,
    endpoint: STORE_URL.info().name,
    access_key_id: s3_credentials::ACCESS_KEY.info().name,
    secret_access_key: s3_credentials::SECRET_KEY.info().name,
    role: s3_credentials::ROLE.info().name,
    encryption: Some(ENCRYPTION.info().name),
};

pub(crate) fn read(file: &Section<'_>) -> Option<Destination> {
    let bucket = file.parse(&BUCKET, parse_bucket);
    let part_bytes = file.get(&PART_BYTES);
    let retry_policy = retry_policy(file.get(&BACKOFF), file.get(&ATTEMPTS).saturating_sub(1));
    let location = match read_common_keys(file) {
        Some(url) if url.scheme() == "file" => {
            for key in [ENCRYPTION.info(), KMS_KEY.info(), CUSTOMER_KEY.info(), ACL.info()] {
                if file.is_given(key) {
                    file.error(
                        key,
                        "a folder has no encryption and no ACLs; remove this key, or use an S3 endpoint",
                    );
                }
            }
            read_folder(file, &STORE_URL, &url, bucket?)?
        }
        endpoint => Box::new(read_location(file, endpoint, bucket)?),
    };
    Some(Destination { location, part_bytes, retry_policy })
}

fn read_location(file: &Section<'_>, endpoint: Option<Url>, bucket: Option<&str>) -> Option<S3Location> {
    let options = S3Options {
        addressing: read_addressing(file, bucket),
        content_type: "binary/octet-stream",
        requires_tags: file.get(&ON_TAGGING_ERROR) == OnTaggingError::Fail,
    };
    let region = file.parse(&REGION, parse_region);
    let settings = S3Settings {
        encryption: read_encryption(file, endpoint.as_ref()),
        endpoint,
        checksum: read_checksum(file),
        conditional_writes: read_conditional_writes(file),
        acl: if file.is_given(&ACL) { file.parse(&ACL, parse_acl) } else { None },
        proxy: proxy::read(file, &PROXY_URL, &PROXY_USER, &PROXY_PASSWORD),
        setting_names: &SETTING_NAMES,
        credentials: s3_credentials::read(file)?,
        bucket: bucket?.to_owned(),
        region: region?.to_owned(),
    };
    Some(S3Location::with_options(settings, options))
}

fn read_addressing(file: &Section<'_>, bucket: Option<&str>) -> Addressing {
    let is_path_style = file.get(&PATH_STYLE);
    if !file.get(&WAN_MODE) {
        return if is_path_style { Addressing::Path } else { Addressing::VirtualHost };
    }
    if is_path_style && file.is_set(&PATH_STYLE) {
        file.error(
            &WAN_MODE,
            format_args!("it names the bucket in the host; set `{}` to false", PATH_STYLE.name),
        );
    }
    if file.is_given(&STORE_URL) {
        file.error(&WAN_MODE, format_args!("it has an endpoint of its own; remove `{}`", STORE_URL.name));
    }
    if bucket.is_some_and(|bucket| bucket.contains('.')) {
        file.error(&WAN_MODE, "AWS does not accelerate a bucket whose name has a dot");
    }
    Addressing::Accelerated
}

fn read_conditional_writes(file: &Section<'_>) -> ConditionalWrites {
    if file.get(&SENDS_CONDITIONS) || file.is_set(&store_keys::CONDITIONS) {
        store_keys::read_conditional_writes(file)
    } else {
        ConditionalWrites::Unsupported
    }
}

/// A key that would go unused is an error, since the objects would not be encrypted as the config says.
fn read_encryption(file: &Section<'_>, endpoint: Option<&Url>) -> Option<Encryption> {
    let algorithm = file.get(&ENCRYPTION);
    let key_id = read_header(file, &KMS_KEY);
    if key_id.is_some() && !matches!(algorithm, Some(SseAlgorithm::Kms | SseAlgorithm::KmsDsse)) {
        file.error(&KMS_KEY, format_args!("set `{}` to aws:kms, or remove this key", ENCRYPTION.name));
    }
    let has_customer_key = file.is_given(&CUSTOMER_KEY);
    if has_customer_key && algorithm != Some(SseAlgorithm::Aes256) {
        file.error(&CUSTOMER_KEY, format_args!("set `{}` to AES256, or remove this key", ENCRYPTION.name));
    }
    if has_customer_key && endpoint.is_some_and(|url| url.scheme() == "http") {
        file.warn(
            &CUSTOMER_KEY,
            "the key goes with each request, and most stores refuse it without https://",
        );
    }
    match algorithm? {
        SseAlgorithm::Aes256 if has_customer_key => {
            file.parse_secret(&CUSTOMER_KEY, CustomerKey::parse).map(Encryption::Customer)
        }
        algorithm => Some(algorithm.encryption(key_id)),
    }
}

fn parse_acl(text: &str) -> Result<&'static str, String> {
    let known = CANNED_ACLS.into_iter().find(|acl| acl.eq_ignore_ascii_case(text));
    known.ok_or_else(|| format!("`{text}` is not supported; use one of {}", CANNED_ACLS.join(", ")))
}
