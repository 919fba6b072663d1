//! The topics that hold a cluster's state.

use std::time::{Duration, Instant};

use culvert_config::Severity;
use culvert_error::Error;
use culvert_kafka::{
    BROKER, Group, Partition, Properties, Survey, check_topic_creation, ensure_topic_as_one_of, list_topics,
    topic_setting,
};
use culvert_task::TICK;

use super::writer::transaction_problem;
use crate::keys::cluster as keys;
use crate::settings::{ClusterSettings, StateTopic};

const PROBE_ID: &str = "culvert-check";
/// On new brokers, the first question about a group makes its coordinator start.
const COORDINATOR_TIMEOUT: Duration = Duration::from_secs(15);

impl StateTopic {
    /// Creates it if it is missing, and returns its partitions.
    pub(super) fn prepare(
        &self,
        cluster: &ClusterSettings,
        survey: &Survey,
    ) -> Result<Vec<Partition>, Error> {
        let created = ensure_topic_as_one_of(&cluster.client, &self.name, &self.layouts);
        created.map_err(|error| error.at(self.key.name))?;
        self.inspect(cluster, survey)
    }

    fn inspect(&self, cluster: &ClusterSettings, survey: &Survey) -> Result<Vec<Partition>, Error> {
        let Self { name, key, .. } = self;
        // A broker may not yet know of a topic that has just been created.
        let partitions = survey.partitions(name).map_err(|error| Error::outage(BROKER, error.to_string()))?;
        let must_last = key.name != keys::SLOT_TOPIC.name;
        let problem = match topic_setting(&cluster.client, name, "cleanup.policy") {
            Some(policy) if must_last && policy != "compact" => {
                format!(
                    "{name} has `cleanup.policy={policy}`, and so would lose records; set it to `compact`"
                )
            }
            _ if key.name == keys::CONFIG_TOPIC.name && partitions.len() > 1 => {
                format!("{name} has {} partitions, and needs one to keep its order", partitions.len())
            }
            _ => return Ok(partitions),
        };
        Err(Error::config(problem).at(key.name))
    }
}

/// Tries the brokers, the topics, the group and transactions, and writes nothing.
pub(crate) fn probe(cluster: &ClusterSettings) -> Vec<(Severity, String)> {
    let consumer = cluster.consumer(PROBE_ID);
    let (existing, survey) =
        match list_topics(&cluster.client).and_then(|existing| Ok((existing, Survey::new(&consumer)?))) {
            Ok(reached) => reached,
            Err(error) => return vec![(Severity::Error, format!("bootstrap.servers: {error}"))],
        };
    let of_topic = |topic: &StateTopic| {
        if existing.contains(&topic.name) {
            let error = topic.inspect(cluster, &survey).err()?;
            return Some((Severity::Error, error.to_string()));
        }
        let key = topic.key.name;
        Some(match check_topic_creation(&cluster.client, &topic.name, &topic.layouts) {
            Ok(()) => {
                (Severity::Warning, format!("{key}: `{}` is hidden, or else will be created", topic.name))
            }
            Err(Error::Outage(cause)) => (Severity::Warning, format!("{key}: {cause}")),
            Err(cause) => (Severity::Error, format!("{key}: {cause}")),
        })
    };
    let of_group =
        probe_group(&consumer).err().map(|error| (Severity::Error, format!("{}: {error}", keys::GROUP.name)));
    let of_transactions = transaction_problem(cluster, PROBE_ID).map(|problem| (Severity::Error, problem));
    cluster.topics().into_iter().filter_map(of_topic).chain(of_group).chain(of_transactions).collect()
}

fn probe_group(consumer: &Properties) -> Result<(), Error> {
    let (group, started) = (Group::of(consumer)?, Instant::now());
    loop {
        match group.offsets() {
            Err(Error::Outage(_)) if started.elapsed() < COORDINATOR_TIMEOUT => std::thread::sleep(TICK),
            outcome => return outcome.map(drop),
        }
    }
}
