//! A task with a cut for each partition, all within one memory budget.

use std::mem;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    ClockReading, CutStart, Footprint, InputPartition, MAX_READINGS, Placement, Publication, ReplayableSink,
    Resources, Room, RotatingSink, SinkTask, Unfinished,
};
use culvert_record::{Packing, Record, Value};
use jiff::Timestamp;

use super::encoding::EndedFiles;
use super::file::Cut;
use super::partition::{Clock, Partition, Workspace};
use super::retention::Retention;
use super::row_store::RowStore;
use super::row_writers::RowWriters;
use super::{Compatibility, Nulls, Rotation};
use crate::config::ObjectSinkConfig;
use crate::cut::output::Output;
use crate::cut::spill::{DISK, room_without_disk};
use crate::naming::Names;
use crate::naming::partitioned::Directories;

/// How often the unfinished cuts are compared with their topics' retention.
const RETENTION_INTERVAL: Duration = Duration::from_millis(500);
const WARNING_INTERVAL: Duration = Duration::from_secs(600);

pub(crate) struct RotatingTask {
    work: Workspace,
    /// By their indexes.
    partitions: Vec<Partition>,
    resources: Resources,
    output: Output,
    clock: Clock,
    /// The partitions whose cuts `make_room` has ended.
    ended: Vec<usize>,
    retention: Retention,
    retention_checked: Instant,
    /// When the log last said that a cut has ended for want of room.
    last_warning: Option<Instant>,
}

impl RotatingTask {
    pub fn new(
        config: Arc<ObjectSinkConfig>,
        rotation: Arc<Rotation>,
        resources: Resources,
    ) -> Result<Self, Error> {
        let output = Output::new(&config, &resources)?;
        let clock = Clock::live(Timestamp::UNIX_EPOCH, &rotation.names);
        let work = Workspace {
            directories: Directories::default(),
            writers: RowWriters::new(&config.kinds),
            store: RowStore::new(resources.spill_dir.clone()),
            ended: EndedFiles::default(),
            unfinished_index_bytes: 0,
            config,
            rotation,
        };
        Ok(Self {
            work,
            partitions: Vec::new(),
            resources,
            output,
            clock,
            ended: Vec::new(),
            retention: Retention::default(),
            retention_checked: Instant::now(),
            last_warning: None,
        })
    }

    fn cut_short(&mut self, index: usize) {
        self.partitions[index].cut_short(&mut self.work);
        self.ended.push(index);
    }

    /// Ends the cuts whose time has come, or that cannot grow. Says whether the round must end.
    fn end_due_cuts(&mut self, now: i64) -> bool {
        let checks_retention = self.retention_checked.elapsed() >= RETENTION_INTERVAL;
        if checks_retention {
            self.retention_checked = Instant::now();
            self.retention.poll();
        }
        let has_ended_files = !self.work.ended.is_empty();
        let mut is_any_pin_full = false;
        for index in 0..self.partitions.len() {
            let partition = &self.partitions[index];
            let is_pin_full = partition.clock_log.len() >= MAX_READINGS;
            is_any_pin_full |= is_pin_full;
            let Some(cut) = &partition.cut else { continue };
            if cut.scheduled_end.is_some_and(|end| now >= end)
                || self.output.target.is_reached_by(cut.largest_row_bytes)
                || self.output.nears_size_limit(cut.largest_row_bytes)
                || (is_pin_full && !has_ended_files)
                || (checks_retention && self.retention.threatens(cut, now, &self.resources))
            {
                self.cut_short(index);
            }
        }
        is_any_pin_full || !self.ended.is_empty()
    }

    /// Makes room by storing the cuts that have ended, or else the one that is the largest by `size`.
    fn end_round(&mut self, reason: &str, size: impl Fn(&Cut) -> u64) -> Room {
        if self.work.ended.is_empty() {
            let sizes = self
                .partitions
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((size(it.cut.as_ref()?), index)));
            let Some((_, index)) = sizes.max() else { return Room::Free };
            if self.last_warning.is_none_or(|warned| warned.elapsed() >= WARNING_INTERVAL) {
                tracing::warn!(
                    "ending the largest cut early, so its files are smaller than configured: {reason}"
                );
                self.last_warning = Some(Instant::now());
            }
            self.cut_short(index);
        }
        Room::Full
    }

    /// Frees the memory of the rows that wait. A replay cannot end early, so it passes the spill's limit.
    fn spill(&mut self, is_replay: bool) -> Room {
        let Workspace { store, ended, .. } = &mut self.work;
        let is_over_limit =
            |store: &RowStore| !is_replay && store.peak_disk_bytes() > self.resources.share.spill_bytes();
        let unfinished = self.partitions.iter_mut().flat_map(Partition::rows_mut);
        let mut all: Vec<_> = unfinished.chain(ended.rows_mut()).collect();
        let mut outcome = Ok(());
        if store.is_worth_compacting(is_over_limit(store)) {
            outcome = store.compact(&mut all);
        }
        if is_over_limit(store) {
            return self.end_round("the spill is full; raise `culvert.spill.bytes`", |cut| cut.row_bytes);
        }
        let Err(cause) = outcome.and_then(|()| store.spill(&mut all)) else {
            self.resources.outages.clear(DISK);
            return Room::Free;
        };
        match room_without_disk(&cause, is_replay, store.waiting_bytes(), self.output.budget, &self.resources)
        {
            Room::Full => self.end_round("the spill cannot be written", |cut| cut.row_bytes),
            room => room,
        }
    }

    /// Forgets the round that is stored.
    fn release(&mut self) {
        self.work.ended = EndedFiles::default();
        for partition in &mut self.partitions {
            partition.release();
        }
        self.work.store.drop_spill_if_unused();
        if matches!(self.clock, Clock::Replay { .. }) {
            self.clock = Clock::live(Timestamp::UNIX_EPOCH, &self.work.rotation.names);
        }
    }
}

