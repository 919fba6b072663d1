use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use culvert_connector::{Failure, Outages};
use object_store::PutPayload;
use object_store::multipart::PartId;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio::task::{JoinError, JoinSet};
use tracing::Instrument;

use super::retry::{Backoff, STORE};
use super::{Fault, Store};

/// Enough to hide a distant store's latency when objects are small.
const MAX_REQUESTS: usize = 32;

/// One task's requests. They run in the background, and are retried for as long as it takes.
pub(crate) struct Uploads {
    client: Client,
    runtime: Handle,
    /// Each yields the number of bytes that it held.
    requests: JoinSet<Result<usize, Failure>>,
    held_bytes: usize,
    pub budget_bytes: usize,
    /// The multipart uploads of this cut.
    open: Vec<Upload>,
}

#[derive(Clone)]
struct Client {
    store: Arc<dyn Store>,
    backoff: Backoff,
    outages: Outages,
}

/// A multipart upload. Nothing of it is visible before it is completed.
#[derive(Clone)]
pub(crate) struct Upload(Arc<Multipart>);

struct Multipart {
    name: String,
    /// Whichever part starts first asks for it.
    id: OnceCell<String>,
    parts: Mutex<BTreeMap<usize, PartId>>,
}

impl Uploads {
    pub(super) fn new(
        store: Arc<dyn Store>,
        backoff: Backoff,
        runtime: &Handle,
        outages: &Outages,
        budget_bytes: usize,
    ) -> Self {
        Self {
            client: Client { store, backoff, outages: outages.clone() },
            runtime: runtime.clone(),
            requests: JoinSet::new(),
            held_bytes: 0,
            budget_bytes,
            open: Vec::new(),
        }
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Starts to write a whole object.
    pub fn put(&mut self, name: String, content: PutPayload) {
        let client = self.client.clone();
        self.spawn(content.content_length(), async move {
            client.retry(|| client.store.put(&name, content.clone())).await
        });
    }

    pub fn begin(&mut self, name: String) -> Upload {
        let upload = Upload(Arc::new(Multipart { name, id: OnceCell::new(), parts: Mutex::default() }));
        self.open.push(upload.clone());
        upload
    }

    pub fn put_part(&mut self, Upload(upload): &Upload, index: usize, content: PutPayload) {
        let (client, upload) = (self.client.clone(), upload.clone());
        self.spawn(content.content_length(), async move {
            let id = client.id_of(&upload).await?;
            let part =
                client.retry(|| client.store.put_part(&upload.name, id, index, content.clone())).await?;
            upload.parts.lock().unwrap_or_else(PoisonError::into_inner).insert(index, part);
            Ok(())
        });
    }

    /// Waits until more may be started, and says whether that was before the deadline.
    pub fn wait_for_room(&mut self, deadline: Instant) -> Result<bool, Failure> {
        self.wait_until(deadline, |it| it.held_bytes <= it.budget_bytes && it.requests.len() < MAX_REQUESTS)
    }

    /// Completes every upload, all of whose parts must have been started, and says whether all is stored.
    pub fn finish(&mut self, deadline: Instant) -> Result<bool, Failure> {
        while self.wait_until(deadline, |it| it.requests.is_empty())? {
            if self.open.is_empty() {
                return Ok(true);
            }
            for Upload(upload) in self.open.split_off(self.open.len().saturating_sub(MAX_REQUESTS)) {
                let client = self.client.clone();
                self.spawn(0, async move { client.complete(&upload).await });
            }
        }
        Ok(false)
    }

    /// Drops all that is under way. An abort gets one attempt: what it misses is for a lifecycle rule.
    pub fn abandon(&mut self) {
        (self.requests, self.held_bytes) = (JoinSet::new(), 0);
        self.client.outages.clear(STORE);
        for Upload(upload) in self.open.drain(..) {
            let store = self.client.store.clone();
            self.runtime.spawn(async move { store.abort(&upload.name, upload.id.get()?).await.ok() });
        }
    }

    fn spawn(&mut self, bytes: usize, request: impl Future<Output = Result<(), Failure>> + Send + 'static) {
        self.held_bytes += bytes;
        self.requests.spawn_on(async move { request.await.map(|()| bytes) }.in_current_span(), &self.runtime);
    }

    /// `is_done` must hold once no request is left.
    fn wait_until(&mut self, deadline: Instant, is_done: impl Fn(&Self) -> bool) -> Result<bool, Failure> {
        while let Some(outcome) = self.requests.try_join_next() {
            self.settle(outcome)?;
        }
        while !is_done(self) {
            let next = async { tokio::time::timeout_at(deadline.into(), self.requests.join_next()).await };
            let Ok(Some(outcome)) = self.runtime.block_on(next) else { return Ok(false) };
            self.settle(outcome)?;
        }
        Ok(true)
    }

    fn settle(&mut self, outcome: Result<Result<usize, Failure>, JoinError>) -> Result<(), Failure> {
        self.held_bytes -=
            outcome.map_err(|cause| Failure::Config(format!("a request ended early: {cause}")))??;
        Ok(())
    }
}

impl Client {
    async fn retry<T, Attempt: Future<Output = Result<T, Fault>>>(
        &self,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Failure> {
        self.backoff.retry(&self.outages, attempt).await
    }

    async fn id_of<'a>(&self, upload: &'a Multipart) -> Result<&'a str, Failure> {
        Ok(upload.id.get_or_try_init(|| self.retry(|| self.store.create(&upload.name))).await?)
    }

    async fn complete(&self, upload: &Multipart) -> Result<(), Failure> {
        let id = self.id_of(upload).await?;
        let parts: Vec<_> =
            upload.parts.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect();
        self.retry(|| self.store.complete(&upload.name, id, parts.clone())).await
    }
}
