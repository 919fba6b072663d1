//! The `file.name.` keys, and the legacy prefix.

#[cfg(test)]
mod tests;

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_record::java;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::keys::{self, SETTING_NAMES, TimestampSource};
use super::variant::Variant;
use crate::naming::{
    Clock, Grouping, NamingConfig, Template, TemplateSyntax, TimeSource, Variable, check_name,
};

const DEFAULT_TEMPLATE: &str = "{{topic}}-{{partition}}-{{start_offset}}";
const LEGACY_TAIL: &str = "{{topic}}-{{partition}}-{{start_offset:padding=true}}";

/// How the names end that the config does not spell out.
pub(super) struct Suffixes {
    pub default: String,
    pub legacy: String,
    /// The end of `default` that Java may have left out.
    pub unsure: &'static str,
}

pub(super) fn read(file: &Section<'_>, variant: &Variant, suffixes: &Suffixes) -> Option<NamingConfig> {
    let clock = read_clock(file, &keys::ZONE, &keys::TIME_SOURCE);
    let max_records = file.get(&keys::MAX_RECORDS);
    let legacy = if variant.is_s3 { read_legacy_template(file, variant, &suffixes.legacy) } else { None };
    let default = format!("{DEFAULT_TEMPLATE}{}", suffixes.default);
    let key = template_key(file);
    let syntax =
        if key.name == keys::TEMPLATE.name { TemplateSyntax::Current } else { TemplateSyntax::Extended };
    let text = file.get(key).unwrap_or(&default).trim_start_matches('/');
    let (grouping, mut template) = Template::parse(text, syntax, clock, &SETTING_NAMES)
        .and_then(|mut template| Ok((Grouping::of(&mut template)?, template)))
        .map_err(|problem| file.error(key, problem))
        .ok()?;
    if legacy.is_none() {
        finish(&mut template, file, variant, key);
    } else if syntax == TemplateSyntax::Extended {
        file.error(key, "`aws.s3.prefix` names the objects too; remove one of the two");
    }
    if grouping == Grouping::Latest && max_records > 1 {
        file.error(&keys::MAX_RECORDS, "an object that a key names holds one record; remove this key");
    }
    if template.clock().is_some_and(|clock| clock.source == TimeSource::Event) && max_records == 0 {
        let quirk = "as in Java, the objects of one flush share a start offset, whichever hour they are in";
        file.warn(&keys::TIME_SOURCE, quirk);
    }
    Some(NamingConfig {
        unsure_suffix: if file.get(key).is_none() && legacy.is_none() { suffixes.unsure } else { "" },
        is_per_schema: file.get(&keys::PER_SCHEMA),
        template,
        legacy,
        grouping,
        max_records,
    })
}

fn read_clock(file: &Section<'_>, zone: &Key<Text>, source: &Key<TimestampSource>) -> Clock {
    Clock {
        source: match file.get(source) {
            TimestampSource::WallClock => TimeSource::WallClock,
            TimestampSource::Event => TimeSource::Event,
        },
        zone: file.parse(zone, java::zone).unwrap_or(TimeZone::UTC),
        wall_clock_word: SETTING_NAMES.wall_clock,
    }
}

/// The key of the template that counts. Java's may stay beside Culvert's, for the way back.
pub(super) fn template_key(file: &Section<'_>) -> &'static Key<Text> {
    if file.is_given(&keys::EXTENDED_TEMPLATE) { &keys::EXTENDED_TEMPLATE } else { &keys::TEMPLATE }
}

fn read_legacy_template(file: &Section<'_>, variant: &Variant, suffix: &str) -> Option<Template> {
    let clock = read_clock(file, &keys::LEGACY_ZONE, &keys::LEGACY_TIME_SOURCE);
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
        _ => Template::parse(
            &format!("{}{LEGACY_TAIL}{suffix}", prefix.trim_start_matches('/')),
            TemplateSyntax::Legacy,
            clock.clone(),
            &SETTING_NAMES,
        ),
    })?;
    template.set_aside(|variable| variable == Variable::Key);
    finish(&mut template, file, variant, &keys::LEGACY_PREFIX);
    Some(template)
}

/// What goes before the template under `key`, which has been parsed without its leading slashes. No name can start
/// with a slash, or have two in a row.
fn read_prefix(file: &Section<'_>, variant: &Variant, key: &Key<Text>) -> String {
    const DROPPED: &str =
        "the slash at its start is left out of the names; Java keeps it, so check what reads them";
    let template = file.get(key).unwrap_or_default();
    let mut prefix = file.get(&keys::NAME_PREFIX).unwrap_or_default();
    if variant.is_s3 && template.starts_with(prefix) {
        prefix = "";
    }
    if prefix.starts_with('/') {
        file.warn(&keys::NAME_PREFIX, DROPPED);
    }
    let mut prefix = prefix.trim_start_matches('/').to_owned();
    if template.starts_with('/') {
        if prefix.is_empty() || prefix.ends_with('/') {
            file.warn(key, DROPPED);
        } else {
            prefix.push('/');
        }
    }
    prefix
}

/// Gives the template that names the objects its prefix, and reports what is wrong with those names.
fn finish(template: &mut Template, file: &Section<'_>, variant: &Variant, key: &Key<Text>) {
    if let Err(problem) = check_name(&template.sample("topic", None, Timestamp::UNIX_EPOCH)) {
        return file.error(key, problem);
    }
    let prefix = read_prefix(file, variant, key);
    if !prefix.is_empty() {
        template.prepend(&prefix);
        match check_name(&template.sample("topic", None, Timestamp::UNIX_EPOCH)) {
            Ok(()) if variant.is_s3 => {
                file.warn(&keys::NAME_PREFIX, "this goes before each name; Aiven's 3.4.2 ignores it");
            }
            Ok(()) => {}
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
