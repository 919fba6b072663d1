//! The two fast ways into a table: binary `COPY`, and one statement over an array for each column.

use std::pin::pin;

use bytes::{BufMut, Bytes, BytesMut};
use foldhash::HashMap;
use futures_util::SinkExt;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

use super::encode::Wire;
use crate::calendar::Calendar;
use crate::dialect::{self, Dialect, postgres as sql};
use crate::error::{Error, Result};
use crate::target::{Action, Rows, Target, names};

/// The signature, and no flags or extensions.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

#[derive(Default)]
pub struct Loader {
    plans: HashMap<Target, Plan>,
    /// What the last `COPY` took, to size the next one's buffer.
    bytes_per_row: usize,
}

struct Plan {
    statement: Statement,
    wires: Vec<Wire>,
    copies: bool,
}

impl Loader {
    /// A plan lasts for one transaction, whose lock keeps the types as they are. `COPY` would take
    /// an `int4` for a `float4` without a word.
    pub fn forget_plans(&mut self) {
        self.plans.clear();
    }

    pub async fn load(
        &mut self,
        client: &Client,
        calendar: &Calendar,
        target: &Target,
        rows: Rows<'_>,
    ) -> Result<()> {
        if !self.plans.contains_key(target) {
            self.plans.insert(target.clone(), Plan::new(client, target).await?);
        }
        let plan = &self.plans[target];
        let encoder = Encoder { wires: &plan.wires, calendar, target, rows };
        if plan.copies {
            let data = encoder.for_copy(self.bytes_per_row)?;
            self.bytes_per_row = data.len() / rows.len();
            let mut sink = pin!(client.copy_in(&plan.statement).await?);
            sink.send(Bytes::from(data)).await?;
            sink.finish().await?;
        } else {
            client.execute_raw(&plan.statement, encoder.arrays()?).await?;
        }
        Ok(())
    }
}

impl Plan {
    async fn new(client: &Client, target: &Target) -> Result<Self> {
        // It is never run, and so needs no privilege.
        let probe =
            client.prepare(&format!("SELECT {} FROM {}", names(&target.columns), target.table)).await?;
        let columns = || probe.columns().iter().zip(&target.columns);
        let wires: Vec<_> =
            columns().map(|(it, own)| Wire::choose(&own.field, it.type_(), it.type_modifier())).collect();
        let types = || wires.iter().zip(probe.columns().iter().map(|column| column.type_()));
        let copies = target.action == Action::Insert
            && types().all(|(wire, ty)| wire.fits(ty))
            && client.query_typed_one(&sql::takes_copy(&target.table), &[]).await?.try_get(0)?;
        let statement = if copies {
            client.prepare(&format!("COPY {} FROM STDIN (FORMAT binary)", target.with_columns())).await?
        } else {
            // A cast names no length, since a cast to `varchar(9)` would cut a longer text short.
            let cast = |(wire, ty): (&Wire, &Type)| {
                let [schema, name] = [ty.schema(), ty.name()].map(|name| dialect::Postgres.quote(name));
                (wire.types().0 == Type::TEXT).then(|| format!("{schema}.{name}"))
            };
            let arrays: Vec<_> = wires.iter().map(|wire| wire.types().1).collect();
            client.prepare_typed(&sql::statement(target, types().map(cast)), &arrays).await?
        };
        Ok(Self { statement, wires, copies })
    }
}

struct Encoder<'a> {
    wires: &'a [Wire],
    calendar: &'a Calendar,
    target: &'a Target,
    rows: Rows<'a>,
}

impl Encoder<'_> {
    fn for_copy(&self, bytes_per_row: usize) -> Result<Vec<u8>> {
        let mut data = Vec::with_capacity((bytes_per_row * self.rows.len() * 9 / 8).min(4 << 20));
        data.extend(COPY_HEADER);
        for row in 0..self.rows.len() {
            data.put_u16(self.wires.len() as u16);
            (0..self.wires.len()).try_for_each(|column| self.write(row, column, &mut data))?;
        }
        data.put_i16(-1);
        Ok(data)
    }

    fn arrays(&self) -> Result<Vec<Array>> {
        let rows = match self.target.action {
            Action::Insert | Action::Delete => (0..self.rows.len()).collect(),
            Action::Upsert | Action::Update => self.last_of_each_key()?,
        };
        let array = |(column, wire): (usize, &Wire)| {
            // One dimension, nulls allowed, the elements' type, their count, and the first index.
            let header = [1, 1, wire.types().0.oid(), rows.len() as u32, 1];
            let mut data = header.map(u32::to_be_bytes).concat();
            rows.iter().try_for_each(|&row| self.write(row, column, &mut data)).map(|()| Array(data))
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
    fn write(&self, row: usize, column: usize, output: &mut Vec<u8>) -> Result<()> {
        let written = self.wires[column].write(self.rows.cell(row, column), self.calendar, output);
        written.map_err(|cause| Error::Data(format!("column {}: {cause}", self.target.columns[column].name)))
    }
}

/// An array in its binary form.
#[derive(Debug)]
struct Array(Vec<u8>);

impl ToSql for Array {
    fn to_sql(
        &self,
        _: &Type,
        output: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        output.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
