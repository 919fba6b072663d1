//! The worker's state, as one source task sees it.

use std::time::Duration;

use culvert_config::TargetState;
use culvert_error::Error;
use culvert_task::source::{Fencing, Offset, Offsets, WorkerState};

use crate::connector::Connector;
use crate::context::WorkerContext;
use crate::state::{ConfigChange, ConfigMap, RequestError};

const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct SourceState<'a> {
    pub worker: &'a WorkerContext,
    pub connector: &'a Connector,
    /// The revision of the config that the task runs on.
    pub revision: u64,
}

impl SourceState<'_> {
    fn fencing_in(&self, configs: &ConfigMap) -> Fencing {
        let name = &self.connector.name;
        let is_latest = configs.connectors.get(name).is_some_and(|latest| latest.revision == self.revision);
        if !is_latest || configs.target(name) != TargetState::Running {
            return Fencing::Superseded;
        }
        match configs.tasks_to_fence(name, self.revision, self.connector.tasks) {
            Some(old_tasks) => Fencing::Needed { old_tasks },
            None => Fencing::Done,
        }
    }
}

impl WorkerState for SourceState<'_> {
    fn read_offsets(&self) -> Result<Offsets, Error> {
        self.worker.backend()?.read_offsets(&self.connector.name)
    }

    fn write_offsets(&self, offsets: &[Offset]) -> Result<(), Error> {
        self.worker.backend()?.write_offsets(&self.connector.name, offsets)
    }

    fn catch_up(&self) -> Result<(), Error> {
        self.worker.backend()?.catch_up()
    }

    fn fencing_state(&self) -> Fencing {
        self.fencing_in(&self.worker.state.configs())
    }

    fn record_fencing(&self, old_tasks: usize) -> Result<(), Error> {
        let mut decide = |configs: &ConfigMap| {
            if self.fencing_in(configs) != (Fencing::Needed { old_tasks }) {
                return Ok(Vec::new());
            }
            Ok(vec![ConfigChange::Fenced { name: self.connector.name.clone(), tasks: self.connector.tasks }])
        };
        self.worker.backend()?.update_configs(WRITE_TIMEOUT, &mut decide).map_err(|error| match error {
            RequestError::Failed(error) => error,
            other => Error::config(other.to_string()),
        })
    }
}
