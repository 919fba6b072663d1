//! The connectors that should run.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use culvert_config::{Finding, Settings, Target};
use tracing::level_filters::LevelFilter;

use super::Refusal;
use crate::settings::WorkerSettings;
use crate::{Connector, keys};

const FRESH: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    pub connectors: BTreeMap<String, Arc<Definition>>,
    /// A target may come before its connector, which then never runs by mistake.
    targets: BTreeMap<String, Target>,
    /// They outlast their connectors, as a frozen task may.
    fences: BTreeMap<String, Fence>,
    /// The number of changes so far. It means nothing to another worker.
    revision: u64,
}

/// One version of a connector's config.
pub(crate) struct Definition {
    /// With its placeholders.
    pub written: Settings,
    pub revision: u64,
    reading: OnceLock<(Instant, Result<Connector, String>)>,
}

/// From this revision on, only this many tasks may hold transactional ids.
#[derive(Clone, Copy)]
struct Fence {
    tasks: usize,
    revision: u64,
}

#[derive(Clone)]
pub(crate) enum Change {
    /// `None` deletes the connector.
    Config {
        name: String,
        written: Option<Settings>,
    },
    Target {
        name: String,
        target: Target,
    },
    /// All earlier tasks have been fenced, and this many may start.
    Fenced {
        name: String,
        tasks: usize,
    },
    Restart {
        name: String,
        scope: Scope,
    },
    Logger {
        name: String,
        level: LevelFilter,
    },
}

/// What a restart covers. Any restart has the config's placeholders filled in anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Connector { includes_tasks: bool, only_failed: bool },
    Task(usize),
}

impl Scope {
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

impl Catalog {
    pub fn get(&self, name: &str) -> Result<&Arc<Definition>, Refusal> {
        self.connectors.get(name).ok_or_else(|| Refusal::Unknown(format!("Connector {name} not found")))
    }

    pub fn target(&self, name: &str) -> Target {
        self.targets.get(name).copied().unwrap_or_default()
    }

    /// How many tasks a connector should have. One that cannot be read keeps them, so that each can say why it fails.
    pub fn tasks(&self, name: &str, worker: &WorkerSettings) -> usize {
        let Some(definition) = self.connectors.get(name).filter(|_| self.target(name) != Target::Stopped)
        else {
            return 0;
        };
        let as_written =
            || definition.written.get(keys::TASKS.name)?.trim().parse().ok().filter(|it| *it <= 1024);
        definition
            .read(worker)
            .as_ref()
            .map_or_else(|_| as_written().unwrap_or(1), |connector| connector.tasks)
    }

    /// How many earlier tasks must be fenced before `tasks` of this revision may write. `None` once that is done.
    pub fn tasks_to_fence(&self, name: &str, revision: u64, tasks: usize) -> Option<usize> {
        match self.fences.get(name) {
            Some(fence) if fence.revision > revision && fence.tasks == tasks => None,
            _ => Some(self.writers(name)),
        }
    }

    /// How many of a connector's tasks may hold transactional ids.
    pub fn writers(&self, name: &str) -> usize {
        self.fences.get(name).map_or(0, |fence| fence.tasks)
    }

    pub(super) fn apply(&mut self, change: &Change) {
        self.revision += 1;
        match change {
            Change::Config { name, written: Some(written) } => {
                self.define(name, written.clone(), self.revision)
            }
            Change::Config { name, written: None } => {
                self.connectors.remove(name);
                self.targets.remove(name);
            }
            Change::Target { name, target } => drop(self.targets.insert(name.clone(), *target)),
            Change::Fenced { name, tasks } => {
                self.fences.insert(name.clone(), Fence { tasks: *tasks, revision: self.revision });
            }
            Change::Restart { name, .. } => self.forget_reading(name),
            Change::Logger { .. } => {}
        }
    }

    pub(super) fn forget_reading(&mut self, name: &str) {
        if let Some(old) = self.connectors.get(name) {
            self.define(name, old.written.clone(), old.revision);
        }
    }

    fn define(&mut self, name: &str, written: Settings, revision: u64) {
        self.connectors
            .insert(name.to_owned(), Arc::new(Definition { written, revision, reading: OnceLock::new() }));
    }
}

impl Definition {
    /// What this worker makes of it, or else its errors. The first call reads files, and logs what it finds.
    pub fn read(&self, worker: &WorkerSettings) -> &Result<Connector, String> {
        let (_, reading) = self.reading.get_or_init(|| {
            let (connector, findings) = worker.read_connector(&self.written);
            findings.iter().for_each(Finding::log);
            (Instant::now(), connector.ok_or_else(|| Finding::errors(&findings)))
        });
        reading
    }

    /// Whether it was read without an error, but so long ago that its files may have changed.
    pub fn is_stale(&self) -> bool {
        self.reading.get().is_some_and(|(time, reading)| reading.is_ok() && time.elapsed() > FRESH)
    }

    /// Spares the first [`Self::read`].
    pub fn remember(&self, connector: Connector) {
        _ = self.reading.set((Instant::now(), Ok(connector)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(catalog: &mut Catalog) -> u64 {
        catalog.apply(&Change::Config { name: "a".into(), written: Some(Settings::new("a", [("k", "v")])) });
        catalog.connectors["a"].revision
    }

    #[test]
    fn each_config_needs_the_tasks_before_it_fenced_even_across_a_deletion() {
        let mut catalog = Catalog::default();
        let first = config(&mut catalog);
        assert_eq!(catalog.tasks_to_fence("a", first, 3), Some(0));
        catalog.apply(&Change::Fenced { name: "a".into(), tasks: 3 });
        catalog.apply(&Change::Restart { name: "a".into(), scope: Scope::Task(0) });
        assert_eq!(catalog.tasks_to_fence("a", catalog.connectors["a"].revision, 3), None);
        assert_eq!(catalog.tasks_to_fence("a", first, 2), Some(3));
        catalog.apply(&Change::Config { name: "a".into(), written: None });
        let second = config(&mut catalog);
        assert_eq!(catalog.tasks_to_fence("a", second, 3), Some(3));
    }

    #[test]
    fn a_target_may_precede_its_connector_and_goes_with_it() {
        let mut catalog = Catalog::default();
        catalog.apply(&Change::Target { name: "a".into(), target: Target::Paused });
        config(&mut catalog);
        assert_eq!(catalog.target("a"), Target::Paused);
        catalog.apply(&Change::Config { name: "a".into(), written: None });
        assert_eq!(catalog.target("a"), Target::Running);
    }
}
