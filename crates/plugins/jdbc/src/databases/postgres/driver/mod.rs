//! PostgreSQL, on the messages of `postgres-protocol`.
//!
//! A session keeps no state between two transactions, so a pooler may give each to another server connection: every
//! setting is local, and every statement is unnamed. `tokio-postgres` cannot promise that, since it keeps named
//! statements for looking types up. Nor can it fetch a column as text, which a type without a decoder needs.

pub mod array;
pub mod decode;
mod encode;
mod load;
mod login;
pub mod numeric;
mod read;
mod settings;
mod socket;
mod tls;

use fallible_iterator::FallibleIterator;
use foldhash::HashMap;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

pub use self::settings::configure;
use self::socket::Socket;
use super::statements;
use super::types::BaseType;
use crate::calendar::Calendar;
use crate::databases::{Connection, Reader};
use crate::error::Result;
use crate::rows::Rows;
use crate::write_target::TargetTable;

/// PostgreSQL counts from the start of 2000.
const EPOCH_DAY: i32 = 10_957;

struct PostgresConnection {
    socket: Socket,
    /// A comment that starts each statement, and by which another connection can find it.
    tag: String,
    /// The one statement that starts each transaction.
    preamble: String,
    /// By their object ids.
    types: HashMap<u32, BaseType>,
    calendar: Calendar,
}

impl PostgresConnection {
    fn new(socket: Socket, preamble: String, calendar: Calendar) -> Self {
        let tag = format!("/* culvert {:016x} */", fastrand::u64(..));
        Self { socket, tag, preamble, types: HashMap::default(), calendar }
    }

    /// Sends statements as text. Outside a transaction they make one, which a `BEGIN` among them keeps open.
    fn send_query(&mut self, sql: &str) -> Result<()> {
        let needs_preamble = !self.socket.is_in_transaction;
        let preamble = if needs_preamble { &*self.preamble } else { "" };
        frontend::query(&format!("{} {preamble}{sql}", self.tag), &mut self.socket.output)?;
        self.socket.request()?;
        while needs_preamble && !matches!(self.socket.receive()?, Message::CommandComplete(_)) {}
        Ok(())
    }

    /// Queues the unnamed statement.
    fn parse(&mut self, sql: &str, parameter_types: &[u32]) -> Result<()> {
        let sql = format!("{} {sql}", self.tag);
        Ok(frontend::parse("", &sql, parameter_types.iter().copied(), &mut self.socket.output)?)
    }

    /// Queues the unnamed portal. The parameters are binary, and so are the columns whose format is 1.
    fn bind(&mut self, parameters: &[Vec<u8>], formats: impl IntoIterator<Item = i16>) -> Result<()> {
        let write = |bytes: &Vec<u8>, output: &mut bytes::BytesMut| {
            output.extend_from_slice(bytes);
            Ok(postgres_protocol::IsNull::No)
        };
        frontend::bind("", "", [1], parameters, write, formats, &mut self.socket.output).map_err(|_| {
            crate::error::DatabaseError::Data("the rows are too large for one statement".to_owned())
        })
    }

    /// Runs the portal for that many rows, or for all if it is 0.
    fn send_execute(&mut self, rows: i32) -> Result<()> {
        frontend::execute("", rows, &mut self.socket.output)?;
        frontend::sync(&mut self.socket.output);
        self.socket.request()
    }
}

impl Connection for PostgresConnection {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.send_query(sql)?;
        let mut count = 0;
        loop {
            match self.socket.receive()? {
                Message::CommandComplete(body) => {
                    count = body.tag()?.rsplit(' ').next().and_then(|word| word.parse().ok()).unwrap_or(0);
                }
                Message::ReadyForQuery(_) => return Ok(count),
                _ => {}
            }
        }
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        self.send_query(sql)?;
        let mut rows = Vec::new();
        loop {
            match self.socket.receive()? {
                Message::DataRow(row) => {
                    let text = |range: Option<_>| {
                        Ok(String::from_utf8_lossy(&row.buffer()[range.unwrap_or(0..0)]).into())
                    };
                    rows.push(row.ranges().map(text).collect()?);
                }
                Message::ReadyForQuery(_) => return Ok(rows),
                _ => {}
            }
        }
    }

    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        self.execute("BEGIN")?;
        self.stream(sql, reader)?;
        self.execute("COMMIT").map(drop)
    }

    fn begin(&mut self) -> Result<()> {
        self.execute(&format!("BEGIN; {}", statements::IDLE_TIMEOUT)).map(drop)
    }

    fn write(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        self.load(target, rows)
    }
}
