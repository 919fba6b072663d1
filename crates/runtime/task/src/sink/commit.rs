//! What a sink commits for a partition. Releases share groups, so the metadata's text is a stored format.

use std::collections::BTreeMap;
use std::str::FromStr;

use culvert_kafka::Checkpoint;
use culvert_plugin::{ClockReading, Link};
use culvert_record::TopicId;
use jiff::Timestamp;

const PIN_FAMILY: &str = "culvert/";
const PIN_1: &str = "culvert/1";
const UNPINNED_FAMILY: &str = "culvert-commit/";
const UNPINNED_1: &str = "culvert-commit/1";
const STARTS_CUT: &str = ":cut";

/// A committed offset, with what its metadata says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// The offset after the last record that is stored, as Java would commit it.
    pub offset: i64,
    /// The next offset to read. It lies past any transaction markers and aborted records that follow `offset`, so
    /// that their removal is not taken for a loss.
    pub position: i64,
    /// The topic that the offsets belong to. A broker takes a commit by the topic's name, even after it is recreated.
    pub topic_id: Option<TopicId>,
    /// What comes before the next object.
    pub link: Link,
    /// The [series](culvert_plugin::ReplayableSink::series) of the object that `link` points to.
    pub series: u32,
    /// Under which the sink keeps an offset of its own, which may be ahead of this one.
    pub(super) epoch: Option<i64>,
    pub(super) pin: Option<Pin>,
}

/// The promise that the records from a commit's offset up to `end` are one cut, or one round of a
/// rotating sink's cuts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pin {
    pub end: i64,
    /// Whole milliseconds.
    pub time: Timestamp,
    /// Of each record's offset and destination.
    pub digest: u64,
    /// Whether publishing has met other data under one of the cut's names.
    pub is_refused: bool,
    /// See [`RotatingSink::readings`](culvert_plugin::RotatingSink::readings).
    pub readings: Vec<ClockReading>,
}

impl Commit {
    /// An offset of which nothing more is known.
    pub(super) fn at(offset: i64) -> Self {
        Self {
            offset,
            position: offset,
            topic_id: None,
            link: Link::default(),
            series: 0,
            epoch: None,
            pin: None,
        }
    }

    /// Reads a checkpoint. Other programs' metadata is ignored, but to ignore a pin would repeat records.
    pub fn from_checkpoint(Checkpoint { offset, metadata }: &Checkpoint) -> Result<Self, String> {
        if !metadata.starts_with(PIN_FAMILY) && !metadata.starts_with(UNPINNED_FAMILY) {
            return Ok(Self::at(*offset));
        }
        Self::parse(*offset, metadata).ok_or_else(|| {
            format!("the group holds the commit {metadata:?}; run the release that wrote it, or set the offset anew")
        })
    }

    pub(super) fn to_checkpoint(&self) -> Checkpoint {
        let mut words = vec![match &self.pin {
            Some(Pin { end, time, digest, is_refused, .. }) => {
                let time = time.as_millisecond();
                format!("{PIN_1} end={end} time={time} digest={digest:016x} refused={is_refused}")
            }
            None => UNPINNED_1.to_owned(),
        }];
        words.push(format!("offset={} position={}", self.offset, self.position));
        if let Some(id) = self.topic_id {
            words.push(format!("topic-id={id}"));
        }
        if let Some(previous) = self.link.previous {
            words.push(format!("previous={previous} series={}", self.series));
        }
        if let Some(gap) = &self.link.gap {
            words.push(format!("gap-start={} gap-end={}", gap.start, gap.end));
        }
        if let Some(epoch) = self.epoch {
            words.push(format!("epoch={epoch}"));
        }
        if let Some(pin) = self.pin.as_ref().filter(|pin| !pin.readings.is_empty()) {
            let readings: Vec<_> = pin.readings.iter().map(reading_text).collect();
            words.push(format!("readings={}", readings.join(",")));
        }
        // Python's `confluent-kafka` reads past the end of metadata that has no NUL, and lag monitors use it.
        Checkpoint { offset: self.offset, metadata: words.join(" ") + "\0" }
    }

    fn parse(offset: i64, metadata: &str) -> Option<Self> {
        let (version, rest) = metadata.trim_end_matches('\0').split_once(' ')?;
        let fields = Fields(rest.split(' ').map(|word| word.split_once('=')).collect::<Option<_>>()?);
        let pin = match version {
            UNPINNED_1 => None,
            PIN_1 => Some(Pin {
                end: fields.required("end")?,
                time: Timestamp::from_millisecond(fields.required("time")?).ok()?,
                digest: u64::from_str_radix(fields.0.get("digest")?, 16).ok()?,
                is_refused: fields.optional("refused").ok()?.unwrap_or(false),
                readings: match fields.0.get("readings") {
                    Some(readings) => readings.split(',').map(parse_reading).collect::<Option<_>>()?,
                    None => Vec::new(),
                },
            }),
            _ => return None,
        };
        // A tool that moves an offset may keep the metadata, which then describes another place.
        if fields.optional("offset").ok()?.is_some_and(|described: i64| described != offset) {
            return Some(Self::at(offset));
        }
        let gap = fields.optional("gap-start").ok()?.zip(fields.optional("gap-end").ok()?);
        Some(Self {
            offset,
            position: fields.optional("position").ok()?.unwrap_or(offset).max(offset),
            topic_id: fields.optional("topic-id").ok()?,
            link: Link {
                previous: fields.optional("previous").ok()?,
                gap: gap.map(|(start, end)| start..end),
            },
            series: fields.optional("series").ok()?.unwrap_or(0),
            epoch: fields.optional("epoch").ok()?,
            pin: pin.filter(|pin| pin.end > offset),
        })
    }
}

