//! One result, on its way to the emitter.

use culvert_plugin::{Emitter, Halt};
use culvert_record::{Arena, Datum, Record, Schema, Struct, Value};

use super::JdbcSource;
use super::member::{self, Member};
use super::plan::Plan;
use super::position::Position;
use super::progress::Progress;
use super::selection::Subject;
use crate::cell::{Cell, Column};
use crate::databases::{Connection, Reader, Row};
use crate::error::{DatabaseError, Result};

const ROWS_PER_OFFSET: u64 = 1000;

/// What a subject's records look like. It lasts while the columns stay the same.
pub struct RecordLayout {
    columns: Vec<Column>,
    members: Vec<Member>,
    schema: Schema,
    id_column: Option<usize>,
}

pub struct RowSender<'a> {
    pub source: &'a JdbcSource,
    pub subject: &'a Subject,
    pub plan: &'a Plan,
    pub topic: &'a str,
    pub layout: &'a mut Option<RecordLayout>,
    pub progress: &'a mut Progress,
    pub emitter: &'a mut dyn Emitter,
    pub arena: Arena,
    pub rows: u64,
    /// With times alone, the count when an offset was last reported. That is done only between two times.
    pub reported_rows: u64,
    /// The last row's position. With times alone, it is reached only once the rows of that time have all been sent.
    pub latest: Option<Position>,
    /// Why the emitter has interrupted the result.
    pub halt: Option<Halt>,
}

impl Reader for RowSender<'_> {
    fn columns(&mut self, mut columns: Vec<Column>) -> Result<()> {
        if let Some((_, timeline)) = &self.plan.time {
            let scale = columns.pop().and_then(|time| self.source.database.dialect().time_scale(&time));
            if scale.map(|(_, zoned)| zoned) != Some(timeline.zoned) {
                return Err(DatabaseError::Config("the type of the timestamp column has changed".to_owned()));
            }
        }
        if self.layout.as_ref().is_none_or(|layout| layout.columns != columns) {
            *self.layout = Some(RecordLayout::new(columns, self)?);
        }
        Ok(())
    }

    #[inline]
    fn row(&mut self, row: &dyn Row) -> Result<()> {
        self.arena.reset();
        self.rows += 1;
        let Self { source, subject, plan, arena, rows, .. } = self;
        let layout = self.layout.as_mut().expect("the columns come first");
        let position = layout.position(row, plan.time.is_some(), arena)?;
        if plan.id.is_none() && self.latest.is_some_and(|latest| latest != position) {
            self.progress.position = self.latest.unwrap_or_default();
            if *rows > self.reported_rows + ROWS_PER_OFFSET {
                self.progress.report(plan, &source.database.calendar, self.emitter);
                self.reported_rows = *rows;
            }
        }
        let lone_id = position.id.filter(|_| plan.time.is_none());
        if lone_id.is_some_and(|id| !self.progress.gaps.admits(id)) {
            return Err(DatabaseError::Interrupted);
        }
        let place = || match position.id {
            Some(id) => format!("{subject}, id {id}"),
            None => format!("{subject}, row {rows} of the result"),
        };
        let sent = match layout.values(row, source, subject, arena) {
            Ok(values) => {
                let value = Value::Struct(arena.alloc(Struct { schema: &layout.schema, values }));
                self.emitter.send(
                    Record::unsent(self.topic, Datum::new(&layout.schema, value)),
                    arena,
                    &place,
                )
            }
            Err(cause) => self.emitter.skip(cause, &place()),
        };
        if let Err(halt) = sent {
            self.halt = Some(halt);
            return Err(DatabaseError::Interrupted);
        }
        self.latest = Some(position);
        if plan.id.is_some() {
            let highest = self.progress.position.id;
            if let Some(id) = lone_id {
                self.progress.gaps.fill(id, highest);
            }
            if lone_id.is_none() || position.id > highest {
                self.progress.position = position;
            }
            if self.rows.is_multiple_of(ROWS_PER_OFFSET) {
                self.progress.report(plan, &source.database.calendar, self.emitter);
            }
        }
        Ok(())
    }
}

