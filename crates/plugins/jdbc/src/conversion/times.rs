//! Into columns of dates and times. Text has to be in ISO 8601, since `01/02/2026` means two days and `now` any.
//! A number is refused, since it does not say what it counts.

use bumpalo::Bump;
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::{Converted, Unfit, is_bare_number, numbers};
use crate::calendar::{Calendar, DAY, SECOND, civil, since_epoch, since_midnight};
use crate::cell::Cell;
use crate::notation;

const NOT_ISO: &str = "it is not in ISO 8601, as 2026-03-01 and 12:30:00 are";

pub fn timestamp<'a>(cell: Cell<'a>, zoned: bool, calendar: &Calendar) -> Converted<'a> {
    Ok(match (moment(cell)?, zoned) {
        (Cell::Wall(wall), true) => Cell::Instant(calendar.instant(wall)),
        (Cell::Instant(instant), false) => Cell::Wall(calendar.wall(instant)),
        (time, _) => time,
    })
}

pub fn nano_timestamp<'a>(cell: Cell<'a>, zoned: bool, calendar: &Calendar, bump: &'a Bump) -> Converted<'a> {
    let (cell, nanos) = match cell {
        Cell::Time(micros) => (Cell::Wall(micros), 0),
        Cell::Text(text) => split_nanos(text, bump),
        _ => cell.split_nanos(),
    };
    Ok(timestamp(cell, zoned, calendar)?.with_nanos(nanos))
}

/// The text without the digits beyond its microsecond, and the nanoseconds that those count.
fn split_nanos<'a>(text: &'a str, bump: &'a Bump) -> (Cell<'a>, u16) {
    let Some((whole, rest)) = text.split_once('.') else { return (Cell::Text(text), 0) };
    let offset = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    match rest[..rest.len() - offset.len()].split_at_checked(6) {
        Some((micros, finer)) if (1..=3).contains(&finer.len()) => {
            let nanos = format!("{finer:0<3}").parse().unwrap_or(0);
            (Cell::Text(bump.alloc_str(&format!("{whole}.{micros}{offset}"))), nanos)
        }
        _ => (Cell::Text(text), 0),
    }
}

pub fn date<'a>(cell: Cell<'a>, calendar: &Calendar) -> Converted<'a> {
    match timestamp(cell, false, calendar)? {
        Cell::Wall(i64::MIN) => Ok(Cell::Date(i32::MIN)),
        Cell::Wall(i64::MAX) => Ok(Cell::Date(i32::MAX)),
        Cell::Wall(wall) if wall % DAY == 0 => Ok(Cell::Date((wall / DAY) as i32)),
        _ => Err("it has a time of day".into()),
    }
}

/// MySQL would read a number below 100 as a year near 2000.
pub fn year<'a>(cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Converted<'a> {
    let number = match cell {
        Cell::Text(text) if is_bare_number(text) => cell,
        Cell::Text(_) | Cell::Date(_) | Cell::Instant(_) => {
            let Cell::Date(day) = date(cell, calendar)? else { return Err(Unfit::Type) };
            let start = civil(i64::from(day).saturating_mul(DAY)).filter(|start| start.day_of_year() == 1);
            Cell::Integer(start.ok_or("it is not the first day of a year")?.year().into())
        }
        _ => cell,
    };
    numbers::integer(number, &(1901..=2155), bump)
}

/// A time with an offset goes to the clocks of `db.timezone`.
pub fn time<'a>(cell: Cell<'a>, calendar: &Calendar) -> Converted<'a> {
    let text = match cell {
        Cell::Time(_) => return Ok(cell),
        Cell::Text("24:00:00") => return Ok(Cell::Time(DAY)),
        Cell::Text(text) if text.get(2..3) == Some(":") => text,
        Cell::Text(_) => return Err(NOT_ISO.into()),
        _ => return Err(Unfit::Type),
    };
    if let Ok(instant) = format!("1970-01-01T{text}").parse::<Timestamp>() {
        return Ok(Cell::Time((instant.as_microsecond() + calendar.time_offset()).rem_euclid(DAY)));
    }
    let time: Time = text.parse().map_err(|_| NOT_ISO)?;
    Ok(Cell::Time(since_midnight(time)))
}

/// The text of a time with its offset, which is that of `db.timezone` unless it has one.
pub fn zoned_time<'a>(cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Converted<'a> {
    let wall = time(cell, calendar)?;
    if matches!(cell, Cell::Text(text) if text.contains(['+', '-', 'Z'])) {
        return Ok(cell);
    }
    let offset = Offset::from_seconds((calendar.time_offset() / SECOND) as i32).unwrap_or(Offset::UTC);
    Ok(Cell::Text(bump.alloc_str(&format!("{}{offset}", notation::plain(wall)?))))
}

/// MySQL's `TIME`, which also holds spans such as `-100:30:00`.
pub fn duration<'a>(cell: Cell<'a>, calendar: &Calendar) -> Converted<'a> {
    let is_span = |text: &str| {
        let (hours, rest) = text.strip_prefix('-').unwrap_or(text).split_once(':').unwrap_or_default();
        hours.parse::<u16>().is_ok()
            && !rest.contains(['+', '-', 'Z'])
            && format!("00:{rest}").parse::<Time>().is_ok()
    };
    match cell {
        Cell::Text(text) if is_span(text) => Ok(cell),
        _ => time(cell, calendar),
    }
}

/// An instant if the cell has a zone or an offset, and otherwise a wall time.
fn moment(cell: Cell<'_>) -> Result<Cell<'static>, Unfit> {
    match cell {
        Cell::Instant(instant) => Ok(Cell::Instant(instant)),
        Cell::Wall(wall) => Ok(Cell::Wall(wall)),
        Cell::Date(day) => {
            i64::from(day).checked_mul(DAY).map(Cell::Wall).ok_or_else(|| "it is out of range".into())
        }
        Cell::Text("infinity") => Ok(Cell::Wall(i64::MAX)),
        Cell::Text("-infinity") => Ok(Cell::Wall(i64::MIN)),
        Cell::Text(text) if text.get(4..5) != Some("-") => Err(NOT_ISO.into()),
        Cell::Text(text) => parse_moment(text).ok_or_else(|| NOT_ISO.into()),
        _ => Err(Unfit::Type),
    }
}

/// It goes by the civil time, since jiff's instants end before the last day of 9999, which often stands for "never".
fn parse_moment(text: &str) -> Option<Cell<'static>> {
    let pieces = Pieces::parse(text).ok()?;
    let wall = since_epoch(pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN)));
    match pieces.to_numeric_offset() {
        Some(offset) => Some(Cell::Instant(wall - i64::from(offset.seconds()) * SECOND)),
        None => pieces.time_zone_annotation().is_none().then_some(Cell::Wall(wall)),
    }
}
