use std::path::{Path, PathBuf};

use culvert_config::{Config, Finding, Severity, load_connector, load_properties};
use culvert_connector::{Outages, Plugins, Resources};

use crate::offsets::OffsetFile;
use crate::settings::{WorkerSettings, with_providers};
use crate::{Connector, Work, keys};

/// A worker file and its connector files, read and checked.
pub struct Plan {
    /// The connectors whose files have no error.
    pub connectors: Vec<Connector>,
    pub(crate) settings: WorkerSettings,
}

impl Plan {
    /// Reports all that is wrong with every file. There is no plan if the worker file has an error.
    pub fn load(worker: &Path, connectors: &[PathBuf], plugins: &Plugins) -> (Option<Self>, Vec<Finding>) {
        let (config, providers) = match load_properties(worker) {
            Ok(settings) => with_providers(settings),
            Err(finding) => return (None, vec![finding]),
        };
        let mut plan =
            Self { settings: WorkerSettings::read(&config.root(), plugins), connectors: Vec::new() };
        let mut findings = config.finish();
        let worker_is_sound = !findings.iter().any(Finding::is_error);
        for path in connectors {
            match load_connector(path) {
                Ok(file) => findings.extend(plan.add(
                    Config::new(file.settings).resolve(&providers),
                    file.starts,
                    plugins,
                )),
                Err(finding) => findings.push(finding),
            }
        }
        findings.extend(plan.memory_warning(worker));
        if let Some(Err(failure)) = plan.offset_file().map(OffsetFile::read) {
            findings.push(Finding::in_file(&worker.display().to_string(), failure));
            plan.connectors.retain(|connector| matches!(connector.work, Work::Sink(_)));
        }
        (worker_is_sound.then_some(plan), findings)
    }

    /// One task's share of the worker, without what its consumer takes.
    pub fn resources(&self, runtime: &tokio::runtime::Handle) -> Resources {
        Resources {
            runtime: runtime.clone(),
            memory_bytes: self.sink_memory_bytes(),
            spill_dir: self.settings.spill_dir.clone(),
            spill_bytes: self.settings.spill_bytes / self.tasks() as u64,
            outages: Outages::default(),
        }
    }

    /// `None` unless a source needs it.
    pub(crate) fn offset_file(&self) -> Option<&Path> {
        let has_source = self.connectors.iter().any(|connector| matches!(connector.work, Work::Source(_)));
        self.settings.offset_file.as_deref().filter(|_| has_source)
    }

    pub(crate) fn consumer_memory_bytes(&self) -> usize {
        self.settings.memory_bytes / self.tasks() / 4
    }

    fn sink_memory_bytes(&self) -> usize {
        self.consumer_memory_bytes() * 3
    }

    fn tasks(&self) -> usize {
        self.connectors.iter().map(|connector| connector.tasks).sum::<usize>().max(1)
    }

    fn add(&mut self, config: Config, starts: bool, plugins: &Plugins) -> Vec<Finding> {
        let file = config.root();
        let connector = Connector::read(&file, &self.settings, plugins);
        if let Some(twin) = self.connectors.iter().find(|other| Some(&*other.name) == file.text(&keys::NAME))
        {
            file.error(
                &keys::NAME,
                format_args!("{} has this name too; each connector needs its own", twin.origin),
            );
        }
        if !starts {
            file.report(Severity::Warning, "initial_state", "the connector is not started");
        }
        let findings = config.finish();
        if let Some(connector) = connector.filter(|_| !findings.iter().any(Finding::is_error)) {
            self.connectors.push(Connector { tasks: if starts { connector.tasks } else { 0 }, ..connector });
        }
        findings
    }

    fn memory_warning(&self, worker: &Path) -> Option<Finding> {
        let least_of = |connector: &Connector| match &connector.work {
            Work::Sink(sink) => sink.connector.least_memory_bytes(),
            Work::Source(_) => 0,
        };
        let least = self.connectors.iter().map(least_of).max()?;
        (least > self.sink_memory_bytes()).then(|| Finding {
            severity: Severity::Warning,
            origin: worker.display().to_string(),
            key: Some(keys::MEMORY_BYTES.name.to_owned()),
            message: format!(
                "the work will go on, but may take up to {} MiB, for the upload parts of {} task(s)",
                (self.tasks() * (least + self.consumer_memory_bytes())).div_ceil(1 << 20),
                self.tasks(),
            ),
        })
    }
}
