//! JSON's strings, in both directions. Text without escapes is scanned sixteen bytes at a time.

use bumpalo::Bump;
use bumpalo::collections::{String as BumpString, Vec as BumpVec};
use culvert_record::Value;
use wide::u8x16;

/// In UTF-8, a character beyond U+FFFF starts with this byte or a greater one.
const STARTS_FOUR_BYTES: u8 = 0xF0;

/// Appends `text` in quotes, with Java's escapes: upper-case hex, and a surrogate pair for each
/// character beyond U+FFFF.
#[inline(always)]
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let bytes = text.as_bytes();
    let is_written = match bytes.len() {
        8..=16 => write_short::<8>(out, bytes),
        4..8 => write_short::<4>(out, bytes),
        2..4 => write_short::<2>(out, bytes),
        _ => false,
    };
    if !is_written {
        write_any(out, text);
    }
}

/// Writes from `N` to twice `N` bytes, unless one needs an escape. Their two ends cover them, and
/// copying fixed widths saves a call of `memcpy`.
#[inline(always)]
fn write_short<const N: usize>(out: &mut Vec<u8>, bytes: &[u8]) -> bool {
    let (first, last) = (&bytes[..N], &bytes[bytes.len() - N..]);
    let mut lanes = [b' '; 16];
    lanes[..N].copy_from_slice(first);
    lanes[8..][..N].copy_from_slice(last);
    if escaped_on_writing(lanes.into()).any() {
        return false;
    }
    let start = out.len();
    out.extend_from_slice(&[b'"'; 18]);
    let between_quotes = &mut out[start + 1..][..bytes.len()];
    between_quotes[..N].copy_from_slice(first);
    between_quotes[bytes.len() - N..].copy_from_slice(last);
    out.truncate(start + bytes.len() + 2);
    true
}

fn write_any(out: &mut Vec<u8>, text: &str) {
    let bytes = text.as_bytes();
    let marks = |lanes: [u8; 16]| escaped_on_writing(lanes.into());
    out.push(b'"');
    match bytes.last_chunk() {
        Some(&last)
            if bytes.as_chunks().0.iter().fold(marks(last), |all, &chunk| all | marks(chunk)).none() =>
        {
            out.extend_from_slice(bytes);
        }
        _ => write_escaped(out, text),
    }
    out.push(b'"');
}

/// Appends a string that has an unpaired surrogate.
pub(crate) fn write_utf16(out: &mut Vec<u8>, units: &[u16]) {
    out.push(b'"');
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(character) => write_escaped(out, character.encode_utf8(&mut [0; 4])),
            Err(error) => write_unit(out, error.unpaired_surrogate()),
        }
    }
    out.push(b'"');
}

fn write_escaped(out: &mut Vec<u8>, mut text: &str) {
    loop {
        let (plain, rest) = text.split_at(length_before(text.as_bytes(), escaped_on_writing));
        out.extend_from_slice(plain.as_bytes());
        let mut characters = rest.chars();
        match characters.next() {
            None => return,
            Some('"') => out.extend_from_slice(b"\\\""),
            Some('\\') => out.extend_from_slice(b"\\\\"),
            Some('\x08') => out.extend_from_slice(b"\\b"),
            Some('\t') => out.extend_from_slice(b"\\t"),
            Some('\n') => out.extend_from_slice(b"\\n"),
            Some('\x0C') => out.extend_from_slice(b"\\f"),
            Some('\r') => out.extend_from_slice(b"\\r"),
            Some(other) => other.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| write_unit(out, unit)),
        }
        text = characters.as_str();
    }
}

fn write_unit(out: &mut Vec<u8>, unit: u16) {
    out.extend_from_slice(b"\\u");
    out.extend([12, 8, 4, 0].map(|shift| b"0123456789ABCDEF"[usize::from(unit >> shift & 15)]));
}

/// Whether any character needs a surrogate pair.
pub(crate) fn has_four_byte_character(text: &[u8]) -> bool {
    // Without an early end, this compiles to vector instructions.
    text.iter().copied().fold(0, u8::max) >= STARTS_FOUR_BYTES
}

/// How many bytes of a string stand for themselves, up to a quote, an escape or a control character.
#[inline(always)]
pub(crate) fn literal_length(bytes: &[u8]) -> usize {
    length_before(bytes, ends_literal)
}

