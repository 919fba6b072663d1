//! The log, on standard error.

use std::fmt;
use std::io::IsTerminal;

use culvert_config::redact;
use culvert_worker::loggers;
use tracing::Level;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::format::{DefaultFields, FormatFields, Writer};
use tracing_subscriber::prelude::*;

pub fn start(level: Level) {
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(RedactedFields)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false);
    loggers::start_at(level);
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
