//! Where objects go: S3, or a folder.

mod bucket;
mod checksum;
mod credentials;
mod downloads;
mod folder;
mod lease;
mod publish;
mod refusal;
mod retry;
mod s3;
mod transport;
mod uploads;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::Outages;
use jiff::Timestamp;
use object_store::PutPayload;
use object_store::multipart::PartId;
use tokio::runtime::Handle;
use url::Url;

pub use self::bucket::{Access, Bucket};
pub(crate) use self::downloads::{Download, Downloads, Meter};
use self::folder::Folder;
pub(crate) use self::publish::{Guard, Verdict};
use self::retry::Backoff;
use self::s3::S3Settings;
pub(crate) use self::uploads::{NewObject, Upload, Uploads};
use crate::keys;

/// S3 refuses smaller parts, but only when it is asked to complete the object.
const LEAST_PART_BYTES: usize = 5 << 20;
/// Unlike a connector, a job gives up on a store that stays away.
const JOB_TIMEOUT: Duration = Duration::from_secs(300);
const PROBE_TIMEOUT: Duration = Duration::from_secs(8);

/// Single attempts at S3's requests. An object appears whole and durably, with its origin, or not at all.
/// A write whose [`Condition`] does not hold fails with [`Fault::Changed`].
#[async_trait]
trait Store: Send + Sync {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), Fault>;

    /// Returns the id of a new upload.
    async fn create(&self, name: &str, origin: Option<&str>) -> Result<String, Fault>;

    /// Every part but the last has the configured size.
    async fn put_part(
        &self,
        name: &str,
        upload: &str,
        index: usize,
        content: PutPayload,
    ) -> Result<PartId, Fault>;

    /// An upload whose condition has failed can be completed again with another.
    async fn complete(
        &self,
        name: &str,
        upload: &str,
        parts: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), Fault>;

    async fn abort(&self, name: &str, upload: &str) -> Result<(), Fault>;

    /// A page of the objects whose names start with `prefix`, and the token for the next one.
    async fn list(&self, prefix: &str, page: Option<String>) -> Result<(Vec<Listed>, Option<String>), Fault>;

    /// As much of `range` as the object has, and the object as it is now. Given a `tag`, it must have that one.
    async fn get(&self, name: &str, range: Range<u64>, tag: Option<&str>) -> Result<(Bytes, Listed), Fault>;

    /// What has this name.
    async fn head(&self, name: &str) -> Result<Head, Fault>;

    /// What is known so far. Any write that succeeds settles it.
    fn condition_support(&self) -> ConditionSupport;

    /// Finds what faults it can without writing.
    async fn probe(&self) -> Result<(), Fault>;
}

/// What must have an object's name for its write to succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Condition {
    /// Anything, or nothing.
    None,
    /// Nothing.
    Absent,
    /// The object with this tag.
    Tagged(Box<str>),
}

/// Whether a store refuses a write whose condition does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ConditionSupport {
    /// It has not answered a write yet.
    Unknown,
    Checked,
    /// It may ignore the condition.
    Doubtful,
}

/// An object as a listing shows it.
#[derive(Clone)]
pub(crate) struct Listed {
    pub name: Box<str>,
    pub bytes: u64,
    /// It changes when the object is replaced. In S3 it is the ETag.
    pub tag: Option<Box<str>>,
    pub modified: Timestamp,
}

/// An object with its metadata.
pub(crate) struct Existing {
    pub listed: Listed,
    /// The text of its [origin](crate::origin), if it has one.
    pub origin: Option<String>,
    /// Whether a rule of the bucket will delete it in time.
    pub expires: bool,
}

/// What a look at a name has found.
pub(crate) enum Head {
    Missing,
    /// The credentials may not know. Without `s3:ListBucket`, that is also the answer for a name that is free.
    Hidden,
    Found(Existing),
}

/// Why a request failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    /// It may work when it is repeated.
    #[error("{0}")]
    Transient(String),
    /// The same, but it may have taken effect.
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
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Transient(cause) | Fault::Unanswered(cause) | Fault::UploadLost(cause) => {
                Self::outage(retry::STORE, cause)
            }
            Fault::Changed => Self::record(fault.to_string()),
            Fault::Unsupported(cause) | Fault::Refused(cause) => Self::config(cause),
        }
    }
}

