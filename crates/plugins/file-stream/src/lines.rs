/// The first whole line of `bytes`, and its length with the line's end. That is `\n`, `\r\n`, or a `\r` that is known
/// to stand alone.
pub(crate) fn first_line(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let (line, rest) = bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes)?);
    match rest {
        [b'\r'] => None,
        [b'\r', b'\n', ..] => Some((line, line.len() + 2)),
        _ => Some((line, line.len() + 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_once_its_end_is_certain() {
        assert_eq!(first_line(b"a\nb"), Some((&b"a"[..], 2)));
        assert_eq!(first_line(b"a\r\nb"), Some((&b"a"[..], 3)));
        assert_eq!(first_line(b"\rb"), Some((&b""[..], 1)));
        assert_eq!(first_line(b"a\r"), None);
        assert_eq!(first_line(b"a"), None);
    }
}
