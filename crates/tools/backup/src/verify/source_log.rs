//! A partition of a topic, and which objects are its own.

use culvert_kafka::Partition;
use culvert_object_sink::archive::{Object, OriginSource};
use culvert_record::TopicId;

/// A partition that the sink reads.
pub struct SourceLog {
    pub partition: Partition,
    pub topic_id: Option<TopicId>,
    /// The oldest offset that its log holds.
    pub first: i64,
    pub committed: i64,
    pub end: i64,
    /// Whether compaction may have removed records. It is true if the broker does not say.
    pub may_be_compacted: bool,
}

impl SourceLog {
    /// Whether an origin names this partition, and not one of an earlier topic of its name.
    pub fn is(&self, origin: &OriginSource) -> bool {
        (&origin.topic, origin.partition) == (&self.partition.topic, self.partition.number)
            && !TopicId::differ(origin.topic_id, self.topic_id)
    }

    /// Whether an object is this partition's, as far as its origin or its name tells.
    pub fn may_own(&self, object: &Object) -> bool {
        match &object.origin {
            Some(origin) => self.is(&origin.source),
            None => self.may_have_made(object) && object.topic.as_deref() == Some(&self.partition.topic),
        }
    }

    /// [`Self::may_own`], for an object whose name may have come from a router.
    pub fn may_have_made(&self, object: &Object) -> bool {
        object.origin.as_ref().is_none_or(|origin| self.is(&origin.source))
            && !TopicId::differ(object.topic_id(), self.topic_id)
    }
}
