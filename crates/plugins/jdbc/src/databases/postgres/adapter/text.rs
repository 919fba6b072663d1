//! From the text of PostgreSQL's values to cells, for arrays and for the types that the driver's getters would change.

use bumpalo::Bump;
use culvert_record::Decimal;
use jiff::civil::{DateTime, Time};

use crate::calendar::{Calendar, DAY, SECOND, since_epoch, since_midnight};
use crate::cell::Cell;
use crate::databases::postgres::driver::array;
use crate::databases::postgres::driver::decode::{Decoder, Scalar, UNHELD};

/// `cell` is a value's text, or an array of such.
pub fn decode<'a>(
    cell: Cell<'a>,
    decoder: &Decoder,
    calendar: &Calendar,
    bump: &'a Bump,
) -> Result<Cell<'a>, &'static str> {
    match (cell, decoder.delimiter) {
        (Cell::Text(text), Some(delimiter)) => {
            elements(array::from_text(text, delimiter, bump)?, decoder, calendar, bump)
        }
        _ => elements(cell, decoder, calendar, bump),
    }
}

fn elements<'a>(
    cell: Cell<'a>,
    decoder: &Decoder,
    calendar: &Calendar,
    bump: &'a Bump,
) -> Result<Cell<'a>, &'static str> {
    match cell {
        Cell::Array(items) => {
            let items = items.iter().map(|&item| elements(item, decoder, calendar, bump));
            Ok(Cell::Array(bump.alloc_slice_try_fill_iter(items)?))
        }
        Cell::Text(text) => scalar(text, decoder, calendar, bump).ok_or(UNHELD),
        _ => Ok(cell),
    }
}

fn scalar<'a>(text: &'a str, decoder: &Decoder, calendar: &Calendar, bump: &'a Bump) -> Option<Cell<'a>> {
    Some(match decoder.scalar {
        Scalar::Bool => Cell::Boolean(text == "t"),
        Scalar::Int2 | Scalar::Int4 | Scalar::Int8 | Scalar::Oid => Cell::Integer(text.parse().ok()?),
        Scalar::Float4 => Cell::Float32(text.parse().ok()?),
        Scalar::Float8 => Cell::Float64(text.parse().ok()?),
        Scalar::Money { scale } => {
            let sign = if text.contains(['-', '(']) { "-" } else { "" };
            let digits: String = text.chars().filter(char::is_ascii_digit).collect();
            Cell::Decimal(Decimal { scale, ..Decimal::parse(&format!("{sign}{digits}"), bump)? })
        }
        Scalar::Numeric => Cell::Decimal(Decimal::parse(text, bump)?),
        Scalar::Bytea => Cell::Bytes(bump.alloc_slice_copy(&hex::decode(text.strip_prefix("\\x")?).ok()?)),
        Scalar::Bit => match decoder.modifier {
            1 => Cell::Boolean(text == "1"),
            2..=8 => Cell::Integer(i64::from_str_radix(text, 2).ok()?),
            _ => Cell::Bytes(text.as_bytes()),
        },
        Scalar::Date => Cell::Date((since_epoch(text.parse().ok()?) / DAY) as i32),
        Scalar::Time => Cell::Time(time_of_day(text)?),
        Scalar::TimeTz => {
            let (time, east) = split_offset(text)?;
            Cell::Time((time_of_day(time)? - east + calendar.time_offset()).rem_euclid(DAY))
        }
        Scalar::Timestamp => Cell::Wall(infinity(text).or_else(|| wall_time(text))?),
        Scalar::TimestampTz => Cell::Instant(infinity(text).or_else(|| {
            let (wall, east) = split_offset(text)?;
            Some(wall_time(wall)? - east)
        })?),
        Scalar::Text => Cell::Text(text),
    })
}

fn infinity(text: &str) -> Option<i64> {
    match text {
        "infinity" => Some(i64::MAX),
        "-infinity" => Some(i64::MIN),
        _ => None,
    }
}

fn wall_time(text: &str) -> Option<i64> {
    text.parse::<DateTime>().ok().map(since_epoch)
}

fn time_of_day(text: &str) -> Option<i64> {
    if text == "24:00:00" {
        return Some(DAY);
    }
    text.parse::<Time>().ok().map(since_midnight)
}

/// The text before an offset such as `+05:30`, and how many microseconds east that lies.
fn split_offset(text: &str) -> Option<(&str, i64)> {
    let (before, offset) = text.split_at(text.rfind(['+', '-'])?);
    let mut seconds = 0;
    for (part, unit) in offset[1..].split(':').zip([3600, 60, 1]) {
        seconds += part.parse::<i64>().ok()? * unit;
    }
    Some((before, if offset.starts_with('-') { -seconds } else { seconds } * SECOND))
}
