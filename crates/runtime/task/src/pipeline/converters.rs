//! The converters of keys, values and headers.

use bumpalo::collections::Vec as BumpVec;
use culvert_config::key_type::Text;
use culvert_config::{Config, Key, Section, Settings, Severity, simple_name};
use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, Partition};
use culvert_plugin::{Converter, ConverterPlugin, Factory, Plugins, Side};
use culvert_record::{Arena, Datum, Header, Packing, Record};

use super::{Fault, Stage};
use crate::keys;

const SIDES: [(Side, &Key<Text>, &str); 3] = [
    (Side::Key, &keys::KEY_CONVERTER, "KEY_CONVERTER"),
    (Side::Value, &keys::VALUE_CONVERTER, "VALUE_CONVERTER"),
    (Side::Header, &keys::HEADER_CONVERTER, "HEADER_CONVERTER"),
];

/// What one file says about each side's converter.
pub struct ConverterChoices([Choice; 3]);

enum Choice {
    Unset,
    Faulty,
    Made(Chosen),
}

#[derive(Clone)]
struct Chosen {
    factory: Factory<dyn Converter>,
    stage: Stage,
}

impl ConverterChoices {
    /// Reads the three sides' keys.
    pub fn read(file: &Section<'_>, plugins: &Plugins) -> Self {
        file.declare(keys::CONVERTERS);
        Self(SIDES.map(|(side, key, stage)| {
            let section = file.within(key.name);
            if !file.is_set(key) {
                for (name, _) in section.claim_all() {
                    let reason =
                        format_args!("ignored, as in Java, since this file does not set `{}`", key.name);
                    section.report(Severity::Warning, name, reason);
                }
                return Choice::Unset;
            }
            let Some(plugin) = ConverterPlugin::select(plugins.converters, file, key) else {
                section.claim_all();
                return Choice::Faulty;
            };
            section.declare(plugin.keys);
            // The wrong file is the usual cause of a wrong converter.
            let label = format!("{} ({}, from {})", key.name, simple_name(plugin.class), file.origin());
            let stage = Stage { name: stage, class: plugin.class, label };
            (plugin.configure)(&section, side)
                .map_or(Choice::Faulty, |factory| Choice::Made(Chosen { factory, stage }))
        }))
    }
}

#[derive(Clone)]
pub(super) struct ConvertersPlan([Chosen; 3]);

impl ConvertersPlan {
    /// Each converter comes whole from one file: the connector's, or else the worker's.
    pub fn read(file: &Section<'_>, worker: &ConverterChoices, plugins: &Plugins) -> Option<Self> {
        let own = ConverterChoices::read(file, plugins);
        let defaults =
            Settings::new("the defaults", [(keys::HEADER_CONVERTER.name, "SimpleHeaderConverter")]);
        let defaults = ConverterChoices::read(&Config::new(defaults).root(), plugins);
        let [key, value, header] = [0, 1, 2].map(|side| {
            let choices = [&own, worker, &defaults].map(|choices| &choices.0[side]);
            match choices.into_iter().find(|choice| !matches!(choice, Choice::Unset)) {
                Some(Choice::Made(chosen)) => return Some(chosen.clone()),
                Some(_) => {}
                None => file.error(SIDES[side].1, "set this key here, or in the worker file"),
            }
            None
        });
        Some(Self([key?, value?, header?]))
    }

    pub fn probe(&self) -> impl Iterator<Item = Error> {
        self.0.iter().filter_map(|chosen| Some((chosen.factory)().probe().err()?.at(&chosen.stage.label)))
    }

    /// The converters of the key, the value and the headers.
    pub fn each(&self) -> [Staged; 3] {
        self.0.each_ref().map(|chosen| Staged { converter: (chosen.factory)(), stage: chosen.stage.clone() })
    }

    pub fn bare(&self) -> [Box<dyn Converter>; 3] {
        self.0.each_ref().map(|chosen| (chosen.factory)())
    }

    pub fn build(&self, reads_headers: bool) -> Converters {
        let [key, value, header] = self.each();
        Converters { key, value, header: reads_headers.then_some(header) }
    }
}

pub(super) struct Converters {
    key: Staged,
    value: Staged,
    /// `None` if nothing looks at headers.
    header: Option<Staged>,
}

/// A converter whose failures say which one it is.
pub(super) struct Staged {
    converter: Box<dyn Converter>,
    stage: Stage,
}

impl Converters {
    pub fn allow_packed_values(&mut self, packing: Packing) {
        self.value.converter.allow_packed(packing);
    }

    #[inline(always)]
    pub fn read<'a>(
        &mut self,
        partition: &'a Partition,
        message: &'a impl ConsumerRecord,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Box<Fault>> {
        let topic = partition.topic.as_str();
        Ok(Record {
            topic,
            partition: partition.number,
            offset: message.offset(),
            timestamp: message.timestamp(),
            key: self.key.read(topic, message.key(), arena)?,
            value: self.value.read(topic, message.value(), arena)?,
            headers: match &mut self.header {
                Some(reader) => reader.read_headers(topic, message, arena)?,
                None => &[],
            },
        })
    }
}

impl Staged {
    #[inline]
    fn read<'a>(
        &mut self,
        topic: &str,
        bytes: Option<&'a [u8]>,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Box<Fault>> {
        self.converter.read(topic, bytes, arena).map_err(|error| self.stage.blame(error))
    }

    #[inline]
    pub fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Box<Fault>> {
        self.converter.write(topic, datum).map_err(|error| self.stage.blame(error))
    }

    fn read_headers<'a>(
        &mut self,
        topic: &str,
        message: &'a impl ConsumerRecord,
        arena: &'a Arena,
    ) -> Result<&'a [Header<'a>], Box<Fault>> {
        let mut headers = BumpVec::new_in(arena);
        for (name, raw) in message.headers() {
            let name = arena.alloc_str(&String::from_utf8_lossy(name));
            headers.push(Header { name, datum: self.read(topic, raw, arena)?, raw });
        }
        Ok(headers.into_bump_slice())
    }
}