impl RecordLayout {
    fn new(columns: Vec<Column>, RowSender { source, subject, plan, .. }: &RowSender<'_>) -> Result<Self> {
        let mut members: Vec<Member> = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            let name = column.name.clone();
            if members.iter().any(|member| member.name == name) {
                return Err(DatabaseError::Config(format!(
                    "two columns are called `{name}`; give one an alias"
                )));
            }
            let (form, dimensions) = source.mapping.form(&column.ty);
            members.push(Member { column: index, name, form, dimensions, optional: column.nullable });
        }
        let find = |id: &String| columns.iter().position(|column| column.name == *id);
        let gone = || DatabaseError::Config("the column of ids is gone".to_owned());
        let id_column = plan.id.as_ref().map(|id| find(id).ok_or_else(gone)).transpose()?;
        Ok(Self { schema: member::schema(subject.name.clone(), &members), columns, members, id_column })
    }

    #[inline]
    fn position(&self, row: &dyn Row, has_time: bool, arena: &Arena) -> Result<Position> {
        let time = || match row.cell(self.columns.len(), arena) {
            Ok(Cell::Wall(time) | Cell::Instant(time) | Cell::Integer(time)) => Ok(time),
            _ => Err(DatabaseError::Config("a row's timestamp is not a valid time".to_owned())),
        };
        let id = |column| {
            id_in(row, column, arena)?.ok_or_else(|| DatabaseError::Config("a row's id is null".to_owned()))
        };
        Ok(Position { time: has_time.then(time).transpose()?, id: self.id_column.map(id).transpose()? })
    }

    /// Java fails at a null from an outer join, and cuts a number short that outgrows its type.
    #[inline]
    fn values<'a>(
        &mut self,
        row: &'a dyn Row,
        source: &JdbcSource,
        subject: &Subject,
        arena: &'a Arena,
    ) -> Result<&'a [Value<'a>], String> {
        let values = arena.alloc_slice_fill_copy(self.members.len(), Value::Null);
        for (index, value) in values.iter_mut().enumerate() {
            let member = &self.members[index];
            let cell = row
                .cell(member.column, arena)
                .map_err(|cause| format!("column `{}`: {cause}", member.name))?;
            *value = loop {
                let member = &mut self.members[index];
                match member.value(cell, &source.database.calendar, arena) {
                    Ok(value) => break value,
                    Err(unfit) if member.widen_for(unfit, arena) => {
                        tracing::warn!(
                            "{subject}: the schema of `{}` is widened, to hold a value",
                            member.name
                        );
                        self.schema = member::schema(subject.name.clone(), &self.members);
                    }
                    Err(unfit) => {
                        return Err(format!("column `{}`: {}", member.name, member::why_unfit(unfit)));
                    }
                }
            };
        }
        Ok(values)
    }
}

/// The id or the time that is the only cell of a query's result.
pub fn read_id_or_time(db: &mut dyn Connection, query: &str) -> Result<Option<i64>> {
    struct OnlyCell(Option<i64>);

    impl Reader for OnlyCell {
        fn columns(&mut self, _: Vec<Column>) -> Result<()> {
            Ok(())
        }

        fn row(&mut self, row: &dyn Row) -> Result<()> {
            let arena = Arena::default();
            self.0 = match row.cell(0, &arena) {
                Ok(Cell::Wall(time) | Cell::Instant(time)) => Some(time),
                _ => id_in(row, 0, &arena)?,
            };
            Ok(())
        }
    }

    let mut cell = OnlyCell(None);
    db.read(query, &mut cell)?;
    Ok(cell.0)
}

#[inline]
fn id_in(row: &dyn Row, column: usize, arena: &Arena) -> Result<Option<i64>> {
    let unfit = || DatabaseError::Config("the ids are not whole numbers of at most 64 bits".to_owned());
    match row.cell(column, arena).map_err(|_| unfit())? {
        Cell::Null => Ok(None),
        cell => cell.to_integer().map(Some).ok_or_else(unfit),
    }
}
