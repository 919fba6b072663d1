//! One query, read once, for jobs outside Connect.

use bumpalo::Bump;
use culvert_config::Section;
use culvert_error::Error as Failure;

use crate::calendar::Calendar;
use crate::cell::{Cell, Column};
use crate::database::Database;
use crate::databases::{Caller, Purpose, Reader, Row};
use crate::error::{Error, Result};
use crate::{escapes, keys};

/// A query, and the database that it is for.
pub struct Query {
    database: Database,
    sql: String,
}

impl Query {
    /// Reads the `connection.` keys of the JDBC connectors, and their `db.timezone`.
    pub fn new(file: &Section<'_>, sql: String) -> Option<Self> {
        file.declare(keys::CONNECTION);
        let database = Database::read(file)?;
        Some(Self { sql: escapes::expand(&sql, database.dialect), database })
    }

    /// Streams the result. `choose` gets the columns' labels and picks some by their indexes, and `take` gets those of each row,
    /// with every timestamp as an instant.
    pub fn run<E: From<Failure>>(
        &self,
        choose: impl FnMut(&[String]) -> Result<Vec<usize>, E>,
        take: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self { database, sql } = self;
        let mut relay = Relay { database, choose, take, chosen: Vec::new(), bump: Bump::new(), halt: None };
        let outcome =
            database.connect(Purpose::Read, &Caller::default()).and_then(|mut db| db.read(sql, &mut relay));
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
    Choose: FnMut(&[String]) -> Result<Vec<usize>, E>,
    Take: FnMut(&[Cell<'_>]) -> Result<(), E>,
{
    fn columns(&mut self, columns: Vec<Column>) -> Result<()> {
        let labels: Vec<_> = columns.into_iter().map(|column| column.name).collect();
        let chosen = (self.choose)(&labels).map_err(|error| interrupt(&mut self.halt, error))?;
        self.chosen = chosen.into_iter().map(|index| (index, labels[index].clone())).collect();
        Ok(())
    }

    fn row(&mut self, row: &dyn Row) -> Result<()> {
        self.bump.reset();
        let cells = self.bump.alloc_slice_try_fill_iter(self.chosen.iter().map(|(index, name)| {
            let cell = row
                .cell(*index, &self.bump)
                .map_err(|cause| Error::Data(format!("column `{name}`: {cause}")))?;
            Ok::<_, Error>(with_instants(cell, &self.database.calendar, &self.bump))
        }))?;
        (self.take)(cells).map_err(|error| interrupt(&mut self.halt, error))
    }
}

fn with_instants<'a>(cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Cell<'a> {
    match cell {
        Cell::Wall(wall) => Cell::Instant(calendar.instant(wall)),
        Cell::Array(items) => Cell::Array(
            bump.alloc_slice_fill_iter(items.iter().map(|&item| with_instants(item, calendar, bump))),
        ),
        _ => cell,
    }
}

fn interrupt<E>(halt: &mut Option<E>, error: E) -> Error {
    *halt = Some(error);
    Error::Interrupted
}
