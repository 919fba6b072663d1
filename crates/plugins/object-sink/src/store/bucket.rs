//! A bucket for jobs outside Connect, which upload whole files.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::Outages;
use secrecy::SecretString;
use tokio::runtime::Handle;

use super::checksum::Checksum;
use super::{Destination, Existing, Guard, Head, JOB_TIMEOUT, NewObject, Place, Uploads, Verdict};
use crate::keys;

/// S3's limit.
const MOST_PARTS: u64 = 10_000;

/// What the sink has no keys for.
#[derive(Default)]
pub struct Access {
    /// Goes with the configured pair.
    pub session_token: Option<SecretString>,
    /// The profile whose credentials count.
    pub profile: Option<String>,
    /// The file that it is in.
    pub profile_file: Option<PathBuf>,
    /// Whether requests go unsigned.
    pub is_anonymous: bool,
    /// A canned ACL, such as `bucket-owner-full-control`.
    pub acl: Option<&'static str>,
    /// The URL of an HTTP proxy.
    pub proxy: Option<SecretString>,
}

/// A configured bucket.
pub struct Bucket(Destination);

impl Bucket {
    /// Reads the sink's `aws.` keys.
    pub fn read(file: &Section<'_>, access: &Access) -> Option<Self> {
        file.declare(keys::KEYS);
        let mut destination = Destination::read(file, access)?;
        if let Place::S3(settings) = &mut destination.place {
            // Trying a CRC may lose an upload, and a job's content can be read only once.
            settings.checksum.get_or_insert(Checksum::Sha256);
        }
        Some(Self(destination))
    }

    /// Whether an object has that name. `None` if the store does not tell at once, or these credentials may not ask.
    pub fn has(&self, name: &str, runtime: &Handle) -> Option<bool> {
        match runtime.block_on(self.0.head(name)).ok()? {
            Head::Found(_) => Some(true),
            Head::Missing => Some(false),
            Head::Hidden => None,
        }
    }

    /// An object's bytes. `None` if there is no such object, or these credentials may not read it.
    pub fn open(&self, name: &str, runtime: &Handle) -> Result<Option<impl Read + use<>>, Error> {
        let Head::Found(existing) = runtime.block_on(self.0.head(name))? else { return Ok(None) };
        Ok(Some(self.0.downloads(runtime, Arc::new(|_| {}))?.start(&existing.listed)))
    }

    /// Stores the `length` bytes of `content`, whole or not at all, and says whether it has. Unless it `may_replace`
    /// an object, it leaves a name that is taken alone. That needs no permission to read.
    pub fn upload(
        &self,
        name: &str,
        (content, length): (impl Read, u64),
        may_replace: bool,
        runtime: &Handle,
    ) -> Result<bool, Error> {
        let part_bytes = (self.0.part_bytes as u64).max(length.div_ceil(MOST_PARTS));
        let mut uploads = self.0.uploads(runtime, &Outages::default(), 2 * self.0.part_bytes)?;
        let guard = (!may_replace).then(|| Box::new(FreeName) as Box<dyn Guard>);
        let object = NewObject { name: name.to_owned(), guard };
        send(&mut uploads, object, content, length, part_bytes).inspect_err(|_| uploads.abandon())
    }
}

/// Lets a write replace nothing but its own earlier attempt.
struct FreeName;

#[async_trait]
impl Guard for FreeName {
    fn origin(&self) -> Option<String> {
        None
    }

    fn replaces_routinely(&self) -> bool {
        false
    }

    async fn judge(&self, _: &Existing, may_have_landed: bool) -> Result<Verdict, Error> {
        Ok(self.judge_hidden(may_have_landed))
    }

    fn judge_hidden(&self, may_have_landed: bool) -> Verdict {
        if may_have_landed { Verdict::Replace } else { Verdict::Refuse("the name is taken".to_owned()) }
    }
}

fn send(
    uploads: &mut Uploads,
    object: NewObject,
    mut content: impl Read,
    length: u64,
    part_bytes: u64,
) -> Result<bool, Error> {
    let name = object.name.clone();
    let in_time = |is_done: bool| {
        is_done.then_some(()).ok_or_else(|| Error::retry(format!("the store did not take {name}")))
    };
    let mut next_part = || {
        let mut part = Vec::with_capacity(part_bytes.min(length) as usize);
        let read = content.by_ref().take(part_bytes).read_to_end(&mut part);
        read.map(|_| part.into()).map_err(|error| Error::config(format!("cannot read {name} back: {error}")))
    };
    if length <= part_bytes {
        uploads.put(object, next_part()?);
    } else {
        let upload = uploads.begin(object);
        for index in 0..length.div_ceil(part_bytes) as usize {
            in_time(uploads.wait_for_room(Instant::now() + JOB_TIMEOUT)?)?;
            uploads.put_part(&upload, index, next_part()?);
        }
    }
    let deadline = Instant::now() + JOB_TIMEOUT;
    uploads.extend_lease(deadline);
    let is_stored = uploads.finish(deadline)?;
    if uploads.take_refusal().is_some() {
        return Ok(false);
    }
    in_time(is_stored).map(|()| true)
}
