use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One task's part of its worker's memory and spill space. It shrinks and grows as other tasks come and go.
#[derive(Clone)]
pub struct Share {
    memory_bytes: usize,
    spill_bytes: u64,
    tasks: Arc<AtomicUsize>,
}

impl Share {
    /// The whole, until it is divided.
    pub fn of(memory_bytes: usize, spill_bytes: u64) -> Self {
        Self { memory_bytes, spill_bytes, tasks: Arc::new(AtomicUsize::new(1)) }
    }

    /// Changes this share and all its clones.
    pub fn divide_among(&self, tasks: usize) {
        self.tasks.store(tasks.max(1), Ordering::Relaxed);
    }

    /// For all of a sink's buffers and encoders.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes / self.tasks.load(Ordering::Relaxed)
    }

    /// For what does not fit in memory.
    pub fn spill_bytes(&self) -> u64 {
        self.spill_bytes / self.tasks.load(Ordering::Relaxed) as u64
    }
}
