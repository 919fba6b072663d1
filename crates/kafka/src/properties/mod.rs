//! The properties that a client runs with.

mod rules;
mod translation;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::consumer::BaseConsumer;

pub use self::rules::Role;
use crate::context::Context;
use crate::{Error, Producer};

const METADATA_INTERVAL: &str = "topic.metadata.refresh.interval.ms";

/// librdkafka's properties for one client. It has no `Debug`, since a value may be a secret.
#[derive(Clone, Default)]
pub struct Properties(BTreeMap<&'static str, String>);

impl Properties {
    /// What Connect's consumers run with, and queues that fit `memory_bytes`.
    pub fn consumer(memory_bytes: usize) -> Self {
        // A fetch is limited by its compressed size, and each queued message costs some 500 bytes more
        // than its own.
        let fetch_bytes = (memory_bytes / 16).clamp(128 << 10, 16 << 20);
        Self::default()
            .with("group.protocol", "classic")
            .with("auto.offset.reset", "earliest")
            .with("isolation.level", "read_uncommitted")
            .with("check.crcs", true)
            .with("allow.auto.create.topics", true)
            .with("enable.auto.commit", false)
            .with("enable.auto.offset.store", false)
            .with("enable.partition.eof", true)
            .with("reconnect.backoff.ms", 50)
            .with("reconnect.backoff.max.ms", 1000)
            .with(METADATA_INTERVAL, 30_000)
            .with("queued.min.messages", 1)
            .with("fetch.queue.backoff.ms", 2)
            // A request for idle partitions alone holds up the busy ones for this long.
            .with("fetch.wait.max.ms", 100)
            .with("fetch.max.bytes", fetch_bytes)
            .with("max.partition.fetch.bytes", fetch_bytes / 4)
            // It may not exceed `fetch.max.bytes`, and limits nothing that a consumer does.
            .with("message.max.bytes", 1000)
    }

    /// What Connect's producers run with.
    pub fn producer() -> Self {
        Self::default()
            .with("acks", "all")
            .with("max.in.flight.requests.per.connection", 1)
            .with("delivery.timeout.ms", 0)
            .with("delivery.report.only.error", true)
            .with("partitioner", "murmur2_random")
            .with("message.max.bytes", 1 << 20)
            .with("queue.buffering.max.kbytes", 4 << 10)
            .with("reconnect.backoff.max.ms", 1000)
    }

    /// The same, with one of librdkafka's properties set.
    pub fn with(mut self, key: &'static str, value: impl ToString) -> Self {
        self.0.insert(key, value.to_string());
        self
    }

    /// The same, with `overrides` on top.
    pub fn merged(mut self, overrides: &Self) -> Self {
        self.0.extend(overrides.0.clone());
        self
    }

    /// One of librdkafka's properties.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Whether a consumer's properties fit together. It connects to nothing.
    pub fn validate_consumer(&self) -> Result<(), Error> {
        let mut config = self.config();
        let client = config.remove("bootstrap.servers").create_with_context(Context::default());
        Ok(client.map(|_: BaseConsumer<Context>| ())?)
    }

    /// The same for a producer's.
    pub fn validate_producer(&self) -> Result<(), Error> {
        let mut offline = self.clone();
        offline.0.remove("bootstrap.servers");
        Producer::new(&offline).map(drop)
    }

    pub(crate) fn metadata_interval(&self) -> Duration {
        Duration::from_millis(self.get(METADATA_INTERVAL).and_then(|it| it.parse().ok()).unwrap_or_default())
    }

    pub(crate) fn config(&self) -> ClientConfig {
        let mut config: ClientConfig =
            self.0.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
        // Java's default. The newer protocol has its assignor on the broker.
        if self.get("group.protocol") == Some("classic")
            && self.get("partition.assignment.strategy").is_none()
        {
            config.set("partition.assignment.strategy", "range");
        }
        config.set_log_level(rdkafka::config::RDKafkaLogLevel::Warning);
        config
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_fit_together_and_conflicts_are_found_offline() {
        for memory_bytes in [0, 16 << 20, 1 << 40] {
            assert_eq!(Properties::consumer(memory_bytes).with("group.id", "g").validate_consumer(), Ok(()));
        }
        let conflict = Properties::consumer(0).with("group.id", "g").with("max.poll.interval.ms", 1000);
        assert!(conflict.validate_consumer().unwrap_err().to_string().contains("session.timeout.ms"));
    }
}
