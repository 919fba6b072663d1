//! The schemas that give a type to a Parquet column of nothing but nulls.
//!
//! A tombstone has no schema, and a reader that takes a folder's types from one file fails if that file has the null
//! type. So such a column gets the type that the topic's other records have. This is settled only as the file is
//! written, and changes neither rows nor names, so a replay needs no knowledge of other records.

use std::sync::{Mutex, MutexGuard, PoisonError};

use culvert_record::Schema;

use crate::Field;
use crate::shape::Shape;

/// The latest schemas that one task has seen in a topic, in any partition and cut.
pub(crate) struct TopicSchemas {
    pub topic: String,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    key: Option<Schema>,
    value: Option<Schema>,
}

impl TopicSchemas {
    pub fn new(topic: &str) -> Self {
        Self { topic: topic.to_owned(), latest: Mutex::default() }
    }

    pub fn remember(&self, shape: &Shape) {
        let mut latest = self.lock();
        if let Some(schema) = shape.key.schema() {
            latest.key = Some(schema.clone());
        }
        if let Some(schema) = shape.value.schema() {
            latest.value = Some(schema.clone());
        }
    }

    /// Gives a schema to the key and the value of `shape` where they lack one, and returns the fields that got one.
    pub fn complete(&self, shape: &mut Shape) -> Vec<Field> {
        let latest = self.lock();
        let mut completed = Vec::new();
        for (field, side, schema) in
            [(Field::Key, &mut shape.key, &latest.key), (Field::Value, &mut shape.value, &latest.value)]
        {
            if let (None, Some(schema)) = (side.schema(), schema) {
                side.assume(schema.clone());
                completed.push(field);
            }
        }
        completed
    }

    fn lock(&self) -> MutexGuard<'_, Latest> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