/// Reads from after an opening quote to after the closing one, and leaves `text` at any fault.
pub(crate) fn unescape<'a>(text: &mut &str, bump: &'a Bump) -> Result<Value<'a>, &'static str> {
    // All up to the last unpaired surrogate, if there is one; and the text since.
    let mut units = BumpVec::new_in(bump);
    let mut string = BumpString::new_in(bump);
    loop {
        let (literal, rest) = text.split_at(literal_length(text.as_bytes()));
        string.push_str(literal);
        *text = rest;
        match rest.as_bytes().first() {
            Some(b'"') => break,
            Some(b'\\') => {}
            Some(_) => return Err("a string holds a control character that is not escaped"),
            None => return Err("a string has no closing quote"),
        }
        let (unit, rest) = escape(rest).ok_or("a string holds an unknown escape")?;
        let pair = if let 0xD800..0xDC00 = unit { escape(rest) } else { None };
        *text = rest;
        if let Some(character) = char::from_u32(unit.into()) {
            string.push(character);
        } else if let Some((low @ 0xDC00..0xE000, rest)) = pair {
            string.extend(char::decode_utf16([unit, low]).flatten());
            *text = rest;
        } else {
            units.extend(string.encode_utf16().chain([unit]));
            string.clear();
        }
    }
    *text = &text[1..];
    if units.is_empty() {
        return Ok(Value::String(string.into_bump_str()));
    }
    units.extend(string.encode_utf16());
    Ok(Value::Utf16(units.into_bump_slice()))
}

/// The UTF-16 unit for the escape at the start of `text`, and the text after it.
fn escape(text: &str) -> Option<(u16, &str)> {
    let (code, rest) = text.strip_prefix('\\')?.split_at_checked(1)?;
    let unit = match code.as_bytes()[0] {
        same @ (b'"' | b'\\' | b'/') => same,
        b'b' => b'\x08',
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => b'\x0C',
        b'r' => b'\r',
        b'u' => {
            let (hex, rest) = rest.split_at_checked(4)?;
            let unit = hex.chars().try_fold(0, |unit, digit| Some(unit << 4 | digit.to_digit(16)? as u16))?;
            return Some((unit, rest));
        }
        _ => return None,
    };
    Some((unit.into(), rest))
}

#[inline(always)]
fn ends_literal(bytes: u8x16) -> u8x16 {
    bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\')) | bytes.simd_le(u8x16::splat(0x1F))
}

#[inline(always)]
fn escaped_on_writing(bytes: u8x16) -> u8x16 {
    ends_literal(bytes) | bytes.simd_ge(u8x16::splat(STARTS_FOUR_BYTES))
}

/// The index of the first byte that `special` marks, or else the length.
#[inline(always)]
fn length_before(bytes: &[u8], special: impl Fn(u8x16) -> u8x16) -> usize {
    let marks = |lanes: [u8; 16]| special(lanes.into()).to_bitmask();
    let (chunks, tail) = bytes.as_chunks();
    for (index, &chunk) in chunks.iter().enumerate() {
        let marks = marks(chunk);
        if marks != 0 {
            return index * 16 + marks.trailing_zeros() as usize;
        }
    }
    let end_mark = 1 << tail.len();
    chunks.len() * 16 + (marks(padded(tail)) | end_mark).trailing_zeros() as usize
}

/// Fewer than sixteen bytes, then zeros. Two overlapping loads do what a loop or `memcpy` would,
/// several times faster.
#[inline(always)]
fn padded(bytes: &[u8]) -> [u8; 16] {
    let length = bytes.len();
    let number = if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (length - 8))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4)))
            .into()
    } else {
        bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)).into()
    };
    number.to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_is_found_at_every_place_in_strings_of_every_length() {
        for (length, place) in (0..40).flat_map(|length| (0..=length).map(move |place| (length, place))) {
            let plain: String = ('A'..='Z').chain('a'..='z').take(length).collect();
            let (before, after) = plain.split_at(place);
            for (character, escaped) in [("", ""), ("\"", "\\\""), ("\n", "\\n"), ("😀", "\\uD83D\\uDE00")]
            {
                let mut out = b"[".to_vec();
                write_string(&mut out, &format!("{before}{character}{after}"));
                assert_eq!(String::from_utf8(out).unwrap(), format!("[\"{before}{escaped}{after}\""));
            }
        }
    }
}
