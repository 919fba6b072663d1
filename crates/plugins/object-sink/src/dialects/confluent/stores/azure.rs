//! The store keys of Confluent's Azure Blob Storage sink, as its manual gives them.

use culvert_config::key_type::{Ignored, Secret, Text};
use culvert_config::{Key, KeyInfo, Section, choices, joined_keys, keys};
use culvert_storage::azure::{AzureLocation, AzureLogin, AzureSettingNames, AzureSettings, parse_container};
use culvert_storage::{Destination, RetryPolicy};
use url::Url;

use super::{COMMON_KEYS, STORE_URL, proxy, read_common_keys};
use crate::dialects::store_keys::{read_folder, retry_policy, warn_of_credentials};

pub(crate) const KEYS: &[KeyInfo] = joined_keys![OWN_KEYS, COMMON_KEYS];

choices! {
    pub(crate) enum RetryType { Exponential = "EXPONENTIAL", Fixed = "FIXED" }
}

keys! {
    OWN_KEYS;
    /// The storage account.
    ACCOUNT: Text = Key::new("azblob.account.name").required();
    /// One of the account's keys.
    ACCOUNT_KEY: Secret = Key::new("azblob.account.key").required();
    /// The container, which must exist.
    CONTAINER: Text = Key::new("azblob.container.name").default("default");
    /// The size of a blob's blocks, of which a task holds two in memory. A smaller blob is one request.
    BLOCK_BYTES: usize = Key::new("azblob.block.size").range(5 << 20, 100 << 20).default("5242880");
    /// Whether the longest pause doubles with each retry of a request, or stays the same.
    RETRY_TYPE: RetryType = Key::new("azblob.retry.type").default("EXPONENTIAL");
    /// After this many retries the store counts as down, and the log says so. Retries go on.
    RETRIES: u32 = Key::new("azblob.retry.retries").default("3");
    /// The longest pause before a request's first retry.
    BACKOFF: u64 = Key::new("azblob.retry.backoff.ms").default("200");
    /// The longest pause before any retry.
    MAX_BACKOFF: u64 = Key::new("azblob.retry.max.backoff.ms").default("20000");
    /// The URL of an HTTP proxy. It may hold a user and a password.
    PROXY_URL: Secret = Key::new("azblob.proxy.url");
    /// The proxy's user, in place of any in its URL.
    PROXY_USER: Text = Key::new("azblob.proxy.user");
    /// The proxy's password, in place of any in its URL.
    PROXY_PASSWORD: Secret = Key::new("azblob.proxy.password");
    /// A request is given up when its connection falls silent, however long it has taken.
    CONNECTION_TIMEOUT: Ignored = Key::new("azblob.connection.timeout.ms");
    /// A secondary host takes no writes.
    SECONDARY_HOST: Ignored = Key::new("azblob.retry.secondary.host");
}

const SETTING_NAMES: AzureSettingNames = AzureSettingNames {
    container: CONTAINER.info().name,
    endpoint: ACCOUNT.info().name,
    credentials: ACCOUNT_KEY.info().name,
};
const SETTING_NAMES_WITH_URL: AzureSettingNames =
    AzureSettingNames { endpoint: STORE_URL.info().name, ..SETTING_NAMES };

pub(crate) fn read(file: &Section<'_>) -> Option<Destination> {
    let container = file.parse(&CONTAINER, parse_container);
    let part_bytes = file.get(&BLOCK_BYTES);
    let retry_policy = read_retry_policy(file);
    let location = match read_common_keys(file) {
        Some(url) if url.scheme() == "file" => read_folder(file, &STORE_URL, &url, container?)?,
        endpoint => Box::new(read_location(file, endpoint, container)?),
    };
    Some(Destination { location, part_bytes, retry_policy })
}

fn read_location(
    file: &Section<'_>,
    endpoint: Option<Url>,
    container: Option<&str>,
) -> Option<AzureLocation> {
    let proxy = proxy::read(file, &PROXY_URL, &PROXY_USER, &PROXY_PASSWORD);
    let setting_names = if endpoint.is_some() { &SETTING_NAMES_WITH_URL } else { &SETTING_NAMES };
    let account = file.given(&ACCOUNT)?.to_owned();
    let login = AzureLogin::AccountKey { account, key: file.get(&ACCOUNT_KEY)?, endpoint };
    warn_of_credentials(file, &ACCOUNT_KEY, login.check());
    let container = container?.to_owned();
    Some(AzureLocation::new(AzureSettings { container, login, proxy, user_agent: None, setting_names }))
}

fn read_retry_policy(file: &Section<'_>) -> RetryPolicy {
    let first_millis = file.get(&BACKOFF);
    let max_millis = match file.get(&RETRY_TYPE) {
        RetryType::Exponential => file.get(&MAX_BACKOFF),
        RetryType::Fixed => first_millis,
    };
    retry_policy(first_millis, max_millis, file.get(&RETRIES))
}
