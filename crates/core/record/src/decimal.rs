//! What Connect needs of `java.math.BigDecimal`.

use std::fmt;

use bumpalo::Bump;
use num_bigint::{BigInt, Sign};

use crate::Decimal;

impl<'a> Decimal<'a> {
    /// The most digits that are parsed, or added by a change of scale. More would only burn time.
    pub const MAX_DIGITS: usize = 1000;

    /// Takes a big-endian two's-complement integer, without the leading bytes that only repeat its sign.
    pub fn from_bytes(mut unscaled: &'a [u8], scale: i32) -> Self {
        while let [0x00, 0x00..0x80, ..] | [0xFF, 0x80..=0xFF, ..] = unscaled {
            unscaled = &unscaled[1..];
        }
        Self { unscaled, scale }
    }

    /// The number `unscaled × 10^-scale`.
    pub fn from_bigint(unscaled: &BigInt, scale: i32, bump: &'a Bump) -> Self {
        Self { unscaled: bump.alloc_slice_copy(&unscaled.to_signed_bytes_be()), scale }
    }

    /// In plain digits, which unlike Java's text have no exponent.
    pub fn plain_text(self) -> Result<String, String> {
        let places = self.scale.unsigned_abs() as usize;
        if places.max(self.unscaled.len()) > Self::MAX_DIGITS {
            return Err(format!("a decimal has more than {} digits", Self::MAX_DIGITS));
        }
        let unscaled = self.to_bigint().to_string();
        let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
        if self.scale <= 0 {
            return Ok(format!("{unscaled}{}", "0".repeat(places)));
        }
        let digits = format!("{digits:0>width$}", width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        Ok(format!("{sign}{whole}.{fraction}"))
    }

    /// Reads text such as `-1.50` or `+.5e3`, and keeps its scale.
    pub fn parse(text: &str, bump: &'a Bump) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = whole.bytes().chain(fraction.bytes());
        let count = whole.len() + fraction.len();
        if !(1..=Self::MAX_DIGITS).contains(&count) || !digits.clone().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let scale = (fraction.len() as i32).checked_sub(exponent.parse().ok()?)?;
        let sign = if mantissa.starts_with('-') { Sign::Minus } else { Sign::Plus };
        let digits: Vec<_> = digits.map(|digit| digit - b'0').collect();
        Some(Self::from_bigint(&BigInt::from_radix_be(sign, &digits, 10)?, scale, bump))
    }

    /// The unscaled integer.
    pub fn to_bigint(self) -> BigInt {
        BigInt::from_signed_bytes_be(self.unscaled)
    }

    /// The same number at another scale, unless that takes rounding or over [`Self::MAX_DIGITS`] zeros.
    pub fn rescale(self, scale: i32, bump: &'a Bump) -> Option<Self> {
        if scale == self.scale {
            return Some(self);
        }
        let shift = scale.abs_diff(self.scale);
        let factor = (shift as usize <= Self::MAX_DIGITS).then(|| BigInt::from(10).pow(shift))?;
        let unscaled = self.to_bigint();
        let unscaled = if scale > self.scale {
            unscaled * factor
        } else {
            (&unscaled % &factor == BigInt::ZERO).then(|| unscaled / factor)?
        };
        Some(Self::from_bigint(&unscaled, scale, bump))
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(self) -> Option<i64> {
        self.rescale(0, &Bump::new())?.to_bigint().try_into().ok()
    }

    /// The number without its fraction, if that fits.
    pub fn whole_part(self) -> Option<i64> {
        let Ok(places) = u32::try_from(self.scale) else { return self.to_i64() };
        let unscaled = self.to_bigint();
        if u64::from(places) > unscaled.bits() {
            return Some(0);
        }
        (unscaled / BigInt::from(10).pow(places)).try_into().ok()
    }

    /// Whether the unscaled integer has at most that many digits.
    #[inline]
    pub fn fits_precision(self, digits: u32) -> bool {
        let bytes = self.unscaled.len();
        // A byte holds less than 2.41 digits.
        if bytes as u64 * 241 <= u64::from(digits) * 100 {
            return true;
        }
        if bytes > size_of::<i128>() {
            return self.to_bigint().magnitude() < BigInt::from(10).pow(digits).magnitude();
        }
        let sign = if let [0x80..=0xFF, ..] = self.unscaled { -1 } else { 0 };
        let unscaled = self.unscaled.iter().fold(sign, |high: i128, &byte| high << 8 | i128::from(byte));
        unscaled.unsigned_abs().checked_ilog10().is_none_or(|exponent| exponent < digits)
    }

    /// Java's `longValue`: the low 64 bits of the whole part.
    pub fn wrapping_to_i64(self) -> i64 {
        let unscaled = self.to_bigint();
        let shift = self.scale.unsigned_abs();
        let whole = match self.scale {
            // 10^64 is a multiple of 2^64, so further zeros change nothing.
            ..=0 => unscaled * BigInt::from(10).pow(shift.min(64)),
            _ if u64::from(shift) > unscaled.bits() => return 0,
            _ => unscaled / BigInt::from(10).pow(shift),
        };
        let low = whole.iter_u64_digits().next().unwrap_or(0).cast_signed();
        if whole.sign() == Sign::Minus { low.wrapping_neg() } else { low }
    }
}

/// Java's `toString`: plain, unless the scale is negative or the number is below 10^-6.
impl fmt::Display for Decimal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unscaled = self.to_bigint();
        let sign = if unscaled.sign() == Sign::Minus { "-" } else { "" };
        let digits = unscaled.magnitude().to_string();
        let exponent = digits.len() as i64 - 1 - i64::from(self.scale);
        let point = |fraction: &str| if fraction.is_empty() { "" } else { "." };
        if self.scale < 0 || exponent < -6 {
            let (first, rest) = digits.split_at(1);
            write!(f, "{sign}{first}{}{rest}E{exponent:+}", point(rest))
        } else if exponent < 0 {
            write!(f, "{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize))
        } else {
            let (whole, fraction) = digits.split_at(exponent as usize + 1);
            write!(f, "{sign}{whole}{}{fraction}", point(fraction))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_written_without_an_exponent() {
        let bump = Bump::new();
        let plain = |text| Decimal::parse(text, &bump).unwrap().plain_text();
        for (text, expected) in [("-1.50", "-1.50"), ("-1e-8", "-0.00000001"), ("12e3", "12000"), ("0", "0")]
        {
            assert_eq!(plain(text).unwrap(), expected);
        }
        assert!(plain("1e2000000000").is_err());
    }

    #[test]
    fn a_precision_holds_its_nines_and_no_more() {
        let bump = Bump::new();
        for digits in 1..100 {
            let fits = |text: String| Decimal::parse(&text, &bump).unwrap().fits_precision(digits as u32);
            for sign in ["", "-"] {
                assert!(fits(format!("{sign}{}", "9".repeat(digits))), "{digits}");
                assert!(!fits(format!("{sign}1{}", "0".repeat(digits))), "{digits}");
            }
        }
    }
}
