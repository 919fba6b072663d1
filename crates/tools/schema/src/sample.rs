//! Which records are looked at.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::ensure;
use culvert_job::progress;
use culvert_kafka::{Mark, Message, Partition, Properties, Scan, Span, Survey, Topics, list_topics};
use culvert_worker::Connector;

/// How many stretches of a long partition are read: its oldest, its newest, and others at equal distances.
const STRETCHES: i64 = 5;
/// The fewest offsets in a stretch. A shorter one might hold nothing but the markers of transactions.
const MIN_STRETCH: i64 = 10;
/// What the consumer's queues may take.
const CONSUMER_BYTES: usize = 16 << 20;
const TICK: Duration = Duration::from_millis(100);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

/// Ranges of offsets in every partition of a sink's topics. Reading them joins no group, and commits nothing.
pub struct Sample {
    consumer: Properties,
    /// A scan takes one span of each partition, so each stretch has a round of its own.
    rounds: Vec<Vec<Span>>,
}

impl Sample {
    /// Chooses about `size` offsets, in equal shares from the partitions that are not empty.
    pub fn choose(connector: &Connector, topics: &Topics, size: u32) -> anyhow::Result<Self> {
        let consumer = connector.consumer(0, CONSUMER_BYTES).with("allow.auto.create.topics", false);
        let (survey, existing) = (Survey::new(&consumer)?, list_topics(&consumer)?);
        if let Topics::Named(names) = topics {
            for name in names.iter().filter(|name| !existing.contains(name)) {
                tracing::warn!("topic {name} does not exist, or is hidden");
            }
        }
        let mut partitions = Vec::new();
        for topic in topics.select(&existing) {
            partitions.extend(survey.partitions(&topic)?);
        }
        ensure!(!partitions.is_empty(), "none of the sink's topics exists");

        let firsts = survey.offsets(&partitions, Mark::First)?;
        let ends = survey.offsets(&partitions, Mark::End)?;
        let mut logs = Vec::new();
        for (index, partition) in partitions.into_iter().enumerate() {
            let offsets = firsts[index].unwrap_or(0)..ends[index].unwrap_or(0);
            if !offsets.is_empty() {
                logs.push((partition, offsets));
            }
        }
        let mut rounds = vec![Vec::new(); STRETCHES as usize];
        for (partition, offsets) in &logs {
            let share = i64::from(size) / logs.len() as i64;
            for (round, stretch) in rounds.iter_mut().zip(stretches(offsets.clone(), share)) {
                round.push(Span {
                    partition: partition.clone(),
                    next: stretch.start,
                    end: Some(stretch.end),
                });
            }
        }
        rounds.retain(|round| !round.is_empty());
        Ok(Self { consumer, rounds })
    }

    pub(crate) fn read(
        &self,
        mut take: impl FnMut(&Partition, &Message) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let bar = progress::bar(Some(self.rounds.iter().flatten().map(Span::length).sum()));
        for spans in &self.rounds {
            let mut scan = Scan::of_what_is_left(&self.consumer, spans.clone())?;
            let mut last_progress = Instant::now();
            while !scan.is_done() {
                let offsets = scan.read(TICK, &mut take)?;
                if offsets > 0 {
                    last_progress = Instant::now();
                }
                ensure!(last_progress.elapsed() < SILENCE_TIMEOUT, scan.silence());
                bar.inc(offsets);
            }
        }
        Ok(())
    }
}

/// About `share` of a log's `offsets`, from its first to its last.
fn stretches(offsets: Range<i64>, share: i64) -> Vec<Range<i64>> {
    let length = (share / STRETCHES).max(MIN_STRETCH);
    let held = offsets.end - offsets.start;
    if held <= length * STRETCHES {
        return vec![offsets];
    }
    let start = |number| offsets.start + (held - length) * number / (STRETCHES - 1);
    (0..STRETCHES).map(|number| start(number)..start(number) + length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_reach_from_the_oldest_record_to_the_newest_and_never_overlap() {
        assert_eq!(stretches(100..1120, 100), [100..120, 350..370, 600..620, 850..870, 1100..1120]);
        for end in 8..200 {
            let all = stretches(7..end, 0);
            assert_eq!((all[0].start, all[all.len() - 1].end), (7, end));
            assert!(all.is_sorted_by(|earlier, later| earlier.end <= later.start), "{all:?}");
        }
    }
}
