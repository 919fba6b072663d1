//! PostgreSQL, through `tokio-postgres`.

mod decode;
mod encode;
mod load;
pub mod numeric;
mod settings;
mod tls;

use std::error::Error as _;
use std::io;
use std::pin::pin;

use futures_util::TryStreamExt;
use tokio_postgres::{Client, SimpleQueryMessage};

pub use self::settings::configure;
use super::waiter::{self, Waiter};
use super::{Connection, PIECE_BYTES, PIECE_ROWS, Reader};
use crate::calendar::Calendar;
use crate::cell::{Column, ColumnType};
use crate::dialect::postgres as sql;
use crate::error::{Error, Result};
use crate::target::{Rows, Target};

/// PostgreSQL counts from the start of 2000.
const EPOCH_DAY: i32 = 10_957;

struct Postgres {
    client: Client,
    loader: load::Loader,
    calendar: Calendar,
    waiter: Waiter,
}

impl Postgres {
    fn describe(&mut self, columns: &[tokio_postgres::Column]) -> Result<Vec<Column>> {
        let tables: Vec<_> = columns.iter().filter_map(|column| column.table_oid()).collect();
        let attributes = if tables.is_empty() { Vec::new() } else { self.texts(&sql::attributes(&tables))? };
        let describe = |column: &tokio_postgres::Column| {
            let origin = column.table_oid().zip(column.column_id());
            let origin = origin.map(|(table, number)| format!("{table}.{number}")).unwrap_or_default();
            let found = attributes.iter().find(|row| row[0] == origin);
            let [required, sequenced, defaulted] =
                [1, 2, 3].map(|flag| found.is_some_and(|row| row[flag] == "t"));
            let ty = decode::column_type(column.type_(), column.type_modifier());
            let generated = if matches!(ty, ColumnType::Timestamp { .. }) { defaulted } else { sequenced };
            Column { name: column.name().to_owned(), ty, nullable: !required, generated }
        };
        Ok(columns.iter().map(describe).collect())
    }
}

impl Connection for Postgres {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        Ok(match self.waiter.wait(self.client.simple_query(sql))?.last() {
            Some(SimpleQueryMessage::CommandComplete(rows)) => *rows,
            _ => 0,
        })
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let texts = |message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|index| row.get(index).unwrap_or_default().to_owned()).collect())
            }
            _ => None,
        };
        Ok(self.waiter.wait(self.client.simple_query(sql))?.into_iter().filter_map(texts).collect())
    }

    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        let statement = self.waiter.wait(self.client.prepare(sql))?;
        reader.columns(self.describe(statement.columns())?)?;
        let mut stream = pin!(self.waiter.wait(self.client.query_raw(&statement, [0; 0]))?);
        let (mut piece, mut has_more) = (Vec::with_capacity(PIECE_ROWS), true);
        while has_more {
            has_more = self.waiter.wait(async {
                let mut bytes = 0;
                while piece.len() < PIECE_ROWS && bytes < PIECE_BYTES {
                    let Some(row) = stream.try_next().await? else { return Ok(false) };
                    bytes += row.raw_size_bytes();
                    piece.push(row);
                }
                Ok::<_, Error>(true)
            })?;
            piece
                .drain(..)
                .try_for_each(|row| reader.row(&decode::BinaryRow { row, calendar: &self.calendar }))?;
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.loader.forget_plans();
        self.execute(sql::BEGIN).map(drop)
    }

    fn write(&mut self, target: &Target, rows: Rows<'_>) -> Result<()> {
        self.waiter.wait(self.loader.load(&self.client, &self.calendar, target, rows))
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            let message = error.source().map_or(error.to_string(), |cause| format!("{error}: {cause}"));
            return match error.source().and_then(|cause| cause.downcast_ref::<io::Error>()) {
                Some(cause) if cause.kind() != io::ErrorKind::InvalidInput => {
                    waiter::of_transport(cause, message)
                }
                _ if error.is_closed() => Self::Outage(message),
                _ if message.contains("password missing") => Self::of_state("28", message),
                _ => Self::Config(message),
            };
        };
        let message = match refusal.detail() {
            Some(detail) => format!("{} ({detail})", refusal.message()),
            None => refusal.message().to_owned(),
        };
        match refusal.code().code() {
            // A lock's timeout, a transaction's, and a primary that has become a replica.
            "55P03" | "25P03" | "25P04" | "25006" => Self::Outage(message),
            // A value too large for its index, and a trigger's exception.
            "54000" | "P0001" => Self::Data(message),
            state => Self::of_state(state, message),
        }
    }
}
