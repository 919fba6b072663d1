//! Java's client properties, in librdkafka's terms.

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_config::{Section, Severity, nearest};
use rdkafka::ClientConfig;
use rdkafka::consumer::BaseConsumer;

use crate::context::Context;
use crate::{Error, Producer};

/// The kind of client that properties are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A consumer.
    Consumer,
    /// A producer.
    Producer,
    /// A client that creates topics.
    Admin,
}

/// librdkafka's properties for one client. It has no `Debug`, since a value may be a secret.
#[derive(Clone, Default)]
pub struct Properties(BTreeMap<&'static str, String>);

type Convert = fn(&str) -> Result<String, String>;

#[derive(Clone, Copy)]
enum Rule {
    /// librdkafka's key of the same name takes the value as it is.
    Same,
    /// This key takes the converted value.
    To(&'static str, Convert),
    /// It tunes something that only Java's client has.
    Moot,
    /// It is dropped with a warning that gives this reason.
    Dropped(&'static str),
}

use Rule::{Dropped, Moot, Same, To};

const METADATA_INTERVAL: &str = "topic.metadata.refresh.interval.ms";
const NO_JAVA: Rule = Dropped("Culvert cannot load Java classes");
const CONVERTED: Rule = Dropped("the converters do this");

const COMMON: &[(&str, Rule)] = &[
    ("bootstrap.servers", To("bootstrap.servers", servers)),
    ("security.protocol", To("security.protocol", protocol)),
    ("client.id", Same),
    ("client.rack", Same),
    ("client.dns.lookup", Same),
    ("connections.max.idle.ms", To("connections.max.idle.ms", zero_for_unset)),
    ("metadata.max.age.ms", To(METADATA_INTERVAL, within::<100, 3_600_000>)),
    ("metadata.recovery.strategy", Same),
    ("receive.buffer.bytes", To("socket.receive.buffer.bytes", zero_for_unset)),
    ("send.buffer.bytes", To("socket.send.buffer.bytes", zero_for_unset)),
    ("reconnect.backoff.ms", Same),
    ("reconnect.backoff.max.ms", Same),
    ("request.timeout.ms", To("socket.timeout.ms", within::<10, 300_000>)),
    ("retry.backoff.ms", To("retry.backoff.ms", within::<1, 300_000>)),
    ("retry.backoff.max.ms", To("retry.backoff.max.ms", within::<1, 300_000>)),
    (
        "socket.connection.setup.timeout.ms",
        To("socket.connection.setup.timeout.ms", within::<1000, 3_600_000>),
    ),
    ("socket.connection.setup.timeout.max.ms", Moot),
    ("enable.metrics.push", Same),
    ("default.api.timeout.ms", Moot),
    ("interceptor.classes", NO_JAVA),
    ("metric.reporters", NO_JAVA),
];

const CONSUMER: &[(&str, Rule)] = &[
    ("group.id", Same),
    ("group.instance.id", Same),
    ("group.protocol", To("group.protocol", lower_case)),
    ("group.remote.assignor", Same),
    ("partition.assignment.strategy", To("partition.assignment.strategy", assignors)),
    ("session.timeout.ms", Same),
    ("heartbeat.interval.ms", Same),
    ("max.poll.interval.ms", To("max.poll.interval.ms", within::<1, 86_400_000>)),
    ("max.poll.records", Moot),
    ("auto.offset.reset", To("auto.offset.reset", offset_reset)),
    ("isolation.level", Same),
    ("check.crcs", Same),
    ("allow.auto.create.topics", Same),
    ("fetch.min.bytes", To("fetch.min.bytes", within::<1, 100_000_000>)),
    ("fetch.max.bytes", To("fetch.max.bytes", within::<1000, 2_000_000_000>)),
    ("fetch.max.wait.ms", To("fetch.wait.max.ms", within::<0, 300_000>)),
    ("max.partition.fetch.bytes", To("max.partition.fetch.bytes", within::<1, 1_000_000_000>)),
    ("enable.auto.commit", Dropped("an offset is committed only once its record is stored")),
    ("auto.commit.interval.ms", Moot),
    ("key.deserializer", CONVERTED),
    ("value.deserializer", CONVERTED),
];

const PRODUCER: &[(&str, Rule)] = &[
    ("acks", Same),
    ("batch.size", To("batch.size", within::<1, 2_000_000_000>)),
    ("buffer.memory", To("queue.buffering.max.kbytes", kibibytes)),
    ("compression.type", Same),
    ("delivery.timeout.ms", Same),
    ("enable.idempotence", Same),
    ("linger.ms", Same),
    ("max.block.ms", Moot),
    ("max.in.flight.requests.per.connection", Same),
    ("max.request.size", To("message.max.bytes", within::<1000, 1_000_000_000>)),
    ("retries", Same),
    ("key.serializer", CONVERTED),
    ("value.serializer", CONVERTED),
];

const ADMIN: &[(&str, Rule)] = &[("retries", Moot)];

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
            .with("queued.max.messages.kbytes", fetch_bytes * 4 / 1024)
            .with("queued.min.messages", fetch_bytes / 128)
            .with("fetch.queue.backoff.ms", 2)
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
            .with("partitioner", "murmur2_random")
            .with("message.max.bytes", 1 << 20)
            .with("queue.buffering.max.kbytes", 4 << 10)
            .with("reconnect.backoff.max.ms", 1000)
    }

    /// Translates every key in a section such as `consumer.`, and reports what cannot be honoured.
    pub fn translate(role: Role, section: &Section<'_>) -> Self {
        Self::translate_entries(role, section, section.claim_all())
    }

    /// The same, for chosen `entries` of the section.
    pub fn translate_entries<'a>(
        role: Role,
        section: &Section<'_>,
        entries: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let own = match role {
            Role::Consumer => CONSUMER,
            Role::Producer => PRODUCER,
            Role::Admin => ADMIN,
        };
        let rules = || COMMON.iter().chain(own);
        let mut properties = Self::default();
        for (name, value) in entries {
            let warn = |reason: &str| section.report(Severity::Warning, name, reason);
            let (key, converted) = match rules().find(|(java, _)| *java == name) {
                Some(&(java, Same)) => (java, Ok(value.to_owned())),
                Some(&(_, To(key, convert))) => (key, convert(value)),
                other => {
                    match other {
                        Some((_, Dropped(reason))) => warn(&format!("ignored, since {reason}")),
                        Some(_) => {}
                        None if name.starts_with("ssl.") || name.starts_with("sasl.") => {
                            warn("has no effect while `security.protocol` is PLAINTEXT");
                        }
                        None => {
                            let known = nearest(name, rules().map(|(java, _)| *java)).unwrap_or_default();
                            warn(&format!(
                                "unknown key, ignored; did you mean `{}`?",
                                section.full_name(known)
                            ));
                        }
                    }
                    continue;
                }
            };
            match converted.and_then(|value| accepted(key, value)) {
                Ok(value) => properties = properties.with(key, value),
                Err(cause) => section.report(Severity::Error, name, cause),
            }
        }
        properties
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

fn accepted(key: &str, value: String) -> Result<String, String> {
    match ClientConfig::new().set(key, &value).create_native_config() {
        Ok(_) => Ok(value),
        Err(_) => Err(format!("`{value}` is not a value that this property takes")),
    }
}

fn servers(list: &str) -> Result<String, String> {
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    let addresses: Vec<_> =
        items.map(|item| item.split_once("://").map_or(item, |(_, address)| address)).collect();
    let has_port =
        |address: &&str| address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if addresses.is_empty() || !addresses.iter().all(has_port) {
        return Err(format!("`{list}` is not a list of host:port"));
    }
    Ok(addresses.join(","))
}

fn protocol(name: &str) -> Result<String, String> {
    if name.eq_ignore_ascii_case("PLAINTEXT") {
        lower_case(name)
    } else {
        Err(format!("`{name}` is not supported; Culvert reaches brokers by PLAINTEXT only"))
    }
}

fn assignors(list: &str) -> Result<String, String> {
    let mut names = Vec::new();
    for class in list.split(',').map(str::trim) {
        names.push(match class.strip_prefix("org.apache.kafka.clients.consumer.") {
            Some("RangeAssignor") => "range",
            Some("RoundRobinAssignor") => "roundrobin",
            Some("CooperativeStickyAssignor") => "cooperative-sticky",
            _ => {
                return Err(format!(
                    "`{class}` is not supported; use RangeAssignor, RoundRobinAssignor or \
                     CooperativeStickyAssignor, from the package org.apache.kafka.clients.consumer"
                ));
            }
        });
    }
    // Java rebalances eagerly if any assignor does. librdkafka refuses the mix.
    if names.iter().any(|name| *name != "cooperative-sticky") {
        names.retain(|name| *name != "cooperative-sticky");
    }
    Ok(names.join(","))
}

fn offset_reset(policy: &str) -> Result<String, String> {
    match policy.to_lowercase().as_str() {
        "none" => Ok("error".to_owned()),
        known @ ("earliest" | "latest") => Ok(known.to_owned()),
        _ => Err(format!("`{policy}` is not supported; use earliest, latest or none")),
    }
}

fn lower_case(text: &str) -> Result<String, String> {
    Ok(text.to_lowercase())
}

/// Java takes a wider range than librdkafka, and the nearest value means much the same.
fn within<const LEAST: i64, const MOST: i64>(text: &str) -> Result<String, String> {
    Ok(number(text)?.clamp(LEAST, MOST).to_string())
}

/// Java's −1 is librdkafka's 0.
fn zero_for_unset(text: &str) -> Result<String, String> {
    within::<0, 100_000_000>(text)
}

fn kibibytes(text: &str) -> Result<String, String> {
    Ok((number(text)? / 1024).max(1).to_string())
}

fn number(text: &str) -> Result<i64, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}

#[cfg(test)]
mod tests {
    use culvert_config::{Config, Finding, Settings};

    use super::*;

    fn translate(entries: &[(&str, &str)]) -> (Properties, Vec<String>) {
        let config =
            Config::new(Settings::new("w", entries.iter().map(|(key, it)| (format!("consumer.{key}"), *it))));
        let properties = Properties::translate(Role::Consumer, &config.root().within("consumer"));
        (properties, config.finish().iter().map(Finding::to_string).collect())
    }

    #[test]
    fn names_and_values_become_librdkafkas() {
        let assignors = "org.apache.kafka.clients.consumer.RangeAssignor, \
                         org.apache.kafka.clients.consumer.CooperativeStickyAssignor";
        let (properties, findings) = translate(&[
            ("bootstrap.servers", "PLAINTEXT://a:1, b:2"),
            ("auto.offset.reset", "none"),
            ("fetch.max.wait.ms", "20"),
            ("max.poll.interval.ms", "2147483647"),
            ("max.poll.records", "500"),
            ("partition.assignment.strategy", assignors),
            ("receive.buffer.bytes", "-1"),
        ]);
        let expected = [
            ("auto.offset.reset", "error"),
            ("bootstrap.servers", "a:1,b:2"),
            ("fetch.wait.max.ms", "20"),
            ("max.poll.interval.ms", "86400000"),
            ("partition.assignment.strategy", "range"),
            ("socket.receive.buffer.bytes", "0"),
        ];
        assert_eq!(properties.0, expected.map(|(key, value)| (key, value.to_owned())).into());
        assert_eq!(findings, [""; 0]);
    }

    #[test]
    fn nothing_is_dropped_silently() {
        let (properties, findings) =
            translate(&[("check.crcs", "maybe"), ("security.protocol", "SSL"), ("sesion.timeout.ms", "1")]);
        assert!(properties.0.is_empty());
        assert_eq!(
            findings,
            [
                "w: consumer.check.crcs: `maybe` is not a value that this property takes",
                "w: consumer.security.protocol: `SSL` is not supported; Culvert reaches brokers by PLAINTEXT only",
                "w: consumer.sesion.timeout.ms: unknown key, ignored; did you mean `consumer.session.timeout.ms`?",
            ]
        );
    }

    #[test]
    fn librdkafka_knows_every_key_that_it_is_given() {
        for (java, rule) in COMMON.iter().chain(CONSUMER).chain(PRODUCER) {
            let key = match rule {
                Same => java,
                To(key, _) => key,
                Moot | Dropped(_) => continue,
            };
            let refusal = ClientConfig::new().set(*key, "1").create_native_config().err();
            assert!(!refusal.is_some_and(|it| it.to_string().contains("No such configuration")), "{key}");
        }
    }

    #[test]
    fn defaults_fit_together_and_conflicts_are_found_offline() {
        for memory_bytes in [0, 16 << 20, 1 << 40] {
            assert_eq!(Properties::consumer(memory_bytes).with("group.id", "g").validate_consumer(), Ok(()));
        }
        let conflict = Properties::consumer(0).with("group.id", "g").with("max.poll.interval.ms", 1000);
        assert!(conflict.validate_consumer().unwrap_err().to_string().contains("session.timeout.ms"));
    }
}
