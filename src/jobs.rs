//! `culvert embulk` and `culvert cdap`: jobs that run to an end.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use culvert_cdap as cdap;
use culvert_cdap::{self, InputFormat, Supplies};
use culvert_embulk as embulk;
use culvert_job::Loaded;
use tokio::runtime::Handle;

use crate::Status;

#[derive(Subcommand)]
pub enum Embulk {
    /// Read the topics up to their present ends, write the output, and then store the offsets
    Run {
        #[command(flatten)]
        files: EmbulkFiles,
        /// Under -c, name the files as a first run does, and replace any that have those names
        #[arg(long, requires = "config_diff")]
        overwrite: bool,
    },
    /// Show the first rows; nothing is written or committed
    Preview {
        #[command(flatten)]
        files: EmbulkFiles,
        /// Show each row as a block of lines
        #[arg(short = 'G', long)]
        vertical: bool,
    },
}

#[derive(Args)]
pub struct EmbulkFiles {
    /// The job's YAML, which is a Liquid template if its name ends in .liquid
    config: PathBuf,
    /// Go on from the offsets in this file, and keep the files of earlier runs; a run creates or updates it
    #[arg(short = 'c', long, value_name = "DIFF")]
    config_diff: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Cdap {
    /// Send the source's records to the topic, and succeed once the broker has acknowledged them all
    Run {
        /// An exported pipeline, or the Kafka sink's object alone
        pipeline: PathBuf,
        /// A runtime argument, for ${KEY}; repeatable
        #[arg(long = "arg", value_name = "KEY=VALUE", value_parser = argument)]
        arguments: Vec<(String, String)>,
        /// Properties or JSON with more runtime arguments
        #[arg(long = "args", value_name = "FILE")]
        arguments_file: Option<PathBuf>,
        /// Properties or JSON with the secrets for ${secure(KEY)}
        #[arg(long = "secrets", value_name = "FILE")]
        secrets_file: Option<PathBuf>,
        /// JSON with the saved connections for ${conn(NAME)}
        #[arg(long = "connections", value_name = "FILE")]
        connections_file: Option<PathBuf>,
        /// The records for a sink alone: CSV with a header, JSONL, Avro or Parquet [default: standard input]
        #[arg(long, value_name = "FILE")]
        input: Option<PathBuf>,
        /// csv, jsonl, avro or parquet [default: by the file's name or first bytes]
        #[arg(long, value_name = "FORMAT")]
        input_format: Option<InputFormat>,
        /// The separator of CSV input: one character, or `tab` [default: the one that its first line shows]
        #[arg(long, value_parser = delimiter)]
        delimiter: Option<u8>,
    },
}

pub fn embulk(command: Embulk, runtime: &Handle) -> anyhow::Result<Status> {
    let (Embulk::Run { files, .. } | Embulk::Preview { files, .. }) = &command;
    run_loaded(embulk::Job::load(&files.config, files.config_diff.as_deref()), |job| match command {
        Embulk::Run { overwrite, .. } => Ok(writeln!(io::stderr(), "{}", job.run(overwrite, runtime)?)?),
        Embulk::Preview { vertical, .. } => Ok(write!(io::stdout(), "{}", job.preview(vertical)?)?),
    })
}

pub fn cdap(command: Cdap) -> anyhow::Result<Status> {
    let Cdap::Run {
        pipeline,
        arguments,
        arguments_file,
        secrets_file,
        connections_file,
        input,
        input_format,
        delimiter,
    } = command;
    let supplies = Supplies {
        arguments,
        arguments_file,
        secrets_file,
        connections_file,
        input,
        input_format,
        delimiter,
    };
    run_loaded(cdap::Job::load(&pipeline, &supplies), |job| Ok(writeln!(io::stderr(), "{}", job.run()?)?))
}

fn run_loaded<Job>(
    (job, findings): Loaded<Job>,
    run: impl FnOnce(Job) -> anyhow::Result<()>,
) -> anyhow::Result<Status> {
    findings.iter().for_each(culvert_config::Finding::log);
    job.map_or(Ok(Status::BadConfig), |job| run(job).map(|()| Status::Success))
}

fn argument(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("it has no `=`")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("it must be one ASCII character, or `tab`"),
    }
}
