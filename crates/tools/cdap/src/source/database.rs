//! The Database source, on the drivers of the JDBC source.

use std::cell::OnceCell;

use anyhow::Context;
use culvert_config::key_type::{Ignored, Secret, Text};
use culvert_config::{Key, SecretString, Section, choices, keys};
use culvert_java::{JavaRegex, Replacement};
use culvert_jdbc::{CalendarSystem, Cell, ConnectionConfig, JarConfig, LoginKeys, Query};
use culvert_record::{Arena, Schema, Struct, Value};
use jiff::tz::TimeZone;

use super::RecordSource;
use crate::schema::{self, Record};
use crate::sink::Sender;
use culvert_job::json::record_of;

choices! {
    pub enum ColumnCase { Upper = "upper", Lower = "lower", Unchanged = "no change" }
}

keys! {
    pub KEYS;
    /// A `jdbc:` URL, as the JDBC connectors take it. A driver's jar is looked for on `CLASSPATH`.
    URL: Secret = Key::new("connectionString").required();
    /// The user.
    USER: Text = Key::new("user");
    /// The password.
    PASSWORD: Secret = Key::new("password");
    /// More of the URL's parameters, as `name=value;name=value`.
    ARGUMENTS: Secret = Key::new("connectionArguments");
    /// The query. It is run once, with `(1=1)` in place of `$CONDITIONS`.
    QUERY: Text = Key::new("importQuery").required();
    /// Selects columns by name, and gives them their types.
    SCHEMA: Text = Key::new("schema");
    /// Changes the case of the columns' names.
    CASE: Option<ColumnCase> = Key::new("columnNameCase");
    /// A Java regular expression that is replaced in them.
    PATTERN: Text = Key::new("patternToReplace");
    /// What takes its place.
    REPLACEMENT: Text = Key::new("replaceWith").default("");
    /// It only labels lineage.
    REFERENCE: Ignored = Key::new("referenceName");
    /// The URL decides.
    DRIVER: Ignored = Key::new("jdbcPluginName");
    /// The URL decides.
    DRIVER_TYPE: Ignored = Key::new("jdbcPluginType");
    /// The query is not split.
    BOUNDS: Ignored = Key::new("boundingQuery");
    /// The query is not split.
    SPLIT_BY: Ignored = Key::new("splitBy");
    /// The query is not split.
    SPLITS: Ignored = Key::new("numSplits");
    /// The result streams.
    FETCH_SIZE: Ignored = Key::new("fetchSize");
    /// The query sees one snapshot.
    AUTO_COMMIT: Ignored = Key::new("enableAutoCommit");
    /// The query sees one snapshot.
    ISOLATION: Ignored = Key::new("transactionIsolationLevel");
}

pub struct Database {
    query: Query,
    schema: Option<Record>,
    case: ColumnCase,
    renaming: Option<(JavaRegex, Replacement)>,
}

impl Database {
    pub fn read(stage: &Section<'_>) -> Option<Self> {
        stage.declare(KEYS);
        let parameters = url_parameters(stage);
        let sql = stage.get(&QUERY)?.replace("$CONDITIONS", "(1=1)");
        let connection = ConnectionConfig {
            url: stage.get(&URL)?,
            parameters,
            time_zone: TimeZone::system(),
            calendar_system: CalendarSystem::ProlepticGregorian,
            login_keys: LoginKeys { user: USER.name, password: PASSWORD.name },
            jar: JarConfig::default(),
        };
        let query = Query::new(&connection, &sql).map_err(|cause| stage.error(&URL, cause)).ok()?;
        for warning in query.url_warnings() {
            stage.warn(&URL, warning);
        }
        Some(Self {
            query,
            schema: schema::read(stage, &SCHEMA),
            case: stage.get(&CASE).unwrap_or(ColumnCase::Unchanged),
            renaming: renaming(stage),
        })
    }

    fn field_name(&self, column: &str) -> anyhow::Result<String> {
        let name = match &self.renaming {
            Some((regex, replacement)) => {
                regex.replace_all(column, replacement).map_err(anyhow::Error::msg)?
            }
            None => column.to_owned(),
        };
        Ok(match self.case {
            ColumnCase::Upper => name.to_uppercase(),
            ColumnCase::Lower => name.to_lowercase(),
            ColumnCase::Unchanged => name,
        })
    }

