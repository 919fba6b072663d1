//! Whose fault each of librdkafka's errors is.

use culvert_error::{Error, Service};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

/// The service that this crate's outages name.
pub const BROKER: Service = "the broker";

/// An outage, unless `code` says that a person has to act.
pub(crate) fn from_code(code: Code, detail: impl std::fmt::Display) -> Error {
    let fix = match code {
        Code::TopicAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::TransactionalIdAuthorizationFailed
        | Code::ClusterAuthorizationFailed => "grant this client the permission",
        Code::SaslAuthenticationFailed => {
            return Error::login(format!("{detail}; check the client's credentials"));
        }
        // librdkafka skips what it cannot decode, so going on would lose records.
        Code::BadMessage | Code::BadCompression | Code::NotImplemented | Code::InvalidMessage => {
            "a batch of records is damaged or in an unknown format; only moving the group's offset skips it"
        }
        Code::AutoOffsetReset | Code::LogTruncation => "set the group's offset, or `auto.offset.reset`",
        Code::OffsetMetadataTooLarge => "raise the broker's `offset.metadata.max.bytes` to at least 512",
        Code::InvalidSessionTimeout => "choose a `session.timeout.ms` that the broker allows",
        Code::InconsistentGroupProtocol => "give the group's members one `partition.assignment.strategy`",
        Code::FencedInstanceId => "give each worker a `group.instance.id` of its own",
        Code::InvalidTopic | Code::InvalidGroupId => "check the name",
        Code::MessageSizeTooLarge => "raise `max.request.size`, and the topic's `max.message.bytes`",
        Code::MessageBatchTooLarge => "raise the topic's `segment.bytes`",
        Code::InvalidReplicationFactor => "set the replication factor to at most the number of brokers",
        Code::InvalidConfig | Code::InvalidPartitions | Code::InvalidArgument => "check the topic's settings",
        Code::PolicyViolation => "create the topic as the cluster's policy asks",
        Code::InvalidTimestamp => "widen the topic's `message.timestamp.before.max.ms`",
        Code::InvalidRecord => "a compacted topic takes no record without a key",
        Code::InvalidTransactionTimeout => "raise the broker's `transaction.max.timeout.ms`",
        _ => return Error::outage(BROKER, detail.to_string()),
    };
    Error::config(format!("{detail}; {fix}"))
}

/// Like [`from_code`], for an error of the `rdkafka` crate.
pub(crate) fn from_client(error: KafkaError) -> Error {
    let classified = match &error {
        KafkaError::ClientConfig(_, reason, ..) | KafkaError::ClientCreation(reason) => {
            Error::config(reason.clone())
        }
        KafkaError::MessageConsumptionFatal(_) | KafkaError::Nul(_) => Error::config(error.to_string()),
        _ => from_code(error.rdkafka_error_code().unwrap_or(Code::Unknown), &error),
    };
    classified.with_source(error)
}
