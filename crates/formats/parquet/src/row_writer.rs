//! Turns records into rows, and finds the layout for each.

use std::collections::VecDeque;
use std::sync::Arc;

use bumpalo::Bump;
use culvert_error::Error;
use culvert_record::Record;

use crate::row;
use crate::shape::Shape;
use crate::topic_schemas::TopicSchemas;
use crate::{Layout, Settings};

pub(crate) const KEPT_LAYOUTS: usize = 16;
/// A router can make up new topics without end.
const MAX_TOPICS: usize = 4096;

/// Turns one task's records into rows.
///
/// A record joins the layout of the last one from its partition, if that can hold it. Otherwise the new
/// layout keeps the room for nulls and headers that the last one had, so that records which take turns
/// do not get a file each. Layouts thus depend only on a partition's records since [`RowWriter::begin`].
pub struct RowWriter {
    settings: Settings,
    runs: Vec<Run>,
    /// Positions in `runs`, by topic and partition.
    positions: foldhash::HashMap<(String, i32), usize>,
    /// Records come in batches, so this position is tried first.
    last: usize,
    /// The memory for new layouts, and for the footers of the runs that have ended.
    settled_bytes: usize,
    /// The latest layouts, newest first.
    known: VecDeque<Arc<Layout>>,
    /// Each topic's latest schemas. They outlast a cut.
    schemas: foldhash::HashMap<String, Arc<TopicSchemas>>,
    scratch: Bump,
}

/// The latest rows of a partition that share a layout.
struct Run {
    topic: String,
    partition: i32,
    layout: Arc<Layout>,
    rows: usize,
    row_bytes: usize,
}

impl RowWriter {
    /// A writer that has seen no record yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            runs: Vec::new(),
            positions: foldhash::HashMap::default(),
            last: 0,
            settled_bytes: 0,
            known: VecDeque::new(),
            schemas: foldhash::HashMap::default(),
            scratch: Bump::new(),
        }
    }

    /// Forgets the records so far, whose files are finished.
    pub fn begin(&mut self) {
        self.runs.clear();
        self.positions.clear();
        self.settled_bytes = 0;
        if self.schemas.len() > MAX_TOPICS {
            self.schemas.clear();
        }
    }

    /// About how much memory the files since [`begin`](Self::begin) need for their schemas and footers.
    pub fn memory_bytes(&self) -> usize {
        let footers = self.runs.iter().map(|run| run.layout.footer_bytes(run.rows, run.row_bytes));
        self.settled_bytes + footers.sum::<usize>()
    }

    /// Appends the record's row, or fails with [`Error::Record`] and leaves `out` as it was.
    #[inline]
    pub fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<Layout>, Error> {
        let is_own = |run: &Run| run.partition == record.partition && run.topic == record.topic;
        if !self.runs.get(self.last).is_some_and(is_own) {
            let position = self.positions.get(&(record.topic.to_owned(), record.partition));
            self.last = position.copied().unwrap_or(self.runs.len());
        }
        let run = self.runs.get(self.last).filter(|run| run.layout.shape.holds(record, &self.settings));
        let length =
            match run.map(|run| row::append(out, |out| run.layout.encode(record, &mut self.scratch, out))) {
                Some(Ok(length)) => length,
                _ => self.start_run(record, out)?,
            };
        let run = &mut self.runs[self.last];
        run.rows += 1;
        run.row_bytes += length;
        Ok(&run.layout)
    }

    /// Appends a row in a new layout, which takes effect only if that succeeds.
    #[inline(never)]
    fn start_run(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<usize, Error> {
        let previous = self.runs.get(self.last).map(|run| &run.layout.shape);
        let shape = Shape::new(record, previous, &self.settings)?;
        let alternatives = shape.alternatives(record, &self.settings);
        let schemas = self.schemas.entry(record.topic.to_owned());
        let schemas = Arc::clone(schemas.or_insert_with(|| Arc::new(TopicSchemas::new(record.topic))));
        let mut attempt = |shape| {
            let layout = self.layout_for(shape, &schemas)?;
            Ok((row::append(out, |out| layout.encode(record, &mut self.scratch, out))?, layout))
        };
        let mut outcome: Result<_, Error> = attempt(shape);
        for alternative in alternatives {
            outcome = outcome.or_else(|_| attempt(alternative));
        }
        let (length, layout) = outcome?;
        schemas.remember(&layout.shape);
        let (topic, partition) = (record.topic.to_owned(), record.partition);
        let run = Run { topic: topic.clone(), partition, layout, rows: 0, row_bytes: 0 };
        if let Some(previous) = self.runs.get_mut(self.last) {
            self.settled_bytes += previous.layout.footer_bytes(previous.rows, previous.row_bytes);
            *previous = run;
        } else {
            self.positions.insert((topic, partition), self.last);
            self.runs.push(run);
        }
        Ok(length)
    }

    fn layout_for(&mut self, shape: Shape, schemas: &Arc<TopicSchemas>) -> Result<Arc<Layout>, Error> {
        if let Some(known) = self.known.iter().find(|layout| layout.is_for(&shape, schemas)) {
            return Ok(Arc::clone(known));
        }
        let layout = Arc::new(Layout::new(shape, &self.settings, schemas)?);
        self.settled_bytes += layout.memory_bytes();
        self.known.push_front(Arc::clone(&layout));
        self.known.truncate(KEPT_LAYOUTS);
        Ok(layout)
    }
}
