//! librdkafka, behind Java's client properties.

mod admin;
mod batch;
mod consumer;
mod context;
mod error;
mod mock;
#[expect(unsafe_code, reason = "the `rdkafka` crate has neither batches nor commits that can be awaited")]
mod native;
mod producer;
mod properties;
mod subscription;

pub use admin::{TopicLayout, ensure_topic, is_topic_name, list_topics};
pub use batch::Delivery;
pub use consumer::{Checkpoint, Consumer, Partition};
pub use error::Error;
pub use mock::MockBroker;
pub use native::Message;
pub use producer::{Outgoing, Producer};
pub use properties::{Properties, Role};
pub use subscription::Topics;
