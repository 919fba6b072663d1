//! Google Cloud Storage, by its XML API.

mod client;
mod credentials;
mod errors;
mod location;
mod tokens;

pub use self::credentials::GcsCredentials;
pub use self::location::{GcsLocation, GcsSettingNames, GcsSettings, parse_bucket};
