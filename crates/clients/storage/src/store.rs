//! What every store provides.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_error::{Error, Service};
use culvert_plugin::Outages;
use jiff::Timestamp;
use object_store::PutPayload;
use object_store::multipart::PartId;

/// What an outage of any store is called.
pub(crate) const STORE: Service = "the store";
const PROBE_TIMEOUT: Duration = Duration::from_secs(8);

/// A bucket in some store, and the means to reach it. It displays as the bucket's address, without any secret.
///
/// A sink's commits hold a hash of that address, so its text must never change.
pub trait Location: Display + Send + Sync {
    /// Makes a client, with connections of its own. It sends no request.
    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, StoreError>;

    /// What the store can hold.
    fn limits(&self) -> Limits;

    /// Equal for two locations of the same bucket.
    fn identity(&self) -> String;

    /// Whether it is an error that the store refuses an object's tags. Otherwise the object does without them.
    fn requires_tags(&self) -> bool {
        false
    }
}

/// What a store can hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most parts in one upload.
    pub max_parts: u64,
    /// The most bytes that a name may have between two slashes, if the store is known to limit them.
    pub max_segment_bytes: Option<usize>,
}

/// Single attempts at a store's requests. An object appears whole and durably, with its origin, or not at all.
/// A write whose [`Condition`] does not hold fails with [`StoreError::Changed`].
#[async_trait]
pub trait Store: Send + Sync {
    /// Writes a whole object. `origin` is text to keep as its metadata.
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError>;

    /// Returns the id of a new upload.
    async fn create(&self, name: &str, origin: Option<&str>) -> Result<UploadId, StoreError>;

    /// Parts may arrive in any order.
    async fn put_part(
        &self,
        name: &str,
        upload: &UploadId,
        position: PartPosition,
        content: PutPayload,
    ) -> Result<PartId, StoreError>;

    /// An upload whose condition has failed can be completed again with another.
    async fn complete(
        &self,
        name: &str,
        upload: &UploadId,
        parts: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), StoreError>;

    /// Drops an upload that has not been completed, or leaves that to a store that does so by itself.
    async fn abort(&self, name: &str, upload: &UploadId) -> Result<(), StoreError>;

    /// Replaces the tags of a stored object. These are names with values, and have nothing to do with [`Listed::tag`].
    async fn set_tags(&self, _name: &str, _tags: &[(String, String)]) -> Result<(), StoreError> {
        Err(StoreError::Unsupported("only S3 takes tags".to_owned()))
    }

    /// A page of the objects whose names start with `prefix`, and the token for the next one.
    async fn list(
        &self,
        prefix: &str,
        page: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError>;

    /// As much of `range` as the object has, and the object as it is now. Given a `tag`, it must have that one.
    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        tag: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError>;

    /// What has this name.
    async fn head(&self, name: &str) -> Result<Head, StoreError>;

    /// What is known so far of whether the store checks conditions. Any write that succeeds settles it.
    fn condition_support(&self) -> ConditionSupport;

    /// Finds what it can, in a few seconds and without writing, that would make a write fail.
    async fn probe(&self) -> Result<(), StoreError>;
}

/// What each request of a multipart upload has to repeat.
#[derive(Default)]
pub struct UploadId {
    /// The store's id for the upload.
    pub id: String,
    /// Whether the upload was created with a CRC, and so needs one on every part.
    pub has_crc: bool,
    /// The object's origin, if the store takes it only with the completion.
    pub origin: Option<String>,
}

/// Where a part lies in its object. The default is the first part.
#[derive(Clone, Copy, Default)]
pub struct PartPosition {
    /// How many parts come before it.
    pub index: usize,
    /// How many bytes come before it.
    pub offset: u64,
}

/// What must have an object's name for its write to succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Anything, or nothing.
    None,
    /// Nothing.
    Absent,
    /// The object with this tag.
    Tagged(Box<str>),
}

/// Whether a store refuses a write whose condition does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionSupport {
    /// It has not answered a write yet.
    Unknown,
    /// It refuses such a write.
    Checked,
    /// It may ignore the condition.
    Doubtful,
}

/// An object as a listing shows it.
#[derive(Clone)]
pub struct Listed {
    /// Its name in the bucket.
    pub name: Box<str>,
    /// Its size.
    pub bytes: u64,
    /// It changes when the object is replaced. In S3 it is the ETag.
    pub tag: Option<Box<str>>,
    /// When it was written.
    pub modified: Timestamp,
}

/// An object with its metadata.
pub struct Existing {
    /// What a listing shows of it.
    pub listed: Listed,
    /// The text of its origin, if it has one.
    pub origin: Option<String>,
    /// Whether a rule of the bucket will delete it in time.
    pub expires: bool,
}

/// What a look at a name has found.
pub enum Head {
    /// The name is free.
    Missing,
    /// The credentials may not know. Without `s3:ListBucket`, that is also the answer for a name that is free.
    Hidden,
    /// An object has the name.
    Found(Existing),
}

/// Why a request failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// It may work when it is repeated.
    #[error("{0}")]
    Transient(String),
    /// It may work when it is repeated, and may also have taken effect.
    #[error("{0}")]
    Unanswered(String),
    /// The upload is gone, whether completed or aborted, so the object must be written anew.
    #[error("{0}")]
    UploadLost(String),
    /// The object is not the one that the request has named.
    #[error("it was deleted or replaced while it was read")]
    Changed,
    /// The store does not understand the request. Unless a plainer one does the job, a person must act.
    #[error("{0}")]
    Unsupported(String),
    /// A person must act.
    #[error("{0}")]
    Refused(String),
    /// The credentials are not accepted.
    #[error("{0}")]
    Login(String),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Transient(cause) | StoreError::Unanswered(cause) | StoreError::UploadLost(cause) => {
                Self::outage(STORE, cause)
            }
            StoreError::Changed => Self::record(error.to_string()),
            StoreError::Unsupported(cause) | StoreError::Refused(cause) => Self::config(cause),
            StoreError::Login(cause) => Self::login(cause),
        }
    }
}

/// Whether a part of `name`, between two slashes, has more than `max_bytes`.
pub fn has_long_segment(name: &str, max_bytes: usize) -> bool {
    name.len() > max_bytes && name.split('/').any(|segment| segment.len() > max_bytes)
}

/// Gives up on a store's `probe` if it gets no answer soon. `endpoint_setting` says where the store is.
pub(crate) async fn probe_with_timeout(
    endpoint_setting: &str,
    probe: impl Future<Output = Result<(), StoreError>>,
) -> Result<(), StoreError> {
    match tokio::time::timeout(PROBE_TIMEOUT, probe).await {
        Ok(outcome) => outcome,
        Err(_) => Err(StoreError::Transient(format!("no answer; check `{endpoint_setting}`"))),
    }
}
