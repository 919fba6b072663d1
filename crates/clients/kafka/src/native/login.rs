//! Handing credentials to librdkafka.

use std::ffi::{CStr, CString};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rdkafka::bindings as rd;

use super::check;
use crate::context::Context;

/// Gives a client the OAUTHBEARER token for its next logins.
pub(crate) fn set_token(
    client: &rdkafka::client::Client<Context>,
    token: &str,
    expiry: SystemTime,
    extensions: &[(String, String)],
) -> Result<(), String> {
    let c_string = |text: &str| CString::new(text).map_err(|_| "the token holds a NUL".to_owned());
    let token = c_string(token)?;
    let extensions = extensions.iter().flat_map(|(name, value)| [c_string(name), c_string(value)]);
    let extensions = extensions.collect::<Result<Vec<_>, _>>()?;
    let mut pointers: Vec<_> = extensions.iter().map(|text| text.as_ptr()).collect();
    let expiry = expiry.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
    let mut reason = [0_u8; 256];
    // SAFETY: the client is alive, the strings end in NUL and are copied, and both lengths are the buffers' own.
    let status = unsafe {
        rd::rd_kafka_oauthbearer_set_token(
            client.native_ptr(),
            token.as_ptr(),
            expiry,
            c"culvert".as_ptr(),
            pointers.as_mut_ptr(),
            pointers.len(),
            reason.as_mut_ptr().cast(),
            reason.len(),
        )
    };
    let reason = CStr::from_bytes_until_nul(&reason).unwrap_or_default();
    check(status).map_err(|_| format!("the token cannot be used: {}", reason.to_string_lossy()))
}

/// The environment is the only way to tell librdkafka's Kerberos library of a cache.
pub(crate) fn set_ticket_cache(file: &Path) {
    // SAFETY: Rust's own readers take a lock. This runs at the latest when the cache is settled, which is before
    // any client has started the threads in which C code reads the environment.
    unsafe { std::env::set_var("KRB5CCNAME", file) }
}
