//! From cells that are converted for their columns to PostgreSQL's binary values.

use super::{EPOCH_DAY, numeric};
use crate::calendar::{DAY, shift};
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::databases::postgres::types::{self, builtin};
use crate::notation;
use crate::write_target::TargetColumn;

const NULL_LENGTH: i32 = -1;

/// The form in which a column's values travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    /// The object id of its type.
    pub element_id: u32,
    /// The object id of an array of the type.
    pub array_id: u32,
    /// Whether it is the column's own binary form, as `COPY` needs it.
    pub is_native: bool,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Int2,
    Int4,
    Numeric,
    /// The one binary form that the cell has.
    Binary,
    /// The type's own notation, for a cast. An array's elements have this delimiter.
    Text(char),
}

impl Wire {
    pub fn of(column: &TargetColumn) -> Self {
        let native = |form, element_id, array_id| Self { element_id, array_id, is_native: true, form };
        let text = |delimiter, is_native| Self { is_native, ..native(Form::Text(delimiter), 25, 1009) };
        match (&column.kind, builtin(&column.type_name)) {
            (ColumnKind::Array { delimiter, .. }, _) => text(*delimiter, false),
            (_, "bool") => native(Form::Binary, 16, 1000),
            (_, "bytea") => native(Form::Binary, 17, 1001),
            (_, "int2") => native(Form::Int2, 21, 1005),
            (_, "int4") => native(Form::Int4, 23, 1007),
            (_, "int8") => native(Form::Binary, 20, 1016),
            (_, "float4") => native(Form::Binary, 700, 1021),
            (_, "float8") => native(Form::Binary, 701, 1022),
            (_, "numeric") => native(Form::Numeric, 1700, 1231),
            (_, "date") => native(Form::Binary, 1082, 1182),
            (_, "time") => native(Form::Binary, 1083, 1183),
            (_, "timestamp") => native(Form::Binary, 1114, 1115),
            (_, "timestamptz") => native(Form::Binary, 1184, 1185),
            (ColumnKind::Enum { .. }, _) | (_, "text" | "varchar" | "bpchar" | "json") => text(',', true),
            _ => text(',', false),
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self.form, Form::Text(_))
    }

    /// Appends a cell after its length, as both `COPY` and an array want it.
    #[inline]
    pub fn write(&self, cell: &Cell<'_>, output: &mut Vec<u8>) -> Result<(), String> {
        match (self.form, cell) {
            (_, Cell::Null) => output.extend_from_slice(&NULL_LENGTH.to_be_bytes()),
            (Form::Text(_), Cell::Text(text) | Cell::Json(text)) => put(text.as_bytes(), output),
            (Form::Text(delimiter), _) => put(types::notation(*cell, delimiter)?.as_bytes(), output),
            (Form::Int2, &Cell::Integer(number)) => put(&(number as i16).to_be_bytes(), output),
            (Form::Int4, &Cell::Integer(number)) => put(&(number as i32).to_be_bytes(), output),
            (Form::Numeric, Cell::Integer(_) | Cell::Decimal(_)) => {
                let mut digits = Vec::new();
                numeric::encode(&notation::plain(*cell)?, &mut digits);
                put(&digits, output);
            }
            (Form::Binary, &Cell::Boolean(boolean)) => put(&[boolean.into()], output),
            (Form::Binary, Cell::Integer(number) | Cell::Time(number)) => put(&number.to_be_bytes(), output),
            (Form::Binary, Cell::Float32(number)) => put(&number.to_be_bytes(), output),
            (Form::Binary, Cell::Float64(number)) => put(&number.to_be_bytes(), output),
            (Form::Binary, Cell::Bytes(bytes)) => put(bytes, output),
            (Form::Binary, Cell::Date(day @ (i32::MIN | i32::MAX))) => put(&day.to_be_bytes(), output),
            (Form::Binary, Cell::Date(day)) => put(&day.saturating_sub(EPOCH_DAY).to_be_bytes(), output),
            (Form::Binary, &Cell::Wall(micros) | &Cell::Instant(micros)) => {
                put(&shift(micros, -i64::from(EPOCH_DAY) * DAY).to_be_bytes(), output);
            }
            _ => return Err(format!("{} was not converted for its column", cell.describe())),
        }
        Ok(())
    }
}

/// Inlined, a value of a fixed size needs no call to copy it.
#[inline(always)]
fn put(bytes: &[u8], output: &mut Vec<u8>) {
    output.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    output.extend_from_slice(bytes);
}
