//! What a database's dialect implements: the questions that are put to its catalog, and its types.
//!
//! By default, the questions about tables go to a JDBC driver's metadata. A database with a native driver has its own.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;

use super::connection::{Connection, Reader, Row};
use super::jar::{JarConnection, SqlType};
use super::standard_sql::{ADDED_OFFSETS_COLUMNS, OFFSETS_KEY, SqlSyntax};
use super::table_name::TableName;
use crate::Flavor;
use crate::calendar::{Calendar, MINUTE, SECOND};
use crate::captured_column::{CapturedColumn, CreatedType};
use crate::cell::{Cell, Column, ColumnType};
use crate::column_kind::{ColumnKind, FieldType};
use crate::error::{DatabaseError, Result};
use crate::session_zone::SessionZone;

/// What a source's keys say about the tables that it wants. A dialect may list more than these.
#[derive(Default)]
pub struct TableFilter {
    /// The value of `catalog.pattern`, which JDBC takes as a name.
    pub catalog: Option<String>,
    /// A `LIKE` pattern.
    pub schema: Option<String>,
    pub types: Vec<String>,
}

/// A table or a view that discovery has found.
pub struct Table {
    pub name: TableName,
    /// As `table.types` spells it.
    pub kind: String,
    /// Whether it wins over others of the same bare name.
    pub is_preferred: bool,
}

/// A table or a view that a sink writes to.
#[derive(Clone, PartialEq, Eq)]
pub struct Description {
    pub columns: Vec<TableColumn>,
    /// Whether writes to it can be rolled back.
    pub is_transactional: bool,
    /// Whether a bulk load has the same effect as inserts.
    pub takes_copy: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub struct TableColumn {
    pub name: String,
    pub kind: ColumnKind,
    /// The column's type as the table declares it.
    pub declared: String,
    /// The column's type as the driver knows it.
    pub type_name: String,
    /// JDBC's number for that type, if a JDBC driver has described it.
    pub sql_type: Option<SqlType>,
    /// Whether the database computes it from the others.
    pub is_computed: bool,
    /// Whether it takes a value only at an insert, and only if that overrides its sequence.
    pub is_identity: bool,
}

/// The database's present, in microseconds since the epoch.
pub struct Clock {
    pub instant: i64,
    /// What the server's own zone shows, if it has one.
    pub wall: Option<i64>,
    /// The server's zone, if `CURRENT_TIMESTAMP` is its wall time, and not an instant.
    pub session_zone: Option<Arc<SessionZone>>,
}

/// The files of a table and of its sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableFiles {
    pub table: u32,
    pub sequence: u32,
}

/// What a late commit could hide behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Ids,
    Times,
}

/// What a fence is for.
#[derive(Clone, Copy)]
pub struct Fenced<'a> {
    /// What follows `FROM` in its query.
    pub from: &'a str,
    /// The table or the view, unless it is a query of the user's.
    pub table: Option<&'a TableName>,
    pub basis: Basis,
}

/// How to find the transactions that may yet commit such rows.
#[derive(Default)]
pub struct Watch {
    /// For [`Dialect::open_transactions`]. `None` if there is no way, or no need.
    pub query: Option<String>,
    /// What keeps the fence from being sound.
    pub doubts: Vec<String>,
    /// Whether a row may be committed below the bound even so.
    pub is_blind: bool,
    /// How long before it is listed a transaction may have taken its time, in microseconds.
    pub margin: i64,
}

/// An open transaction.
#[derive(Clone)]
pub struct OpenTransaction {
    pub id: String,
    /// How a person finds it.
    pub description: String,
}

/// What the source and the sink ask of a database. The statements that they run themselves are in [`SqlSyntax`].
pub trait Dialect: SqlSyntax + Send + Sync {
    /// Whether any column can be a `NUMERIC`, as opposed to a `DECIMAL`. `numeric.mapping` is only for those.
    fn has_numeric_type(&self) -> bool {
        true
    }

    /// Sees each new connection first, to learn what the URL does not say.
    fn learn_from(&self, _db: &mut dyn Connection) -> Result<()> {
        Ok(())
    }

    /// The digits after the second's point, and whether it is zoned. `None` unless the column holds times.
    fn time_scale(&self, column: &Column) -> Option<(u32, bool)> {
        if let ColumnType::Timestamp { digits, zoned } = column.ty { Some((digits, zoned)) } else { None }
    }

