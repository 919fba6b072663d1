//! From cells to MySQL's values.

use mysql_async::Value;

use crate::calendar::{Calendar, DAY, civil};
use crate::cell::Cell;
use crate::error::{Error, Result};
use crate::target::{Action, Rows, Target};

/// Every row's values, in the order of their statement's parameters.
pub fn parameters(target: &Target, rows: Rows<'_>, calendar: &Calendar) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(rows.len() * target.columns.len());
    for row in 0..rows.len() {
        for (index, column) in target.columns.iter().enumerate() {
            let value = value(rows.cell(row, index), &column.declared, calendar);
            values.push(value.map_err(|cause| Error::Data(format!("column {}: {cause}", column.name)))?);
        }
        if target.action == Action::Update {
            values[row * target.columns.len()..].rotate_left(target.key_count);
        }
    }
    Ok(values)
}

fn value(cell: Cell<'_>, declared: &str, calendar: &Calendar) -> Result<Value, String> {
    let fields = |wall| {
        let time = civil(wall).filter(|time| time.year() >= 0).ok_or("the year is not from 0 to 9999")?;
        let fields = [time.month(), time.day(), time.hour(), time.minute(), time.second()];
        Ok::<_, &str>((
            time.year() as u16,
            fields.map(i8::cast_unsigned),
            time.subsec_nanosecond() as u32 / 1000,
        ))
    };
    let date = |wall| {
        let (year, [month, day, hour, minute, second], micros) = fields(wall)?;
        let whole = Value::Date(year, month, day, hour, minute, second, micros);
        Ok(if declared == "year" { Value::from(year) } else { whole })
    };
    match cell {
        Cell::Null => Ok(Value::NULL),
        Cell::Boolean(it) => Ok(it.into()),
        Cell::Integer(byte @ -128..0) if declared == "bit" => Ok((byte + 256).into()),
        Cell::Integer(it) if declared == "bit" => Ok(it.cast_unsigned().into()),
        Cell::Integer(it) => Ok(it.into()),
        Cell::Float32(it) if it.is_finite() => Ok(Value::Float(it)),
        Cell::Float64(it) if it.is_finite() => Ok(Value::Double(it)),
        Cell::Float32(_) | Cell::Float64(_) => Err("MySQL holds neither NaN nor infinity".to_owned()),
        Cell::Decimal(it) => it.plain_text().map(Value::from),
        Cell::Text(it) => Ok(it.into()),
        Cell::Bytes(it) => Ok(it.into()),
        Cell::Date(day) => date(i64::from(day).saturating_mul(DAY)),
        Cell::Wall(it) => date(it),
        Cell::Instant(it) => date(calendar.wall(it)),
        Cell::Time(it) => {
            let (_, [.., hour, minute, second], micros) = fields(it)?;
            Ok(Value::Time(false, 0, hour, minute, second, micros))
        }
    }
}
