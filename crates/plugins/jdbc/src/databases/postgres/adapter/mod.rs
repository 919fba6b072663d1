//! What PostgreSQL's JDBC driver needs, to give and take the same values as the native one.

mod text;

use bumpalo::Bump;

use super::dialect::{PostgresDialect, READER};
use super::driver::decode::{Decoder, Scalar};
use super::errors::Refusal;
use super::statements;
use super::types::{self, BaseType};
use crate::calendar::DAY;
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::databases::jar::{
    ColumnReader, Getter, JarAdapter, JarConnection, JavaError, ResultColumn, RowStatement, SqlType,
    standard_class,
};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, Purpose};
use crate::error::{DatabaseError, LoginKeys, Result};
use crate::session_zone::SessionZone;
use crate::write_target::{TargetColumn, TargetTable};

pub struct PostgresAdapter;

impl JarAdapter for PostgresAdapter {
    fn default_properties(&self, purpose: Purpose) -> &'static [(&'static str, &'static str)] {
        match purpose {
            Purpose::Read => &[("ApplicationName", READER), ("tcpKeepAlive", "true")],
            Purpose::Write | Purpose::Probe => &[("ApplicationName", "culvert"), ("tcpKeepAlive", "true")],
        }
    }

    /// The driver sets the zone and the search path itself.
    fn transaction_preamble(&self, purpose: Purpose) -> Option<String> {
        let own = if purpose == Purpose::Read {
            "SET LOCAL bytea_output = 'hex'"
        } else {
            statements::IDLE_TIMEOUT
        };
        Some(statements::preamble(None, None) + own)
    }

    fn select_session_id(&self) -> Option<&'static str> {
        Some("SELECT pg_backend_pid()")
    }

    fn is_working(&self, db: &mut JarConnection, session_id: &str) -> Result<bool> {
        Ok(!db.texts(&statements::process_at_work(session_id))?.is_empty())
    }

    /// With 08004, the driver itself gives up on a login.
    fn classify(&self, error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
        let message = error.message.clone();
        match &*error.state {
            "" => standard_class(error, login_keys),
            "08004" => DatabaseError::Config(message),
            state => {
                let is_fatal = message.starts_with("FATAL");
                let message = message.trim_start_matches("FATAL: ").trim_start_matches("ERROR: ").to_owned();
                Refusal { state: state.to_owned(), message, is_fatal }.classify(login_keys)
            }
        }
    }

    fn column_reader(&self, column: &ResultColumn, db: &mut JarConnection) -> Result<ColumnReader> {
        let (base, dimensions) = base_type(column, db)?;
        let money_scale = statements::money_scale(&base, db)?;
        let decoder = Decoder::new(&base, modifier(column, &base), money_scale);
        let ty = decoder.column_type(dimensions);
        let getter = match decoder.scalar {
            _ if base.is_array => None,
            Scalar::Bool => Some(Getter::Boolean),
            Scalar::Int2 | Scalar::Int4 | Scalar::Int8 | Scalar::Oid => Some(Getter::Integer),
            Scalar::Float4 => Some(Getter::Float32),
            Scalar::Float8 => Some(Getter::Float64),
            Scalar::Numeric => Some(Getter::Decimal),
            Scalar::Bytea => Some(Getter::Bytes),
            Scalar::Date => Some(Getter::Date),
            Scalar::Timestamp => Some(Getter::Wall),
            Scalar::TimestampTz => Some(Getter::Instant),
            Scalar::Text => Some(Getter::Text),
            // The driver would make a double of money, and move 24:00:00.
            Scalar::Money { .. } | Scalar::Bit | Scalar::Time | Scalar::TimeTz => None,
        };
        let calendar = db.calendar().clone();
        Ok(match getter {
            Some(getter) => ColumnReader::new(column, ty, getter),
            None => ColumnReader::new(column, ty, Getter::Text)
                .decoded_by(move |cell, bump| Ok(text::decode(cell, &decoder, &calendar, bump)?)),
        })
    }

    fn insert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let values: Vec<_> = target.columns.iter().map(|column| self.value(column, mark)).collect();
        RowStatement::in_column_order(
            statements::insert(target, &format!("VALUES ({})", values.join(", "))),
            target,
        )
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let insert = self.insert(target, mark);
        RowStatement { sql: format!("{} {}", insert.sql, statements::on_conflict(target)), ..insert }
    }

    fn value(&self, column: &TargetColumn, mark: &str) -> String {
        statements::cast(mark, column)
    }

    fn parameter<'a>(
        &self,
        cell: Cell<'a>,
        column: &TargetColumn,
        _: Option<&SessionZone>,
        bump: &'a Bump,
    ) -> Result<Cell<'a>, String> {
        let delimiter = match (cell, &column.kind) {
            (Cell::Array(_), ColumnKind::Array { delimiter, .. }) => *delimiter,
            (Cell::Time(DAY) | Cell::Date(i32::MIN | i32::MAX), _)
            | (Cell::Wall(i64::MIN | i64::MAX) | Cell::Instant(i64::MIN | i64::MAX), _) => ',',
            _ => return Ok(cell),
        };
        Ok(Cell::Text(bump.alloc_str(&types::notation(cell, delimiter)?)))
    }
}

/// With the dimensions that an array's column declares. Only an array's elements can be of a domain here.
fn base_type(column: &ResultColumn, db: &mut JarConnection) -> Result<(BaseType, usize)> {
    if column.sql_type != SqlType::ARRAY {
        let name = match &*column.type_name {
            "smallserial" => "int2",
            "serial" => "int4",
            "bigserial" => "int8",
            name => name,
        };
        return Ok((BaseType::of_builtin(name), 0));
    }
    // The driver quotes only the names that it qualifies.
    let name = &column.type_name;
    let name = if name.starts_with('"') { name.clone() } else { PostgresDialect.quote(name) };
    let [name, table, label] =
        [&name, &column.table, &column.label].map(|text| PostgresDialect.text_literal(text));
    let base = types::resolve(&format!("SELECT 0, to_regtype({name})::oid, -1"));
    let rows = db.texts(&format!(
        "{base} SELECT (SELECT max(attndims) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
             WHERE relname = {table} AND attname = {label}), base.* FROM base"
    ))?;
    Ok(match rows.first() {
        Some(row) => (BaseType::read(&row[2..]), row[0].parse().unwrap_or(0)),
        None => (BaseType::default(), 0),
    })
}

/// The declared length, precision or scale, packed again as the server has it.
fn modifier(column: &ResultColumn, base: &BaseType) -> i32 {
    match base.builtin() {
        _ if base.modifier >= 0 => base.modifier,
        "numeric" if (1..=1000).contains(&column.precision) => {
            (column.precision << 16 | column.scale & 0x7ff) + 4
        }
        "bit" => column.precision,
        "time" | "timetz" | "timestamp" | "timestamptz" => column.scale,
        _ => -1,
    }
}
