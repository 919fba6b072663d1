//! One partition's way from cut to cut.
//!
//! Where a cut ends must follow from its records and its [`ClockLog`] alone, since that is all that a replay has.

use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::{ClockReading, InputPartition, Placement};
use culvert_record::Record;
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Rotation;
use super::clock_log::ClockLog;
use super::encoding::EndedFiles;
use super::file::{Cut, File, FileId, Object};
use super::row_store::{RowStore, StoredRows};
use super::row_writers::RowWriters;
use crate::config::ObjectSinkConfig;
use crate::cut::claim::Extent;
use crate::naming::partitioned::{Directories, Directory, NameParts, PartitionedNames};
use crate::naming::{Arrangement, Names};
use crate::origin::{Origin, OriginSource};

/// What a task's partitions share.
pub(super) struct Workspace {
    pub config: Arc<ObjectSinkConfig>,
    pub rotation: Arc<Rotation>,
    pub directories: Directories,
    pub writers: RowWriters,
    pub store: RowStore,
    pub ended: EndedFiles,
    /// What the files of the unfinished cuts take besides their rows.
    pub unfinished_index_bytes: usize,
}

/// The wall clock, as a batch of records sees it.
#[derive(Clone, Copy)]
pub(super) enum Clock {
    Live {
        now: Timestamp,
        /// The start of the directory for `now`, if the wall clock chooses directories.
        floor: Option<i64>,
    },
    /// The pins' readings stand in for it, or else their time.
    Replay { pinned: Timestamp },
}

#[derive(Default)]
pub(super) struct Partition {
    pub cut: Option<Cut>,
    pub clock_log: ClockLog,
    /// What the origins of its objects share.
    source: Option<Arc<OriginSource>>,
}

/// Where a record goes.
enum Place {
    /// Into the cut's file at this position.
    File(usize),
    NewFile,
    NewCut,
    /// Into a new cut, for a reason that only the wall clock shows.
    NewCutByClock,
}

impl Workspace {
    /// What all the files take besides their rows.
    pub fn index_bytes(&self) -> usize {
        self.unfinished_index_bytes + self.ended.index_bytes
    }
}

impl Clock {
    pub fn live(now: Timestamp, names: &PartitionedNames) -> Self {
        let floor = names.wall_clock_partitioner().map(|partitioner| partitioner.floor(now.as_millisecond()));
        Self::Live { now, floor }
    }
}

impl Partition {
    /// Adds a record, or fails and changes nothing.
    #[inline]
    pub fn put(
        &mut self,
        source: &InputPartition,
        record: &Record<'_>,
        clock: Clock,
        work: &mut Workspace,
    ) -> Result<Placement, Error> {
        let Workspace { config, rotation, directories, writers, .. } = work;
        let (now, is_pinned_start) = match clock {
            Clock::Live { now, .. } => (now, false),
            Clock::Replay { pinned } => {
                let recalled = self.clock_log.recall(&source.readings, record.offset);
                (recalled.time.unwrap_or(pinned), recalled.starts_cut)
            }
        };
        let directory = directories.of(&rotation.names, record, now.as_millisecond())?;
        let mut place = match &self.cut {
            Some(cut) if !is_pinned_start => choose_place(cut, record.topic, directory, clock, rotation),
            _ => Place::NewCut,
        };
        if let (Place::File(position), Some(cut)) = (&place, &self.cut)
            && !writers.write_for(&cut.files[*position], record, rotation.compatibility)?
        {
            place = Place::NewCut;
        }
        let time = directory.time;
        let position = match place {
            Place::File(position) => position,
            Place::NewFile | Place::NewCut | Place::NewCutByClock => {
                let objects = writers.write_first(&config.kinds, record, directory.is_of_tombstones)?;
                let file = self.new_file(source, record, directory, objects, config, &rotation.names)?;
                let id = FileId(record.topic.into(), directory.text.into());
                self.open_file(id, file, &place, now, work)
            }
        };
        match clock {
            Clock::Live { now, floor } => self.clock_log.note(record.offset, now, floor),
            Clock::Replay { .. } => self.clock_log.pass(&source.readings, record.offset),
        }
        Ok(self.append(position, record.offset, time, work))
    }

    /// The file that `record` is the first of, still without rows.
    fn new_file(
        &mut self,
        source: &InputPartition,
        record: &Record<'_>,
        directory: Directory<'_>,
        objects: Vec<Object>,
        config: &ObjectSinkConfig,
        names: &PartitionedNames,
    ) -> Result<File, Error> {
        let Record { topic, partition, offset, timestamp, .. } = *record;
        let parts =
            NameParts { topic, topic_id: source.topic_id, directory: directory.text, partition, offset };
        let stem = names.checked_stem(parts)?;
        let shared =
            self.source.get_or_insert_with(|| Arc::new(OriginSource::new(&config.connector, source)));
        let extension = &names.extensions[objects[0].kind];
        Ok(File {
            name_hash: xxh3_64_with_seed(stem.as_bytes(), xxh3_64(extension.as_bytes())),
            stem: stem.into(),
            schema: record.value.schema.cloned(),
            is_of_tombstones: directory.is_of_tombstones,
            origin: Origin {
                source: shared.clone(),
                offset,
                timestamp,
                link: source.link.clone(),
                is_ambiguous: false,
            },
            extent: Extent::default(),
            objects,
        })
    }

