//! Where a partition is read from, given its commit and its log. No I/O.

use std::ops::Range;

use culvert_kafka::{Log, OffsetReset};
use culvert_record::TopicId;

use super::commit::Commit;

/// Where reading starts, and what is unusual about that.
#[derive(Debug, PartialEq)]
pub(super) struct Start {
    /// What the group must hold before anything is read.
    pub commit: Commit,
    /// Why the earlier commit does not count, if it does not.
    pub reset: Option<String>,
    /// The offsets that were removed before they were read.
    pub gap: Option<Range<i64>>,
}

/// A partition as the broker has just described it.
pub(super) struct Found {
    pub topic_id: Option<TopicId>,
    pub log: Log,
    /// The id that the topic had when this task last saw it. Deleting a topic also deletes its commits.
    pub earlier_topic_id: Option<TopicId>,
}

/// Decides on the start. It skips no record that the log still holds, unless `latest` asks for that where there is no offset to go by.
pub(super) fn resolve(commit: Option<Commit>, found: &Found, policy: OffsetReset) -> Result<Start, String> {
    let Found { topic_id, log, earlier_topic_id } = *found;
    let refuse = |problem: &str| format!("{problem}; set the group's offset, or `auto.offset.reset`");
    let by_policy = |problem: &str| match policy {
        OffsetReset::Earliest => Ok(Commit::at(log.start)),
        OffsetReset::Latest => Ok(Commit::at(log.stable_end)),
        OffsetReset::None => Err(refuse(problem)),
    };
    let known_id = commit.as_ref().and_then(|commit| commit.topic_id).or(earlier_topic_id);
    let (mut commit, reset) = match commit {
        _ if TopicId::differ(known_id, topic_id) => {
            let problem = "the topic was deleted and created again";
            if policy == OffsetReset::None {
                return Err(refuse(problem));
            }
            (Commit::at(0), Some(problem.to_owned()))
        }
        None => (by_policy("the group has no offset for it")?, None),
        Some(commit) if commit.offset > log.end => {
            let problem = format!("the offset {} lies beyond the log's end, {}", commit.offset, log.end);
            (by_policy(&problem)?, Some(problem))
        }
        Some(commit) if commit.position > log.end => (Commit { position: commit.offset, ..commit }, None),
        Some(commit) => (commit, None),
    };
    commit.topic_id = topic_id;
    let gap = (commit.position < log.start).then_some(commit.position..log.start);
    if let Some(gap) = &gap {
        if policy == OffsetReset::None {
            return Err(refuse(&format!(
                "offsets {} to {} were removed before they were read",
                gap.start,
                gap.end - 1
            )));
        }
        let first = commit.link.gap.as_ref().map_or(gap.start, |earlier| earlier.start);
        commit.link.gap = Some(first..gap.end);
        commit.offset = gap.end;
        commit.position = gap.end;
        commit.pin.take_if(|pin| pin.end <= gap.end);
    }
    Ok(Start { commit, reset, gap })
}

#[cfg(test)]
mod tests {
    use culvert_kafka::OffsetReset::{Earliest, Latest};

    use super::*;

    const LOG: Log = Log { start: 100, stable_end: 150, end: 200 };

    fn commit(offset: i64, position: i64, topic: u128) -> Option<Commit> {
        Some(Commit { position, topic_id: TopicId::new(topic), ..Commit::at(offset) })
    }

    /// The position and the gap, in the topic with the id 1.
    fn start(
        commit: Option<Commit>,
        earlier: u128,
        policy: OffsetReset,
    ) -> Option<(i64, Option<Range<i64>>)> {
        let found = Found { topic_id: TopicId::new(1), log: LOG, earlier_topic_id: TopicId::new(earlier) };
        resolve(commit, &found, policy).ok().map(|start| (start.commit.position, start.gap))
    }

    #[test]
    fn the_policy_decides_only_where_no_offset_is_usable() {
        for unusable in [None, commit(201, 201, 1)] {
            let starts =
                [Earliest, Latest, OffsetReset::None].map(|policy| start(unusable.clone(), 0, policy));
            assert_eq!(starts, [Some((100, None)), Some((150, None)), None]);
        }
        for policy in [Earliest, Latest, OffsetReset::None] {
            assert_eq!(start(commit(180, 180, 0), 0, policy), Some((180, None)));
        }
    }

    #[test]
    fn after_a_gap_all_that_is_left_is_read() {
        let starts = [Earliest, Latest, OffsetReset::None].map(|policy| start(commit(40, 41, 1), 0, policy));
        assert_eq!(starts, [Some((100, Some(41..100))), Some((100, Some(41..100))), None]);
    }

    #[test]
    fn the_removal_of_a_marker_is_no_gap() {
        assert_eq!(start(commit(99, 100, 1), 0, OffsetReset::None), Some((100, None)));
    }

    #[test]
    fn a_recreated_topic_is_read_from_its_start_even_under_latest() {
        assert_eq!(start(commit(120, 120, 2), 0, Latest), Some((100, Some(0..100))));
        assert_eq!(start(None, 2, Latest), Some((100, Some(0..100))));
    }
}