    /// All that a source could read, apart from the system's own tables and the sink's offsets.
    fn tables(&self, db: &mut dyn Connection, filter: &TableFilter) -> Result<Vec<Table>> {
        metadata(db)?.tables(filter)
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock>;

    /// Whether rows may come from transactions on another server.
    fn is_replica(&self, _db: &mut dyn Connection) -> Result<bool> {
        Ok(false)
    }

    /// How far a replica is known to be behind.
    fn replay_lag(&self, _db: &mut dyn Connection) -> Result<Duration> {
        Ok(Duration::ZERO)
    }

    /// The last id that a column's sequence has given, or that precedes its next. `None` if that cannot be asked.
    fn last_drawn_id(
        &self,
        _db: &mut dyn Connection,
        _table: &TableName,
        _column: &str,
    ) -> Result<Option<i64>> {
        Ok(None)
    }

    /// The grant without which [`Self::last_drawn_id`] cannot ask, if this user lacks it.
    fn sequence_grant(
        &self,
        _db: &mut dyn Connection,
        _table: &TableName,
        _column: &str,
    ) -> Result<Option<String>> {
        Ok(None)
    }

    /// Where a table and its column's sequence are stored. Emptying the one and restarting the other moves both.
    fn storage(
        &self,
        _db: &mut dyn Connection,
        _table: &TableName,
        _column: &str,
    ) -> Result<Option<TableFiles>> {
        Ok(None)
    }

    /// The columns that `SELECT *` leaves out.
    fn invisible_columns(&self, _db: &mut dyn Connection, _table: &TableName) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The columns of each unique key, where an upsert names none and so matches by all. Otherwise `None`.
    fn upsert_keys(&self, _db: &mut dyn Connection, _table: &TableName) -> Result<Option<Vec<Vec<String>>>> {
        Ok(None)
    }

    /// For a server that is no replica.
    fn watch(&self, db: &mut dyn Connection, fenced: Fenced<'_>) -> Result<Watch>;

    /// The inner error says why the list cannot be trusted just now.
    fn open_transactions(
        &self,
        db: &mut dyn Connection,
        query: &str,
    ) -> Result<Result<Vec<OpenTransaction>, String>> {
        Ok(Ok(db.texts(query)?.into_iter().map(|row| OpenTransaction::of(&row)).collect()))
    }

    /// `None` if there is no such table.
    fn describe(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Description>> {
        metadata(db)?.describe(table)
    }

    /// Whether the table's catalog and schema exist.
    fn has_place_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        metadata(db)?.has_place_for(table)
    }

    /// Fails if `statement` may not create the table. It creates nothing.
    fn check_creation(&self, _db: &mut dyn Connection, _table: &TableName, _statement: &str) -> Result<()> {
        Ok(())
    }

    /// The statement that lets this user create the table, or use it if it exists.
    fn grant_for(&self, _db: &mut dyn Connection, _table: &TableName) -> Result<Option<String>> {
        Ok(None)
    }

    /// What adds `columns` and makes `key` the primary key, whole or not at all. `create` gives the same table anew.
    fn extend_key(
        &self,
        _db: &mut dyn Connection,
        table: &TableName,
        _columns: &[&str],
        _key: &str,
        create: &str,
    ) -> Result<String> {
        Err(DatabaseError::Config(format!("the table {table} lacks some of the columns of `{create}`")))
    }

    /// The statements that take a table of offsets from its first version to its second.
    fn migrate_offsets_table(&self, db: &mut dyn Connection, table: &TableName) -> Result<String> {
        self.extend_key(db, table, &ADDED_OFFSETS_COLUMNS, OFFSETS_KEY, &self.create_offsets_table(table))
    }

    /// The type that a column is created with.
    fn column_type(&self, field: &FieldType, is_key: bool, flavor: Flavor) -> String;

    /// The type that the copy of a captured column is created with.
    fn captured_type(&self, column: &CapturedColumn, is_key: bool, flavor: Flavor) -> CreatedType {
        column.nearest(|ty| self.column_type(ty, is_key, flavor))
    }
}

fn metadata(db: &mut dyn Connection) -> Result<&mut JarConnection> {
    db.as_jar().ok_or_else(|| DatabaseError::Config("this dialect needs a JDBC driver's jar".to_owned()))
}

impl Watch {
    /// For a server whose open transactions cannot be listed, for this reason.
    pub fn blind(doubt: impl Into<String>) -> Self {
        Self { doubts: vec![doubt.into()], is_blind: true, ..Self::default() }
    }

    /// For a server that lists a transaction only once it writes. `query` lists them if the user has `privilege`, and
    /// `is_replica` has a row on a server that cannot.
    pub fn of_writers(
        db: &mut dyn Connection,
        query: String,
        is_replica: &str,
        privilege: &str,
        basis: Basis,
    ) -> Result<Self> {
        match db.texts(&query).and_then(|_| db.texts(is_replica)) {
            Ok(rows) if !rows.is_empty() => Ok(Self::blind(ON_A_REPLICA)),
            Ok(_) if basis == Basis::Times => {
                Ok(Self { query: Some(query), margin: 5 * SECOND, ..Self::default() })
            }
            Ok(_) => Ok(Self {
                query: Some(query),
                ..Self::blind("an id can be drawn from a cache, or before its transaction writes")
            }),
            Err(DatabaseError::Config(cause)) => Ok(Self::blind(format!(
                "open transactions cannot be listed without the grant of {privilege} ({cause})"
            ))),
            Err(error) => Err(error),
        }
    }
}

impl Clock {
    /// For a server whose `CURRENT_TIMESTAMP` is a `wall` time, in a zone that it does not name.
    pub fn by_wall_time(instant: i64, wall: i64) -> Self {
        Self { instant, wall: Some(wall), session_zone: Some(Arc::new(SessionZone::fixed(wall - instant))) }
    }

    /// By how many minutes the server's zone is ahead of `db.timezone`.
    pub fn skew_minutes(&self, calendar: &Calendar) -> i64 {
        let ahead = |wall| wall - calendar.wall(self.instant);
        self.wall.map_or(0, |wall| (ahead(wall) + MINUTE / 2).div_euclid(MINUTE))
    }
}

impl OpenTransaction {
    pub fn of(row: &[String]) -> Self {
        Self { id: row[0].clone(), description: row[1].clone() }
    }
}

/// A table with all of these columns holds a sink's offsets, whatever it is called.
pub const OFFSETS_COLUMN_NAMES: [&str; 4] = ["connector", "topic", "next_offset", "kafka_partition"];

pub const ON_A_REPLICA: &str = "the server is a replica, which cannot see the primary's open transactions";

/// [`OFFSETS_COLUMN_NAMES`], to follow `IN`.
pub fn offsets_columns() -> String {
    format!("('{}')", OFFSETS_COLUMN_NAMES.join("', '"))
}

/// The timestamps in a result, cut to microseconds.
pub fn read_times(db: &mut dyn Connection, query: &str) -> Result<Vec<Cell<'static>>> {
    #[derive(Default)]
    struct Times {
        width: usize,
        cells: Vec<Cell<'static>>,
    }

    impl Reader for Times {
        fn columns(&mut self, columns: Vec<Column>) -> Result<()> {
            self.width = columns.len();
            Ok(())
        }

        fn row(&mut self, row: &dyn Row) -> Result<()> {
            let bump = Bump::new();
            for column in 0..self.width {
                match row.cell(column, &bump).map_err(DatabaseError::Config)?.split_nanos().0 {
                    Cell::Wall(wall) => self.cells.push(Cell::Wall(wall)),
                    Cell::Instant(instant) => self.cells.push(Cell::Instant(instant)),
                    _ => {}
                }
            }
            Ok(())
        }
    }

    let mut times = Times::default();
    db.read(query, &mut times)?;
    Ok(times.cells)
}

/// The number in a result of one cell.
pub fn read_number(db: &mut dyn Connection, query: &str) -> Result<Option<i64>> {
    Ok(db.texts(query)?.first().and_then(|row| row.first()?.parse().ok()))
}

/// The only row of a query of two numbers: microseconds since the epoch, in UTC and in the server's zone.
pub fn read_clock(db: &mut dyn Connection, query: &str) -> Result<Clock> {
    let row = db.texts(query)?.pop().unwrap_or_default();
    let number = |index: usize| row.get(index)?.parse().ok();
    let instant =
        number(0).ok_or_else(|| DatabaseError::Config(format!("the database's clock shows {row:?}")))?;
    Ok(Clock { instant, wall: number(1), session_zone: db.session_zone() })
}
