//! The parameters of a `jdbc:mysql:` or `jdbc:mariadb:` URL, and the choice among its hosts.

use std::sync::Arc;
use std::time::Duration;

use mysql_async::{Conn, DriverError, OptsBuilder};

use super::MySqlConnection;
use super::decode::{DecodeOptions, ZeroDate};
use super::tls::{Mode, NEWEST_VERSION, Tls};
use super::waiter::Waiter;
use crate::calendar::Calendar;
use crate::databases::mysql::processes;
use crate::databases::mysql::statements;
use crate::databases::watchdog::{INQUIRY_TIMEOUT, Inquiry, KEEPALIVE, SilenceTimeout, Watchdog};
use crate::databases::{Caller, Connection, Driver, Purpose, Url};
use crate::error::{DatabaseError, LoginKeys, Result};

const TUNING: [&str; 19] = [
    "useCursorFetch",
    "defaultFetchSize",
    "rewriteBatchedStatements",
    "useServerPrepStmts",
    "cachePrepStmts",
    "useCompression",
    "autoReconnect",
    "tcpKeepAlive",
    "useUnicode",
    "characterEncoding",
    "characterSetResults",
    "allowMultiQueries",
    "allowPublicKeyRetrieval",
    "serverTimezone",
    "connectionTimeZone",
    "useLegacyDatetimeCode",
    "permitMysqlScheme",
    "trustCertificateKeyStoreType",
    "clientCertificateKeyStoreType",
];

const ZERO_DATES: [(&str, ZeroDate); 4] = [
    ("EXCEPTION", ZeroDate::Refuse),
    ("CONVERT_TO_NULL", ZeroDate::Null),
    ("convertToNull", ZeroDate::Null),
    ("ROUND", ZeroDate::Round),
];

type Host = (String, u16);

struct MySqlDriver {
    options: OptsBuilder,
    hosts: Vec<Host>,
    only_catalog: Option<String>,
    tls: Tls,
    session_variables: Option<String>,
    connect_timeout: Option<Duration>,
    socket_timeout: Option<Duration>,
    silence_timeout: SilenceTimeout,
    decode_options: DecodeOptions,
    calendar: Calendar,
    login_keys: LoginKeys,
}

pub fn configure(
    url: &mut Url,
    calendar: &Calendar,
    login_keys: LoginKeys,
) -> Result<Box<dyn Driver>, String> {
    let address = url.address(3306)?;
    let is_mariadb = url.scheme == "mariadb";
    let tls = Tls::read(url, &address.hosts)?;
    let options = OptsBuilder::default()
        .user(url.take("user"))
        .pass(url.take("password"))
        .db_name(address.database.clone())
        .ssl_opts((tls.mode != Mode::Disabled).then(|| tls.options.clone()))
        .prefer_socket(false)
        .client_found_rows(true)
        .tcp_keepalive(Some(KEEPALIVE));
    let confines = url.flag("nullDatabaseMeansCurrent")?.or(url.flag("nullCatalogMeansCurrent")?);
    let zero_date = if is_mariadb { ZeroDate::Null } else { ZeroDate::Refuse };
    let decode_options = DecodeOptions {
        zero_date: url.choose("zeroDateTimeBehavior", &ZERO_DATES)?.unwrap_or(zero_date),
        year_is_date: url.flag("yearIsDateType")?.unwrap_or(true),
        tinyint1_is_boolean: url.flag("tinyInt1isBit")?.unwrap_or(true)
            & url.flag("transformedBitIsBoolean")?.unwrap_or(is_mariadb),
        bit1_is_boolean: is_mariadb,
    };
    url.discard(&TUNING);
    Ok(Box::new(Arc::new(MySqlDriver {
        options,
        hosts: address.hosts,
        only_catalog: address.database.filter(|_| confines == Some(true)),
        tls,
        session_variables: url.take("sessionVariables"),
        connect_timeout: url.timeout("connectTimeout", Duration::from_millis(1), 30_000)?,
        socket_timeout: url.timeout("socketTimeout", Duration::from_millis(1), 0)?,
        silence_timeout: SilenceTimeout::default(),
        decode_options,
        calendar: calendar.clone(),
        login_keys,
    })))
}