    /// Returns the file's position in the cut, which `place` may ask to be a new one.
    fn open_file(
        &mut self,
        id: FileId,
        file: File,
        place: &Place,
        now: Timestamp,
        work: &mut Workspace,
    ) -> usize {
        match place {
            Place::File(_) | Place::NewFile => {}
            Place::NewCut => self.end_cut(work),
            Place::NewCutByClock => self.cut_short(work),
        }
        let now = now.as_millisecond();
        let cut = self.cut.get_or_insert_with(|| Cut::new(now, work.rotation.policy.scheduled_end(now)));
        work.unfinished_index_bytes += file.index_bytes();
        cut.files.insert_full(id, file).0
    }

    /// Gives the cut's file at `position` the rows that the writers hold.
    #[inline]
    fn append(&mut self, position: usize, offset: i64, time: Option<i64>, work: &mut Workspace) -> Placement {
        let cut = self.cut.as_mut().expect("the file is in it");
        let file = &mut cut.files[position];
        for object in &mut file.objects {
            let row = work.writers.row(object.kind);
            file.origin.is_ambiguous |= work.writers.is_ambiguous(object.kind);
            work.store.append(&mut object.rows, row);
            cut.row_bytes += row.len() as u64;
            cut.largest_row_bytes = cut.largest_row_bytes.max(object.rows.bytes);
        }
        file.extent = Extent { rows: file.extent.rows + 1, last_offset: offset };
        cut.last_file = position;
        cut.records += 1;
        cut.base_time = cut.base_time.or(time);
        let placement = Placement {
            name_hash: file.name_hash,
            starts_object: file.extent.rows == 1,
            starts_cut: cut.records == 1,
            ends_cut: cut.records >= work.rotation.policy.max_records,
            is_dead_letter: false,
        };
        if placement.ends_cut {
            self.end_cut(work);
        }
        placement
    }

    /// Ends the cut for a reason that its records do not show.
    pub fn cut_short(&mut self, work: &mut Workspace) {
        if self.cut.is_some() {
            self.end_cut(work);
            self.clock_log.cut_short();
        }
    }

    fn end_cut(&mut self, work: &mut Workspace) {
        for file in self.cut.take().into_iter().flat_map(|cut| cut.files.into_values()) {
            work.unfinished_index_bytes -= file.index_bytes();
            work.ended.push(file);
        }
    }

    fn unfinished_start(&self) -> Option<i64> {
        self.cut.as_ref().map(|cut| cut.first_origin().offset)
    }

    /// What a replay of the cuts that have ended needs.
    pub fn readings(&self) -> Vec<ClockReading> {
        self.clock_log.before(self.unfinished_start())
    }

    /// Forgets the cuts that have ended, which are stored.
    pub fn release(&mut self) {
        self.clock_log.release(self.unfinished_start());
    }

    /// The rows of the unfinished cut's objects.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut StoredRows> {
        let files = self.cut.iter_mut().flat_map(|cut| cut.files.values_mut());
        files.flat_map(|file| &mut file.objects).map(|object| &mut object.rows)
    }
}

/// Where a record goes, unless its rows turn out not to fit there.
#[inline]
fn choose_place(
    cut: &Cut,
    topic: &str,
    directory: Directory<'_>,
    clock: Clock,
    rotation: &Rotation,
) -> Place {
    let Rotation { policy, names, .. } = rotation;
    let is_by_wall_clock = names.wall_clock_partitioner().is_some();
    if policy.has_interval_passed(cut, directory.time) {
        match clock {
            _ if !is_by_wall_clock => return Place::NewCut,
            Clock::Live { .. } => return Place::NewCutByClock,
            // A reading gives a record's directory, and not its exact time.
            Clock::Replay { .. } => {}
        }
    }
    let position = cut.find(topic, directory.text);
    if policy.refuses_directory(cut, directory, position.is_none()) {
        return Place::NewCut;
    }
    match position {
        // The clock has come back to a directory. Readers rely on its files following each other.
        Some(position)
            if is_by_wall_clock
                && position != cut.last_file
                && cut.leaves_directory_for(directory.text)
                && names.arrangement() == Arrangement::Sequential =>
        {
            Place::NewCut
        }
        Some(position) => Place::File(position),
        None => Place::NewFile,
    }
}
