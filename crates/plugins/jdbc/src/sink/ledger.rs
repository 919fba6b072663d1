//! The table of offsets, for exactly once. Releases share it, so its columns are a stored format.

use culvert_config::Section;
use culvert_plugin::{Precedence, StoredOffset};

use super::keys;
use super::naming::{self, Parts};
use crate::database::Database;
use crate::databases::{Connection, Dialect, TableName};
use crate::error::{Error, Result};
use crate::target::Action;

/// The columns that the first version lacks. Its rows get the defaults.
const ADDED_COLUMNS: [&str; 2] =
    ["topic_id VARCHAR(22) NOT NULL DEFAULT ''", "epoch BIGINT NOT NULL DEFAULT 0"];
/// With the epoch in it, two clusters can run connectors of one name against one database.
const KEY: &str = "connector, topic, kafka_partition, epoch";

/// Where one connector's offsets are, and when they count.
pub struct LedgerName {
    pub table: Parts,
    pub precedence: Precedence,
    connector: String,
}

impl LedgerName {
    /// `None` for a sink that keeps no offsets. A repeated upsert or update does no harm, so it needs none.
    pub fn read(file: &Section<'_>, action: Action) -> Option<Self> {
        let precedence = match file.given(&keys::EXACTLY_ONCE).map(|_| file.get(&keys::EXACTLY_ONCE)) {
            Some(true) => Precedence::Sink,
            None if action == Action::Insert => Precedence::Epoch,
            Some(false) | None => return None,
        };
        let table = Parts::new(&file.parse(&keys::OFFSETS_TABLE, naming::parse)?, "");
        Some(Self { table, precedence, connector: file.raw("name")?.to_owned() })
    }

    /// Fails as [`Ledger::open`] would, but changes nothing.
    pub fn probe(&self, database: &Database, db: &mut dyn Connection) -> Result<()> {
        let (dialect, name) = (database.dialect, self.table.tables(database).remove(0));
        let outcome = match version(dialect, db, &name)? {
            None => dialect.check_creation(db, &name, &create(dialect, &name)),
            Some(_) => check_access(&dialect.qualify(&name), db),
        };
        outcome.map_err(|error| with_grant(error, dialect, db, &name))
    }
}

/// The offsets of one task's partitions, as it has last seen them.
pub struct Ledger {
    table: String,
    version: Version,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    /// It has one row for each partition, without a topic's id or an epoch.
    First,
    Second,
}

struct Entry {
    /// The literals of the connector, the topic and the partition.
    key: [String; 3],
    offsets: Vec<StoredOffset>,
}

impl Ledger {
    /// Creates or migrates the table. An error that is the config's fault names the grant that is missing.
    pub fn open(
        name: &LedgerName,
        partitions: &[(String, i32)],
        database: &Database,
        db: &mut dyn Connection,
    ) -> Result<Self> {
        let (dialect, table_name) = (database.dialect, name.table.tables(database).remove(0));
        let table = dialect.qualify(&table_name);
        let version = prepare_table(dialect, db, &table_name, name.precedence)?;
        check_access(&table, db).map_err(|error| with_grant(error, dialect, db, &table_name))?;

        let connector = dialect.text_literal(&name.connector);
        let added = if version == Version::Second { "topic_id, epoch" } else { "'', ''" };
        let rows = db.texts(&format!(
            "SELECT topic, kafka_partition, next_offset, {added} FROM {table} WHERE connector = {connector}"
        ))?;
        let stored = |row: &Vec<String>| {
            Some(StoredOffset {
                offset: row[2].parse().ok()?,
                topic_id: row[3].parse().ok(),
                epoch: row[4].parse().ok(),
            })
        };
        let entry = |(topic, number): &(String, i32)| {
            let key = [connector.clone(), dialect.text_literal(topic), number.to_string()];
            let offsets =
                rows.iter().filter(|row| row[0] == *topic && row[1] == key[2]).filter_map(stored).collect();
            Entry { key, offsets }
        };
        Ok(Self { entries: partitions.iter().map(entry).collect(), table, version })
    }

    pub fn offsets(&self) -> Vec<Vec<StoredOffset>> {
        self.entries.iter().map(|entry| entry.offsets.clone()).collect()
    }

