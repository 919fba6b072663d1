//! A model of a sink whose cuts stay open. Its directories go by the wall clock, and so do some of its cuts' ends.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    ClockReading, CutStart, Footprint, InputPartition, Placement, Publication, ReplayableSink, Room,
    RotatingSink, SinkTask, Unfinished,
};
use culvert_record::Record;
use jiff::Timestamp;

use super::sinks::{BucketSink, Connection, Object, ObjectName, id_of};

const RECORDS_IN_A_CUT: usize = 5;
const DIRECTORY_SECONDS: i64 = 3;
/// How long a cut stays open at the most.
const SCHEDULE_SECONDS: i64 = 20;

pub struct RotatingBucketSink {
    /// Holds and publishes the objects of the cuts that have ended.
    ended: BucketSink,
    partitions: BTreeMap<usize, PartitionState>,
    ended_by_schedule: Vec<usize>,
    now: Timestamp,
    is_replay: bool,
}

#[derive(Default)]
struct PartitionState {
    unfinished: Vec<(ObjectName, Object)>,
    opened: Timestamp,
    /// One for each record since the last commit.
    readings: Vec<ClockReading>,
    is_cut_short: bool,
}

impl RotatingBucketSink {
    pub fn new(connection: Connection) -> Self {
        Self {
            ended: BucketSink::new(connection),
            partitions: BTreeMap::new(),
            ended_by_schedule: Vec::new(),
            now: Timestamp::UNIX_EPOCH,
            is_replay: false,
        }
    }
}

impl PartitionState {
    fn is_ended(&self, reading: &ClockReading) -> bool {
        self.unfinished.first().is_none_or(|((.., first), _)| reading.offset < *first)
    }
}

impl SinkTask for RotatingBucketSink {
    fn reads_headers(&self) -> bool {
        false
    }

    fn make_room(&mut self, now: Timestamp, timeout: Duration) -> Result<Room, Error> {
        self.now = now;
        let is_due = |state: &PartitionState| {
            !state.unfinished.is_empty() && now.as_second() >= state.opened.as_second() + SCHEDULE_SECONDS
        };
        let due = self.partitions.iter().filter(|(_, state)| is_due(state) && !self.is_replay);
        for index in Vec::from_iter(due.map(|(index, _)| *index)) {
            self.end_cut(index);
            self.ended_by_schedule.push(index);
        }
        Ok(match self.ended.make_room(now, timeout)? {
            Room::Full if self.ended.objects.is_empty() => Room::Free,
            room => room,
        })
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    fn discard(&mut self) {
        self.ended.discard();
        self.partitions.clear();
        self.ended_by_schedule.clear();
        self.is_replay = false;
    }
}

impl ReplayableSink for RotatingBucketSink {
    fn series(&self) -> u32 {
        1
    }

    fn begin(&mut self, start: CutStart) {
        self.is_replay = start.is_replay;
        self.ended.begin(start);
    }

    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error> {
        let state = self.partitions.entry(source.index).or_default();
        let live = ClockReading {
            offset: record.offset,
            time: self.now,
            starts_cut: std::mem::take(&mut state.is_cut_short),
        };
        let pinned = source.readings.iter().find(|reading| reading.offset == record.offset);
        let reading =
            if self.is_replay { *pinned.expect("the pin has a reading for each record") } else { live };
        state.readings.push(reading);
        if reading.starts_cut {
            self.ended.objects.append(&mut state.unfinished);
        }
        let starts_cut = state.unfinished.is_empty();
        if starts_cut {
            state.opened = self.now;
        }
        let directory = reading.time.as_second() / DIRECTORY_SECONDS;
        let starts_object = state.unfinished.last().is_none_or(|((_, last, _), _)| *last != directory);
        if starts_object {
            let name = ((source.topic_id.unwrap(), source.number), directory, record.offset);
            state.unfinished.push((name, Object { link: source.link.clone(), records: Vec::new() }));
        }
        let ((.., first), object) = state.unfinished.last_mut().unwrap();
        object.records.push(id_of(record));
        let name_hash = (directory << 32 | *first).cast_unsigned();
        let ends_cut = state.unfinished.iter().map(|(_, object)| object.records.len()).sum::<usize>()
            == RECORDS_IN_A_CUT;
        if ends_cut {
            self.ended.objects.append(&mut state.unfinished);
        }
        Ok(Placement { name_hash, starts_object, starts_cut, ends_cut, is_dead_letter: false })
    }

    fn publish(&mut self, lease_end: Instant, timeout: Duration) -> Poll<Result<Publication, Error>> {
        let publication = std::task::ready!(self.ended.publish(lease_end, timeout))?;
        for state in self.partitions.values_mut() {
            let ended = state.readings.partition_point(|reading| state.is_ended(reading));
            state.readings.drain(..ended);
        }
        self.is_replay = false;
        Poll::Ready(Ok(publication))
    }

    fn as_rotating(&mut self) -> Option<&mut dyn RotatingSink> {
        Some(self)
    }
}

impl RotatingSink for RotatingBucketSink {
    fn end_cut(&mut self, index: usize) {
        let state = self.partitions.get_mut(&index).expect("it has an unfinished cut");
        self.ended.objects.append(&mut state.unfinished);
        state.is_cut_short = true;
    }

    fn take_ended(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.ended_by_schedule)
    }

    fn readings(&self, index: usize) -> Vec<ClockReading> {
        let state = &self.partitions[&index];
        state.readings.iter().filter(|reading| state.is_ended(reading)).copied().collect()
    }

    fn unfinished(&self) -> Unfinished {
        Unfinished::default()
    }
}
