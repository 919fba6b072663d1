//! Debezium's dialect of the sink, which takes whole change events.

mod events;
mod header_keys;
mod keys;
mod tombstones;
mod truncation;

use std::sync::Arc;

use culvert_config::{ExposeSecret, SecretString, Section, simple_name};
use culvert_plugin::{SinkPlugin, WorkerContext};

pub use self::events::{Change, EventRules, source_values};
pub use self::header_keys::HeaderKeys;
use self::keys::{Evolution, KeySource};
pub use self::tombstones::Tombstones;
pub use self::truncation::check_is_alone;
use super::JdbcSink;
use super::field_filter::FieldFilter;
use super::keys::{BATCH_SIZE, KeyMode, PLACEHOLDER};
use super::naming::Naming;
use super::offsets_table::OffsetsTableConfig;
use super::rules::{KAFKA_COLUMNS, Rules};
use super::unavailable::Placeholder;
use crate::calendar::Calendar;
use crate::connection_config::{Database, VendorSettings, time_zone};
use crate::write_target::Action;
use crate::{CalendarSystem, Flavor, LoginKeys};

/// Debezium's JDBC sink.
pub static DEBEZIUM_SINK: SinkPlugin = SinkPlugin {
    class: "io.debezium.connector.jdbc.JdbcSinkConnector",
    keys: keys::ALL,
    configure: |file, worker| Some(Arc::new(read(file, worker)?)),
};

/// A field of an event's `source`, as far as a name such as `shop.public.orders` shows it. Debezium gives that name to
/// the table's topic, and starts its schemas' names with it.
fn source_field_in<'a>(name: &'a str, field: &str) -> Option<&'a str> {
    match field {
        "table" => name.rsplit('.').next(),
        "schema" => name.rsplit('.').nth(1),
        _ => None,
    }
}

fn read(file: &Section<'_>, worker: &WorkerContext) -> Option<JdbcSink> {
    refuse_unsupported(file);
    let quotes = file.get(&keys::QUOTES);
    let database = read_database(file, worker, quotes);
    let naming = file.parse(&keys::TABLE_FORMAT, Naming::of_events);
    let placeholder = file.parse(&PLACEHOLDER, Placeholder::parse);
    let key_source = file.get(&keys::KEY_MODE);
    let rules = read_rules(file, key_source);
    let evolves = file.get(&keys::EVOLUTION) == Evolution::Basic;
    Some(JdbcSink {
        flavor: Flavor::Debezium,
        names: &keys::NAMES,
        events: Some(EventRules {
            truncates: file.get(&keys::TRUNCATES),
            has_key_in_headers: key_source == KeySource::RecordHeader,
            lowers_columns: !quotes,
        }),
        creates: evolves,
        evolves,
        has_native_types: true,
        holds_lock: true,
        batch_rows: file.get(&BATCH_SIZE),
        offsets_table: OffsetsTableConfig::read(file, rules.action),
        rules,
        record_calendar: Calendar::new(jiff::tz::TimeZone::UTC, false),
        placeholder: placeholder?,
        naming: naming?,
        database: database?,
    })
}

fn read_database(file: &Section<'_>, worker: &WorkerContext, quotes: bool) -> Option<Database> {
    let mut parameters = Vec::<(String, SecretString)>::new();
    // Hibernate's other settings concern its pool and its own SQL.
    for (name, value) in file.within("hibernate").claim_all() {
        if let Some(name) = name.strip_prefix("connection.") {
            parameters.push((name.to_owned(), value.into()));
        }
    }
    if let Some(user) = file.given(&keys::USER) {
        parameters.push(("user".to_owned(), user.into()));
    }
    if let Some(password) = file.get(&keys::PASSWORD).filter(|it| !it.expose_secret().is_empty()) {
        parameters.push(("password".to_owned(), password));
    }
    let vendor = VendorSettings {
        parameters,
        login_keys: LoginKeys { user: keys::USER.info().name, password: keys::PASSWORD.info().name },
        time_zone: file.parse(&keys::ZONE, time_zone)?,
        calendar_system: CalendarSystem::ProlepticGregorian,
        folds_names: !quotes,
    };
    Database::read_with(vendor, file, worker, None)
}

fn read_rules(file: &Section<'_>, key_source: KeySource) -> Rules {
    let key_fields = match key_source {
        KeySource::Kafka => KAFKA_COLUMNS.into(),
        _ => file.get(&keys::KEY_FIELDS),
    };
    let rules = Rules {
        action: file.get(&keys::INSERT_MODE).into(),
        key_mode: match key_source {
            KeySource::None => KeyMode::None,
            KeySource::Kafka => KeyMode::Kafka,
            KeySource::RecordKey | KeySource::RecordHeader => KeyMode::RecordKey,
            KeySource::RecordValue => KeyMode::RecordValue,
        },
        key_fields: key_fields.into_iter().map(str::to_owned).collect(),
        filter: read_filter(file),
        deletes: file.get(&keys::DELETES),
        uses_defaults: false,
        timestamp_fields: Vec::new(),
        timestamp_units_per_micro: 1,
        string_column: "record_value".to_owned(),
    };
    rules.check_key(file, &keys::NAMES);
    if file.get(&keys::REDUCES) && rules.action == Action::Insert {
        file.note(&keys::REDUCES, "every change is inserted, and not only the last of its key in a batch");
    }
    rules
}

fn read_filter(file: &Section<'_>) -> FieldFilter {
    let (included, excluded) = (file.get(&keys::INCLUDED), file.get(&keys::EXCLUDED));
    if included.is_empty() {
        // Columns lose their case, so `ssn` must keep a field `SSN` out too.
        return FieldFilter::by_topic(&excluded, false).in_any_case(!file.get(&keys::QUOTES));
    }
    if !excluded.is_empty() {
        file.error(&keys::EXCLUDED, format_args!("set either this or `{}`", keys::INCLUDED.name));
    }
    FieldFilter::by_topic(&included, true)
}

fn refuse_unsupported(file: &Section<'_>) {
    let defaults =
        ["DefaultCollectionNamingStrategy", "DefaultTableNamingStrategy", "DefaultColumnNamingStrategy"];
    for strategy in [&keys::TABLE_STRATEGY, &keys::COLUMN_STRATEGY] {
        if file.given(strategy).is_some_and(|class| !defaults.contains(&simple_name(class))) {
            file.error(strategy, "Culvert cannot load Java classes; rename with a transform");
        }
    }
    if file.given(&keys::CLOUD_EVENTS).is_some() {
        file.error(&keys::CLOUD_EVENTS, "CloudEvents are not supported");
    }
    if file.get(&keys::IDENTITY_INSERT) {
        file.error(&keys::IDENTITY_INSERT, "this is not supported; make the table's column a plain one");
    }
}
