//! MySQL and MariaDB, through `mysql_async`.

mod decode;
mod encode;
mod settings;
mod tls;
mod waiter;

use std::sync::Arc;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Value};

pub use self::settings::configure;
use self::waiter::Waiter;
use super::statements;
use crate::calendar::Calendar;
use crate::databases::{Connection, Reader};
use crate::error::{DatabaseError, Result};
use crate::rows::Rows;
use crate::session_zone::SessionZone;
use crate::write_target::{Action, TargetTable};

/// A result is taken from the server in pieces, of this many rows or of the first to reach this many bytes.
const PIECE_ROWS: usize = 256;
const PIECE_BYTES: usize = 256 << 10;
const MAX_PARAMETERS: usize = 65_535;
const MAX_ROWS_PER_STATEMENT: usize = 1024;
/// The most that the protocol adds to a value.
const BYTES_AROUND_A_VALUE: usize = 16;

struct MySqlConnection {
    connection: Conn,
    /// The server closes a connection that sends more.
    max_packet_bytes: usize,
    decode_options: decode::DecodeOptions,
    calendar: Calendar,
    zone: Arc<SessionZone>,
    waiter: Waiter,
}

impl Connection for MySqlConnection {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.waiter.wait(self.connection.query_drop(sql))?;
        Ok(self.connection.affected_rows())
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let text = |value| match value {
            Value::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            _ => String::new(),
        };
        let rows: Vec<mysql_async::Row> = self.waiter.wait(self.connection.query(sql))?;
        Ok(rows.into_iter().map(|row| row.unwrap().into_iter().map(text).collect()).collect())
    }

    /// A prepared statement's result is binary, and so keeps every digit of a float.
    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        let mut result = self.waiter.wait(self.connection.exec_iter(sql, ()))?;
        let columns: Vec<_> =
            result.columns_ref().iter().map(|column| self.decode_options.describe(column)).collect();
        reader.columns(columns.clone())?;
        let mut piece = Vec::with_capacity(PIECE_ROWS);
        let mut has_more = true;
        while has_more {
            has_more = self.waiter.wait(async {
                let mut bytes = 0;
                while piece.len() < PIECE_ROWS && bytes < PIECE_BYTES {
                    let Some(row) = result.next().await? else { return Ok(false) };
                    bytes += (0..row.len()).filter_map(|index| row.as_ref(index)).map(size).sum::<usize>();
                    piece.push(row);
                }
                Ok(true)
            })?;
            for row in piece.drain(..) {
                reader.row(&decode::BinaryRow {
                    row,
                    columns: &columns,
                    decode_options: self.decode_options,
                    zone: &self.zone,
                })?;
            }
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.execute("START TRANSACTION").map(drop)
    }

    fn session_zone(&self) -> Option<Arc<SessionZone>> {
        Some(self.zone.clone())
    }

    /// Each statement takes a power of two of rows, so that few need to be prepared.
    fn write(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        let width = target.columns.len();
        let max_rows = match target.action {
            Action::Update => 1,
            _ => (MAX_PARAMETERS / width).clamp(1, MAX_ROWS_PER_STATEMENT),
        };
        let mut values = encode::parameters(target, rows, &self.calendar, &self.zone)?.into_iter();
        while values.len() > 0 {
            let bytes_of = |count| values.as_slice()[..count * width].iter().map(size).sum::<usize>();
            let mut counts = (0..=(values.len() / width).min(max_rows).ilog2()).rev().map(|power| 1 << power);
            let count = counts.find(|&count| bytes_of(count) < self.max_packet_bytes).ok_or_else(|| {
                DatabaseError::Data("the row is larger than the server's max_allowed_packet".to_owned())
            })?;
            let parameters: Vec<_> = values.by_ref().take(count * width).collect();
            self.waiter.wait(self.connection.exec_drop(statements::statement(target, count), parameters))?;
        }
        Ok(())
    }
}

fn size(value: &Value) -> usize {
    BYTES_AROUND_A_VALUE + if let Value::Bytes(bytes) = value { bytes.len() } else { 0 }
}
