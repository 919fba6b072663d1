//! A task whose partitions share their cuts. It gathers one at a time within its memory budget.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    CutStart, Footprint, InputPartition, Link, Placement, Publication, ReplayableSink, Resources, Room,
    SinkTask,
};
use culvert_record::{Packing, Record};
use foldhash::HashMap;
use jiff::Timestamp;

use super::budget::Budget;
use super::claim::{Identity, is_older_value};
use super::objects::Objects;
use super::output::Output;
use super::spill::{DISK, Spill, room_without_disk};
use crate::archive::RowDigests;
use crate::config::ObjectSinkConfig;
use crate::format::Rows;
use crate::naming::{Namer, Names, Naming};
use crate::origin::{Origin, OriginSource};

pub(crate) struct ObjectSinkTask {
    config: Arc<ObjectSinkConfig>,
    naming: Arc<Naming>,
    rows: Box<dyn Rows>,
    digests: RowDigests,
    resources: Resources,
    output: Output,
    row: Vec<u8>,
    cut: Option<Cut>,
}

struct Cut {
    is_replay: bool,
    time: Timestamp,
    /// By topic and partition.
    sources: HashMap<String, HashMap<i32, Arc<OriginSource>>>,
    namer: Namer,
    objects: Objects,
    row_bytes: u64,
}

impl ObjectSinkTask {
    pub fn new(
        config: Arc<ObjectSinkConfig>,
        naming: Arc<Naming>,
        resources: Resources,
    ) -> Result<Self, Error> {
        let output = Output::new(&config, &resources)?;
        let (rows, digests) = (config.main().format.rows(), RowDigests::new(config.main()));
        Ok(Self { config, naming, rows, digests, resources, output, row: Vec::new(), cut: None })
    }
}

impl ReplayableSink for ObjectSinkTask {
    fn series(&self) -> u32 {
        self.config.series()
    }

    fn begin(&mut self, start: CutStart) {
        self.output.begin(self.resources.share.memory_bytes(), start.owns_names);
        self.rows.begin();
        self.cut = Some(Cut {
            is_replay: start.is_replay,
            time: start.time,
            sources: HashMap::default(),
            namer: Namer::new(self.naming.clone(), start.time),
            objects: Objects::new(Spill::new(self.resources.spill_dir.clone()), self.naming.keeps_latest()),
            row_bytes: 0,
        });
    }

    /// Encoding is left to `make_room`, so that its failure cannot be taken for the record's.
    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error> {
        let cut = self.cut.as_mut().expect("a cut is open");
        let keeps_latest = self.naming.keeps_latest();
        self.row.clear();
        let layout = self.rows.write(record, &mut self.row)?;
        let place = cut.namer.place(source, record, layout.fingerprint())?;
        let is_new = cut.objects.identity(place.object).is_none();
        // An object without bytes is not written, and one that a key names is replaced: neither can be linked to.
        let starts_object = is_new && !keeps_latest && !self.config.may_leave_no_object(&self.row);
        let placement = Placement { name_hash: place.name_hash, starts_object, ..Placement::default() };
        cut.row_bytes += self.row.len() as u64;
        if is_new || keeps_latest {
            let link = if starts_object { source.link.clone() } else { Link::default() };
            let source = cut.origin_source(&self.config.connector, source);
            let origin = Origin {
                source,
                offset: record.offset,
                timestamp: record.timestamp,
                link,
                is_ambiguous: false,
            };
            let first_row = if self.naming.is_named_by_key() {
                let stored = cut.objects.identity(place.object).map(|identity| &identity.origin);
                if stored.is_some_and(|stored| is_older_value(&origin, stored, cut.time.as_millisecond())) {
                    return Ok(placement);
                }
                None
            } else {
                self.digests.of_first_row(self.config.main(), record)
            };
            let identity =
                Identity { origin, start_offset: cut.namer.start_offset(place.object), kind: 0, first_row };
            cut.objects.start(place.object, identity, layout);
        }
        if keeps_latest {
            cut.objects.set(place.object, record.offset, &self.row);
        } else {
            cut.objects.append(place.object, record.offset, &self.row);
        }
        Ok(placement)
    }

    fn note_mismatch(&mut self, source: &InputPartition) {
        self.output.note_mismatch(source);
    }

    fn publish(&mut self, lease_end: Instant, timeout: Duration) -> Poll<Result<Publication, Error>> {
        self.output.publish(lease_end, Instant::now() + timeout, |output| {
            let Some(cut) = &mut self.cut else { return Ok(false) };
            let has_more = cut.objects.publish_some(&cut.namer, output)?;
            if !has_more {
                self.cut = None;
            }
            Ok(has_more)
        })
    }
}

impl SinkTask for ObjectSinkTask {
    fn reads_headers(&self) -> bool {
        self.config.reads_headers()
    }

    fn value_packing(&self) -> Option<Packing> {
        self.config.main().format.value_packing().filter(|_| !self.naming.reads_value())
    }

    fn make_room(&mut self, now: Timestamp, timeout: Duration) -> Result<Room, Error> {
        let Some(cut) = &mut self.cut else { return Ok(Room::Free) };
        if !self.output.uploads.wait_for_room(Instant::now() + timeout)? {
            return Ok(Room::Busy);
        }
        cut.objects.encode(&cut.namer, &mut self.output)?;
        if !cut.is_replay && cut.is_due(now, &*self.rows, &self.output) {
            return Ok(Room::Full);
        }
        if cut.objects.waiting_bytes() <= self.output.budget.waiting_bytes {
            return Ok(Room::Free);
        }
        cut.objects.flush(&cut.namer, &mut self.output)?;
        let room = cut.spill(&self.resources, self.output.budget);
        if room == Room::Busy {
            std::thread::sleep(timeout);
        }
        Ok(room)
    }

    fn footprint(&self) -> Footprint {
        let objects = self.cut.as_ref().map(|cut| &cut.objects);
        let gathered_bytes = objects.map_or(0, |objects| objects.waiting_bytes() + objects.fixed_bytes());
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
    /// What the origins of a partition's objects share.
    fn origin_source(&mut self, connector: &str, source: &InputPartition) -> Arc<OriginSource> {
        if let Some(known) =
            self.sources.get(&source.topic).and_then(|partitions| partitions.get(&source.number))
        {
            return known.clone();
        }
        let new = Arc::new(OriginSource::new(connector, source));
        self.sources.entry(source.topic.clone()).or_default().insert(source.number, new.clone());
        new
    }

    fn is_due(&self, now: Timestamp, rows: &dyn Rows, output: &Output) -> bool {
        let fixed_bytes = self.namer.memory_bytes() + self.objects.fixed_bytes() + rows.memory_bytes();
        self.namer.is_outdated(now)
            || output.target.is_reached_by(self.objects.largest_row_bytes())
            || fixed_bytes > output.budget.shared_bytes
            || output.nears_size_limit(self.row_bytes)
    }

    /// A replay cannot end early, so it passes the spill's limit.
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
        room_without_disk(&cause, self.is_replay, waiting_bytes, budget, resources)
    }
}
