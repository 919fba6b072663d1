//! Reads JSON as it was written, for the jobs that pass it on: members keep their order, and numbers their digits.

use std::fmt;

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Arena, Value, java};

use crate::check::strict_token;
use crate::number::Number;
use crate::scanner::{Scanner, Token};

/// A double keeps any number of this many digits.
const DOUBLE_DIGITS: usize = f64::DIGITS as usize;

/// The first JSON value of a text.
pub struct Document<'a> {
    /// An object is a [`Value::Map`], in which the last member of a name counts.
    pub value: Value<'a>,
    /// Whether anything but white space follows the value.
    pub has_trailing_text: bool,
}

/// Why a text gives no [`Document`].
#[derive(Debug)]
pub struct DocumentError {
    /// Whether the text may well be JSON, but nests too deep or has too long a number.
    pub is_over_limit: bool,
    cause: String,
}

impl<'a> Document<'a> {
    /// Takes stack in proportion to the nesting, which may have 1,000 levels.
    pub fn parse(text: &'a str, arena: &'a Arena) -> Result<Self, DocumentError> {
        let mut scanner = Scanner::new(text.strip_prefix('\u{FEFF}').unwrap_or(text), arena);
        match read_value(&mut scanner) {
            Ok(value) => Ok(Self { value, has_trailing_text: scanner.peek().is_some() }),
            Err(error) => {
                // The rest of the message is advice for a converter's user.
                let cause = error.to_string().split("; ").next().unwrap_or_default().to_owned();
                Err(DocumentError { is_over_limit: scanner.is_over_limit, cause })
            }
        }
    }
}

impl fmt::Display for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for DocumentError {}

fn read_value<'a>(scanner: &mut Scanner<'a>) -> Result<Value<'a>, Error> {
    let arena = scanner.arena;
    Ok(match strict_token(scanner)? {
        Token::Null => Value::Null,
        Token::Boolean(truth) => Value::Boolean(truth),
        Token::String(string) => string,
        Token::Number(number) => exact_number(number, arena),
        Token::Array => {
            let mut items = BumpVec::new_in(arena);
            scanner.elements(|scanner| {
                items.push(read_value(scanner)?);
                Ok(())
            })?;
            Value::Array(items.into_bump_slice())
        }
        Token::Object => {
            let mut members = BumpVec::new_in(arena);
            scanner.members(|scanner, name| {
                members.push((name, read_value(scanner)?));
                Ok(())
            })?;
            let kept = java::distinct(&members, arena);
            Value::Map(arena.alloc_slice_fill_iter(kept.iter().map(|&index| members[index])))
        }
    })
}

/// A decimal, unless an integer holds the number, or only a double gives its form: `-0.0`, or `1e30`.
fn exact_number<'a>(number: Number<'a>, arena: &'a Arena) -> Value<'a> {
    let text = match number {
        Number::Integer(integer) => return Value::Int64(integer),
        Number::Big(text) | Number::Real(text) => text,
    };
    let decimal = number.to_decimal(arena);
    if decimal.scale < 0 || text.starts_with("-0") {
        let double: f64 = text.parse().expect("the scanner has checked the grammar");
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
        let is_short = mantissa.bytes().filter(u8::is_ascii_digit).count() <= DOUBLE_DIGITS;
        let is_zero = decimal.unscaled.iter().all(|&byte| byte == 0);
        if is_zero || decimal.scale < 0 && is_short && double.is_finite() {
            return Value::Float64(double);
        }
    }
    Value::Decimal(arena.alloc(decimal))
}
