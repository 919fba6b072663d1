//! What becomes of each of Java's client properties.

use self::Rule::{Dropped, Ignored, Same, To};
use super::METADATA_INTERVAL;
use super::values::{
    assignors, bootstrap_servers, kibibytes, lower_case, offset_reset, partitioner, within, zero_for_unset,
};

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

impl Role {
    /// Whether Java's client of this kind has such a property, security apart.
    pub fn knows(self, name: &str) -> bool {
        self.rules().any(|(java, _)| *java == name)
    }

    /// Each key that Java's client of this kind knows, with its rule.
    pub(super) fn rules(self) -> impl Iterator<Item = &'static (&'static str, Rule)> {
        COMMON.iter().chain(match self {
            Self::Consumer => CONSUMER,
            Self::Producer => PRODUCER,
            Self::Admin => ADMIN,
        })
    }
}

type Convert = fn(&str) -> Result<String, String>;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// librdkafka's key of the same name takes the value as error is.
    Same,
    /// This key takes the converted value.
    To(&'static str, Convert),
    /// The property tunes something that only Java's client has.
    Ignored,
    /// The property is dropped with a warning that gives this reason.
    Dropped(&'static str),
}

const NO_JAVA: Rule = Dropped("Culvert cannot load Java classes");
const CONVERTED: Rule = Dropped("the converters do this");

const COMMON: &[(&str, Rule)] = &[
    ("bootstrap.servers", To("bootstrap.servers", bootstrap_servers)),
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
    ("socket.connection.setup.timeout.max.ms", Ignored),
    ("enable.metrics.push", Same),
    ("default.api.timeout.ms", Ignored),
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
    ("max.poll.records", Ignored),
    ("auto.offset.reset", To("auto.offset.reset", offset_reset)),
    ("isolation.level", Same),
    ("check.crcs", Same),
    ("allow.auto.create.topics", Same),
    ("fetch.min.bytes", To("fetch.min.bytes", within::<1, 100_000_000>)),
    ("fetch.max.bytes", To("fetch.max.bytes", within::<1000, 2_000_000_000>)),
    ("fetch.max.wait.ms", To("fetch.wait.max.ms", within::<0, 300_000>)),
    ("max.partition.fetch.bytes", To("max.partition.fetch.bytes", within::<1, 1_000_000_000>)),
    ("enable.auto.commit", Dropped("an offset is committed only once its record is stored")),
    ("auto.commit.interval.ms", Ignored),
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
    ("max.block.ms", Ignored),
    ("max.in.flight.requests.per.connection", Same),
    ("max.request.size", To("message.max.bytes", within::<1000, 1_000_000_000>)),
    ("partitioner.class", To("partitioner", partitioner)),
    ("retries", Same),
    ("key.serializer", CONVERTED),
    ("value.serializer", CONVERTED),
];

const ADMIN: &[(&str, Rule)] = &[("retries", Ignored)];

#[cfg(test)]
mod tests {
    use rdkafka::ClientConfig;

    use super::*;

    #[test]
    fn librdkafka_knows_every_key_that_it_is_given() {
        for (java, rule) in COMMON.iter().chain(CONSUMER).chain(PRODUCER) {
            let key = match rule {
                Same => java,
                To(key, _) => key,
                Ignored | Dropped(_) => continue,
            };
            let refusal = ClientConfig::new().set(*key, "1").create_native_config().err();
            assert!(
                !refusal.is_some_and(|error| error.to_string().contains("No such configuration")),
                "{key}"
            );
        }
    }
}
