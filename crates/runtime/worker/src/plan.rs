use std::path::{Path, PathBuf};

use culvert_config::{ConnectorFile, Finding, Severity, Target, load_connector, load_properties};
use culvert_plugin::{Plugins, Resources, Share};

use crate::offsets::OffsetFile;
use crate::settings::{WorkerSettings, consumer_memory_bytes};
use crate::{Connector, Work, cluster, keys, rest};

/// A worker file and its connector files, read and checked.
pub struct Plan {
    /// The files that have no error, each with what it describes.
    pub(crate) files: Vec<(ConnectorFile, Connector)>,
    pub(crate) settings: WorkerSettings,
}

impl Plan {
    /// Reports all that is wrong with every file. There is no plan if the worker file has an error, unless only
    /// the REST API suffers from it, and there are connectors to run without that.
    pub fn load(
        worker: &Path,
        connectors: &[PathBuf],
        plugins: &'static Plugins,
    ) -> (Option<Self>, Vec<Finding>) {
        let (settings, mut findings) = match load_properties(worker) {
            Ok(written) => WorkerSettings::read(written, plugins),
            Err(finding) => return (None, vec![finding]),
        };
        let needs_rest = connectors.is_empty() || settings.cluster.is_some();
        let is_fatal =
            |finding: &Finding| finding.is_error() && (needs_rest || !rest::keys::is_error_in(finding));
        let worker_is_sound = !findings.iter().any(is_fatal);
        let mut plan = Self { settings, files: Vec::new() };
        if let (Some(_), Some(path)) = (&plan.settings.cluster, connectors.first()) {
            let message =
                "a cluster takes its connectors through the REST API, so `run` takes none with it".to_owned();
            findings.push(Finding {
                severity: Severity::Warning,
                origin: path.display().to_string(),
                key: None,
                message,
            });
        }
        for path in connectors {
            findings.extend(load_connector(path).map_or_else(|finding| vec![finding], |file| plan.add(file)));
        }
        findings.extend(plan.memory_warning(worker));
        if let Some(Err(failure)) = plan.offset_file().map(OffsetFile::read) {
            findings.push(Finding::in_file(&worker.display().to_string(), failure));
            plan.files.retain(|(_, connector)| matches!(connector.work, Work::Sink(_)));
        }
        (worker_is_sound.then_some(plan), findings)
    }

    /// The same, for a worker that nobody will talk to.
    pub fn without_rest_api(mut self) -> Self {
        self.settings.rest = None;
        self
    }

    /// Those whose files have no error.
    pub fn connectors(&self) -> impl Iterator<Item = &Connector> {
        self.files.iter().map(|(_, connector)| connector)
    }

    /// What a member of the cluster does and needs, unless the worker is standalone.
    pub fn cluster_summary(&self) -> Option<String> {
        self.settings.cluster.as_ref().map(ToString::to_string)
    }

    /// Tries the cluster's brokers, topics and group, and writes nothing.
    pub fn probe_cluster(&self) -> Vec<(Severity, String)> {
        self.settings.cluster.as_deref().map(cluster::probe).unwrap_or_default()
    }

    /// One task's share of the worker, without what its consumer takes.
    pub fn resources(&self, runtime: &tokio::runtime::Handle) -> Resources {
        self.settings.resources(&self.share(), runtime)
    }

    /// `None` unless a source needs it.
    fn offset_file(&self) -> Option<&Path> {
        let has_source = self.connectors().any(|connector| matches!(connector.work, Work::Source(_)));
        self.settings.offset_file.as_deref().filter(|_| has_source && self.settings.cluster.is_none())
    }

    fn share(&self) -> Share {
        let share = self.settings.share();
        share.divide_among(self.tasks());
        share
    }

    fn tasks(&self) -> usize {
        self.files.iter().filter(|(file, _)| file.target == Target::Running).map(|(_, it)| it.tasks).sum()
    }

    fn add(&mut self, file: ConnectorFile) -> Vec<Finding> {
        let (connector, mut findings) = self.settings.read_connector(&file.settings);
        let mut report = |severity, key: &str, message: String| {
            let (origin, key) = (file.settings.origin().to_owned(), Some(key.to_owned()));
            findings.push(Finding { severity, origin, key, message });
        };
        let name = connector.as_ref().map(|it| &*it.name).or(file.settings.get(keys::NAME.name));
        let twin = self.connectors().find(|other| Some(&*other.name) == name);
        if let Some(Connector { origin, .. }) = twin {
            let message = format!("{origin} has this name too; each connector needs its own");
            report(Severity::Error, keys::NAME.name, message);
        }
        if file.target != Target::Running {
            report(Severity::Warning, "initial_state", "the connector is not started".to_owned());
        }
        if let Some(connector) = connector.filter(|_| twin.is_none()) {
            self.files.push((file, connector));
        }
        findings
    }

    fn memory_warning(&self, worker: &Path) -> Option<Finding> {
        let least_of = |connector: &Connector| match &connector.work {
            Work::Sink(sink) => sink.connector.min_memory_bytes(),
            Work::Source(_) => 0,
        };
        let (least, share) = (self.connectors().map(least_of).max()?, self.share());
        (least > share.memory_bytes()).then(|| Finding {
            severity: Severity::Warning,
            origin: worker.display().to_string(),
            key: Some(keys::MEMORY_BYTES.name.to_owned()),
            message: format!(
                "the work will go on, but may take up to {} MiB, for the upload parts of {} task(s)",
                (self.tasks() * (least + consumer_memory_bytes(&share))).div_ceil(1 << 20),
                self.tasks(),
            ),
        })
    }
}
