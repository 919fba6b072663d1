//! librdkafka, behind Java's client properties.
//!
//! Every client starts from [`Properties`].
//!
//! | To | Use |
//! |---|---|
//! | Read as a member of a group | [`Consumer`], through [`GroupConsumer`] |
//! | Read given ranges of offsets | [`Survey`] to find them, and [`Scan`] to read them |
//! | Write, with or without transactions | [`Producer`] |
//! | Share work through a group | [`Membership`] |
//! | List or alter a group's offsets | [`Group`] |
//! | See how far a group is behind | [`LagReader`] |

mod admin;
mod client;
mod consumer;
mod context;
mod distrust;
mod error;
mod fetch_buffer;
mod fetch_size;
mod group;
mod group_consumer;
mod lag;
mod log_state;
mod logs;
mod membership;
mod mock;
#[expect(
    unsafe_code,
    reason = "the `rdkafka` crate lacks batches, commits that can be awaited, requests about groups and topics, and SASL extensions"
)]
mod native;
mod partition;
mod produce_batch;
mod producer;
mod properties;
mod reply;
mod scan;
mod security;
mod subscription;
mod survey;
mod undelivered;

pub use admin::{
    TopicLayout, check_topic_creation, cluster_id, ensure_topic, ensure_topic_as_one_of, is_topic_name,
    list_partition_counts, list_topics, topic_setting,
};
pub use consumer::Consumer;
pub use error::BROKER;
pub use group::Group;
pub use group_consumer::{ConsumerRecord, Delivery, GroupConsumer, OffsetReset};
pub use lag::{LagReader, PartitionLag};
pub use log_state::{Log, LogState, TopicState};
pub use membership::Membership;
pub use mock::MockBroker;
pub use native::Message;
pub use partition::{Checkpoint, Partition};
pub use produce_batch::{BatchRecord, ProduceBatch};
pub use producer::{NO_COORDINATOR, Outgoing, Producer, check_transactions};
pub use properties::{Properties, Role, bootstrap_servers};
pub use reply::Reply;
pub use scan::{Scan, Span};
pub use security::{SECURITY_KEYS, discard_tickets, is_security_key, keytab_login, settle_ticket_cache};
pub use subscription::Topics;
pub use survey::{Mark, Survey};
pub use undelivered::{Refusal, Undelivered};
