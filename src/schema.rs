//! `culvert schema`: the schema file under which a sink can write plain JSON to Parquet.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use culvert_config::{ConnectorFile, Finding, Settings, load_connector, load_properties, redact};
use culvert_job::progress::counted;
use culvert_plugin::Form;
use culvert_rest::RestSettings;
use culvert_schema::{Proposal, Sample, Trial};
use culvert_worker::{Connector, Loaded, Plan, SinkPlan, Work};
use tempfile::NamedTempFile;

use crate::{Status, plugins};

const CONVERTER: &str = "value.converter";
const SCHEMA_FILE: &str = "value.converter.culvert.schema.file";
const INLINE_SCHEMA: &str = "value.converter.schema.content";

#[derive(Args)]
pub struct Schema {
    /// The worker's properties: brokers and converters
    worker: PathBuf,
    /// The sink's properties or JSON; the schema file that it names need not exist yet
    connector: PathBuf,
    /// About how many records to read, from all partitions together
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    records: u32,
}

pub fn propose(command: &Schema) -> anyhow::Result<Status> {
    let Some((connector, sink)) = command.load(None) else { return Ok(Status::BadConfig) };
    let [_, converter, _] = connector.pipeline.converters();
    if converter.form() != Form::Parsed {
        tracing::error!(
            "{}: only JsonConverter reads a schema file; set `{CONVERTER}` to it",
            connector.origin
        );
        return Ok(Status::BadConfig);
    }
    let sample = Sample::choose(&connector, &sink.topics, command.records)?;
    let Proposal { file, doubts } = Proposal::of(&sample)?;
    io::stdout().write_all(file.as_bytes())?;
    for doubt in doubts {
        report(&format!("unsure: {doubt}"))?;
    }

    let mut saved = NamedTempFile::new()?;
    saved.write_all(file.as_bytes())?;
    let (connector, sink) = command.load(Some(saved.path())).context("the proposed schema cannot be used")?;
    let trial = Trial::run(&sample, &connector, &sink)?;
    for refusal in trial.refusals() {
        report(&format!("refused: {refusal}"))?;
    }
    let (name, sampled) = (&connector.name, counted(trial.records, "sampled record"));
    if trial.refused > 0 {
        report(&format!("under this schema, {name} refuses {} of {sampled}", trial.refused))?;
        return Ok(Status::Failed);
    }
    report(&format!("under this schema, {name} takes all of {sampled}"))?;
    Ok(Status::Success)
}

impl Schema {
    /// The sink, with `schema_file` in place of any schema that the files give. `None` after an error has been logged.
    fn load(&self, schema_file: Option<&Path>) -> Option<(Connector, SinkPlan)> {
        let edit = |settings: Settings| with_schema_file(&settings, schema_file);
        let worker = load_properties(&self.worker).inspect_err(Finding::log).ok()?;
        let file = load_connector(&self.connector).inspect_err(Finding::log).ok()?;
        let files = vec![ConnectorFile { settings: edit(file.settings), ..file }];
        let Loaded { plan, findings, .. } = Plan::read::<RestSettings>(edit(worker), files, &plugins::ALL);
        findings.iter().filter(|finding| finding.is_error()).for_each(Finding::log);
        let connector = plan?.connectors().next()?.clone();
        let Work::Sink(sink) = connector.work.clone() else {
            tracing::error!("{} is not a sink", connector.origin);
            return None;
        };
        Some((connector, sink))
    }
}

/// A converter takes its keys from the file that names its class, which may be the worker's or the connector's.
fn with_schema_file(settings: &Settings, schema_file: Option<&Path>) -> Settings {
    let path = schema_file.filter(|_| settings.get(CONVERTER).is_some()).map(Path::to_string_lossy);
    let others = settings.iter().filter(|(key, _)| ![SCHEMA_FILE, INLINE_SCHEMA].contains(key));
    Settings::new(settings.origin(), others.chain(path.as_deref().map(|path| (SCHEMA_FILE, path))))
}

fn report(line: &str) -> io::Result<()> {
    writeln!(io::stderr(), "{}", redact(line))
}
