//! Describing a query's result, and streaming it.

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::PostgresConnection;
use super::decode::{DataRow, Decoder};
use crate::cell::{Column, ColumnType};
use crate::databases::postgres::statements;
use crate::databases::postgres::types::{self, BaseType};
use crate::databases::{Connection, Reader};
use crate::error::{DatabaseError, Result};

/// A `statement_timeout` counts for each fetch by itself, as it does with Java's cursor.
const FETCH_ROWS: i32 = 1000;

/// A column as the server describes it.
struct Field {
    name: String,
    table: u32,
    /// The column's number in that table.
    number: i16,
    type_id: u32,
    modifier: i32,
}

impl PostgresConnection {
    /// Streaming needs an open transaction, whose locks keep the columns as they were described.
    pub(super) fn stream(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        let fields = self.fields_of(sql)?;
        let decoders = self.decoders(&fields)?;
        reader.columns(self.columns(fields, &decoders)?)?;

        self.parse(sql, &[])?;
        self.bind(&[], decoders.iter().map(|decoder| i16::from(decoder.is_binary())))?;
        self.send_execute(FETCH_ROWS)?;
        let mut ranges = Vec::new();
        let mut is_ahead = false;
        loop {
            match self.socket.receive()? {
                Message::DataRow(row) => {
                    ranges.clear();
                    row.ranges().for_each(|range| {
                        ranges.push(range);
                        Ok(())
                    })?;
                    let bytes = row.buffer();
                    let calendar = &self.calendar;
                    reader.row(&DataRow { bytes, ranges: &ranges, decoders: &decoders, calendar })?;
                }
                Message::PortalSuspended => {
                    // One more fetch than is needed keeps the server busy while these rows are handled.
                    if !std::mem::replace(&mut is_ahead, true) {
                        self.send_execute(FETCH_ROWS)?;
                    }
                    self.send_execute(FETCH_ROWS)?;
                }
                Message::CommandComplete(_) | Message::EmptyQueryResponse => return self.socket.finish(),
                Message::CopyInResponse(_) => {
                    return Err(DatabaseError::Config("the query is a COPY".to_owned()));
                }
                _ => {}
            }
        }
    }

    fn fields_of(&mut self, sql: &str) -> Result<Vec<Field>> {
        self.parse(sql, &[])?;
        frontend::describe(b'S', "", &mut self.socket.output)?;
        frontend::sync(&mut self.socket.output);
        self.socket.request()?;
        let mut fields = Vec::new();
        loop {
            match self.socket.receive()? {
                Message::ParameterDescription(body) if body.parameters().count()? > 0 => {
                    return Err(DatabaseError::Config("the query has a parameter, such as `$1`".to_owned()));
                }
                Message::RowDescription(body) => {
                    let described = body.fields().map(|field| {
                        let table = field.table_oid();
                        let number = field.column_id();
                        let type_id = field.type_oid();
                        let modifier = field.type_modifier();
                        Ok(Field { name: field.name().to_owned(), table, number, type_id, modifier })
                    });
                    fields = described.collect()?;
                }
                Message::ReadyForQuery(_) => return Ok(fields),
                _ => {}
            }
        }
    }

    fn decoders(&mut self, fields: &[Field]) -> Result<Vec<Decoder>> {
        let unknown: Vec<_> =
            fields.iter().map(|field| field.type_id).filter(|id| !self.types.contains_key(id)).collect();
        if !unknown.is_empty() {
            for row in self.texts(&types::base_types(&unknown))? {
                self.types.insert(row[0].parse().unwrap_or_default(), BaseType::read(&row[1..]));
            }
        }
        let mut decoders = Vec::new();
        for field in fields {
            let base = self.types.get(&field.type_id).cloned().unwrap_or_default();
            let money_scale = statements::money_scale(&base, self)?;
            decoders.push(Decoder::new(&base, field.modifier, money_scale));
        }
        Ok(decoders)
    }

    fn columns(&mut self, fields: Vec<Field>, decoders: &[Decoder]) -> Result<Vec<Column>> {
        let tables: Vec<_> = fields.iter().map(|field| field.table).filter(|&table| table != 0).collect();
        let attributes =
            if tables.is_empty() { Vec::new() } else { self.texts(&statements::attributes(&tables))? };
        let describe = |(field, decoder): (Field, &Decoder)| {
            let origin = format!("{}.{}", field.table, field.number);
            let found = attributes.iter().find(|row| row[0] == origin);
            let [required, sequenced, defaulted] =
                [1, 2, 3].map(|flag| found.is_some_and(|row| row[flag] == "t"));
            let ty = decoder.column_type(found.and_then(|row| row[4].parse().ok()).unwrap_or(0));
            let generated = if matches!(ty, ColumnType::Timestamp { .. }) { defaulted } else { sequenced };
            Column::new(field.name, ty, !required, generated)
        };
        Ok(fields.into_iter().zip(decoders).map(describe).collect())
    }
}
