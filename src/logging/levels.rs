//! The levels that the variables of Confluent's container images set.

use culvert_config::Finding;
use culvert_config::environment::{LOG_LEVELS, ROOT_LOG_LEVEL, warning};
use culvert_worker::loggers;
use tracing::level_filters::LevelFilter;

/// The loggers that the environment sets, and a warning for whatever it sets in vain.
#[derive(Default)]
pub struct Levels {
    pub loggers: Vec<(String, LevelFilter)>,
    pub findings: Vec<Finding>,
}

impl Levels {
    pub fn of_process() -> Self {
        let text_of = |variable| std::env::var(variable).unwrap_or_default();
        let mut levels = Self::default();
        let root_level = text_of(ROOT_LOG_LEVEL);
        if !root_level.trim().is_empty() {
            levels.add(ROOT_LOG_LEVEL, loggers::ROOT, root_level.trim());
        }
        for item in text_of(LOG_LEVELS).split(',').filter(|item| !item.trim().is_empty()) {
            let (logger, level) = item.split_once('=').unwrap_or((item, ""));
            levels.add(LOG_LEVELS, logger.trim(), level.trim());
        }
        levels
    }

    fn add(&mut self, variable: &str, logger: &str, level: &str) {
        let exists = logger == loggers::ROOT || logger.split('.').next() == Some("culvert");
        let problem = match loggers::level_named(level) {
            Some(level) if exists => return self.loggers.push((logger.to_owned(), level)),
            Some(_) => format!("`{logger}` is ignored; the names of Culvert's loggers start with `culvert`"),
            None => format!(
                "the level `{level}` of `{logger}` is ignored; use OFF, ERROR, WARN, INFO, DEBUG or TRACE"
            ),
        };
        self.findings.push(warning(variable, problem));
    }
}
