//! What a task's object writers share. It outlasts a cut.

use std::io;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Instant;

use culvert_compression::LevelChooser;
use culvert_error::Error;
use culvert_plugin::{InputPartition, Publication, Resources};
use culvert_storage::{NewObject, Uploads};

use super::budget::Budget;
use super::claim::{Claim, Claimant, Extent, Identity};
use super::target::TargetSize;
use super::writer::ObjectWriter;
use crate::config::ObjectSinkConfig;
use crate::format::Layout;

pub(super) struct Output {
    pub uploads: Uploads,
    claimant: Arc<Claimant>,
    /// See [`CutStart::owns_names`](culvert_plugin::CutStart::owns_names).
    owns_names: bool,
    pub levels: LevelChooser,
    /// The parts that an object's rows may fill, which leaves a margin below the store's limit.
    max_parts: u64,
    pub budget: Budget,
    pub target: TargetSize,
}

/// An object that is about to be written.
pub(super) struct Outline<'a> {
    pub name: &'a str,
    pub identity: Identity,
    pub layout: &'a dyn Layout,
    /// Where its claim learns how much it holds.
    pub extent: Arc<OnceLock<Extent>>,
    pub tags: Vec<(String, String)>,
}

impl Output {
    pub fn new(config: &Arc<ObjectSinkConfig>, resources: &Resources) -> Result<Self, Error> {
        let budget = Budget::new(config, resources.share.memory_bytes());
        let uploads =
            config.destination.uploads(&resources.runtime, &resources.outages, budget.upload_bytes)?;
        let claimant = Claimant {
            sink: config.clone(),
            downloads: uploads.downloads(),
            spill_dir: resources.spill_dir.clone(),
            reading: Default::default(),
            topic_setting: resources.topic_setting.clone(),
            policies: Default::default(),
            mismatched: Default::default(),
            warning: std::sync::Once::new(),
        };
        Ok(Self {
            uploads,
            claimant: Arc::new(claimant),
            owns_names: false,
            levels: LevelChooser::new(config.compression),
            // Compression may make an object a little larger than its rows.
            max_parts: config.destination.location.limits().max_parts / 5 * 4,
            budget,
            target: TargetSize::new(config.target_bytes),
        })
    }

    /// Starts a cut, which keeps the memory that it begins with.
    pub fn begin(&mut self, memory_bytes: usize, owns_names: bool) {
        self.budget = Budget::new(&self.claimant.sink, memory_bytes);
        self.uploads.budget_bytes = self.budget.upload_bytes;
        self.owns_names = owns_names;
        self.claimant.mismatched().clear();
        self.target.begin();
    }

    /// See [`ReplayableSink::note_mismatch`](culvert_plugin::ReplayableSink::note_mismatch).
    pub fn note_mismatch(&mut self, source: &InputPartition) {
        self.claimant.mismatched().insert((source.topic.clone(), source.number));
    }

    /// Whether so many bytes of rows may come near the most that one object can have.
    pub fn nears_size_limit(&self, row_bytes: u64) -> bool {
        row_bytes > self.max_parts * self.budget.part_bytes as u64
    }

    /// The writer of an object that starts with `rows`.
    pub fn writer(&mut self, outline: Outline<'_>, rows: &[u8]) -> Result<ObjectWriter, Error> {
        let Outline { name, identity, layout, extent, tags } = outline;
        let compression = self.levels.choose(rows).map_err(|cause| cannot_encode(name, cause))?;
        let claim = Claim {
            claimant: self.claimant.clone(),
            name: name.to_owned(),
            identity,
            owns_name: self.owns_names,
            extent,
        };
        let object = NewObject { name: name.to_owned(), guard: Some(Box::new(claim)), tags };
        ObjectWriter::new(object, layout, compression, self.budget.part_bytes)
            .map_err(|cause| cannot_encode(name, cause))
    }

    /// Gives rows to the writer of the object `name`.
    pub fn write(&mut self, writer: &mut ObjectWriter, name: &str, rows: &[u8]) -> Result<(), Error> {
        self.levels.count(rows.len());
        writer.write(rows, &mut self.uploads).map_err(|cause| cannot_encode(name, cause))
    }

    /// Works on publishing until `deadline`. `publish_some` does a little of the encoding, and says whether any was left.
    pub fn publish(
        &mut self,
        lease_end: Instant,
        deadline: Instant,
        mut publish_some: impl FnMut(&mut Self) -> Result<bool, Error>,
    ) -> Poll<Result<Publication, Error>> {
        self.uploads.extend_lease(lease_end);
        loop {
            let has_room = self.uploads.wait_for_room(deadline)?;
            if let Some(refusal) = self.take_refusal() {
                return Poll::Ready(Ok(refusal));
            }
            if !has_room {
                return Poll::Pending;
            }
            if !publish_some(self)? {
                break;
            }
            if Instant::now() >= deadline {
                return Poll::Pending;
            }
        }
        if self.uploads.finish(deadline)? {
            return Poll::Ready(Ok(Publication::Done));
        }
        self.take_refusal().map_or(Poll::Pending, |refusal| Poll::Ready(Ok(refusal)))
    }

    fn take_refusal(&mut self) -> Option<Publication> {
        let cause = self.uploads.take_refusal()?;
        self.uploads.abandon();
        Some(Publication::Refused(cause))
    }
}

/// An encoder writes to memory, and takes only rows that its format has accepted.
pub(super) fn cannot_encode(name: &str, cause: io::Error) -> Error {
    Error::internal(format!("cannot encode the object {name}: {cause}")).with_source(cause)
}
