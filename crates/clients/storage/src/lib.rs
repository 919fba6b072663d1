//! Writing and reading objects, whichever store holds them.
//!
//! Each store is a module with a [`Location`], which its caller builds from typed settings, and a [`Store`], which makes
//! single attempts at requests. A [`Destination`] adds the retries, and gives [`Uploads`] and [`Downloads`].
//! [`FileBucket`] is the plainer interface for a job that has whole files.
//!
//! Nothing here knows a config's keys. Where an error names a setting, the caller has supplied its spelling.

pub mod azure;
pub mod folder;
pub mod gcs;
pub mod s3;

mod destination;
mod downloads;
mod endpoint;
mod files;
mod publish;
mod remote;
mod retry;
mod store;
mod uploads;

pub use object_store::{PutPayload, PutPayloadMut};

pub use self::destination::Destination;
pub use self::downloads::{Download, Downloads, OnArrival};
pub use self::endpoint::parse_endpoint;
pub use self::files::FileBucket;
pub use self::publish::{Guard, Verdict};
pub use self::retry::RetryPolicy;
pub use self::store::{
    Condition, ConditionSupport, Existing, Head, Limits, Listed, Location, PartPosition, Store, StoreError,
    UploadId, has_long_segment,
};
pub use self::uploads::{NewObject, Upload, Uploads};
