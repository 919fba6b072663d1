//! The keys that name the objects: the directories, the delimiters and the partitioner.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_java::joda::{DateTimeFormat, Zone};
use culvert_record::java::MILLIS_PER_DAY;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::keys::{self, AffixType, NullBehavior};
use super::{Variant, class};
use crate::naming::partitioned::{Affix, Extractor, PartitionedNames, Partitioner, TimePartitioner};
use crate::naming::{Names, check_name};

const MILLIS_PER_HOUR: i64 = 3_600_000;

#[derive(Clone, Copy)]
enum PartitionerClass {
    Default,
    Field,
    TimeBased,
    Daily,
    Hourly,
}

const PARTITIONERS: [(&str, PartitionerClass); 5] = [
    ("DefaultPartitioner", PartitionerClass::Default),
    ("FieldPartitioner", PartitionerClass::Field),
    ("TimeBasedPartitioner", PartitionerClass::TimeBased),
    ("DailyPartitioner", PartitionerClass::Daily),
    ("HourlyPartitioner", PartitionerClass::Hourly),
];

#[derive(Clone, Copy)]
enum ExtractorClass {
    WallClock,
    Record,
    RecordField,
}

const EXTRACTORS: [(&str, ExtractorClass); 3] = [
    ("Wallclock", ExtractorClass::WallClock),
    ("Record", ExtractorClass::Record),
    ("RecordField", ExtractorClass::RecordField),
];

/// `extensions` are those of the values' objects and of their siblings.
pub(super) fn read(
    file: &Section<'_>,
    variant: &Variant,
    extensions: Vec<String>,
    max_segment_bytes: Option<usize>,
) -> Option<PartitionedNames> {
    let delimiter = text(file, &keys::DIRECTORY_DELIMITER);
    let topics_dir =
        without_empty_segments(file, &keys::TOPICS_DIR, text(file, &keys::TOPICS_DIR), delimiter);
    let affix = if variant.is_s3 { file.get(&keys::SCHEMA_AFFIX) } else { AffixType::None };
    let writes_tombstones = file.get(&keys::NULLS) == NullBehavior::Write;
    let names = PartitionedNames {
        prefix: if topics_dir.is_empty() { topics_dir } else { topics_dir + delimiter },
        directory_delimiter: delimiter.to_owned(),
        file_delimiter: text(file, &keys::FILE_DELIMITER).to_owned(),
        offset_digits: file.get(&keys::OFFSET_DIGITS),
        partitioner: read_partitioner(file, delimiter)?,
        schema_name: match affix {
            AffixType::None => None,
            AffixType::Prefix => Some(Affix::Prefix),
            AffixType::Suffix => Some(Affix::Suffix),
        },
        tombstone_directory: writes_tombstones.then(|| text(file, &keys::TOMBSTONE_DIRECTORY).to_owned()),
        shows_topic_id: file.get(&keys::SHOWS_TOPIC_ID),
        extensions,
        max_segment_bytes,
        prefix_setting: keys::TOPICS_DIR.name,
        topic_id_setting: keys::SHOWS_TOPIC_ID.name,
    };
    if let Err(problem) = check_name(&names.sample("topic", None, Timestamp::UNIX_EPOCH)) {
        file.error(&keys::TOPICS_DIR, problem);
    }
    if let Some(Err(problem)) = names.tombstone_directory.as_deref().map(check_name) {
        file.error(&keys::TOMBSTONE_DIRECTORY, problem);
    }
    if !names.file_delimiter.ends_with(|last: char| !last.is_ascii_digit()) {
        let risk = "nothing separates the partition from the offset, so `verify` and `restore` cannot read the names";
        file.warn(&keys::FILE_DELIMITER, risk);
    }
    Some(names)
}

/// A key's value, which may be empty, or else its default.
fn text<'a>(file: &Section<'a>, key: &Key<Text>) -> &'a str {
    file.given(key).unwrap_or_default()
}

/// `path` without the slashes that would give a name an empty segment, which most stores and tools cannot handle.
fn without_empty_segments(file: &Section<'_>, key: &Key<Text>, path: &str, delimiter: &str) -> String {
    if delimiter != "/" {
        return path.to_owned();
    }
    let tidy = path.split('/').filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/");
    if tidy != path {
        file.warn(
            key,
            format_args!("the names have `{tidy}` for this, where Java's have an empty directory"),
        );
    }
    tidy
}

