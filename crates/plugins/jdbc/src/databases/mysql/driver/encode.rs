//! From cells that are converted for their columns to MySQL's values.

use bumpalo::Bump;
use mysql_async::Value;

use crate::calendar::{Calendar, DAY, civil};
use crate::cell::Cell;
use crate::error::Result;
use crate::notation;
use crate::rows::Rows;
use crate::session_zone::SessionZone;
use crate::write_target::{Action, TargetTable};

/// Every row's values, in the order of their statement's parameters.
pub fn parameters(
    target: &TargetTable,
    rows: Rows<'_>,
    calendar: &Calendar,
    zone: &SessionZone,
) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(rows.len() * target.columns.len());
    let bump = Bump::new();
    for row in 0..rows.len() {
        for column in &target.columns {
            let mut cell = rows.cell(row, column.field, &bump);
            column.convert(&mut cell, calendar, &bump)?;
            values.push(value(cell, &column.type_name, zone).map_err(|cause| column.refuse(&cause))?);
        }
        if target.action == Action::Update {
            values[row * target.columns.len()..].rotate_left(target.key_count);
        }
    }
    Ok(values)
}

fn value(cell: Cell<'_>, type_name: &str, zone: &SessionZone) -> Result<Value, String> {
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
        Ok(Value::Date(year, month, day, hour, minute, second, micros))
    };
    match cell {
        Cell::Null => Ok(Value::NULL),
        Cell::Boolean(boolean) => Ok(boolean.into()),
        // A column of bits would take the digits of a text for its bytes.
        Cell::Decimal(decimal) if type_name != "decimal" => {
            Ok(u64::try_from(decimal.to_bigint()).map_err(|error| error.to_string())?.into())
        }
        Cell::Integer(number) => Ok(number.into()),
        Cell::Float32(number) if number.is_finite() => Ok(Value::Float(number)),
        Cell::Float64(number) if number.is_finite() => Ok(Value::Double(number)),
        Cell::Float32(_) | Cell::Float64(_) => Err("MySQL holds neither NaN nor infinity".to_owned()),
        Cell::Decimal(decimal) => decimal.plain_text().map(Value::from),
        Cell::Text(text) | Cell::Json(text) => Ok(text.into()),
        Cell::Array(_) | Cell::Time(DAY) => notation::plain(cell).map(Value::from),
        Cell::Bytes(bytes) => Ok(bytes.into()),
        Cell::Date(day) => date(i64::from(day).saturating_mul(DAY)),
        Cell::Nanos { .. } => value(cell.split_nanos().0, type_name, zone),
        Cell::Wall(micros) => date(micros),
        Cell::Instant(micros) => date(zone.wall(micros)),
        Cell::Time(micros) => {
            let (_, [.., hour, minute, second], micros) = fields(micros)?;
            Ok(Value::Time(false, 0, hour, minute, second, micros))
        }
    }
}
