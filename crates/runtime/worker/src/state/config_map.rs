//! The connectors that should run.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use culvert_config::{Finding, Settings, TargetState};
use tracing::level_filters::LevelFilter;

use super::RequestError;
use crate::settings::WorkerSettings;
use crate::{Connector, keys};

const MAX_READING_AGE: Duration = Duration::from_secs(3);

/// Each connector's config, and the state that it should have.
#[derive(Clone, Default)]
pub struct ConfigMap {
    /// The connectors, by name.
    pub connectors: BTreeMap<String, Arc<ConnectorDefinition>>,
    /// A target may come before its connector, which then never runs by mistake.
    targets: BTreeMap<String, TargetState>,
    /// Fences outlast their connectors, as a frozen task may.
    fences: BTreeMap<String, Fence>,
    /// The number of changes so far. It means nothing to another worker.
    revision: u64,
}

/// One version of a connector's config.
pub struct ConnectorDefinition {
    /// The config with its placeholders.
    pub written: Settings,
    pub(crate) revision: u64,
    reading: OnceLock<(Instant, Result<Connector, String>)>,
}

/// From this revision on, only this many tasks may hold transactional ids.
#[derive(Clone, Copy)]
struct Fence {
    tasks: usize,
    revision: u64,
}

/// One record of the config topic, or its like in a standalone worker.
#[derive(Clone)]
pub enum ConfigChange {
    /// Creates, replaces or deletes a connector.
    Config {
        /// The connector's name.
        name: String,
        /// The config with its placeholders. `None` deletes the connector.
        written: Option<Settings>,
    },
    /// Pauses, stops or resumes a connector.
    Target {
        /// The connector's name.
        name: String,
        /// The state that it should have.
        target: TargetState,
    },
    /// Says that all of a source's earlier tasks have been fenced.
    Fenced {
        /// The connector's name.
        name: String,
        /// How many tasks may start.
        tasks: usize,
    },
    /// Restarts a connector or its tasks.
    Restart {
        /// The connector's name.
        name: String,
        /// What is restarted.
        scope: RestartScope,
    },
    /// Sets a logger's level on every worker.
    Logger {
        /// The logger's name.
        name: String,
        /// Its level.
        level: LevelFilter,
    },
}

/// What a restart covers. Any restart has the config's placeholders filled in anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestartScope {
    /// The connector.
    Connector {
        /// Whether its tasks are restarted too.
        includes_tasks: bool,
        /// Whether only what has failed is restarted.
        only_failed: bool,
    },
    /// The task with this number.
    Task(usize),
}

impl RestartScope {
    /// Whether it covers a task, or else the connector itself.
    pub fn covers(self, task: Option<usize>, has_failed: bool) -> bool {
        match self {
            Self::Connector { includes_tasks, only_failed } => {
                (includes_tasks || task.is_none()) && (has_failed || !only_failed)
            }
            Self::Task(number) => task == Some(number),
        }
    }
}

impl ConfigMap {
    /// The connector of this name.
    pub fn get(&self, name: &str) -> Result<&Arc<ConnectorDefinition>, RequestError> {
        self.connectors.get(name).ok_or_else(|| RequestError::Unknown(format!("Connector {name} not found")))
    }

    /// The state that a connector should have.
    pub fn target(&self, name: &str) -> TargetState {
        self.targets.get(name).copied().unwrap_or_default()
    }

    /// How many tasks a connector should have. One that cannot be read keeps them, so that each can say why it fails.
    pub fn tasks(&self, name: &str, worker: &WorkerSettings) -> usize {
        let Some(definition) =
            self.connectors.get(name).filter(|_| self.target(name) != TargetState::Stopped)
        else {
            return 0;
        };
        let as_written =
            || definition.written.get(keys::TASKS.name)?.trim().parse().ok().filter(|tasks| *tasks <= 1024);
        definition
            .read(worker)
            .as_ref()
            .map_or_else(|_| as_written().unwrap_or(1), |connector| connector.tasks)
    }

    /// How many earlier tasks must be fenced before `tasks` of this revision may write. `None` once that is done.
    pub(crate) fn tasks_to_fence(&self, name: &str, revision: u64, tasks: usize) -> Option<usize> {
        match self.fences.get(name) {
            Some(fence) if fence.revision > revision && fence.tasks == tasks => None,
            _ => Some(self.writers(name)),
        }
    }

