//! MySQL and MariaDB, through `mysql_async`.

mod decode;
mod encode;
mod settings;
mod tls;
mod waiter;

use std::sync::Arc;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, Value};

pub use self::settings::configure;
use self::waiter::Waiter;
use super::tls::of_transport;
use super::{Connection, Reader};
use crate::calendar::Calendar;
use crate::dialect::mysql as sql;
use crate::error::{Error, Result};
use crate::rows::Rows;
use crate::session_zone::SessionZone;
use crate::target::{Action, Target};

/// A result is taken from the server in pieces, of this many rows or of the first to reach this many bytes.
const PIECE_ROWS: usize = 256;
const PIECE_BYTES: usize = 256 << 10;
const MOST_PARAMETERS: usize = 65_535;
const MOST_ROWS_PER_STATEMENT: usize = 1024;
/// The most that the protocol adds to a value.
const BYTES_AROUND_A_VALUE: usize = 16;

struct MySql {
    connection: Conn,
    /// The server closes a connection that sends more.
    largest_packet_bytes: usize,
    habits: decode::Habits,
    calendar: Calendar,
    zone: Arc<SessionZone>,
    waiter: Waiter,
}

impl Connection for MySql {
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
            result.columns_ref().iter().map(|column| self.habits.describe(column)).collect();
        reader.columns(columns.clone())?;
        let (mut piece, mut has_more) = (Vec::with_capacity(PIECE_ROWS), true);
        while has_more {
            has_more = self.waiter.wait(async {
                let mut bytes = 0;
                while piece.len() < PIECE_ROWS && bytes < PIECE_BYTES {
                    let Some(row) = result.next().await? else { return Ok(false) };
                    bytes += (0..row.len()).filter_map(|index| row.as_ref(index)).map(size).sum::<usize>();
                    piece.push(row);
                }
                Ok::<_, Error>(true)
            })?;
            for row in piece.drain(..) {
                reader.row(&decode::BinaryRow {
                    row,
                    columns: &columns,
                    habits: self.habits,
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
    fn write(&mut self, target: &Target, rows: Rows<'_>) -> Result<()> {
        let width = target.columns.len();
        let most_rows = match target.action {
            Action::Update => 1,
            _ => (MOST_PARAMETERS / width).clamp(1, MOST_ROWS_PER_STATEMENT),
        };
        let mut values = encode::parameters(target, rows, &self.calendar, &self.zone)?.into_iter();
        while values.len() > 0 {
            let bytes_of = |count| values.as_slice()[..count * width].iter().map(size).sum::<usize>();
            let mut counts =
                (0..=(values.len() / width).min(most_rows).ilog2()).rev().map(|power| 1 << power);
            let count =
                counts.find(|&count| bytes_of(count) < self.largest_packet_bytes).ok_or_else(|| {
                    Error::Data("the row is larger than the server's max_allowed_packet".to_owned())
                })?;
            let parameters: Vec<_> = values.by_ref().take(count * width).collect();
            self.waiter.wait(self.connection.exec_drop(sql::statement(target, count), parameters))?;
        }
        Ok(())
    }
}

fn size(value: &Value) -> usize {
    BYTES_AROUND_A_VALUE + if let Value::Bytes(bytes) = value { bytes.len() } else { 0 }
}

impl From<mysql_async::Error> for Error {
    fn from(error: mysql_async::Error) -> Self {
        use mysql_async::Error::{Driver, Io, Server};
        let refusal = match error {
            Server(refusal) => refusal,
            Io(cause) => return of_transport(cause.to_string()),
            Driver(cause @ (DriverError::ConnectionClosed | DriverError::PacketOutOfOrder)) => {
                return Self::Outage(cause.to_string());
            }
            _ => return Self::Config(error.to_string()),
        };
        match refusal.code {
            // Most of MySQL's own errors have the state HY000. These are for a full disk or table, ...
            3 | 1021 | 1030 | 1037 | 1038 | 1041 | 1114 => Self::Outage(refusal.message),
            // ... too many connections, threads or prepared statements, ...
            1040 | 1135 | 1203 | 1226 | 1461 => Self::Outage(refusal.message),
            // ... a lock's timeout, a query or a connection that was killed, a table that has changed, ...
            1205 | 1317 | 1927 | 1969 | 3024 | 3169 | 4031 | 1412 | 1615 => Self::Outage(refusal.message),
            // ... and a server that is read-only, offline or failing over.
            1047 | 1053 | 1180 | 1290 | 1792 | 1836 | 3032 | 3100 | 3101 => Self::Outage(refusal.message),
            // A value that is cut short, missing, of the wrong kind, or refused by a check or a partition.
            1265 | 1292 | 1300 | 1364 | 1366 | 1367 | 1526 | 3819 | 3854 | 3988 => {
                Self::Data(refusal.message)
            }
            1690 if refusal.message.contains(sql::LARGEST_NUMBER) => Self::Data(
                "a row with another key has the same value in one of the table's unique keys".to_owned(),
            ),
            _ => Self::of_state(&refusal.state, refusal.message),
        }
    }
}

#[cfg(test)]
mod tests {
    use mysql_async::ServerError;

    use super::*;

    fn judged(code: u16, state: &str) -> Error {
        mysql_async::Error::Server(ServerError { code, state: state.to_owned(), message: String::new() })
            .into()
    }

    #[test]
    fn the_number_beats_a_state_that_misleads() {
        for (code, state) in [
            (1040, "HY000"),
            (1969, "70100"),
            (1135, "HY000"),
            (1461, "42000"),
            (1792, "25006"),
            (3169, "HY000"),
        ] {
            assert_eq!(judged(code, state), Error::Outage(String::new()), "{code}");
        }
        assert_eq!(judged(1300, "HY000"), Error::Data(String::new()));
        assert_eq!(judged(1142, "42000"), Error::Config(String::new()));
    }
}
