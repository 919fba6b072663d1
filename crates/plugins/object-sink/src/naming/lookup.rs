//! What a template's names say about their records.

use std::cmp::Reverse;

use culvert_error::Error;
use culvert_record::{Record, TopicId, java};
use jiff::Timestamp;
use regex::{Captures, Regex};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::clock::{TimeSource, Unit};
use super::template::{Meaning, Piece, Values};
use super::{Arrangement, Facts, Grouping, Names, Naming, Recognizer, TopicNames, path};
use crate::setting_names::SettingNames;

struct TemplateRecognizer<'a> {
    naming: &'a Naming,
    /// It has a group for each of the template's pieces.
    pattern: Regex,
    prefixes: Vec<String>,
}

impl Names for Naming {
    fn sample(&self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String {
        self.spelling().sample(topic, topic_id, time)
    }

    fn advice_on_collision(&self) -> String {
        let SettingNames { extended_template: key, name_prefix, legacy_prefix, .. } = self.names;
        let pattern = self.pattern();
        let others = format!("another `{name_prefix}` or bucket");
        if self.legacy.is_some() {
            format!(
                "Set another `{legacy_prefix}` or bucket, or replace it by a `{key}` with {{{{topic_id}}}}"
            )
        } else if self.template.shows_topic_id() {
            format!("Set {others}")
        } else if pattern.contains("{{topic}}") {
            let with_id = pattern.replacen("{{topic}}", "{{topic}}-{{topic_id}}", 1);
            format!("Put the topic's id into the names, with `{key}={with_id}`, or set {others}")
        } else {
            format!("Put {{{{topic_id}}}} into the names, with `{key}`, or set {others}")
        }
    }

    fn pattern(&self) -> String {
        self.spelling().pieces.iter().map(|piece| piece.written.as_str()).collect()
    }

    fn keeps_latest(&self) -> bool {
        self.grouping == Grouping::Latest
    }

    fn has_many_names(&self) -> bool {
        self.is_keyed() || self.has_data
    }

    fn reads_headers(&self) -> bool {
        self.template.data().any(|(_, variable)| variable.reads_headers())
    }

    fn prefix_setting(&self) -> &'static str {
        self.names.name_prefix
    }

    fn arrangement(&self) -> Arrangement {
        match (self.splits_partitions(), self.legacy.is_some()) {
            (true, false) if self.keeps_latest() => Arrangement::Latest,
            _ if self.is_per_schema => Arrangement::Interleaved,
            (true, true) => Arrangement::Interleaved,
            (true, false) => Arrangement::Lanes,
            (false, _) => Arrangement::Sequential,
        }
    }

    fn shows_partition(&self) -> bool {
        self.spelling().pieces.iter().any(|piece| matches!(piece.meaning, Meaning::Partition { .. }))
    }

    fn shows_topic_id(&self) -> bool {
        self.spelling().shows_topic_id()
    }

    fn shows_key(&self) -> bool {
        self.legacy.is_none() && self.is_keyed()
    }

    fn lane(&self, record: &Record<'_>) -> Result<u64, Error> {
        if !self.has_lanes() {
            return Ok(xxh3_64(record.topic.as_bytes()));
        }
        let (Record { topic, partition, offset, .. }, wall_clock) = (*record, Timestamp::UNIX_EPOCH);
        let (time, mut data) = (self.template.time(record.timestamp, wall_clock)?, String::new());
        self.template.write_data(record, &mut data)?;
        let values =
            Values { topic, topic_id: None, partition, offset, key: "", data: &data, time, wall_clock };
        let render = |key: &str| self.template.render(&Values { key, ..values });
        let key = if self.is_keyed() { java::text(record.key.value).to_string() } else { String::new() };
        let key = path::key_text(&key, &render);
        path::check(&render(&key)).map_err(Error::record)?;
        let lane =
            self.template.render_some(&Values { key: &key, ..values }, |meaning| self.is_of_lane(meaning));
        Ok(xxh3_64(lane.as_bytes()))
    }

