//! What a value becomes in a column. It is stored as it is, or rounded to the column's declared scale, or refused.
//!
//! The database never gets to guess: it would read 1712030415 as a date in the year 171203, 90 as seconds or as hours,
//! and 2.75 as 3. Text is passed on unread only to a type that has no other form in Connect, such as `inet`.

mod meaning;
mod numbers;
mod times;

use std::collections::BTreeMap;

use bumpalo::Bump;

pub use self::meaning::Meaning;
use crate::calendar::Calendar;
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::notation;

/// Why a value does not go into a column.
pub enum Unfit {
    /// No value of its type does.
    Type,
    /// The column takes values of the type, but not this one, for this reason.
    Value(String),
}

impl<T: Into<String>> From<T> for Unfit {
    fn from(reason: T) -> Self {
        Self::Value(reason.into())
    }
}

type Converted<'a> = Result<Cell<'a>, Unfit>;

/// Whether [`convert`] would leave the cell unchanged. It knows only the usual cases.
#[inline]
pub fn fits_as_it_is(cell: &Cell<'_>, kind: &ColumnKind) -> bool {
    match (cell, kind) {
        (Cell::Null, ColumnKind::NotNull(_)) => false,
        (Cell::Null, _)
        | (Cell::Boolean(_), ColumnKind::Boolean)
        | (Cell::Float64(_), ColumnKind::Float64) => true,
        (Cell::Integer(number), ColumnKind::Integer(range)) => range.contains(&i128::from(*number)),
        (
            Cell::Text(text),
            ColumnKind::Text { max_chars } | ColumnKind::TextOrJson { max_chars, charset: None },
        ) => text.len() <= *max_chars,
        _ => false,
    }
}

/// The cell in the form that the column's `kind` describes.
pub fn convert<'a>(cell: Cell<'a>, kind: &ColumnKind, calendar: &Calendar, bump: &'a Bump) -> Converted<'a> {
    match kind {
        _ if fits_as_it_is(&cell, kind) => Ok(cell),
        ColumnKind::NanoTimestamp { zoned } => times::nano_timestamp(cell, *zoned, calendar, bump),
        _ if matches!(cell, Cell::Nanos { .. }) => convert(cell.split_nanos().0, kind, calendar, bump),
        ColumnKind::NotNull(_) if cell == Cell::Null => Err("the column is NOT NULL".into()),
        ColumnKind::Boolean => numbers::boolean(cell),
        ColumnKind::Integer(range) => numbers::integer(cell, range, bump),
        ColumnKind::Float32 => numbers::float32(cell, bump),
        ColumnKind::Float64 => numbers::float64(cell, bump),
        ColumnKind::Decimal => numbers::decimal(cell, bump).map(Cell::Decimal),
        ColumnKind::FixedDecimal { precision, scale } => {
            numbers::fixed_decimal(cell, *precision, *scale, bump)
        }
        ColumnKind::FloatingDecimal { digits } => numbers::floating_decimal(cell, *digits, bump),
        ColumnKind::BitString { length } => numbers::bit_string(cell, *length, bump),
        ColumnKind::IntegerOrFloat => numbers::integer_or_float(cell, bump),
        ColumnKind::Text { max_chars } => {
            let text = text(cell, calendar, bump)?;
            check_length(text.chars().count(), *max_chars, "characters")?;
            Ok(Cell::Text(text))
        }
        ColumnKind::TextOrJson { max_chars, charset } => {
            let cell = if let Cell::Json(_) | Cell::Array(_) = cell { json(cell, bump)? } else { cell };
            let text = text(cell, calendar, bump)?;
            check_length(text.chars().count(), *max_chars, "characters")?;
            if charset.is_some_and(|charset| !charset.holds(text)) {
                return Err("the column's character set lacks one of its characters".into());
            }
            Ok(Cell::Text(text))
        }
        ColumnKind::Utf8Text { max_bytes } => {
            let text = text(cell, calendar, bump)?;
            check_length(text.len(), *max_bytes, "bytes")?;
            Ok(Cell::Text(text))
        }
        ColumnKind::Bytes { length } => bytes(cell, *length),
        ColumnKind::Date => times::date(cell, calendar),
        ColumnKind::Year => times::year(cell, calendar, bump),
        ColumnKind::Time => times::time(cell, calendar),
        ColumnKind::ZonedTime => times::zoned_time(cell, calendar, bump),
        ColumnKind::Duration => times::duration(cell, calendar),
        ColumnKind::Timestamp { zoned } => times::timestamp(cell, *zoned, calendar),
        ColumnKind::Interval => match cell {
            Cell::Text(text) if is_bare_number(text) => Err("the number has no unit".into()),
            _ => only_text(cell),
        },
        ColumnKind::Enum { declaration } => match (cell, declaration) {
            (Cell::Text(text), Some(labels))
                if is_bare_number(text) && !labels.contains(&format!("'{text}'")) =>
            {
                Err("it is none of the labels".into())
            }
            (Cell::Text(text), Some(_)) if text.ends_with(' ') => Err("no label ends in a space".into()),
            _ => only_text(cell),
        },
        ColumnKind::Notation => only_text(cell),
        ColumnKind::Json => json(cell, bump),
        ColumnKind::Hstore => hstore(cell, bump),
        ColumnKind::Array { element, .. } => match cell {
            Cell::Array(items) => array(items, element, calendar, bump),
            Cell::Text(_) if !is_read_exactly(element) => {
                Err("the database could change the elements of this text; send an array".into())
            }
            _ => only_text(cell),
        },
        ColumnKind::NotNull(other) => convert(cell, other, calendar, bump),
        ColumnKind::NumberOrText(other) => match cell {
            Cell::Text(text) if !survives_as_number(text, bump) => {
                Err("SQLite would store it as a number; declare the column as TEXT".into())
            }
            _ => convert(cell, other, calendar, bump),
        },
        ColumnKind::Untyped => match cell {
            Cell::Json(_) | Cell::Array(_) => Err(Unfit::Type),
            _ => Ok(cell),
        },
        ColumnKind::TimeOr(other) => match cell {
            Cell::Date(_) | Cell::Time(_) | Cell::Wall(_) | Cell::Instant(_) => Ok(cell),
            _ => convert(cell, other, calendar, bump),
        },
    }
}

