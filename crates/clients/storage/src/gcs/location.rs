//! A bucket in GCS: what a caller says about it, its address and its limits.

use std::fmt;
use std::sync::Arc;

use culvert_plugin::Outages;
use secrecy::SecretString;
use url::Url;

use super::client::GcsClient;
use super::credentials::GcsCredentials;
use crate::remote::CredentialCache;
use crate::store::{Limits, Location, Store, StoreError};

const GOOGLES_ENDPOINT: &str = "https://storage.googleapis.com";
const LIMITS: Limits = Limits { max_parts: 10_000, max_segment_bytes: None };

/// How to reach a bucket, and how to write to it.
pub struct GcsSettings {
    /// A name that [`parse_bucket`] accepts.
    pub bucket: String,
    /// An `https://` or `http://` URL that serves the XML API. `None` is Google's.
    pub endpoint: Option<Url>,
    /// Who makes the requests.
    pub credentials: GcsCredentials,
    /// Each object's `Content-Encoding`. It does not change the bytes.
    pub content_encoding: Option<String>,
    /// The URL of an HTTP proxy, which may hold a password.
    pub proxy: Option<SecretString>,
    /// The `User-Agent` of each request. `None` names Culvert.
    pub user_agent: Option<String>,
    /// What errors call these settings.
    pub setting_names: &'static GcsSettingNames,
}

/// How the caller's config spells each setting that an error may point to.
pub struct GcsSettingNames {
    /// The bucket.
    pub bucket: &'static str,
    /// The endpoint.
    pub endpoint: &'static str,
    /// The path of a credentials file.
    pub credentials_path: &'static str,
    /// The text of a credentials file.
    pub credentials_json: &'static str,
}

/// A bucket in GCS.
pub struct GcsLocation(Arc<Bucket>);

/// What the clients of one bucket share.
pub(super) struct Bucket {
    pub settings: GcsSettings,
    pub endpoint: Url,
    pub tokens: CredentialCache<SecretString>,
}

impl GcsLocation {
    /// It sends no request, and looks for no credentials.
    pub fn new(settings: GcsSettings) -> Self {
        let googles = || Url::parse(GOOGLES_ENDPOINT).expect("the constant is a URL");
        let endpoint = settings.endpoint.clone().unwrap_or_else(googles);
        Self(Arc::new(Bucket { settings, endpoint, tokens: CredentialCache::new() }))
    }
}

impl Location for GcsLocation {
    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, StoreError> {
        Ok(Arc::new(GcsClient::new(self.0.clone(), outages)?))
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn identity(&self) -> String {
        format!("{} {self}", self.0.endpoint)
    }
}

impl fmt::Display for GcsLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gs://{}", self.0.settings.bucket)
    }
}

/// Checks a bucket's name against the rules of GCS.
pub fn parse_bucket(name: &str) -> Result<&str, String> {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_allowed = |character: char| is_plain(character) || matches!(character, '-' | '_' | '.');
    let has_plain_ends = name.starts_with(is_plain) && name.ends_with(is_plain);
    if (3..=222).contains(&name.len()) && has_plain_ends && name.chars().all(is_allowed) {
        return Ok(name);
    }
    Err(format!(
        "`{name}` is not a bucket's name, which has 3 to 222 lower-case letters, digits, dots, hyphens and underscores"
    ))
}
