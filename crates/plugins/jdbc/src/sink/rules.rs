//! The keys that say what becomes of a record's fields.

use culvert_config::key_type::List;
use culvert_config::{Key, Section, Severity};

use super::field_filter::FieldFilter;
use super::keys::{self, InsertMode, KeyMode, TimestampUnit};
use super::setting_names::SettingNames;
use crate::write_target::Action;

pub const KAFKA_COLUMNS: [&str; 3] = ["__connect_topic", "__connect_partition", "__connect_offset"];

pub struct Rules {
    /// For a record that has a value.
    pub action: Action,
    pub key_mode: KeyMode,
    pub key_fields: Vec<String>,
    pub filter: FieldFilter,
    pub deletes: bool,
    pub uses_defaults: bool,
    pub timestamp_fields: Vec<String>,
    pub timestamp_units_per_micro: i64,
    pub string_column: String,
}

impl From<InsertMode> for Action {
    fn from(mode: InsertMode) -> Self {
        match mode {
            InsertMode::Insert | InsertMode::Multi => Self::Insert,
            InsertMode::Upsert => Self::Upsert,
            InsertMode::Update => Self::Update,
        }
    }
}

impl Rules {
    pub fn read(file: &Section<'_>) -> Self {
        let owned = |key: &Key<List>| file.get(key).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let mut rules = Self {
            action: file.get(&keys::INSERT_MODE).into(),
            key_mode: file.get(&keys::KEY_MODE),
            key_fields: owned(&keys::KEY_FIELDS),
            filter: FieldFilter::only(&file.get(&keys::WHITELIST)),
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
            (KeyMode::Kafka, 0) => rules.key_fields = KAFKA_COLUMNS.map(str::to_owned).into(),
            (KeyMode::Kafka, 1 | 2 | 4..) => {
                file.error(
                    &keys::KEY_FIELDS,
                    "name three columns: for the topic, the partition and the offset",
                );
            }
            _ => {}
        }
        rules.check_key(file, &keys::NAMES);
        rules
    }

    /// Reports a key that does not suit the action.
    pub fn check_key(&self, file: &Section<'_>, SettingNames { key_mode, key_fields, .. }: &SettingNames) {
        if self.key_mode == KeyMode::None && self.action != Action::Insert {
            file.report(Severity::Error, key_mode, "an upsert or an update needs a key to find its row by");
        } else if self.key_mode == KeyMode::None && !self.key_fields.is_empty() {
            file.report(
                Severity::Warning,
                key_fields,
                format_args!("has no effect while `{key_mode}` is none"),
            );
        }
        if self.deletes && self.key_mode != KeyMode::RecordKey {
            let problem = format_args!("a tombstone has only its key, so this needs `{key_mode}=record_key`");
            file.error(&keys::DELETES, problem);
        }
    }

    /// Whether the key is Kafka's coordinates under their default names.
    pub fn has_default_coordinates(&self) -> bool {
        self.key_mode == KeyMode::Kafka && self.key_fields == KAFKA_COLUMNS
    }
}
