//! One query, read once, for jobs outside Connect.

use std::sync::Arc;

use bumpalo::Bump;
use culvert_config::Section;
use culvert_connector::Failure;

use crate::cell::{Cell, Column, ColumnType};
use crate::database::Database;
use crate::driver::{Purpose, Reader, Row};
use crate::error::{Error, Result};
use crate::keys;

/// A query, and the database that it is for.
pub struct Query {
    database: Database,
    sql: String,
}

/// A column of a result.
pub struct QueryColumn {
    /// Its label.
    pub name: String,
    /// The database's name for its type, if no [`Cell`] can hold that.
    pub unsupported: Option<String>,
}

impl Query {
    /// Reads the `connection.` keys of the JDBC connectors, and their `db.timezone`.
    pub fn new(file: &Section<'_>, sql: String) -> Option<Self> {
        file.declare(keys::CONNECTION);
        Some(Self { database: Database::read(file)?, sql })
    }

    /// Streams the result. `choose` picks the columns by their indexes, and `take` gets those of each row,
    /// with every timestamp as an instant.
    pub fn run<E: From<Failure>>(
        &self,
        choose: impl FnMut(&[QueryColumn]) -> Result<Vec<usize>, E>,
        take: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self { database, sql } = self;
        let mut relay = Relay { database, choose, take, chosen: Vec::new(), bump: Bump::new(), halt: None };
        let outcome =
            database.connect(Purpose::Read, Arc::default()).and_then(|mut db| db.read(sql, &mut relay));
        relay.halt.map_or(outcome.map_err(|error| Failure::from(error).into()), Err)
    }
}

struct Relay<'a, Choose, Take, E> {
    database: &'a Database,
    choose: Choose,
    take: Take,
    chosen: Vec<(usize, String)>,
    bump: Bump,
    /// The caller's own error.
    halt: Option<E>,
}

impl<Choose, Take, E> Reader for Relay<'_, Choose, Take, E>
where
    Choose: FnMut(&[QueryColumn]) -> Result<Vec<usize>, E>,
    Take: FnMut(&[Cell<'_>]) -> Result<(), E>,
{
    fn columns(&mut self, columns: Vec<Column>) -> Result<()> {
        let describe = |Column { name, ty, .. }| QueryColumn {
            name,
            unsupported: if let ColumnType::Unsupported(ty) = ty { Some(ty) } else { None },
        };
        let columns: Vec<_> = columns.into_iter().map(describe).collect();
        let chosen = (self.choose)(&columns).map_err(|error| interrupt(&mut self.halt, error))?;
        self.chosen = chosen.into_iter().map(|index| (index, columns[index].name.clone())).collect();
        Ok(())
    }

    fn row(&mut self, row: &dyn Row) -> Result<()> {
        self.bump.reset();
        let cells = self.bump.alloc_slice_try_fill_iter(self.chosen.iter().map(|(index, name)| {
            match row.cell(*index, &self.bump) {
                Ok(Cell::Wall(wall)) => Ok(Cell::Instant(self.database.calendar.instant(wall))),
                cell => cell.map_err(|cause| Error::Data(format!("column `{name}`: {cause}"))),
            }
        }))?;
        (self.take)(cells).map_err(|error| interrupt(&mut self.halt, error))
    }
}

fn interrupt<E>(halt: &mut Option<E>, error: E) -> Error {
    *halt = Some(error);
    Error::Interrupted
}