    /// How many of a connector's tasks may hold transactional ids.
    pub fn writers(&self, name: &str) -> usize {
        self.fences.get(name).map_or(0, |fence| fence.tasks)
    }

    pub(super) fn apply(&mut self, change: &ConfigChange) {
        self.revision += 1;
        match change {
            ConfigChange::Config { name, written: Some(written) } => {
                self.define(name, written.clone(), self.revision)
            }
            ConfigChange::Config { name, written: None } => {
                self.connectors.remove(name);
                self.targets.remove(name);
            }
            ConfigChange::Target { name, target } => drop(self.targets.insert(name.clone(), *target)),
            ConfigChange::Fenced { name, tasks } => {
                self.fences.insert(name.clone(), Fence { tasks: *tasks, revision: self.revision });
            }
            ConfigChange::Restart { name, .. } => self.forget_reading(name),
            ConfigChange::Logger { .. } => {}
        }
    }

    pub(super) fn forget_reading(&mut self, name: &str) {
        if let Some(old) = self.connectors.get(name) {
            self.define(name, old.written.clone(), old.revision);
        }
    }

    fn define(&mut self, name: &str, written: Settings, revision: u64) {
        self.connectors.insert(
            name.to_owned(),
            Arc::new(ConnectorDefinition { written, revision, reading: OnceLock::new() }),
        );
    }
}

impl ConnectorDefinition {
    /// The connector that this worker makes of the config, or else its errors. The first call reads files, and logs what it finds.
    pub fn read(&self, worker: &WorkerSettings) -> &Result<Connector, String> {
        let (_, reading) = self.reading.get_or_init(|| {
            let (connector, findings) = Connector::read(&self.written, worker);
            findings.iter().for_each(Finding::log);
            (Instant::now(), connector.ok_or_else(|| Finding::errors(&findings)))
        });
        reading
    }

    /// The connector, if the config has been read without an error.
    pub(crate) fn connector(&self) -> Option<&Connector> {
        self.reading.get()?.1.as_ref().ok()
    }

    /// Whether it was read without an error, but so long ago that its files may have changed.
    pub(crate) fn is_stale(&self) -> bool {
        self.reading.get().is_some_and(|(time, reading)| reading.is_ok() && time.elapsed() > MAX_READING_AGE)
    }

    /// Spares the first [`Self::read`].
    pub(crate) fn remember(&self, connector: Connector) {
        _ = self.reading.set((Instant::now(), Ok(connector)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(configs: &mut ConfigMap) -> u64 {
        configs.apply(&ConfigChange::Config {
            name: "a".into(),
            written: Some(Settings::new("a", [("k", "v")])),
        });
        configs.connectors["a"].revision
    }

    #[test]
    fn each_config_needs_the_tasks_before_it_fenced_even_across_a_deletion() {
        let mut configs = ConfigMap::default();
        let first = config(&mut configs);
        assert_eq!(configs.tasks_to_fence("a", first, 3), Some(0));
        configs.apply(&ConfigChange::Fenced { name: "a".into(), tasks: 3 });
        configs.apply(&ConfigChange::Restart { name: "a".into(), scope: RestartScope::Task(0) });
        assert_eq!(configs.tasks_to_fence("a", configs.connectors["a"].revision, 3), None);
        assert_eq!(configs.tasks_to_fence("a", first, 2), Some(3));
        configs.apply(&ConfigChange::Config { name: "a".into(), written: None });
        let second = config(&mut configs);
        assert_eq!(configs.tasks_to_fence("a", second, 3), Some(3));
    }

    #[test]
    fn a_target_may_precede_its_connector_and_goes_with_it() {
        let mut configs = ConfigMap::default();
        configs.apply(&ConfigChange::Target { name: "a".into(), target: TargetState::Paused });
        config(&mut configs);
        assert_eq!(configs.target("a"), TargetState::Paused);
        configs.apply(&ConfigChange::Config { name: "a".into(), written: None });
        assert_eq!(configs.target("a"), TargetState::Running);
    }
}
