//! Which object a record goes to.

mod clock;
mod data;
mod grouping;
mod lookup;
mod namer;
mod path;
mod template;

use std::sync::Once;

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_record::TopicId;
use jiff::Timestamp;

use self::clock::{Clock, Source};
pub(crate) use self::clock::{Moment, Year};
use self::grouping::Grouping;
pub use self::lookup::Arrangement;
pub(crate) use self::lookup::{Facts, Recognizer};
pub(crate) use self::namer::Namer;
pub(crate) use self::path::{MAX_SEGMENT_BYTES, has_long_segment};
use self::template::{Dialect, Template, Variable};
use crate::keys;

const DEFAULT_TEMPLATE: &str = "{{topic}}-{{partition}}-{{start_offset}}";
const LEGACY_TAIL: &str = "{{topic}}-{{partition}}-{{start_offset:padding=true}}";

/// How the names end that the config does not spell out.
pub(crate) struct Suffixes {
    pub default: String,
    pub legacy: String,
    /// The end of `default` that Java may have left out.
    pub unsure: &'static str,
}

/// A connector's rules for names.
pub(crate) struct Naming {
    /// Divides records among objects, and names those unless there is a `legacy` template.
    template: Template,
    legacy: Option<Template>,
    /// The end of the names that Java may have left out.
    unsure_suffix: &'static str,
    grouping: Grouping,
    /// 0 for no limit.
    max_records: u32,
    has_data: bool,
    is_per_schema: bool,
    /// Whether the objects are files, whose names have a limit of their own.
    pub names_files: bool,
    /// Guards the one warning about escaped keys.
    escaping: Once,
}

impl Naming {
    pub fn read(file: &Section<'_>, suffixes: &Suffixes) -> Option<Self> {
        let clock = Clock::read(file, &keys::ZONE, &keys::TIME_SOURCE);
        let max_records = file.get(&keys::MAX_RECORDS);
        let legacy = legacy_template(file, &suffixes.legacy);
        let default = format!("{DEFAULT_TEMPLATE}{}", suffixes.default);
        let key = template_key(file);
        let dialect = if key.name == keys::TEMPLATE.name { Dialect::Current } else { Dialect::Extended };
        let text = file.get(key).unwrap_or(&default);
        let (grouping, mut template) = Template::parse(text, dialect, clock)
            .and_then(|mut template| Ok((Grouping::of(&mut template)?, template)))
            .map_err(|problem| file.error(key, problem))
            .ok()?;
        if legacy.is_none() {
            finish(&mut template, file, key);
        } else if dialect == Dialect::Extended {
            file.error(key, "`aws.s3.prefix` names the objects too; remove one of the two");
        }
        if grouping == Grouping::Latest && max_records > 1 {
            file.error(&keys::MAX_RECORDS, "an object that a key names holds one record; remove this key");
        }
        if template.clock().is_some_and(|clock| clock.source == Source::Event) && max_records == 0 {
            let quirk =
                "as in Java, the objects of one flush share a start offset, whichever hour they are in";
            file.warn(&keys::TIME_SOURCE, quirk);
        }
        let has_data = template.data().next().is_some();
        Some(Self {
            has_data,
            unsure_suffix: if file.get(key).is_none() && legacy.is_none() { suffixes.unsure } else { "" },
            is_per_schema: file.get(&keys::PER_SCHEMA),
            template,
            legacy,
            grouping,
            max_records,
            names_files: false,
            escaping: Once::new(),
        })
    }

