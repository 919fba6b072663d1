//! What the sink has committed. That tells of the objects and the gaps after a partition's last object.

use std::sync::Arc;

use culvert_kafka::{Mark, Partition, Properties, Survey};
use culvert_object_sink::archive::{Origin, OriginSource};
use culvert_record::TopicId;
use culvert_task::Commit;

use super::{Backup, CONSUMER_BYTES};

/// What the sink has committed for a partition of a topic that exists.
pub(super) struct Committed {
    pub partition: Partition,
    pub topic_id: Option<TopicId>,
    pub commit: Commit,
    /// The oldest offset that retention has left.
    log_start: i64,
}

impl Backup<'_> {
    /// The sink's own consumer, which here joins no group and creates no topic.
    pub(super) fn consumer(self) -> Properties {
        self.connector.consumer(0, CONSUMER_BYTES).with("allow.auto.create.topics", false)
    }

    /// For the sink's topics among `existing`. What is committed has been stored, so a listing must come after this.
    pub(super) fn commits(self, survey: &Survey, existing: &[String]) -> anyhow::Result<Vec<Committed>> {
        let (mut partitions, mut topic_ids) = (Vec::new(), Vec::new());
        for topic in self.topics.select(existing) {
            partitions.extend(survey.partitions(&topic)?);
            topic_ids.resize(partitions.len(), survey.topic_id(&topic)?);
        }
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        let (log_starts, checkpoints) =
            (survey.offsets(&partitions, Mark::First)?, survey.checkpoints(&partitions)?);
        let mut commits = Vec::new();
        for (index, partition) in partitions.into_iter().enumerate() {
            let Some(checkpoint) = &checkpoints[index] else { continue };
            let (commit, topic_id) =
                (Commit::from_checkpoint(checkpoint).map_err(anyhow::Error::msg)?, topic_ids[index]);
            // A commit for an earlier topic of the same name is none.
            if !TopicId::differ(commit.topic_id, topic_id) {
                commits.push(Committed {
                    partition,
                    topic_id,
                    commit,
                    log_start: log_starts[index].unwrap_or(0),
                });
            }
        }
        Ok(commits)
    }
}

impl Committed {
    /// The origin that the partition's next object would get under the names of `backup`.
    pub fn next_origin(&self, backup: Backup<'_>) -> Origin {
        let (Partition { topic, number }, commit) = (self.partition.clone(), &self.commit);
        let source = OriginSource {
            connector: backup.name().to_owned(),
            topic,
            topic_id: self.topic_id,
            partition: number,
        };
        let mut link = commit.link.clone();
        link.previous.take_if(|_| commit.series != backup.archive.series());
        // A sink that is away has not seen this gap yet. Java's commit stops short of a transaction's marker.
        if commit.position + i64::from(commit.topic_id.is_none()) < self.log_start {
            link.gap = Some(link.gap.map_or(commit.position, |gap| gap.start)..self.log_start);
        }
        Origin { source: Arc::new(source), offset: commit.offset, timestamp: None, link, is_ambiguous: false }
    }
}
