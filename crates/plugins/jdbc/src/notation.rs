//! Cells as text.

use serde_json::Value as Json;

use crate::calendar::{DAY, sql_text};
use crate::cell::Cell;

/// As SQL writes a value, without its quotes. Bytes are as PostgreSQL writes them, and an instant is in UTC.
pub fn plain(cell: Cell<'_>) -> Result<String, String> {
    Ok(match cell {
        Cell::Null => String::new(),
        Cell::Boolean(boolean) => boolean.to_string(),
        Cell::Integer(number) => number.to_string(),
        Cell::Float32(number) => number.to_string(),
        Cell::Float64(number) => number.to_string(),
        Cell::Decimal(decimal) => decimal.plain_text()?,
        Cell::Text(text) | Cell::Json(text) => text.to_owned(),
        Cell::Bytes(bytes) => format!("\\x{}", hex::encode(bytes)),
        Cell::Date(i32::MAX) | Cell::Wall(i64::MAX) | Cell::Instant(i64::MAX) => "infinity".to_owned(),
        Cell::Date(i32::MIN) | Cell::Wall(i64::MIN) | Cell::Instant(i64::MIN) => "-infinity".to_owned(),
        Cell::Date(day) => sql_text(i64::from(day).saturating_mul(DAY))?.replace(" 00:00:00", ""),
        Cell::Time(DAY) => "24:00:00".to_owned(),
        Cell::Time(micros) => sql_text(micros)?.replace("1970-01-01 ", ""),
        Cell::Wall(micros) => sql_text(micros)?,
        Cell::Instant(micros) => sql_text(micros)? + "+00",
        Cell::Nanos { .. } => plain(cell.split_nanos().0)?,
        Cell::Array(_) => json(cell)?,
    })
}

/// Numbers keep their digits, times are in ISO 8601, and bytes are in base64.
pub fn json(cell: Cell<'_>) -> Result<String, String> {
    let string = |text: String| Json::String(text).to_string();
    Ok(match cell {
        Cell::Null => "null".to_owned(),
        Cell::Float32(_) | Cell::Float64(_) if !cell.is_finite() => {
            return Err("JSON holds neither NaN nor infinity".to_owned());
        }
        Cell::Boolean(_) | Cell::Integer(_) | Cell::Float32(_) | Cell::Float64(_) | Cell::Decimal(_) => {
            plain(cell)?
        }
        Cell::Json(text) => text.to_owned(),
        Cell::Text(_) | Cell::Date(_) | Cell::Time(_) => string(plain(cell)?),
        Cell::Bytes(bytes) => string(base64_simd::STANDARD.encode_to_string(bytes)),
        Cell::Wall(_) | Cell::Instant(_) | Cell::Nanos { .. } => {
            string(plain(cell)?.replace(' ', "T").replace("+00", "Z"))
        }
        Cell::Array(items) => {
            format!("[{}]", items.iter().map(|&item| json(item)).collect::<Result<Vec<_>, _>>()?.join(","))
        }
    })
}
