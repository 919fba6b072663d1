//! Whole rounds, from records to the files of a local store.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_plugin::{
    CutStart, InputPartition, MAX_READINGS, Outages, Publication, ReplayableSink, Resources, Room,
    RotatingSink, Share, SinkTask,
};
use culvert_record::Record;
use fastrand::Rng;
use jiff::Timestamp;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::RotatingTask;
use crate::config::Cuts;
use crate::dialects::confluent::tests::configured;
use crate::testing::{record, source};

const TIMEOUT: Duration = Duration::from_millis(10);
const BY_SECOND: [(&str, &str); 6] = [
    ("partitioner.class", "TimeBasedPartitioner"),
    ("partition.duration.ms", "1000"),
    ("path.format", "mmss"),
    ("locale", "en"),
    ("timezone", "UTC"),
    ("flush.size", "1000000"),
];

struct Rig {
    task: RotatingTask,
    folder: TempDir,
    /// The wall clock, in milliseconds.
    now: i64,
}

impl Rig {
    fn new(entries: &[(&str, &str)], spill_bytes: u64) -> Self {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        let folder = TempDir::new().unwrap();
        let url = format!("file://{}", folder.path().display());
        let plain = [("store.url", &*url), ("format.class", "ByteArrayFormat"), ("topics.dir", "")];
        let config = Arc::new(configured(&[&plain, entries].concat()).0.unwrap());
        let Cuts::Rotated(rotation) = &config.cuts else { unreachable!("the dialect rotates") };
        let resources = Resources {
            runtime: RUNTIME.handle().clone(),
            share: Share::of(0, spill_bytes),
            spill_dir: std::env::temp_dir(),
            outages: Outages::default(),
            topic_setting: Arc::new(|_, _| Some("-1".to_owned())),
            input_topics: Arc::new(|| Ok(Vec::new())),
        };
        let mut rig = Self {
            task: RotatingTask::new(config.clone(), rotation.clone(), resources).unwrap(),
            folder,
            now: 0,
        };
        rig.begin(false);
        rig
    }

    fn begin(&mut self, is_replay: bool) {
        self.task.begin(CutStart { time: Timestamp::UNIX_EPOCH, is_replay, owns_names: is_replay });
    }

    fn make_room(&mut self) -> Room {
        let room = self.task.make_room(Timestamp::from_millisecond(self.now).unwrap(), TIMEOUT).unwrap();
        self.task.take_ended();
        room
    }

    fn put(&mut self, partition: usize, offset: i64, value: &[u8]) {
        let source = InputPartition { index: partition, number: partition as i32, ..source("t") };
        self.task.put(&source, &Record { partition: source.number, ..record(offset, "", value) }).unwrap();
    }

    fn publish(&mut self) -> Publication {
        let lease_end = Instant::now() + Duration::from_secs(3600);
        loop {
            if let Poll::Ready(outcome) = self.task.publish(lease_end, TIMEOUT) {
                self.begin(false);
                return outcome.unwrap();
            }
        }
    }

    /// The contents by their names, which it then removes.
    fn take_objects(&self) -> BTreeMap<String, String> {
        fn collect(folder: &Path, prefix: &str, objects: &mut BTreeMap<String, String>) {
            for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
                let name = format!("{prefix}{}", entry.file_name().display());
                if entry.path().is_dir() {
                    collect(&entry.path(), &format!("{name}/"), objects);
                } else {
                    objects.insert(name, fs::read_to_string(entry.path()).unwrap());
                    fs::remove_file(entry.path()).unwrap();
                }
            }
        }
        let mut objects = BTreeMap::new();
        collect(&self.folder.path().join("bucket/t"), "", &mut objects);
        objects
    }
}

