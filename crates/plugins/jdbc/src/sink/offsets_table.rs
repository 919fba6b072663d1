//! The table of offsets, for exactly once.

use std::sync::Arc;

use culvert_config::Section;
use culvert_plugin::{Precedence, StoredOffset};

use super::keys;
use super::naming::{self, Parts};
use crate::connection_config::Database;
use crate::databases::jar::Steps;
use crate::databases::{Connection, Dialect, OffsetRow, OffsetsVersion, TableName};
use crate::error::{DatabaseError, Result};
use crate::write_target::Action;

/// Where one connector's offsets are, and when they count.
pub struct OffsetsTableConfig {
    pub table: Parts,
    pub precedence: Precedence,
    connector: String,
}

impl OffsetsTableConfig {
    /// `None` for a sink that keeps no offsets. A repeated upsert or update does no harm, so it needs none.
    pub fn read(file: &Section<'_>, action: Action) -> Option<Self> {
        let precedence = match file.get(&keys::EXACTLY_ONCE) {
            Some(true) => Precedence::Sink,
            None if action == Action::Insert => Precedence::Epoch,
            Some(false) | None => return None,
        };
        let table = Parts::new(&file.parse(&keys::OFFSETS_TABLE, naming::parse)?, "");
        Some(Self { table, precedence, connector: file.raw("name")?.to_owned() })
    }

    /// Fails as [`OffsetsTable::open`] would, but changes nothing.
    pub fn probe(&self, database: &Database, steps: &Steps, db: &mut dyn Connection) -> Result<()> {
        check_transactions(db)?;
        let dialect = database.dialect();
        let name = self.table.names(database).remove(0);
        let outcome = match version(dialect, db, &name)? {
            None => {
                let statement = dialect.create_offsets_table(&name);
                if db.as_jar().is_some() {
                    steps.add_untried(&statement);
                }
                dialect.check_creation(db, &name, &statement)
            }
            Some(_) => check_access(dialect, db, &name),
        };
        outcome.map_err(|error| with_grant(error, dialect, db, &name))
    }
}

/// The offsets of one task's partitions, as it has last seen them.
pub struct OffsetsTable {
    dialect: Arc<dyn Dialect>,
    table: TableName,
    version: OffsetsVersion,
    connector: String,
    partitions: Vec<PartitionOffsets>,
}

/// One partition's rows, of which there is one for each epoch.
struct PartitionOffsets {
    topic: String,
    number: i32,
    offsets: Vec<StoredOffset>,
}

impl OffsetsTable {
    /// Creates or migrates the table. An error that is the config's fault names the grant that is missing.
    pub fn open(
        name: &OffsetsTableConfig,
        partitions: &[(String, i32)],
        database: &Database,
        db: &mut dyn Connection,
    ) -> Result<Self> {
        check_transactions(db)?;
        let dialect = database.dialect();
        let table = name.table.names(database).remove(0);
        let version = prepare_table(dialect, db, &table, name.precedence)?;
        check_access(dialect, db, &table).map_err(|error| with_grant(error, dialect, db, &table))?;

        let rows = db.texts(&dialect.select_offsets(&table, version, &name.connector))?;
        let mut found = Vec::new();
        for (topic, number) in partitions {
            let number_text = number.to_string();
            let own_rows = rows.iter().filter(|row| row[0] == *topic && row[1] == number_text);
            let offsets = own_rows.filter_map(|row| stored_offset(row)).collect();
            found.push(PartitionOffsets { topic: topic.clone(), number: *number, offsets });
        }
        Ok(Self {
            dialect: database.dialect.clone(),
            table,
            version,
            connector: name.connector.clone(),
            partitions: found,
        })
    }

    pub fn offsets(&self) -> Vec<Vec<StoredOffset>> {
        self.partitions.iter().map(|partition| partition.offsets.clone()).collect()
    }

