//! A partition's unfinished cut, and its files.

use std::sync::Arc;
use std::time::Instant;

use culvert_record::Schema;
use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap};

use super::row_store::StoredRows;
use crate::cut::claim::Extent;
use crate::format::Layout;
use crate::origin::Origin;

/// What the index takes for each file, besides its texts and its objects.
const FILE_BYTES: usize = size_of::<(FileId, File)>() + 128;

pub(super) struct Cut {
    /// In the order in which they were opened.
    pub files: IndexMap<FileId, File, RandomState>,
    /// The file of the last record.
    pub last_file: usize,
    pub records: u32,
    /// The time of its first record that has one, under a partitioner that goes by time.
    pub base_time: Option<i64>,
    /// When the schedule ends it, in milliseconds.
    pub scheduled_end: Option<i64>,
    pub opened: Instant,
    /// The wall clock at that time, in milliseconds.
    pub opened_millis: i64,
    /// What its rows take before they are encoded.
    pub row_bytes: u64,
    /// The same, for its largest object.
    pub largest_row_bytes: u64,
}

/// The topic, after any router, and the directory.
#[derive(Hash, PartialEq, Eq)]
pub(super) struct FileId(pub Box<str>, pub Box<str>);

#[derive(Hash)]
struct BorrowedFileId<'a>(&'a str, &'a str);

/// The records of a cut that share a directory. They become an object with their values, and its siblings.
pub(super) struct File {
    /// The objects' name, without an extension.
    pub stem: Box<str>,
    /// Of its first object's name.
    pub name_hash: u64,
    /// The schema of its first value.
    pub schema: Option<Schema>,
    pub is_of_tombstones: bool,
    /// The origin of its first object. The others have the same, without the link.
    pub origin: Origin,
    pub extent: Extent,
    pub objects: Vec<Object>,
}

pub(super) struct Object {
    /// An index among the config's kinds of object.
    pub kind: usize,
    pub layout: Arc<dyn Layout>,
    /// See [`Identity::first_row`](crate::cut::claim::Identity::first_row).
    pub first_row: Option<u64>,
    pub rows: StoredRows,
}

impl Cut {
    /// `now` is in milliseconds.
    pub fn new(now: i64, scheduled_end: Option<i64>) -> Self {
        Self {
            files: IndexMap::default(),
            last_file: 0,
            records: 0,
            base_time: None,
            scheduled_end,
            opened: Instant::now(),
            opened_millis: now,
            row_bytes: 0,
            largest_row_bytes: 0,
        }
    }

    /// The origin of the cut's first record.
    pub fn first_origin(&self) -> &Origin {
        &self.files[0].origin
    }

    /// The position of a directory's file.
    #[inline]
    pub fn find(&self, topic: &str, directory: &str) -> Option<usize> {
        let id = BorrowedFileId(topic, directory);
        // Records come in runs.
        if self.files.get_index(self.last_file).is_some_and(|(last, _)| id.equivalent(last)) {
            return Some(self.last_file);
        }
        self.files.get_index_of(&id)
    }

    /// Whether the last record was no tombstone, and went to another directory.
    pub fn leaves_directory_for(&self, directory: &str) -> bool {
        let last = self.files.get_index(self.last_file);
        last.is_some_and(|(FileId(_, last), file)| !file.is_of_tombstones && **last != *directory)
    }
}

impl File {
    /// The memory that it takes besides its rows. The name also stands for the texts of its id.
    pub fn index_bytes(&self) -> usize {
        FILE_BYTES + 2 * self.stem.len() + size_of_val(&*self.objects)
    }
}

impl Equivalent<FileId> for BorrowedFileId<'_> {
    #[inline]
    fn equivalent(&self, other: &FileId) -> bool {
        *self.1 == *other.1 && *self.0 == *other.0
    }
}
