//! How long a cut may wait before its topic's retention threatens its records.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use culvert_plugin::Resources;
use culvert_record::java::MILLIS_PER_DAY;
use foldhash::HashMap;

use super::file::Cut;

/// A cut that ends sooner is not worth a request.
const MIN_OPEN_TIME: Duration = Duration::from_secs(1);
/// How long a topic's setting is relied on.
const REFRESH_INTERVAL: Duration = Duration::from_secs(300);
/// How long a cut of old records stays open all the same, so that a backlog gets whole files.
const MAX_GRACE_MILLIS: i64 = 60_000;

/// The topics' retention, which is asked for in the background, one topic at a time.
#[derive(Default)]
pub(super) struct Retention {
    topics: HashMap<String, Known>,
    request: Option<(String, Receiver<Option<String>>)>,
}

struct Known {
    /// The age at which a record must be stored. `None` if the topic keeps records for ever.
    max_age_millis: Option<i64>,
    asked: Instant,
}

impl Retention {
    /// Whether the first record of `cut` has used half of its topic's retention by `now`, which is in milliseconds.
    pub fn threatens(&mut self, cut: &Cut, now: i64, resources: &Resources) -> bool {
        let origin = cut.first_origin();
        let known = self.topics.get(&origin.source.topic);
        let is_outdated = known.is_none_or(|known| known.asked.elapsed() > REFRESH_INTERVAL);
        if is_outdated && self.request.is_none() && cut.opened.elapsed() >= MIN_OPEN_TIME {
            let (ask, topic) = (resources.topic_setting.clone(), origin.source.topic.clone());
            let (sender, receiver) = mpsc::channel();
            self.request = Some((topic.clone(), receiver));
            resources.runtime.spawn_blocking(move || sender.send(ask(&topic, "retention.ms")));
        }
        let Some(max_age) = known.and_then(|known| known.max_age_millis) else { return false };
        let created = origin.timestamp.unwrap_or(i64::MAX).min(cut.opened_millis);
        now.saturating_sub(created) >= max_age && now - cut.opened_millis >= MAX_GRACE_MILLIS.min(max_age / 5)
    }

    /// Takes the broker's answer, if it has come. Without one, an earlier answer stands, or else a day.
    pub fn poll(&mut self) {
        let Some((topic, receiver)) = self.request.take() else { return };
        let answer = match receiver.try_recv() {
            Ok(answer) => answer,
            Err(TryRecvError::Disconnected) => None,
            Err(TryRecvError::Empty) => {
                self.request = Some((topic, receiver));
                return;
            }
        };
        let max_age_millis = match answer.and_then(|text| text.parse::<i64>().ok()) {
            Some(retention) => (retention >= 0).then_some(retention / 2),
            None => self.topics.get(&topic).map_or(Some(MILLIS_PER_DAY), |known| known.max_age_millis),
        };
        self.topics.insert(topic, Known { max_age_millis, asked: Instant::now() });
    }
}
