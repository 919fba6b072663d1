use std::time::{Duration, Instant};

use fancy_regex::Regex;
use rdkafka::consumer::{BaseConsumer, Consumer as _};

use crate::context::Context;
use crate::{Error, Properties};

const INTERNAL_TOPICS: [&str; 3] = ["__consumer_offsets", "__transaction_state", "__share_group_state"];
const METADATA_PATIENCE: Duration = Duration::from_secs(5);

/// What a consumer reads.
#[derive(Clone, Debug)]
pub enum Topics {
    /// These topics.
    Named(Vec<String>),
    /// Every topic that matches, now or later, apart from Kafka's own.
    Matching(Regex),
}

impl Topics {
    /// The topics among `existing` that are meant.
    pub fn select(&self, existing: &[String]) -> Vec<String> {
        let is_meant = |topic: &&String| match self {
            Self::Named(names) => names.contains(topic),
            Self::Matching(pattern) => {
                !INTERNAL_TOPICS.contains(&topic.as_str()) && pattern.is_match(topic).unwrap_or(false)
            }
        };
        existing.iter().filter(is_meant).cloned().collect()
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

    pub fn refresh(&mut self, client: &BaseConsumer<Context>) -> Result<(), Error> {
        if Instant::now() < self.due {
            return Ok(());
        }
        let wanted = match &self.topics {
            Topics::Named(names) => names.clone(),
            pattern => pattern.select(&topic_names(client, METADATA_PATIENCE)?),
        };
        self.due = Instant::now() + self.interval;
        if self.subscribed.as_ref() != Some(&wanted) {
            if wanted.is_empty() {
                tracing::warn!("no topic matches `topics.regex` yet");
                client.unsubscribe();
            } else {
                client.subscribe(&wanted.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            self.subscribed = Some(wanted);
        }
        Ok(())
    }
}

/// Connects, and lists the cluster's topics. It joins no group and creates nothing.
pub fn list_topics(properties: &Properties) -> Result<Vec<String>, Error> {
    let client: BaseConsumer<Context> =
        properties.config().remove("group.id").create_with_context(Context::default())?;
    topic_names(&client, METADATA_PATIENCE)
}

pub(crate) fn topic_names(client: &BaseConsumer<Context>, patience: Duration) -> Result<Vec<String>, Error> {
    let metadata = client.fetch_metadata(None, patience)?;
    let mut names: Vec<_> = metadata.topics().iter().map(|topic| topic.name().to_owned()).collect();
    names.sort_unstable();
    Ok(names)
}
