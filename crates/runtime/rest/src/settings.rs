//! What a worker file says about the REST API.

use std::fmt;
use std::str::FromStr;

use axum::http::{HeaderValue, Method};
use culvert_config::key_type::List;
use culvert_config::{Key, Section};
use culvert_worker::ApiSettings;
use tokio_rustls::TlsAcceptor;

use crate::accounts::Accounts;
use crate::{keys, tls};

pub(crate) const DEFAULT_PORT: u16 = 8083;

/// The REST API's part of a worker file.
pub struct RestSettings {
    /// Whether `listeners`, `rest.host.name` or `rest.port` is given.
    pub(crate) is_requested: bool,
    pub(crate) listeners: Vec<Address>,
    /// `None` if the admin routes are served with the others.
    pub(crate) admin_listeners: Option<Vec<Address>>,
    /// Nobody has asked for an API, so it serves this machine alone.
    pub(crate) is_private: bool,
    pub(crate) advertised_host: Option<String>,
    pub(crate) advertised_port: Option<u16>,
    /// `None` if no password is asked for.
    pub(crate) accounts: Option<Accounts>,
    pub(crate) allowed_origins: Vec<HeaderValue>,
    pub(crate) allowed_methods: Vec<Method>,
}

#[derive(Clone)]
pub(crate) struct Address {
    /// Empty for every address.
    pub host: String,
    pub port: u16,
    pub tls: Option<TlsAcceptor>,
}

impl ApiSettings for RestSettings {
    fn read(file: &Section<'_>) -> Self {
        file.declare(keys::REST);
        let advertised_host = file.given(&keys::ADVERTISED_HOST).map(str::to_owned);
        let mut listeners = addresses(file, &keys::LISTENERS);
        let host = file.given(&keys::HOST);
        let port = file.get(&keys::PORT);
        let is_private = listeners.is_empty() && advertised_host.is_none() && host.is_none();
        if listeners.is_empty() {
            let host = host.unwrap_or(if is_private { "127.0.0.1" } else { "" }).to_owned();
            listeners.push(Address { host, port: port.unwrap_or(DEFAULT_PORT), tls: None });
        } else {
            let overruled = format!("has no effect, since `{}` is set", keys::LISTENERS.name);
            if host.is_some_and(|host| listeners.iter().all(|listener| listener.host != host)) {
                file.warn(&keys::HOST, &overruled);
            }
            if port.is_some_and(|port| listeners.iter().all(|listener| listener.port != port)) {
                file.warn(&keys::PORT, &overruled);
            }
        }
        let admin_listeners = addresses(file, &keys::ADMIN_LISTENERS);
        Self {
            is_requested: file.is_given(&keys::LISTENERS) || host.is_some() || port.is_some(),
            listeners,
            admin_listeners: file.is_set(&keys::ADMIN_LISTENERS).then_some(admin_listeners),
            is_private,
            advertised_host,
            advertised_port: file.get(&keys::ADVERTISED_PORT),
            accounts: Accounts::read(file),
            allowed_origins: items(file, &keys::ALLOWED_ORIGINS, |origin| {
                origin.trim_end_matches('/').to_lowercase()
            }),
            allowed_methods: items(file, &keys::ALLOWED_METHODS, str::to_uppercase),
        }
    }

    fn owns_key(name: &str) -> bool {
        const PREFIXES: [&str; 6] =
            ["listeners", "admin.listeners", "rest.", "culvert.rest.", "access.control.", "ssl."];
        PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    fn is_requested(&self) -> bool {
        self.is_requested
    }
}

impl Address {
    /// The host, unless it stands for every address.
    pub fn specific_host(&self) -> Option<&String> {
        Some(&self.host).filter(|host| !["", "0.0.0.0", "[::]"].contains(&host.as_str()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}:{}", if self.tls.is_some() { "https" } else { "http" }, self.host, self.port)
    }
}

fn items<T: FromStr<Err: fmt::Display>>(
    file: &Section<'_>,
    key: &Key<List>,
    tidy: fn(&str) -> String,
) -> Vec<T> {
    file.parse(key, |_| file.get(key).into_iter().map(|item| tidy(item).parse()).collect())
        .unwrap_or_default()
}

fn addresses(file: &Section<'_>, key: &Key<List>) -> Vec<Address> {
    let own = file.within(key.name).within("https");
    own.declare(keys::HTTPS);
    let stores = if own.entries().is_empty() && file.is_given(&keys::KEYSTORE) { file } else { &own };
    let address = |text| {
        let Some((is_secure, host, port)) = split(text) else {
            file.error(
                key,
                format_args!("`{text}` is not of the form http://host:port or https://host:port"),
            );
            return None;
        };
        let tls = if is_secure { Some(tls::acceptor(stores)?) } else { None };
        Some(Address { host: host.to_owned(), port, tls })
    };
    file.get(key).into_iter().filter_map(address).collect()
}

fn split(url: &str) -> Option<(bool, &str, u16)> {
    let (scheme, rest) = url.split_once("://")?;
    let (host, port) = rest.trim_end_matches('/').rsplit_once(':')?;
    let is_secure = scheme.eq_ignore_ascii_case("https");
    (is_secure || scheme.eq_ignore_ascii_case("http")).then_some((is_secure, host, port.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use culvert_config::{Config, Settings};

    use super::*;

    #[test]
    fn other_machines_are_served_only_if_the_file_speaks_of_them() {
        let first = |key| {
            let settings = RestSettings::read(&Config::new(Settings::new("w", [(key, "a")])).root());
            (settings.listeners[0].to_string(), settings.is_private)
        };
        assert_eq!(first("other"), ("http://127.0.0.1:8083".to_owned(), true));
        assert_eq!(first("rest.advertised.host.name"), ("http://:8083".to_owned(), false));
    }

    #[test]
    fn the_host_and_the_port_count_without_listeners() {
        let first = |entries: &[(&str, &str)]| {
            let config = Config::new(Settings::new("w", entries.iter().copied()));
            let address = RestSettings::read(&config.root()).listeners[0].to_string();
            (address, config.finish().len())
        };
        let port = ("rest.port", "18083");
        assert_eq!(first(&[port]), ("http://127.0.0.1:18083".to_owned(), 0));
        assert_eq!(first(&[port, ("rest.advertised.host.name", "a")]), ("http://:18083".to_owned(), 0));
        assert_eq!(first(&[port, ("rest.host.name", "a")]), ("http://a:18083".to_owned(), 0));
        assert_eq!(first(&[port, ("listeners", "http://a:18083")]), ("http://a:18083".to_owned(), 0));
        assert_eq!(first(&[port, ("listeners", "http://a:1")]), ("http://a:1".to_owned(), 1));
    }

    #[test]
    fn a_listener_needs_a_scheme_and_a_port() {
        assert_eq!(split("HTTP://:8083"), Some((false, "", 8083)));
        assert_eq!(split("https://[::1]:1/"), Some((true, "[::1]", 1)));
        assert_eq!(["a:1", "http://a", "ftp://a:1", "http://a:65536"].map(split), [None; 4]);
    }
}
