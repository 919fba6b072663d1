//! The log, on standard error.

mod json;
mod levels;

use std::fmt;
use std::io::IsTerminal;

use clap::{Args, ValueEnum};
use culvert_config::redact;
use culvert_worker::loggers;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::format::{DefaultFields, FormatFields, Writer};
use tracing_subscriber::prelude::*;

use self::json::{JsonLines, TaskSpans};
pub use self::levels::Levels;

#[derive(Args)]
pub struct Options {
    /// Also log each retry, and what the Kafka client reports
    #[arg(short, long, global = true)]
    verbose: bool,
    /// How the log is written
    #[arg(long, global = true, env = "CULVERT_LOG_FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    // Compose passes a variable that is unset as an empty one.
    #[value(alias = "")]
    Text,
    Json,
}

/// A worker logs more than the other commands, and takes its levels from the environment.
pub fn start(options: &Options, is_worker: bool) {
    loggers::start_at(loggers::ROOT, if is_worker { LevelFilter::INFO } else { LevelFilter::WARN });
    if is_worker {
        for (logger, level) in Levels::of_process().loggers {
            loggers::start_at(&logger, level);
        }
    }
    if options.verbose {
        loggers::start_at(loggers::ROOT, LevelFilter::DEBUG);
    }
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(RedactedFields)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    let lines = match options.log_format {
        Format::Text => lines.with_ansi(std::io::stderr().is_terminal()).with_target(false).boxed(),
        Format::Json => {
            // The default hook writes several lines of text.
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            lines.with_ansi(false).event_format(JsonLines).and_then(TaskSpans).boxed()
        }
    };
    tracing_subscriber::registry().with(lines).with(filter_fn(loggers::is_logged)).init();
}

/// Writes a message and its fields without the values of placeholders.
struct RedactedFields;

impl<'writer> FormatFields<'writer> for RedactedFields {
    fn format_fields<R: RecordFields>(&self, mut writer: Writer<'writer>, fields: R) -> fmt::Result {
        let mut text = String::new();
        DefaultFields::new().format_fields(Writer::new(&mut text), fields)?;
        writer.write_str(&redact(&text))
    }
}
