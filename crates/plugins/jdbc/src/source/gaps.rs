//! The ids that a feed has passed without seeing their rows, where it cannot see whether they may yet be committed.
//!
//! Every poll asks for them again. An id is *settled* once a higher one has been visible for the whole timeout, and a
//! gap is closed by the first poll that looks for it after that.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// Each gap makes the query and the offset longer. With this many open, new rows wait until their ids are settled.
const MAX_GAPS: usize = 1000;
/// Sightings closer together than this are kept as one.
const SIGHTING_STEP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Gaps {
    /// From the first id of each to its last.
    open: BTreeMap<i64, i64>,
    /// The highest id so far, with when it was seen. The oldest comes first.
    sightings: VecDeque<(Instant, i64)>,
    settled: Option<i64>,
    /// Whether the open ones differ from those in the last offset.
    pub has_changed: bool,
}

impl Gaps {
    /// Reads what [`Self::to_text`] writes.
    pub fn parse(text: &str) -> Option<Self> {
        let gap = |range: &str| {
            let (first, last) = range.split_once("..")?;
            Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first <= last)
        };
        Some(Self { open: text.split(',').map(gap).collect::<Option<_>>()?, ..Self::default() })
    }

    /// Such as `5..7,9..9`. `None` if there are none.
    pub fn to_text(&self) -> Option<String> {
        let ranges: Vec<_> = self.ranges().map(|(first, last)| format!("{first}..{last}")).collect();
        (!ranges.is_empty()).then(|| ranges.join(","))
    }

    /// The first and the last id of each.
    pub fn ranges(&self) -> impl Iterator<Item = (i64, i64)> {
        self.open.iter().map(|(&first, &last)| (first, last))
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// For a feed whose fence shows that nothing below its bound can still be committed.
    pub fn settle_all(&mut self) {
        self.settled = Some(i64::MAX);
    }

    /// Notes the `highest` id that is visible `now`, and settles those that were `timeout` ago. It returns how far the
    /// next poll may read.
    pub fn sight(&mut self, highest: i64, now: Instant, timeout: Duration) -> i64 {
        if self.settled == Some(i64::MAX) {
            self.settled = None;
        }
        let is_news = |&(seen, id): &(Instant, i64)| highest > id && now >= seen + SIGHTING_STEP;
        if self.sightings.back().is_none_or(is_news) {
            self.sightings.push_back((now, highest));
        }
        while let Some((_, id)) = self.sightings.pop_front_if(|(seen, _)| now - *seen >= timeout) {
            self.settled = self.settled.max(Some(id));
        }
        if self.open.len() < MAX_GAPS { highest } else { highest.min(self.settled.unwrap_or(i64::MIN)) }
    }

    /// Whether the row `id` can be sent without opening a gap too many. Rows come in the order of their ids, so it
    /// also closes the settled gaps before that one.
    #[inline]
    pub fn admits(&mut self, id: i64) -> bool {
        if self.open.is_empty() {
            return true;
        }
        self.close_up_to(id.saturating_sub(1));
        self.open.len() < MAX_GAPS || self.settled >= Some(id)
    }

    /// Notes that the row `id` is sent, after one with the id `highest`.
    #[inline]
    pub fn fill(&mut self, id: i64, highest: Option<i64>) {
        let unread = if highest < Some(id) {
            (highest.map_or(i64::MIN, |highest| highest + 1), id)
        } else if let Some((&first, &last)) =
            self.open.range(..=id).next_back().filter(|(_, last)| **last >= id)
        {
            self.open.remove(&first);
            self.has_changed = true;
            (first, last)
        } else {
            return;
        };
        let first = unread.0.max(self.settled.map_or(i64::MIN, |settled| settled.saturating_add(1)));
        if first < id {
            self.open.insert(first, id - 1);
            self.has_changed = true;
        }
        if id < unread.1 {
            self.open.insert(id + 1, unread.1);
        }
    }

    /// Notes that a poll has found all rows up to `id`.
    pub fn close_up_to(&mut self, id: i64) {
        let Some(end) = self.settled.map(|settled| settled.min(id)) else { return };
        while let Some(gap) = self.open.first_entry().filter(|gap| *gap.key() <= end) {
            let last = gap.remove();
            self.has_changed = true;
            if last > end {
                self.open.insert(end + 1, last);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(20);

    /// Each second has a poll, and some ids that commit within the timeout or never. Restarts keep only the text.
    #[test]
    fn every_row_that_commits_in_time_is_sent_once() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let start = Instant::now();
            let mut commits = BTreeMap::new();
            let mut sent = BTreeSet::new();
            let mut gaps = Gaps::default();
            let ids_a_second = rng.i64(1..200);
            for second in 0..130 {
                for id in (second * ids_a_second..(second + 1) * ids_a_second).filter(|_| second < 40) {
                    commits.extend(rng.bool().then(|| (id, second + rng.i64(0..20))));
                }
                if second < 60 && rng.u8(..20) == 0 {
                    gaps = gaps.to_text().map_or_else(Gaps::default, |text| Gaps::parse(&text).unwrap());
                }
                let visible: Vec<_> =
                    commits.iter().filter(|(_, at)| **at <= second).map(|(id, _)| *id).collect();
                let Some(&highest) = visible.last() else { continue };
                let bound = gaps.sight(highest, start + Duration::from_secs(second.cast_unsigned()), TIMEOUT);
                let last = sent.last().copied();
                let ranges = Vec::from_iter(gaps.ranges());
                let is_wanted = |&id: &i64| {
                    (last < Some(id) && id <= bound) || ranges.iter().any(|&(a, b)| (a..=b).contains(&id))
                };
                let is_whole =
                    visible.into_iter().filter(|id| !sent.contains(id)).filter(is_wanted).collect::<Vec<_>>();
                let is_whole = is_whole.into_iter().all(|id| {
                    gaps.admits(id) && {
                        gaps.fill(id, sent.last().copied());
                        sent.insert(id)
                    }
                });
                if is_whole {
                    gaps.close_up_to(i64::MAX);
                }
                assert!(gaps.open.len() <= MAX_GAPS, "seed {seed}");
                assert!(gaps.ranges().all(|(a, b)| sent.range(a..=b).next().is_none()), "seed {seed}");
            }
            assert!(sent.iter().eq(commits.keys()) && gaps.is_empty(), "seed {seed}");
        }
    }
}
