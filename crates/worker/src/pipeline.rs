//! From Kafka's bytes to a Connect record.

use bumpalo::collections::Vec as BumpVec;
use culvert_config::{Config, Key, Section, Settings, Severity};
use culvert_connector::{Converter, ConverterPlugin, Factory, Failure, Plugins, Side};
use culvert_kafka::{Message, Partition};
use culvert_record::{Arena, Datum, Header, Record};

use crate::keys;

const SIDES: [(Side, &Key); 3] = [
    (Side::Key, &keys::KEY_CONVERTER),
    (Side::Value, &keys::VALUE_CONVERTER),
    (Side::Header, &keys::HEADER_CONVERTER),
];

/// What one file says about each side's converter.
pub(crate) struct Converters([Choice; 3]);

enum Choice {
    Unset,
    Faulty,
    Made(Chosen),
}

#[derive(Clone)]
struct Chosen {
    factory: Factory<dyn Converter>,
    /// The key, the class and the file: the wrong file is the usual cause of a wrong converter.
    label: String,
}

impl Converters {
    pub fn read(file: &Section<'_>, plugins: &Plugins) -> Self {
        file.declare(keys::CONVERTERS);
        Self(SIDES.map(|(side, key)| {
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
            let class = plugin.class.rsplit('.').next().unwrap_or_default();
            let label = format!("{} ({class}, from {})", key.name, file.origin());
            (plugin.configure)(&section, side)
                .map_or(Choice::Faulty, |factory| Choice::Made(Chosen { factory, label }))
        }))
    }
}

/// What every task of a connector builds its [`Pipeline`] from.
#[derive(Clone)]
pub(crate) struct PipelinePlan {
    converters: [Chosen; 3],
}

impl PipelinePlan {
    /// Each converter comes whole from one file: the connector's, or else the worker's.
    pub fn new(file: &Section<'_>, own: Converters, worker: &Converters, plugins: &Plugins) -> Option<Self> {
        let defaults = [(keys::HEADER_CONVERTER.name, "SimpleHeaderConverter")];
        let defaults =
            Converters::read(&Config::new(Settings::new("the defaults", defaults)).root(), plugins);
        let [key, value, header] = [0, 1, 2].map(|side| {
            match [&own, worker, &defaults]
                .map(|it| &it.0[side])
                .into_iter()
                .find(|it| !matches!(it, Choice::Unset))
            {
                Some(Choice::Made(chosen)) => return Some(chosen.clone()),
                Some(_) => {}
                None => file.error(SIDES[side].1, "set this key here, or in the worker file"),
            }
            None
        });
        Some(Self { converters: [key?, value?, header?] })
    }

    pub fn build(&self, reads_headers: bool) -> Pipeline {
        let stage = |chosen: &Chosen| Stage { converter: (chosen.factory)(), label: chosen.label.clone() };
        let [key, value, header] = self.converters.each_ref().map(stage);
        Pipeline { key, value, header: reads_headers.then_some(header) }
    }
}

pub(crate) struct Pipeline {
    key: Stage,
    value: Stage,
    /// `None` if nothing looks at headers.
    header: Option<Stage>,
}

struct Stage {
    converter: Box<dyn Converter>,
    label: String,
}

impl Pipeline {
    #[inline]
    pub fn convert<'a>(
        &mut self,
        partition: &'a Partition,
        message: &'a Message,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Failure> {
        let topic = partition.topic.as_str();
        Ok(Record {
            topic,
            partition: partition.number,
            offset: message.offset(),
            timestamp: message.timestamp(),
            key: self.key.read(topic, message.key(), arena)?,
            value: self.value.read(topic, message.value(), arena)?,
            headers: self
                .header
                .as_mut()
                .map_or(Ok(&[][..]), |stage| stage.read_headers(topic, message, arena))?,
        })
    }
}

impl Stage {
    #[inline]
    fn read<'a>(
        &mut self,
        topic: &str,
        bytes: Option<&'a [u8]>,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Failure> {
        self.converter.read(topic, bytes, arena).map_err(|failure| failure.at(&self.label))
    }

    fn read_headers<'a>(
        &mut self,
        topic: &str,
        message: &'a Message,
        arena: &'a Arena,
    ) -> Result<&'a [Header<'a>], Failure> {
        let mut headers = BumpVec::new_in(arena);
        for (name, raw) in message.headers() {
            let name = arena.alloc_str(&String::from_utf8_lossy(name));
            headers.push(Header { name, datum: self.read(topic, raw, arena)?, raw });
        }
        Ok(headers.into_bump_slice())
    }
}
