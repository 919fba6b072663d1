//! Requests to the registry, and whose fault it is when they fail.

mod auth;
mod tls;
mod transport;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use culvert_auth::HttpClientTls;
use culvert_auth::http::{is_outage, root_cause};
use culvert_config::key_type::Millis;
use culvert_config::{Key, Section, Severity};
use culvert_error::Error;
use reqwest::blocking::Client;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Proxy, StatusCode};
use serde_json::Value as Json;

use self::auth::{Auth, BasicLogin};
use self::transport::{REGISTRY, exchange, outage, parse_url};
use crate::keys::{CLUSTER, CONNECT_TIMEOUT, POOL, PROXY_HOST, PROXY_PORT, READ_TIMEOUT, URL};

/// The route that older registries lack. Any 404 from it counts as [`Answer::Missing`].
pub const GUIDS: &str = "schemas/guids";

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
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
    tls: HttpClientTls,
    proxy: Option<Proxy>,
    connect_timeout: Duration,
    read_timeout: Duration,
    /// Made on first use, since it starts a thread and reads the system's certificates.
    client: OnceLock<Result<Client, Error>>,
}

/// An address, apart from the credentials that it held.
struct Server {
    url: String,
    login: Option<BasicLogin>,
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
        let servers = section.parse(&URL, |_| Server::parse_all(&section.get(&URL)));
        let auth = Auth::read(section);
        let is_secure = |url: &str| url.starts_with("https:");
        let uses_tls = servers.iter().flatten().any(|server| is_secure(&server.url))
            || auth.as_ref().and_then(Auth::issuer_url).is_some_and(is_secure);
        let tls = tls::read(section, uses_tls);
        let headers = read_headers(section);
        let proxy = read_proxy(section);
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

    /// The client that [`Self::read`] gives when only the URLs are set.
    pub fn with_defaults(urls: &[&str]) -> Result<Self, &'static str> {
        let servers = Server::parse_all(urls)?;
        let tls = HttpClientTls {
            is_used: servers.iter().any(|server| server.url.starts_with("https:")),
            roots: None,
            identity: None,
            checks_host_name: true,
            versions: Vec::new(),
        };
        Ok(Self {
            servers,
            preferred: AtomicUsize::new(0),
            auth: Auth::FromUrl,
            headers: HeaderMap::new(),
            tls,
            proxy: None,
            connect_timeout: default_timeout(&CONNECT_TIMEOUT),
            read_timeout: default_timeout(&READ_TIMEOUT),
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
            match self.ask(client, server, path, body, need).map_err(|error| error.at(&server.url)) {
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
        built.map_err(|error| {
            Error::config(format!("{}; check `schema.registry.ssl.*`", root_cause(&error))).with_source(error)
        })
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
            401 | 403 | 407 => Err(Error::login(format!(
                "the registry refused the credentials with {status}; check `basic.auth.*` or `bearer.auth.*`"
            ))),
            _ => Err(Error::config(format!(
                "the answer {status} is not a schema registry's; check `schema.registry.url`, and its path"
            ))),
        }
    }
}

fn default_timeout(key: &Key<Millis>) -> Duration {
    let millis = key.info().default.and_then(|text| text.parse().ok());
    Duration::from_millis(millis.expect("a timeout has a default"))
}

impl Server {
    fn parse_all(urls: &[&str]) -> Result<Vec<Self>, &'static str> {
        if urls.is_empty() {
            return Err("this key is required");
        }
        urls.iter().copied().map(Self::parse).collect()
    }

    fn parse(written: &str) -> Result<Self, &'static str> {
        let mut url = parse_url(written)?;
        let login = BasicLogin::take(&mut url);
        Ok(Self { url: url.as_str().trim_end_matches('/').to_owned(), login })
    }
}

fn read_headers(section: &Section<'_>) -> HeaderMap {
    // Each header's config key, name and value.
    let mut configured = Vec::new();
    for (name, key) in [("target-sr-cluster", &CLUSTER), ("confluent-identity-pool-id", &POOL)] {
        if let Some(value) = section.get(key) {
            configured.push((section.spelling(key).to_owned(), name, value));
        }
    }
    for (name, value) in section.within("request.header").claim_all() {
        configured.push((format!("request.header.{name}"), name, value));
    }
    let mut headers = HeaderMap::new();
    for (key, name, value) in configured {
        match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            (Ok(name), Ok(value)) => drop(headers.insert(name, value)),
            _ => section.report(Severity::Error, &key, "HTTP does not allow this header's name or value"),
        }
    }
    headers
}

fn read_proxy(section: &Section<'_>) -> Option<Proxy> {
    let port = section.get(&PROXY_PORT).unwrap_or_default();
    let host = section.given(&PROXY_HOST)?;
    let proxy = Proxy::all(format!("http://{host}:{port}")).ok().filter(|_| port > 0 && !host.contains('/'));
    if proxy.is_none() {
        section.error(&PROXY_HOST, "a proxy needs a bare host name here, and its port in `proxy.port`");
    }
    proxy
}
