//! Requests to the registry, and whose fault it is when they fail.

mod auth;
mod tls;

use std::error::Error as StdError;
use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use culvert_config::{Section, Severity};
use culvert_error::{Error, Service};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Proxy, StatusCode};
use serde_json::Value as Json;
use url::Url;

use self::auth::{Auth, Login};
use self::tls::Tls;
use crate::keys::{CLUSTER, CONNECT_TIMEOUT, POOL, PROXY_HOST, PROXY_PORT, READ_TIMEOUT, URL};

/// The route that older registries lack. Any 404 from it counts as [`Answer::Missing`].
pub const GUIDS: &str = "schemas/guids";

const REGISTRY: Service = "the registry";
const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const MAX_BODY_BYTES: u64 = 16 << 20;
/// Confluent's code for a write in read-only or import mode.
const NOT_PERMITTED: u64 = 42205;
/// The words of Redpanda's 403 to a user whom it knows.
const MISSING_ACLS: &str = "missing required ACLs";

pub struct Http {
    servers: Vec<Server>,
    /// The index of the server that answered last.
    preferred: AtomicUsize,
    auth: Auth,
    headers: HeaderMap,
    tls: Tls,
    proxy: Option<Proxy>,
    connect_timeout: Duration,
    read_timeout: Duration,
    /// Made on first use, since it starts a thread and reads the system's certificates.
    client: OnceLock<Result<Client, Error>>,
}

/// An address, apart from the credentials that it held.
struct Server {
    url: String,
    login: Option<Login>,
}

/// What a working registry says.
pub enum Answer {
    Found(Json),
    /// It has no such schema, subject or version.
    Missing,
    /// The schema or the id is invalid or incompatible, for this reason.
    Rejected(String),
    /// It knows the credentials, and does not show them this. Redpanda says so of an id that does not exist, too.
    Hidden,
    /// It has no answer to a [`Need::Optional`] request.
    Unanswered,
}

/// Whether a caller can do without an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Required,
    /// A registry may lack the route, forbid it, or fail at it with 500 for good.
    Optional,
}

impl Http {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        let servers = section.parse(&URL, |_| match &section.get(&URL)[..] {
            [] => Err("this key is required"),
            urls => urls.iter().copied().map(Server::parse).collect::<Result<Vec<_>, _>>(),
        });
        let auth = Auth::read(section);
        let is_secure = |url: &str| url.starts_with("https:");
        let uses_tls = servers.iter().flatten().any(|server| is_secure(&server.url))
            || auth.as_ref().and_then(Auth::issuer).is_some_and(is_secure);
        let (tls, headers, proxy) = (Tls::read(section, uses_tls), headers(section), proxy(section));
        Some(Self {
            connect_timeout: section.get(&CONNECT_TIMEOUT),
            read_timeout: section.get(&READ_TIMEOUT),
            servers: servers?,
            preferred: AtomicUsize::new(0),
            auth: auth?,
            headers,
            tls,
            proxy,
            client: OnceLock::new(),
        })
    }

    /// Gets `path`, or posts `body` to it, at the first server that is not away.
    pub fn call(&self, path: &str, body: Option<&Json>, need: Need) -> Result<Answer, Error> {
        let client = self.client.get_or_init(|| self.connect()).as_ref().map_err(Error::clone)?;
        let first = self.preferred.load(Ordering::Relaxed);
        let mut outages = Vec::new();
        for index in (first..self.servers.len()).chain(0..first) {
            let server = &self.servers[index];
            match self.ask(client, server, path, body, need).map_err(|failure| failure.at(&server.url)) {
                Err(Error::Outage(reason)) => outages.push(reason.to_string()),
                outcome => {
                    self.preferred.store(index, Ordering::Relaxed);
                    return outcome;
                }
            }
        }
        Err(Error::outage(REGISTRY, outages.join("; ")))
    }

    fn connect(&self) -> Result<Client, Error> {
        let mut builder = self.tls.apply(Client::builder()).no_proxy().connect_timeout(self.connect_timeout);
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(proxy.clone());
        }
        let built = builder.user_agent(concat!("culvert/", env!("CARGO_PKG_VERSION"))).build();
        built.map_err(|error| Error::config(format!("{}; check `schema.registry.ssl.*`", root_cause(&error))))
    }

    fn ask(
        &self,
        client: &Client,
        server: &Server,
        path: &str,
        body: Option<&Json>,
        need: Need,
    ) -> Result<Answer, Error> {
        let timeout = self.connect_timeout + self.read_timeout;
        let attempt = || {
            let url = format!("{}/{path}", server.url);
            let request = match body {
                Some(body) => client.post(url).header(CONTENT_TYPE, MEDIA_TYPE).body(body.to_string()),
                None => client.get(url),
            };
            let request = request.header(ACCEPT, format!("{MEDIA_TYPE}, application/json"));
            let request = self.auth.sign(request, server.login.as_ref(), client, timeout)?;
            exchange(request.headers(self.headers.clone()), timeout)
        };
        let (status, json) = match attempt()? {
            (StatusCode::UNAUTHORIZED, _) if self.auth.forget_token() => attempt()?,
            answer => answer,
        };
        // A wrong path gives 404 too, but without a code of the registry's own. It must not pass for an unknown id.
        let is_registrys = json["error_code"].as_u64().is_some_and(|code| code / 100 == 404);
        let reason = json["message"].as_str().unwrap_or("no reason given");
        match status.as_u16() {
            200..300 if json.is_object() || json.is_array() => Ok(Answer::Found(json)),
            404 if is_registrys || path.starts_with(GUIDS) => Ok(Answer::Missing),
            403..=405 | 500 | 501 if need == Need::Optional => Ok(Answer::Unanswered),
            _ if is_outage(status) => Err(outage(status)),
            403 if reason.contains(MISSING_ACLS) => Ok(Answer::Hidden),
            // No record of the subject could pass, so this is not the fault of one.
            422 if json["error_code"] == NOT_PERMITTED => Err(Error::config(format!(
                "{reason}; change the registry's mode, or set auto.register.schemas=false"
            ))),
            409 | 422 => Ok(Answer::Rejected(reason.to_owned())),
            401 | 403 | 407 => Err(Error::config(format!(
                "the registry refused the credentials with {status}; check `basic.auth.*` or `bearer.auth.*`"
            ))),
            _ => Err(Error::config(format!(
                "the answer {status} is not a schema registry's; check `schema.registry.url`, and its path"
            ))),
        }
    }
}

