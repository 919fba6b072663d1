//! The JDBC sink.
//!
//! On the task's thread, the `intake` turns a record into a row of a `batch`, by its `shape`. A `writer` thread
//! takes each batch to its `session`, which fits it to the `tables` and writes it, while the next
//! one fills. For exactly once, the `offsets_table` puts the offsets into the same transaction.

mod batch;
mod debezium;
mod definitions;
mod field_filter;
mod fields;
mod first_contact;
mod intake;
mod keys;
mod members;
mod naming;
mod offsets_table;
mod plain_json;
mod rules;
mod session;
mod setting_names;
mod shape;
mod tables;
mod task;
mod unavailable;
mod writer;

use std::sync::Arc;

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{
    Precedence, ProbeReport, Resources, SinkConnector, SinkKind, SinkPlugin, WorkerContext,
};
use culvert_record::Record;

pub use self::debezium::DEBEZIUM_SINK;
use self::debezium::EventRules;
use self::keys::DebeziumTypes;
use self::naming::Naming;
use self::offsets_table::OffsetsTableConfig;
use self::rules::Rules;
use self::setting_names::SettingNames;
use self::unavailable::Placeholder;
use crate::Flavor;
use crate::calendar::Calendar;
use crate::connection_config::Database;
use crate::databases::jar::Steps;
use crate::databases::{Caller, Purpose};
use crate::error::{DatabaseError, Result};

/// Confluent's JDBC sink.
pub static CONFLUENT_SINK: SinkPlugin = SinkPlugin {
    class: "io.confluent.connect.jdbc.JdbcSinkConnector",
    keys: keys::ALL,
    configure: |file, worker| Some(Arc::new(JdbcSink::read(file, worker, Flavor::Confluent)?)),
};

/// Aiven's JDBC sink.
pub static AIVEN_SINK: SinkPlugin = SinkPlugin {
    class: "io.aiven.connect.jdbc.JdbcSinkConnector",
    keys: keys::ALL,
    configure: |file, worker| Some(Arc::new(JdbcSink::read(file, worker, Flavor::Aiven)?)),
};

struct JdbcSink {
    database: Database,
    flavor: Flavor,
    names: &'static SettingNames,
    naming: Naming,
    rules: Rules,
    /// `None` unless it takes whole change events.
    events: Option<EventRules>,
    placeholder: Placeholder,
    /// The calendar by which Connect's own times are read.
    record_calendar: Calendar,
    creates: bool,
    evolves: bool,
    /// Whether a column that is created for a type of Debezium's gets the type that it stands for.
    has_native_types: bool,
    holds_lock: bool,
    batch_rows: usize,
    /// `None` if it keeps no offsets.
    offsets_table: Option<OffsetsTableConfig>,
}

impl JdbcSink {
    fn read(file: &Section<'_>, worker: &WorkerContext, flavor: Flavor) -> Option<Self> {
        let database = Database::read(file, worker, None);
        let naming = Naming::read(file);
        let rules = Rules::read(file);
        let placeholder = file.parse(&keys::PLACEHOLDER, Placeholder::parse);
        Some(Self {
            flavor,
            names: &keys::NAMES,
            events: None,
            has_native_types: file.get(&keys::DEBEZIUM_TYPES) == DebeziumTypes::Native,
            creates: file.get(&keys::CREATES),
            evolves: file.get(&keys::EVOLVES),
            holds_lock: file.get(&keys::HOLDLOCK),
            batch_rows: file.get(&keys::BATCH_SIZE),
            offsets_table: OffsetsTableConfig::read(file, rules.action),
            rules,
            naming: naming?,
            placeholder: placeholder?,
            record_calendar: database.as_ref()?.calendar.clone(),
            database: database?,
        })
    }

    fn survey(&self, topics: &[String], steps: &Steps, report: &mut ProbeReport) -> Result<()> {
        let caller = Caller { steps: Some(steps.clone()), ..Caller::default() };
        let db = &mut *self.database.connect(Purpose::Probe, &caller)?;
        if let Some(offsets_table) = &self.offsets_table {
            match offsets_table.probe(&self.database, steps, db) {
                Err(DatabaseError::Config(cause)) if !self.needs_offsets_table() => {
                    report.warnings.push(may_repeat(&cause));
                }
                outcome => outcome?,
            }
        }
        report.warnings.extend(first_contact::try_tables(self, topics, steps, db)?);
        Ok(())
    }

    fn has_key_in_headers(&self) -> bool {
        self.events.as_ref().is_some_and(|events| events.has_key_in_headers)
    }

    /// Whether the config asks for exactly once. By default, a sink that cannot have it goes on without.
    fn needs_offsets_table(&self) -> bool {
        self.offsets_table.as_ref().is_some_and(|offsets_table| offsets_table.precedence == Precedence::Sink)
    }
}

fn may_repeat(cause: &str) -> String {
    format!("a crash can repeat rows, since {cause}")
}

impl SinkConnector for JdbcSink {
    fn sample(&self, topic: &str) -> String {
        let source: Vec<_> = self.naming.source_fields().iter().map(|field| format!("<{field}>")).collect();
        match self.naming.parts(topic, &source) {
            Ok(parts) => format!("rows to the table {} of {}", parts.split.join("."), self.database),
            Err(error) => format!("nothing: {error}"),
        }
    }

    fn task_class(&self) -> &'static str {
        match self.flavor {
            Flavor::Confluent => "io.confluent.connect.jdbc.sink.JdbcSinkTask",
            Flavor::Aiven => "io.aiven.connect.jdbc.sink.JdbcSinkTask",
            Flavor::Debezium => "io.debezium.connector.jdbc.JdbcSinkConnectorTask",
        }
    }

    fn own_offsets(&self) -> Option<String> {
        let offsets_table = self.offsets_table.as_ref().filter(|_| self.needs_offsets_table())?;
        Some(format!("the table {} of {}", offsets_table.table.split.join("."), self.database))
    }

    fn min_memory_bytes(&self) -> usize {
        0
    }

    fn try_record(&self, record: &Record<'_>, warnings: &mut Vec<String>) -> Result<(), Error> {
        if record.value.schema.is_none() && self.events.is_some() {
            warnings.push(
                "without a schema, a change event is a bad record, and a row needs a table that exists"
                    .to_owned(),
            );
        } else if record.value.schema.is_none() && (self.creates || self.evolves) {
            let idle = "`auto.create` and `auto.evolve` have no effect on JSON without a schema";
            warnings.push(format!("{idle}, so the table must exist, with a column for each member"));
        }
        // A made-up record has neither headers nor a `source`.
        if self.has_key_in_headers() {
            return Ok(());
        }
        let source: Vec<_> = self.naming.source_fields().iter().map(String::as_str).collect();
        shape::Shapes::default().of(record, &source, self).map(drop)
    }

    fn probe(&self, _: &Resources, topics: &[String], report: &mut ProbeReport) -> Result<(), Error> {
        let steps = Steps::default();
        let outcome = self.survey(topics, &steps, report);
        report.contents.extend(steps.lines());
        Ok(outcome?)
    }

    fn task(self: Arc<Self>, resources: Resources) -> Result<SinkKind, Error> {
        Ok(SinkKind::Transactional(Box::new(task::JdbcSinkTask::new(self, resources))))
    }
}
