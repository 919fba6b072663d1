//! The keys that say where Confluent's three sinks write, and as whom.

pub(crate) mod azure;
pub(crate) mod gcs;
mod proxy;
pub(crate) mod s3;
mod s3_credentials;

use culvert_config::key_type::{Ignored, Secret, Text};
use culvert_config::{Key, Section, keys};
use culvert_storage::{RetryPolicy, parse_endpoint};
use url::Url;

use crate::dialects::store_keys;

keys! {
    /// The keys that all three sinks have.
    COMMON_KEYS;
    /// The URL of another endpoint than the vendor's. `file:///some/folder` writes files instead.
    STORE_URL: Text = Key::new("store.url");
    /// Requests are retried by the store's own keys, and records are not delivered again.
    REDELIVERY_BACKOFF: Ignored = Key::new("retry.backoff.ms");
    /// Culvert needs no licence, and does not use this one.
    LICENSE: Secret = Key::new("confluent.license");
    /// Culvert keeps no licence in a topic. The keys that start with `confluent.topic.` are ignored too.
    LICENSE_TOPIC: Ignored = Key::new("confluent.topic");
}

/// Reads the keys that all three sinks have, and returns the endpoint.
fn read_common_keys(file: &Section<'_>) -> Option<Url> {
    file.within(LICENSE_TOPIC.name).claim_all();
    file.given(&STORE_URL)?;
    file.parse(&STORE_URL, parse_endpoint)
}

/// The policy of a sink that has no key for the longest pause.
fn retry_policy(first_millis: u64, quiet_retries: u32) -> RetryPolicy {
    store_keys::retry_policy(first_millis, first_millis.max(RetryPolicy::default().max_millis), quiet_retries)
}