    /// Part of the open transaction. It is false if someone else has moved an offset since it was read, which
    /// fences a worker that has lost its partitions. Unless the transaction commits, the table of offsets must be dropped.
    pub fn advance(&mut self, ends: &[(usize, StoredOffset)], db: &mut dyn Connection) -> Result<bool> {
        for &(index, mut end) in ends {
            if self.version == OffsetsVersion::First {
                end.epoch = None;
            }
            let PartitionOffsets { topic, number, offsets } = &mut self.partitions[index];
            let row = OffsetRow { connector: &self.connector, topic, partition: *number, offset: end };
            let statement = match offsets.iter_mut().find(|stored| stored.epoch == end.epoch) {
                Some(stored) => {
                    let old = std::mem::replace(stored, end);
                    self.dialect.update_offset(&self.table, &row, old.offset)
                }
                None => {
                    offsets.push(end);
                    self.dialect.insert_offset(&self.table, &row)
                }
            };
            match db.execute(&statement) {
                Ok(1) => {}
                Ok(_) | Err(DatabaseError::Data(_)) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}

fn check_transactions(db: &dyn Connection) -> Result<()> {
    if db.has_transactions() {
        Ok(())
    } else {
        Err(DatabaseError::Config("the database has no transactions".to_owned()))
    }
}

fn stored_offset(row: &[String]) -> Option<StoredOffset> {
    Some(StoredOffset {
        offset: row[2].parse().ok()?,
        topic_id: row[3].parse().ok(),
        epoch: row[4].parse().ok(),
    })
}

/// `None` if there is no such table.
fn version(
    dialect: &dyn Dialect,
    db: &mut dyn Connection,
    name: &TableName,
) -> Result<Option<OffsetsVersion>> {
    let Some(table) = dialect.describe(db, name)? else { return Ok(None) };
    let has_epochs = table.columns.iter().any(|column| column.name.eq_ignore_ascii_case("epoch"));
    Ok(Some(if has_epochs { OffsetsVersion::Second } else { OffsetsVersion::First }))
}

/// Another task may get there first, so an error counts only if the table is still as it was.
fn prepare_table(
    dialect: &dyn Dialect,
    db: &mut dyn Connection,
    name: &TableName,
    precedence: Precedence,
) -> Result<OffsetsVersion> {
    let statement = match version(dialect, db, name)? {
        Some(OffsetsVersion::Second) => return Ok(OffsetsVersion::Second),
        Some(OffsetsVersion::First) => dialect.migrate_offsets_table(db, name)?,
        None => dialect.create_offsets_table(name),
    };
    let Err(error) = db.execute(&statement) else { return Ok(OffsetsVersion::Second) };
    // SQLite's transaction is still open. The others have none, and may say so.
    _ = db.rollback();
    match (version(dialect, db, name)?, error) {
        (Some(OffsetsVersion::Second), _) => Ok(OffsetsVersion::Second),
        (_, error @ (DatabaseError::Outage(_) | DatabaseError::Interrupted)) => Err(error),
        (None, error) => Err(with_grant(error, dialect, db, name)),
        (Some(OffsetsVersion::First), error) => {
            let problem =
                format!("the table {name} cannot be migrated ({error}); have its owner run `{statement}`");
            if precedence == Precedence::Epoch {
                return Err(DatabaseError::Config(problem));
            }
            tracing::warn!("{problem}; until then, delete a topic's rows there when it is created again");
            Ok(OffsetsVersion::First)
        }
    }
}

fn check_access(dialect: &dyn Dialect, db: &mut dyn Connection, name: &TableName) -> Result<()> {
    for query in dialect.check_offsets_access(name) {
        db.texts(&query)?;
    }
    Ok(())
}

fn with_grant(
    error: DatabaseError,
    dialect: &dyn Dialect,
    db: &mut dyn Connection,
    name: &TableName,
) -> DatabaseError {
    let (DatabaseError::Config(cause) | DatabaseError::Data(cause)) = error else { return error };
    match dialect.grant_for(db, name) {
        Ok(Some(grant)) => {
            DatabaseError::Config(format!("the table {name} cannot be used ({cause}); it needs `{grant}`"))
        }
        Ok(None) => DatabaseError::Config(format!(
            "the table {name} cannot be used ({cause}); see `culvert.offsets.table`"
        )),
        Err(error) => error,
    }
}