impl ReplayableSink for RotatingTask {
    fn series(&self) -> u32 {
        self.work.config.series()
    }

    fn begin(&mut self, start: CutStart) {
        self.output.begin(self.resources.share.memory_bytes(), start.owns_names);
        if start.is_replay {
            self.clock = Clock::Replay { pinned: start.time };
        }
    }

    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error> {
        if matches!(record.value.value, Value::Null) {
            match self.work.rotation.nulls {
                Nulls::Fail(message) => return Err(Error::config(message)),
                Nulls::Ignore { is_dead_letter } => {
                    return Ok(Placement { is_dead_letter, ..Placement::default() });
                }
                Nulls::Write => {}
            }
        }
        if source.index >= self.partitions.len() {
            self.partitions.resize_with(source.index + 1, Partition::default);
        }
        self.partitions[source.index].put(source, record, self.clock, &mut self.work)
    }

    fn note_mismatch(&mut self, source: &InputPartition) {
        self.output.note_mismatch(source);
    }

    fn publish(&mut self, lease_end: Instant, timeout: Duration) -> Poll<Result<Publication, Error>> {
        let Workspace { rotation, store, ended, .. } = &mut self.work;
        if let Some(name) = &ended.shared_name {
            return Poll::Ready(Ok(Publication::Refused(format!(
                "two topics both get the name {name}, so their objects would replace each other. {}, or route them to \
                 different names",
                rotation.names.advice_on_collision(),
            ))));
        }
        let deadline = Instant::now() + timeout;
        let outcome =
            self.output.publish(lease_end, deadline, |output| ended.publish_some(rotation, store, output));
        if outcome == Poll::Ready(Ok(Publication::Done)) {
            self.release();
        }
        outcome
    }

    fn as_rotating(&mut self) -> Option<&mut dyn RotatingSink> {
        Some(self)
    }
}

impl RotatingSink for RotatingTask {
    fn end_cut(&mut self, index: usize) {
        if let Some(partition) = self.partitions.get_mut(index) {
            partition.cut_short(&mut self.work);
        }
    }

    fn take_ended(&mut self) -> Vec<usize> {
        mem::take(&mut self.ended)
    }

    fn readings(&self, index: usize) -> Vec<ClockReading> {
        self.partitions.get(index).map_or(Vec::new(), Partition::readings)
    }

    fn unfinished(&self) -> Unfinished {
        let cuts = || self.partitions.iter().filter_map(|partition| partition.cut.as_ref());
        Unfinished {
            records: cuts().map(|cut| u64::from(cut.records)).sum(),
            since: cuts().map(|cut| cut.opened).min(),
        }
    }
}

impl SinkTask for RotatingTask {
    fn reads_headers(&self) -> bool {
        self.work.config.reads_headers()
    }

    fn value_packing(&self) -> Option<Packing> {
        let Workspace { config, rotation, .. } = &self.work;
        let looks_inside = rotation.compatibility != Compatibility::None || rotation.names.reads_fields();
        config.main().format.value_packing().filter(|_| !looks_inside)
    }

    fn make_room(&mut self, now: Timestamp, timeout: Duration) -> Result<Room, Error> {
        let (budget, is_replay) = (self.output.budget, matches!(self.clock, Clock::Replay { .. }));
        let is_over_budget = self.work.store.waiting_bytes() > budget.waiting_bytes;
        if !is_replay {
            self.clock = Clock::live(now, &self.work.rotation.names);
            if self.end_due_cuts(now.as_millisecond()) || (is_over_budget && !self.work.ended.is_empty()) {
                return Ok(Room::Full);
            }
            if self.work.index_bytes() > budget.shared_bytes {
                return Ok(self.end_round("too many files are open; raise `culvert.memory.bytes`", |cut| {
                    cut.files.len() as u64
                }));
            }
        }
        let room = if is_over_budget { self.spill(is_replay) } else { Room::Free };
        if room == Room::Busy {
            std::thread::sleep(timeout);
        }
        Ok(room)
    }

    fn footprint(&self) -> Footprint {
        let store = &self.work.store;
        Footprint {
            buffered_bytes: store.waiting_bytes()
                + self.work.index_bytes()
                + self.output.uploads.held_bytes(),
            spilled_bytes: store.spilled_bytes(),
        }
    }

    fn discard(&mut self) {
        self.partitions.clear();
        self.ended.clear();
        self.work.store = RowStore::new(self.resources.spill_dir.clone());
        self.work.unfinished_index_bytes = 0;
        self.release();
        self.output.uploads.abandon();
        self.resources.outages.clear(DISK);
    }
}
