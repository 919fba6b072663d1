//! The converters and the transforms between Kafka's bytes and a connector.

mod chain;
mod converters;
mod outbound;

use culvert_config::Section;
use culvert_connector::{Converter, Failure, Plugins, SinkTask, Transform, Verdict};
use culvert_kafka::{Message, Partition};
use culvert_record::{Arena, Record};

use self::chain::{Chain, ChainPlan};
pub(crate) use self::converters::ConverterChoices;
use self::converters::{Converters, ConvertersPlan};
pub(crate) use self::outbound::Outbound;
use crate::Connector;

/// A failure on one record, and where in the pipeline it came from.
pub(crate) struct Fault {
    /// Connect's name for the stage.
    pub stage: &'static str,
    /// The Java class that would have thrown.
    pub class: &'static str,
    pub failure: Failure,
}

impl Fault {
    pub fn of_sink(failure: Failure) -> Self {
        Self { stage: "TASK_PUT", class: "org.apache.kafka.connect.sink.SinkTask", failure }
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
    fn blame(&self, failure: Failure) -> Box<Fault> {
        Box::new(Fault { stage: self.name, class: self.class, failure: failure.at(&self.label) })
    }
}

/// What every task of a connector builds its [`Inbound`] or [`Outbound`] from.
#[derive(Clone)]
pub(crate) struct PipelinePlan {
    converters: ConvertersPlan,
    chain: ChainPlan,
}

impl PipelinePlan {
    pub fn read(file: &Section<'_>, worker: &ConverterChoices, plugins: &Plugins) -> Option<Self> {
        let (converters, chain) =
            (ConvertersPlan::read(file, worker, plugins), ChainPlan::read(file, plugins));
        Some(Self { converters: converters?, chain: chain? })
    }

    /// What keeps the converters from their services.
    pub fn probe(&self) -> impl Iterator<Item = Failure> {
        self.converters.probe()
    }

    pub fn outbound(&self) -> Outbound {
        Outbound { chain: self.chain.build(), converters: self.converters.each() }
    }

    pub fn inbound(&self, sink: &dyn SinkTask) -> Inbound {
        let mut inbound = self.unpacked_inbound(sink.reads_headers());
        if sink.takes_packed_values() && inbound.chain.is_empty() {
            inbound.converters.allow_packed_values();
        }
        inbound
    }

    fn unpacked_inbound(&self, reads_headers: bool) -> Inbound {
        let chain = self.chain.build();
        let converters = self.converters.build(reads_headers || chain.reads_headers());
        Inbound { converters, chain, arena: Arena::default() }
    }
}

/// For jobs that retrace a sink's work.
impl Connector {
    /// Those of its keys, values and headers.
    pub fn converters(&self) -> [Box<dyn Converter>; 3] {
        self.pipeline.converters.bare()
    }

    /// Whether `holds` for any of its transforms.
    pub fn has_transform(&self, holds: impl Fn(&dyn Transform) -> bool) -> bool {
        self.pipeline.chain.build().any(holds)
    }

    /// What a task does to a message before its sink gets it.
    pub fn inbound(&self, reads_headers: bool) -> Inbound {
        self.pipeline.unpacked_inbound(reads_headers)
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
        message: &'a Message,
    ) -> Result<Option<Record<'a>>, Failure> {
        self.convert(partition, message).map_err(|fault| fault.failure)
    }

    /// Returns the sink's hash of where the record went, unless it was filtered out. After a fault,
    /// the sink is as it was.
    #[inline]
    pub(crate) fn deliver(
        &mut self,
        partition: &Partition,
        message: &Message,
        sink: &mut dyn SinkTask,
    ) -> Result<Option<u64>, Box<Fault>> {
        let Some(record) = self.convert(partition, message)? else { return Ok(None) };
        sink.put(&partition.topic, &record).map(Some).map_err(|failure| Box::new(Fault::of_sink(failure)))
    }

    #[inline(always)]
    fn convert<'a>(
        &'a mut self,
        partition: &'a Partition,
        message: &'a Message,
    ) -> Result<Option<Record<'a>>, Box<Fault>> {
        self.arena.reset();
        let mut record = self.converters.read(partition, message, &self.arena)?;
        Ok((self.chain.apply(&mut record, &self.arena)? == Verdict::Keep).then_some(record))
    }
}
