//! From a source's record, through the transforms and the converters, to Kafka's bytes.

use bumpalo::collections::Vec as BumpVec;
use culvert_kafka::Outgoing;
use culvert_plugin::Verdict;
use culvert_record::{Arena, Record};

use super::Fault;
use super::chain::Chain;
use super::converters::Staged;

/// A source task's transforms and converters.
pub struct Outbound {
    pub(super) chain: Chain,
    pub(super) converters: [Staged; 3],
}

impl Outbound {
    /// `None` if a transform has filtered the record out.
    #[inline]
    pub fn convert<'a: 'b, 'b>(
        &'b mut self,
        mut record: Record<'a>,
        arena: &'a Arena,
    ) -> Result<Option<Outgoing<'b>>, Box<Fault>> {
        if self.chain.apply(&mut record, arena)? == Verdict::Drop {
            return Ok(None);
        }
        let ([key, value, header], topic) = (&mut self.converters, record.topic);
        let mut headers = BumpVec::new_in(arena);
        for each in record.headers {
            let bytes = header.write(topic, each.datum)?;
            headers.push((each.name, bytes.map(|bytes| &*arena.alloc_slice_copy(bytes))));
        }
        Ok(Some(Outgoing {
            topic,
            partition: (record.partition >= 0).then_some(record.partition),
            key: key.write(topic, record.key)?,
            value: value.write(topic, record.value)?,
            timestamp: record.timestamp,
            headers: headers.into_bump_slice(),
        }))
    }
}
