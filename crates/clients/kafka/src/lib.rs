//! librdkafka, behind Java's client properties.

mod admin;
mod batch;
mod client;
mod consumer;
mod context;
mod distrust;
mod error;
mod fetch_size;
mod group;
mod group_consumer;
mod logs;
mod membership;
mod mock;
#[expect(
    unsafe_code,
    reason = "the `rdkafka` crate lacks batches, commits that can be awaited, requests about groups and topics, and SASL extensions"
)]
mod native;
mod parcel;
mod producer;
mod properties;
mod reply;
mod scan;
mod security;
mod subscription;
mod transaction;

pub use admin::{
    TopicLayout, check_topic_creation, cluster_id, ensure_topic, ensure_topic_as_one_of, is_topic_name,
    list_topics, topic_setting,
};
pub use consumer::Consumer;
pub use error::BROKER;
pub use group::Group;
pub use group_consumer::{Checkpoint, ConsumerRecord, Delivery, GroupConsumer, OffsetReset, Partition};
pub use logs::{Log, LogState, TopicState};
pub use membership::Membership;
pub use mock::MockBroker;
pub use native::Message;
pub use parcel::{Packed, Parcel};
pub use producer::{Outgoing, Producer, Refusal, Undelivered};
pub use properties::{Properties, Role, bootstrap_servers};
pub use reply::Reply;
pub use scan::{Mark, Scan, Span, Survey};
pub use security::{SECURITY_KEYS, discard_tickets, is_security_key, keytab_login, settle_ticket_cache};
pub use subscription::Topics;
pub use transaction::{NO_COORDINATOR, check_transactions};
