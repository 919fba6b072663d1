use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

/// Why a call to Kafka did not work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The same call may work later.
    #[error("{0}")]
    Transient(String),
    /// It will not work until a person acts.
    #[error("{0}")]
    Fatal(String),
}

impl Error {
    pub(crate) fn new(code: Code, detail: impl std::fmt::Display) -> Self {
        let fix = match code {
            Code::TopicAuthorizationFailed
            | Code::GroupAuthorizationFailed
            | Code::TransactionalIdAuthorizationFailed
            | Code::ClusterAuthorizationFailed => "grant this client the permission",
            Code::SaslAuthenticationFailed => "check the client's credentials",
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
            Code::InvalidConfig | Code::InvalidPartitions | Code::InvalidArgument => {
                "check the topic's settings"
            }
            Code::PolicyViolation => "create the topic as the cluster's policy asks",
            Code::InvalidTimestamp => "widen the topic's `message.timestamp.before.max.ms`",
            Code::InvalidRecord => "a compacted topic takes no record without a key",
            Code::InvalidTransactionTimeout => "raise the broker's `transaction.max.timeout.ms`",
            _ => return Self::Transient(detail.to_string()),
        };
        Self::Fatal(format!("{detail}; {fix}"))
    }
}

impl From<KafkaError> for Error {
    fn from(error: KafkaError) -> Self {
        match &error {
            KafkaError::ClientConfig(_, reason, ..) | KafkaError::ClientCreation(reason) => {
                Self::Fatal(reason.clone())
            }
            KafkaError::MessageConsumptionFatal(_) | KafkaError::Nul(_) => Self::Fatal(error.to_string()),
            _ => Self::new(error.rdkafka_error_code().unwrap_or(Code::Unknown), &error),
        }
    }
}
