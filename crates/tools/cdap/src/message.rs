//! A record's bytes, and its partition.

use culvert_record::{Struct, Value, java};
use md5::{Digest, Md5};

use culvert_job::json::{self, append};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Json,
}

impl Format {
    #[inline]
    pub fn write(self, out: &mut Vec<u8>, record: &Struct<'_>) -> Result<(), String> {
        if self == Self::Json {
            return json::write(out, Value::Struct(record));
        }
        for (index, value) in record.values.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            let start = out.len();
            match value {
                Value::String(text) => out.extend_from_slice(text.as_bytes()),
                other => write_cell(out, *other)?,
            }
            // A message of one field is that field, whatever it holds.
            if record.values.len() > 1 && needs_quotes(&out[start..]) {
                quote_from(out, start);
            }
        }
        Ok(())
    }
}

/// CDAP never quotes, so a reader would take such a cell for several, or for one in quotes.
#[inline]
fn needs_quotes(cell: &[u8]) -> bool {
    cell.starts_with(b"\"") || memchr::memchr3(b',', b'\n', b'\r', cell).is_some()
}

/// Quotes the cell that begins at `start`, as RFC 4180 does.
#[cold]
fn quote_from(out: &mut Vec<u8>, start: usize) {
    let cell = out.split_off(start);
    out.push(b'"');
    for byte in cell {
        if byte == b'"' {
            out.push(b'"');
        }
        out.push(byte);
    }
    out.push(b'"');
}

/// Appends a value without quotes. For bytes, decimals and records CDAP writes a Java object's address, which is of no use.
#[inline]
pub fn write_cell(out: &mut Vec<u8>, value: Value<'_>) -> Result<(), String> {
    match json::untagged(value) {
        Value::Null => {}
        Value::String(text) => out.extend_from_slice(text.as_bytes()),
        Value::Bytes(bytes) => base64_simd::STANDARD.encode_append(bytes, out),
        Value::Array(items) => write_list(out, *b"[]", items.iter().map(|item| (None, *item)))?,
        Value::Map(entries) => {
            write_list(out, *b"{}", entries.iter().map(|&(key, value)| (Some(key), value)))?
        }
        value @ (Value::Float32(_) | Value::Float64(_) | Value::Utf16(_)) => append(out, java::text(value)),
        value => json::write(out, value)?,
    }
    Ok(())
}

fn write_list<'a>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    entries: impl Iterator<Item = (Option<Value<'a>>, Value<'a>)>,
) -> Result<(), String> {
    out.push(open);
    for (index, (key, value)) in entries.enumerate() {
        append(out, if index > 0 { ", " } else { "" });
        if let Some(key) = key {
            write_cell(out, key)?;
            out.push(b'=');
        }
        write_cell(out, if value == Value::Null { Value::String("null") } else { value })?;
    }
    out.push(close);
    Ok(())
}

/// CDAP's own partitioner: the first four bytes of the MD5 of the key's UTF-16.
pub fn partition(key: &str, partitions: i32) -> i32 {
    (hash(key).unsigned_abs() % partitions.unsigned_abs()).cast_signed()
}

fn hash(key: &str) -> i32 {
    let digest: [u8; 16] =
        Md5::digest(key.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).into();
    i32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_go_to_cdaps_partitions() {
        for (key, expected) in [
            ("", (-645_128_748, 0, 0)),
            ("a", (-1_780_399_039, 1, 7)),
            ("jackson", (600_036_716, 2, 8)),
            ("user-42", (-833_583_694, 1, 10)),
            ("日本", (-1_817_282_486, 2, 2)),
            ("😀", (524_499_825, 0, 9)),
        ] {
            assert_eq!((hash(key), partition(key, 3), partition(key, 12)), expected, "{key}");
        }
    }
}
