//! A container: what a caller says about it, its address and its limits.

use std::fmt;
use std::sync::Arc;

use culvert_plugin::Outages;
use secrecy::SecretString;

use super::account::AzureLogin;
use super::client::AzureClient;
use crate::store::{Limits, Location, Store, StoreError};

const LIMITS: Limits = Limits { max_parts: 50_000, max_segment_bytes: None };

/// How to reach a container.
pub struct AzureSettings {
    /// A name that [`parse_container`] accepts.
    pub container: String,
    /// The storage account, and who signs the requests.
    pub login: AzureLogin,
    /// The URL of an HTTP proxy, which may hold a password.
    pub proxy: Option<SecretString>,
    /// The `User-Agent` of each request. `None` names Culvert.
    pub user_agent: Option<String>,
    /// What errors call these settings.
    pub setting_names: &'static AzureSettingNames,
}

/// How the caller's config spells each setting that an error may point to.
pub struct AzureSettingNames {
    /// The container.
    pub container: &'static str,
    /// The setting that says where the account is.
    pub endpoint: &'static str,
    /// The setting that holds the key or the shared access signature.
    pub credentials: &'static str,
}

/// A container in Azure Blob Storage.
pub struct AzureLocation(AzureSettings);

impl AzureLocation {
    /// It sends no request. A login that is malformed fails each attempt to open the store.
    pub fn new(settings: AzureSettings) -> Self {
        Self(settings)
    }
}

impl Location for AzureLocation {
    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, StoreError> {
        Ok(Arc::new(AzureClient::new(&self.0, outages)?))
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn identity(&self) -> String {
        let endpoint = self.0.login.account().map(|account| String::from(account.endpoint));
        format!("{} {self}", endpoint.unwrap_or_default())
    }
}

impl fmt::Display for AzureLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "az://{}", self.0.container)
    }
}

/// Checks a container's name against Azure's rules.
pub fn parse_container(name: &str) -> Result<&str, String> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(is_plain);
    if matches!(name, "$root" | "$web") || ((3..=63).contains(&name.len()) && name.split('-').all(is_word)) {
        return Ok(name);
    }
    Err(format!(
        "`{name}` is not a container's name, which has 3 to 63 lower-case letters, digits and single hyphens"
    ))
}
