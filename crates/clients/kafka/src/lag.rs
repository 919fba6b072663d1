//! How far consumer groups are behind, seen from outside.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::consumer::BaseConsumer;

use crate::admin::{METADATA_TIMEOUT, topic_names};
use crate::client::Handle;
use crate::group::{explain, group_name};
use crate::native::{Client, GroupRequests, Isolation};
use crate::{Partition, Properties, Reply, Topics, logs};

/// Where a group stands in one partition.
pub struct PartitionLag {
    /// The partition.
    pub partition: Partition,
    /// The group's offset, if it has one.
    pub committed: Option<i64>,
    /// The high watermark, if the leader has told it.
    pub end: Option<i64>,
    /// The offsets that a member would have to read, if the leader has told its log.
    pub lag: Option<u64>,
}

/// One client for all the groups whose consumers reach the brokers in the same way. It joins none and creates no topic.
///
/// It belongs to the thread that made it. Make a new one after an error, as for a [`Group`](crate::Group).
pub struct LagReader {
    client: Client,
    /// The cluster's topics, and when they were listed.
    listing: Option<(Vec<String>, Instant)>,
}

impl LagReader {
    /// The properties of a reader for this consumer's group. Groups with equal ones can share a reader.
    pub fn properties(consumer: &Properties) -> Properties {
        consumer.clone().without("group.id").without("group.instance.id").with("client.id", "culvert-lag")
    }

    /// Starts to connect.
    pub fn new(consumer: &Properties) -> Result<Self, Error> {
        Ok(Self { client: BaseConsumer::start(&Self::properties(consumer))?, listing: None })
    }

    /// Where the group of `consumer` stands in each partition of those `topics` that exist.
    pub fn read(&mut self, consumer: &Properties, topics: &Topics) -> Result<Vec<PartitionLag>, Error> {
        let names = match topics {
            Topics::Named(names) => names.clone(),
            pattern => pattern.select(self.all_topics(consumer.metadata_interval())?),
        };
        let partitions = Reply::new(logs::partitions_of(&self.client, names, METADATA_TIMEOUT)).wait();
        // A refused login explains more than the timeout that follows from it.
        self.client.catch_up()?;
        let partitions = partitions?;
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        // The offsets are fetched first, so that one beyond a log's end is not merely the newer of the two.
        let offsets = self.committed(&group_name(consumer)?)?;
        let isolation = Isolation::ReadUncommitted;
        let states = logs::log_states(&self.client, partitions.clone(), isolation, METADATA_TIMEOUT);
        let skips_to_end = consumer.get("auto.offset.reset") == Some("latest");
        let mut lags = Vec::new();
        for (partition, state) in partitions.into_iter().zip(Reply::new(states).wait()?) {
            let committed = offsets.get(&partition).copied().filter(|offset| *offset >= 0);
            let log = state.log.ok();
            let lag = log.map(|log| match committed {
                Some(offset) if offset <= log.end => log.lag_at(offset),
                _ if skips_to_end => 0,
                _ => log.lag_at(log.start),
            });
            lags.push(PartitionLag { partition, committed, end: log.map(|log| log.end), lag });
        }
        Ok(lags)
    }

    fn all_topics(&mut self, max_age: Duration) -> Result<&[String], Error> {
        let listing = match self.listing.take() {
            Some((names, time)) if time.elapsed() < max_age => (names, time),
            _ => (topic_names(&*self.client, METADATA_TIMEOUT)?, Instant::now()),
        };
        Ok(&self.listing.insert(listing).0)
    }

    fn committed(&self, group: &CStr) -> Result<BTreeMap<Partition, i64>, Error> {
        let offsets = GroupRequests { client: &self.client, group, timeout: METADATA_TIMEOUT }.offsets();
        explain(&self.client, group, offsets).map(BTreeMap::from_iter)
    }
}
