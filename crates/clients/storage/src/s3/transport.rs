//! HTTP under `object_store`, with a timeout on silence in place of one on a request's length.
//!
//! A slow link may need minutes for a part, and a dead connection should be given up in seconds. So a request is timed
//! from the last byte that moved, in either direction.

use std::error::Error;
use std::iter::successors;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use http::{HeaderMap, Method};
use http_body::{Body, Frame, SizeHint};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse,
    HttpService,
};
use rustls::CertificateError;

use super::capabilities::{CRC_HEADER, Capabilities};
use crate::store::{STORE, StoreError};

/// A silence this long is shown as an outage.
const OVERDUE: Duration = Duration::from_secs(9);
/// A silence this long ends the attempt. Each such timeout doubles the next, since the store may only be slow.
const FIRST_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a doubled timeout stays in force.
const TIMEOUT_MEMORY: Duration = Duration::from_secs(600);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// An idle connection's life is shorter than any timeout, so that the attempt after one gets a new connection.
const IDLE_CONNECTION_LIFE: Duration = Duration::from_secs(5);
/// No store sends a longer reply, since objects are read in much smaller ranges.
const MAX_REPLY_BYTES: usize = 64 << 20;

/// All the headers of a reply to HEAD, as an extension of that reply. `object_store` hands on only a few by itself.
#[derive(Clone)]
pub(super) struct ObjectHeaders(pub HeaderMap);

/// One pool of connections.
#[derive(Clone)]
pub(super) struct Transport {
    client: reqwest::Client,
    /// Is shown the reply to each write that succeeds.
    capabilities: Arc<Capabilities>,
    outages: Outages,
    endpoint_setting: &'static str,
    /// The last timeout that ran out, and when.
    timed_out: Arc<Mutex<Option<(Duration, Instant)>>>,
}

/// How far one request has come.
struct Activity {
    last_moved: Instant,
    /// Whether the store may have all of the request.
    is_sent: bool,
}

/// A request's body, which notes when the connection takes a piece of it.
struct WatchedBody {
    body: HttpRequestBody,
    activity: Arc<Mutex<Activity>>,
}

impl Transport {
    /// `is_plain` says that the endpoint has no TLS. Errors point to `endpoint_setting`.
    pub fn new(
        is_plain: bool,
        proxy: Option<&str>,
        endpoint_setting: &'static str,
        capabilities: Arc<Capabilities>,
        outages: &Outages,
    ) -> reqwest::Result<Self> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("culvert/", env!("CARGO_PKG_VERSION")))
            .http1_only()
            .https_only(!is_plain)
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_CONNECTION_LIFE);
        if is_plain {
            // Loading the system's certificates takes a megabyte and some milliseconds for each task.
            builder = builder.tls_certs_only([]);
        }
        if let Some(proxy) = proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy)?);
        }
        Ok(Self {
            client: builder.build()?,
            capabilities,
            outages: outages.clone(),
            endpoint_setting,
            timed_out: Arc::default(),
        })
    }

    fn timeout(&self) -> Duration {
        match *lock(&self.timed_out) {
            Some((timeout, when)) if when.elapsed() < TIMEOUT_MEMORY => (timeout * 2).min(MAX_TIMEOUT),
            _ => FIRST_TIMEOUT,
        }
    }

    /// Sends a request, and reads the whole reply.
    async fn exchange(
        &self,
        request: HttpRequest,
        activity: &Arc<Mutex<Activity>>,
    ) -> Result<HttpResponse, StoreError> {
        let failed = |error: reqwest::Error| {
            explain(&error.without_url(), lock(activity).is_sent, self.endpoint_setting)
        };
        let request =
            request.map(|body| reqwest::Body::wrap(WatchedBody { body, activity: activity.clone() }));
        let mut reply = self.client.execute(request.try_into().map_err(failed)?).await.map_err(failed)?;
        let mut content = Vec::new();
        loop {
            lock(activity).last_moved = Instant::now();
            let Some(chunk) = reply.chunk().await.map_err(failed)? else { break };
            content.extend_from_slice(&chunk);
            if content.len() > MAX_REPLY_BYTES {
                return Err(StoreError::Refused(format!(
                    "the store's reply is too long; check `{}`",
                    self.endpoint_setting
                )));
            }
        }
        let mut response = HttpResponse::new(content.into());
        *response.status_mut() = reply.status();
        *response.headers_mut() = reply.headers().clone();
        Ok(response)
    }

    /// Ends once nothing has moved for the timeout.
    async fn watch(&self, activity: &Mutex<Activity>) -> StoreError {
        let timeout = self.timeout();
        loop {
            let (silence, is_sent) = {
                let activity = lock(activity);
                (activity.last_moved.elapsed(), activity.is_sent)
            };
            let cause = format!("it has not answered for {} s", silence.as_secs());
            if silence >= timeout {
                *lock(&self.timed_out) = Some((timeout, Instant::now()));
                return if is_sent { StoreError::Unanswered(cause) } else { StoreError::Transient(cause) };
            }
            if silence >= OVERDUE {
                self.outages.report(STORE, cause);
            }
            tokio::time::sleep(if silence < OVERDUE { OVERDUE } else { timeout } - silence).await;
        }
    }
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let method = request.method().clone();
        let has_crc = request.headers().contains_key(CRC_HEADER);
        let is_sent = request.body().is_empty();
        let activity = Arc::new(Mutex::new(Activity { last_moved: Instant::now(), is_sent }));
        let outcome = tokio::select! {
            biased;
            outcome = self.exchange(request, &activity) => outcome,
            error = self.watch(&activity) => Err(error),
        };
        let mut reply = outcome.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        if method == Method::PUT && reply.status().is_success() {
            self.capabilities.learn_from_write(has_crc, reply.headers());
        } else if method == Method::HEAD {
            let headers = ObjectHeaders(reply.headers().clone());
            reply.extensions_mut().insert(headers);
        }
        Ok(reply)
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

impl std::fmt::Debug for Transport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}

impl Body for WatchedBody {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        *lock(&self.activity) = Activity { last_moved: Instant::now(), is_sent: self.body.is_end_stream() };
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// What it means that a request has got no reply.
fn explain(error: &reqwest::Error, is_sent: bool, endpoint_setting: &str) -> StoreError {
    // An `io::Error` does not count what it wraps among its sources.
    fn next<'a>(error: &&'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
        match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
            Some(wrapped) => Some(wrapped),
            None => (*error).source(),
        }
    }
    let root = successors(Some(error as &(dyn Error + 'static)), next).last().unwrap_or(error);
    match root.downcast_ref() {
        // A renewal on the store's side, or a correction of the clock, mends these.
        Some(rustls::Error::InvalidCertificate(
            CertificateError::Expired
            | CertificateError::ExpiredContext { .. }
            | CertificateError::NotValidYet
            | CertificateError::NotValidYetContext { .. },
        )) => StoreError::Transient(root.to_string()),
        Some(rustls::Error::InvalidCertificate(_)) => StoreError::Refused(format!(
            "the store's certificate is not trusted: {root}; check `{endpoint_setting}`, or name the certificate of its \
             authority in the variable SSL_CERT_FILE"
        )),
        Some(rustls::Error::InvalidMessage(_)) if error.is_connect() => StoreError::Refused(format!(
            "the store does not speak TLS: {root}; start `{endpoint_setting}` with http://"
        )),
        _ if is_sent && !error.is_connect() => StoreError::Unanswered(root.to_string()),
        _ => StoreError::Transient(root.to_string()),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
