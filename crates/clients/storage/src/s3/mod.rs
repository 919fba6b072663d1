//! Amazon S3, and the stores that speak its protocol.

mod address;
mod capabilities;
mod checksum;
mod client;
mod credentials;
mod errors;
mod location;
mod options;
mod settings;
mod signer;
mod tags;

pub use self::credentials::{Caller, CredentialSource, Role};
pub use self::location::{MIN_PART_BYTES, S3Location};
pub use self::options::{Addressing, CustomerKey, S3Options};
pub use self::settings::{
    ChecksumMode, ConditionalWrites, Credentials, Encryption, S3SettingNames, S3Settings, parse_bucket,
    parse_region,
};