#[test]
fn a_replay_at_another_time_writes_the_same_objects() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let mut choose = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let rules = [
            ("flush.size", choose(&["1", "3", "20", "1000"])),
            ("rotate.interval.ms", choose(&["-1", "300", "2500"])),
            ("rotate.schedule.interval.ms", choose(&["-1", "700", "5000"])),
            ("rotate.file.on.partition.change", choose(&["true", "false"])),
            ("partitioner.max.open.files", choose(&["-1", "2"])),
        ];
        let entries = [&BY_SECOND[..], &rules].concat();
        let (mut live, mut stored) = (Rig::new(&entries, u64::MAX), 0);
        for offset in 0..60 {
            // The clock is also set back now and then.
            live.now = (live.now + random.i64(-300..700)).max(0);
            if live.make_room() == Room::Full && random.bool() || random.u8(..8) == 0 {
                let (readings, end) = (live.task.readings(0), offset - live.task.unfinished().records as i64);
                assert_eq!(live.publish(), Publication::Done);
                let mut replay = Rig::new(&entries, u64::MAX);
                replay.now = 1 << 40;
                replay.make_room();
                replay.begin(true);
                for offset in std::mem::replace(&mut stored, end)..end {
                    let source = InputPartition { readings: readings.clone(), ..source("t") };
                    replay.task.put(&source, &record(offset, "", offset.to_string().as_bytes())).unwrap();
                    assert_eq!(replay.make_room(), Room::Free);
                }
                replay.task.end_cut(0);
                replay.publish();
                assert_eq!(replay.take_objects(), live.take_objects(), "seed {seed}, {rules:?}");
            }
            live.put(0, offset, offset.to_string().as_bytes());
        }
    }
}

#[test]
fn a_cut_ends_before_its_pin_would_overflow() {
    let mut rig = Rig::new(&BY_SECOND, u64::MAX);
    let mut offset = 0;
    while rig.make_room() == Room::Free {
        rig.put(0, offset, b"x");
        offset += 1;
        rig.now += 1000;
    }
    assert_eq!((offset as usize, rig.task.readings(0).len()), (MAX_READINGS, MAX_READINGS));
}

/// Partition 0 is busy, and the others get a record now and then.
#[test]
fn the_spill_stays_within_its_limit_and_changes_no_object() {
    for (spill_bytes, may_end_early) in [(40 << 20, false), (4 << 20, true)] {
        let (mut rig, mut random) = (Rig::new(&[("flush.size", "150")], spill_bytes), Rng::with_seed(1));
        let (mut sent, mut most_spilled) = (vec![Vec::new(); 5], 0);
        for _ in 0..3000 {
            let partition = random.usize(..40).saturating_sub(35);
            let value = format!("{},", sent[partition].len()).repeat(random.usize(..12_000));
            rig.put(partition, sent[partition].len() as i64, value.as_bytes());
            sent[partition].push(value + "\n");
            while rig.make_room() == Room::Full {
                assert_eq!(rig.publish(), Publication::Done);
            }
            most_spilled = most_spilled.max(rig.task.footprint().spilled_bytes);
        }
        assert!((1..=spill_bytes).contains(&most_spilled), "{most_spilled}");
        (0..sent.len()).for_each(|partition| rig.task.end_cut(partition));
        rig.publish();
        assert_eq!(rig.task.footprint(), Default::default());
        let objects = rig.take_objects();
        assert_eq!(objects.len() > sent.iter().map(|values| values.len().div_ceil(150)).sum(), may_end_early);
        for (partition, values) in sent.iter().enumerate() {
            let own = objects.iter().filter(|(name, _)| name.starts_with(&format!("partition={partition}/")));
            assert!(own.map(|(_, content)| &**content).collect::<String>() == values.concat(), "{partition}");
        }
    }
}

#[test]
fn an_object_without_bytes_is_stored() {
    let mut rig = Rig::new(&[("format.bytearray.separator", "")], u64::MAX);
    rig.put(0, 7, b"");
    rig.publish();
    assert_eq!(rig.take_objects(), [("partition=0/t+0+0000000007.bin".to_owned(), String::new())].into());
}

#[test]
fn topics_that_are_routed_to_one_name_are_refused_before_either_is_stored() {
    let mut rig = Rig::new(&[], u64::MAX);
    rig.put(0, 0, b"a");
    rig.task.put(&InputPartition { index: 1, ..source("other") }, &record(0, "", b"b")).unwrap();
    assert!(matches!(rig.publish(), Publication::Refused(cause) if cause.contains("culvert.name.topic.id")));
    assert_eq!(rig.take_objects().len(), 0);
}
