//! JSON's numbers. Leading zeros are allowed, as in Java.

use std::num::ParseFloatError;
use std::ops::Neg;
use std::str::FromStr;

use bumpalo::Bump;
use culvert_record::Decimal;

/// A well-formed number, which can be read as any type.
#[derive(Clone, Copy)]
pub(crate) enum Number<'a> {
    Integer(i64),
    /// An integer beyond 64 bits.
    Big(&'a str),
    /// A number with a fraction or an exponent.
    Real(&'a str),
}

/// The one way in which a number breaks the grammar. Its other faults are limits.
pub(crate) const MISSING_DIGIT: &str = "a number lacks a digit";

/// Leaves room for the digits of a fraction, so that every number has a scale of 32 bits.
const MAX_EXPONENT: u64 = i32::MAX as u64 - Decimal::MAX_DIGITS as u64;

impl<'a> Number<'a> {
    /// The number at the start of `text`, and its length.
    #[inline(always)]
    pub fn read(text: &'a str) -> Result<(Self, usize), &'static str> {
        let bytes = text.as_bytes();
        let negative = bytes.first() == Some(&b'-');
        let mut end = usize::from(negative);
        let (magnitude, mut count) = digits(bytes, &mut end)?;
        let whole_end = end;
        if bytes.get(end) == Some(&b'.') {
            end += 1;
            count += digits(bytes, &mut end)?.1;
        }
        if let Some(b'e' | b'E') = bytes.get(end) {
            end += 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            let (exponent, length) = digits(bytes, &mut end)?;
            if length > EXACT_DIGITS || exponent > MAX_EXPONENT {
                return Err("a number's exponent is out of range");
            }
        }
        let number = match count {
            ..=EXACT_DIGITS if end == whole_end => {
                Self::Integer(if negative { -magnitude.cast_signed() } else { magnitude.cast_signed() })
            }
            ..=Decimal::MAX_DIGITS if end == whole_end => {
                text[..end].parse().map_or(Self::Big(&text[..end]), Self::Integer)
            }
            ..=Decimal::MAX_DIGITS => Self::Real(&text[..end]),
            _ => return Err("a number has over 1000 digits"),
        };
        Ok((number, end))
    }

    /// The number, if it is whole and fits.
    #[inline]
    pub fn to_i64(self, bump: &Bump) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(number),
            _ => self.to_decimal(bump).to_i64(),
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Big(text) | Self::Real(text) => nearest(text),
        }
    }

    pub fn to_f32(self) -> f32 {
        match self {
            Self::Integer(number) => number as f32,
            Self::Big(text) | Self::Real(text) => nearest(text),
        }
    }

    pub fn to_decimal(self, bump: &Bump) -> Decimal<'_> {
        match self {
            Self::Integer(number) => Decimal::from_bytes(bump.alloc(number.to_be_bytes()), 0),
            Self::Big(text) | Self::Real(text) => {
                Decimal::parse(text, bump).expect("`read` checked the limits")
            }
        }
    }
}

/// Any number of this many digits fits an `i64`.
const EXACT_DIGITS: usize = 18;

/// Steps over one or more digits, and returns their value, which may have wrapped, and their count.
#[inline(always)]
fn digits(bytes: &[u8], at: &mut usize) -> Result<(u64, usize), &'static str> {
    let start = *at;
    let mut value = 0_u64;
    while let Some(digit @ b'0'..=b'9') = bytes.get(*at) {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        *at += 1;
    }
    if *at == start { Err(MISSING_DIGIT) } else { Ok((value, *at - start)) }
}

/// Java reads a float by way of a `BigDecimal`, where zero has no sign.
#[inline]
fn nearest<F: FromStr<Err = ParseFloatError> + Neg<Output = F>>(text: &str) -> F {
    let float: F = text.parse().expect("`read` checked the grammar");
    let is_zero =
        |digits: &str| !digits.trim_start_matches(['0', '.']).starts_with(|next: char| next.is_ascii_digit());
    if text.strip_prefix('-').is_some_and(is_zero) { -float } else { float }
}
