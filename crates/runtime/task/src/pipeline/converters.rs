//! The converters of keys, values and headers.

use bumpalo::collections::Vec as BumpVec;
use culvert_config::key_type::Text;
use culvert_config::{Config, Finding, Key, Section, Settings, Severity, simple_name};
use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, Partition};
use culvert_plugin::{Converter, ConverterPlugin, Factory, Form, Plugins, Side, ValueKind};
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
    /// With the errors of a worker's default, which count only for a connector that uses it.
    Faulty(Vec<Finding>),
    Made(Chosen),
}

#[derive(Clone)]
struct Chosen {
    factory: Factory<dyn Converter>,
    stage: Stage,
    /// The notes on a worker's default, which hold for each connector that uses it.
    notes: Vec<Finding>,
    /// Whether it only stands in for the default of a worker file that is not at hand.
    is_assumed: bool,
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
                return Choice::Faulty(Vec::new());
            };
            section.declare(plugin.keys);
            dismiss_others_keys(&section, plugin, plugins);
            // The wrong file is the usual cause of a wrong converter.
            let label = format!("{} ({}, from {})", key.name, simple_name(plugin.class), file.origin());
            let stage = Stage { name: stage, class: plugin.class, label };
            match (plugin.configure)(&section, side) {
                Some(factory) => {
                    Choice::Made(Chosen { factory, stage, notes: Vec::new(), is_assumed: false })
                }
                None => Choice::Faulty(Vec::new()),
            }
        }))
    }

    /// Makes these a worker's defaults. As in Java, one that is at fault stops only the connectors that use it, so its
    /// errors among the worker file's `findings` become warnings.
    pub fn become_defaults(&mut self, findings: &mut [Finding]) {
        for (choice, (_, key, _)) in self.0.iter_mut().zip(SIDES) {
            let is_its_key = |name: &str| name == key.name || name.starts_with(&format!("{}.", key.name));
            let mut errors = Vec::new();
            for finding in
                findings.iter_mut().filter(|finding| finding.key.as_deref().is_some_and(is_its_key))
            {
                match (finding.severity, &mut *choice) {
                    (Severity::Note, Choice::Made(chosen)) => chosen.notes.push(finding.clone()),
                    (Severity::Error, Choice::Made(_) | Choice::Faulty(_)) => {
                        errors.push(finding.clone());
                        finding.severity = Severity::Warning;
                        finding.message = format!(
                            "only connectors with their own `{}` can run: {}",
                            key.name, finding.message
                        );
                    }
                    _ => {}
                }
            }
            if !errors.is_empty() {
                *choice = Choice::Faulty(errors);
            }
        }
    }

    /// Says that these only stand in for the defaults of a worker file that is not at hand.
    pub fn mark_as_assumed(&mut self) {
        for choice in &mut self.0 {
            if let Choice::Made(chosen) = choice {
                chosen.is_assumed = true;
            }
        }
    }
}

/// Reports the keys that only other converters have, which are mostly left over from a change of class.
fn dismiss_others_keys(section: &Section<'_>, own: &ConverterPlugin, plugins: &Plugins) {
    for (name, _) in section.entries() {
        let has_key = |plugin: &ConverterPlugin| {
            plugin.keys.iter().any(|key| key.name == name || key.alias == Some(name))
        };
        if !has_key(own) && plugins.converters.iter().any(|plugin| has_key(plugin)) {
            section.claim(name);
            let reason = format_args!("has no effect, since {} has no such key", simple_name(own.class));
            section.report(Severity::Warning, name, reason);
        }
    }
}

/// Repeats in a connector's file what has been found in the worker's default that it uses.
fn inherit(file: &Section<'_>, findings: &[Finding]) {
    for Finding { severity, origin, key, message } in findings {
        let message = format_args!("in {origin}, whose converter this uses: {message}");
        file.report(*severity, key.as_deref().unwrap_or_default(), message);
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
                Some(Choice::Made(chosen)) => {
                    inherit(file, &chosen.notes);
                    return Some(chosen.clone());
                }
                Some(Choice::Faulty(errors)) => inherit(file, errors),
                Some(Choice::Unset) | None => {
                    file.error(SIDES[side].1, "set this key here, or in the worker file")
                }
            }
            None
        });
        Some(Self([key?, value?, header?]))
    }

    pub fn assumed(&self) -> Vec<&'static str> {
        let sides = self.0.iter().zip(SIDES);
        sides.filter(|(chosen, _)| chosen.is_assumed).map(|(_, (_, key, _))| key.name).collect()
    }

    /// What the converters of the key and the value read, each with its label. `None` for one that is assumed.
    pub fn kinds(&self) -> [Option<(ValueKind, &str)>; 2] {
        let [key, value, _] = &self.0;
        [key, value].map(|chosen| {
            (!chosen.is_assumed).then(|| ((chosen.factory)().value_kind(), &*chosen.stage.label))
        })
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

    /// As [`Self::write`], unless that would take a registry.
    pub fn try_write(&mut self, topic: &str, datum: Datum<'_>) -> Result<(), Error> {
        if self.converter.form() != Form::Registered {
            self.write(topic, datum).map_err(|fault| fault.error)?;
        }
        Ok(())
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
