//! Between cells and SQLite's five storage classes.

use bumpalo::Bump;
use culvert_record::Decimal;
use jiff::Timestamp;
use rusqlite::types::{Value, ValueRef};

use crate::calendar::{self, Calendar, DAY, since_epoch, since_midnight};
use crate::cell::{Cell, Column, ColumnType};
use crate::databases::Row;
use crate::notation;

/// How times are stored: as a count since the epoch, or as the text of a wall time.
#[derive(Clone)]
pub struct TimeStorage {
    pub writes_text: bool,
    /// The microseconds in one step of a count.
    pub unit: i64,
    pub calendar: Calendar,
}

impl TimeStorage {
    /// Any stored time, on one scale that SQL can compare.
    pub fn wall(&self, value: ValueRef<'_>) -> Option<i64> {
        match self.timestamp(value)? {
            Cell::Instant(instant) => Some(self.calendar.wall(instant)),
            Cell::Wall(wall) => Some(wall),
            _ => None,
        }
    }

    fn timestamp(&self, value: ValueRef<'_>) -> Option<Cell<'static>> {
        if let ValueRef::Integer(count) = value {
            return count.checked_mul(self.unit).map(Cell::Instant);
        }
        let text = value.as_str().ok()?;
        let instant = text.parse().ok().map(|time: Timestamp| Cell::Instant(time.as_microsecond()));
        instant.or_else(|| Some(Cell::Wall(since_epoch(text.parse().ok()?))))
    }

    /// A value with a time of day stays a timestamp.
    fn date(&self, value: ValueRef<'_>) -> Option<Cell<'static>> {
        match self.timestamp(value)? {
            Cell::Instant(micros) | Cell::Wall(micros) if micros % DAY == 0 => {
                Some(Cell::Date((micros / DAY) as i32))
            }
            // Java's driver stores the start of the day in its own zone.
            Cell::Instant(micros) if self.calendar.wall(micros) % DAY == 0 => {
                Some(Cell::Date((self.calendar.wall(micros) / DAY) as i32))
            }
            time => Some(time),
        }
    }

    fn time(&self, value: ValueRef<'_>) -> Option<Cell<'static>> {
        let wall =
            value.as_str().ok().and_then(|text| text.parse().ok()).map(since_midnight).or(self.wall(value))?;
        Some(Cell::Time(wall.rem_euclid(DAY)))
    }

    pub fn value(&self, cell: Cell<'_>) -> Result<Value, String> {
        let time = |instant: i64, wall| {
            if self.writes_text {
                calendar::civil(wall)
                    .map(|time| time.strftime("%Y-%m-%d %H:%M:%S%.3f").to_string().into())
                    .ok_or_else(|| "a time lies beyond the year 9999".to_owned())
            } else {
                Ok(instant.div_euclid(self.unit).into())
            }
        };
        match cell {
            Cell::Null => Ok(Value::Null),
            Cell::Boolean(boolean) => Ok(boolean.into()),
            Cell::Integer(number) => Ok(number.into()),
            Cell::Float32(number) => self.value(Cell::Float64(number.into())),
            Cell::Float64(number) if number.is_nan() => Err("SQLite would store NaN as null".to_owned()),
            Cell::Float64(number) => Ok(number.into()),
            Cell::Decimal(decimal) => decimal.plain_text().map(Into::into),
            Cell::Text(text) | Cell::Json(text) => Ok(text.to_owned().into()),
            Cell::Array(_) => notation::json(cell).map(Into::into),
            Cell::Bytes(bytes) => Ok(bytes.to_vec().into()),
            Cell::Date(i32::MIN | i32::MAX) | Cell::Instant(i64::MIN | i64::MAX) => {
                Err("SQLite holds no infinite time".to_owned())
            }
            Cell::Date(day) => time(i64::from(day).saturating_mul(DAY), i64::from(day).saturating_mul(DAY)),
            Cell::Time(wall) => time((wall - self.calendar.time_offset()).rem_euclid(DAY), wall),
            Cell::Nanos { .. } => self.value(cell.split_nanos().0),
            Cell::Wall(wall) => time(self.calendar.instant(wall), wall),
            Cell::Instant(instant) => time(instant, self.calendar.wall(instant)),
        }
    }
}

/// The types are those of Java's driver, which calls `INT` unsigned and so gives it 64 bits.
pub fn column_type(declared: &str, first: ValueRef<'_>) -> ColumnType {
    let (name, arguments) = declared.split_once('(').unwrap_or((declared, ""));
    let mut arguments =
        arguments.trim_end_matches(')').split(',').map(|argument| argument.trim().parse::<u16>().ok());
    match (name.trim(), first) {
        ("DATE", _) => ColumnType::Date,
        ("TIME", _) => ColumnType::Time { digits: 3 },
        // `CURRENT_TIMESTAMP` has whole seconds.
        ("TIMESTAMP" | "DATETIME", _) => ColumnType::Timestamp { digits: 0, zoned: false },
        ("BOOLEAN" | "BOOL", _) => ColumnType::Boolean,
        ("TINYINT", _) => ColumnType::Int8,
        ("SMALLINT" | "INT2", _) => ColumnType::Int16,
        ("INTEGER" | "MEDIUMINT", _) => ColumnType::Int32,
        ("REAL", _) => ColumnType::Float32,
        ("DOUBLE" | "DOUBLE PRECISION" | "FLOAT", _) => ColumnType::Float64,
        ("DECIMAL" | "NUMERIC", _) => match arguments.next().flatten() {
            Some(precision) => ColumnType::Decimal {
                precision: precision.into(),
                scale: arguments.next().flatten().unwrap_or(0).into(),
                mappable: name.trim() == "NUMERIC",
            },
            None => ColumnType::AnyDecimal,
        },
        (name, _) if name.contains("INT") => ColumnType::Int64,
        ("BLOB", _) | (_, ValueRef::Blob(_)) => ColumnType::Bytes,
        (_, ValueRef::Integer(_)) => ColumnType::Int64,
        (_, ValueRef::Real(_)) => ColumnType::Float64,
        _ => ColumnType::Text,
    }
}

pub fn text(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

pub struct StoredRow<'a> {
    pub row: &'a rusqlite::Row<'a>,
    pub columns: &'a [Column],
    pub storage: &'a TimeStorage,
}

impl Row for StoredRow<'_> {
    fn cell<'a>(&'a self, index: usize, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let value = self.row.get_ref(index).map_err(|error| error.to_string())?;
        let cell = match (&self.columns[index].ty, value) {
            (_, ValueRef::Null) => Some(Cell::Null),
            (ColumnType::Date, _) => self.storage.date(value),
            (ColumnType::Time { .. }, _) => self.storage.time(value),
            (ColumnType::Timestamp { .. }, _) => self.storage.timestamp(value),
            (ColumnType::Decimal { .. } | ColumnType::AnyDecimal, _) => {
                Decimal::parse(&text(value), bump).map(Cell::Decimal)
            }
            (ColumnType::Bytes, ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => Some(Cell::Bytes(bytes)),
            (ColumnType::Text, ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                str::from_utf8(bytes).ok().map(Cell::Text)
            }
            (ColumnType::Text, _) => Some(Cell::Text(bump.alloc_str(&text(value)))),
            (_, ValueRef::Integer(number)) => Some(Cell::Integer(number)),
            (_, ValueRef::Real(number)) => Some(Cell::Float64(number)),
            (_, ValueRef::Text(_) | ValueRef::Blob(_)) => None,
        };
        cell.ok_or_else(|| {
            format!("a value of the class {} does not fit the column's type", value.data_type())
        })
    }
}
