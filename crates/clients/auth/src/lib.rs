//! What every client and server of Culvert's shares about TLS and OAuth.
//!
//! A caller owns its config keys and its messages. It names a store's keys in [`StoreKeys`], reads the store as
//! [`Pem`], and takes from that what its TLS library needs.

#[cfg(test)]
mod fuzz;
pub mod http;
mod jks;
pub mod oauth;
mod pem;
mod store;
mod store_keys;
mod tls;

pub use self::pem::Pem;
pub use self::store::read_store;
pub use self::store_keys::{InlinePem, StoreKeys};
pub use self::tls::{HttpClientTls, TlsVersion, checks_host_name};
