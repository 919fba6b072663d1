//! The command line.

mod backup;
mod check;
mod demo;
mod fleet;
mod jobs;
mod logging;
mod plugins;
#[cfg(test)]
mod reference;
mod run;
mod schema;
mod worker_config;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// The allocator also serves librdkafka, which allocates each message on one thread and frees it on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// With the default of a second, freed fetch buffers now and then add 30 MiB to the peak.
const PURGE_DELAY_MILLIS: std::ffi::c_long = 25;

/// Kafka Connect and its most used connectors, in one binary.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 for success, 1 for a failed job, 2 for bad usage or config.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run a worker, from the files that connect-standalone.sh or connect-distributed.sh takes
    ///
    /// A worker file with `config.storage.topic` joins a cluster. The REST API, /metrics and the
    /// status page /ui are at `listeners`, or else at http://127.0.0.1:8083.
    ///
    /// SIGTERM or Ctrl-C stores and commits all that has been read, and then exits. A second one
    /// exits at once, which loses nothing either.
    Run(run::Files),
    /// Say of each connector whether it runs, what will differ from Java, or what it needs
    ///
    /// Reports every error and warning at once, and a sample object name for each connector.
    /// A running Connect is only read.
    Check(check::Check),
    /// Send an S3 sink's objects back into a topic
    ///
    /// It first says what the sink's config has not stored. If it is stopped, the same command
    /// resumes it, and a read-committed consumer sees each record once.
    Restore(backup::Restore),
    /// Compare an S3 sink's bucket with what its topics still hold
    ///
    /// Reports missing, repeated and differing records, gaps and unreadable objects, and then exits with 1.
    /// It writes nothing, and is safe beside the running sink.
    Verify(backup::Verify),
    /// Propose the schema file under which a sink writes plain JSON to Parquet
    ///
    /// It samples the sink's topics without joining its group, prints the file, and says on stderr what it is
    /// unsure about. It exits with 1 if the sink would still refuse some of the sample.
    Schema(schema::Schema),
    /// Copy topics to files, from an Embulk config with a Kafka input
    #[command(subcommand)]
    Embulk(jobs::Embulk),
    /// Send records to a topic, from a CDAP pipeline that ends in the Kafka sink
    #[command(subcommand)]
    Cdap(jobs::Cdap),
    /// Send sample events through the S3 sink into a folder, with no broker or store installed
    Demo {
        /// Where to leave the objects and the config
        #[arg(default_value = "culvert-demo")]
        folder: PathBuf,
    },
    /// Print a shell's completions, as in: source <(culvert completions bash)
    Completions { shell: clap_complete::Shell },
}

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    Failed = 1,
    BadConfig = 2,
}

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLIS);
    let Cli { command, logging } = Cli::parse();
    logging::start(&logging, matches!(command, Command::Run(_)));
    let status = execute(command).unwrap_or_else(|error| {
        tracing::error!("{}", culvert_error::describe(&*error));
        Status::Failed
    });
    culvert_kafka::discard_tickets();
    culvert_jdbc::exit_through_jvm(status as u8);
    ExitCode::from(status as u8)
}

fn execute(command: Command) -> anyhow::Result<Status> {
    // Tasks have threads of their own. These, one for each core, hash and encrypt their uploads.
    let runtime = tokio::runtime::Runtime::new()?;
    let status = match command {
        Command::Run(files) => run::run(&files, runtime.handle()),
        Command::Check(command) => check::check(&command, runtime.handle()),
        Command::Restore(command) => backup::restore(command, runtime.handle()),
        Command::Verify(command) => backup::verify(command, runtime.handle()),
        Command::Schema(command) => schema::propose(&command),
        Command::Embulk(command) => jobs::embulk(command, runtime.handle()),
        Command::Cdap(command) => jobs::cdap(command),
        Command::Demo { folder } => demo::demo(&folder, runtime.handle()),
        Command::Completions { shell } => print_completions(shell),
    };
    runtime.shutdown_background();
    status
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    // `generate` panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "culvert", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Status::Success)
}
