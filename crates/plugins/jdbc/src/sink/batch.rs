//! Rows on their way to the writer.

use std::ops::Range;
use std::sync::Arc;

use culvert_record::Record;

use super::JdbcSink;
use super::shape::Shape;
use crate::rows::{Cells, Rows};

/// The rows of each table keep their order.
#[derive(Default)]
pub struct Batch {
    pub runs: Vec<Run>,
    pub rows: usize,
}

/// Rows of one shape that follow each other in their table.
pub struct Run {
    pub shape: Arc<Shape>,
    /// The index of each row's record in the cut.
    pub indexes: Vec<usize>,
    cells: Cells,
}

impl Batch {
    /// After an error, it holds the same rows as before.
    #[inline]
    pub fn push(
        &mut self,
        shape: &Arc<Shape>,
        record: &Record<'_>,
        index: usize,
        sink: &JdbcSink,
    ) -> Result<(), String> {
        let last_of_table =
            self.runs.iter().rposition(|run| run.shape.id == shape.id || run.shape.tables == shape.tables);
        let run = match last_of_table.filter(|&last| self.runs[last].shape.id == shape.id) {
            Some(last) => &mut self.runs[last],
            None => {
                self.runs.push_mut(Run { shape: shape.clone(), indexes: Vec::new(), cells: Cells::default() })
            }
        };
        for field in &shape.fields {
            if let Err(cause) = field.push(record, sink, &mut run.cells) {
                run.cells.truncate(run.indexes.len() * shape.fields.len());
                self.runs.retain(|run| !run.indexes.is_empty());
                return Err(cause);
            }
        }
        run.indexes.push(index);
        self.rows += 1;
        Ok(())
    }

    pub fn memory_bytes(&self) -> usize {
        self.runs.iter().map(|run| run.cells.memory_bytes()).sum()
    }
}

impl Run {
    pub fn all(&self) -> Range<usize> {
        0..self.indexes.len()
    }

    pub fn rows(&self, range: Range<usize>) -> Rows<'_> {
        self.cells.rows(self.shape.fields.len(), range)
    }
}
