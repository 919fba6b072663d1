//! The keys that say what becomes of a record's fields.

use culvert_config::key_type::List;
use culvert_config::{Key, Section};

use super::keys::{self, InsertMode, KeyMode, TimestampUnit};
use crate::write_target::Action;

const KAFKA_COLUMNS: [&str; 3] = ["__connect_topic", "__connect_partition", "__connect_offset"];

pub struct Rules {
    /// For a record that has a value.
    pub action: Action,
    pub key_mode: KeyMode,
    pub key_fields: Vec<String>,
    pub whitelist: Vec<String>,
    pub deletes: bool,
    pub uses_defaults: bool,
    pub timestamp_fields: Vec<String>,
    pub timestamp_units_per_micro: i64,
    pub string_column: String,
}

impl Rules {
    pub fn read(file: &Section<'_>) -> Self {
        let owned = |key: &Key<List>| file.get(key).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let mut rules = Self {
            action: match file.get(&keys::INSERT_MODE) {
                InsertMode::Insert | InsertMode::Multi => Action::Insert,
                InsertMode::Upsert => Action::Upsert,
                InsertMode::Update => Action::Update,
            },
            key_mode: file.get(&keys::KEY_MODE),
            key_fields: owned(&keys::KEY_FIELDS),
            whitelist: owned(&keys::WHITELIST),
            deletes: file.get(&keys::DELETES),
            uses_defaults: file.replaces_nulls(&keys::USES_DEFAULTS, true),
            timestamp_fields: owned(&keys::TIMESTAMP_FIELDS),
            timestamp_units_per_micro: match file.get(&keys::TIMESTAMP_UNIT) {
                TimestampUnit::Microseconds => 1,
                TimestampUnit::Nanoseconds => 1000,
            },
            string_column: file.get(&keys::STRING_COLUMN).unwrap_or_default().to_owned(),
        };
        match (rules.key_mode, rules.key_fields.len()) {
            (KeyMode::None, _) if rules.action != Action::Insert => {
                file.error(&keys::KEY_MODE, "an upsert or an update needs a key to find its row by");
            }
            (KeyMode::None, 1..) => file.warn(&keys::KEY_FIELDS, "has no effect while `pk.mode` is none"),
            (KeyMode::Kafka, 0) => rules.key_fields = KAFKA_COLUMNS.map(str::to_owned).into(),
            (KeyMode::Kafka, 1 | 2 | 4..) => {
                file.error(
                    &keys::KEY_FIELDS,
                    "name three columns: for the topic, the partition and the offset",
                );
            }
            _ => {}
        }
        if rules.deletes && rules.key_mode != KeyMode::RecordKey {
            file.error(&keys::DELETES, "a tombstone has only its key, so this needs `pk.mode=record_key`");
        }
        rules
    }

    /// Whether the key is Kafka's coordinates under their default names.
    pub fn has_default_coordinates(&self) -> bool {
        self.key_mode == KeyMode::Kafka && self.key_fields == KAFKA_COLUMNS
    }
}
