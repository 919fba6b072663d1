//! The files of the cuts that have ended, which become objects one at a time.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use culvert_error::Error;
use foldhash::HashSet;

use super::Rotation;
use super::file::File;
use super::row_store::{Draining, RowStore, StoredRows};
use crate::cut::claim::Identity;
use crate::cut::output::{Outline, Output, cannot_encode};
use crate::cut::spill::cannot_read_spill;
use crate::cut::writer::ObjectWriter;
use crate::origin::Origin;

#[derive(Default)]
pub(super) struct EndedFiles {
    /// A file loses its objects as they are written, last first.
    files: VecDeque<File>,
    name_hashes: HashSet<u64>,
    /// The name that two of the files share, if any do. A router can bring that about.
    pub shared_name: Option<String>,
    /// What the files take besides their rows.
    pub index_bytes: usize,
    writing: Option<Writing>,
}

struct Writing {
    name: String,
    writer: ObjectWriter,
    rest: Draining,
    row_bytes: u64,
}

impl EndedFiles {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn push(&mut self, file: File) {
        if !self.name_hashes.insert(file.name_hash) {
            self.shared_name = Some(file.stem.to_string());
        }
        self.index_bytes += file.index_bytes();
        self.files.push_back(file);
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut StoredRows> {
        self.files.iter_mut().flat_map(|file| &mut file.objects).map(|object| &mut object.rows)
    }

    /// Does a little of the work of publishing, and says whether there was any left.
    pub fn publish_some(
        &mut self,
        rotation: &Rotation,
        store: &mut RowStore,
        output: &mut Output,
    ) -> Result<bool, Error> {
        let Some(mut writing) = self.writing.take() else {
            self.writing = self.start_object(rotation, store, output)?;
            return Ok(self.writing.is_some());
        };
        if let Some(rows) = store.next_chunk(&mut writing.rest).map_err(cannot_read_spill)? {
            output.write(&mut writing.writer, &writing.name, &rows)?;
            self.writing = Some(writing);
        } else {
            let Writing { name, writer, row_bytes, .. } = writing;
            let stored_bytes =
                writer.finish(true, &mut output.uploads).map_err(|cause| cannot_encode(&name, cause))?;
            output.target.note_complete(row_bytes, stored_bytes);
        }
        Ok(true)
    }

    /// Gives the next object a writer, and that its first rows.
    fn start_object(
        &mut self,
        rotation: &Rotation,
        store: &mut RowStore,
        output: &mut Output,
    ) -> Result<Option<Writing>, Error> {
        self.files.pop_front_if(|file| file.objects.is_empty());
        let Some(file) = self.files.front_mut() else { return Ok(None) };
        let object = file.objects.pop().expect("a file has an object");
        let name = format!("{}{}", file.stem, rotation.names.extensions[object.kind]);
        let is_first = file.objects.is_empty();
        let origin = if is_first {
            file.origin.clone()
        } else {
            Origin { link: Default::default(), ..file.origin.clone() }
        };
        let identity =
            Identity { start_offset: origin.offset, origin, kind: object.kind, first_row: object.first_row };
        let row_bytes = object.rows.bytes;
        let mut rest = store.drain(object.rows).map_err(cannot_read_spill)?;
        let rows = store.next_chunk(&mut rest).map_err(cannot_read_spill)?.unwrap_or_default();
        let outline = Outline {
            name: &name,
            identity,
            layout: &*object.layout,
            extent: Arc::new(OnceLock::from(file.extent)),
            tags: rotation
                .tags
                .as_ref()
                .filter(|_| object.kind == 0)
                .map_or(Vec::new(), |more| tags(file, more)),
        };
        let mut writer = output.writer(outline, &rows)?;
        output.write(&mut writer, &name, &rows)?;
        Ok(Some(Writing { name, writer, rest, row_bytes }))
    }
}

/// One of `more` takes the place of a tag of the same name.
fn tags(file: &File, more: &[(String, String)]) -> Vec<(String, String)> {
    let own = [
        ("startOffset", file.origin.offset.to_string()),
        ("endOffset", file.extent.last_offset.to_string()),
        ("recordCount", file.extent.rows.to_string()),
    ];
    let kept = own.into_iter().filter(|(name, _)| more.iter().all(|(other, _)| other != name));
    kept.map(|(name, value)| (name.to_owned(), value)).chain(more.iter().cloned()).collect()
}
