//! A task, which gathers one cut at a time within its memory budget.

mod budget;
mod objects;
mod spill;
mod target;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_connector::{CutStart, Failure, Footprint, Resources, Room, SinkConnector, SinkTask};
use culvert_record::Record;
use jiff::Timestamp;

pub(crate) use self::budget::Budget;
use self::objects::{Objects, Output};
use self::spill::Spill;
use self::target::Target;
use crate::compression::LevelChooser;
use crate::connector::ObjectSink;
use crate::format::Rows;
use crate::naming::{Namer, Naming};

/// S3 allows 10,000, and compression may make an object a little larger than its rows.
const MAX_PARTS: u64 = 8000;
const DISK: &str = "room to spill";

pub(crate) struct Task {
    naming: Arc<Naming>,
    rows: Box<dyn Rows>,
    reads_headers: bool,
    takes_packed_values: bool,
    resources: Resources,
    least_memory_bytes: usize,
    output: Output,
    row: Vec<u8>,
    cut: Option<Cut>,
}

struct Cut {
    is_replay: bool,
    namer: Namer,
    objects: Objects,
    row_bytes: u64,
}

impl Task {
    pub fn new(sink: &ObjectSink, resources: Resources) -> Result<Self, Failure> {
        let (least_memory_bytes, part_bytes) = (sink.least_memory_bytes(), sink.destination.part_bytes);
        let budget = Budget::new(least_memory_bytes, part_bytes, sink.naming.has_many_names());
        let output = Output {
            uploads: sink.destination.uploads(&resources.runtime, &resources.outages, budget.upload_bytes)?,
            levels: LevelChooser::new(sink.compression),
            part_bytes,
            budget,
            keeps_latest: sink.naming.keeps_latest(),
            target: Target::new(sink.target_bytes),
        };
        Ok(Self {
            naming: sink.naming.clone(),
            rows: sink.format.rows(),
            reads_headers: sink.reads_headers(),
            takes_packed_values: sink.format.takes_packed_values() && !sink.naming.reads_value(),
            resources,
            least_memory_bytes,
            output,
            row: Vec::new(),
            cut: None,
        })
    }
}

impl SinkTask for Task {
    fn reads_headers(&self) -> bool {
        self.reads_headers
    }

    fn takes_packed_values(&self) -> bool {
        self.takes_packed_values
    }

    fn begin(&mut self, start: CutStart) {
        let memory_bytes = self.resources.share.memory_bytes().max(self.least_memory_bytes);
        self.output.budget = Budget::new(memory_bytes, self.output.part_bytes, self.naming.has_many_names());
        self.output.uploads.budget_bytes = self.output.budget.upload_bytes;
        self.output.target.begin();
        self.rows.begin();
        self.cut = Some(Cut {
            is_replay: start.replay,
            namer: Namer::new(self.naming.clone(), start.time),
            objects: Objects::new(Spill::new(self.resources.spill_dir.clone())),
            row_bytes: 0,
        });
    }

    /// Encoding is left to `room`, so that its failure cannot be taken for the record's.
    fn put(&mut self, source_topic: &str, record: &Record<'_>) -> Result<u64, Failure> {
        let cut = self.cut.as_mut().expect("a cut is open");
        self.row.clear();
        let layout = self.rows.write(record, &mut self.row)?;
        let placement = cut.namer.place(source_topic, record, layout.fingerprint())?;
        if self.output.keeps_latest {
            cut.objects.replace(placement.object, layout, &self.row);
        } else {
            cut.objects.append(placement.object, layout, &self.row);
        }
        cut.row_bytes += self.row.len() as u64;
        Ok(placement.name_hash)
    }

    fn room(&mut self, now: Timestamp, patience: Duration) -> Result<Room, Failure> {
        let Some(cut) = &mut self.cut else { return Ok(Room::Free) };
        if !self.output.uploads.wait_for_room(Instant::now() + patience)? {
            return Ok(Room::Busy);
        }
        cut.objects.encode(&cut.namer, &mut self.output).map_err(cannot_encode)?;
        if !cut.is_replay && cut.is_due(now, &*self.rows, &self.output) {
            return Ok(Room::Full);
        }
        if cut.objects.waiting_bytes() <= self.output.budget.waiting_bytes {
            return Ok(Room::Free);
        }
        cut.objects.flush(&cut.namer, &mut self.output).map_err(cannot_encode)?;
        let room = cut.spill(&self.resources, self.output.budget);
        if room == Room::Busy {
            std::thread::sleep(patience);
        }
        Ok(room)
    }

    fn publish(&mut self, patience: Duration) -> Poll<Result<(), Failure>> {
        let deadline = Instant::now() + patience;
        while let Some(cut) = &mut self.cut {
            if !self.output.uploads.wait_for_room(deadline)? {
                return Poll::Pending;
            }
            if !cut.objects.publish_some(&cut.namer, &mut self.output).map_err(cannot_encode)? {
                self.cut = None;
            } else if Instant::now() >= deadline {
                return Poll::Pending;
            }
        }
        if self.output.uploads.finish(deadline)? { Poll::Ready(Ok(())) } else { Poll::Pending }
    }

    fn footprint(&self) -> Footprint {
        let objects = self.cut.as_ref().map(|cut| &cut.objects);
        let gathered_bytes = objects.map_or(0, |it| it.waiting_bytes() + it.fixed_bytes());
        Footprint {
            buffered_bytes: gathered_bytes + self.output.uploads.held_bytes(),
            spilled_bytes: objects.map_or(0, Objects::spilled_bytes),
        }
    }

    fn discard(&mut self) {
        self.cut = None;
        self.output.uploads.abandon();
        self.resources.outages.clear(DISK);
    }
}

impl Cut {
    fn is_due(&self, now: Timestamp, rows: &dyn Rows, output: &Output) -> bool {
        let fixed_bytes = self.namer.memory_bytes() + self.objects.fixed_bytes() + rows.memory_bytes();
        self.namer.is_outdated(now)
            || output.target.is_reached_by(self.objects.largest_row_bytes())
            || fixed_bytes > output.budget.shared_bytes
            || self.row_bytes > MAX_PARTS * output.part_bytes as u64
    }

    /// A replay cannot end early. It passes the spill's limit, then borrows memory, and then waits.
    fn spill(&mut self, resources: &Resources, budget: Budget) -> Room {
        let waiting_bytes = self.objects.waiting_bytes();
        if waiting_bytes <= budget.waiting_bytes / 2 {
            return Room::Free;
        }
        if !self.is_replay
            && self.objects.spilled_bytes() + waiting_bytes as u64 > resources.share.spill_bytes()
        {
            return Room::Full;
        }
        let Err(cause) = self.objects.spill() else {
            resources.outages.clear(DISK);
            return Room::Free;
        };
        let cause =
            format!("cannot write to {}: {cause}; check `culvert.spill.dir`", resources.spill_dir.display());
        if !self.is_replay {
            tracing::warn!("ending a cut early: {cause}");
            Room::Full
        } else if waiting_bytes < budget.total_bytes {
            Room::Free
        } else {
            resources.outages.report(DISK, cause);
            Room::Busy
        }
    }
}

fn cannot_encode(cause: io::Error) -> Failure {
    Failure::Config(format!("cannot put an object together: {cause}"))
}
