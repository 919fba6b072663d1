//! The binary form of `numeric`: a count, a weight, a sign and a scale, then digits in base 10,000.

use bumpalo::Bump;
use bytes::BufMut;
use culvert_record::Decimal;
use num_bigint::BigInt;

const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;

/// `None` for NaN and the infinities.
pub fn decode<'a>(bytes: &[u8], bump: &'a Bump) -> Option<Decimal<'a>> {
    let ([_, weight, sign, scale, digits @ ..], []) = bytes.as_chunks() else { return None };
    let weight = i32::from(i16::from_be_bytes(*weight));
    let scale = i32::from(u16::from_be_bytes(*scale));
    let whole =
        digits.iter().fold(BigInt::ZERO, |number, digit| number * 10_000 + u16::from_be_bytes(*digit));
    let shift = 4 * (weight + 1 - digits.len() as i32) + scale;
    let factor = BigInt::from(10).pow(shift.unsigned_abs());
    let magnitude = if shift < 0 { whole / factor } else { whole * factor };
    match u16::from_be_bytes(*sign) {
        POSITIVE => Some(Decimal::from_bigint(&magnitude, scale, bump)),
        NEGATIVE => Some(Decimal::from_bigint(&-magnitude, scale, bump)),
        _ => None,
    }
}

/// Takes a number in plain digits. The server drops the zeros at either end.
pub fn encode(text: &str, output: &mut Vec<u8>) {
    let (sign, magnitude) = text.strip_prefix('-').map_or((POSITIVE, text), |rest| (NEGATIVE, rest));
    let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
    let before = whole.len().next_multiple_of(4);
    let after = fraction.len().next_multiple_of(4);
    let padded = format!("{whole:0>before$}{fraction:0<after$}");
    for word in [(padded.len() / 4) as u16, (before / 4 - 1) as u16, sign, fraction.len() as u16] {
        output.put_u16(word);
    }
    for group in padded.as_bytes().chunks(4) {
        output.put_u16(group.iter().fold(0, |number, digit| number * 10 + u16::from(digit - b'0')));
    }
}
