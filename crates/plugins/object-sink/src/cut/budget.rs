//! How a task divides its memory.

use culvert_storage::s3::MIN_PART_BYTES;

use crate::config::{Cuts, ObjectSinkConfig};

const MIN_WAITING_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub total_bytes: usize,
    /// The size of an upload's parts.
    pub part_bytes: usize,
    /// For requests under way.
    pub upload_bytes: usize,
    /// For rows that wait. Beyond it they are spilled.
    pub waiting_bytes: usize,
    /// For the index of names and the live writers together.
    pub shared_bytes: usize,
    /// The part of `shared_bytes` that writers may take, since the index cannot claim it back.
    pub writer_bytes: usize,
}

impl Budget {
    /// One part on its way, one being filled, and some rows.
    pub fn min_bytes(sink: &ObjectSinkConfig) -> usize {
        2 * part_bytes(sink, 0) + sink.writer_bytes() + MIN_WAITING_BYTES
    }

    /// A `share` below [`Budget::min_bytes`] counts as that.
    pub fn new(sink: &ObjectSinkConfig, share: usize) -> Self {
        let total_bytes = share.max(Self::min_bytes(sink));
        let part_bytes = part_bytes(sink, total_bytes);
        let upload_bytes = (total_bytes / 4).max(part_bytes);
        let rest = total_bytes - upload_bytes;
        let (waiting_bytes, shared_bytes, writer_bytes) = match &sink.cuts {
            Cuts::Shared(_) => {
                let waiting_bytes = (total_bytes / 8).max(MIN_WAITING_BYTES);
                let shared_bytes = rest - waiting_bytes;
                let has_many_names = sink.names().has_many_names();
                (
                    waiting_bytes,
                    shared_bytes,
                    if has_many_names { shared_bytes / 4 } else { shared_bytes / 8 * 7 },
                )
            }
            // Objects are written one at a time, once their cuts have ended.
            Cuts::Rotated(_) => {
                let half = (rest.saturating_sub(part_bytes + sink.writer_bytes()) / 2).max(MIN_WAITING_BYTES);
                (half, half, 0)
            }
        };
        // A request is admitted while the others are within their share, so one part is kept free.
        let upload_bytes = upload_bytes - part_bytes;
        Self { total_bytes, part_bytes, upload_bytes, waiting_bytes, shared_bytes, writer_bytes }
    }
}

/// Configs for Confluent's sinks often ask for 25 MiB or more, most of a task's memory, so that is only an upper bound.
fn part_bytes(sink: &ObjectSinkConfig, total_bytes: usize) -> usize {
    match &sink.cuts {
        Cuts::Shared(_) => sink.destination.part_bytes,
        Cuts::Rotated(_) => sink.destination.part_bytes.min((total_bytes / 8).max(MIN_PART_BYTES)),
    }
}
