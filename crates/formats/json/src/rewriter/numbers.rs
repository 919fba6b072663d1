//! Tells the numbers that Java writes as they were read.

use wide::u8x16;

/// The length of the integer that `text` starts with, if Java writes it so. It may overlook one, such as a long one.
#[inline(always)]
pub(super) fn plain_integer_length(text: &[u8]) -> Option<usize> {
    let sign = usize::from(*text.first()? == b'-');
    let digits: [u8; 16] = *text[sign..].first_chunk()?;
    // A loop over the digits would end where no branch predictor can foresee it.
    let are_digits = (u8x16::from(digits) - u8x16::splat(b'0')).simd_le(u8x16::splat(9));
    let count = are_digits.to_bitmask().trailing_ones() as usize;
    let is_whole = !matches!(digits.get(count)?, b'.' | b'e' | b'E');
    // Zero is written without a sign, and nothing else starts with it.
    let has_needless_zero = (digits[0] == b'0') & (sign + count > 1);
    ((count > 0) & is_whole & !has_needless_zero).then_some(sign + count)
}

/// Whether Java prints a number with a fraction as `text`. It does so from 0.001 to below ten million, with the fewest
/// digits that give the same double, and no two numbers of up to 15 digits give the same.
#[inline]
pub(super) fn is_plain_real(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let Some(point) = digits.iter().position(|&byte| byte == b'.') else { return false };
    let (whole, fraction) = (&digits[..point], &digits[point + 1..]);
    let is_in_range = match whole {
        b"0" => !fraction.starts_with(b"000") && fraction != b"0",
        [b'0', ..] => false,
        _ => whole.len() <= 7,
    };
    is_in_range
        && whole.len() + fraction.len() <= f64::DIGITS as usize
        && fraction.iter().all(u8::is_ascii_digit)
        && (fraction == b"0" || !fraction.ends_with(b"0"))
}