    /// Part of the open transaction. It is false if someone else has moved an offset since it was read, which
    /// fences a worker that has lost its partitions. Unless the transaction commits, the ledger must be dropped.
    pub fn advance(&mut self, ends: &[(usize, StoredOffset)], db: &mut dyn Connection) -> Result<bool> {
        for &(index, mut end) in ends {
            let (table, Entry { key: [connector, topic, partition], offsets }) =
                (&self.table, &mut self.entries[index]);
            let mut columns = vec![("connector", connector.clone()), ("topic", topic.clone())];
            columns.push(("kafka_partition", partition.clone()));
            let mut changes = vec![("next_offset", end.offset.to_string())];
            end.epoch = end.epoch.filter(|_| self.version == Version::Second);
            if let Some(epoch) = end.epoch {
                columns.push(("epoch", epoch.to_string()));
                changes.push((
                    "topic_id",
                    format!("'{}'", end.topic_id.map(|id| id.to_string()).unwrap_or_default()),
                ));
            }
            let statement = match offsets.iter_mut().find(|stored| stored.epoch == end.epoch) {
                Some(stored) => {
                    columns.push(("next_offset", std::mem::replace(stored, end).offset.to_string()));
                    format!(
                        "UPDATE {table} SET {} WHERE {}",
                        equations(&changes, ", "),
                        equations(&columns, " AND ")
                    )
                }
                None => {
                    offsets.push(end);
                    let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().chain(changes).unzip();
                    format!("INSERT INTO {table} ({}) VALUES ({})", names.join(", "), values.join(", "))
                }
            };
            match db.execute(&statement) {
                Ok(1) => {}
                Ok(_) | Err(Error::Data(_)) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}

fn equations(columns: &[(&str, String)], separator: &str) -> String {
    columns.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(separator)
}

/// `None` if there is no such table.
fn version(dialect: &dyn Dialect, db: &mut dyn Connection, name: &TableName) -> Result<Option<Version>> {
    let has_epochs =
        dialect.describe(db, name)?.map(|table| table.columns.iter().any(|it| it.name == "epoch"));
    Ok(has_epochs.map(|has_epochs| if has_epochs { Version::Second } else { Version::First }))
}

fn create(dialect: &dyn Dialect, name: &TableName) -> String {
    let (table, text, added) = (dialect.qualify(name), dialect.name_type(), ADDED_COLUMNS.join(", "));
    format!(
        "CREATE TABLE {table} (connector {text} NOT NULL, topic {text} NOT NULL, kafka_partition INT NOT NULL, \
         next_offset BIGINT NOT NULL, {added}, PRIMARY KEY ({KEY}))"
    )
}

/// Another task may get there first, so an error counts only if the table is still as it was.
fn prepare_table(
    dialect: &dyn Dialect,
    db: &mut dyn Connection,
    name: &TableName,
    precedence: Precedence,
) -> Result<Version> {
    let statement = match version(dialect, db, name)? {
        Some(Version::Second) => return Ok(Version::Second),
        Some(Version::First) => dialect.extend_key(db, name, &ADDED_COLUMNS, KEY, &create(dialect, name))?,
        None => create(dialect, name),
    };
    let Err(error) = db.execute(&statement) else { return Ok(Version::Second) };
    // SQLite's transaction is still open. The others have none, and may say so.
    _ = db.execute("ROLLBACK");
    match (version(dialect, db, name)?, error) {
        (Some(Version::Second), _) => Ok(Version::Second),
        (_, error @ (Error::Outage(_) | Error::Interrupted)) => Err(error),
        (None, error) => Err(with_grant(error, dialect, db, name)),
        (Some(Version::First), error) => {
            let problem =
                format!("the table {name} cannot be migrated ({error}); have its owner run `{statement}`");
            if precedence == Precedence::Epoch {
                return Err(Error::Config(problem));
            }
            tracing::warn!("{problem}; until then, delete a topic's rows there when it is created again");
            Ok(Version::First)
        }
    }
}

/// The statements match no row.
fn check_access(table: &str, db: &mut dyn Connection) -> Result<()> {
    let columns = "connector, topic, kafka_partition, next_offset";
    db.texts(&format!("EXPLAIN INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE 1 = 0"))?;
    db.texts(&format!("EXPLAIN UPDATE {table} SET next_offset = 0 WHERE 1 = 0")).map(drop)
}

fn with_grant(error: Error, dialect: &dyn Dialect, db: &mut dyn Connection, name: &TableName) -> Error {
    let (Error::Config(cause) | Error::Data(cause)) = error else { return error };
    match dialect.grant_for(db, name) {
        Ok(Some(grant)) => {
            Error::Config(format!("the table {name} cannot be used ({cause}); it needs `{grant}`"))
        }
        Ok(None) => {
            Error::Config(format!("the table {name} cannot be used ({cause}); see `culvert.offsets.table`"))
        }
        Err(error) => error,
    }
}
