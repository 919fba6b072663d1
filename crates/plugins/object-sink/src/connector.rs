//! The object sink as the worker sees it.

use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::{ProbeReport, Resources, SinkConnector, SinkKind};
use jiff::Timestamp;

use crate::config::{Cuts, ObjectSinkConfig};
use crate::cut::{Budget, ObjectSinkTask, RotatingTask};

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
