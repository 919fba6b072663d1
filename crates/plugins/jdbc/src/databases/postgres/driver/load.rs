//! The two fast ways into a table: binary `COPY`, and one statement over an array for each column.

use bumpalo::Bump;
use bytes::BufMut;
use foldhash::HashMap;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend::{self, CopyData};

use super::PostgresConnection;
use super::encode::Wire;
use crate::calendar::Calendar;
use crate::databases::postgres::statements;
use crate::error::Result;
use crate::rows::Rows;
use crate::write_target::{Action, TargetTable};

/// The signature, and no flags or extensions.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const COPY_MESSAGE_BYTES: usize = 64 << 10;

impl PostgresConnection {
    pub(super) fn load(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        let wires: Vec<_> = target.columns.iter().map(Wire::of).collect();
        let encoder = Encoder { wires: &wires, calendar: &self.calendar, target, rows, bump: Bump::new() };
        if target.action == Action::Insert && target.takes_copy && wires.iter().all(|wire| wire.is_native) {
            let data = encoder.for_copy()?;
            return self.copy(target, &data);
        }
        let arrays = encoder.arrays()?;
        let types: Vec<_> = wires.iter().map(|wire| wire.array_id).collect();
        self.parse(&statements::statement(target, wires.iter().map(|wire| wire.is_text())), &types)?;
        self.bind(&arrays, [])?;
        self.send_execute(0)?;
        self.socket.finish()
    }

    fn copy(&mut self, target: &TargetTable, data: &[u8]) -> Result<()> {
        self.send_query(&statements::copy(target))?;
        while !matches!(self.socket.receive()?, Message::CopyInResponse(_)) {}
        for chunk in data.chunks(COPY_MESSAGE_BYTES) {
            CopyData::new(chunk)?.write(&mut self.socket.output);
            self.socket.flush()?;
        }
        frontend::copy_done(&mut self.socket.output);
        self.socket.flush()?;
        self.socket.finish()
    }
}

struct Encoder<'a> {
    wires: &'a [Wire],
    calendar: &'a Calendar,
    target: &'a TargetTable,
    rows: Rows<'a>,
    bump: Bump,
}

impl Encoder<'_> {
    fn for_copy(self) -> Result<Vec<u8>> {
        let mut data = Vec::with_capacity(self.rows.estimated_bytes());
        data.extend(COPY_HEADER);
        for row in 0..self.rows.len() {
            data.put_u16(self.wires.len() as u16);
            (0..self.wires.len()).try_for_each(|column| self.write(row, column, &mut data))?;
        }
        data.put_i16(-1);
        Ok(data)
    }

    fn arrays(self) -> Result<Vec<Vec<u8>>> {
        let rows = match self.target.action {
            Action::Insert | Action::Delete => (0..self.rows.len()).collect(),
            Action::Upsert | Action::Update => self.last_of_each_key()?,
        };
        let array = |(column, wire): (usize, &Wire)| {
            // One dimension, nulls allowed, the elements' type, their count, and the first index.
            let mut data = [1, 1, wire.element_id, rows.len() as u32, 1].map(u32::to_be_bytes).concat();
            rows.iter().try_for_each(|&row| self.write(row, column, &mut data)).map(|()| data)
        };
        self.wires.iter().enumerate().map(array).collect()
    }

    /// One statement cannot change a row twice.
    fn last_of_each_key(&self) -> Result<Vec<usize>> {
        let mut last = HashMap::default();
        for row in 0..self.rows.len() {
            let mut key = Vec::new();
            (0..self.target.key_count).try_for_each(|column| self.write(row, column, &mut key))?;
            last.insert(key, row);
        }
        let mut rows: Vec<_> = last.into_values().collect();
        rows.sort_unstable();
        Ok(rows)
    }

    #[inline]
    fn write(&self, row: usize, index: usize, output: &mut Vec<u8>) -> Result<()> {
        let column = &self.target.columns[index];
        let mut cell = self.rows.cell(row, column.field, &self.bump);
        column.convert(&mut cell, self.calendar, &self.bump)?;
        self.wires[index].write(&cell, output).map_err(|cause| column.refuse(&cause))
    }
}
