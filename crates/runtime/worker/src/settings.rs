//! What a worker file says.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use culvert_config::{Config, Finding, Providers, Section, Settings};
use culvert_plugin::{Outages, Plugins, Resources, Share};
use culvert_task::ConverterChoices;
use tokio::runtime::Handle;

use crate::clients::Clients;
use crate::cluster::ClusterSettings;
use crate::rest::{self, RestSettings};
use crate::{Connector, keys};

pub(crate) struct WorkerSettings {
    pub flush_interval: Duration,
    pub grace: Duration,
    pub outlives_its_connectors: bool,
    pub memory_bytes: usize,
    pub spill_dir: PathBuf,
    pub spill_bytes: u64,
    pub offset_file: Option<PathBuf>,
    pub creates_topics: bool,
    pub tracks_topics: bool,
    pub resets_topics: bool,
    pub clients: Clients,
    pub converters: ConverterChoices,
    /// `None` for a standalone worker.
    pub cluster: Option<Arc<ClusterSettings>>,
    /// `None` if its keys have an error.
    pub rest: Option<RestSettings>,
    pub plugins: &'static Plugins,
    providers: Providers,
}

impl WorkerSettings {
    /// They count only if no finding is an error, apart from the REST API's.
    pub fn read(written: Settings, plugins: &'static Plugins) -> (Self, Vec<Finding>) {
        let config = Config::new(written);
        let file = config.root();
        let providers = Providers::configure(&file.get(&keys::PROVIDERS), &file.within(keys::PROVIDERS.name));
        let config = config.resolve(&providers);
        let mut settings = Self::from_section(&config.root(), plugins, providers);
        let findings = config.finish();
        settings.rest.take_if(|_| findings.iter().any(rest::keys::is_error_in));
        (settings, findings)
    }

    /// Fills in a connector's placeholders, and reads it. There is none if a finding is an error.
    pub fn read_connector(&self, written: &Settings) -> (Option<Connector>, Vec<Finding>) {
        let config = Config::new(written.clone()).resolve(&self.providers);
        let connector = Connector::read(&config.root(), self, self.plugins);
        let findings = config.finish();
        (connector.filter(|_| !findings.iter().any(Finding::is_error)), findings)
    }

    /// What the tasks divide among them: all but the quarter that their consumers take.
    pub fn share(&self) -> Share {
        Share::of(self.memory_bytes / 4 * 3, self.spill_bytes)
    }

    pub fn resources(&self, share: &Share, runtime: &Handle) -> Resources {
        Resources {
            runtime: runtime.clone(),
            share: share.clone(),
            spill_dir: self.spill_dir.clone(),
            outages: Outages::default(),
            is_compacted: Arc::new(|_| false),
        }
    }

    fn from_section(file: &Section<'_>, plugins: &'static Plugins, providers: Providers) -> Self {
        file.declare(keys::WORKER);
        let spill_dir = file.get(&keys::SPILL_DIR).map_or_else(std::env::temp_dir, PathBuf::from);
        if !spill_dir.is_dir() {
            let message =
                format_args!("{} is not a folder, so cuts will end when memory is full", spill_dir.display());
            file.warn(&keys::SPILL_DIR, message);
        }
        let clients = Clients::read(file);
        Self {
            flush_interval: file.get(&keys::FLUSH_INTERVAL),
            grace: file.get(&keys::GRACE),
            outlives_its_connectors: file.is_given(&rest::keys::LISTENERS),
            memory_bytes: file.get(&keys::MEMORY_BYTES),
            spill_dir,
            spill_bytes: file.get(&keys::SPILL_BYTES),
            offset_file: file.given(&keys::OFFSET_FILE).map(PathBuf::from),
            creates_topics: file.get(&keys::CREATES_TOPICS),
            tracks_topics: file.get(&keys::TRACKS_TOPICS),
            resets_topics: file.get(&keys::RESETS_TOPICS),
            converters: ConverterChoices::read(file, plugins),
            cluster: ClusterSettings::read(file, &clients.own).map(Arc::new),
            rest: Some(RestSettings::read(file)),
            clients,
            plugins,
            providers,
        }
    }
}

/// A consumer gets a third as much as its sink.
pub(crate) fn consumer_memory_bytes(share: &Share) -> usize {
    share.memory_bytes() / 3
}
