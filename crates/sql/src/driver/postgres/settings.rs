//! The parameters of a `jdbc:postgresql:` URL.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use jiff::tz::TimeZone;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, LoadBalanceHosts, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Postgres, tls};
use crate::calendar::Calendar;
use crate::dialect::{self, Dialect};
use crate::driver::waiter::{KEEPALIVE, Waiter};
use crate::driver::{Connection, Driver, Purpose, Url};
use crate::error::Result;

const TUNING: [&str; 12] = [
    "reWriteBatchedInserts",
    "defaultRowFetchSize",
    "prepareThreshold",
    "preparedStatementCacheQueries",
    "preferQueryMode",
    "binaryTransfer",
    "stringtype",
    "tcpKeepAlive",
    "loginTimeout",
    "loggerLevel",
    "assumeMinServerVersion",
    "readOnly",
];

struct Settings {
    config: Config,
    tls: MakeRustlsConnect,
    search_path: Option<String>,
    connect_timeout: Option<Duration>,
    socket_timeout: Option<Duration>,
    calendar: Calendar,
}

pub fn configure(url: &mut Url, calendar: &Calendar) -> Result<Box<dyn Driver>, String> {
    let (address, mut config) = (url.address(5432)?, Config::new());
    let (mode, tls) = tls::configure(url)?;
    config.ssl_mode(mode).keepalives_idle(KEEPALIVE).keepalives_interval(KEEPALIVE / 3);
    for (host, port) in &address.hosts {
        config.host(host).port(*port);
    }
    address.database.map(|name| config.dbname(name));
    url.take("user").map(|user| config.user(user));
    url.take("password").map(|password| config.password(password));
    url.take("options").map(|options| config.options(options));
    url.take("ApplicationName").map(|name| config.application_name(name));

    use TargetSessionAttrs::{Any, ReadOnly, ReadWrite};
    let servers = [("any", Any), ("primary", ReadWrite), ("master", ReadWrite), ("secondary", ReadOnly)];
    let preferred = [("preferPrimary", Any), ("preferSecondary", Any)];
    url.choose("targetServerType", &[&servers[..], &preferred].concat())?
        .map(|it| config.target_session_attrs(it));
    use ChannelBinding::{Disable, Prefer, Require};
    let bindings = [("disable", Disable), ("prefer", Prefer), ("require", Require)];
    url.choose("channelBinding", &bindings)?.map(|binding| config.channel_binding(binding));
    url.choose("gssEncMode", &[("disable", ()), ("allow", ()), ("prefer", ())])?;
    if url.flag("loadBalanceHosts")? == Some(true) {
        config.load_balance_hosts(LoadBalanceHosts::Random);
    }
    url.discard(&TUNING);

    let timeout_per_host = url.timeout("connectTimeout", Duration::from_secs(1), 10)?;
    timeout_per_host.map(|timeout| config.connect_timeout(timeout));
    Ok(Box::new(Settings {
        config,
        tls,
        search_path: url.take("currentSchema"),
        connect_timeout: timeout_per_host.map(|timeout| timeout * (1 + address.hosts.len() as u32)),
        socket_timeout: url.timeout("socketTimeout", Duration::from_secs(1), 0)?,
        calendar: calendar.clone(),
    }))
}

impl Driver for Settings {
    fn connect(&self, purpose: Purpose, interrupt: Arc<AtomicBool>) -> Result<Box<dyn Connection>> {
        let mut config = self.config.clone();
        if config.get_application_name().is_none() {
            config.application_name(if purpose == Purpose::Read {
                dialect::postgres::READER
            } else {
                "culvert"
            });
        }
        let mut waiter = Waiter::new(interrupt, self.connect_timeout)?;
        let (client, connection) = waiter.wait(config.connect(self.tls.clone()))?;
        waiter.runtime.spawn(connection);
        waiter.timeout = self.socket_timeout;
        let mut postgres =
            Postgres { client, loader: Default::default(), calendar: self.calendar.clone(), waiter };
        // Java's driver gives the session the worker's zone, which defaults and casts depend on.
        let zone = TimeZone::system();
        for (name, value) in [("TimeZone", zone.iana_name()), ("search_path", self.search_path.as_deref())] {
            if let Some(value) = value.map(|value| dialect::Postgres.text_literal(value)) {
                postgres.execute(&format!("SELECT set_config('{name}', {value}, false)"))?;
            }
        }
        Ok(Box::new(postgres))
    }
}
