//! `RecordIsTombstone` holds for records whose value is null, with or without a schema.

use culvert_plugin::{Predicate, PredicatePlugin, factory};
use culvert_record::{Record, Value};

pub(super) static PLUGIN: PredicatePlugin = PredicatePlugin {
    class: "org.apache.kafka.connect.transforms.predicates.RecordIsTombstone",
    keys: &[],
    configure: |_| Some(factory::<dyn Predicate>(|| Box::new(RecordIsTombstone))),
};

struct RecordIsTombstone;

impl Predicate for RecordIsTombstone {
    fn test(&mut self, record: &Record<'_>) -> bool {
        matches!(record.value.value, Value::Null)
    }
}