impl Server {
    fn parse(written: &str) -> Result<Self, &'static str> {
        let mut url = parse_url(written)?;
        let login = Login::take(&mut url);
        Ok(Self { url: url.as_str().trim_end_matches('/').to_owned(), login })
    }
}

/// The error does not repeat the text, which may hold a password.
fn parse_url(written: &str) -> Result<Url, &'static str> {
    let url = Url::parse(written).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none())
        .ok_or("not an http:// or https:// URL; percent-encode any password in it")
}

fn headers(section: &Section<'_>) -> HeaderMap {
    let known = [("target-sr-cluster", &CLUSTER), ("confluent-identity-pool-id", &POOL)];
    let known = known.map(|(name, key)| Some((section.spelling(key).to_owned(), name, section.get(key)?)));
    let custom = section.within("request.header").claim_all();
    let custom = custom.into_iter().map(|(name, value)| (format!("request.header.{name}"), name, value));
    let mut headers = HeaderMap::new();
    for (key, name, value) in known.into_iter().flatten().chain(custom) {
        match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            (Ok(name), Ok(value)) => drop(headers.insert(name, value)),
            _ => section.report(Severity::Error, &key, "HTTP does not allow this header's name or value"),
        }
    }
    headers
}

fn proxy(section: &Section<'_>) -> Option<Proxy> {
    let port: i32 = section.get(&PROXY_PORT);
    let host = section.given(&PROXY_HOST)?;
    let proxy = Proxy::all(format!("http://{host}:{port}")).ok().filter(|_| port > 0 && !host.contains('/'));
    if proxy.is_none() {
        section.error(&PROXY_HOST, "a proxy needs a bare host name here, and its port in `proxy.port`");
    }
    proxy
}

/// The status and the body, which is null unless it is JSON.
fn exchange(request: RequestBuilder, timeout: Duration) -> Result<(StatusCode, Json), Error> {
    let response = request.timeout(timeout).send().map_err(|error| unanswered(&error.without_url()))?;
    let status = response.status();
    let mut body = Vec::new();
    response.take(MAX_BODY_BYTES).read_to_end(&mut body).map_err(|error| unanswered(&error))?;
    Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
}

/// The same, but a status that time may cure is an outage.
fn send(request: RequestBuilder, timeout: Duration) -> Result<(StatusCode, Json), Error> {
    let (status, json) = exchange(request, timeout)?;
    if is_outage(status) { Err(outage(status)) } else { Ok((status, json)) }
}

fn is_outage(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500..)
}

fn outage(status: StatusCode) -> Error {
    Error::outage(REGISTRY, format!("it answered {status}"))
}

fn unanswered(error: &(dyn StdError + 'static)) -> Error {
    let cause = root_cause(error);
    if cause.downcast_ref().is_some_and(tls::is_refusal) {
        return Error::config(format!("TLS failed: {cause}; check `schema.registry.ssl.*`"));
    }
    match error.downcast_ref::<reqwest::Error>() {
        Some(error) if error.is_builder() => Error::config(format!("the request is invalid: {cause}")),
        _ => Error::outage(REGISTRY, cause.to_string()),
    }
}

fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    wrapped.map(|inner| inner as &dyn StdError).or(error.source()).map_or(error, root_cause)
}
