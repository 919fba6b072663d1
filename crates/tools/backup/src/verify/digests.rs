//! The rows of some objects, at sixteen bytes each in a scratch file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::Context;
use culvert_error::Error;
use culvert_object_sink::archive::{Archive, ArchiveBucket, Arrangement, Field, Notation, Object, Reader};
use culvert_plugin::Resources;
use culvert_record::{Arena, TopicId};
use foldhash::HashMap;

use crate::{no_room, scratch_file};

/// Few, since there may be a cursor for each of very many objects.
const ROWS_IN_HAND: u64 = 16;

type Bytes = [[u8; 8]; 2];

#[derive(Clone, Copy)]
pub struct Row {
    /// 0, unless [`have_offsets`].
    pub offset: i64,
    pub digest: u64,
}

pub struct Digests(File);

/// What was read of one object.
pub struct ObjectRows<'o> {
    pub object: &'o Object,
    /// Their numbers in the file.
    pub rows: Range<u64>,
    pub first_offset: i64,
    /// Whether its name holds an offset.
    pub has_start: bool,
    /// The next greater start in its lane.
    pub next_start: Option<i64>,
    /// Why the rest could not be read.
    pub fault: Option<String>,
}

/// A place among an object's rows.
#[derive(Clone)]
pub struct Cursor<'d> {
    file: &'d File,
    unfetched: Range<u64>,
    /// Last first.
    in_hand: Vec<Row>,
}

/// A raw value's line break makes a line that has no offset.
pub fn have_offsets(archive: Archive<'_>) -> bool {
    archive.holds(Field::Offset) && !has_raw_csv_values(archive)
}

fn has_raw_csv_values(archive: Archive<'_>) -> bool {
    archive.notation(Field::Value) == Notation::Csv { raw_value: true }
}

impl Digests {
    pub fn of<'o>(
        archive: Archive<'_>,
        bucket: &ArchiveBucket<'_>,
        objects: &'o [Object],
        resources: &Resources,
    ) -> anyhow::Result<(Self, Vec<ObjectRows<'o>>)> {
        let mut out = BufWriter::with_capacity(256 << 10, scratch_file(resources)?);
        let (mut stored, mut written, mut arena) = (Vec::with_capacity(objects.len()), 0, Arena::default());
        let has_start = archive.arrangement() != Arrangement::Latest;
        let is_ambiguous = has_raw_csv_values(archive);
        for (object, mut reader) in objects.iter().zip(bucket.readers(objects)) {
            let mut object_rows = ObjectRows {
                object,
                rows: written..written,
                first_offset: 0,
                has_start,
                next_start: None,
                fault: None,
            };
            object_rows.fault = loop {
                let reader = reader.as_mut().map_err(|it| it.clone());
                match reader.and_then(|it| read(archive, is_ambiguous, it, &mut arena)) {
                    Ok(Some(Row { offset, digest })) => {
                        let bytes: Bytes = [offset.to_ne_bytes(), digest.to_ne_bytes()];
                        out.write_all(bytes.as_flattened()).with_context(|| no_room(resources))?;
                        object_rows.first_offset =
                            if object_rows.rows.is_empty() { offset } else { object_rows.first_offset };
                        object_rows.rows.end += 1;
                    }
                    Ok(None) => break None,
                    Err(Error::Record(cause)) => break Some(cause.to_string()),
                    Err(error) => return Err(error.at(object.name()).into()),
                }
            };
            written = object_rows.rows.end;
            stored.push(object_rows);
        }
        link_successors(&mut stored);
        Ok((Self(out.into_inner().with_context(|| no_room(resources))?), stored))
    }

    pub fn cursor(&self, object_rows: &ObjectRows<'_>) -> Cursor<'_> {
        Cursor { file: &self.0, unfetched: object_rows.rows.clone(), in_hand: Vec::new() }
    }
}

fn link_successors(stored: &mut [ObjectRows<'_>]) {
    let mut later = HashMap::<_, Vec<&Object>>::default();
    for object_rows in stored.iter_mut().rev() {
        let object = object_rows.object;
        let in_lane = later.entry((&object.topic, object.lane)).or_default();
        let follows = |other: &&&Object| {
            other.start > object.start && !TopicId::differ(other.topic_id(), object.topic_id())
        };
        object_rows.next_start = in_lane.iter().rev().find(follows).map(|other| other.start);
        in_lane.push(object);
    }
}

#[inline]
fn read(
    archive: Archive<'_>,
    is_ambiguous: bool,
    reader: &mut Reader,
    arena: &mut Arena,
) -> Result<Option<Row>, Error> {
    arena.reset();
    let Some(row) = reader.read(arena)? else { return Ok(None) };
    // Parsing also shows that the row could be restored.
    let offset = if is_ambiguous { None } else { archive.parse(row, arena)?.offset };
    Ok(Some(Row { offset: offset.unwrap_or(0), digest: archive.digest(row, arena)? }))
}

impl Cursor<'_> {
    pub fn rows_left(&self) -> u64 {
        self.unfetched.end - self.unfetched.start + self.in_hand.len() as u64
    }

    #[inline]
    pub fn peek(&mut self) -> io::Result<Option<Row>> {
        if self.in_hand.is_empty() && !self.unfetched.is_empty() {
            let (mut all, count) =
                ([Bytes::default(); ROWS_IN_HAND as usize], self.rows_left().min(ROWS_IN_HAND));
            let (rows, position) =
                (&mut all[..count as usize], self.unfetched.start * size_of::<Bytes>() as u64);
            self.file.read_exact_at(rows.as_flattened_mut().as_flattened_mut(), position)?;
            self.unfetched.start += count;
            let row = |&[offset, digest]: &Bytes| Row {
                offset: i64::from_ne_bytes(offset),
                digest: u64::from_ne_bytes(digest),
            };
            self.in_hand.extend(rows.iter().rev().map(row));
        }
        Ok(self.in_hand.last().copied())
    }

    #[inline]
    pub fn take(&mut self) -> io::Result<Option<Row>> {
        self.peek().map(|_| self.in_hand.pop())
    }
}
