//! The JDBC source.
//!
//! `selection` finds the *subjects*: tables, inline views or a query. A task keeps a `feed` for each of its own. A feed's
//! `plan` says what to ask the dialect for, its `fence` how far it is safe to read, and its `gaps` what to ask for again
//! where no fence works. `row_sender` makes a record of each row, by way of `mapping` and `member`.

mod counter;
mod feed;
mod fence;
mod first_contact;
mod gaps;
mod keys;
mod listing;
mod mapping;
mod member;
mod mode;
mod plan;
mod position;
mod progress;
mod row_sender;
mod selection;
mod task;
mod timeline;
mod views;

use std::sync::Arc;
use std::time::Duration;

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{
    ProbeReport, SourceConnector, SourceContext, SourcePlugin, SourceTask, ValueKind, WorkerContext,
};
use serde_json::Value as Json;

use self::mapping::Mapping;
use self::mode::Mode;
use self::plan::Plan;
use self::position::Position;
use self::selection::Selection;
use crate::Flavor;
use crate::connection_config::Database;
use crate::databases::jar::Steps;
use crate::databases::{Caller, Purpose};
use crate::error::Result;

/// Confluent's JDBC source, and the fork of it that has inline views.
pub static CONFLUENT_SOURCE: SourcePlugin = SourcePlugin {
    class: "io.confluent.connect.jdbc.JdbcSourceConnector",
    keys: keys::ALL,
    configure: |file, worker| Some(Arc::new(JdbcSource::read(file, worker, Flavor::Confluent)?)),
};

/// Aiven's JDBC source.
pub static AIVEN_SOURCE: SourcePlugin = SourcePlugin {
    class: "io.aiven.connect.jdbc.JdbcSourceConnector",
    keys: keys::ALL,
    configure: |file, worker| Some(Arc::new(JdbcSource::read(file, worker, Flavor::Aiven)?)),
};

struct JdbcSource {
    database: Database,
    flavor: Flavor,
    selection: Selection,
    mode: Mode,
    mapping: Mapping,
    topic_prefix: String,
    poll_interval: Duration,
    discovery_interval: Duration,
}

impl JdbcSource {
    fn read(file: &Section<'_>, worker: &WorkerContext, flavor: Flavor) -> Option<Self> {
        let database = Database::read(file, worker, file.get(&keys::ISOLATION).level());
        let selection = Selection::read(file);
        let topic_prefix = file.get(&keys::TOPIC_PREFIX).unwrap_or_default().to_owned();
        if selection.is_query() && topic_prefix.is_empty() {
            file.error(
                &keys::TOPIC_PREFIX,
                "this key names the topic of a `query`, and is required with one",
            );
        }
        Some(Self {
            flavor,
            mode: Mode::read(file),
            mapping: Mapping::read(file, flavor, database.as_ref().map(Database::dialect)),
            poll_interval: file.get(&keys::POLL_INTERVAL),
            discovery_interval: file.get(&keys::DISCOVERY_INTERVAL),
            topic_prefix,
            selection,
            database: database?,
        })
    }

    fn survey(&self, caller: &Caller, report: &mut ProbeReport) -> Result<()> {
        let db = &mut *self.database.connect(Purpose::Read, caller)?;
        let (subjects, warnings) = self.selection.discover(&self.database, db)?;
        report.warnings.extend(warnings);
        for subject in &subjects {
            let plan = Plan::survey(self, subject, db).map_err(|error| error.at(subject))?;
            report.warnings.extend(plan.warnings.iter().map(|warning| format!("{subject}: {warning}")));
            if !plan.columns.is_empty() {
                report.contents.extend(listing::list(self, subject, &plan.columns, db)?);
            }
            if let Some(jar) = db.as_jar() {
                let faults = first_contact::try_queries(self, subject, &plan, jar)
                    .map_err(|error| error.at(subject))?;
                report.warnings.extend(faults.iter().map(|fault| format!("{subject}: {fault}")));
            }
        }
        Ok(())
    }
}

impl SourceConnector for JdbcSource {
    fn summary(&self) -> String {
        let (database, topic) = (&self.database, self.sample_topic());
        if self.selection.is_query() {
            format!("a query of {database} into the topic {topic}")
        } else {
            format!("tables of {database} into topics such as {topic}")
        }
    }

    fn sample_topic(&self) -> String {
        self.topic_prefix.clone() + if self.selection.is_query() { "" } else { "some_table" }
    }

    fn value_kind(&self) -> ValueKind {
        ValueKind::Typed
    }

    fn max_tasks(&self) -> usize {
        if self.selection.is_query() { 1 } else { usize::MAX }
    }

    fn task_class(&self) -> &'static str {
        if self.flavor == Flavor::Confluent {
            "io.confluent.connect.jdbc.source.JdbcSourceTask"
        } else {
            "io.aiven.connect.jdbc.source.JdbcSourceTask"
        }
    }

    fn has_offsets(&self) -> bool {
        self.mode.ids.is_some() || self.mode.times.is_some()
    }

    fn check_offset(&self, partition: &Json, offset: &Json) -> Result<(), String> {
        if !["table", "query"].iter().any(|member| partition[member].is_string()) {
            return Err("a partition has `table` or `query`, as the stored offsets show".to_owned());
        }
        Position::check(offset)
    }

    fn probe(&self, report: &mut ProbeReport) -> Result<(), Error> {
        let steps = Steps::hiding(self.selection.secret_query(self.database.dialect()));
        let outcome = self.survey(&Caller { steps: Some(steps.clone()), ..Caller::default() }, report);
        report.contents.extend(steps.lines());
        Ok(outcome?)
    }

    fn task(self: Arc<Self>, context: SourceContext) -> Box<dyn SourceTask> {
        Box::new(task::JdbcSourceTask::new(self, context))
    }
}
