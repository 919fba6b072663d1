//! What the stores that are reached over HTTP share.

mod credential_cache;
mod failure;
pub(crate) mod reads;
mod request;
mod transport;

pub(crate) use self::credential_cache::{CredentialCache, Expiring};
pub(crate) use self::failure::{Access, Failure, Rejection};
pub(crate) use self::request::{CONTENT_MD5, header_value, md5_of, new_request, path, single_attempt};
pub(crate) use self::transport::{Hook, Transport};
