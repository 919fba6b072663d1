//! One query, read once, for jobs outside Connect.

use bumpalo::Bump;

use culvert_error::Error;

use crate::calendar::Calendar;
use crate::cell::{Cell, Column};
use crate::connection_config::{ConnectionConfig, Database};
use crate::databases::{Caller, Purpose, Reader, Row};
use crate::error::{DatabaseError, Result};
use crate::escapes;

/// A query, and the database that it is for.
pub struct Query {
    database: Database,
    sql: String,
}

impl Query {
    /// The error says what is wrong with the URL or its parameters. Nothing is connected to yet.
    pub fn new(connection: &ConnectionConfig, sql: &str) -> Result<Self, String> {
        let database = Database::new(connection)?;
        Ok(Self { sql: escapes::expand(sql, database.dialect()), database })
    }

    /// What has been ignored in the URL or its parameters.
    pub fn url_warnings(&self) -> &[String] {
        &self.database.url_warnings
    }

    /// Streams the result. `choose` gets the columns' labels and picks some by their indexes, and `take` gets those of each row,
    /// with every timestamp as an instant.
    pub fn run<E: From<Error>>(
        &self,
        choose: impl FnMut(&[String]) -> Result<Vec<usize>, E>,
        take: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self { database, sql } = self;
        let mut reader =
            CallbackReader { database, choose, take, chosen: Vec::new(), bump: Bump::new(), halt: None };
        let outcome =
            database.connect(Purpose::Read, &Caller::default()).and_then(|mut db| db.read(sql, &mut reader));
        match reader.halt {
            Some(error) => Err(error),
            None => outcome.map_err(|error| Error::from(error).into()),
        }
    }
}

struct CallbackReader<'a, Choose, Take, E> {
    database: &'a Database,
    choose: Choose,
    take: Take,
    chosen: Vec<(usize, String)>,
    bump: Bump,
    /// The caller's own error.
    halt: Option<E>,
}

impl<Choose, Take, E> Reader for CallbackReader<'_, Choose, Take, E>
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
                .map_err(|cause| DatabaseError::Data(format!("column `{name}`: {cause}")))?;
            Ok::<_, DatabaseError>(with_instants(cell, &self.database.calendar, &self.bump))
        }))?;
        (self.take)(cells).map_err(|error| interrupt(&mut self.halt, error))
    }
}

fn with_instants<'a>(cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Cell<'a> {
    match cell.split_nanos().0 {
        Cell::Wall(wall) => Cell::Instant(calendar.instant(wall)),
        Cell::Array(items) => Cell::Array(
            bump.alloc_slice_fill_iter(items.iter().map(|&item| with_instants(item, calendar, bump))),
        ),
        other => other,
    }
}

fn interrupt<E>(halt: &mut Option<E>, error: E) -> DatabaseError {
    *halt = Some(error);
    DatabaseError::Interrupted
}
