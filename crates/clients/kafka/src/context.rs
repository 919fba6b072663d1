//! librdkafka's callbacks, and the notes that they leave for a client's owner.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_auth::Pem;
use culvert_error::Error;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, ClientContext, Message as _, TopicPartitionList};

use crate::Undelivered;
use crate::distrust::explain_distrust;
use crate::error::from_code;

/// For this long after a login has been renewed, a broker may still refuse a handshake that began with the old one.
const STALE_HANDSHAKES: Duration = Duration::from_secs(10);

/// Takes notes of librdkafka's callbacks, for the polling thread to act on in its own time.
pub(crate) struct Context {
    notes: Mutex<Notes>,
    truststore: Option<Pem>,
}

#[derive(Default)]
pub(crate) struct Notes {
    /// The rebalances that the group waits for, oldest first.
    pub rebalances: VecDeque<Rebalance>,
    pub fatal: Option<Error>,
    /// Why no broker could be reached, until someone takes note of it.
    pub unreachable: Option<String>,
    /// Whether there has been a callback since this was last cleared.
    pub called: bool,
    /// Nobody is left to act on notes, so rebalances are carried out at once.
    pub closing: bool,
    /// The group has refused this member for its protocol.
    pub is_among_strangers: bool,
    pub undelivered: Option<Undelivered>,
    /// The thread that renews the login ends when this is dropped.
    pub stop_renewal: Option<Sender<()>>,
    /// How many requests for metadata have gone unanswered. After each, the next broker is asked.
    pub unanswered: usize,
    brokers: String,
    last_broker_error: String,
    /// Why the login could not be renewed. A broker's refusal is then no news.
    login_outage: Option<String>,
    login_returned: Option<Instant>,
}

pub(crate) enum Rebalance {
    Assign(TopicPartitionList),
    Revoke(TopicPartitionList),
}

impl Context {
    pub fn new(config: &ClientConfig) -> Self {
        let brokers = config.get("bootstrap.servers").unwrap_or_default().to_owned();
        let notes = Mutex::new(Notes { brokers, ..Notes::default() });
        Self { notes, truststore: config.get("ssl.ca.pem").map(Pem::new) }
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A consumer leaves its group as it is dropped, which takes until its session ends if no broker answers.
    pub fn prepare_to_leave(&self, client: &BaseConsumer<Self>) {
        let mut notes = self.notes();
        notes.closing = true;
        for rebalance in notes.rebalances.drain(..) {
            _ = rebalance.carry_out(client);
        }
    }

    /// What a failed handshake means, if trying again will not help. `reason` starts as `ssl://host:port/id: `.
    fn refusal(&self, code: Code, reason: &str) -> Option<Error> {
        let has = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        let address = reason
            .split(['/', ' '])
            .find(|part| part.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()));
        Some(match (code, address) {
            (Code::SSL, Some(address)) if has(&["certificate verify failed"]) => {
                Error::config(explain_distrust(address, self.truststore.as_ref()))
            }
            _ if has(&["alert certificate", "alert bad certificate", "alert unknown ca"]) => {
                Error::login(format!(
                    "the broker does not accept the client's certificate; check `ssl.keystore.location`: {reason}"
                ))
            }
            (Code::Authentication, _) if !has(&["Local: ", "Disconnected", "Cannot contact any KDC"]) => {
                Error::login(format!(
                    "the login is refused; check `sasl.jaas.config` and `sasl.mechanism`: {reason}"
                ))
            }
            _ => return None,
        })
    }
}

impl Notes {
    /// Notes the outcome of a login's renewal: its error, or `None` if it has worked.
    pub fn note_login(&mut self, error: Option<&Error>) {
        let Some(error) = error else {
            self.login_returned.get_or_insert_with(Instant::now);
            return;
        };
        self.login_returned = None;
        match error {
            Error::Outage(cause) => {
                let is_first = self.login_outage.replace(cause.to_string()).is_none();
                if is_first {
                    tracing::warn!("cannot log in to the broker: {cause}");
                }
            }
            Error::Config(_) | Error::Login(_) | Error::Record(_) | Error::Internal(_) => {
                self.fatal = Some(error.clone())
            }
        }
    }

    pub fn note_undelivered(&mut self, code: Code, topic: &str, tag: usize) {
        let count = self.undelivered.as_ref().map_or(0, |undelivered| undelivered.count) + 1;
        let earlier = self.undelivered.take().filter(|undelivered| undelivered.tag <= tag);
        let first = earlier.unwrap_or_else(|| Undelivered::new(code, topic, tag, count));
        self.undelivered = Some(Undelivered { count, ..first });
    }

    pub fn note_stray_record(&mut self) {
        self.fatal = Some(Error::internal("librdkafka sent a record to the wrong queue"));
    }

    /// Takes the fatal error, if there is one. Call it when no callback waits.
    pub fn settle(&mut self) -> Result<(), Error> {
        if self.login_returned.is_some_and(|time| time.elapsed() > STALE_HANDSHAKES) {
            self.login_outage = None;
        }
        self.fatal.take().map_or(Ok(()), Err)
    }

    /// Notes that a broker has answered, so that earlier failures explain nothing any more.
    pub fn note_answer(&mut self) {
        self.last_broker_error.clear();
    }

    /// The likeliest reason why a request got no answer.
    pub fn silence(&self, otherwise: &str) -> String {
        let last = Some(&self.last_broker_error).filter(|error| !error.is_empty());
        let cause = self.login_outage.as_ref().or(last).map_or(otherwise, String::as_str);
        format!("no answer from {}: {cause}", self.brokers)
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
        let code = error.rdkafka_error_code().unwrap_or(Code::Unknown);
        notes.called = true;
        notes.is_among_strangers |= code == Code::InconsistentGroupProtocol;
        match code {
            Code::BrokerTransportFailure
            | Code::Resolve
            | Code::OperationTimedOut
            | Code::SSL
            | Code::Authentication => {
                reason.clone_into(&mut notes.last_broker_error);
                if notes.fatal.is_none() && notes.login_outage.is_none() {
                    notes.fatal = self.refusal(code, reason);
                }
            }
            Code::AllBrokersDown if notes.last_broker_error.is_empty() => {
                notes.unreachable = Some(reason.to_owned())
            }
            Code::AllBrokersDown => notes.unreachable = Some(notes.last_broker_error.clone()),
            Code::Fenced | Code::ProducerFenced => tracing::debug!("{reason}"),
            _ => match from_code(code, reason) {
                Error::Outage(text) => tracing::warn!("{text}"),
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

impl ProducerContext for Context {
    /// The record's tag.
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, tag: usize) {
        if let Err((error, message)) = result {
            let mut notes = self.notes();
            notes.note_undelivered(error.rdkafka_error_code().unwrap_or(Code::Unknown), message.topic(), tag);
            notes.called = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_just_after_the_issuers_return_is_not_fatal() {
        let context = Context::new(&ClientConfig::new());
        let refuse = || {
            context.error(KafkaError::Global(Code::Authentication), "invalid_token");
            context.notes().settle()
        };
        assert!(refuse().is_err());
        context.notes().note_login(Some(&Error::outage(crate::BROKER, "away")));
        context.notes().note_login(None);
        assert_eq!([refuse(), refuse()], [Ok(()), Ok(())]);
    }
}
