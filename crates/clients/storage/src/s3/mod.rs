//! Amazon S3, and the stores that speak its protocol.

mod capabilities;
mod checksum;
mod client;
mod credential_cache;
mod credentials;
mod errors;
mod location;
mod settings;
mod transport;

pub use self::credentials::{CredentialSource, Role};
pub use self::location::{MIN_PART_BYTES, S3Location};
pub use self::settings::{
    ChecksumMode, ConditionalWrites, Credentials, Encryption, S3SettingNames, S3Settings, parse_bucket,
    parse_region,
};
