//! What a task remembers of refused records when it goes back to its stored offsets.
//!
//! A refusal spoils the open transaction, so the records before it must be read and sent again. That second time,
//! the refused record has to be known without asking the broker.

use std::time::{Duration, Instant};

use culvert_kafka::{Outgoing, Refusal};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A refusal that has served is kept this long, so that a run of such records does not cost a transaction each. The
/// broker is then asked again, since the topic's settings may have been mended.
const LIFETIME_IF_USED: Duration = Duration::from_secs(10);
/// For one whose record does not come again.
const LIFETIME: Duration = Duration::from_secs(3600);
/// Records may come in another order the second time.
const SPARE_RECORDS: u64 = 1000;

#[derive(Default)]
pub(super) struct Refusals {
    known: Vec<Known>,
    /// How many records after the stored offsets are sent alone, to find one that a batch was refused for.
    pub records_to_send_alone: u64,
    /// Whether a refusal is why the task goes back.
    pub is_going_back: bool,
}

struct Known {
    topic: String,
    records: Records,
    cause: String,
    since: Instant,
    is_used: bool,
}

/// The records that would be refused alike.
enum Records {
    Keyless,
    AtLeast { bytes: usize },
    Equal { digest: u64 },
}

impl Refusals {
    pub fn remember(&mut self, outgoing: &Outgoing<'_>, refusal: Refusal, is_compressed: bool, cause: &str) {
        let records = match refusal {
            Refusal::Content if outgoing.key.is_none() => Records::Keyless,
            Refusal::Size if !is_compressed => Records::AtLeast { bytes: outgoing.size() },
            _ => Records::Equal { digest: digest(outgoing) },
        };
        let (topic, cause) = (outgoing.topic.to_owned(), cause.to_owned());
        self.known.push(Known { topic, records, cause, since: Instant::now(), is_used: false });
    }

    /// Why the broker would refuse the record, if it has refused its like.
    pub fn recall(&mut self, outgoing: &Outgoing<'_>) -> Option<String> {
        let mut own_digest = None;
        let mut of_topic = self.known.iter_mut().filter(|known| known.topic == outgoing.topic);
        let known = of_topic.find(|known| match known.records {
            Records::Keyless => outgoing.key.is_none(),
            Records::AtLeast { bytes } => outgoing.size() >= bytes,
            Records::Equal { digest: refused } => {
                *own_digest.get_or_insert_with(|| digest(outgoing)) == refused
            }
        })?;
        known.is_used = true;
        Some(known.cause.clone())
    }

    /// Notes that one of the `offered` records since the stored offsets was refused, within a batch.
    pub fn search_among(&mut self, offered: u64) {
        self.records_to_send_alone = self.records_to_send_alone.max(offered + SPARE_RECORDS);
    }

    /// Notes that the stored offsets have moved past `offered` records.
    pub fn advance(&mut self, offered: u64) {
        self.records_to_send_alone = self.records_to_send_alone.saturating_sub(offered);
        self.known
            .retain(|known| known.since.elapsed() < if known.is_used { LIFETIME_IF_USED } else { LIFETIME });
    }
}

fn digest(outgoing: &Outgoing<'_>) -> u64 {
    xxh3_64_with_seed(outgoing.value.unwrap_or_default(), xxh3_64(outgoing.key.unwrap_or_default()))
}
