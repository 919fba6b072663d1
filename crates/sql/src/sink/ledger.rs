//! The table of offsets, for exactly once. Releases share it, so its columns are a stored format.

use culvert_config::Section;

use super::keys;
use super::naming::{self, Parts};
use crate::database::Database;
use crate::driver::Connection;
use crate::error::{Error, Result};

/// Where one connector's offsets are.
pub struct LedgerName {
    pub table: Parts,
    connector: String,
}

impl LedgerName {
    pub fn read(file: &Section<'_>) -> Option<Self> {
        let table = Parts::new(&file.parse(&keys::OFFSETS_TABLE, naming::parse)?, "");
        Some(Self { table, connector: file.raw("name")?.to_owned() })
    }
}

/// The offsets of one task's partitions, as it has last seen them.
pub struct Ledger {
    table: String,
    entries: Vec<Entry>,
}

struct Entry {
    /// The literals of the connector, the topic and the partition.
    key: [String; 3],
    next: Option<i64>,
}

impl Ledger {
    pub fn open(
        name: &LedgerName,
        partitions: &[(String, i32)],
        database: &Database,
        db: &mut dyn Connection,
    ) -> Result<Self> {
        let (dialect, table_name) = (database.dialect, name.table.tables(database).remove(0));
        let (table, text) = (dialect.qualify(&table_name), dialect.name_type());
        if dialect.columns(db, &table_name)?.is_empty() {
            let create = format!(
                "CREATE TABLE {table} (connector {text} NOT NULL, topic {text} NOT NULL, kafka_partition INT NOT NULL, \
                 next_offset BIGINT NOT NULL, PRIMARY KEY (connector, topic, kafka_partition))"
            );
            // Another task may get there first.
            if let Err(error) = db.execute(&create)
                && dialect.columns(db, &table_name)?.is_empty()
            {
                return Err(error.at(format_args!("exactly once needs `{create}`")));
            }
        }
        let connector = dialect.text_literal(&name.connector);
        let stored = db.texts(&format!(
            "SELECT topic, kafka_partition, next_offset FROM {table} WHERE connector = {connector}"
        ))?;
        let entry = |(topic, number): &(String, i32)| {
            let row = stored.iter().find(|row| row[0] == *topic && row[1] == number.to_string());
            let key = [connector.clone(), dialect.text_literal(topic), number.to_string()];
            Entry { key, next: row.and_then(|row| row[2].parse().ok()) }
        };
        Ok(Self { entries: partitions.iter().map(entry).collect(), table })
    }

    pub fn offsets(&self) -> Vec<Option<i64>> {
        self.entries.iter().map(|entry| entry.next).collect()
    }

    /// Part of the open transaction. It is false if someone else has moved an offset since it was read, which
    /// fences a worker that has lost its partitions. Unless the transaction commits, the ledger must be dropped.
    pub fn advance(&mut self, ends: &[(usize, i64)], db: &mut dyn Connection) -> Result<bool> {
        for &(slot, end) in ends {
            let (table, Entry { key: [connector, topic, partition], next }) =
                (&self.table, &mut self.entries[slot]);
            let statement = match next.replace(end) {
                Some(last) => format!(
                    "UPDATE {table} SET next_offset = {end} WHERE connector = {connector} AND topic = {topic} \
                     AND kafka_partition = {partition} AND next_offset = {last}"
                ),
                None => format!(
                    "INSERT INTO {table} (connector, topic, kafka_partition, next_offset) \
                     VALUES ({connector}, {topic}, {partition}, {end})"
                ),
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
