//! Jobs that run to an end: Embulk's Kafka input, CDAP's Kafka sink, and the restoring and verifying of a bucket.
//!
//! Each is loaded from its own kind of config, which reports every mistake before anything is read or sent.

pub mod backup;
pub mod cdap;
pub mod embulk;

mod json;
mod progress;
mod table;
mod time_pattern;
mod translation;

use culvert_config::Finding;

/// A job, unless one of the findings is an error.
pub type Loaded<Job> = (Option<Job>, Vec<Finding>);

fn loaded<Job>(job: Option<Job>, findings: Vec<Finding>) -> Loaded<Job> {
    (job.filter(|_| !findings.iter().any(Finding::is_error)), findings)
}
