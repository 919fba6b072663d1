//! What a cell stands for, where its own kind does not say it all.
//!
//! That shows only in a column that is made for it. Any other takes the cell as it is, as it does from Java's sinks.

use bumpalo::Bump;
use culvert_record::Decimal;
use culvert_record::debezium::{DebeziumType, Infinity, Unit};
use serde_json::Value as Json;

use super::{Converted, Unfit};
use crate::calendar::{DAY, MINUTE, SECOND};
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::notation;

/// The meaning of a field's cells, or of their elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A value of JSON without a schema. Its text is a string, and not a document.
    PlainJson,
    Debezium(DebeziumType),
    /// Connect's timestamp as Debezium's sink takes it: a wall time that is counted as if it were in UTC.
    WallTime,
}

impl Meaning {
    /// The cell that [`convert`](super::convert) then gets for a column of this kind.
    pub fn interpret<'a>(self, cell: Cell<'a>, kind: &ColumnKind, bump: &'a Bump) -> Converted<'a> {
        match (self, cell, kind) {
            (_, _, ColumnKind::NotNull(inner)) => self.interpret(cell, inner, bump),
            (_, Cell::Array(items), ColumnKind::Array { element, .. }) => {
                let interpreted = items.iter().map(|&item| match item {
                    Cell::Array(_) if **element != ColumnKind::Json => self.interpret(item, kind, bump),
                    _ => self.interpret(item, element, bump),
                });
                Ok(Cell::Array(bump.alloc_slice_try_fill_iter(interpreted)?))
            }
            (Self::PlainJson, Cell::Text(_) | Cell::Array(_), ColumnKind::Json) => {
                Ok(Cell::Json(bump.alloc_str(&notation::json(cell)?)))
            }
            (Self::WallTime, Cell::Instant(micros), _) => Ok(Cell::Wall(micros)),
            (Self::PlainJson | Self::WallTime, ..) => Ok(cell),
            (Self::Debezium(ty), ..) => of_debezium(ty, cell, kind, bump),
        }
    }
}

fn of_debezium<'a>(ty: DebeziumType, cell: Cell<'a>, kind: &ColumnKind, bump: &'a Bump) -> Converted<'a> {
    use DebeziumType::{Bits, Date, Duration, Time, Timestamp, VariableScaleDecimal};
    let holds_spans = matches!(kind, ColumnKind::Duration | ColumnKind::Interval);
    match (ty, cell, kind) {
        (Time(unit) | Duration(unit), Cell::Integer(count), _) if holds_spans => {
            Ok(Cell::Text(bump.alloc_str(&span(micros(count, unit)?))))
        }
        (Time(unit), Cell::Integer(count), _) if kind.holds_times() => match micros(count, unit)? {
            micros @ 0..=DAY => Ok(Cell::Time(micros)),
            _ => Err("it is not within a day".into()),
        },
        (Date, Cell::Integer(days), _) if kind.holds_times() => Ok(date(days as i32)),
        (Timestamp(unit), Cell::Integer(count), _) if kind.holds_times() => timestamp(count, unit),
        (VariableScaleDecimal, _, ColumnKind::Json | ColumnKind::TextOrJson { .. }) => Ok(cell),
        (VariableScaleDecimal, Cell::Json(text), _) => {
            decimal(text, bump).map(Cell::Decimal).ok_or_else(|| "it lacks its scale or its digits".into())
        }
        (Bits, Cell::Bytes(bytes), ColumnKind::BitString { length }) => {
            let digits = String::from_iter(bytes.iter().rev().map(|byte| format!("{byte:08b}")));
            let (significant, length) = (digits.trim_start_matches('0'), length.unwrap_or(1));
            let zeros = "0".repeat(length.saturating_sub(significant.len()));
            Ok(Cell::Text(bump.alloc_str(&(zeros + significant))))
        }
        (Bits, Cell::Bytes(bytes), ColumnKind::Integer(_)) => {
            let number = num_bigint::BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes);
            Ok(Cell::Decimal(Decimal::from_bigint(&number, 0, bump)))
        }
        _ => Ok(cell),
    }
}

fn micros(count: i64, unit: Unit) -> Result<i64, Unfit> {
    unit.nanos(count).div_euclid(1000).try_into().map_err(|_| "it is out of range".into())
}

fn date(days: i32) -> Cell<'static> {
    Infinity::of_date(days).map_or(Cell::Date(days), endless)
}

fn endless(infinity: Infinity) -> Cell<'static> {
    Cell::Wall(if infinity == Infinity::Positive { i64::MAX } else { i64::MIN })
}

fn timestamp(count: i64, unit: Unit) -> Converted<'static> {
    if let Some(infinity) = Infinity::of_timestamp(count, unit) {
        return Ok(endless(infinity));
    }
    Ok(Cell::Wall(micros(count, unit)?).with_nanos(unit.nanos(count).rem_euclid(1000) as u16))
}

/// As in `-100:30:00.000000`, which is PostgreSQL's notation and MySQL's.
fn span(micros: i64) -> String {
    let sign = if micros < 0 { "-" } else { "" };
    let [hours, minutes, seconds, fraction] =
        [micros / (60 * MINUTE), micros / MINUTE % 60, micros / SECOND % 60, micros % SECOND].map(i64::abs);
    format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{fraction:06}")
}

/// From the JSON that a struct's cell holds.
fn decimal<'a>(text: &str, bump: &'a Bump) -> Option<Decimal<'a>> {
    let members: Json = serde_json::from_str(text).ok()?;
    let unscaled = base64_simd::STANDARD.decode_to_vec(members["value"].as_str()?).ok()?;
    let scale = members["scale"].as_i64()?.try_into().ok()?;
    (!unscaled.is_empty()).then(|| Decimal::from_bytes(bump.alloc_slice_copy(&unscaled), scale))
}
