//! Where sources have got to, in the keys and values that Java keeps in its offsets file and topic.

use std::collections::BTreeMap;

use culvert_plugin::SourceOffsets;
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use crate::broker::RawEntry;

/// The stored offsets of every connector, by key. A value of `None` has been deleted.
pub type OffsetEntries = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// How far a source has got in one of its partitions. A null `position` deletes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Offset {
    /// The table, file or query, as the source names it.
    pub partition: Json,
    /// The source's place in it.
    pub position: Json,
}

impl Offset {
    /// The key and the value under which it is stored.
    pub fn entry(&self, connector: &str) -> RawEntry {
        let value = (!self.position.is_null()).then(|| self.position.to_string().into_bytes());
        (json!([connector, self.partition]).to_string().into_bytes(), value)
    }
}

/// One connector's offsets.
pub struct Offsets(Mutex<Vec<Offset>>);

impl Offsets {
    /// Picks out a connector's offsets. Entries that are deleted or unreadable are left out.
    pub fn among(entries: &OffsetEntries, connector: &str) -> Self {
        let prefix = format!("[{},", json!(connector)).into_bytes();
        let own = entries.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix));
        let read = |(key, value): (&Vec<u8>, &Option<Vec<u8>>)| {
            let [_, partition] = serde_json::from_slice::<[Json; 2]>(key).ok()?;
            Some(Offset { partition, position: serde_json::from_slice(value.as_ref()?).ok()? })
        };
        Self(Mutex::new(own.filter_map(read).filter(|offset| !offset.position.is_null()).collect()))
    }

    /// The offsets, as a list.
    pub fn into_vec(self) -> Vec<Offset> {
        self.0.into_inner()
    }

    /// Notes offsets that have been stored.
    pub(super) fn update(&self, stored: &[Offset]) {
        let mut offsets = self.0.lock();
        offsets.retain(|old| stored.iter().all(|new| new.partition != old.partition));
        offsets.extend_from_slice(stored);
    }
}

impl SourceOffsets for Offsets {
    /// A person may have stored a partition with its members in another order. That counts until the source has
    /// stored its own.
    fn get(&self, partition: &Json) -> Option<Json> {
        let offsets = self.0.lock();
        let equal = offsets.iter().filter(|offset| offset.partition == *partition);
        let text = partition.to_string();
        equal
            .max_by_key(|offset| text == format!("{}", offset.partition))
            .map(|offset| offset.position.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_is_found_in_any_order_of_its_members_but_best_in_its_own() {
        let offset = |partition, position: i32| Offset { partition, position: json!(position) };
        let (own, typed) = (json!({"protocol": "1", "table": "t"}), json!({"table": "t", "protocol": "1"}));
        let mut entries =
            OffsetEntries::from([offset(typed, 1).entry("a"), offset(own.clone(), 9).entry("ab")]);
        assert_eq!(Offsets::among(&entries, "a").get(&own), Some(json!(1)));
        entries.extend([offset(own.clone(), 2).entry("a")]);
        assert_eq!(Offsets::among(&entries, "a").get(&own), Some(json!(2)));
    }
}
