//! The object sink as the worker sees it.

use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::{ProbeReport, Resources, SinkConnector, SinkKind};
use culvert_record::Record;
use jiff::Timestamp;

use crate::config::{Cuts, ObjectSinkConfig};
use crate::cut::{Budget, ObjectSinkTask, RotatingTask};
use crate::naming::partitioned::Directories;

impl SinkConnector for ObjectSinkConfig {
    fn sample(&self, topic: &str) -> String {
        format!("objects such as {}/{}", self.destination, self.names().sample(topic, None, Timestamp::now()))
    }

    fn task_class(&self) -> &'static str {
        self.task_class
    }

    fn min_memory_bytes(&self) -> usize {
        Budget::min_bytes(self)
    }

    fn try_record(&self, record: &Record<'_>, _: &mut Vec<String>) -> Result<(), Error> {
        let mut errors = Vec::new();
        for kind in &self.kinds {
            errors.extend(kind.format.rows().write(record, &mut Vec::new()).err());
        }
        if let Cuts::Rotated(rotation) = &self.cuts {
            errors.extend(Directories::default().of(&rotation.names, record, 0).err());
        }
        // A made-up record lacks the headers and fields of a real one, which must not hide a mismatch.
        errors.into_iter().min_by_key(|error| error.mismatch().is_none()).map_or(Ok(()), Err)
    }

    fn probe(&self, resources: &Resources, _: &[String], _: &mut ProbeReport) -> Result<(), Error> {
        resources.runtime.block_on(self.destination.probe())
    }

    fn task(self: Arc<Self>, resources: Resources) -> Result<SinkKind, Error> {
        Ok(SinkKind::Replayable(match &self.cuts {
            Cuts::Shared(naming) => Box::new(ObjectSinkTask::new(self.clone(), naming.clone(), resources)?),
            Cuts::Rotated(rotation) => {
                Box::new(RotatingTask::new(self.clone(), rotation.clone(), resources)?)
            }
        }))
    }
}
