//! Listing and reading objects. An object comes in ranges, so a failed request costs one range.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use culvert_error::Error;
use culvert_plugin::Outages;
use futures_util::stream::{self, StreamExt, TryStreamExt};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::retry::{JOB_TIMEOUT, RetryPolicy};
use crate::store::{Head, Listed, STORE, Store, StoreError};

/// Many objects are begun ahead of their turn, so their first ranges are small.
const FIRST_RANGE_BYTES: u64 = 256 << 10;
const RANGE_BYTES: u64 = 4 << 20;
/// Enough to hide a distant store's latency.
const HEADS_AT_ONCE: usize = 32;

/// A callback that is told how many bytes have come.
pub type OnArrival = Arc<dyn Fn(u64) + Send + Sync>;

/// Requests that read. Each is retried for five minutes.
#[derive(Clone)]
pub struct Downloads {
    store: Arc<dyn Store>,
    retry_policy: RetryPolicy,
    runtime: Handle,
    outages: Outages,
    on_arrival: OnArrival,
}

type Request = JoinHandle<Result<(Bytes, Listed), Error>>;

/// An object's bytes, with the next range under way. Its errors wrap an [`Error`].
pub struct Download {
    downloads: Downloads,
    position: u64,
    next: Option<Request>,
    in_hand: Bytes,
}

impl Downloads {
    pub(crate) fn new(
        store: Arc<dyn Store>,
        retry_policy: RetryPolicy,
        runtime: &Handle,
        outages: &Outages,
        on_arrival: OnArrival,
    ) -> Self {
        Self { store, retry_policy, runtime: runtime.clone(), outages: outages.clone(), on_arrival }
    }

    /// Gives `take` each object whose name starts with `prefix`.
    pub fn list(&self, prefix: &str, mut take: impl FnMut(Listed)) -> Result<(), Error> {
        let mut page = None;
        loop {
            let (objects, next) =
                self.runtime.block_on(self.retry(|| self.store.list(prefix, page.clone())))?;
            objects.into_iter().for_each(&mut take);
            if next.is_none() {
                return Ok(());
            }
            if next == page {
                return Err(Error::config("the store gives the same page of its listing again and again"));
            }
            page = next;
        }
    }

    /// Looks at each of `names`, and gives `take` the answers in that order.
    pub fn heads<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        mut take: impl FnMut(&str, Head) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let look = |name| async move { Ok::<_, Error>((name, self.retry(|| self.store.head(name)).await?)) };
        self.runtime.block_on(async {
            let mut answers = stream::iter(names).map(look).buffered(HEADS_AT_ONCE);
            while let Some((name, head)) = answers.try_next().await? {
                take(name, head)?;
            }
            Ok(())
        })
    }

    /// Starts to read an object.
    pub fn start(&self, object: &Listed) -> Download {
        // The object may have been replaced since it was listed, so the first answer says which object the others must be of.
        let next = (object.bytes > 0).then(|| self.request(object.name.clone(), 0..FIRST_RANGE_BYTES, None));
        Download { downloads: self.clone(), position: 0, next, in_hand: Bytes::new() }
    }

    fn request(&self, name: Box<str>, range: Range<u64>, tag: Option<Box<str>>) -> Request {
        let this = self.clone();
        self.runtime
            .spawn(async move { this.retry(|| this.store.get(&name, range.clone(), tag.as_deref())).await })
    }

    async fn retry<T, Attempt: Future<Output = Result<T, StoreError>>>(
        &self,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Error> {
        let outcome =
            tokio::time::timeout(JOB_TIMEOUT, self.retry_policy.retry(&self.outages, attempt)).await;
        outcome.unwrap_or_else(|_| Err(Error::outage(STORE, "the store has been away for five minutes")))
    }
}

impl BufRead for Download {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.in_hand.is_empty()
            && let Some(next) = self.next.take()
        {
            let (content, Listed { name, bytes, tag, .. }) =
                self.downloads.runtime.block_on(next)?.map_err(io::Error::other)?;
            (self.downloads.on_arrival)(content.len() as u64);
            self.position += content.len() as u64;
            self.in_hand = content;
            let range = self.position..self.position + RANGE_BYTES;
            self.next = (self.position < bytes).then(|| self.downloads.request(name, range, tag));
        }
        Ok(&self.in_hand)
    }

    fn consume(&mut self, count: usize) {
        self.in_hand.advance(count);
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Some(request) = &self.next {
            request.abort();
        }
    }
}
