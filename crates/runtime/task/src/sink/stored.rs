//! Whether a partition goes on from the group's offset, or from one that the sink keeps. No I/O.
//!
//! A sink's offset may be ahead of the group's, by the last transaction before a crash. The group's may be ahead or
//! behind because someone has reset it. The *epoch* tells the two apart: it is committed before the sink stores any
//! offset under it, and a reset loses it with the rest of the commit's metadata.

use culvert_plugin::{Precedence, StoredOffset};
use culvert_record::TopicId;
use jiff::Timestamp;

use super::commit::Commit;
use super::start::Found;

/// The group's commit, moved to the offset among `stored` that counts for more, if there is one.
pub(super) fn prefer_stored(
    precedence: Precedence,
    stored: &[StoredOffset],
    committed: Option<Commit>,
    found: &Found,
) -> Option<Commit> {
    let epoch = committed.as_ref().and_then(|commit| commit.epoch);
    let counts = |stored: &&StoredOffset| match precedence {
        _ if TopicId::differ(stored.topic_id, found.topic_id) => false,
        Precedence::Group => false,
        Precedence::Epoch => epoch.is_some() && stored.epoch == epoch,
        Precedence::Sink => stored.epoch.is_none() || stored.epoch >= epoch,
    };
    let Some(stored) = stored.iter().filter(counts).max_by_key(|stored| stored.epoch) else {
        return committed;
    };
    let moved = Commit { topic_id: stored.topic_id, epoch: stored.epoch, ..Commit::at(stored.offset) };
    let Some(committed) = committed else { return Some(moved) };
    // Only the group's offset moves past a gap, until the next record is stored.
    let is_past_gap = stored.epoch == epoch && (stored.offset..=found.log.start).contains(&committed.offset);
    if (committed.offset == stored.offset || is_past_gap)
        && !TopicId::differ(stored.topic_id, committed.topic_id)
    {
        return Some(Commit { epoch: stored.epoch.or(epoch), ..committed });
    }
    Some(Commit { topic_id: stored.topic_id.or(committed.topic_id), ..moved })
}

/// An epoch that is later than any of `stored`, whatever the clock says. Two groups that share the sink's offsets must not
/// draw the same one, and they often start in the same millisecond.
pub(super) fn next_epoch(stored: &[StoredOffset], now: Timestamp) -> i64 {
    let latest = stored.iter().filter_map(|stored| stored.epoch).max().unwrap_or(0);
    i64::try_from(now.as_nanosecond()).unwrap_or(0).max(latest.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use culvert_kafka::Log;

    use super::*;

    /// The offset for a sink that has stored 50 under the epoch 7, and 90 for an earlier topic of that name.
    fn offset(precedence: Precedence, committed: Option<(i64, Option<i64>)>, log_start: i64) -> Option<i64> {
        let stored = [(7, 1, 50), (8, 2, 90)].map(|(epoch, topic, offset)| StoredOffset {
            epoch: Some(epoch),
            topic_id: TopicId::new(topic),
            offset,
        });
        let log = Log { start: log_start, stable_end: 100, end: 100 };
        let found = Found { topic_id: TopicId::new(1), log, earlier_topic_id: None };
        let committed = committed.map(|(offset, epoch)| Commit { epoch, ..Commit::at(offset) });
        prefer_stored(precedence, &stored, committed, &found).map(|commit| commit.offset)
    }

    #[test]
    fn within_its_epoch_the_sink_wins_both_ways() {
        for precedence in [Precedence::Epoch, Precedence::Sink] {
            assert_eq!([40, 60].map(|group| offset(precedence, Some((group, Some(7))), 0)), [Some(50); 2]);
        }
    }

    #[test]
    fn a_reset_wins_unless_the_sink_always_does() {
        for reset in [None, Some((0, None)), Some((70, None))] {
            assert_eq!(offset(Precedence::Epoch, reset, 0), reset.map(|(offset, _)| offset));
            assert_eq!(offset(Precedence::Sink, reset, 0), Some(50));
        }
    }

    #[test]
    fn epochs_of_one_millisecond_differ() {
        let [first, second] = [1, 2].map(|nanos| next_epoch(&[], Timestamp::constant(1_800_000_000, nanos)));
        assert!(first < second);
    }

    #[test]
    fn a_later_epoch_or_a_gap_is_not_undone() {
        for precedence in [Precedence::Epoch, Precedence::Sink] {
            assert_eq!(offset(precedence, Some((0, Some(9))), 0), Some(0));
            assert_eq!(offset(precedence, Some((60, Some(7))), 60), Some(60));
        }
    }
}
