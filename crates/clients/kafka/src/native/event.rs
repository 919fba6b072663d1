use std::ptr::NonNull;

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::check;

/// The reply to a request, which owns all that is read from it.
pub(super) struct Event(pub(super) NonNull<rd::rd_kafka_event_t>);

impl Event {
    pub fn as_ptr(&self) -> *mut rd::rd_kafka_event_t {
        self.0.as_ptr()
    }

    pub fn status(&self) -> Result<(), Code> {
        // SAFETY: the event is alive.
        check(unsafe { rd::rd_kafka_event_error(self.as_ptr()) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we own the event.
        unsafe { rd::rd_kafka_event_destroy(self.as_ptr()) }
    }
}
