//! The converters and the transforms between Kafka's bytes and a connector.

mod chain;
mod converters;
mod outbound;
mod trial;

use culvert_config::Section;
use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, Partition};
use culvert_plugin::{Converter, Plugins, SinkTask, Transform, Verdict};
use culvert_record::{Arena, Datum, Record, Value};

use self::chain::{Chain, ChainPlan};
pub use self::converters::ConverterChoices;
use self::converters::{Converters, ConvertersPlan};
pub use self::outbound::Outbound;

/// A failure on one record, and where in the pipeline it came from.
pub struct Fault {
    /// Connect's name for the stage.
    pub stage: &'static str,
    /// The Java class that would have thrown.
    pub class: &'static str,
    /// What went wrong.
    pub error: Error,
}

impl Fault {
    pub(crate) fn of_sink(error: Error) -> Self {
        Self { stage: "TASK_PUT", class: "org.apache.kafka.connect.sink.SinkTask", error }
    }
}

/// One converter or transform, as messages and dead letters name it.
#[derive(Clone)]
struct Stage {
    name: &'static str,
    class: &'static str,
    label: String,
}

impl Stage {
    #[cold]
    fn blame(&self, error: Error) -> Box<Fault> {
        Box::new(Fault { stage: self.name, class: self.class, error: error.at(&self.label) })
    }
}

/// What every task of a connector builds its [`Inbound`] or [`Outbound`] from.
#[derive(Clone)]
pub struct PipelinePlan {
    converters: ConvertersPlan,
    chain: ChainPlan,
}

impl PipelinePlan {
    /// Reads a connector's keys. A converter that they do not name is the `worker`'s.
    pub fn read(file: &Section<'_>, worker: &ConverterChoices, plugins: &Plugins) -> Option<Self> {
        let (converters, chain) =
            (ConvertersPlan::read(file, worker, plugins), ChainPlan::read(file, plugins));
        Some(Self { converters: converters?, chain: chain? })
    }

    /// What keeps the converters from their services.
    pub fn probe(&self) -> impl Iterator<Item = Error> {
        self.converters.probe()
    }

    /// The keys of the converters that would come from a worker file, if there were one.
    pub fn assumed_converters(&self) -> Vec<&'static str> {
        self.converters.assumed()
    }

    /// Makes a source task's pipeline.
    pub fn outbound(&self) -> Outbound {
        Outbound { chain: self.chain.build(), converters: self.converters.each() }
    }

    /// What a sink task does to a message before its sink gets it.
    pub fn inbound(&self, reads_headers: bool) -> Inbound {
        let chain = self.chain.build();
        let converters = self.converters.build(reads_headers || chain.reads_headers());
        Inbound { converters, chain, arena: Arena::default() }
    }

    /// As [`Self::inbound`], with the short cuts that `sink` allows.
    pub(crate) fn inbound_for(&self, sink: &dyn SinkTask) -> Inbound {
        let mut inbound = self.inbound(sink.reads_headers());
        if let Some(packing) = sink.value_packing()
            && inbound.chain.is_empty()
        {
            inbound.converters.allow_packed_values(packing);
        }
        inbound
    }

    /// The converters of keys, values and headers.
    pub fn converters(&self) -> [Box<dyn Converter>; 3] {
        self.converters.bare()
    }

    /// Whether `holds` for any of the transforms.
    pub fn has_transform(&self, holds: impl Fn(&dyn Transform) -> bool) -> bool {
        self.chain.build().any(holds)
    }

    /// The name that the routers give to an ordinary record of `topic` with this timestamp.
    pub fn routed_topic(&self, topic: &str, timestamp: i64) -> String {
        let (arena, datum) = (Arena::default(), Datum::schemaless(Value::String("")));
        let timestamp = Some(timestamp);
        let mut record =
            Record { topic, partition: 0, offset: 0, timestamp, key: datum, value: datum, headers: &[] };
        match self.chain.build().only_routers().apply(&mut record, &arena) {
            Ok(_) => record.topic.to_owned(),
            Err(_) => topic.to_owned(),
        }
    }
}

/// From Kafka's bytes into a sink.
pub struct Inbound {
    converters: Converters,
    chain: Chain,
    arena: Arena,
}

impl Inbound {
    /// The record that a sink would get, unless it is filtered out.
    #[inline]
    pub fn record<'a>(
        &'a mut self,
        partition: &'a Partition,
        message: &'a impl ConsumerRecord,
    ) -> Result<Option<Record<'a>>, Error> {
        self.process(partition, message).map_err(|fault| fault.error)
    }

    /// Converts and transforms a message. It gives `None` for one that is filtered out, and a fault names its stage.
    #[inline(always)]
    pub(crate) fn process<'a>(
        &'a mut self,
        partition: &'a Partition,
        message: &'a impl ConsumerRecord,
    ) -> Result<Option<Record<'a>>, Box<Fault>> {
        self.arena.reset();
        let mut record = self.converters.read(partition, message, &self.arena)?;
        Ok((self.chain.apply(&mut record, &self.arena)? == Verdict::Keep).then_some(record))
    }
}
