//! A consumer group, seen from outside.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::time::Duration;

use culvert_error::Error;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use crate::client::Handle;
use crate::error::{from_client, from_code};
use crate::native::{Client, GroupRequests};
use crate::{Partition, Properties};

/// A new group's coordinator can take a while to come up.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// The group that a consumer's `group.id` names. It is not joined.
///
/// Make a new one after an error: librdkafka goes on asking the first coordinator, even once that has moved.
pub struct Group {
    name: CString,
    client: Client,
}

impl Group {
    /// Starts to connect.
    pub fn of(consumer: &Properties) -> Result<Self, Error> {
        Ok(Self { name: group_name(consumer)?, client: BaseConsumer::start(consumer)? })
    }

    /// The `client.id` of each member.
    pub fn members(&self) -> Result<BTreeSet<String>, Error> {
        self.explain(self.requests().members())
    }

    /// Every offset that the group has committed.
    pub fn offsets(&self) -> Result<BTreeMap<Partition, i64>, Error> {
        let list = self.explain(self.requests().offsets())?;
        let committed = list.into_iter().filter(|(_, offset)| *offset >= 0);
        Ok(committed.collect())
    }

    /// Commits offsets, and deletes those that are `None`. The broker refuses while the group has members.
    pub fn alter(&self, offsets: &BTreeMap<Partition, Option<i64>>) -> Result<(), Error> {
        let committed = self.offsets()?;
        let mut set = TopicPartitionList::new();
        let mut deleted = TopicPartitionList::new();
        for (partition @ Partition { topic, number }, offset) in offsets {
            match offset {
                Some(offset) => {
                    set.add_partition_offset(topic, *number, Offset::Offset(*offset)).map_err(from_client)?
                }
                None if committed.contains_key(partition) => _ = deleted.add_partition(topic, *number),
                None => {}
            }
        }
        if set.count() > 0 {
            self.client.commit(&set, CommitMode::Sync).map_err(from_client)?;
        }
        if deleted.count() > 0 {
            self.explain(self.requests().delete_offsets(&deleted))?;
        }
        Ok(())
    }

    fn requests(&self) -> GroupRequests<'_> {
        GroupRequests { client: &self.client, group: &self.name, timeout: REQUEST_TIMEOUT }
    }

    fn explain<T>(&self, outcome: Result<T, Code>) -> Result<T, Error> {
        explain(&self.client, &self.name, outcome)
    }
}

pub(crate) fn group_name(consumer: &Properties) -> Result<CString, Error> {
    CString::new(consumer.get("group.id").unwrap_or_default())
        .map_err(|_| Error::config("the group's name holds a NUL"))
}

/// The outcome of a request about a group, unless the client has met something worse meanwhile.
pub(crate) fn explain<T>(client: &Client, group: &CStr, outcome: Result<T, Code>) -> Result<T, Error> {
    client.catch_up()?;
    outcome.map_err(|code| from_code(code, format_args!("group {}: {code}", group.to_string_lossy())))
}
