//! A bucket for jobs outside Connect, which upload whole files.

use std::io::Read;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use culvert_error::Error;
use culvert_plugin::Outages;
use tokio::runtime::Handle;

use crate::destination::Destination;
use crate::publish::{Guard, Verdict};
use crate::retry::JOB_TIMEOUT;
use crate::store::{Existing, Head, STORE};
use crate::uploads::{NewObject, Uploads};

/// A bucket that takes and gives whole files.
pub struct FileBucket(Destination);

impl FileBucket {
    /// A file is read only once, so an upload that the store loses is an error.
    pub fn new(destination: Destination) -> Self {
        Self(destination)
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
        let max_parts = self.0.location.limits().max_parts;
        let part_bytes = (self.0.part_bytes as u64).max(length.div_ceil(max_parts));
        let mut uploads = self.0.uploads(runtime, &Outages::default(), 2 * self.0.part_bytes)?;
        let guard = (!may_replace).then(|| Box::new(FreeName) as Box<dyn Guard>);
        let object = NewObject { name: name.to_owned(), guard, tags: Vec::new() };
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
        is_done.then_some(()).ok_or_else(|| Error::outage(STORE, format!("the store did not take {name}")))
    };
    let mut next_part = || {
        let mut part = Vec::with_capacity(part_bytes.min(length) as usize);
        let read = content.by_ref().take(part_bytes).read_to_end(&mut part);
        match read {
            Ok(_) => Ok(part.into()),
            Err(cause) => Err(Error::config(format!("cannot read {name} back: {cause}")).with_source(cause)),
        }
    };
    if length <= part_bytes {
        uploads.put(object, next_part()?);
    } else {
        let upload = uploads.begin(object);
        for _ in 0..length.div_ceil(part_bytes) {
            in_time(uploads.wait_for_room(Instant::now() + JOB_TIMEOUT)?)?;
            uploads.put_part(&upload, next_part()?);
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

#[cfg(test)]
mod tests {
    use tokio::runtime::Runtime;
    use url::Url;

    use super::*;
    use crate::folder::Folder;
    use crate::retry::RetryPolicy;

    #[test]
    fn a_file_that_needs_larger_parts_is_stored_whole() {
        let root = tempfile::tempdir().unwrap();
        let endpoint = Url::from_directory_path(root.path()).unwrap();
        let location = Box::new(Folder::new(&endpoint, "bucket", "endpoint").unwrap());
        let destination = Destination { location, part_bytes: 1, retry_policy: RetryPolicy::default() };
        let runtime = Runtime::new().unwrap();
        let mut uploads = destination.uploads(runtime.handle(), &Outages::default(), 100).unwrap();

        let object = NewObject { name: "digits".to_owned(), guard: None, tags: Vec::new() };
        assert_eq!(send(&mut uploads, object, &b"0123456789"[..], 10, 4), Ok(true));
        assert_eq!(std::fs::read(root.path().join("bucket/digits")).unwrap(), b"0123456789");
    }
}
