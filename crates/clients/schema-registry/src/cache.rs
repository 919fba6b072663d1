use std::time::{Duration, Instant};

use culvert_error::Error;

const CAPACITY: usize = 1000;

/// What one task has compiled, by topic and key. [`Registry::cache`](crate::Registry::cache) makes one.
pub struct Cache<K, T> {
    /// The most recently used comes first, so a run of like records costs one comparison each.
    entries: Vec<Entry<K, T>>,
    lifetime: Option<Duration>,
}

struct Entry<K, T> {
    topic: String,
    key: K,
    value: Box<T>,
    expires: Option<Instant>,
}

impl<K: PartialEq + Clone, T> Cache<K, T> {
    pub(crate) fn new(lifetime: Option<Duration>) -> Self {
        Self { entries: Vec::new(), lifetime }
    }

    /// The value for `topic` and `key`, which `make` supplies if it is missing or has expired.
    #[inline]
    pub fn get_or_make(
        &mut self,
        topic: &str,
        key: &K,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<&mut T, Error> {
        match self.entries.iter().position(|entry| entry.key == *key && entry.topic == topic) {
            Some(index) if self.entries[index].expires.is_none_or(|expires| Instant::now() < expires) => {
                if index > 0 {
                    self.entries[..=index].rotate_right(1);
                }
            }
            expired => self.insert(topic, key, make()?, expired),
        }
        Ok(&mut self.entries[0].value)
    }

    fn insert(&mut self, topic: &str, key: &K, value: T, replaces: Option<usize>) {
        if let Some(index) = replaces {
            self.entries.remove(index);
        }
        self.entries.truncate(CAPACITY - 1);
        let expires = self.lifetime.map(|lifetime| Instant::now() + lifetime);
        self.entries
            .insert(0, Entry { topic: topic.to_owned(), key: key.clone(), value: value.into(), expires });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get(cache: &mut Cache<usize, u8>, topic: &str, key: usize, fresh: u8) -> u8 {
        *cache.get_or_make(topic, &key, || Ok(fresh)).unwrap()
    }

    #[test]
    fn entries_are_by_topic_and_key_and_the_least_recently_used_goes() {
        let mut cache = Cache::new(None);
        assert_eq!([get(&mut cache, "a", 0, 1), get(&mut cache, "b", 0, 2)], [1, 2]);
        for key in 1..CAPACITY {
            get(&mut cache, "a", key, 0);
            assert_eq!(get(&mut cache, "a", 0, 9), 1);
        }
        assert_eq!(get(&mut cache, "b", 0, 9), 9);
    }

    #[test]
    fn neither_an_expired_value_nor_a_failure_is_kept() {
        let mut cache = Cache::new(Some(Duration::ZERO));
        assert_eq!(get(&mut cache, "a", 0, 1), 1);
        assert!(cache.get_or_make("a", &0, || Err(Error::retry("away"))).is_err());
        assert_eq!(get(&mut cache, "a", 0, 2), 2);
        assert_eq!(cache.entries.len(), 1);
    }
}
