use crate::config::ObjectSinkConfig;

const MIN_WAITING_BYTES: usize = 1 << 20;

/// How a task divides its memory.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub total_bytes: usize,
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
        let writer_bytes = sink.format.encoder_bytes() + sink.compression.memory_bytes();
        2 * sink.destination.part_bytes + writer_bytes + MIN_WAITING_BYTES
    }

    /// `total_bytes` is at least [`Budget::min_bytes`].
    pub fn new(total_bytes: usize, part_bytes: usize, has_many_names: bool) -> Self {
        let upload_bytes = (total_bytes / 4).max(part_bytes);
        let waiting_bytes = (total_bytes / 8).max(MIN_WAITING_BYTES);
        let shared_bytes = total_bytes - upload_bytes - waiting_bytes;
        let writer_bytes = if has_many_names { shared_bytes / 4 } else { shared_bytes / 8 * 7 };
        // A request is admitted while the others are within their share, so one part is kept free.
        Self {
            total_bytes,
            upload_bytes: upload_bytes - part_bytes,
            waiting_bytes,
            shared_bytes,
            writer_bytes,
        }
    }
}
