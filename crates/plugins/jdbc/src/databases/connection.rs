//! What a database's driver implements. Every call blocks, and the messages of its errors hold no password.

use std::sync::Arc;

use bumpalo::Bump;

use super::jar::JarConnection;
use super::watchdog::Caller;
use crate::cell::{Cell, Column};
use crate::error::Result;
use crate::rows::Rows;
use crate::session_zone::SessionZone;
use crate::write_target::TargetTable;

/// What a connection is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
    /// To see whether one for writing would work, without changing anything.
    Probe,
}

/// A URL, read and checked.
pub trait Driver: Send + Sync {
    fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>>;

    /// The only catalog in which tables are looked for, if the URL asks for that.
    fn only_catalog(&self) -> Option<&str> {
        None
    }
}

/// Dropping one rolls its transaction back.
pub trait Connection {
    /// Runs one statement, and returns how many rows it has matched.
    fn execute(&mut self, sql: &str) -> Result<u64>;

    /// A small result, as text. Null is empty.
    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>>;

    /// Streams a result of any size, outside a transaction. After an error, the connection is of no further use.
    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()>;

    /// If not, each statement takes effect at once, and the methods for transactions do nothing.
    fn has_transactions(&self) -> bool {
        true
    }

    fn begin(&mut self) -> Result<()>;

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT").map(drop)
    }

    fn rollback(&mut self) -> Result<()> {
        self.execute("ROLLBACK").map(drop)
    }

    /// Savepoints are never nested, and only [`Self::write`] has changed anything before one.
    fn set_savepoint(&mut self) -> Result<()> {
        self.execute("SAVEPOINT culvert").map(drop)
    }

    fn rollback_to_savepoint(&mut self) -> Result<()> {
        self.execute("ROLLBACK TO SAVEPOINT culvert").map(drop)
    }

    fn release_savepoint(&mut self) -> Result<()> {
        self.execute("RELEASE SAVEPOINT culvert").map(drop)
    }

    /// The zone in which the server compares times and shows its clock, if that has no zone of its own.
    fn session_zone(&self) -> Option<Arc<SessionZone>> {
        None
    }

    /// Has the effect of one statement for each row, in order, inside a transaction. After an error,
    /// some of the rows may have been written.
    fn write(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()>;

    /// Empties the target's table, as a [`Self::write`]. `TRUNCATE` would end the transaction on MySQL and Oracle.
    fn delete_all(&mut self, target: &TargetTable) -> Result<()> {
        self.execute(&target.delete_all()).map(drop)
    }

    /// What only a JDBC driver offers, such as its metadata. `None` for a native driver.
    fn as_jar(&mut self) -> Option<&mut JarConnection> {
        None
    }
}

/// Takes a result. It is called outside any async runtime, so it may block.
pub trait Reader {
    /// Comes first, also if there are no rows.
    fn columns(&mut self, columns: Vec<Column>) -> Result<()>;

    fn row(&mut self, row: &dyn Row) -> Result<()>;
}

pub trait Row {
    /// The error says why Connect cannot hold the value.
    fn cell<'a>(&'a self, column: usize, bump: &'a Bump) -> Result<Cell<'a>, String>;
}

/// Keeps the columns, for a query that has no rows.
impl Reader for Vec<Column> {
    fn columns(&mut self, columns: Vec<Column>) -> Result<()> {
        *self = columns;
        Ok(())
    }

    fn row(&mut self, _: &dyn Row) -> Result<()> {
        Ok(())
    }
}
