//! The properties that a client runs with.

mod rules;
mod translation;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_config::{Finding, Section, Severity};
use culvert_error::Error;
use rdkafka::ClientConfig;
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::BaseConsumer;
use rdkafka::producer::BaseProducer;

pub use self::rules::Role;
pub use self::values::bootstrap_servers;
use crate::context::Context;
use crate::error::from_client;
use crate::security::{Login, Security};

const METADATA_INTERVAL: &str = "topic.metadata.refresh.interval.ms";

/// The properties of one client. It has no `Debug`, since a value may be a secret.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Properties {
    /// Most properties, in librdkafka's spelling.
    native: BTreeMap<&'static str, String>,
    /// The security properties, in Java's spelling. They can be translated only once every override is in.
    security: BTreeMap<String, String>,
}

impl Properties {
    /// What Connect's consumers run with, and queues that fit `memory_bytes`.
    pub fn consumer(memory_bytes: usize) -> Self {
        // The most that a fetch may grow to. `FetchSize` keeps it smaller where records inflate.
        let fetch_bytes = (memory_bytes / 32).clamp(128 << 10, 16 << 20);
        Self::default()
            .with("group.protocol", "classic")
            .with("auto.offset.reset", "earliest")
            .with("isolation.level", "read_committed")
            .with("check.crcs", true)
            .with("allow.auto.create.topics", true)
            .with("enable.auto.commit", false)
            .with("enable.auto.offset.store", false)
            .with("enable.partition.eof", true)
            .with("reconnect.backoff.ms", 50)
            .with("reconnect.backoff.max.ms", 1000)
            .with(METADATA_INTERVAL, 30_000)
            .with("queued.min.messages", 1)
            .with("queued.max.messages.kbytes", (8 * fetch_bytes) >> 10)
            .with("fetch.queue.backoff.ms", 2)
            // Java's `request.timeout.ms`. A connection that stays silent for this long is replaced.
            .with("socket.timeout.ms", 30_000)
            .with("fetch.max.bytes", fetch_bytes)
            .with("max.partition.fetch.bytes", fetch_bytes / 2)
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

    /// Sets one of librdkafka's properties.
    pub fn with(mut self, key: &'static str, value: impl ToString) -> Self {
        self.native.insert(key, value.to_string());
        self
    }

    pub(crate) fn without(mut self, key: &str) -> Self {
        self.native.remove(key);
        self
    }

    /// Puts `overrides` on top of these properties.
    pub fn merged(mut self, overrides: &Self) -> Self {
        self.native.extend(overrides.native.clone());
        self.security.extend(overrides.security.clone());
        self
    }

    /// One of librdkafka's properties.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.native.get(key).map(String::as_str)
    }

    /// Sets one of Java's security properties.
    pub fn with_security(mut self, key: &str, value: &str) -> Self {
        self.security.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Reports what is wrong with the whole, under `section`. It reads key stores, and connects to nothing.
    pub fn check(&self, role: Role, section: &Section<'_>) {
        let (security, findings) = self.read_security();
        for Finding { severity, key, message, .. } in &findings {
            section.report(*severity, key.as_deref().unwrap_or_default(), message);
        }
        fn create<C: FromClientConfigAndContext<Context>>(config: &ClientConfig) -> Result<(), Error> {
            config.create_with_context::<_, C>(Context::new(config)).map(drop).map_err(from_client)
        }
        let mut config = self.config_with(&security);
        // A consumer that has a group takes 100 ms to close.
        config.remove("bootstrap.servers").remove("group.id");
        let outcome = match role {
            _ if findings.iter().any(Finding::is_error) => Ok(()),
            Role::Consumer => create::<BaseConsumer<Context>>(&config),
            Role::Producer | Role::Admin => create::<BaseProducer<Context>>(&config),
        };
        if let Err(conflict) = outcome {
            section.report(Severity::Error, "*", conflict);
        }
    }

    pub(crate) fn metadata_interval(&self) -> Duration {
        self.duration(METADATA_INTERVAL).unwrap_or_default()
    }

    /// One of librdkafka's properties that counts milliseconds.
    pub(crate) fn duration(&self, key: &str) -> Option<Duration> {
        self.get(key)?.parse().ok().map(Duration::from_millis)
    }

    pub(crate) fn compresses(&self) -> bool {
        self.get("compression.type").is_some_and(|codec| codec != "none")
    }

    pub(crate) fn number(&self, key: &str) -> Option<usize> {
        self.get(key)?.parse().ok()
    }

    pub(crate) fn config(&self) -> Result<(ClientConfig, Option<Box<dyn Login>>), Error> {
        let (security, findings) = self.read_security();
        match findings.into_iter().find(Finding::is_error) {
            Some(Finding { key, message, .. }) => {
                Err(Error::config(format!("{}: {message}", key.unwrap_or_default())))
            }
            None => Ok((self.config_with(&security), security.login)),
        }
    }

    fn read_security(&self) -> (Security, Vec<Finding>) {
        Security::read(&self.security, self.get("bootstrap.servers").unwrap_or_default())
    }

    fn config_with(&self, security: &Security) -> ClientConfig {
        let all = self.native.iter().chain(security.native.iter().map(|(key, value)| (key, value)));
        let mut config: ClientConfig = all.map(|(key, value)| (key.to_string(), value.clone())).collect();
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
    use culvert_config::{Config, Settings};

    use super::*;

    fn findings(properties: Properties) -> String {
        let config = Config::new(Settings::new("w", [("", ""); 0]));
        properties.with("group.id", "g").check(Role::Consumer, &config.root());
        config.finish().iter().map(Finding::to_string).collect()
    }

    #[test]
    fn defaults_fit_together_and_conflicts_are_found_offline() {
        for memory_bytes in [0, 16 << 20, 1 << 40] {
            assert_eq!(findings(Properties::consumer(memory_bytes)), "");
        }
        assert!(
            findings(Properties::consumer(0).with("max.poll.interval.ms", 1000))
                .contains("session.timeout.ms")
        );
    }
}
