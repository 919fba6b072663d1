//! The parameters of a `jdbc:postgresql:` URL, and the choice among its hosts.

use std::sync::Arc;
use std::time::Duration;

use culvert_config::SecretString;
use jiff::tz::TimeZone;

use super::PostgresConnection;
use super::login::{Binding, Login};
use super::socket::Socket;
use super::tls::Tls;
use crate::calendar::Calendar;
use crate::databases::postgres::dialect::READER;
use crate::databases::postgres::statements;
use crate::databases::watchdog::{INQUIRY_TIMEOUT, Inquiry, SilenceTimeout, Watchdog};
use crate::databases::{Caller, Connection, Driver, Purpose, Url};
use crate::error::{DatabaseError, LoginKeys, Result};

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

const BINDINGS: [(&str, Binding); 3] =
    [("disable", Binding::Disable), ("prefer", Binding::Prefer), ("require", Binding::Require)];

/// The kind of server that is wanted, and whether another will do.
#[derive(Clone, Copy)]
struct ServerType {
    is_primary: bool,
    is_required: bool,
}

const PREFER_PRIMARY: ServerType = ServerType { is_primary: true, is_required: false };
const PRIMARY: ServerType = ServerType { is_primary: true, is_required: true };
const PREFER_SECONDARY: ServerType = ServerType { is_primary: false, is_required: false };
const SECONDARY: ServerType = ServerType { is_primary: false, is_required: true };
const SERVER_TYPES: [(&str, Option<ServerType>); 8] = [
    ("any", None),
    ("primary", Some(PRIMARY)),
    ("master", Some(PRIMARY)),
    ("secondary", Some(SECONDARY)),
    ("slave", Some(SECONDARY)),
    ("preferPrimary", Some(PREFER_PRIMARY)),
    ("preferSecondary", Some(PREFER_SECONDARY)),
    ("preferSlave", Some(PREFER_SECONDARY)),
];

type Host = (String, u16);

struct PostgresDriver {
    hosts: Vec<Host>,
    balances_load: bool,
    server_type: Option<ServerType>,
    tls: Tls,
    login: Login,
    application: Option<String>,
    /// What each transaction starts with.
    preamble: String,
    connect_timeout: Option<Duration>,
    socket_timeout: Option<Duration>,
    silence_timeout: SilenceTimeout,
    calendar: Calendar,
}

pub fn configure(
    url: &mut Url,
    calendar: &Calendar,
    login_keys: LoginKeys,
) -> Result<Box<dyn Driver>, String> {
    let address = url.address(5432)?;
    let login = Login {
        user: url.take("user").or(std::env::var("USER").ok()).unwrap_or_else(|| "postgres".to_owned()),
        password: url.take("password").map(SecretString::from),
        keys: login_keys,
        database: address.database,
        options: url.take("options"),
        binding: url.choose("channelBinding", &BINDINGS)?.unwrap_or(Binding::Prefer),
    };
    url.choose("gssEncMode", &[("disable", ()), ("allow", ()), ("prefer", ())])?;
    url.discard(&TUNING);
    Ok(Box::new(Arc::new(PostgresDriver {
        hosts: address.hosts,
        balances_load: url.flag("loadBalanceHosts")?.unwrap_or(false),
        server_type: url.choose("targetServerType", &SERVER_TYPES)?.flatten(),
        tls: Tls::read(url)?,
        login,
        application: url.take("ApplicationName"),
        preamble: statements::preamble(TimeZone::system().iana_name(), url.take("currentSchema").as_deref()),
        connect_timeout: url.timeout("connectTimeout", Duration::from_secs(1), 10)?,
        socket_timeout: url.timeout("socketTimeout", Duration::from_secs(1), 0)?,
        silence_timeout: SilenceTimeout::default(),
        calendar: calendar.clone(),
    })))
}

impl PostgresDriver {
    fn open(&self, (host, port): &Host, purpose: Purpose, watchdog: Watchdog) -> Result<PostgresConnection> {
        let mut socket = Socket::open(host, *port, &self.tls, watchdog, self.login.keys)?;
        let default = if purpose == Purpose::Read { READER } else { "culvert" };
        self.login.start(&mut socket, self.application.as_deref().unwrap_or(default))?;
        Ok(PostgresConnection::new(socket, self.preamble.clone(), self.calendar.clone()))
    }

    /// The first server of the wanted kind, or else the first other one, if that will do.
    fn choose(&self, purpose: Purpose, caller: &Caller) -> Result<(PostgresConnection, Host)> {
        let wanted =
            self.server_type.or((purpose != Purpose::Read && self.hosts.len() > 1).then_some(PREFER_PRIMARY));
        let mut hosts = self.hosts.clone();
        if self.balances_load {
            fastrand::shuffle(&mut hosts);
        }
        let mut second_best = None;
        let mut last_error = None;
        let mut refused_login = None;
        for host in hosts {
            let attempt =
                self.open(&host, purpose, Watchdog::new(caller, self.connect_timeout)).and_then(|mut db| {
                    let Some(wanted) = wanted else { return Ok((db, true)) };
                    let is_primary = db.texts(statements::IS_READ_ONLY)? == [["off"]];
                    Ok((db, is_primary == wanted.is_primary))
                });
            match attempt {
                Ok((db, true)) => return Ok((db, host)),
                Ok((db, false)) if wanted.is_some_and(|wanted| !wanted.is_required) => {
                    second_best.get_or_insert((db, host));
                }
                Ok(_) => {
                    last_error =
                        Some(DatabaseError::Outage("no server is of the `targetServerType`".to_owned()))
                }
                Err(DatabaseError::Interrupted) => return Err(DatabaseError::Interrupted),
                // Servers share their passwords, and a wrong one must not be retried for as long as one of them is
                // away. Each has its own `pg_hba.conf`.
                Err(DatabaseError::Login(cause)) if !cause.contains("pg_hba.conf") => {
                    refused_login = Some(DatabaseError::Login(cause));
                }
                // While one server is away, another's refusal is not the last word.
                Err(error) if matches!(last_error, Some(DatabaseError::Outage(_))) => {
                    tracing::debug!("{error}")
                }
                Err(error) => last_error = Some(error),
            }
        }
        second_best.ok_or_else(|| refused_login.or(last_error).expect("a URL has a host"))
    }
}

impl Driver for Arc<PostgresDriver> {
    fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>> {
        let (mut db, host) = self.choose(purpose, caller)?;
        let caller_alone = Caller { interrupt: caller.interrupt.clone(), ..Caller::default() };
        let inquiry = Activity { settings: self.clone(), host, tag: db.tag.clone(), caller: caller_alone };
        db.socket.watchdog.timeout = self.socket_timeout;
        db.socket.watchdog.inquiry = Some((Box::new(inquiry), self.silence_timeout.clone()));
        Ok(Box::new(db))
    }
}

/// Finds a connection in `pg_stat_activity` by the tag on its statements, since a pooler hides its process.
struct Activity {
    settings: Arc<PostgresDriver>,
    host: Host,
    tag: String,
    caller: Caller,
}

impl Activity {
    fn ask(&self, query: &str) -> Result<Vec<Vec<String>>> {
        self.settings
            .open(&self.host, Purpose::Read, Watchdog::new(&self.caller, Some(INQUIRY_TIMEOUT)))?
            .texts(query)
    }
}

impl Inquiry for Activity {
    fn is_working(&self) -> Result<bool> {
        Ok(!self.ask(&statements::at_work(&self.tag))?.is_empty())
    }

    fn terminate(&self) {
        _ = self.ask(&statements::terminate(&self.tag));
    }
}
