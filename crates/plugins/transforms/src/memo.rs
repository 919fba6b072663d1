//! Small caches. Each starts afresh when it is full, which a connector's few schemas and topics never make it.

use culvert_error::Error;
use culvert_record::Schema;
use indexmap::IndexMap;

/// What was worked out for each schema.
#[derive(Clone)]
pub(crate) struct BySchema<T>(Vec<(Schema, T)>);

impl<T> Default for BySchema<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> BySchema<T> {
    const CAPACITY: usize = 128;

    #[inline]
    pub fn get(
        &mut self,
        schema: &Schema,
        learn: impl FnOnce() -> Result<T, Error>,
    ) -> Result<&mut T, Error> {
        // Converters hand out the same schema again and again, so its address nearly always finds it.
        let index = match self.0.iter().position(|(known, _)| std::ptr::eq(&**known, &**schema)) {
            Some(index) => index,
            None => self.find_equal_or_add(schema, learn)?,
        };
        Ok(&mut self.0[index].1)
    }

    #[cold]
    fn find_equal_or_add(
        &mut self,
        schema: &Schema,
        learn: impl FnOnce() -> Result<T, Error>,
    ) -> Result<usize, Error> {
        if let Some(index) = self.0.iter().position(|(known, _)| known == schema) {
            self.0[index].0 = schema.clone();
            return Ok(index);
        }
        if self.0.len() == Self::CAPACITY {
            self.0.clear();
        }
        self.0.push((schema.clone(), learn()?));
        Ok(self.0.len() - 1)
    }
}

/// What was worked out for each topic.
#[derive(Clone)]
pub(crate) struct ByTopic<T>(IndexMap<Box<str>, T, foldhash::fast::RandomState>);

impl<T> Default for ByTopic<T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<T> ByTopic<T> {
    const CAPACITY: usize = 4096;

    #[inline]
    pub fn get(&mut self, topic: &str, learn: impl FnOnce() -> T) -> &mut T {
        let index = self.0.get_index_of(topic).unwrap_or_else(|| {
            if self.0.len() == Self::CAPACITY {
                self.0.clear();
            }
            self.0.insert_full(topic.into(), learn()).0
        });
        &mut self.0[index]
    }
}
