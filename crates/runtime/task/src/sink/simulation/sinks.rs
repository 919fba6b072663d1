//! Models of a bucket and of a table, with a sink for each.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    CutStart, Footprint, InputPartition, Link, Outages, Placement, Precedence, Publication, Rejection,
    ReplayableSink, Room, SinkTask, StoredOffset, StoredOffsets, TransactionalSink,
};
use culvert_record::{Record, Value};
use jiff::Timestamp;

use super::cluster::{Cluster, LogId, RecordId};
use super::consumer::record_id;

const RECORDS_IN_AN_OBJECT: usize = 3;
const DESTINATION: &str = "the destination";

/// The partition, the minute and the first offset: all that a careless replay would change.
pub type ObjectName = (LogId, i64, i64);

#[derive(Clone)]
pub struct Object {
    pub link: Link,
    pub records: Vec<RecordId>,
}

/// Where all the workers write. A run uses either the objects or the rows.
pub struct Destination {
    pub objects: BTreeMap<ObjectName, Object>,
    pub rows: Vec<RecordId>,
    /// The offsets that are kept with the rows.
    offsets: BTreeMap<(String, i32), Vec<StoredOffset>>,
    pub back_at: Duration,
    /// The instant at which the cluster's time is zero.
    pub epoch: Instant,
}

impl Destination {
    pub fn new() -> Self {
        Self {
            objects: Default::default(),
            rows: Default::default(),
            offsets: Default::default(),
            back_at: Duration::ZERO,
            epoch: Instant::now(),
        }
    }
}

/// The records that a table refuses.
pub fn is_refused((_, offset): RecordId) -> bool {
    offset % 17 == 5
}

/// A sink's way to the [`Destination`].
#[derive(Clone)]
pub struct Connection {
    pub cluster: Rc<RefCell<Cluster>>,
    pub destination: Rc<RefCell<Destination>>,
    pub outages: Outages,
}

impl Connection {
    /// Pending during an outage. Now and then, the cut is lost.
    fn request(&self) -> Poll<Result<(), Error>> {
        let mut cluster = self.cluster.borrow_mut();
        if cluster.now < self.destination.borrow().back_at {
            self.outages.report(DESTINATION, "it is away");
            return Poll::Pending;
        }
        self.outages.clear(DESTINATION);
        let is_lost = cluster.rng.f32() < cluster.failure_rate / 4.0;
        Poll::Ready(if is_lost { Err(Error::retry("the connection is lost")) } else { Ok(()) })
    }

    fn make_room(&self, is_early_end_allowed: bool) -> Room {
        match self.cluster.borrow_mut().rng.u8(..20) {
            0 => Room::Busy,
            1 if is_early_end_allowed => Room::Full,
            _ => Room::Free,
        }
    }
}

pub fn id_of(record: &Record<'_>) -> RecordId {
    let Value::Bytes(value) = record.value.value else { panic!("the converter gives bytes") };
    record_id(value)
}

pub struct BucketSink {
    connection: Connection,
    start: Option<CutStart>,
    pub objects: Vec<(ObjectName, Object)>,
}

impl BucketSink {
    pub fn new(connection: Connection) -> Self {
        Self { connection, start: None, objects: Vec::new() }
    }
}

impl SinkTask for BucketSink {
    fn reads_headers(&self) -> bool {
        false
    }

    fn make_room(&mut self, _: Timestamp, _: Duration) -> Result<Room, Error> {
        Ok(self.connection.make_room(self.start.is_some_and(|start| !start.is_replay)))
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    fn discard(&mut self) {
        self.start = None;
        self.objects.clear();
        self.connection.outages.clear(DESTINATION);
    }
}

impl ReplayableSink for BucketSink {
    fn series(&self) -> u32 {
        1
    }

    fn begin(&mut self, start: CutStart) {
        assert!(self.start.replace(start).is_none(), "a cut is open");
    }

    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error> {
        let (log, minute) =
            ((source.topic_id.unwrap(), source.number), self.start.unwrap().time.as_second() / 60);
        let latest = self.objects.iter().rposition(|((of, ..), _)| *of == log);
        let latest = latest.filter(|&index| self.objects[index].1.records.len() < RECORDS_IN_AN_OBJECT);
        if latest.is_none() {
            self.objects.push((
                (log, minute, record.offset),
                Object { link: source.link.clone(), records: Vec::new() },
            ));
        }
        let index = latest.unwrap_or(self.objects.len() - 1);
        let ((_, _, first), object) = &mut self.objects[index];
        object.records.push(id_of(record));
        Ok(Placement {
            name_hash: (minute << 32 | *first).cast_unsigned(),
            starts_object: latest.is_none(),
            ..Placement::default()
        })
    }

