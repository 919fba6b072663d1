//! What a worker file says.

mod clients;
mod cluster;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use culvert_config::{Config, Finding, ProvidedValues, Providers, Section, Settings};
use culvert_error::Error;
use culvert_plugin::{Outages, Plugins, Resources, Share, WorkerContext};
use culvert_task::ConverterChoices;
use tokio::runtime::Handle;

pub(crate) use self::clients::Clients;
pub(crate) use self::cluster::{ClusterSettings, StateTopic};
use crate::keys;

/// The REST API's part of a worker file. The crate that serves the API depends on this one, and so reads its own keys.
pub trait ApiSettings {
    /// Reads the API's keys, and reports their mistakes to `file`.
    fn read(file: &Section<'_>) -> Self;

    /// Whether an error in this key rules out the API.
    fn owns_key(name: &str) -> bool;

    /// Whether the file asks for the API, so that the worker is of use even once all its connectors have failed.
    fn is_requested(&self) -> bool;
}

/// A worker file, without the REST API's keys.
pub struct WorkerSettings {
    /// Whether the topics that each connector uses are recorded.
    pub tracks_topics: bool,
    /// Whether that record may be reset.
    pub resets_topics: bool,
    /// The classes that a config may name.
    pub plugins: &'static Plugins,
    pub(crate) flush_interval: Duration,
    pub(crate) shutdown_timeout: Duration,
    pub(crate) login_timeout: Duration,
    pub(crate) outlives_its_connectors: bool,
    pub(crate) offset_file: Option<PathBuf>,
    pub(crate) creates_topics: bool,
    pub(crate) clients: Clients,
    pub(crate) converters: ConverterChoices,
    /// `None` for a standalone worker.
    pub(crate) cluster: Option<Arc<ClusterSettings>>,
    pub(crate) providers: Providers,
    /// The config with its placeholders.
    pub(crate) written: Settings,
    /// What the providers' files held when the placeholders were filled in.
    pub(crate) provided: ProvidedValues,
    pub(crate) for_connectors: WorkerContext,
    memory_bytes: usize,
    spill_dir: PathBuf,
    spill_bytes: u64,
}

impl WorkerSettings {
    /// The settings count only if no finding is an error, apart from the REST API's.
    pub(crate) fn read<Api: ApiSettings>(
        written: Settings,
        plugins: &'static Plugins,
    ) -> (Self, Api, Vec<Finding>) {
        let (mut settings, config) = Self::fill_in(written, plugins);
        let api = Api::read(&config.root());
        settings.outlives_its_connectors = api.is_requested();
        let mut findings = config.finish();
        settings.converters.become_defaults(&mut findings);
        (settings, api, findings)
    }

    /// Stands in for a worker file that is not at hand. It allows all that a connector may ask of its worker.
    pub(crate) fn assumed(plugins: &'static Plugins) -> Self {
        let entries = [
            ("key.converter", "StringConverter"),
            ("value.converter", "StringConverter"),
            ("group.id", "connect"),
            ("config.storage.topic", "connect-configs"),
            ("offset.storage.topic", "connect-offsets"),
            ("status.storage.topic", "connect-status"),
            ("exactly.once.source.support", "enabled"),
        ];
        let (mut settings, _) = Self::fill_in(Settings::new("the worker file", entries), plugins);
        settings.converters.mark_as_assumed();
        settings
    }

    /// The same config, with its placeholders filled in anew. The error has a line for each mistake.
    pub(crate) fn read_again(&self) -> Result<Self, String> {
        let (settings, config) = Self::fill_in(self.written.clone(), self.plugins);
        let errors = Finding::errors(&config.finish());
        if errors.is_empty() { Ok(settings) } else { Err(errors) }
    }

    fn fill_in(written: Settings, plugins: &'static Plugins) -> (Self, Config) {
        let config = Config::new(written.clone());
        let file = config.root();
        let providers = Providers::configure(&file.get(&keys::PROVIDERS), &file.within(keys::PROVIDERS.name));
        let provided = providers.read_files(&written);
        let config = config.resolve(&providers);
        (Self::from_section(&config.root(), plugins, providers, written, provided), config)
    }

    /// The cluster's `group.id`, unless the worker is standalone.
    pub fn group_id(&self) -> Option<&str> {
        self.cluster.as_ref().map(|cluster| cluster.group.as_str())
    }

    /// What the tasks divide among them: all but the quarter that their consumers take.
    pub(crate) fn share(&self) -> Share {
        Share::of(self.memory_bytes / 4 * 3, self.spill_bytes)
    }

    pub(crate) fn resources(&self, share: &Share, runtime: &Handle) -> Resources {
        Resources {
            runtime: runtime.clone(),
            share: share.clone(),
            spill_dir: self.spill_dir.clone(),
            outages: Outages::default(),
            topic_setting: Arc::new(|_, _| None),
            input_topics: Arc::new(|| Err(Error::internal("only a task can ask the broker"))),
        }
    }

    fn from_section(
        file: &Section<'_>,
        plugins: &'static Plugins,
        providers: Providers,
        written: Settings,
        provided: ProvidedValues,
    ) -> Self {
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
            shutdown_timeout: file.get(&keys::SHUTDOWN_TIMEOUT),
            login_timeout: file.get(&keys::LOGIN_TIMEOUT),
            outlives_its_connectors: false,
            memory_bytes: file.get(&keys::MEMORY_BYTES),
            spill_dir,
            spill_bytes: file.get(&keys::SPILL_BYTES),
            offset_file: file.given(&keys::OFFSET_FILE).map(PathBuf::from),
            creates_topics: file.get(&keys::CREATES_TOPICS),
            tracks_topics: file.get(&keys::TRACKS_TOPICS),
            resets_topics: file.get(&keys::RESETS_TOPICS),
            converters: ConverterChoices::read(file, plugins),
            cluster: ClusterSettings::read(file, &clients.own).map(Arc::new),
            for_connectors: WorkerContext {
                plugin_path: file.get(&keys::PLUGIN_PATH).into_iter().map(PathBuf::from).collect(),
            },
            clients,
            plugins,
            providers,
            written,
            provided,
        }
    }
}

/// A consumer gets a third as much as its sink.
pub(crate) fn consumer_memory_bytes(share: &Share) -> usize {
    share.memory_bytes() / 3
}
