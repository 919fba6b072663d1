//! A line of csv, which cannot tell a null from an empty text. Both are read as null.

use bumpalo::collections::Vec as BumpVec;
use culvert_record::Arena;

use super::{Cell, Field, Stored};
use crate::format::Contents;

pub(super) fn parse<'a>(
    mut line: &'a [u8],
    contents: &Contents,
    raw_value: bool,
    arena: &'a Arena,
) -> Option<Stored<'a>> {
    let fields = &contents.fields;
    // Only a raw value can hold commas, so it is what the others leave.
    let middle = fields.iter().position(|&field| field == Field::Value).unwrap_or(0);
    let mut stored = Stored::default();
    let mut set = |field, text: &'a [u8]| {
        match field {
            _ if text.is_empty() => {}
            Field::Key => stored.key = Cell::Flat(decode(text, arena)?),
            Field::Value => stored.value = Cell::Flat(if raw_value { text } else { decode(text, arena)? }),
            Field::Offset => stored.offset = Some(str::from_utf8(text).ok()?.parse().ok()?),
            Field::Timestamp => stored.timestamp = Some(str::from_utf8(text).ok()?.parse().ok()?),
            Field::Headers => stored.headers = headers(text, arena)?,
        }
        Some(())
    };
    for &field in &fields[..middle] {
        let comma = memchr::memchr(b',', line)?;
        set(field, &line[..comma])?;
        line = &line[comma + 1..];
    }
    for &field in fields[middle + 1..].iter().rev() {
        let comma = memchr::memrchr(b',', line)?;
        set(field, &line[comma + 1..])?;
        line = &line[..comma];
    }
    set(fields[middle], line)?;
    Some(stored)
}

fn headers<'a>(text: &[u8], arena: &'a Arena) -> Option<&'a [(&'a str, Cell<'a>)]> {
    let mut headers = BumpVec::new_in(arena);
    for header in str::from_utf8(text).ok()?.strip_suffix(';')?.split(';') {
        let (name, value) = header.split_once(':')?;
        let value = if value.is_empty() { Cell::Null } else { Cell::Raw(decode(value.as_bytes(), arena)?) };
        headers.push((str::from_utf8(decode(name.as_bytes(), arena)?).ok()?, value));
    }
    Some(headers.into_bump_slice())
}

#[inline]
fn decode<'a>(base64: &[u8], arena: &'a Arena) -> Option<&'a [u8]> {
    base64_simd::STANDARD.decode_inplace(arena.alloc_slice_copy(base64)).ok().map(|bytes| &*bytes)
}
