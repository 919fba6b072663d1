//! Which of Culvert's messages are logged. Levels have Log4j's names, and loggers have dotted ones.
//!
//! A logger such as `culvert.worker` covers the loggers under it, and `root` covers the rest. Libraries log their
//! errors only, whatever is set: below that level, some repeat what they send.

use std::collections::BTreeMap;

use jiff::Timestamp;
use parking_lot::RwLock;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};

/// The logger that covers all others.
pub const ROOT: &str = "root";
const LEVELS: [(&str, LevelFilter); 8] = [
    ("OFF", LevelFilter::OFF),
    ("ERROR", LevelFilter::ERROR),
    ("WARN", LevelFilter::WARN),
    ("INFO", LevelFilter::INFO),
    ("DEBUG", LevelFilter::DEBUG),
    ("TRACE", LevelFilter::TRACE),
    ("FATAL", LevelFilter::ERROR),
    ("ALL", LevelFilter::TRACE),
];

/// The logger of a crate or a module, where it is not `culvert.<crate>.<module>`. Scripts set levels by these names, so
/// code that moves keeps its logger through a row here.
const LOGGER_NAMES: [(&str, &str); 9] = [
    ("culvert_converters", "culvert.convert"),
    ("culvert_jdbc", "culvert.sql"),
    ("culvert_object_sink", "culvert.objects"),
    ("culvert_plugin", "culvert.connector"),
    ("culvert_rest", "culvert.worker.rest"),
    ("culvert_schema_registry", "culvert.registry"),
    ("culvert_storage", "culvert.objects.store"),
    ("culvert_task::source", "culvert.worker.source"),
    ("culvert_transforms", "culvert.transform"),
];

static LOGGERS: RwLock<BTreeMap<String, Logger>> = RwLock::new(BTreeMap::new());

/// A logger whose level has been set.
#[derive(Clone, Copy)]
pub struct Logger {
    /// The most detailed level that is logged.
    pub level: LevelFilter,
    /// When the level was last set over the REST API.
    pub modified: Option<Timestamp>,
}

/// Sets the level that a logger starts with.
pub fn start_at(name: &str, level: LevelFilter) {
    LOGGERS.write().insert(name.to_owned(), Logger { level, modified: None });
}

/// The filter for the process's subscriber.
pub fn is_logged(metadata: &Metadata<'_>) -> bool {
    if !metadata.target().starts_with("culvert") {
        return *metadata.level() == Level::ERROR;
    }
    let name = logger_of(metadata.target());
    let loggers = LOGGERS.read();
    let nearest = loggers.iter().rfind(|(logger, _)| *logger != ROOT && covers(logger, &name));
    let logger = nearest.map(|(_, logger)| logger).or_else(|| loggers.get(ROOT));
    metadata.is_span() || logger.is_some_and(|logger| *metadata.level() <= logger.level)
}

/// The loggers whose level has been set, by name.
pub fn all() -> BTreeMap<String, Logger> {
    LOGGERS.read().clone()
}

/// Sets a logger and those under it, and returns their names.
pub fn set(name: &str, level: LevelFilter) -> Vec<String> {
    let name = if name.eq_ignore_ascii_case(ROOT) { ROOT } else { name };
    let changed = Logger { level, modified: Some(Timestamp::now()) };
    let mut loggers = LOGGERS.write();
    loggers.insert(name.to_owned(), changed);
    let covered: Vec<_> =
        loggers.keys().filter(|other| name == ROOT || covers(name, other)).cloned().collect();
    loggers.extend(covered.iter().map(|other| (other.clone(), changed)));
    drop(loggers);
    tracing::callsite::rebuild_interest_cache();
    covered
}

/// The level with this name of Log4j's, in any case.
pub fn level_named(name: &str) -> Option<LevelFilter> {
    LEVELS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, level)| level)
}

/// Log4j's name for a level.
pub fn name_of(level: LevelFilter) -> &'static str {
    LEVELS.iter().find(|(_, known)| *known == level).map_or("", |(name, _)| name)
}

/// The logger of the module with this path.
pub fn logger_of(module_path: &str) -> String {
    for (module, logger) in LOGGER_NAMES {
        if let Some(rest) = module_path.strip_prefix(module)
            && (rest.is_empty() || rest.starts_with("::"))
        {
            return format!("{logger}{}", rest.replace("::", "."));
        }
    }
    module_path.replace("::", ".").replacen("culvert_", "culvert.", 1)
}

fn covers(logger: &str, name: &str) -> bool {
    name.strip_prefix(logger).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_module_logs_under_the_name_that_the_manual_gives() {
        for (module_path, logger) in [
            ("culvert_converters", "culvert.convert"),
            ("culvert_jdbc::source::task", "culvert.sql.source.task"),
            ("culvert_object_sink::cut", "culvert.objects.cut"),
            ("culvert_plugin::outage", "culvert.connector.outage"),
            ("culvert_rest::server", "culvert.worker.rest.server"),
            ("culvert_schema_registry::http", "culvert.registry.http"),
            ("culvert_storage::s3", "culvert.objects.store.s3"),
            ("culvert_task::source::run", "culvert.worker.source.run"),
            ("culvert_transforms::predicates", "culvert.transform.predicates"),
            ("culvert_task::sink::task", "culvert.task.sink.task"),
            ("culvert_file_stream::source", "culvert.file_stream.source"),
            ("culvert_restore", "culvert.restore"),
            ("culvert::run", "culvert.run"),
        ] {
            assert_eq!(logger_of(module_path), logger);
        }
    }
}
