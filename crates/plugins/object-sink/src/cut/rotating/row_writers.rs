//! From one record to its row in each of a file's objects.

use culvert_error::Error;
use culvert_record::{Arena, Record};

use super::Compatibility;
use super::file::{File, Object};
use super::row_store::StoredRows;
use crate::archive::RowDigests;
use crate::format::{ObjectKind, Rows};

pub(super) struct RowWriters {
    /// Parallel to the config's kinds of object.
    writers: Vec<RowWriter>,
    /// For a projected value.
    arena: Arena,
}

struct RowWriter {
    rows: Box<dyn Rows>,
    digests: RowDigests,
    /// The last record's row.
    row: Vec<u8>,
}

impl RowWriters {
    pub fn new(kinds: &[ObjectKind]) -> Self {
        let writer = |kind: &ObjectKind| RowWriter {
            rows: kind.format.rows(),
            digests: RowDigests::new(kind),
            row: Vec::new(),
        };
        Self { writers: kinds.iter().map(writer).collect(), arena: Arena::default() }
    }

    /// The last record's row for an object of this kind.
    #[inline]
    pub fn row(&self, kind: usize) -> &[u8] {
        &self.writers[kind].row
    }

    /// Whether a reader would take that row for several.
    #[inline]
    pub fn is_ambiguous(&self, kind: usize) -> bool {
        let RowWriter { rows, row, .. } = &self.writers[kind];
        rows.is_ambiguous(row)
    }

    /// Makes the record's rows for `file`, and says whether they fit there.
    #[inline]
    pub fn write_for(
        &mut self,
        file: &File,
        record: &Record<'_>,
        compatibility: Compatibility,
    ) -> Result<bool, Error> {
        let mut record = *record;
        if !file.is_of_tombstones && record.value.schema != file.schema.as_ref() {
            self.arena.reset();
            match compatibility.fit(record.value, file.schema.as_ref(), &self.arena) {
                Some(projected) => record.value = projected,
                None => return Ok(false),
            }
        }
        for object in &file.objects {
            let RowWriter { rows, row, .. } = &mut self.writers[object.kind];
            row.clear();
            if rows.write(&record, row)?.fingerprint() != object.layout.fingerprint() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes the rows of a file's first record, and returns that file's objects, still empty.
    pub fn write_first(
        &mut self,
        kinds: &[ObjectKind],
        record: &Record<'_>,
        is_tombstone: bool,
    ) -> Result<Vec<Object>, Error> {
        let mut objects = Vec::with_capacity(kinds.len());
        for (kind, RowWriter { rows, digests, row }) in
            self.writers.iter_mut().enumerate().skip(is_tombstone.into())
        {
            row.clear();
            let layout = rows.write(record, row)?.clone();
            let first_row = digests.of_first_row(&kinds[kind], record);
            objects.push(Object { kind, layout, first_row, rows: StoredRows::default() });
        }
        Ok(objects)
    }
}
