//! Into columns of numbers, booleans and bits. A float stands for the shortest decimal that reads back as it.

use std::ops::RangeInclusive;

use bumpalo::Bump;
use culvert_record::Decimal;
use num_bigint::BigInt;

use super::{Converted, Unfit, utf8};
use crate::cell::Cell;

pub fn decimal<'a>(cell: Cell<'a>, bump: &'a Bump) -> Result<Decimal<'a>, Unfit> {
    let text = match cell {
        Cell::Decimal(number) => return Ok(number),
        Cell::Boolean(boolean) => return decimal(Cell::Integer(boolean.into()), bump),
        Cell::Integer(number) => return Ok(Decimal::from_bytes(bump.alloc(number.to_be_bytes()), 0)),
        Cell::Float32(number) => &number.to_string(),
        Cell::Float64(number) => &number.to_string(),
        Cell::Text(text) => text.trim(),
        _ => return Err(Unfit::Type),
    };
    Decimal::parse(text, bump).ok_or_else(|| "it is not a finite number".into())
}

/// A half is rounded away from zero, as the databases do.
pub fn fixed_decimal<'a>(cell: Cell<'a>, precision: u32, scale: i32, bump: &'a Bump) -> Converted<'a> {
    let number = decimal(cell, bump)?;
    let power = |exponent: u32| BigInt::from(10).pow(exponent);
    let unscaled = number.to_bigint();
    let shift = number.scale.abs_diff(scale);
    if shift as usize > Decimal::MAX_DIGITS {
        return Err("its exponent is out of range".into());
    }
    let rounded = if number.scale <= scale {
        unscaled * power(shift)
    } else {
        let half = BigInt::from_biguint(unscaled.sign(), power(shift).magnitude() / 2_u8);
        (unscaled + half) / power(shift)
    };
    if rounded.magnitude() >= power(precision).magnitude() {
        return Err("it is out of range".into());
    }
    Ok(Cell::Decimal(Decimal::from_bigint(&rounded, scale, bump)))
}

pub fn floating_decimal<'a>(cell: Cell<'a>, digits: u32, bump: &'a Bump) -> Converted<'a> {
    let number = decimal(cell, bump)?;
    if number.to_bigint().magnitude().to_string().trim_end_matches('0').len() > digits as usize {
        return Err(format!("it has more than the column's {digits} significant digits").into());
    }
    Ok(Cell::Decimal(number))
}

pub fn boolean(cell: Cell<'_>) -> Converted<'_> {
    let truth = match cell {
        Cell::Boolean(boolean) => Some(boolean),
        Cell::Integer(number) => (0..=1).contains(&number).then_some(number == 1),
        Cell::Text(text) => match &*text.trim().to_lowercase() {
            "true" | "t" | "yes" | "y" | "on" | "1" => Some(true),
            "false" | "f" | "no" | "n" | "off" | "0" => Some(false),
            _ => None,
        },
        _ => return Err(Unfit::Type),
    };
    truth.map(Cell::Boolean).ok_or_else(|| "it is neither true nor false".into())
}

/// A number beyond 63 bits stays a decimal.
pub fn integer<'a>(cell: Cell<'a>, range: &RangeInclusive<i128>, bump: &'a Bump) -> Converted<'a> {
    let whole = match cell {
        // From 2^53 on, a float's shortest decimal is not its value.
        Cell::Float32(number) if number.fract() == 0.0 => {
            decimal(Cell::Text(bump.alloc_str(&format!("{number:.0}"))), bump)?
        }
        Cell::Float64(number) if number.fract() == 0.0 => {
            decimal(Cell::Text(bump.alloc_str(&format!("{number:.0}"))), bump)?
        }
        _ => decimal(cell, bump)?.rescale(0, bump).ok_or("it is not a whole number")?,
    };
    match i128::try_from(whole.to_bigint()).ok().filter(|number| range.contains(number)) {
        Some(number) => Ok(i64::try_from(number).map_or(Cell::Decimal(whole), Cell::Integer)),
        None => {
            Err(format!("it is out of range: the column takes {} to {}", range.start(), range.end()).into())
        }
    }
}

pub fn float64<'a>(cell: Cell<'a>, bump: &'a Bump) -> Converted<'a> {
    match cell {
        Cell::Float64(_) => Ok(cell),
        Cell::Float32(number) => Ok(Cell::Float64(number.into())),
        _ => nearest_float(cell, Cell::Float64, bump),
    }
}

pub fn float32<'a>(cell: Cell<'a>, bump: &'a Bump) -> Converted<'a> {
    match cell {
        Cell::Float32(_) => Ok(cell),
        Cell::Float64(number) if number.is_nan() || f64::from(number as f32) == number => {
            Ok(Cell::Float32(number as f32))
        }
        _ => nearest_float(cell, Cell::Float32, bump),
    }
}

/// The float that reads back as the cell's number, if there is one.
fn nearest_float<'a, F: std::str::FromStr>(
    cell: Cell<'a>,
    float: fn(F) -> Cell<'a>,
    bump: &'a Bump,
) -> Converted<'a> {
    if let Cell::Text(word @ ("NaN" | "Infinity" | "-Infinity")) = cell {
        return word.parse().map(float).map_err(|_| Unfit::Type);
    }
    let number = decimal(cell, bump)?;
    let nearest = number.to_string().parse().map(float).map_err(|_| Unfit::Type)?;
    let read_back = decimal(nearest, bump).ok().and_then(|digits| digits.rescale(number.scale, bump));
    match read_back {
        Some(read_back) if read_back.to_bigint() == number.to_bigint() => Ok(nearest),
        _ => Err("the column's floating point would lose some of its digits".into()),
    }
}

/// SQLite turns any text that looks like a number into one of these two, and stores other text as it is.
pub fn integer_or_float<'a>(cell: Cell<'a>, bump: &'a Bump) -> Converted<'a> {
    match cell {
        Cell::Text(_) if decimal(cell, bump).is_err() => Ok(cell),
        Cell::Text(_) | Cell::Decimal(_) => {
            integer(cell, &(i64::MIN.into()..=i64::MAX.into()), bump).or_else(|_| float64(cell, bump))
        }
        Cell::Json(_) | Cell::Array(_) => Err(Unfit::Type),
        _ => Ok(cell),
    }
}

/// The digits, as text. Without a `length`, a number would have no one form.
pub fn bit_string<'a>(cell: Cell<'a>, length: Option<usize>, bump: &'a Bump) -> Converted<'a> {
    let digits = match (cell, length) {
        (Cell::Text(digits), _) => digits,
        (Cell::Bytes(digits), _) => utf8(digits)?,
        (Cell::Boolean(boolean), Some(length)) => bump.alloc_str(&format!("{:0length$b}", u8::from(boolean))),
        (Cell::Integer(..0), Some(_)) => return Err("it is negative".into()),
        (Cell::Integer(number), Some(length @ ..=64)) => bump.alloc_str(&format!("{number:0length$b}")),
        _ => return Err(Unfit::Type),
    };
    if digits.contains(|digit| !matches!(digit, '0' | '1'))
        || length.is_some_and(|length| length != digits.len())
    {
        return Err("it does not have the column's number of binary digits".into());
    }
    Ok(Cell::Text(digits))
}
