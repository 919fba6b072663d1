//! A row is a length of four bytes, and then the record in Avro's binary form.

use std::iter;

use culvert_error::Error;

const LENGTH_BYTES: usize = size_of::<u32>();
/// Parquet counts a page's bytes in 31 bits, and a number takes up to eight times the room there.
const MAX_ROW_BYTES: usize = 1 << 27;

/// Appends a row of the Avro bytes that `encode` appends, and returns their length. On failure `out` is as it was.
#[inline]
pub(crate) fn append(
    out: &mut Vec<u8>,
    encode: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) -> Result<usize, Error> {
    let start = out.len();
    out.extend_from_slice(&[0; LENGTH_BYTES]);
    let length = encode(out).and_then(|()| match out.len() - start - LENGTH_BYTES {
        length @ ..=MAX_ROW_BYTES => Ok(length),
        length => Err(Error::record(format!("it takes {length} bytes, and a row can have {MAX_ROW_BYTES}"))),
    });
    let length = length.inspect_err(|_| out.truncate(start))?;
    out[start..][..LENGTH_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(length)
}

/// The Avro bytes of each row.
pub(crate) fn split(mut rows: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let (length, rest) = rows.split_first_chunk()?;
        let datum;
        (datum, rows) = rest.split_at(u32::from_le_bytes(*length) as usize);
        Some(datum)
    })
}
