//! Prepared statements, and batches of rows for them.

use bumpalo::Bump;
use jni::Env;
use jni::objects::{Global, JString};

use super::bindings::{BigDecimal, ByteArrayInputStream, Connection, PreparedStatement, StringReader};
use super::exception::{ExceptionKind, JavaError, JavaResult};
use super::session::{Closer, Session};
use super::times::Times;
use super::vm::with_env;
use crate::cell::Cell;
use crate::databases::jar::SqlType;
use crate::rows::Cells;

/// Each holds a cursor on the server, of which Oracle allows as few as 50.
const MAX_PREPARED: usize = 32;
/// Oracle refuses a longer plain value in a `MERGE`.
const MAX_PLAIN_LOB_BYTES: usize = 2000;
/// `Statement.EXECUTE_FAILED`.
const ROW_FAILED: i32 = -3;

/// A statement with rows of parameters.
pub struct Batch {
    pub sql: String,
    /// The type of each parameter's column.
    pub types: Vec<SqlType>,
    pub cells: Cells,
    pub row_count: usize,
    /// See [`JarAdapter::binds_lobs`](crate::databases::jar::JarAdapter::binds_lobs).
    pub binds_lobs: bool,
}

pub(super) struct Prepared {
    statement: Global<PreparedStatement<'static>>,
    _closer: Closer,
}

impl Prepared {
    fn new(env: &mut Env<'_>, connection: &Connection<'_>, sql: &str) -> JavaResult<Self> {
        let sql = JString::new(env, sql)?;
        let statement = connection.prepare_statement(env, &sql)?;
        Ok(Self { _closer: Closer::new(env, &statement)?, statement: env.new_global_ref(statement)? })
    }
}

impl Session {
    /// Prepares a statement without running it. Most drivers send it to the server only to describe its result.
    pub fn try_prepare(&mut self, sql: &str) -> JavaResult<()> {
        let described = with_env(|env| {
            let prepared = Prepared::new(env, &self.connection, sql)?;
            Ok(prepared.statement.get_meta_data(env).map(drop)?)
        });
        match described {
            Err(error) if error.kind == ExceptionKind::Unsupported => Ok(()),
            outcome => outcome,
        }
    }

    /// A statement that fails is closed, since drivers differ in what they leave of its batch.
    pub fn write(&mut self, batch: &Batch) -> JavaResult<()> {
        let prepared = match self.prepared.remove(&batch.sql) {
            Some(prepared) => prepared,
            None => with_env(|env| Prepared::new(env, &self.connection, &batch.sql))?,
        };
        with_env(|env| run(env, &prepared.statement, batch, &self.times))?;
        if self.prepared.len() >= MAX_PREPARED {
            self.prepared.clear();
        }
        self.prepared.insert(batch.sql.clone(), prepared);
        Ok(())
    }
}

fn run(env: &mut Env<'_>, statement: &PreparedStatement<'_>, batch: &Batch, times: &Times) -> JavaResult<()> {
    let rows = batch.cells.rows(batch.types.len(), 0..batch.row_count);
    let bump = Bump::new();
    for row in 0..batch.row_count {
        env.with_local_frame(3 * batch.types.len(), |env| {
            for (column, &sql_type) in batch.types.iter().enumerate() {
                let parameter = Parameter { statement, index: column as i32 + 1, sql_type };
                let cell = rows.cell(row, column, &bump);
                // A LOB is filled on the server, so its errors are not the value's.
                if batch.binds_lobs && parameter.set_lob(env, cell)? {
                    continue;
                }
                if let Err(error) = parameter.set(env, cell, times) {
                    return Err(blame_value(JavaError::catch(env, error), column));
                }
            }
            Ok(statement.add_batch(env)?)
        })?;
    }
    let outcomes = statement.execute_batch(env)?;
    let mut counts = vec![0; outcomes.len(env)?];
    outcomes.get_region(env, 0, &mut counts)?;
    if counts.contains(&ROW_FAILED) {
        return Err(JavaError::new("the driver says that a row has failed, and not why"));
    }
    Ok(())
}

fn blame_value(error: JavaError, column: usize) -> JavaError {
    if error.kind == ExceptionKind::Other && !error.is_about_connection() {
        JavaError { kind: ExceptionKind::Parameter(column), ..error }
    } else {
        error
    }
}

struct Parameter<'a> {
    statement: &'a PreparedStatement<'a>,
    index: i32,
    sql_type: SqlType,
}

impl Parameter<'_> {
    fn set(&self, env: &mut Env<'_>, cell: Cell<'_>, times: &Times) -> JavaResult<()> {
        let Self { statement, index, sql_type } = *self;
        match cell {
            Cell::Null => statement.set_null(env, index, sql_type.0)?,
            Cell::Boolean(boolean) => statement.set_boolean(env, index, boolean)?,
            Cell::Integer(number) => statement.set_long(env, index, number)?,
            Cell::Float32(number) => statement.set_float(env, index, number)?,
            Cell::Float64(number) => statement.set_double(env, index, number)?,
            Cell::Decimal(number) => {
                let digits = JString::new(env, number.plain_text().map_err(JavaError::new)?)?;
                let number = BigDecimal::new(env, &digits)?;
                statement.set_big_decimal(env, index, &number)?;
            }
            Cell::Text(text) | Cell::Json(text) => {
                let value = JString::new(env, text)?;
                if sql_type.is_national() {
                    statement.set_national_string(env, index, &value)?;
                } else {
                    statement.set_string(env, index, &value)?;
                }
            }
            Cell::Bytes(bytes) => {
                let array = env.byte_array_from_slice(bytes)?;
                statement.set_bytes(env, index, &array)?;
            }
            _ => times.set(env, statement, index, cell)?,
        }
        Ok(())
    }

    /// False unless the cell is a long value for a LOB.
    fn set_lob(&self, env: &mut Env<'_>, cell: Cell<'_>) -> JavaResult<bool> {
        let Self { statement, index, sql_type } = *self;
        match (sql_type, cell) {
            (SqlType::CLOB | SqlType::NCLOB, Cell::Text(text)) if text.len() > MAX_PLAIN_LOB_BYTES => {
                let value = JString::new(env, text)?;
                let reader = StringReader::new(env, &value)?;
                if sql_type.is_national() {
                    statement.set_national_clob(env, index, &reader)?;
                } else {
                    statement.set_clob(env, index, &reader)?;
                }
            }
            (SqlType::BLOB, Cell::Bytes(bytes)) if bytes.len() > MAX_PLAIN_LOB_BYTES => {
                let array = env.byte_array_from_slice(bytes)?;
                let stream = ByteArrayInputStream::new(env, &array)?;
                statement.set_blob(env, index, &stream)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
