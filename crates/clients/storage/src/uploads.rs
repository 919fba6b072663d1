//! The writes of one task, which run in the background.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Instant;

use culvert_error::Error;
use culvert_plugin::Outages;
use object_store::PutPayload;
use object_store::multipart::PartId;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio::task::{JoinError, JoinSet};
use tracing::Instrument;

use crate::downloads::Downloads;
use crate::publish::{Guard, Publisher, Verdict};
use crate::retry::RetryPolicy;
use crate::store::{Condition, PartPosition, STORE, Store, StoreError, UploadId};

/// Enough to hide a distant store's latency when objects are small.
const MAX_REQUESTS: usize = 32;

/// One task's requests. They run in the background, and are retried for as long as it takes.
pub struct Uploads {
    client: Client,
    runtime: Handle,
    requests: JoinSet<Result<Finished, Error>>,
    held_bytes: usize,
    /// No more is started while the requests under way hold more than this.
    pub budget_bytes: usize,
    /// The multipart uploads of this cut.
    open: Vec<Upload>,
    /// How many of `open` are being completed, or have been.
    completing: usize,
    /// Why an object of this cut was not published, if its name belongs to other data.
    refusal: Option<String>,
}

/// A request that has ended without an error.
struct Finished {
    held_bytes: usize,
    /// Why its guard has refused to publish the object, if it has.
    refusal: Option<String>,
}

/// An object that is to be written.
pub struct NewObject {
    /// Its name in the bucket.
    pub name: String,
    /// Without one, the object has no origin, needs no lease, and replaces whatever has its name.
    pub guard: Option<Box<dyn Guard>>,
    /// Names and values that a further request sets, once the object is stored and before the cut is done.
    pub tags: Vec<(String, String)>,
}

#[derive(Clone)]
struct Client {
    store: Arc<dyn Store>,
    publisher: Arc<Publisher>,
    retry_policy: RetryPolicy,
    outages: Outages,
    /// See [`Location::requires_tags`](crate::Location::requires_tags).
    requires_tags: bool,
    /// Guards the one warning about tags that were refused.
    tags_warning: Arc<Once>,
}

/// A multipart upload. Nothing of it is visible before it is completed.
#[derive(Clone)]
pub struct Upload(Arc<Multipart>);

struct Multipart {
    object: NewObject,
    /// Whichever part starts first asks for it.
    id: OnceCell<UploadId>,
    next_part: Mutex<PartPosition>,
    /// The parts that the store has taken, by index.
    parts: Mutex<BTreeMap<usize, PartId>>,
}

impl Uploads {
    pub(crate) fn new(
        store: Arc<dyn Store>,
        retry_policy: RetryPolicy,
        requires_tags: bool,
        runtime: &Handle,
        outages: &Outages,
        budget_bytes: usize,
    ) -> Self {
        Self {
            client: Client {
                publisher: Arc::new(Publisher::new(store.clone())),
                store,
                retry_policy,
                outages: outages.clone(),
                requires_tags,
                tags_warning: Arc::new(Once::new()),
            },
            runtime: runtime.clone(),
            requests: JoinSet::new(),
            held_bytes: 0,
            budget_bytes,
            open: Vec::new(),
            completing: 0,
            refusal: None,
        }
    }

    /// The bytes that the requests under way hold.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Reads from the same store, over the same connections.
    pub fn downloads(&self) -> Downloads {
        let Client { store, retry_policy, outages, .. } = &self.client;
        Downloads::new(store.clone(), *retry_policy, &self.runtime, outages, Arc::new(|_| {}))
    }

    /// Lets guarded objects start to become visible until `lease_end`.
    pub fn extend_lease(&self, lease_end: Instant) {
        self.client
            .publisher
            .lease_end
            .send_if_modified(|end| std::mem::replace(end, lease_end) != lease_end);
    }

    /// Why a guard has refused to publish an object, if one has. The cut must then be abandoned.
    pub fn take_refusal(&mut self) -> Option<String> {
        self.refusal.take()
    }

    /// Starts to write a whole object.
    pub fn put(&mut self, object: NewObject, content: PutPayload) {
        let client = self.client.clone();
        self.spawn(content.content_length(), async move {
            let origin = object.origin();
            let put =
                |condition| client.store.put(&object.name, content.clone(), origin.as_deref(), condition);
            client.publish(&object, put).await.map(Verdict::into_refusal)
        });
    }

    /// Opens a multipart upload. The store hears of it with the first part.
    pub fn begin(&mut self, object: NewObject) -> Upload {
        let upload = Upload(Arc::new(Multipart {
            object,
            id: OnceCell::new(),
            next_part: Mutex::default(),
            parts: Mutex::default(),
        }));
        self.open.push(upload.clone());
        upload
    }

    /// Starts to write the upload's next part.
    pub fn put_part(&mut self, Upload(upload): &Upload, content: PutPayload) {
        let position = upload.place_part(content.content_length());
        let (client, upload) = (self.client.clone(), upload.clone());
        self.spawn(content.content_length(), async move {
            let id = client.id_of(&upload).await?;
            let part = client
                .retry(|| client.store.put_part(&upload.object.name, id, position, content.clone()))
                .await?;
            upload.parts.lock().unwrap_or_else(PoisonError::into_inner).insert(position.index, part);
            Ok(None)
        });
    }