fn reading_text(reading: &ClockReading) -> String {
    let flag = if reading.starts_cut { STARTS_CUT } else { "" };
    format!("{}:{}{flag}", reading.offset, reading.time.as_millisecond())
}

fn parse_reading(text: &str) -> Option<ClockReading> {
    let unflagged = text.strip_suffix(STARTS_CUT);
    let (offset, time) = unflagged.unwrap_or(text).split_once(':')?;
    Some(ClockReading {
        offset: offset.parse().ok()?,
        time: Timestamp::from_millisecond(time.parse().ok()?).ok()?,
        starts_cut: unflagged.is_some(),
    })
}

/// Values by name.
struct Fields<'a>(BTreeMap<&'a str, &'a str>);

impl Fields<'_> {
    fn required<T: FromStr>(&self, name: &str) -> Option<T> {
        self.0.get(name)?.parse().ok()
    }

    fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, T::Err> {
        self.0.get(name).map(|text| text.parse()).transpose()
    }
}

#[cfg(test)]
mod tests {
    use culvert_plugin::MAX_READINGS;

    use super::*;

    const BARE_PIN: &str = "culvert/1 end=42 time=1700000000123 digest=00000000000000ff\0";
    const PINNED: &str = "culvert/1 end=42 time=1700000000123 digest=00000000000000ff refused=true offset=30 \
        position=31 topic-id=AAAAAAAAAAAAAAAAAAAAAQ previous=5 series=77 gap-start=10 gap-end=30\0";
    const UNPINNED: &str = "culvert-commit/1 offset=30 position=31 topic-id=AAAAAAAAAAAAAAAAAAAAAQ previous=5 \
        series=77 gap-start=10 gap-end=30\0";
    const WITH_READINGS: &str = "culvert/1 end=42 time=1700000000123 digest=00000000000000ff refused=false \
        offset=30 position=30 readings=30:1700000000000,35:1700000060000:cut\0";

    fn read(offset: i64, metadata: &str) -> Result<Commit, String> {
        Commit::from_checkpoint(&Checkpoint { offset, metadata: metadata.to_owned() })
    }

    fn pin(is_refused: bool) -> Option<Pin> {
        let time = Timestamp::from_millisecond(1_700_000_000_123).unwrap();
        Some(Pin { end: 42, time, digest: 255, is_refused, readings: Vec::new() })
    }

    #[test]
    fn a_pin_with_only_its_first_three_fields_is_read() {
        assert_eq!(read(30, BARE_PIN), Ok(Commit { pin: pin(false), ..Commit::at(30) }));
    }

    #[test]
    fn every_field_is_read_and_written() {
        for (metadata, pin) in [(PINNED, pin(true)), (UNPINNED, None)] {
            let link = Link { previous: Some(5), gap: Some(10..30) };
            let commit = Commit {
                offset: 30,
                position: 31,
                topic_id: TopicId::new(1),
                link,
                series: 77,
                epoch: None,
                pin,
            };
            assert_eq!(read(30, metadata).as_ref(), Ok(&commit));
            assert_eq!(commit.to_checkpoint().metadata, metadata);
        }
    }

    #[test]
    fn readings_are_read_and_written() {
        let commit = read(30, WITH_READINGS).unwrap();
        let reading = |offset, millis, starts_cut| ClockReading {
            offset,
            time: Timestamp::from_millisecond(millis).unwrap(),
            starts_cut,
        };
        let expected = [reading(30, 1_700_000_000_000, false), reading(35, 1_700_000_060_000, true)];
        assert_eq!(commit.pin.as_ref().unwrap().readings, expected);
        assert_eq!(commit.to_checkpoint().metadata, WITH_READINGS);
    }

    #[test]
    fn the_longest_pin_fits_a_brokers_default_limit() {
        let far = 1 << 60;
        let mut commit = read(30, PINNED).unwrap();
        let pin = commit.pin.as_mut().unwrap();
        pin.readings = vec![ClockReading { offset: far, time: pin.time, starts_cut: true }; MAX_READINGS];
        assert!(commit.to_checkpoint().metadata.len() + 6 * far.to_string().len() < 4096);
    }

    #[test]
    fn an_epoch_is_read_and_written() {
        let (metadata, commit) =
            ("culvert-commit/1 offset=30 position=30 epoch=9\0", Commit { epoch: Some(9), ..Commit::at(30) });
        assert_eq!((read(30, metadata), &*commit.to_checkpoint().metadata), (Ok(commit.clone()), metadata));
    }

    #[test]
    fn only_a_strangers_metadata_is_ignored() {
        assert_eq!(read(7, ""), Ok(Commit::at(7)));
        assert_eq!(read(7, "host-7"), Ok(Commit::at(7)));
        for metadata in ["culvert/2 end=42", "culvert/1 end=42", "culvert-commit/2 offset=7"] {
            assert!(read(7, metadata).is_err(), "{metadata}");
        }
    }

    #[test]
    fn an_offset_that_was_moved_counts_for_more_than_its_old_metadata() {
        assert_eq!([read(0, PINNED), read(0, UNPINNED)], [Ok(Commit::at(0)), Ok(Commit::at(0))]);
    }

    mod fuzz {
        use super::*;

        #[test]
        fn commit_metadata() {
            let seeds = [BARE_PIN, PINNED, UNPINNED, WITH_READINGS].map(|seed| seed.as_bytes().to_vec());
            culvert_testing::fuzz(&seeds, |input| {
                let written = read(30, str::from_utf8(input).ok()?).ok()?.to_checkpoint();
                assert_eq!(
                    Commit::from_checkpoint(&written).map(|commit| commit.to_checkpoint()),
                    Ok(written)
                );
                Some(())
            });
        }
    }
}