/// A configured bucket.
pub(crate) struct Destination {
    pub part_bytes: usize,
    place: Place,
    backoff: Backoff,
}

enum Place {
    S3(S3Settings),
    Folder(Folder),
}

impl Destination {
    pub fn read(file: &Section<'_>, access: &Access) -> Option<Self> {
        let part_bytes = file.get(&keys::PART_BYTES);
        if part_bytes < LEAST_PART_BYTES {
            file.warn(
                &keys::PART_BYTES,
                format_args!("S3 refuses parts below {LEAST_PART_BYTES} bytes, so that is used"),
            );
        }
        let part_bytes = part_bytes.max(LEAST_PART_BYTES);
        let (bucket, backoff) = (file.parse(&keys::BUCKET, parse_bucket), Backoff::read(file));
        let place = match file.parse(&keys::ENDPOINT, parse_endpoint) {
            Some(url) if url.scheme() == "file" => {
                Place::Folder(Folder::read(file, &url, bucket?, part_bytes)?)
            }
            endpoint => Place::S3(S3Settings::read(file, access, endpoint, bucket)?),
        };
        Some(Self { part_bytes, place, backoff })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.place, Place::Folder(_))
    }

    pub fn uploads(
        &self,
        runtime: &Handle,
        outages: &Outages,
        budget_bytes: usize,
    ) -> Result<Uploads, Error> {
        Ok(Uploads::new(self.open(outages)?, self.backoff, runtime, outages, budget_bytes))
    }

    pub fn downloads(&self, runtime: &Handle, on_arrival: Meter) -> Result<Downloads, Error> {
        let outages = Outages::default();
        Ok(Downloads::new(self.open(&outages)?, self.backoff, runtime, &outages, on_arrival))
    }

    pub async fn probe(&self) -> Result<(), Error> {
        let silence = || Fault::Transient(format!("no answer; check `{}`", keys::ENDPOINT.name));
        let store = self.open(&Outages::default())?;
        Ok(tokio::time::timeout(PROBE_TIMEOUT, store.probe()).await.map_err(|_| silence())??)
    }

    /// One look at a name, for `check`.
    pub async fn head(&self, name: &str) -> Result<Head, Error> {
        Ok(self.open(&Outages::default())?.head(name).await?)
    }

    /// Equal for two configs of the same bucket.
    pub fn identity(&self) -> String {
        match &self.place {
            Place::S3(settings) => {
                format!("{} {self}", settings.custom_endpoint.as_ref().map_or("", Url::as_str))
            }
            Place::Folder(_) => self.to_string(),
        }
    }

    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, Fault> {
        Ok(match &self.place {
            Place::S3(settings) => Arc::new(settings.open(outages)?),
            Place::Folder(folder) => Arc::new(folder.clone()),
        })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::S3(settings) => write!(f, "s3://{}", settings.bucket),
            Place::Folder(folder) => folder.bucket.display().fmt(f),
        }
    }
}

fn parse_bucket(name: &str) -> Result<&str, String> {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_plain)
            && label.ends_with(is_plain)
            && label.chars().all(|it| it == '-' || is_plain(it))
    };
    if (3..=63).contains(&name.len())
        && name.split('.').all(is_label)
        && name.parse::<std::net::Ipv4Addr>().is_err()
    {
        return Ok(name);
    }
    Err(format!(
        "`{name}` is not a bucket's name, which has 3 to 63 lower-case letters, digits, dots and hyphens"
    ))
}

/// The text is kept out of the messages, since a mistyped URL may hold a password.
fn parse_endpoint(text: &str) -> Result<Url, String> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
    match url {
        Ok(url) if !matches!(url.scheme(), "http" | "https" | "file") => {
            Err("use https://, http:// or file://".into())
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("remove the user and password".into())
        }
        Ok(url) => Ok(url),
        Err(cause) => Err(format!("this is not a URL: {cause}")),
    }
}
