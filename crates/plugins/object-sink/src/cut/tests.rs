//! Whole cuts, from records to the files of a local store.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_plugin::{CutStart, Publication, ReplayableSink, Resources, Room, SinkTask};
use culvert_plugin::{Outages, Share};
use jiff::Timestamp;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::*;
use crate::config::Cuts;
use crate::dialects::aiven;
use crate::testing::{configured, record, source};

const TIMEOUT: Duration = Duration::from_millis(10);
const BY_KEY: &str = "{{key}}-{{topic}}-{{partition}}-{{start_offset}}";

struct Rig {
    task: ObjectSinkTask,
    folder: TempDir,
    offset: i64,
    _runtime: Runtime,
}

impl Rig {
    fn new(template: &str, memory_bytes: usize, spill_dir: &Path, replay: bool) -> Self {
        let (folder, runtime) = (TempDir::new().unwrap(), Runtime::new().unwrap());
        let entries = [
            ("aws.s3.endpoint", &*format!("file://{}", folder.path().display())),
            ("file.name.template", template),
            ("file.compression.type", "none"),
            ("format.output.fields.value.encoding", "none"),
        ];
        let resources = Resources {
            runtime: runtime.handle().clone(),
            share: Share::of(memory_bytes, u64::MAX),
            spill_dir: spill_dir.to_owned(),
            outages: Outages::default(),
            topic_setting: Arc::new(|_, _| None),
            input_topics: Arc::new(|| Ok(Vec::new())),
        };
        let config = Arc::new(configured(&entries, aiven::read).0.unwrap());
        let Cuts::Shared(naming) = &config.cuts else { unreachable!("the dialect has templates") };
        let mut task = ObjectSinkTask::new(config.clone(), naming.clone(), resources).unwrap();
        task.begin(CutStart { time: Timestamp::UNIX_EPOCH, is_replay: replay, owns_names: false });
        Self { task, folder, offset: 0, _runtime: runtime }
    }

    fn put(&mut self, key: &str, value: &[u8]) -> Room {
        self.task.put(&source("t"), &record(self.offset, key, value)).unwrap();
        self.offset += 1;
        self.task.make_room(Timestamp::UNIX_EPOCH, TIMEOUT).unwrap()
    }

    fn publish(&mut self) -> BTreeMap<String, Vec<u8>> {
        let lease_end = Instant::now() + Duration::from_secs(3600);
        let outcome = loop {
            if let Poll::Ready(outcome) = self.task.publish(lease_end, TIMEOUT) {
                break outcome;
            }
        };
        assert_eq!(outcome, Ok(Publication::Done));
        self.objects()
    }

    fn objects(&self) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(self.folder.path().join("bucket")).into_iter().flatten().map(Result::unwrap);
        files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
    }
}

#[test]
fn the_budget_changes_no_object() {
    for (seed, memory_bytes) in [(1, 0), (2, 48 << 20), (3, 400 << 20)] {
        let mut rig = Rig::new(BY_KEY, memory_bytes, &std::env::temp_dir(), false);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut expected = BTreeMap::<usize, (i64, Vec<Vec<u8>>)>::new();
        for offset in 0..1500 {
            let key = random.usize(..30).saturating_sub(10);
            let value = format!("{offset},").repeat(random.usize(1..8000)).into_bytes();
            assert_ne!(rig.put(&key.to_string(), &value), Room::Full);
            expected.entry(key).or_insert((offset, Vec::new())).1.push(value);
        }
        assert_eq!(rig.objects().len(), 0, "something was visible before it was published");
        let expected = expected
            .into_iter()
            .map(|(key, (first, rows))| (format!("{key}-t-0-{first}"), rows.join(&b'\n')));
        assert!(rig.publish() == expected.collect(), "seed {seed}");
    }
}

#[test]
fn an_empty_object_is_written_only_in_place_of_a_keys_value() {
    let mut latest = Rig::new("{{key}}", 0, &std::env::temp_dir(), false);
    latest.put("a", &vec![b'x'; 2 << 20]);
    latest.put("a", b"");
    assert_eq!(latest.publish(), [("a".to_owned(), Vec::new())].into());

    let mut appended = Rig::new(BY_KEY, 0, &std::env::temp_dir(), false);
    appended.put("a", b"");
    assert_eq!(appended.publish().len(), 0);
}

#[test]
fn without_a_disk_a_cut_ends_early_and_a_replay_waits() {
    for (replay, expected) in [(false, Room::Full), (true, Room::Busy)] {
        let mut rig = Rig::new(BY_KEY, 0, Path::new("/no/such/folder"), replay);
        let mut rooms = (0..200).map(|key| rig.put(&key.to_string(), &[b'x'; 100_000]));
        assert_eq!(rooms.find(|&room| room != Room::Free), Some(expected));
        assert_eq!(rig.publish().len() as i64, rig.offset);
    }
}

#[test]
fn a_discarded_cut_leaves_nothing_for_the_next() {
    let mut rig =
        Rig::new("{{topic}}-{{partition}}-{{start_offset}}", 48 << 20, &std::env::temp_dir(), false);
    rig.put("", &vec![b'x'; 6 << 20]);
    rig.task.discard();
    rig.task.begin(CutStart { time: Timestamp::UNIX_EPOCH, is_replay: false, owns_names: false });
    rig.put("", b"kept");
    assert_eq!(rig.publish(), [("t-0-1".to_owned(), b"kept".to_vec())].into());
}
