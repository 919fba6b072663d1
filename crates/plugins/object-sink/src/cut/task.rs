//! A task, which gathers one cut at a time within its memory budget.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    CutStart, Footprint, InputPartition, Link, Placement, Publication, ReplayableSink, Resources, Room,
    SinkTask,
};
use culvert_record::Record;
use foldhash::HashMap;
use jiff::Timestamp;

use super::budget::Budget;
use super::claim::{Claimant, Identity, is_older_value};
use super::objects::{Objects, Output};
use super::spill::Spill;
use super::target::TargetSize;
use crate::archive::RowDigests;
use crate::config::ObjectSinkConfig;
use crate::format::Rows;
use crate::naming::Namer;
use crate::origin::{Origin, OriginSource};
use culvert_compression::LevelChooser;

const DISK: &str = "room to spill";

pub(crate) struct ObjectSinkTask {
    config: Arc<ObjectSinkConfig>,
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
    pub fn new(config: Arc<ObjectSinkConfig>, resources: Resources) -> Result<Self, Error> {
        let part_bytes = config.destination.part_bytes;
        let budget = Budget::new(Budget::min_bytes(&config), part_bytes, config.naming.has_many_names());
        let uploads =
            config.destination.uploads(&resources.runtime, &resources.outages, budget.upload_bytes)?;
        let claimant = Claimant {
            sink: config.clone(),
            downloads: uploads.downloads(),
            spill_dir: resources.spill_dir.clone(),
            reading: Default::default(),
            is_compacted: resources.is_compacted.clone(),
            policies: Default::default(),
            warning: std::sync::Once::new(),
        };
        let output = Output {
            uploads,
            claimant: Arc::new(claimant),
            owns_names: false,
            levels: LevelChooser::new(config.compression),
            part_bytes,
            // Compression may make an object a little larger than its rows.
            max_parts: config.destination.location.limits().max_parts / 5 * 4,
            budget,
            keeps_latest: config.naming.keeps_latest(),
            target: TargetSize::new(config.target_bytes),
        };
        let (rows, digests) = (config.format.rows(), RowDigests::new(&config));
        Ok(Self { config, rows, digests, resources, output, row: Vec::new(), cut: None })
    }
}

impl ReplayableSink for ObjectSinkTask {
    fn series(&self) -> u32 {
        self.config.series()
    }

    fn begin(&mut self, start: CutStart) {
        let memory_bytes = self.resources.share.memory_bytes().max(Budget::min_bytes(&self.config));
        self.output.budget =
            Budget::new(memory_bytes, self.output.part_bytes, self.config.naming.has_many_names());
        self.output.uploads.budget_bytes = self.output.budget.upload_bytes;
        self.output.owns_names = start.owns_names;
        self.output.target.begin();
        self.rows.begin();
        self.cut = Some(Cut {
            is_replay: start.is_replay,
            time: start.time,
            sources: HashMap::default(),
            namer: Namer::new(self.config.naming.clone(), start.time),
            objects: Objects::new(Spill::new(self.resources.spill_dir.clone())),
            row_bytes: 0,
        });
    }

    /// Encoding is left to `make_room`, so that its failure cannot be taken for the record's.
    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error> {
        let cut = self.cut.as_mut().expect("a cut is open");
        self.row.clear();
        let layout = self.rows.write(record, &mut self.row)?;
        let place = cut.namer.place(source, record, layout.fingerprint())?;
        let is_new = cut.objects.identity(place.object).is_none();
        // An object without bytes is not written, and one that a key names is replaced: neither can be linked to.
        let starts_object =
            is_new && !self.output.keeps_latest && !self.config.may_leave_no_object(&self.row);
        let placement = Placement { name_hash: place.name_hash, starts_object };
        cut.row_bytes += self.row.len() as u64;
        if is_new || self.output.keeps_latest {
            let link = if starts_object { source.link.clone() } else { Link::default() };
            let source = cut.origin_source(&self.config.connector, source);
            let origin = Origin { source, offset: record.offset, timestamp: record.timestamp, link };
            let first_row = if self.config.naming.is_named_by_key() {
                let stored = cut.objects.identity(place.object).map(|identity| &identity.origin);
                if stored.is_some_and(|stored| is_older_value(&origin, stored, cut.time.as_millisecond())) {
                    return Ok(placement);
                }
                None
            } else {
                self.digests.of_first_row(&self.config, record)
            };
            let identity = Identity { origin, start_offset: cut.namer.start_offset(place.object), first_row };
            cut.objects.start(place.object, identity, layout);
        }
        if self.output.keeps_latest {
            cut.objects.set(place.object, record.offset, &self.row);
        } else {
            cut.objects.append(place.object, record.offset, &self.row);
        }
        Ok(placement)
    }

    fn publish(&mut self, lease_end: Instant, timeout: Duration) -> Poll<Result<Publication, Error>> {
        self.output.uploads.extend_lease(lease_end);
        let deadline = Instant::now() + timeout;
        while let Some(cut) = &mut self.cut {
            let has_room = self.output.uploads.wait_for_room(deadline)?;
            if let Some(cause) = self.output.uploads.take_refusal() {
                return Poll::Ready(Ok(Publication::Refused(cause)));
            }
            if !has_room {
                return Poll::Pending;
            }
            if !cut.objects.publish_some(&cut.namer, &mut self.output)? {
                self.cut = None;
            } else if Instant::now() >= deadline {
                return Poll::Pending;
            }
        }
        if self.output.uploads.finish(deadline)? {
            return Poll::Ready(Ok(Publication::Done));
        }
        self.output
            .uploads
            .take_refusal()
            .map_or(Poll::Pending, |cause| Poll::Ready(Ok(Publication::Refused(cause))))
    }
}

impl SinkTask for ObjectSinkTask {
    fn reads_headers(&self) -> bool {
        self.config.reads_headers()
    }

    fn takes_packed_values(&self) -> bool {
        self.config.format.takes_packed_values() && !self.config.naming.reads_value()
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
            || self.row_bytes > output.max_parts * output.part_bytes as u64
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
