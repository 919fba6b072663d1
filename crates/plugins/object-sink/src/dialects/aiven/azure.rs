//! Aiven's Azure Blob Storage sink.

use std::sync::Arc;

use culvert_config::key_type::{Secret, Text};
use culvert_config::{Key, Section, joined_keys, keys};
use culvert_plugin::SinkPlugin;
use culvert_storage::Destination;
use culvert_storage::azure::{AzureLocation, AzureLogin, AzureSettingNames, AzureSettings, parse_container};
use culvert_storage::s3::MIN_PART_BYTES;

use super::variant::{self, GCS_AND_AZURE_KEYS, Variant};
use crate::dialects::store_keys::{read_header, retry_policy, warn_of_credentials};

/// Aiven's Azure Blob Storage sink.
pub static AIVEN_AZURE_SINK: SinkPlugin = SinkPlugin {
    class: "io.aiven.kafka.connect.azure.sink.AzureBlobSinkConnector",
    keys: joined_keys![KEYS, GCS_AND_AZURE_KEYS],
    configure: |file, _| Some(Arc::new(super::read_variant(file, &AZURE)?)),
};

const AZURE: Variant = Variant {
    task_class: "io.aiven.kafka.connect.azure.sink.AzureBlobSinkTask",
    read_destination,
    compression: variant::COMPRESSION,
    fields: variant::FIELDS,
    is_s3: false,
};

keys! {
    KEYS;
    /// The storage account, with its key or a shared access signature.
    CONNECTION_STRING: Secret = Key::new("azure.storage.connection.string").required();
    /// The container, which must exist.
    CONTAINER: Text = Key::new("azure.storage.container.name").required();
    /// The `User-Agent` of each request. Unset, it names Culvert.
    USER_AGENT: Text = Key::new("azure.user.agent");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF: u64 = Key::new("azure.retry.backoff.initial.delay.ms").default("1000");
    /// The longest pause before any retry.
    MAX_BACKOFF: u64 = Key::new("azure.retry.backoff.max.delay.ms").default("32000");
    /// After this many attempts the store counts as down, and the log says so. Retries go on.
    ATTEMPTS: u32 = Key::new("azure.retry.backoff.max.attempts").default("6");
}

const SETTING_NAMES: AzureSettingNames = AzureSettingNames {
    container: CONTAINER.info().name,
    endpoint: CONNECTION_STRING.info().name,
    credentials: CONNECTION_STRING.info().name,
};

fn read_destination(file: &Section<'_>) -> Option<Destination> {
    let container = file.parse(&CONTAINER, parse_container);
    let user_agent = read_header(file, &USER_AGENT);
    let retry_policy =
        retry_policy(file.get(&BACKOFF), file.get(&MAX_BACKOFF), file.get(&ATTEMPTS).saturating_sub(1));
    let login = AzureLogin::ConnectionString(file.get(&CONNECTION_STRING)?);
    warn_of_credentials(file, &CONNECTION_STRING, login.check());
    let location = Box::new(AzureLocation::new(AzureSettings {
        container: container?.to_owned(),
        login,
        proxy: None,
        user_agent,
        setting_names: &SETTING_NAMES,
    }));
    Some(Destination { location, part_bytes: MIN_PART_BYTES, retry_policy })
}
