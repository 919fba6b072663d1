use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, TopicPartitionList};

use crate::Error;

/// Takes notes of librdkafka's callbacks, for the polling thread to act on in its own time.
#[derive(Default)]
pub(crate) struct Context(Mutex<Notes>);

#[derive(Default)]
pub(crate) struct Notes {
    /// The group waits for each of these to be carried out.
    pub rebalances: VecDeque<Rebalance>,
    pub fatal: Option<Error>,
    /// Why no broker can be reached.
    pub unreachable: Option<String>,
    /// Whether there has been a callback since this was last cleared.
    pub called: bool,
    /// Nobody is left to act on notes, so rebalances are carried out at once.
    pub closing: bool,
    last_broker_error: String,
}

pub(crate) enum Rebalance {
    Assign(TopicPartitionList),
    Revoke(TopicPartitionList),
}

impl Context {
    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rebalance {
    pub fn carry_out(&self, client: &BaseConsumer<Context>) -> KafkaResult<()> {
        match (self, matches!(client.rebalance_protocol(), RebalanceProtocol::Cooperative)) {
            (Self::Assign(list), true) => client.incremental_assign(list),
            (Self::Assign(list), false) => client.assign(list),
            (Self::Revoke(list), true) => client.incremental_unassign(list),
            (Self::Revoke(_), false) => client.unassign(),
        }
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.notes().called = true;
        // A connection's failure also comes as an error, and is logged once, as an outage.
        if level as i32 <= RDKafkaLogLevel::Warning as i32 && !matches!(facility, "FAIL" | "CONFWARN") {
            tracing::warn!("{message}");
        } else {
            tracing::debug!("{message}");
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let mut notes = self.notes();
        notes.called = true;
        match error.rdkafka_error_code().unwrap_or(Code::Unknown) {
            Code::BrokerTransportFailure | Code::Resolve | Code::OperationTimedOut => {
                reason.clone_into(&mut notes.last_broker_error);
            }
            Code::AllBrokersDown if notes.last_broker_error.is_empty() => {
                notes.unreachable = Some(reason.to_owned())
            }
            Code::AllBrokersDown => notes.unreachable = Some(notes.last_broker_error.clone()),
            code => match Error::new(code, reason) {
                Error::Transient(text) => tracing::warn!("{text}"),
                fatal => notes.fatal = Some(fatal),
            },
        }
    }
}

impl ConsumerContext for Context {
    fn rebalance(&self, client: &BaseConsumer<Self>, kind: RDKafkaRespErr, list: &mut TopicPartitionList) {
        let rebalance = match kind {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => Rebalance::Assign(list.clone()),
            _ => Rebalance::Revoke(list.clone()),
        };
        let mut notes = self.notes();
        notes.called = true;
        if !notes.closing {
            notes.rebalances.push_back(rebalance);
        } else if let Err(error) = rebalance.carry_out(client) {
            tracing::debug!("while leaving the group: {error}");
        }
    }
}
