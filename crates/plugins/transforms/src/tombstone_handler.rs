//! `TombstoneHandler`, which Aiven and Confluent each have under words of their own.

use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record, Value};

#[derive(Clone)]
pub(crate) enum TombstoneHandler {
    Drop,
    /// It logs the first tombstone, and then each that doubles the count.
    Warn {
        dropped: u64,
    },
    Fail,
}

impl Transform for TombstoneHandler {
    fn apply<'a>(&mut self, record: &mut Record<'a>, _: &'a Arena) -> Result<Verdict, Error> {
        if record.value.value != Value::Null {
            return Ok(Verdict::Keep);
        }
        match self {
            Self::Drop => {}
            Self::Warn { dropped } => {
                *dropped += 1;
                if dropped.is_power_of_two() {
                    tracing::warn!("dropped a tombstone of {}, which makes {dropped}", record.topic);
                }
            }
            Self::Fail => return Err(Error::record("the record is a tombstone, and `behavior` is fail")),
        }
        Ok(Verdict::Drop)
    }
}
