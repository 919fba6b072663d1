//! A cut, gathered within a memory budget.
//!
//! The `task` puts each record's row into one of the `objects`. Rows go to a `writer` or, beyond the `budget`, to the
//! `spill`. A `claim` decides whether an object may replace the one that has its name. The `rotating` task
//! has a cut for each partition, and shares all but the first two with the other.

mod budget;
mod claim;
mod objects;
mod output;
mod rotating;
mod spill;
mod target;
mod task;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use self::budget::Budget;
pub(crate) use self::rotating::{Compatibility, Nulls, Policy, RotatingTask, Rotation, Schedule};
pub(crate) use self::task::ObjectSinkTask;