impl MySqlDriver {
    fn open(&self, (host, port): &Host, watchdog: Watchdog) -> Result<MySqlConnection> {
        let waiter = Waiter::new(watchdog, self.login_keys)?;
        let options = self.options.clone().ip_or_hostname(host).tcp_port(*port);
        let connection = waiter.wait(async {
            match Conn::new(options.clone()).await {
                Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                    if self.tls.mode == Mode::Preferred =>
                {
                    Conn::new(options.ssl_opts(None)).await
                }
                outcome => outcome,
            }
        })?;
        Ok(MySqlConnection {
            connection,
            max_packet_bytes: 0,
            decode_options: self.decode_options,
            calendar: self.calendar.clone(),
            zone: Arc::default(),
            waiter,
        })
    }

    /// The first host that is not away.
    fn choose(&self, caller: &Caller) -> Result<(MySqlConnection, Host)> {
        let mut outcome = Err(DatabaseError::Interrupted);
        for host in &self.hosts {
            outcome =
                self.open(host, Watchdog::new(caller, self.connect_timeout)).map(|db| (db, host.clone()));
            if !matches!(outcome, Err(DatabaseError::Outage(_))) {
                break;
            }
        }
        outcome
    }

    /// The driver cannot be told which versions to offer, so the one that was agreed on is checked.
    fn check_tls_version(&self, db: &mut MySqlConnection) -> Result<()> {
        if !self.tls.needs_newest {
            return Ok(());
        }
        match db.texts("SHOW SESSION STATUS LIKE 'Ssl_version'")?.concat().pop() {
            Some(version) if !version.is_empty() && version != NEWEST_VERSION => Err(DatabaseError::Config(
                format!("the server speaks {version}, which the URL does not allow"),
            )),
            _ => Ok(()),
        }
    }
}

impl Driver for Arc<MySqlDriver> {
    fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>> {
        let (mut db, host) = self.choose(caller)?;
        self.check_tls_version(&mut db)?;
        let own = self.session_variables.iter().map(|list| format!("SET {}", list.replace(';', ",")));
        for statement in statements::session(purpose).into_iter().map(str::to_owned).chain(own) {
            db.execute(&statement)?;
        }
        db.max_packet_bytes =
            db.texts("SELECT @@max_allowed_packet")?.concat().concat().parse().unwrap_or(4 << 20);
        db.zone = Arc::new(statements::session_zone(&mut db)?);
        let caller_alone = Caller { interrupt: caller.interrupt.clone(), ..Caller::default() };
        let inquiry =
            ProcessInquiry { settings: self.clone(), host, id: db.connection.id(), caller: caller_alone };
        db.waiter.watchdog.timeout = self.socket_timeout;
        db.waiter.watchdog.inquiry = Some((Box::new(inquiry), self.silence_timeout.clone()));
        Ok(Box::new(db))
    }

    fn only_catalog(&self) -> Option<&str> {
        self.only_catalog.as_deref()
    }
}

/// Finds a connection in the server's list of processes. A dead one's locks go with its `wait_timeout`.
struct ProcessInquiry {
    settings: Arc<MySqlDriver>,
    host: Host,
    id: u32,
    caller: Caller,
}

impl Inquiry for ProcessInquiry {
    fn is_working(&self) -> Result<bool> {
        let mut db = self.settings.open(&self.host, Watchdog::new(&self.caller, Some(INQUIRY_TIMEOUT)))?;
        let id = self.id.to_string();
        Ok(processes::list(&mut db)?.iter().any(|process| process.id == id && process.is_working()))
    }
}