    /// Waits until more may be started, and says whether that was before the deadline.
    pub fn wait_for_room(&mut self, deadline: Instant) -> Result<bool, Error> {
        self.wait_until(deadline, |uploads| {
            uploads.held_bytes <= uploads.budget_bytes && uploads.requests.len() < MAX_REQUESTS
        })
    }

    /// Completes every upload, all of whose parts must have been started, and says whether all is stored.
    pub fn finish(&mut self, deadline: Instant) -> Result<bool, Error> {
        while self.wait_until(deadline, |uploads| uploads.requests.is_empty())? {
            if self.refusal.is_some() {
                break;
            }
            if self.completing == self.open.len() {
                self.open.clear();
                self.start_cut();
                return Ok(true);
            }
            let end = self.open.len().min(self.completing + MAX_REQUESTS);
            for index in std::mem::replace(&mut self.completing, end)..end {
                let (client, Upload(upload)) = (self.client.clone(), self.open[index].clone());
                self.spawn(0, async move { client.complete(&upload).await });
            }
        }
        Ok(false)
    }

    /// Drops all that is under way. An abort gets one attempt: what it misses is for a lifecycle rule.
    pub fn abandon(&mut self) {
        self.start_cut();
        self.requests = JoinSet::new();
        self.held_bytes = 0;
        self.client.outages.clear(STORE);
        for Upload(upload) in self.open.drain(..) {
            let store = self.client.store.clone();
            self.runtime.spawn(async move { store.abort(&upload.object.name, upload.id.get()?).await.ok() });
        }
    }

    fn start_cut(&mut self) {
        self.completing = 0;
        self.refusal = None;
        self.extend_lease(Instant::now());
        self.client.publisher.is_blind.store(false, Ordering::Relaxed);
    }

    /// `request` yields the refusal that it met, if any.
    fn spawn(
        &mut self,
        bytes: usize,
        request: impl Future<Output = Result<Option<String>, Error>> + Send + 'static,
    ) {
        self.held_bytes += bytes;
        let counted = async move { request.await.map(|refusal| Finished { held_bytes: bytes, refusal }) };
        self.requests.spawn_on(counted.in_current_span(), &self.runtime);
    }

    /// `is_done` must hold once no request is left.
    fn wait_until(&mut self, deadline: Instant, is_done: impl Fn(&Self) -> bool) -> Result<bool, Error> {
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

    fn settle(&mut self, outcome: Result<Result<Finished, Error>, JoinError>) -> Result<(), Error> {
        let ended_early =
            |cause: JoinError| Error::internal(format!("a request ended early: {cause}")).with_source(cause);
        let Finished { held_bytes, refusal } = outcome.map_err(ended_early)??;
        self.held_bytes -= held_bytes;
        self.refusal = self.refusal.take().or(refusal);
        Ok(())
    }
}

impl Multipart {
    fn place_part(&self, bytes: usize) -> PartPosition {
        let mut next = self.next_part.lock().unwrap_or_else(PoisonError::into_inner);
        let position = *next;
        next.index += 1;
        next.offset += bytes as u64;
        position
    }
}

impl NewObject {
    fn origin(&self) -> Option<String> {
        self.guard.as_ref()?.origin()
    }
}

impl Client {
    async fn retry<T, Attempt: Future<Output = Result<T, StoreError>>>(
        &self,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Error> {
        self.retry_policy.retry(&self.outages, attempt).await
    }

    async fn publish<Write: Future<Output = Result<(), StoreError>>>(
        &self,
        object: &NewObject,
        write: impl Fn(Condition) -> Write,
    ) -> Result<Verdict, Error> {
        let verdict = match &object.guard {
            Some(guard) => {
                self.publisher
                    .publish(&object.name, &**guard, self.retry_policy.start(&self.outages), write)
                    .await?
            }
            None => self.retry(|| write(Condition::None)).await.map(|()| Verdict::Replace)?,
        };
        if verdict == Verdict::Replace && !object.tags.is_empty() {
            self.retry(|| self.set_tags(object)).await?;
        }
        Ok(verdict)
    }

    async fn set_tags(&self, object: &NewObject) -> Result<(), StoreError> {
        match self.store.set_tags(&object.name, &object.tags).await {
            // A reader has already moved or deleted the object.
            Err(StoreError::Changed) => Ok(()),
            Err(StoreError::Refused(cause) | StoreError::Unsupported(cause)) if !self.requires_tags => {
                self.tags_warning
                    .call_once(|| tracing::warn!("objects are stored without their tags: {cause}"));
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn id_of<'a>(&self, upload: &'a Multipart) -> Result<&'a UploadId, Error> {
        let create = || async {
            let origin = upload.object.origin();
            self.retry(|| self.store.create(&upload.object.name, origin.as_deref())).await
        };
        upload.id.get_or_try_init(create).await
    }

    async fn complete(&self, upload: &Multipart) -> Result<Option<String>, Error> {
        let (name, id) = (&upload.object.name, self.id_of(upload).await?);
        let parts: Vec<_> =
            upload.parts.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect();
        let complete = |condition| self.store.complete(name, id, parts.clone(), condition);
        let verdict = self.publish(&upload.object, complete).await?;
        if verdict != Verdict::Replace {
            _ = self.store.abort(name, id).await;
        }
        Ok(verdict.into_refusal())
    }
}
