//! The files that a worker is started with.

use std::path::Path;

use culvert_config::{ConnectorFile, Finding, Settings, Severity, TargetState};
use culvert_plugin::{Plugins, Resources, Share};

use crate::offsets::OffsetFile;
use crate::settings::{ApiSettings, WorkerSettings, consumer_memory_bytes};
use crate::{Connector, Work, cluster, keys};

/// A worker file and its connector files, read and checked.
pub struct Plan {
    /// The files that have no error, each with what it describes.
    pub(crate) files: Vec<(ConnectorFile, Connector)>,
    pub(crate) settings: WorkerSettings,
}

/// What [`Plan::read`] has made of the files.
pub struct Loaded<Api> {
    /// `None` if the worker file has an error, unless only the REST API suffers from it, and there are connectors to
    /// run without that.
    pub plan: Option<Plan>,
    /// `None` if the REST API's keys have an error.
    pub api: Option<Api>,
    /// All that is wrong with every file.
    pub findings: Vec<Finding>,
}

impl Plan {
    /// Checks a worker's settings and its connectors.
    pub fn read<Api: ApiSettings>(
        worker: Settings,
        connectors: Vec<ConnectorFile>,
        plugins: &'static Plugins,
    ) -> Loaded<Api> {
        let origin = worker.origin().to_owned();
        let (settings, api, mut findings) = WorkerSettings::read::<Api>(worker, plugins);
        let is_about_api = |finding: &Finding| finding.key.as_deref().is_some_and(Api::owns_key);
        let api_is_sound = !findings.iter().any(|finding| finding.is_error() && is_about_api(finding));
        let needs_api = connectors.is_empty() || settings.cluster.is_some();
        let is_fatal = |finding: &Finding| finding.is_error() && (needs_api || !is_about_api(finding));
        let worker_is_sound = !findings.iter().any(is_fatal);
        let mut plan = Self { settings, files: Vec::new() };
        for file in connectors {
            findings.extend(plan.add(file));
        }
        findings.extend(plan.memory_warning(&origin));
        if let Some(Err(error)) = plan.offset_file().map(OffsetFile::read) {
            findings.push(Finding::in_file(&origin, error));
            plan.files.retain(|(_, connector)| matches!(connector.work, Work::Sink(_)));
        }
        Loaded { plan: worker_is_sound.then_some(plan), api: api_is_sound.then_some(api), findings }
    }

    /// Checks connectors whose worker file is not at hand. The plan is not one to run: its worker is made up, and its
    /// placeholders are not filled in.
    pub fn without_worker(connectors: Vec<ConnectorFile>, plugins: &'static Plugins) -> (Self, Vec<Finding>) {
        let mut plan = Self { settings: WorkerSettings::assumed(plugins), files: Vec::new() };
        let findings = connectors.into_iter().flat_map(|file| plan.add(file)).collect();
        (plan, findings)
    }

    /// The connectors whose files have no error.
    pub fn connectors(&self) -> impl Iterator<Item = &Connector> {
        self.files.iter().map(|(_, connector)| connector)
    }

    /// Whether the worker joins a cluster.
    pub fn is_cluster(&self) -> bool {
        self.settings.cluster.is_some()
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
        self.files
            .iter()
            .filter(|(file, _)| file.target == TargetState::Running)
            .map(|(_, connector)| connector.tasks)
            .sum()
    }

    fn add(&mut self, file: ConnectorFile) -> Vec<Finding> {
        let (connector, mut findings) = Connector::read(&file.settings, &self.settings);
        let mut report = |severity, key: &str, message: String| {
            let (origin, key) = (file.settings.origin().to_owned(), Some(key.to_owned()));
            findings.push(Finding { severity, origin, key, message });
        };
        let name =
            connector.as_ref().map(|connector| &*connector.name).or(file.settings.get(keys::NAME.name));
        let twin = self.connectors().find(|other| Some(&*other.name) == name);
        if let Some(Connector { origin, .. }) = twin {
            let message = format!("{origin} has this name too; each connector needs its own");
            report(Severity::Error, keys::NAME.name, message);
        }
        if let Some(connector) = connector.filter(|_| twin.is_none()) {
            self.files.push((file, connector));
        }
        findings
    }

    fn memory_warning(&self, origin: &str) -> Option<Finding> {
        let min_bytes_of = |connector: &Connector| match &connector.work {
            Work::Sink(sink) => sink.connector.min_memory_bytes(),
            Work::Source(_) => 0,
        };
        let min_bytes = self.connectors().map(min_bytes_of).max()?;
        let share = self.share();
        (min_bytes > share.memory_bytes()).then(|| Finding {
            severity: Severity::Warning,
            origin: origin.to_owned(),
            key: Some(keys::MEMORY_BYTES.name.to_owned()),
            message: format!(
                "the work will go on, but may take up to {} MiB, for the upload parts of {} task(s)",
                (self.tasks() * (min_bytes + consumer_memory_bytes(&share))).div_ceil(1 << 20),
                self.tasks(),
            ),
        })
    }
}
