//! Cuts that stay open: each partition has its own, which ends only by the `policy`.
//!
//! The `task` gives each record to its `partition`, which picks a `file` of its cut. The `row_writers` make its rows,
//! after any `projection` onto that file's schema. Rows wait in the `row_store`, since an upload must not stay open for
//! days, and their `encoding` starts once the cut has ended. The `clock_log` keeps what a replay needs, and `retention`
//! says how long a cut may wait.

mod clock_log;
mod encoding;
mod file;
mod partition;
mod policy;
mod projection;
mod retention;
mod row_store;
mod row_writers;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use self::policy::{Policy, Schedule};
pub(crate) use self::projection::Compatibility;
pub(crate) use self::task::RotatingTask;
use crate::naming::partitioned::PartitionedNames;

/// What a dialect says about such cuts.
pub(crate) struct Rotation {
    pub policy: Policy,
    pub names: PartitionedNames,
    pub compatibility: Compatibility,
    pub nulls: Nulls,
    /// If the values' objects are tagged: the tags besides their offsets and their count.
    pub tags: Option<Vec<(String, String)>>,
}

/// What becomes of a record whose value is null.
pub(crate) enum Nulls {
    /// It ends the task, with this message.
    Fail(&'static str),
    Ignore {
        is_dead_letter: bool,
    },
    /// It gets a row in each sibling, in the directory of tombstones.
    Write,
}
