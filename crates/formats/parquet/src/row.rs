//! A row is a length of four bytes, and then the record in Avro's binary form.

use std::iter;

pub(crate) const LENGTH_BYTES: usize = size_of::<u32>();

/// The Avro bytes of each row.
pub(crate) fn split(mut rows: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let (length, rest) = rows.split_first_chunk()?;
        let datum;
        (datum, rows) = rest.split_at(u32::from_le_bytes(*length) as usize);
        Some(datum)
    })
}
