//! What the jobs that run to an end share: Embulk's Kafka input, CDAP's Kafka sink, restore and verify.

pub mod json;
pub mod progress;
pub mod time_pattern;

use culvert_config::Finding;

/// A job, unless one of the findings is an error.
pub type Loaded<Job> = (Option<Job>, Vec<Finding>);

/// Drops `job` if one of the `findings` about its config is an error.
pub fn loaded<Job>(job: Option<Job>, findings: Vec<Finding>) -> Loaded<Job> {
    (job.filter(|_| !findings.iter().any(Finding::is_error)), findings)
}
