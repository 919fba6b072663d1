//! A CDAP pipeline that ends in the Kafka sink.
//!
//! `pipeline` finds the stages, `macros` fill in their properties, a `source` reads records, `message` makes
//! bytes of each, and `sink` sends them.

#[cfg(test)]
mod fuzz;
mod json_file;
mod macros;
mod message;
mod pipeline;
mod schema;
mod sink;
mod source;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::bail;
use culvert_config::{Finding, KeyInfo};

use self::macros::Macros;
use self::pipeline::Pipeline;
use self::sink::{KafkaSink, Sender};
pub use self::source::input::Format as InputFormat;
use self::source::{RecordSource, input::Input};
use culvert_job::progress::counted;
use culvert_job::{Loaded, loaded};

/// Each stage's key table, under its name.
pub const KEYS: &[(&str, &[KeyInfo])] = &[
    ("The Kafka sink", sink::KEYS),
    ("The File source", source::files::KEYS),
    ("The Database source", source::database::KEYS),
];

/// What an exported pipeline leaves to the command line.
#[derive(Default)]
pub struct Supplies {
    /// Runtime arguments. They beat those in `arguments_file`.
    pub arguments: Vec<(String, String)>,
    /// Properties or a JSON object of runtime arguments.
    pub arguments_file: Option<PathBuf>,
    /// Properties or a JSON object of secrets, for `${secure(key)}`.
    pub secrets_file: Option<PathBuf>,
    /// JSON with each saved connection's properties, for `${conn(name)}`.
    pub connections_file: Option<PathBuf>,
    /// The records for a bare sink. Unset, they come from standard input.
    pub input: Option<PathBuf>,
    /// The input's format. Unset, its first bytes decide.
    pub input_format: Option<InputFormat>,
    /// The separator of CSV input. Unset, its first line decides.
    pub delimiter: Option<u8>,
}

/// A pipeline, read and checked.
pub struct Job {
    source: Box<dyn RecordSource>,
    sink: KafkaSink,
}

impl Job {
    /// Reads an exported pipeline, or a bare sink.
    pub fn load(path: &Path, supplies: &Supplies) -> Loaded<Self> {
        let mut findings = Vec::new();
        let job = Self::read(path, supplies, &mut findings).unwrap_or_else(|finding| {
            findings.push(finding);
            None
        });
        loaded(job, findings)
    }

    fn read(path: &Path, supplies: &Supplies, findings: &mut Vec<Finding>) -> Result<Option<Self>, Finding> {
        let Pipeline { source, sink } = Pipeline::load(path)?;
        let macros = Macros::load(supplies)?;
        let (config, properties) = sink.config(&macros)?;
        let (sink, schema) = (
            KafkaSink::read(&config.root(), &properties, &macros),
            schema::read(&config.root(), &sink::SCHEMA),
        );
        findings.extend(config.finish());
        let source: Option<Box<dyn RecordSource>> = match source {
            None => Some(Box::new(Input::new(supplies, schema))),
            Some(stage) if supplies.input.is_some() => {
                return Err(Finding::in_file(
                    &stage.origin,
                    "it is the pipeline's source, so `--input` has no place",
                ));
            }
            Some(stage) => {
                let (config, _) = stage.config(&macros)?;
                let source = source::read(&stage.plugin, &config.root());
                findings.extend(config.finish());
                source
            }
        };
        Ok(source.zip(sink).map(|(source, sink)| Self { source, sink }))
    }

    /// Returns a line of counts, once the broker has acknowledged every record.
    pub fn run(&self) -> anyhow::Result<String> {
        let started = Instant::now();
        let mut sender = Sender::connect(&self.sink)?;
        let read = self.source.send_to(&mut sender);
        // A record that the broker has refused comes before one that could not be read.
        let outcome = sender.settle().and(read);
        let sent =
            format!("sent {} to the topic {}", counted(sender.acknowledged(), "record"), self.sink.topic);
        match outcome {
            Ok(()) => Ok(format!("{sent} in {:.1} s", started.elapsed().as_secs_f64())),
            Err(error) => bail!("{}; {sent}", culvert_error::describe(&*error)),
        }
    }
}