    /// The records' fields, and the column of each.
    fn choose(&self, columns: &[String]) -> anyhow::Result<(Schema, Vec<usize>)> {
        let names = columns.iter().map(|column| self.field_name(column));
        let names = names.collect::<anyhow::Result<Vec<_>>>()?;
        let find = |field: &str| {
            let found = names
                .iter()
                .position(|name| name == field)
                .or(names.iter().position(|name| name.eq_ignore_ascii_case(field)));
            found.with_context(|| {
                format!("the schema's field `{field}` is not among the columns {}", names.join(", "))
            })
        };
        let (schema, chosen) = match &self.schema {
            Some(record) => (record.schema.clone(), record.names().map(find).collect::<Result<_, _>>()?),
            None => (record_of(&names), Vec::from_iter(0..names.len())),
        };
        Ok((schema, chosen))
    }
}

impl RecordSource for Database {
    fn send_to(&self, sender: &mut Sender<'_>) -> anyhow::Result<()> {
        sender.show_progress(None);
        sender.begin("the query's row".to_owned())?;
        let names = OnceCell::new();
        let mut arena = Arena::default();
        let mut number = 0;
        let choose = |columns: &[String]| {
            let (schema, chosen) = self.choose(columns)?;
            names.get_or_init(|| schema);
            anyhow::Ok(chosen)
        };
        self.query.run(choose, |cells| {
            arena.reset();
            number += 1;
            let record = match &self.schema {
                Some(record) => record.fill(&arena, |index, _, ty| {
                    ty.conform(value(cells[index], ty.time_unit(), &arena), &arena)
                }),
                None => {
                    let values =
                        arena.alloc_slice_fill_iter(cells.iter().map(|cell| value(*cell, None, &arena)));
                    Ok(Struct { schema: names.get().expect("the columns come first"), values })
                }
            };
            sender.send(number, record)
        })
    }
}

/// The user and the password, and then `connectionArguments`, which beat them.
fn url_parameters(stage: &Section<'_>) -> Vec<(String, SecretString)> {
    let mut parameters = Vec::new();
    if let Some(user) = stage.given(&USER) {
        parameters.push(("user".to_owned(), user.into()));
    }
    if let Some(password) = stage.get(&PASSWORD) {
        parameters.push(("password".to_owned(), password));
    }
    for (name, value) in stage.parse_secret(&ARGUMENTS, split_arguments).unwrap_or_default() {
        if value.starts_with('"') && value.ends_with('"') {
            stage.warn(&ARGUMENTS, "as in Java, the quotes are part of the value");
        }
        parameters.push((name.to_owned(), value.into()));
    }
    parameters
}

fn split_arguments(text: &str) -> Result<Vec<(&str, &str)>, &'static str> {
    let mut arguments = Vec::new();
    for pair in text.split(';').filter(|pair| !pair.trim().is_empty()) {
        let (name, value) = pair.split_once('=').ok_or("write them as name=value;name=value")?;
        arguments.push((name.trim(), value.trim()));
    }
    Ok(arguments)
}

fn renaming(stage: &Section<'_>) -> Option<(JavaRegex, Replacement)> {
    let regex = stage.parse(&PATTERN, JavaRegex::new)?;
    let text = stage.verbatim(&REPLACEMENT)?;
    let replacement =
        Replacement::new(text, &regex).map_err(|cause| stage.error(&REPLACEMENT, cause)).ok()?;
    Some((regex, replacement))
}

/// Times count microseconds, unless the schema has another `unit`.
fn value<'a>(cell: Cell<'a>, unit: Option<i64>, arena: &'a Arena) -> Value<'a> {
    match cell {
        Cell::Null => Value::Null,
        Cell::Boolean(boolean) => Value::Boolean(boolean),
        Cell::Integer(number) => Value::Int64(number),
        Cell::Float32(number) => Value::Float32(number),
        Cell::Float64(number) => Value::Float64(number),
        Cell::Decimal(decimal) => Value::Decimal(arena.alloc(decimal)),
        Cell::Text(text) | Cell::Json(text) => Value::String(text),
        Cell::Bytes(bytes) => Value::Bytes(bytes),
        Cell::Array(items) => {
            Value::Array(arena.alloc_slice_fill_iter(items.iter().map(|item| value(*item, unit, arena))))
        }
        Cell::Date(day) => Value::Date(day),
        Cell::Time(micros) | Cell::Wall(micros) | Cell::Instant(micros) | Cell::Nanos { micros, .. } => {
            Value::Int64(micros.div_euclid(unit.unwrap_or(1)))
        }
    }
}
