//! A consumer that reads nothing: it joins a group only to be assigned some partitions of one topic.

use std::collections::BTreeSet;

use culvert_error::Error;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::{Offset, TopicPartitionList};

use crate::Properties;
use crate::client::Handle;
use crate::context::Rebalance;
use crate::error::from_client;
use crate::native::{Client, Queue};

/// A member of a group. It gives up a partition only in [`Membership::release`], unless it is evicted.
pub struct Membership {
    /// `None` until the group has made its first assignment.
    held: Option<BTreeSet<i32>>,
    topic: String,
    /// Takes whatever is fetched before a partition is paused.
    unread: Queue,
    client: Client,
}

impl Membership {
    /// Starts to join. Partitions stay with their members as far as the balance allows.
    pub fn join(properties: &Properties, topic: &str) -> Result<Self, Error> {
        let properties = properties
            .clone()
            .with("partition.assignment.strategy", "cooperative-sticky")
            .with("auto.offset.reset", "latest");
        let client = BaseConsumer::start(&properties)?;
        client.subscribe(&[topic]).map_err(from_client)?;
        Ok(Self { held: None, topic: topic.to_owned(), unread: Queue::new(&client), client })
    }

    /// Takes on what the group has assigned, without waiting. It must be called more often than `max.poll.interval.ms`.
    pub fn poll_group(&mut self) -> Result<(), Error> {
        self.client.catch_up()?;
        self.carry_out_while(|rebalance| matches!(rebalance, Rebalance::Assign(_)))
    }

    /// Whether the group has taken this member in.
    pub fn has_joined(&self) -> bool {
        self.held.is_some()
    }

    /// Whether the group has refused this member, since its members are not consumers like this one.
    pub fn is_among_strangers(&self) -> bool {
        Handle::context(&*self.client).notes().is_among_strangers
    }

    /// The partitions that are this member's, and that the group has not asked for.
    pub fn kept(&self) -> BTreeSet<i32> {
        let held = self.held.as_ref().filter(|_| !self.client.assignment_lost());
        held.map_or_else(BTreeSet::new, |held| held - &self.wanted_back().unwrap_or_default())
    }

    /// The partitions for which the group waits, if it does.
    pub fn wanted_back(&self) -> Option<BTreeSet<i32>> {
        match Handle::context(&*self.client).notes().rebalances.front()? {
            Rebalance::Revoke(list) => Some(numbers(list).collect()),
            Rebalance::Assign(_) => None,
        }
    }

    /// Gives up the partitions of [`Self::wanted_back`].
    pub fn release(&mut self) -> Result<(), Error> {
        let mut is_first = true;
        self.carry_out_while(|_| std::mem::take(&mut is_first))
    }

    fn carry_out_while(&mut self, mut is_due: impl FnMut(&Rebalance) -> bool) -> Result<(), Error> {
        let context = Handle::context(&*self.client);
        loop {
            let Some(rebalance) = context.notes().rebalances.pop_front_if(|next| is_due(next)) else {
                return Ok(());
            };
            let held = self.held.get_or_insert_default();
            match &rebalance {
                Rebalance::Assign(list) => {
                    for number in numbers(list) {
                        self.unread.divert(&self.topic, number);
                    }
                    // Without an offset, librdkafka would fetch the group's. If that failed, it would finish no
                    // later rebalance, and never notice its eviction.
                    let mut at_end = list.clone();
                    at_end.set_all_offsets(Offset::End).map_err(from_client)?;
                    Rebalance::Assign(at_end).carry_out(&self.client).map_err(from_client)?;
                    self.client.pause(list).map_err(from_client)?;
                    held.extend(numbers(list));
                }
                Rebalance::Revoke(list) => {
                    for number in numbers(list) {
                        held.remove(&number);
                    }
                    rebalance.carry_out(&self.client).map_err(from_client)?;
                }
            }
        }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        Handle::context(&*self.client).prepare_to_leave(&self.client);
    }
}

fn numbers(list: &TopicPartitionList) -> impl Iterator<Item = i32> {
    list.elements().into_iter().map(|entry| entry.partition())
}
