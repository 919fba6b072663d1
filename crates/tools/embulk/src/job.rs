//! A job's config, read and checked.

use std::path::Path;

use culvert_config::key_type::Ignored;
use culvert_config::{Config, Finding, Key, keys};
use culvert_job::{Loaded, loaded};

use crate::column::Column;
use crate::diff::Diff;
use crate::input::Input;
use crate::output::Output;
use crate::{document, filters};

const MAX_DEFAULT_THREADS: usize = 4;

keys! {
    pub(crate) KEYS;
    /// How many rows `preview` shows.
    SAMPLE_ROWS: usize = Key::new("preview_sample_rows").range(1, i32::MAX as i64).default("15");
    /// How many tasks run at once. Unset, one for each core, and at most four.
    THREADS: Option<usize> = Key::new("exec.max_threads").range(1, 1024);
    /// Each task writes one file, on any machine.
    OUTPUT_TASKS: Ignored = Key::new("exec.min_output_tasks");
}

/// A config, read and checked.
pub struct Job {
    pub(crate) input: Input,
    pub(crate) columns: Vec<Column>,
    pub(crate) output: Output,
    pub(crate) sample_rows: usize,
    pub(crate) threads: usize,
    pub(crate) diff: Option<Diff>,
}

impl Job {
    /// The `diff` file, if it exists, is merged over the config. A run updates it as its files appear.
    pub fn load(path: &Path, diff: Option<&Path>) -> Loaded<Self> {
        let diff = match diff.map(Diff::load).transpose() {
            Ok(diff) => diff,
            Err(finding) => return (None, vec![finding]),
        };
        let config = match document::load(path, diff.as_ref().map(Diff::overrides)) {
            Ok(settings) => Config::new(settings),
            Err(finding) => return (None, vec![finding]),
        };
        let job = Self::read(&config, diff);
        let mut findings = config.finish();
        // After an error, the keys that nobody has got round to reading would pass for unknown.
        if job.is_none() {
            findings.retain(Finding::is_error);
        }
        loaded(job, findings)
    }

    fn read(config: &Config, diff: Option<Diff>) -> Option<Self> {
        let file = config.root();
        file.declare(KEYS);
        let (input, mut columns) = Input::read(&file.within("in"))?;
        for filter in file.items("filters") {
            filters::apply(&filter, &mut columns);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Some(Self {
            output: Output::read(&file.within("out"), &columns)?,
            sample_rows: file.get(&SAMPLE_ROWS),
            threads: file.get_if_set(&THREADS).unwrap_or(cores.min(MAX_DEFAULT_THREADS)),
            diff,
            input,
            columns,
        })
    }
}
