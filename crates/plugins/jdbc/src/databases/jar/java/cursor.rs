//! A query's result, read in pieces of bounded size.

use bumpalo::Bump;
use culvert_record::Decimal;
use jni::Env;
use jni::objects::{Global, JString};

use super::bindings::{ResultSet, ResultSetMetaData, Statement};
use super::exception::{JavaError, JavaResult, optional};
use super::session::{Closer, Session};
use super::text;
use super::times::Times;
use super::vm::with_env;
use crate::cell::Cell;
use crate::databases::jar::SqlType;
use crate::rows::Cells;

/// The first fetch is small, since each row may hold megabytes. Later ones go by the rows that have been seen.
const FIRST_FETCH_ROWS: usize = 16;
const MAX_FETCH_ROWS: usize = 1000;
const FETCH_BYTES: usize = 1 << 20;
/// `ResultSetMetaData.columnNoNulls`.
const NO_NULLS: i32 = 0;

/// A column of a result, as the driver describes it.
#[derive(Clone, Debug, Default)]
pub struct ResultColumn {
    pub label: String,
    /// The bare name of its table. Most drivers leave it empty.
    pub table: String,
    pub sql_type: SqlType,
    pub type_name: String,
    pub precision: i32,
    pub scale: i32,
    pub is_required: bool,
    pub is_unsigned: bool,
    pub is_auto_increment: bool,
}

/// How a column's values are asked for. Each gives the [`Cell`] of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Getter {
    Boolean,
    /// A boolean, as the integer 0 or 1.
    Bit,
    Integer,
    Float32,
    Float64,
    Decimal,
    Text,
    Bytes,
    Date,
    Time,
    Wall,
    Instant,
    /// An array or a struct, as the text of a JSON array.
    Nested,
}

/// Some rows of a result.
#[derive(Default)]
pub struct Piece {
    pub cells: Cells,
    pub row_count: usize,
    /// The columns that could not be read in the last row, where they are null.
    pub faults: Vec<(usize, JavaError)>,
    pub is_last: bool,
}

pub(super) struct Cursor {
    statement: Global<Statement<'static>>,
    result: Global<ResultSet<'static>>,
    fetch_rows: usize,
    is_exhausted: bool,
    _closer: Closer,
}

impl Session {
    /// Starts a query, for [`Self::fetch`] to read.
    pub fn open_cursor(&mut self, sql: &str, max_rows: Option<i32>) -> JavaResult<Vec<ResultColumn>> {
        self.cursor = None;
        with_env(|env| {
            let statement = self.connection.create_statement(env)?;
            let closer = Closer::new(env, &statement)?;
            statement.set_fetch_size(env, FIRST_FETCH_ROWS as i32)?;
            if let Some(max_rows) = max_rows {
                statement.set_max_rows(env, max_rows)?;
            }
            let sql = JString::new(env, sql)?;
            let result = statement.execute_query(env, &sql)?;
            self.cursor = Some(Cursor {
                statement: env.new_global_ref(&statement)?,
                result: env.new_global_ref(&result)?,
                fetch_rows: FIRST_FETCH_ROWS,
                is_exhausted: false,
                _closer: closer,
            });
            let metadata = result.get_meta_data(env)?;
            let indexes = 1..=metadata.get_column_count(env)?;
            indexes.map(|index| env.with_local_frame(8, |env| describe(env, &metadata, index))).collect()
        })
    }

    /// The next rows. A piece ends early at a row with a fault, since that may be a lost connection.
    pub fn fetch(&mut self, getters: &[Getter]) -> JavaResult<Piece> {
        let cursor = self.cursor.as_mut().ok_or_else(|| JavaError::new("the result has been closed"))?;
        let mut piece = Piece::default();
        let mut bump = Bump::new();
        with_env(|env| {
            while piece.row_count < cursor.fetch_rows
                && piece.cells.memory_bytes() < FETCH_BYTES
                && piece.faults.is_empty()
            {
                if !cursor.result.next(env)? {
                    cursor.is_exhausted = true;
                    return Ok(());
                }
                let row = CurrentRow { result: &cursor.result, times: &self.times, bump: &bump };
                env.with_local_frame(2 * getters.len(), |env| {
                    row.append_to(&mut piece, getters, env);
                    JavaResult::Ok(())
                })?;
                bump.reset();
            }
            let row_bytes = piece.cells.memory_bytes().div_ceil(piece.row_count).max(1);
            cursor.resize(env, (FETCH_BYTES / row_bytes).clamp(1, MAX_FETCH_ROWS))
        })?;
        piece.is_last = cursor.is_exhausted;
        if piece.is_last {
            self.cursor = None;
        }
        Ok(piece)
    }
}

impl Cursor {
    fn resize(&mut self, env: &mut Env<'_>, rows: usize) -> JavaResult<()> {
        if rows != self.fetch_rows {
            self.fetch_rows = rows;
            let resized = self.result.set_fetch_size(env, rows as i32);
            optional(env, resized)?;
        }
        Ok(())
    }
}

