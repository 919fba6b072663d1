//! For `check --connect`: runs each query that a feed would, in a form that reads next to nothing.

use bumpalo::Bump;

use super::JdbcSource;
use super::gaps::Gaps;
use super::plan::Plan;
use super::position::Position;
use super::row_sender::read_id_or_time;
use super::selection::Subject;
use crate::cell::Column;
use crate::databases::jar::JarConnection;
use crate::databases::{Reader, Row};
use crate::error::Result;

/// It gives a warning for each value of one row that cannot be read.
pub fn try_queries(
    source: &JdbcSource,
    subject: &Subject,
    plan: &Plan,
    db: &mut JarConnection,
) -> Result<Vec<String>> {
    let dialect = source.database.dialect();
    let rows_query = |position, bound| plan.rows_query(source, subject, position, &Gaps::default(), bound);
    let start = match (&plan.time, &plan.id) {
        (Some((_, timeline)), id) => {
            let now = timeline.horizon(&dialect.clock(db)?, 0, &source.database.calendar);
            Some((Position { time: Some(now), id: id.as_ref().map(|_| 0) }, now))
        }
        (None, Some(id)) => {
            let highest =
                read_id_or_time(db, &dialect.select_highest_id(&subject.from, id, None))?.unwrap_or(0);
            Some((Position { time: None, id: Some(highest) }, highest))
        }
        (None, None) => None,
    };
    let any_rows = match start {
        Some((position, bound)) => {
            db.read_first_row(&rows_query(position, bound)?, &mut Vec::new())?;
            dialect.select_all_rows(plan.projection(subject))
        }
        None => rows_query(Position::default(), i64::MAX)?,
    };
    let mut sample = Sample::default();
    db.read_first_row(&any_rows, &mut sample)?;
    Ok(sample.faults)
}

#[derive(Default)]
struct Sample {
    columns: Vec<Column>,
    faults: Vec<String>,
}

impl Reader for Sample {
    fn columns(&mut self, columns: Vec<Column>) -> Result<()> {
        self.columns = columns;
        Ok(())
    }

    fn row(&mut self, row: &dyn Row) -> Result<()> {
        let bump = Bump::new();
        for (index, column) in self.columns.iter().enumerate() {
            if let Err(cause) = row.cell(index, &bump) {
                self.faults.push(format!("a value of `{}` cannot be read: {cause}", column.name));
            }
        }
        Ok(())
    }
}
