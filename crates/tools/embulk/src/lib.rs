//! An Embulk job whose input is Kafka.
//!
//! `document` loads the config, `input` finds the offsets and turns records into rows, `filters` pick and rename
//! the columns, `output` writes the rows, and `publish` makes the files appear.

mod column;
mod diff;
mod document;
mod extent;
mod filters;
#[cfg(test)]
mod fuzz;
mod input;
mod output;
mod preview;
mod publish;
mod rename;
mod run;
mod skips;
mod template;

use std::fmt::Display;
use std::path::Path;

use culvert_config::key_type::{Ignored, Text, Words};
use culvert_config::{Config, Finding, Key, KeyInfo, Section, keys};

use self::column::Column;
use self::diff::Diff;
use self::input::Input;
use self::output::Output;
use culvert_job::{Loaded, loaded};

/// Each key table of a config, under a title that says where it applies.
pub const KEYS: &[(&str, &[KeyInfo])] = &[
    ("At the top", TOP),
    ("Under `in`, with `broker_list`", input::original::KEYS),
    ("Under `in`, with `brokers`", input::maintained::KEYS),
    ("Under `out`, of type `stdout`", output::keys::STDOUT),
    ("Under `out`, of type `file` or `s3`", output::keys::FILE),
    ("Under `out`, of type `s3`", output::s3::KEYS),
    ("Under `out.formatter`, of type `csv`", output::keys::CSV),
    ("Under `out.formatter`, of type `jsonl`", output::keys::JSONL),
];

keys! {
    TOP;
    /// How many rows `preview` shows.
    SAMPLE_ROWS: usize = Key::new("preview_sample_rows").range(1, i32::MAX as i64).default("15");
    /// How many tasks run at once. Unset, one for each core, and at most four.
    THREADS: usize = Key::new("exec.max_threads").range(1, 1024);
    /// Each task writes one file, on any machine.
    OUTPUT_TASKS: Ignored = Key::new("exec.min_output_tasks");
}

/// A config, read and checked.
pub struct Job {
    input: Input,
    columns: Vec<Column>,
    output: Output,
    sample_rows: usize,
    threads: usize,
    diff: Option<Diff>,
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
        file.declare(TOP);
        let (input, mut columns) = Input::read(&file.within("in"))?;
        file.items("filters").iter().for_each(|filter| filters::apply(filter, &mut columns));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Some(Self {
            output: Output::read(&file.within("out"), &columns)?,
            sample_rows: file.get(&SAMPLE_ROWS),
            threads: if file.is_set(&THREADS) { file.get(&THREADS) } else { cores.min(4) },
            diff,
            input,
            columns,
        })
    }
}

/// The `type` of a plug-in's section. One that is not among `choices` is reported.
fn plugin_type(section: &Section<'_>, choices: &'static [&'static str]) -> &'static str {
    let key = Key::<Words>::new("type").words(choices).required();
    section.declare(&[*key]);
    section.get(&key)
}

/// What `parser` makes of a column's own key if that is set, or else of its plug-in's default.
fn own_or<'a, T, E: Display>(
    own: (&Section<'a>, &Key<Text>),
    default: (&Section<'a>, &Key<Text>),
    parser: impl FnMut(&'a str) -> Result<T, E>,
) -> Option<T> {
    let (section, key) = if own.0.is_set(own.1) { own } else { default };
    section.parse(key, parser)
}
