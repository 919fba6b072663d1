//! Aiven's GCS sink.

use std::sync::Arc;

use culvert_config::key_type::{Ignored, Secret, Text};
use culvert_config::{Key, Section, joined_keys, keys};
use culvert_plugin::SinkPlugin;
use culvert_storage::gcs::{GcsCredentials, GcsLocation, GcsSettingNames, GcsSettings, parse_bucket};
use culvert_storage::s3::MIN_PART_BYTES;
use culvert_storage::{Destination, parse_endpoint};

use super::variant::{self, GCS_AND_AZURE_KEYS, Variant};
use crate::dialects::store_keys::{read_folder, read_gcs_credentials, read_header, retry_policy};

/// GCS refuses every name that starts with this.
const RESERVED_PREFIX: &str = ".well-known/acme-challenge";

/// Aiven's GCS sink.
pub static AIVEN_GCS_SINK: SinkPlugin = SinkPlugin {
    class: "io.aiven.kafka.connect.gcs.GcsSinkConnector",
    keys: joined_keys![KEYS, GCS_AND_AZURE_KEYS],
    configure: |file, _| Some(Arc::new(super::read_variant(file, &GCS)?)),
};

const GCS: Variant = Variant {
    task_class: "io.aiven.kafka.connect.gcs.GcsSinkTask",
    read_destination,
    compression: variant::COMPRESSION,
    fields: variant::FIELDS,
    is_s3: false,
};

keys! {
    KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("gcs.bucket.name").required();
    /// The path of a service account's key file, or of a user's login file.
    CREDENTIALS_PATH: Text = Key::new("gcs.credentials.path");
    /// The text of a service account's key file, or of a user's login file.
    CREDENTIALS_JSON: Secret = Key::new("gcs.credentials.json");
    /// `true` takes Google's default credentials. With no credentials key at all, requests are anonymous.
    DEFAULT_CREDENTIALS: Option<bool> = Key::new("gcs.credentials.default");
    /// The URL of another endpoint than Google's, which must serve the XML API. `file:///some/folder` writes files instead.
    ENDPOINT: Text = Key::new("gcs.endpoint");
    /// Each object's `Content-Encoding`. It does not change the bytes.
    CONTENT_ENCODING: Text = Key::new("gcs.object.content.encoding");
    /// The `User-Agent` of each request. Unset, it names Culvert.
    USER_AGENT: Text = Key::new("gcs.user.agent");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF: u64 = Key::new("gcs.retry.backoff.initial.delay.ms").default("1000");
    /// The longest pause before any retry.
    MAX_BACKOFF: u64 = Key::new("gcs.retry.backoff.max.delay.ms").default("32000");
    /// After this many attempts the store counts as down, and the log says so. Retries go on.
    ATTEMPTS: u32 = Key::new("gcs.retry.backoff.max.attempts").default("6");
    /// The pause doubles with each retry.
    MULTIPLIER: Ignored = Key::new("gcs.retry.backoff.delay.multiplier");
    /// A request is retried for as long as the outage lasts.
    TOTAL_TIMEOUT: Ignored = Key::new("gcs.retry.backoff.total.timeout.ms");
}

const SETTING_NAMES: GcsSettingNames = GcsSettingNames {
    bucket: BUCKET.info().name,
    endpoint: ENDPOINT.info().name,
    credentials_path: CREDENTIALS_PATH.info().name,
    credentials_json: CREDENTIALS_JSON.info().name,
};

fn read_destination(file: &Section<'_>) -> Option<Destination> {
    if file.given(&variant::NAME_PREFIX).is_some_and(|prefix| prefix.starts_with(RESERVED_PREFIX)) {
        file.error(
            &variant::NAME_PREFIX,
            format_args!("GCS takes no name that starts with {RESERVED_PREFIX}"),
        );
    }
    let bucket = file.parse(&BUCKET, parse_bucket);
    let retry_policy =
        retry_policy(file.get(&BACKOFF), file.get(&MAX_BACKOFF), file.get(&ATTEMPTS).saturating_sub(1));
    let location = match file.parse(&ENDPOINT, parse_endpoint) {
        Some(url) if url.scheme() == "file" => read_folder(file, &ENDPOINT, &url, bucket?)?,
        endpoint => Box::new(GcsLocation::new(GcsSettings {
            endpoint,
            credentials: read_credentials(file),
            content_encoding: read_header(file, &CONTENT_ENCODING),
            proxy: None,
            user_agent: read_header(file, &USER_AGENT),
            setting_names: &SETTING_NAMES,
            bucket: bucket?.to_owned(),
        })),
    };
    Some(Destination { location, part_bytes: MIN_PART_BYTES, retry_policy })
}

fn read_credentials(file: &Section<'_>) -> GcsCredentials {
    let takes_default = file.get(&DEFAULT_CREDENTIALS) == Some(true);
    match read_gcs_credentials(file, &CREDENTIALS_PATH, &CREDENTIALS_JSON) {
        Some(credentials) => {
            if takes_default {
                file.error(
                    &DEFAULT_CREDENTIALS,
                    "another `gcs.credentials.` key is set too; keep one of them",
                );
            }
            credentials
        }
        None if takes_default => GcsCredentials::Default,
        None => {
            if !file.is_set(&DEFAULT_CREDENTIALS) && !file.is_set(&ENDPOINT) {
                let message =
                    "no credentials are set, so requests are anonymous; `true` takes Google's default ones";
                file.warn(&DEFAULT_CREDENTIALS, message);
            }
            GcsCredentials::Anonymous
        }
    }
}
