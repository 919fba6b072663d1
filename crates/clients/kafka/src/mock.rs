//! A broker inside this process, for the demo and for tests.

use culvert_error::Error;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;

use crate::error::from_client;

/// librdkafka's own broker, which runs in this process, listens on loopback and keeps little.
pub struct MockBroker(MockCluster<'static, DefaultProducerContext>);

impl MockBroker {
    /// Starts a broker that has one topic.
    pub fn with_topic(topic: &str, partitions: i32) -> Result<Self, Error> {
        let cluster = MockCluster::new(1).map_err(from_client)?;
        cluster.create_topic(topic, partitions, 1).map_err(from_client)?;
        Ok(Self(cluster))
    }

    /// The value for `bootstrap.servers`.
    pub fn address(&self) -> String {
        self.0.bootstrap_servers()
    }
}
