//! An Embulk job whose input is Kafka.
//!
//! `document` loads the config, and `job` checks it. In a `run`, `input` finds the offsets and turns records into rows,
//! `filters` pick and rename the columns, `output` writes the rows, and `publish` makes the files appear.

mod column;
mod diff;
mod document;
mod filters;
#[cfg(test)]
mod fuzz;
mod input;
mod job;
mod output;
mod plugin_keys;
mod preview;
mod publish;
mod rename;
mod run;
mod skips;
mod template;

use culvert_config::KeyInfo;

pub use self::job::Job;

/// Each key table of a config, under a title that says where it applies.
pub const KEYS: &[(&str, &[KeyInfo])] = &[
    ("At the top", job::KEYS),
    ("Under `in`, with `broker_list`", input::original::KEYS),
    ("Under `in`, with `brokers`", input::maintained::KEYS),
    ("Under `out`, of type `stdout`", output::keys::STDOUT),
    ("Under `out`, of type `file` or `s3`", output::keys::FILE),
    ("Under `out`, of type `s3`", output::s3::KEYS),
    ("Under `out.formatter`, of type `csv`", output::keys::CSV),
    ("Under `out.formatter`, of type `jsonl`", output::keys::JSONL),
];
