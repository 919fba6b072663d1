//! A record as Kafka will hold it, in one run of bytes that can wait in memory or on disk.
//!
//! It is the timestamp, and then sized parts: the key, the value, and each header's name and value.

use std::iter;

const NULL: u32 = u32::MAX;
const NO_TIMESTAMP: i64 = -1;

/// Starts a message in `out`.
#[inline]
pub fn begin(out: &mut Vec<u8>, timestamp: Option<i64>) {
    out.clear();
    out.extend_from_slice(&timestamp.unwrap_or(NO_TIMESTAMP).to_ne_bytes());
}

/// Appends the next part, which is shorter than 4 GiB as every row is.
#[inline]
pub fn push(out: &mut Vec<u8>, part: Option<&[u8]>) {
    out.extend_from_slice(&part.map_or(NULL, |bytes| bytes.len() as u32).to_ne_bytes());
    out.extend_from_slice(part.unwrap_or_default());
}

#[inline]
pub fn timestamp(message: &[u8]) -> Option<i64> {
    message.first_chunk().map(|bytes| i64::from_ne_bytes(*bytes)).filter(|&millis| millis >= 0)
}

#[inline]
pub fn parts(message: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let mut rest = &message[size_of::<i64>()..];
    iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let length = Some(u32::from_ne_bytes(*length)).filter(|&length| length != NULL);
        let part;
        (part, rest) = after.split_at(length.unwrap_or(0) as usize);
        Some(length.map(|_| part))
    })
}