    /// One object at a time, in any order, so that a fault can fall between any two.
    fn publish(&mut self, lease_end: Instant, _: Duration) -> Poll<Result<Publication, Error>> {
        if self.objects.is_empty() {
            self.start = None;
            return Poll::Ready(Ok(Publication::Done));
        }
        std::task::ready!(self.connection.request())?;
        let (mut cluster, mut destination) =
            (self.connection.cluster.borrow_mut(), self.connection.destination.borrow_mut());
        if destination.epoch + cluster.now < lease_end {
            let (name, mut object) = self.objects.swap_remove(cluster.rng.usize(..self.objects.len()));
            // No task can know of a topic that was both created and deleted between two of its looks.
            object
                .records
                .retain(|(log, _)| *log == name.0 || cluster.topics.values().any(|id| *id == log.0));
            destination.objects.insert(name, object);
        }
        Poll::Pending
    }
}

pub struct TableSink {
    connection: Connection,
    /// The partitions of the last `resume`, each with its offsets as this sink has last seen them.
    offsets: Vec<((String, i32), Vec<StoredOffset>)>,
    cut: Option<Vec<RecordId>>,
    ends: Vec<(usize, StoredOffset)>,
    precedence: Precedence,
}

impl TableSink {
    /// Each sink of a run has either precedence, as when the config is changed back and forth.
    pub fn new(connection: Connection) -> Self {
        let precedence =
            if connection.cluster.borrow_mut().rng.bool() { Precedence::Epoch } else { Precedence::Sink };
        Self { connection, offsets: Vec::new(), cut: None, ends: Vec::new(), precedence }
    }
}

impl SinkTask for TableSink {
    fn reads_headers(&self) -> bool {
        false
    }

    fn make_room(&mut self, _: Timestamp, _: Duration) -> Result<Room, Error> {
        Ok(self.connection.make_room(self.cut.is_some()))
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    fn discard(&mut self) {
        self.cut = None;
        self.connection.outages.clear(DESTINATION);
    }
}

impl TransactionalSink for TableSink {
    fn resume(&mut self, partitions: &[(&str, i32)], _: Duration) -> Poll<Result<StoredOffsets, Error>> {
        std::task::ready!(self.connection.request())?;
        let stored = &self.connection.destination.borrow().offsets;
        let keys = partitions.iter().map(|&(topic, number)| (topic.to_owned(), number));
        self.offsets = keys.map(|key| (key.clone(), stored.get(&key).cloned().unwrap_or_default())).collect();
        let partitions = self.offsets.iter().map(|(_, offsets)| offsets.clone()).collect();
        Poll::Ready(Ok(StoredOffsets { precedence: self.precedence, partitions, caveat: None }))
    }

    fn begin(&mut self) {
        assert!(self.cut.replace(Vec::new()).is_none(), "a cut is open");
    }

    fn put(&mut self, record: &Record<'_>) -> Result<(), Error> {
        self.cut.as_mut().unwrap().push(id_of(record));
        Ok(())
    }

    fn prepare(
        &mut self,
        ends: &[(usize, StoredOffset)],
        _: Duration,
    ) -> Poll<Result<Vec<Rejection>, Error>> {
        std::task::ready!(self.connection.request())?;
        self.ends = ends.to_vec();
        let refused = self.cut.iter().flatten().enumerate().filter(|(_, id)| is_refused(**id));
        Poll::Ready(Ok(refused
            .map(|(index, _)| Rejection { index, cause: Error::record("it is refused") })
            .collect()))
    }

    /// A transaction whose offsets someone else has moved is refused. One that commits may still be reported as lost.
    fn commit(&mut self, _: Duration) -> Poll<Result<(), Error>> {
        let reply = std::task::ready!(self.connection.request());
        let mut destination = self.connection.destination.borrow_mut();
        for (index, end) in &self.ends {
            let (key, seen) = &self.offsets[*index];
            let of_epoch =
                |offsets: &[StoredOffset]| offsets.iter().find(|offset| offset.epoch == end.epoch).copied();
            if destination.offsets.get(key).and_then(|offsets| of_epoch(offsets)) != of_epoch(seen) {
                return Poll::Ready(Err(Error::retry("another task has moved the offsets")));
            }
        }
        for &(index, end) in &self.ends {
            let (key, seen) = &mut self.offsets[index];
            for offsets in [destination.offsets.entry(key.clone()).or_default(), seen] {
                offsets.retain(|offset| offset.epoch != end.epoch);
                offsets.push(end);
            }
        }
        destination.rows.extend(self.cut.take().unwrap().into_iter().filter(|id| !is_refused(*id)));
        Poll::Ready(reply)
    }
}