    /// The name of a partition's first object, if it were written at `time`.
    pub fn sample(&self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String {
        self.spelling().sample(topic, topic_id, time)
    }

    /// How to give records names of their own. It is the start of a sentence.
    pub fn advice_on_collision(&self) -> String {
        let (key, pattern) = (keys::EXTENDED_TEMPLATE.name, self.pattern());
        let others = "another `file.name.prefix` or bucket";
        if self.legacy.is_some() {
            format!("Set another `aws.s3.prefix` or bucket, or replace it by a `{key}` with {{{{topic_id}}}}")
        } else if self.template.shows_topic_id() {
            format!("Set {others}")
        } else if pattern.contains("{{topic}}") {
            let with_id = pattern.replacen("{{topic}}", "{{topic}}-{{topic_id}}", 1);
            format!("Put the topic's id into the names, with `{key}={with_id}`, or set {others}")
        } else {
            format!("Put {{{{topic_id}}}} into the names, with `{key}`, or set {others}")
        }
    }

    /// The template, with any prefix and suffix.
    pub fn pattern(&self) -> String {
        self.spelling().pieces.iter().map(|piece| piece.written.as_str()).collect()
    }

    /// The template that the objects are named by.
    fn spelling(&self) -> &Template {
        self.legacy.as_ref().unwrap_or(&self.template)
    }

    /// Whether a name holds just the last record that it was given.
    pub fn keeps_latest(&self) -> bool {
        self.grouping == Grouping::Latest
    }

    /// Whether the same name is written again for each new value of its key.
    pub fn is_named_by_key(&self) -> bool {
        self.keeps_latest() && self.legacy.is_none()
    }

    /// Whether there may be as many objects as records.
    pub fn has_many_names(&self) -> bool {
        self.is_keyed() || self.has_data
    }

    pub fn reads_headers(&self) -> bool {
        self.template.data().any(|(_, variable)| variable.reads_headers())
    }

    pub fn reads_value(&self) -> bool {
        self.template.data().any(|(_, variable)| variable.reads_value())
    }

    fn is_keyed(&self) -> bool {
        self.grouping != Grouping::Partition
    }

    /// Whether the wall clock gives other names at these two times.
    pub fn differs(&self, first: Timestamp, second: Timestamp) -> bool {
        self.legacy.iter().chain([&self.template]).any(|template| template.differs(first, second))
    }
}

/// The key of the template that counts. Java's may stay beside Culvert's, for the way back.
pub(crate) fn template_key(file: &Section<'_>) -> &'static Key<Text> {
    if file.is_given(&keys::EXTENDED_TEMPLATE) { &keys::EXTENDED_TEMPLATE } else { &keys::TEMPLATE }
}

fn legacy_template(file: &Section<'_>, suffix: &str) -> Option<Template> {
    let clock = Clock::read(file, &keys::LEGACY_ZONE, &keys::LEGACY_TIME_SOURCE);
    if !file.is_set(&keys::LEGACY_PREFIX) {
        for (key, meant) in [
            (keys::LEGACY_ZONE.info(), keys::ZONE.info()),
            (keys::LEGACY_TIME_SOURCE.info(), keys::TIME_SOURCE.info()),
        ] {
            if file.is_set(key) {
                file.warn(
                    key,
                    format_args!("this steers only `aws.s3.prefix`; did you mean `{}`?", meant.name),
                );
            }
        }
        return None;
    }
    if file.is_set(&keys::TEMPLATE) {
        file.warn(&keys::LEGACY_PREFIX, "this names the objects, and the template only groups the records");
    }
    let mut template = file.parse(&keys::LEGACY_PREFIX, |prefix| match prefix {
        "" => Err("it is empty; remove the key, or give it a value".to_owned()),
        _ => Template::parse(&format!("{prefix}{LEGACY_TAIL}{suffix}"), Dialect::Legacy, clock.clone()),
    })?;
    template.set_aside(|variable| variable == Variable::Key);
    finish(&mut template, file, &keys::LEGACY_PREFIX);
    Some(template)
}

/// Gives the template that names the objects its prefix, and reports what is wrong with those names.
fn finish(template: &mut Template, file: &Section<'_>, key: &Key<Text>) {
    if let Err(problem) = path::check(&template.sample("topic", None, Timestamp::UNIX_EPOCH)) {
        return file.error(key, problem);
    }
    let prefix = file.get(&keys::NAME_PREFIX).unwrap_or_default();
    if !prefix.is_empty() && !file.get(key).is_some_and(|text| text.starts_with(prefix)) {
        template.prepend(prefix);
        match path::check(&template.sample("topic", None, Timestamp::UNIX_EPOCH)) {
            Ok(()) => file.warn(&keys::NAME_PREFIX, "this goes before each name; Aiven's 3.4.2 ignores it"),
            Err(problem) => file.error(&keys::NAME_PREFIX, problem),
        }
    }
    for stray in template.strays() {
        if key.name == keys::EXTENDED_TEMPLATE.name {
            file.error(key, format_args!("`{stray}` is no variable, or none that goes with the others"));
        } else if stray.contains("topic_id") {
            file.warn(
                key,
                format_args!("`{stray}` appears in names as it is; only `culvert.name.template` fills it in"),
            );
        } else {
            file.warn(key, format_args!("`{stray}` is not filled in here, and appears in names as it is"));
        }
    }
    if template.runs_together() {
        file.warn(
            key,
            "nothing separates two variables, so different objects may get one name, which stops the task",
        );
    }
}

#[cfg(test)]
mod tests;
