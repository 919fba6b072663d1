//! Which subject and which schema apply to a record.

use std::time::Duration;

use culvert_config::{Section, Severity, class_matches};
use culvert_plugin::Side;

use crate::keys::*;

pub struct Policy {
    pub strategy: Strategy,
    /// `key` or `value`.
    pub side: &'static str,
    pub writes_with: IdSource,
    pub normalize: bool,
    pub reads_latest: bool,
    /// How long a choice of the latest schema holds.
    pub lifetime: Option<Duration>,
}

#[derive(Clone, Copy)]
pub enum Strategy {
    Topic,
    Record,
    TopicRecord,
}

/// Where a writer gets its schema's id.
#[derive(Clone, Copy)]
pub enum IdSource {
    Register,
    Id { id: i32, strict: bool },
    Latest { strict: bool },
    LookUp,
}

impl Policy {
    /// What [`Self::read`] gives for values when no key is set.
    pub const DEFAULT_FOR_VALUES: Self = Self {
        strategy: Strategy::Topic,
        side: "value",
        writes_with: IdSource::Register,
        normalize: false,
        reads_latest: false,
        lifetime: None,
    };

    pub fn read(section: &Section<'_>, side: Side) -> Option<Self> {
        refuse_unsupported(section);
        let (side, strategy) = match side {
            Side::Key => ("key", &KEY_STRATEGY),
            Side::Value | Side::Header => ("value", &VALUE_STRATEGY),
        };
        let (id, latest) = (section.get(&USE_ID), section.get(&USE_LATEST));
        let (id_strict, latest_strict) = (section.get(&ID_STRICT), section.get(&LATEST_STRICT));
        let writes_with = match section.get(&AUTO_REGISTER) {
            true => IdSource::Register,
            false if id >= 0 => IdSource::Id { id, strict: id_strict },
            false if latest => IdSource::Latest { strict: latest_strict },
            false => IdSource::LookUp,
        };
        if id >= 0 && matches!(writes_with, IdSource::Register) {
            section.warn(&USE_ID, "has no effect while `auto.register.schemas` is true");
        }
        let seconds = u64::try_from(section.get(&LATEST_TTL)).ok();
        Some(Self {
            strategy: section.parse(strategy, Strategy::parse)?,
            side,
            writes_with,
            normalize: section.get(&NORMALIZE),
            reads_latest: latest,
            lifetime: seconds.filter(|_| latest).map(Duration::from_secs),
        })
    }

    /// The subject's name, or `None` if the strategy needs a record's name and there is none.
    pub fn subject(&self, topic: &str, record: Option<&str>) -> Option<String> {
        match self.strategy {
            Strategy::Topic => Some(format!("{topic}-{}", self.side)),
            Strategy::Record => record.map(str::to_owned),
            Strategy::TopicRecord => record.map(|record| format!("{topic}-{record}")),
        }
    }
}

impl Strategy {
    fn parse(written: &str) -> Result<Self, String> {
        let all = [
            ("TopicName", Self::Topic),
            ("RecordName", Self::Record),
            ("TopicRecordName", Self::TopicRecord),
        ];
        let class = |name| format!("io.confluent.kafka.serializers.subject.{name}Strategy");
        let found = all.into_iter().find(|(name, _)| class_matches(&class(*name), written));
        found.map(|(_, strategy)| strategy).ok_or_else(|| {
            format!(
                "`{written}` is not supported; use one of {}",
                all.map(|(name, _)| class(name)).join(", ")
            )
        })
    }
}

/// Ignoring any of these would read or write other data than was meant.
fn refuse_unsupported(section: &Section<'_>) {
    for key in [&KEY_ID_PLACE, &VALUE_ID_PLACE] {
        if section.get(key).is_some_and(|class| !class.ends_with("PrefixSchemaIdSerializer")) {
            section.error(key, "only PrefixSchemaIdSerializer is supported; remove the key");
        }
    }
    let rules = section.within("rule");
    for (name, _) in rules.claim_all() {
        rules.report(
            Severity::Error,
            name,
            "data contract rules, such as field encryption, are not supported",
        );
    }
    for name in ["use.latest.with.metadata", "context.name.strategy"] {
        if section
            .raw(name)
            .is_some_and(|value| !value.is_empty() && !value.ends_with("NullContextNameStrategy"))
        {
            section.report(Severity::Error, name, "this way of choosing a schema is not supported");
        }
    }
}
