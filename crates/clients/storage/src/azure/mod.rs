//! Azure Blob Storage. A container is a bucket, and a block blob is an object.

mod account;
mod client;
mod errors;
mod location;

pub use self::account::AzureLogin;
pub use self::location::{AzureLocation, AzureSettingNames, AzureSettings, parse_container};
