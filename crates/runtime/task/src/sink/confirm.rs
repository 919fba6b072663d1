//! Making sure that a cut's records are from the topics that the task believes them to be from.
//!
//! A record does not say which topic of its name it is from. So the topics' ids are asked for again after the cut's
//! last record. The records of a deleted topic are still stored, since they exist nowhere else, unless they cannot be
//! told from those of its successor.

use std::task::Poll;

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::{GroupConsumer, LogState, Reply, TopicState};

use super::session::{Next, Now, Restart, Session};
use crate::TICK;

#[derive(Default)]
pub(super) enum Confirmation {
    #[default]
    Start,
    Topics(Reply<Vec<TopicState>>),
    /// A topic has been deleted, and the length of its successor's log matters.
    Logs(Reply<Vec<LogState>>),
}

impl Confirmation {
    /// Takes one step. `None` says that the cut may be stored.
    pub fn step(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        now: Now,
    ) -> Result<Option<Next>, Error> {
        match self {
            Self::Start if !session.progress.has_records() => return Ok(None),
            Self::Start => *self = Self::Topics(session.consumer.topic_states()),
            Self::Topics(reply) => {
                let Poll::Ready(answer) = reply.poll() else { return Ok(Some(Next::Within(TICK))) };
                *self = Self::Start;
                if let Some(topics) = session.retry_if_transient(BROKER, answer, now)? {
                    if !note_topics(session, topics) {
                        return Ok(None);
                    }
                    *self = Self::Logs(session.consumer.log_states());
                }
            }
            Self::Logs(reply) => {
                let Poll::Ready(answer) = reply.poll() else { return Ok(Some(Next::Within(TICK))) };
                *self = Self::Start;
                let mixed = answer.and_then(|logs| mixed_partitions(session, &logs));
                if let Some(mixed) = session.retry_if_transient(BROKER, mixed, now)? {
                    return refuse_mixed(session, &mixed).map(|()| None);
                }
            }
        }
        Ok(Some(Next::AtOnce))
    }
}

/// Notes the state of each partition's topic, and says whether any has been deleted.
pub(super) fn note_topics(
    session: &mut Session<impl GroupConsumer>,
    topics: impl IntoIterator<Item = TopicState>,
) -> bool {
    let mut is_any_deleted = false;
    for (index, topic) in topics.into_iter().enumerate() {
        is_any_deleted |= session.progress.note_topic(index, topic);
    }
    if is_any_deleted {
        // librdkafka keeps what it knows of the old topic's leaders and epochs.
        session.ask_for(Restart::Reconnect);
    }
    is_any_deleted
}

fn mixed_partitions(
    session: &mut Session<impl GroupConsumer>,
    logs: &[LogState],
) -> Result<Vec<usize>, Error> {
    note_topics(session, logs.iter().map(|state| state.topic));
    let mut mixed = Vec::new();
    for (index, state) in logs.iter().enumerate() {
        if session.progress.may_mix_topics(index, state).map_err(|cause| Error::outage(BROKER, cause))? {
            mixed.push(index);
        }
    }
    Ok(mixed)
}

fn refuse_mixed(session: &Session<impl GroupConsumer>, mixed: &[usize]) -> Result<(), Error> {
    for &index in mixed {
        let text = format!(
            "{}: the topic was deleted and created again while it was read, so its last uncommitted records, \
             if it had any, are not stored",
            session.consumer.partitions()[index],
        );
        tracing::warn!("{text}");
        session.metrics.lock().add_gap(0, text);
    }
    match mixed {
        [] => Ok(()),
        _ => Err(Error::retry("the cut may hold records of two topics of one name")),
    }
}
