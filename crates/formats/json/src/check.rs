//! Tells JSON from other text, without building a value.

use culvert_error::Error;
use culvert_record::Arena;

use crate::scanner::{Scanner, Token, text_of};

/// Whether `text` starts with a complete JSON value. Unlike the converter, it allows no leading zeros.
pub fn starts_with_value(text: &str, arena: &Arena) -> bool {
    let mut scanner = Scanner::new(text, arena);
    // Most other text shows itself at once, which saves wording an error.
    matches!(scanner.peek(), Some(b'{' | b'[' | b'"' | b'-' | b'0'..=b'9' | b'n' | b't' | b'f'))
        && skip_strictly(&mut scanner).is_ok()
}

/// A message's one JSON value, without the white space around it. As for the converter, a blank message is null.
pub fn checked<'a>(bytes: &'a [u8], arena: &mut Arena) -> Result<&'a str, Error> {
    arena.reset();
    let text = text_of(bytes)?;
    let mut scanner = Scanner::new(text, arena);
    if scanner.peek().is_none() {
        return Ok("null");
    }
    skip_strictly(&mut scanner)?;
    scanner.end().map(|()| text.trim_ascii())
}

/// The next token, unless it is a number with a leading zero.
#[inline]
pub(crate) fn strict_token<'a>(scanner: &mut Scanner<'a>) -> Result<Token<'a>, Error> {
    scanner.peek();
    if let [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..] = scanner.rest() {
        return Err(Error::record("a number has a leading zero"));
    }
    scanner.token()
}

fn skip_strictly(scanner: &mut Scanner<'_>) -> Result<(), Error> {
    match strict_token(scanner)? {
        Token::Array => scanner.elements(skip_strictly),
        Token::Object => scanner.members(|scanner, _| skip_strictly(scanner)),
        _ => Ok(()),
    }
}
