//! What MySQL's JDBC driver needs, to give and take the same values as the native one.

use std::sync::Arc;

use bumpalo::Bump;
use jiff::civil::Time;

use super::{errors, processes, statements};
use crate::calendar::{DAY, since_midnight};
use crate::cell::{Cell, ColumnType};
use crate::databases::jar::{
    ColumnReader, Getter, JarAdapter, JarConnection, JavaError, ResultColumn, RowStatement, SqlType,
    standard, standard_class,
};
use crate::databases::{Connection, Purpose};
use crate::error::{DatabaseError, LoginKeys, Result};
use crate::session_zone::SessionZone;
use crate::write_target::{TargetColumn, TargetTable};

pub struct MySqlAdapter;

impl JarAdapter for MySqlAdapter {
    /// Without a cursor, the driver holds a whole result in memory, and gets only six digits of a float.
    fn default_properties(&self, purpose: Purpose) -> &'static [(&'static str, &'static str)] {
        match purpose {
            Purpose::Read => &[("useCursorFetch", "true")],
            Purpose::Write | Purpose::Probe => &[("rewriteBatchedStatements", "true")],
        }
    }

    fn start_session(&self, db: &mut JarConnection, purpose: Purpose) -> Result<Option<SessionZone>> {
        for statement in statements::session(purpose) {
            db.execute(statement)?;
        }
        statements::session_zone(db).map(Some)
    }

    fn select_session_id(&self) -> Option<&'static str> {
        Some("SELECT CONNECTION_ID()")
    }

    fn is_working(&self, db: &mut JarConnection, session_id: &str) -> Result<bool> {
        Ok(processes::list(db)?.iter().any(|process| process.id == session_id && process.is_working()))
    }

    /// The driver's own errors have no number.
    fn classify(&self, error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
        let message = error.message.clone();
        match u16::try_from(error.code) {
            Ok(code @ 1..) => errors::of_refusal(code, &error.state, message, login_keys),
            _ if message.starts_with("Packet for query is too large") => DatabaseError::Data(message),
            _ => standard_class(error, login_keys),
        }
    }

    fn column_reader(&self, column: &ResultColumn, db: &mut JarConnection) -> Result<ColumnReader> {
        // The driver gives a time's length in characters, and no scale.
        let digits_after = |length: i32| (column.precision - length).clamp(0, 6).cast_unsigned();
        Ok(match (&*column.type_name, column.sql_type) {
            // The driver calls a `tinyint(1)` a bit too, whatever it holds.
            ("BIT" | "BOOLEAN", sql_type) => {
                let ty = if sql_type == SqlType::BOOLEAN { ColumnType::Boolean } else { ColumnType::Int8 };
                ColumnReader::new(column, ty, Getter::Decimal)
                    .decoded_by(|cell, _| Ok(cell.to_integer().map_or(cell, Cell::Integer)))
            }
            ("TIME", _) => {
                ColumnReader::new(column, ColumnType::Time { digits: digits_after(11) }, Getter::Text)
                    .decoded_by(|cell, _| Ok(time_or_span(cell)))
            }
            (name @ ("DATETIME" | "TIMESTAMP"), _) => {
                let ty = ColumnType::Timestamp { digits: digits_after(20), zoned: false };
                let reader = ColumnReader::new(column, ty, Getter::Wall);
                if name == "DATETIME" { reader } else { in_session_zone(reader, db.session_zone()) }
            }
            _ => standard::column_reader(column),
        })
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let insert = self.insert(target, mark);
        RowStatement { sql: format!("{} {}", insert.sql, statements::on_duplicate_key(target)), ..insert }
    }

    fn parameter<'a>(
        &self,
        cell: Cell<'a>,
        _: &TargetColumn,
        zone: Option<&SessionZone>,
        _: &'a Bump,
    ) -> Result<Cell<'a>, String> {
        match (cell, zone) {
            (Cell::Time(DAY), _) => Ok(Cell::Text("24:00:00")),
            (Cell::Instant(instant), Some(zone)) => standard::parameter(Cell::Wall(zone.wall(instant))),
            _ => standard::parameter(cell),
        }
    }
}

/// A `TIMESTAMP` holds an instant, which the server shows as the session's wall time.
fn in_session_zone(mut reader: ColumnReader, zone: Option<Arc<SessionZone>>) -> ColumnReader {
    let zone = zone.unwrap_or_default();
    reader.column.is_in_session_zone = true;
    reader.decoded_by(move |cell, _| match cell {
        Cell::Wall(wall) => Ok(Cell::Instant(zone.instant(wall))),
        _ => Ok(cell),
    })
}

/// A span such as `-100:30:00` stays text.
fn time_or_span(cell: Cell<'_>) -> Cell<'_> {
    let Cell::Text(text) = cell else { return cell };
    match text.parse::<Time>() {
        Ok(time) => Cell::Time(since_midnight(time)),
        Err(_) => cell,
    }
}
