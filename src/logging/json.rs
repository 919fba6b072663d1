//! The log as JSON, an object on each line.

use std::fmt;

use culvert_config::redact;
use culvert_worker::loggers;
use jiff::Timestamp;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

/// Formats an event. Its texts are redacted before they are escaped, since an escaped secret would not be recognised.
pub struct JsonLines;

/// Keeps the [`TaskMembers`] of each task's span, for [`JsonLines`].
pub struct TaskSpans;

/// The members `connector` and `task`.
#[derive(Default)]
struct TaskMembers(Map<String, Value>);

impl<S, N> FormatEvent<S, N> for JsonLines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let metadata = event.metadata();
        let mut line = Map::new();
        line.insert("time".to_owned(), format!("{:.6}", Timestamp::now()).into());
        line.insert("level".to_owned(), metadata.level().as_str().into());
        line.insert("logger".to_owned(), loggers::logger_of(metadata.target()).into());
        for span in context.event_scope().into_iter().flatten() {
            if let Some(TaskMembers(members)) = span.extensions().get() {
                line.extend(members.clone());
            }
        }
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        line.insert("message".to_owned(), message.into());
        writeln!(writer, "{}", Value::Object(line))
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TaskSpans {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut members = TaskMembers::default();
        attributes.record(&mut members);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(members);
        }
    }
}

impl Visit for TaskMembers {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "number" {
            self.0.insert("task".to_owned(), value.into());
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if field.name() == "connector" {
            self.0.insert("connector".to_owned(), redact(&format!("{value:?}")).into());
        }
    }
}
