//! Small aids for a producer that writes offsets or state.

use std::task::Poll;
use std::time::Instant;

use culvert_error::Error;
use culvert_kafka::{BROKER, Outgoing};

/// A record's key and value. A value of `None` is a tombstone.
pub type RawEntry = (Vec<u8>, Option<Vec<u8>>);

/// The record that writes an entry to `topic`.
pub fn outgoing<'a>(topic: &'a str, (key, value): &'a RawEntry) -> Outgoing<'a> {
    Outgoing { topic, key: Some(key), value: value.as_deref(), ..Outgoing::default() }
}

/// Repeats a call while it is pending, and fails with [`timed_out`] after `deadline`.
pub fn poll_until(deadline: Instant, mut call: impl FnMut() -> Poll<Result<(), Error>>) -> Result<(), Error> {
    loop {
        match call() {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending if Instant::now() >= deadline => return Err(timed_out()),
            Poll::Pending => {}
        }
    }
}

/// The error for a request that has outlasted its deadline.
pub fn timed_out() -> Error {
    Error::outage(BROKER, "the broker has not answered in time")
}
