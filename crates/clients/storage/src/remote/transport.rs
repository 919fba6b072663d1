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
use http::{HeaderMap, Method, Response, StatusCode};
use http_body::{Body, Frame, SizeHint};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse,
    HttpService,
};
use rustls::CertificateError;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::failure::{Failure, Rejection, proxy_refusal};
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

/// What a store does to the requests that `object_store` makes for it.
pub(crate) trait Hook: Send + Sync {
    /// Changes a request's headers, after any signature.
    fn prepare(&self, _request: &mut HeaderMap) {}

    /// Is shown the headers of each PUT that succeeds, and those of its reply.
    fn observe_write(&self, _request: &HeaderMap, _reply: &HeaderMap) {}
}

/// One pool of connections, which its clones share.
#[derive(Clone)]
pub(crate) struct Transport {
    client: reqwest::Client,
    hook: Option<Arc<dyn Hook>>,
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
    /// Connections to `endpoint`. Errors point to `endpoint_setting`.
    pub fn new(
        endpoint: &Url,
        endpoint_setting: &'static str,
        proxy: Option<&SecretString>,
        user_agent: Option<&str>,
        outages: &Outages,
    ) -> Result<Self, StoreError> {
        let cannot_set_up = |cause: reqwest::Error| {
            StoreError::Refused(format!("cannot set up the store's client: {}", cause.without_url()))
        };
        let is_plain = endpoint.scheme() == "http";
        let proxy = proxy.map(ExposeSecret::expose_secret);
        let mut builder = reqwest::Client::builder()
            .user_agent(user_agent.unwrap_or(concat!("culvert/", env!("CARGO_PKG_VERSION"))))
            // A URL may hold a shared access signature, which a redirect must not pass on.
            .referer(false)
            .http1_only()
            .https_only(!is_plain)
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_CONNECTION_LIFE);
        if is_plain && !proxy.is_some_and(|proxy| proxy.starts_with("https:")) {
            // Loading the system's certificates takes a megabyte and some milliseconds for each task.
            builder = builder.tls_certs_only([]);
        }
        if let Some(proxy) = proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy).map_err(cannot_set_up)?);
        }
        Ok(Self {
            client: builder.build().map_err(cannot_set_up)?,
            hook: None,
            outages: outages.clone(),
            endpoint_setting,
            timed_out: Arc::default(),
        })
    }

    /// The same connections, with `hook` on each request.
    pub fn with_hook(&self, hook: Arc<dyn Hook>) -> Self {
        Self { hook: Some(hook), ..self.clone() }
    }

    /// Sends a request that `object_store` has no call for. Any status but `expected` is a failure.
    pub async fn send(&self, request: HttpRequest, expected: StatusCode) -> Result<(), Failure> {
        let reply = self.attempt(request).await?;
        if reply.status() == expected {
            return Ok(());
        }
        let body = String::from_utf8_lossy(reply.body());
        Err(Failure::Rejected(Rejection::new(reply.status(), body)))
    }

    async fn attempt(&self, request: HttpRequest) -> Result<Response<Vec<u8>>, StoreError> {
        let is_sent = request.body().is_empty();
        let activity = Arc::new(Mutex::new(Activity { last_moved: Instant::now(), is_sent }));
        tokio::select! {
            biased;
            outcome = self.exchange(request, &activity) => outcome,
            error = self.watch(&activity) => Err(error),
        }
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
    ) -> Result<Response<Vec<u8>>, StoreError> {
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
        let mut response = Response::new(content);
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
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if let Some(hook) = &self.hook {
            hook.prepare(request.headers_mut());
        }
        let (method, sent) = (request.method().clone(), request.headers().clone());
        let outcome = self.attempt(request).await;
        let mut reply = outcome.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        if let Some(hook) = &self.hook
            && method == Method::PUT
            && reply.status().is_success()
        {
            hook.observe_write(&sent, reply.headers());
        } else if method == Method::HEAD {
            let headers = ObjectHeaders(reply.headers().clone());
            reply.extensions_mut().insert(headers);
        }
        Ok(reply.map(Into::into))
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
        _ if root.to_string().contains("proxy authentication required") => proxy_refusal(),
        _ if is_sent && !error.is_connect() => StoreError::Unanswered(root.to_string()),
        _ => StoreError::Transient(root.to_string()),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