fn read_partitioner(file: &Section<'_>, delimiter: &str) -> Option<Partitioner> {
    let days = format!("'year'=YYYY'{delimiter}month'=MM'{delimiter}day'=dd");
    let class = file.parse(&keys::PARTITIONER, |written| class::parse(written, &PARTITIONERS))?;
    if !matches!(class, PartitionerClass::TimeBased) {
        for key in [keys::PATH_FORMAT.info(), keys::PARTITION_DURATION.info()] {
            if file.is_set(key) && file.is_given(key) {
                file.warn(key, "ignored, as in Java, since only TimeBasedPartitioner reads it");
            }
        }
    }
    if !matches!(class, PartitionerClass::Field) && file.is_given(&keys::PARTITION_FIELDS) {
        file.warn(&keys::PARTITION_FIELDS, "ignored, as in Java, since only FieldPartitioner reads it");
    }
    match class {
        PartitionerClass::Default => Some(Partitioner::KafkaPartition),
        PartitionerClass::Field => {
            let fields: Vec<_> = file.get(&keys::PARTITION_FIELDS).into_iter().map(str::to_owned).collect();
            if fields.is_empty() {
                file.error(&keys::PARTITION_FIELDS, "FieldPartitioner needs at least one field");
                return None;
            }
            Some(Partitioner::Fields(fields))
        }
        PartitionerClass::TimeBased => {
            let (duration, pattern) = (read_duration(file), read_pattern(file, delimiter));
            read_time_partitioner(file, duration, pattern)
        }
        PartitionerClass::Daily => read_time_partitioner(file, Some(MILLIS_PER_DAY), Some(days)),
        PartitionerClass::Hourly => {
            read_time_partitioner(file, Some(MILLIS_PER_HOUR), Some(format!("{days}'{delimiter}hour'=HH")))
        }
    }
}

fn read_duration(file: &Section<'_>) -> Option<i64> {
    let duration = file.get(&keys::PARTITION_DURATION);
    if duration <= 0 {
        file.error(
            &keys::PARTITION_DURATION,
            "TimeBasedPartitioner needs a positive one, such as 3600000 for an hour",
        );
        return None;
    }
    Some(duration)
}

fn read_pattern(file: &Section<'_>, delimiter: &str) -> Option<String> {
    let Some(pattern) = file.given(&keys::PATH_FORMAT) else {
        file.error(
            &keys::PATH_FORMAT,
            "TimeBasedPartitioner needs one, such as 'year'=YYYY/'month'=MM/'day'=dd",
        );
        return None;
    };
    let pattern = pattern.strip_suffix(delimiter).unwrap_or(pattern);
    Some(without_empty_segments(file, &keys::PATH_FORMAT, pattern, delimiter))
}

fn read_time_partitioner(
    file: &Section<'_>,
    duration: Option<i64>,
    pattern: Option<String>,
) -> Option<Partitioner> {
    let (zone, extractor) = (read_zone(file, "a partitioner that goes by time"), read_extractor(file));
    let Some(locale) = file.given(&keys::LOCALE) else {
        file.error(&keys::LOCALE, "a partitioner that goes by time needs one, such as en");
        return None;
    };
    let (zone, pattern) = (zone?, pattern?);
    let format = DateTimeFormat::new(&pattern, locale, zone.clone());
    let format = format.map_err(|problem| file.error(&keys::PATH_FORMAT, problem)).ok()?;
    if format.has_short_names_for_long() {
        let quirk =
            "as in Java, this is no language, so full names of months and days come out short; `en` has them";
        file.warn(&keys::LOCALE, quirk);
    }
    let partitioner = TimePartitioner { extractor: extractor?, zone, duration_millis: duration?, format };
    Some(Partitioner::Time(partitioner.into()))
}

/// The zone that `user` needs.
pub(super) fn read_zone(file: &Section<'_>, user: &str) -> Option<Zone> {
    if !file.is_given(&keys::TIMEZONE) {
        file.error(&keys::TIMEZONE, format_args!("{user} needs one, such as UTC"));
        return None;
    }
    file.parse(&keys::TIMEZONE, Zone::parse)
}

fn read_extractor(file: &Section<'_>) -> Option<Extractor> {
    let parse = |written: &str| {
        class::parse(written.strip_suffix("TimestampExtractor").unwrap_or(written), &EXTRACTORS)
    };
    Some(match file.parse(&keys::EXTRACTOR, parse)? {
        ExtractorClass::WallClock => Extractor::WallClock,
        ExtractorClass::Record => Extractor::Record,
        ExtractorClass::RecordField => {
            let quirks = "as in Java, a number counts milliseconds, and text without an offset is read in the host's zone";
            file.note(&keys::TIMESTAMP_FIELD, quirks);
            let path = text(file, &keys::TIMESTAMP_FIELD).to_owned();
            Extractor::Field { path, default_zone: TimeZone::system() }
        }
    })
}
