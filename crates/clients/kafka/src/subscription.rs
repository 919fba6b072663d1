//! Which topics a consumer reads.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_java::WholeMatch;
use rdkafka::consumer::{BaseConsumer, Consumer as _};

use crate::admin::{METADATA_TIMEOUT, topic_names};
use crate::context::Context;
use crate::error::from_client;

const INTERNAL_TOPICS: [&str; 3] = ["__consumer_offsets", "__transaction_state", "__share_group_state"];

/// What a consumer reads.
#[derive(Clone, Debug)]
pub enum Topics {
    /// These topics.
    Named(Vec<String>),
    /// Every topic that matches, now or later, apart from Kafka's own.
    Matching(WholeMatch),
}

impl Topics {
    /// Whether `topic` is meant.
    pub fn includes(&self, topic: &str) -> bool {
        match self {
            Self::Named(names) => names.iter().any(|name| name == topic),
            Self::Matching(pattern) => !INTERNAL_TOPICS.contains(&topic) && pattern.matches(topic),
        }
    }

    /// The topics among `existing` that are meant.
    pub fn select(&self, existing: &[String]) -> Vec<String> {
        existing.iter().filter(|topic| self.includes(topic)).cloned().collect()
    }
}

/// Keeps a consumer subscribed. Patterns are matched here, since librdkafka's dialect is not Java's.
pub(crate) struct Subscription {
    topics: Topics,
    subscribed: Option<Vec<String>>,
    interval: Duration,
    due: Instant,
}

impl Subscription {
    pub fn new(topics: Topics, interval: Duration) -> Self {
        Self { topics, subscribed: None, interval, due: Instant::now() }
    }

    /// The topics that the consumer is subscribed to, each once. `None` before the first refresh.
    pub fn topics(&self) -> Option<Vec<String>> {
        self.subscribed.clone()
    }

    pub fn refresh(&mut self, client: &BaseConsumer<Context>) -> Result<(), Error> {
        if Instant::now() < self.due {
            return Ok(());
        }
        let mut wanted = match &self.topics {
            Topics::Named(names) => names.clone(),
            pattern => pattern.select(&topic_names(client, METADATA_TIMEOUT)?),
        };
        wanted.sort_unstable();
        wanted.dedup();
        self.due = Instant::now() + self.interval;
        if self.subscribed.as_ref() != Some(&wanted) {
            if wanted.is_empty() {
                tracing::warn!("no topic matches `topics.regex` yet");
                client.unsubscribe();
            } else {
                client
                    .subscribe(&wanted.iter().map(String::as_str).collect::<Vec<_>>())
                    .map_err(from_client)?;
            }
            self.subscribed = Some(wanted);
        }
        Ok(())
    }
}
