use std::sync::{Mutex, PoisonError};

use culvert_connector::Failure;
use foldhash::HashMap;

/// A router that works by time makes new topics for ever.
const MAX_REMEMBERED: usize = 10_000;

/// The source of each topic and partition that a connector's tasks have put into a name.
#[derive(Default)]
pub(super) struct Routes(Mutex<HashMap<(String, i32), String>>);

impl Routes {
    /// Fails if another source's offsets go into the same names, where they would replace each other.
    pub fn claim(&self, topic: &str, partition: i32, source: &str) -> Result<(), Failure> {
        let mut routes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if routes.len() >= MAX_REMEMBERED {
            routes.clear();
        }
        let first = routes.entry((topic.to_owned(), partition)).or_insert_with(|| source.to_owned());
        if first == source {
            return Ok(());
        }
        Err(Failure::Config(format!(
            "topics {first} and {source} both become {topic}, so their objects would replace each other; \
             route them to different names"
        )))
    }
}
