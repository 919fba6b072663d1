//! The store keys of Confluent's GCS sink, as its manual gives them.

use culvert_config::key_type::{Secret, Text};
use culvert_config::{Key, KeyInfo, Section, Severity, joined_keys, keys};
use culvert_storage::Destination;
use culvert_storage::gcs::{GcsCredentials, GcsLocation, GcsSettingNames, GcsSettings, parse_bucket};

use super::{COMMON_KEYS, STORE_URL, proxy, read_common_keys, retry_policy};
use crate::dialects::store_keys::{read_folder, read_gcs_credentials};

pub(crate) const KEYS: &[KeyInfo] = joined_keys![OWN_KEYS, COMMON_KEYS];

keys! {
    OWN_KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("gcs.bucket.name").required();
    /// The path of a service account's key file, or of a user's login file. With neither this nor
    /// `gcs.credentials.json`, Google's default credentials are used.
    CREDENTIALS_PATH: Text = Key::new("gcs.credentials.path");
    /// The text of a service account's key file, or of a user's login file.
    CREDENTIALS_JSON: Secret = Key::new("gcs.credentials.json");
    /// The size of an upload's parts, of which a task holds two in memory. A smaller object is one request.
    PART_BYTES: usize = Key::new("gcs.part.size").range(5 << 20, i32::MAX as i64).default("5242880");
    /// After this many retries the store counts as down, and the log says so. Retries go on.
    RETRIES: u32 = Key::new("gcs.part.retries").default("3");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF: u64 = Key::new("gcs.retry.backoff.ms").default("200");
    /// The URL of an HTTP proxy. It may hold a user and a password.
    PROXY_URL: Secret = Key::new("gcs.proxy.url");
    /// The proxy's user, in place of any in its URL.
    PROXY_USER: Text = Key::new("gcs.proxy.user");
    /// The proxy's password, in place of any in its URL.
    PROXY_PASSWORD: Secret = Key::new("gcs.proxy.password");
}

const SETTING_NAMES: GcsSettingNames = GcsSettingNames {
    bucket: BUCKET.info().name,
    endpoint: STORE_URL.info().name,
    credentials_path: CREDENTIALS_PATH.info().name,
    credentials_json: CREDENTIALS_JSON.info().name,
};

pub(crate) fn read(file: &Section<'_>) -> Option<Destination> {
    refuse_security_keys(file);
    let bucket = file.parse(&BUCKET, parse_bucket);
    let part_bytes = file.get(&PART_BYTES);
    let retry_policy = retry_policy(file.get(&BACKOFF), file.get(&RETRIES));
    let location = match read_common_keys(file) {
        Some(url) if url.scheme() == "file" => read_folder(file, &STORE_URL, &url, bucket?)?,
        endpoint => Box::new(GcsLocation::new(GcsSettings {
            endpoint,
            credentials: read_gcs_credentials(file, &CREDENTIALS_PATH, &CREDENTIALS_JSON)
                .unwrap_or(GcsCredentials::Default),
            content_encoding: None,
            proxy: proxy::read(file, &PROXY_URL, &PROXY_USER, &PROXY_PASSWORD),
            user_agent: None,
            setting_names: &SETTING_NAMES,
            bucket: bucket?.to_owned(),
        })),
    };
    Some(Destination { location, part_bytes, retry_policy })
}

/// An unknown key is only a warning, which is too little for one that asks for encryption or an ACL.
fn refuse_security_keys(file: &Section<'_>) {
    for (name, value) in file.entries() {
        if (name.starts_with("gcs.sse") || name.starts_with("gcs.acl")) && !value.is_empty() {
            file.claim(name);
            let message = "this is not supported; set the bucket's default key or ACL, and remove this key";
            file.report(Severity::Error, name, message);
        }
    }
}