/// Whether the database takes an element's text as it is, or else refuses it.
fn is_read_exactly(element: &ColumnKind) -> bool {
    use ColumnKind::{Boolean, Bytes, Decimal, Enum, Hstore, Integer, Json, Notation, Text};
    matches!(
        element,
        Boolean
            | Integer(_)
            | Decimal
            | Text { max_chars: usize::MAX }
            | Bytes { .. }
            | Enum { .. }
            | Json
            | Hstore
            | Notation
    )
}

/// Whether `text` is no number, or reads back the same from one.
fn survives_as_number(text: &str, bump: &Bump) -> bool {
    let number = numbers::integer_or_float(Cell::Text(text), bump);
    number.is_ok_and(|number| notation::plain(number).is_ok_and(|read_back| read_back == text))
}

fn only_text(cell: Cell<'_>) -> Converted<'_> {
    if matches!(cell, Cell::Text(_)) { Ok(cell) } else { Err(Unfit::Type) }
}

fn is_bare_number(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit()) && text.trim().parse::<f64>().is_ok()
}

fn utf8(bytes: &[u8]) -> Result<&str, Unfit> {
    str::from_utf8(bytes).map_err(|_| "the bytes are not UTF-8".into())
}

/// The databases would cut spaces off a text that is too long, without a word.
fn text<'a>(cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Result<&'a str, Unfit> {
    Ok(match cell {
        Cell::Text(text) => text,
        Cell::Bytes(bytes) => utf8(bytes)?,
        Cell::Json(_) | Cell::Array(_) => return Err(Unfit::Type),
        Cell::Instant(instant) => bump.alloc_str(&notation::plain(Cell::Wall(calendar.wall(instant)))?),
        _ => bump.alloc_str(&notation::plain(cell)?),
    })
}

fn check_length(length: usize, limit: usize, unit: &str) -> Result<(), Unfit> {
    if length > limit {
        return Err(format!("it is too long, with more than {limit} {unit}").into());
    }
    Ok(())
}

fn bytes(cell: Cell<'_>, length: Option<usize>) -> Converted<'_> {
    let bytes = match cell {
        Cell::Bytes(bytes) => bytes,
        Cell::Text(text) => text.as_bytes(),
        _ => return Err(Unfit::Type),
    };
    match length {
        Some(length) if length != bytes.len() => {
            Err(format!("it has {} bytes, and not {length}", bytes.len()).into())
        }
        _ => Ok(Cell::Bytes(bytes)),
    }
}

/// Text is taken to be JSON already, which the database checks. MySQL keeps a JSON number as a double.
fn json<'a>(cell: Cell<'a>, bump: &'a Bump) -> Converted<'a> {
    let text = match cell {
        Cell::Text(text) | Cell::Json(text) => text,
        Cell::Bytes(bytes) => utf8(bytes)?,
        Cell::Decimal(_) => bump.alloc_str(&notation::json(numbers::integer_or_float(cell, bump)?)?),
        Cell::Date(_) | Cell::Time(_) | Cell::Wall(_) | Cell::Instant(_) => return Err(Unfit::Type),
        _ => bump.alloc_str(&notation::json(cell)?),
    };
    Ok(Cell::Text(text))
}

/// From a map of texts, or from its JSON, which is how Debezium sends one. Other text is in the type's own notation.
fn hstore<'a>(cell: Cell<'a>, bump: &'a Bump) -> Converted<'a> {
    let (Cell::Text(text) | Cell::Json(text)) = cell else { return Err(Unfit::Type) };
    let Ok(entries) = serde_json::from_str::<BTreeMap<String, Option<String>>>(text) else {
        return only_text(cell);
    };
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let pair = |(key, value): (&String, &Option<String>)| {
        format!("{}=>{}", quoted(key), value.as_deref().map_or("NULL".to_owned(), quoted))
    };
    Ok(Cell::Text(bump.alloc_str(&entries.iter().map(pair).collect::<Vec<_>>().join(","))))
}

fn array<'a>(items: &[Cell<'a>], element: &ColumnKind, calendar: &Calendar, bump: &'a Bump) -> Converted<'a> {
    let converted = items.iter().map(|&item| match item {
        Cell::Array([]) => Err("an inner array is empty, which the column cannot hold".into()),
        Cell::Array(inner) => array(inner, element, calendar, bump),
        _ => convert(item, element, calendar, bump).map_err(|unfit| match unfit {
            Unfit::Type => format!("it holds {}", item.describe()).into(),
            unfit => unfit,
        }),
    });
    Ok(Cell::Array(bump.alloc_slice_try_fill_iter(converted)?))
}
