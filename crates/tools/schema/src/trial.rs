//! Whether the sink takes the sample, once it has the proposed schema.

use culvert_error::Error;
use culvert_job::progress::counted;
use culvert_object_sink::archive::{Archive, ExpectedRows};
use culvert_record::Value;
use culvert_worker::{Connector, SinkPlan};
use indexmap::IndexMap;

use crate::Sample;

/// How many different causes are kept.
const MAX_CAUSES: usize = 20;

/// What became of a sample in a sink's converters and transforms and, for a sink to a bucket, in its format.
#[derive(Default)]
pub struct Trial {
    /// How many records were tried.
    pub records: u64,
    /// How many of them are bad records.
    pub refused: u64,
    /// By their message.
    causes: IndexMap<String, Cause>,
}

struct Cause {
    first_record: String,
    records: u64,
}

impl Trial {
    /// Reads the sample as `sink`, which is the work of `connector`, would. Nothing is written.
    pub fn run(sample: &Sample, connector: &Connector, sink: &SinkPlan) -> anyhow::Result<Self> {
        let archive = Archive::of(&*sink.connector);
        let drops_tombstones = archive.is_some_and(Archive::drops_tombstones);
        let mut format = archive.map(|archive| ExpectedRows::new(archive, &[]));
        let mut inbound =
            connector.pipeline.inbound(format.as_ref().is_some_and(ExpectedRows::reads_headers));
        let mut trial = Self::default();
        sample.read(|partition, message| {
            trial.records += 1;
            let outcome = inbound.record(partition, message).and_then(|record| match (record, &mut format) {
                (Some(record), _) if drops_tombstones && record.value.value == Value::Null => Ok(()),
                (Some(record), Some(format)) => format.rows(&record, &mut Vec::new()).map(drop),
                _ => Ok(()),
            });
            let place = || format!("{partition}, offset {}", message.offset());
            match outcome {
                Ok(()) => {}
                Err(Error::Record(cause)) => trial.refuse(cause.to_string(), place()),
                Err(error) => return Err(error.at(place()).into()),
            }
            Ok(())
        })?;
        Ok(trial)
    }

    /// A line for each of the first causes of bad records.
    pub fn refusals(&self) -> Vec<String> {
        let line = |(message, Cause { first_record, records }): (&String, &Cause)| {
            format!("{}, such as {first_record}: {message}", counted(*records, "record"))
        };
        self.causes.iter().map(line).collect()
    }

    fn refuse(&mut self, message: String, record: String) {
        self.refused += 1;
        if self.causes.len() < MAX_CAUSES || self.causes.contains_key(&message) {
            self.causes.entry(message).or_insert(Cause { first_record: record, records: 0 }).records += 1;
        }
    }
}
