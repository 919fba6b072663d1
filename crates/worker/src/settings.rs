//! What a worker file says.

use std::path::PathBuf;
use std::time::Duration;

use culvert_config::{Config, Providers, Section, Settings};
use culvert_connector::Plugins;

use crate::clients::Clients;
use crate::keys;
use crate::pipeline::ConverterChoices;

pub(crate) struct WorkerSettings {
    pub flush_interval: Duration,
    pub grace: Duration,
    pub outlives_its_connectors: bool,
    pub memory_bytes: usize,
    pub spill_dir: PathBuf,
    pub spill_bytes: u64,
    pub offset_file: Option<PathBuf>,
    pub creates_topics: bool,
    pub clients: Clients,
    pub converters: ConverterChoices,
}

impl WorkerSettings {
    pub fn read(file: &Section<'_>, plugins: &Plugins) -> Self {
        file.declare(keys::WORKER);
        let is_set = |key| file.given(key).is_some();
        if is_set(&keys::CONFIG_TOPIC) {
            file.error(
                &keys::CONFIG_TOPIC,
                "distributed mode is not supported; remove this key to run standalone",
            );
        }
        if is_set(&keys::LISTENERS) {
            file.warn(&keys::LISTENERS, "no REST API is served");
        }
        let spill_dir = file.text(&keys::SPILL_DIR).map_or_else(std::env::temp_dir, PathBuf::from);
        if !spill_dir.is_dir() {
            let message =
                format_args!("{} is not a folder, so cuts will end when memory is full", spill_dir.display());
            file.warn(&keys::SPILL_DIR, message);
        }
        Self {
            flush_interval: Duration::from_millis(file.integer(&keys::FLUSH_INTERVAL)),
            grace: Duration::from_millis(file.integer(&keys::GRACE)),
            outlives_its_connectors: is_set(&keys::LISTENERS),
            memory_bytes: file.integer(&keys::MEMORY_BYTES),
            spill_dir,
            spill_bytes: file.integer(&keys::SPILL_BYTES),
            offset_file: file.given(&keys::OFFSET_FILE).map(PathBuf::from),
            creates_topics: file.boolean(&keys::CREATES_TOPICS),
            clients: Clients::read(file),
            converters: ConverterChoices::read(file, plugins),
        }
    }
}

/// The providers that a worker file sets up, and that file with its own placeholders filled in.
pub(crate) fn with_providers(settings: Settings) -> (Config, Providers) {
    let config = Config::new(settings);
    let file = config.root();
    let providers = Providers::configure(&file.list(&keys::PROVIDERS), &file.within(keys::PROVIDERS.name));
    (config.resolve(&providers), providers)
}