/// Without the cancel, SQL Server's driver would read the rest of the result to close it.
impl Drop for Cursor {
    fn drop(&mut self) {
        if !self.is_exhausted {
            _ = with_env(|env| Ok(self.statement.cancel(env)?));
        }
    }
}

fn describe(env: &mut Env<'_>, metadata: &ResultSetMetaData<'_>, index: i32) -> JavaResult<ResultColumn> {
    let label = metadata.get_column_label(env, index)?;
    let type_name = metadata.get_column_type_name(env, index)?;
    let table = metadata.get_table_name(env, index);
    let table = optional(env, table)?.unwrap_or_default();
    let nullability = metadata.is_nullable(env, index);
    let nullability = optional(env, nullability)?;
    let is_signed = metadata.is_signed(env, index);
    let is_signed = optional(env, is_signed)?;
    let is_auto_increment = metadata.is_auto_increment(env, index);
    let is_auto_increment = optional(env, is_auto_increment)?;
    Ok(ResultColumn {
        label: text::lossy(env, &label)?,
        table: text::lossy(env, &table)?,
        sql_type: SqlType(metadata.get_column_type(env, index)?),
        type_name: text::lossy(env, &type_name)?,
        precision: metadata.get_precision(env, index)?,
        scale: metadata.get_scale(env, index)?,
        is_required: nullability == Some(NO_NULLS),
        is_unsigned: is_signed == Some(false),
        is_auto_increment: is_auto_increment == Some(true),
    })
}

struct CurrentRow<'a> {
    result: &'a ResultSet<'a>,
    times: &'a Times,
    bump: &'a Bump,
}

impl<'a> CurrentRow<'a> {
    fn append_to(&self, piece: &mut Piece, getters: &[Getter], env: &mut Env<'_>) {
        for (column, &getter) in getters.iter().enumerate() {
            let cell = self.cell(env, column as i32 + 1, getter).unwrap_or_else(|error| {
                piece.faults.push((column, JavaError::catch(env, error)));
                Cell::Null
            });
            piece.cells.push(&cell);
        }
        piece.row_count += 1;
    }

    fn cell(&self, env: &mut Env<'_>, index: i32, getter: Getter) -> JavaResult<Cell<'a>> {
        let Self { result, times, bump } = *self;
        match getter {
            Getter::Boolean => self.primitive(env, result.get_boolean(env, index)?, Cell::Boolean),
            Getter::Bit => self.primitive(env, result.get_boolean(env, index)?.into(), Cell::Integer),
            Getter::Integer => self.primitive(env, result.get_long(env, index)?, Cell::Integer),
            Getter::Float32 => self.primitive(env, result.get_float(env, index)?, Cell::Float32),
            Getter::Float64 => self.primitive(env, result.get_double(env, index)?, Cell::Float64),
            Getter::Decimal => {
                let number = result.get_big_decimal(env, index)?;
                if number.is_null() {
                    return Ok(Cell::Null);
                }
                let number = Decimal::parse(&text::of_object(env, &number)?, bump);
                number.map(Cell::Decimal).ok_or_else(|| JavaError::new("the number has too many digits"))
            }
            Getter::Text => {
                let value = result.get_string(env, index)?;
                if value.is_null() {
                    // Oracle's driver gives null for a `BFILE`, a `REF` or an `ANYDATA` too.
                    let no_text =
                        || JavaError::new("the driver has no text for it; leave the column out in a view");
                    return result.was_null(env)?.then_some(Cell::Null).ok_or_else(no_text);
                }
                text::exact(env, &value, |value| Cell::Text(bump.alloc_str(value)))
            }
            Getter::Bytes => {
                let value = result.get_bytes(env, index)?;
                if value.is_null() {
                    return Ok(Cell::Null);
                }
                Ok(Cell::Bytes(bump.alloc_slice_copy(&env.convert_byte_array(&value)?)))
            }
            Getter::Nested => {
                let value = result.get_object(env, index)?;
                if value.is_null() {
                    return Ok(Cell::Null);
                }
                Ok(Cell::Text(bump.alloc_str(&text::nested(env, &value)?.to_string())))
            }
            Getter::Date => times.get_date(env, result, index),
            Getter::Time => times.get_time(env, result, index),
            Getter::Wall => times.get_timestamp(env, result, index, false),
            Getter::Instant => times.get_timestamp(env, result, index, true),
        }
    }

    /// JDBC gives a null as zero, so only a zero costs the call that tells them apart.
    fn primitive<T: Default + PartialEq>(
        &self,
        env: &Env<'_>,
        value: T,
        cell: fn(T) -> Cell<'a>,
    ) -> JavaResult<Cell<'a>> {
        let is_null = value == T::default() && self.result.was_null(env)?;
        Ok(if is_null { Cell::Null } else { cell(value) })
    }
}
