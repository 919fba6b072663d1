//! The message indexes after the schema's id: a path to one of the messages that its file declares.

use crate::wire::{self, Input};

/// The longest path, which is deeper than any compiler lets declarations nest.
const MAX_LENGTH: u64 = 100;

/// Replaces `path`, and returns the message that follows it.
#[inline]
pub fn read<'a>(bytes: &'a [u8], path: &mut Vec<usize>) -> Option<&'a [u8]> {
    let mut input = Input(bytes);
    let mut next = || u64::try_from(wire::unzigzag(input.varint().ok()?)).ok();
    path.clear();
    match next()? {
        0 => path.push(0),
        length @ ..=MAX_LENGTH => {
            for _ in 0..length {
                path.push(next()?.try_into().ok()?);
            }
        }
        _ => return None,
    }
    Some(input.0)
}

/// Appends `path`.
pub fn write(out: &mut Vec<u8>, path: &[usize]) {
    let path = if path == [0] { &[] } else { path };
    for &number in [path.len()].iter().chain(path) {
        wire::put_varint(out, wire::zigzag(number as i64));
    }
}