    fn recognizer(&self, topics: TopicNames<'_>) -> Result<Box<dyn Recognizer + '_>, Error> {
        let pieces = &self.spelling().pieces;
        let mut choices: Vec<_> =
            topics.listed().into_iter().flatten().map(|name| regex::escape(name)).collect();
        choices.sort_by_key(|name| Reverse(name.len()));
        let group = |(index, Piece { written, meaning }): (usize, &Piece)| match meaning {
            Meaning::Text if index + 1 == pieces.len() && written.ends_with(self.unsure_suffix) => {
                let (sure, unsure) = written.split_at(written.len() - self.unsure_suffix.len());
                format!("({}(?:{})?)", regex::escape(sure), regex::escape(unsure))
            }
            Meaning::Text | Meaning::Stray => format!("({})", regex::escape(written)),
            Meaning::Topic => match topics {
                TopicNames::Listed(_) => format!("({})", choices.join("|")),
                TopicNames::Any => "([^/]+?)".to_owned(),
                TopicNames::WithSlashes => "(.+?)".to_owned(),
            },
            Meaning::TopicId => "([A-Za-z0-9_-]{22})".to_owned(),
            Meaning::Key => "(.*)".to_owned(),
            Meaning::Partition { .. } | Meaning::StartOffset { .. } => "([0-9]+)".to_owned(),
            Meaning::Time(Unit::Year) => "([0-9]{4}|[+-][0-9]+)".to_owned(),
            Meaning::Time(_) => "([0-9]{2})".to_owned(),
            Meaning::Date(_) => "([0-9]{4}-[0-9]{2}-[0-9]{2})".to_owned(),
            Meaning::Data(_) => "([^/]*)".to_owned(),
        };
        let pattern = format!("^{}$", pieces.iter().enumerate().map(group).collect::<String>());
        let pattern = Regex::new(&pattern).map_err(|_| Error::config("the list of topics is too long"))?;
        Ok(Box::new(TemplateRecognizer {
            naming: self,
            pattern,
            prefixes: prefixes(pieces, topics.listed()),
        }))
    }
}

impl Naming {
    fn splits_partitions(&self) -> bool {
        self.has_many_names() || self.template.clock().is_some_and(|clock| clock.source == TimeSource::Event)
    }

    fn has_lanes(&self) -> bool {
        self.legacy.is_none() && self.splits_partitions()
    }

    fn is_of_lane(&self, meaning: &Meaning) -> bool {
        match meaning {
            Meaning::StartOffset { .. } | Meaning::TopicId => false,
            Meaning::Time(_) => self.template.clock().is_some_and(|clock| clock.source == TimeSource::Event),
            _ => true,
        }
    }
}

fn prefixes(pieces: &[Piece], topics: Option<&[String]>) -> Vec<String> {
    let prefix = |topic: Option<&str>| {
        let known = pieces.iter().map_while(|piece| match piece.meaning {
            Meaning::Text | Meaning::Stray => Some(&*piece.written),
            Meaning::Topic => topic,
            _ => None,
        });
        known.collect::<String>()
    };
    topics.map_or(vec![prefix(None)], |all| all.iter().map(|topic| prefix(Some(topic))).collect())
}

impl Recognizer for TemplateRecognizer<'_> {
    fn prefixes(&self) -> Vec<String> {
        self.prefixes.clone()
    }

    fn facts<'n>(&self, name: &'n str) -> Option<Facts<'n>> {
        let (mut facts, mut lane) = (Facts::default(), Xxh3::new());
        for (meaning, text) in self.pieces(&self.pattern.captures(name)?) {
            match meaning {
                Meaning::Topic => facts.topic = facts.topic.or(Some(text)),
                Meaning::TopicId => facts.topic_id = Some(text.parse().ok()?),
                Meaning::Partition { .. } => facts.partition = Some(text.parse().ok()?),
                Meaning::StartOffset { .. } => facts.start = Some(text.parse().ok()?),
                _ => {}
            }
            if self.naming.is_of_lane(meaning) {
                lane.update(text.as_bytes());
            }
        }
        let topic = facts.topic.unwrap_or_default().as_bytes();
        Some(Facts { lane: if self.naming.has_lanes() { lane.digest() } else { xxh3_64(topic) }, ..facts })
    }

    fn key(&self, name: &str) -> Option<String> {
        let captures = self.pattern.captures(name)?;
        let is_key = |meaning: &Meaning| matches!(meaning, Meaning::Key);
        let (_, text) = self.pieces(&captures).find(|(meaning, _)| is_key(meaning))?;
        let render = |key: &str| {
            self.pieces(&captures).map(|(meaning, text)| if is_key(meaning) { key } else { text }).collect()
        };
        Some(path::key_of(text, &render).into_owned())
    }
}

impl TemplateRecognizer<'_> {
    fn pieces<'n>(&self, captures: &Captures<'n>) -> impl Iterator<Item = (&Meaning, &'n str)> {
        let texts = captures.iter().skip(1).map(|group| group.map_or("", |group| group.as_str()));
        self.naming.spelling().pieces.iter().map(|piece| &piece.meaning).zip(texts)
    }
}
