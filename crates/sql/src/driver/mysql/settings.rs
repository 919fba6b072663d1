//! The parameters of a `jdbc:mysql:` or `jdbc:mariadb:` URL.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts};

use super::MySql;
use super::decode::{Habits, ZeroDate};
use crate::calendar::Calendar;
use crate::dialect::mysql as sql;
use crate::driver::waiter::{KEEPALIVE, Waiter};
use crate::driver::{Connection, Driver, Purpose, Url};
use crate::error::{Error, Result};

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
enum TlsMode {
    Disabled,
    Preferred,
    Required,
    VerifyIssuer,
    VerifyName,
}

/// MySQL's spellings, then MariaDB's.
const TLS_MODES: [(&str, TlsMode); 9] = [
    ("DISABLED", TlsMode::Disabled),
    ("PREFERRED", TlsMode::Preferred),
    ("REQUIRED", TlsMode::Required),
    ("VERIFY_CA", TlsMode::VerifyIssuer),
    ("VERIFY_IDENTITY", TlsMode::VerifyName),
    ("disable", TlsMode::Disabled),
    ("trust", TlsMode::Required),
    ("verify-ca", TlsMode::VerifyIssuer),
    ("verify-full", TlsMode::VerifyName),
];

const ZERO_DATES: [(&str, ZeroDate); 4] = [
    ("EXCEPTION", ZeroDate::Refuse),
    ("CONVERT_TO_NULL", ZeroDate::Null),
    ("convertToNull", ZeroDate::Null),
    ("ROUND", ZeroDate::Round),
];

struct Settings {
    options: OptsBuilder,
    hosts: Vec<(String, u16)>,
    only_catalog: Option<String>,
    tls_mode: TlsMode,
    tls: SslOpts,
    session_variables: Option<String>,
    connect_timeout: Option<Duration>,
    socket_timeout: Option<Duration>,
    habits: Habits,
    calendar: Calendar,
}

pub fn configure(url: &mut Url, calendar: &Calendar) -> Result<Box<dyn Driver>, String> {
    let (address, mode) = (url.address(3306)?, tls_mode(url)?);
    let tls = tls(url, mode)?;
    let options = OptsBuilder::default()
        .user(url.take("user"))
        .pass(url.take("password"))
        .db_name(address.database.clone())
        .ssl_opts((mode != TlsMode::Disabled).then(|| tls.clone()))
        .prefer_socket(false)
        .client_found_rows(true)
        .tcp_keepalive(Some(KEEPALIVE));
    let confines = url.flag("nullDatabaseMeansCurrent")?.or(url.flag("nullCatalogMeansCurrent")?);
    let habits = Habits {
        zero_date: url.choose("zeroDateTimeBehavior", &ZERO_DATES)?.unwrap_or(ZeroDate::Refuse),
        year_is_date: url.flag("yearIsDateType")?.unwrap_or(true),
        tinyint1_is_boolean: url.flag("tinyInt1isBit")?.unwrap_or(true)
            & url.flag("transformedBitIsBoolean")?.unwrap_or(false),
    };
    url.discard(&TUNING);
    Ok(Box::new(Settings {
        options,
        hosts: address.hosts,
        only_catalog: address.database.filter(|_| confines == Some(true)),
        tls_mode: mode,
        tls,
        session_variables: url.take("sessionVariables"),
        connect_timeout: url.timeout("connectTimeout", Duration::from_millis(1), 30_000)?,
        socket_timeout: url.timeout("socketTimeout", Duration::from_millis(1), 0)?,
        habits,
        calendar: calendar.clone(),
    }))
}

/// `sslMode` beats the older flags.
fn tls_mode(url: &mut Url) -> Result<TlsMode, String> {
    let uses = url.flag("useSSL")?.or(url.flag("useSsl")?);
    let (requires, verifies) = (url.flag("requireSSL")?, url.flag("verifyServerCertificate")?);
    let trusts = url.flag("trustServerCertificate")?;
    Ok(url.choose("sslMode", &TLS_MODES)?.unwrap_or(match (uses, url.scheme == "mariadb") {
        (Some(false), _) | (None, true) => TlsMode::Disabled,
        (Some(true), true) if trusts == Some(true) => TlsMode::Required,
        (Some(true), true) => TlsMode::VerifyName,
        _ if verifies == Some(true) => TlsMode::VerifyIssuer,
        _ if requires == Some(true) => TlsMode::Required,
        _ => TlsMode::Preferred,
    }))
}

fn tls(url: &mut Url, mode: TlsMode) -> Result<SslOpts, String> {
    let roots = store(url, "trustCertificateKeyStoreUrl", "trustCertificateKeyStorePassword")?;
    let roots = roots.or(store(url, "serverSslCert", "trustStorePassword")?);
    let own = store(url, "clientCertificateKeyStoreUrl", "clientCertificateKeyStorePassword")?;
    let own = own.or(store(url, "keyStore", "keyStorePassword")?);
    Ok(SslOpts::default()
        .with_danger_accept_invalid_certs(mode < TlsMode::VerifyIssuer)
        .with_danger_skip_domain_validation(mode < TlsMode::VerifyName)
        .with_disable_built_in_roots(roots.is_some())
        .with_root_certs(roots.into_iter().map(Into::into).collect())
        .with_client_identity(own.map(|pem| ClientIdentity::new(pem.clone().into(), pem.into()))))
}

fn store(url: &mut Url, location: &str, password: &str) -> Result<Option<Vec<u8>>, String> {
    let password = url.take(password).unwrap_or_default();
    let read = |location: String| {
        let path = location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(&location);
        culvert_keystore::read(path, &password, &password).map(String::into_bytes)
    };
    url.take(location).map(read).transpose()
}

impl Settings {
    async fn open(&self, host: &str, port: u16) -> Result<Conn, mysql_async::Error> {
        let options = self.options.clone().ip_or_hostname(host).tcp_port(port);
        match Conn::new(options.clone()).await {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                if self.tls_mode == TlsMode::Preferred =>
            {
                Conn::new(options.ssl_opts(None)).await
            }
            // The driver forgives a wrong name only if the error's text has this word, which rustls no longer
            // prints. The text does repeat the name that was asked for, and the issuer is checked first.
            Err(error)
                if self.tls_mode == TlsMode::VerifyIssuer
                    && error.to_string().contains("not valid for name") =>
            {
                let tls = self.tls.clone().with_danger_tls_hostname_override(Some("NotValidForName"));
                Conn::new(options.ssl_opts(tls)).await
            }
            outcome => outcome,
        }
    }
}

impl Driver for Settings {
    fn connect(&self, purpose: Purpose, interrupt: Arc<AtomicBool>) -> Result<Box<dyn Connection>> {
        let mut waiter = Waiter::new(interrupt, self.connect_timeout)?;
        let mut outcome = Err(Error::Interrupted);
        for (host, port) in &self.hosts {
            outcome = waiter.wait(self.open(host, *port));
            if !matches!(outcome, Err(Error::Outage(_))) {
                break;
            }
        }
        waiter.timeout = self.socket_timeout;
        let (habits, calendar) = (self.habits, self.calendar.clone());
        let mut mysql = MySql { connection: outcome?, largest_packet_bytes: 0, habits, calendar, waiter };
        let own = self.session_variables.iter().map(|list| format!("SET {}", list.replace(';', ",")));
        for statement in sql::session(purpose).into_iter().map(str::to_owned).chain(own) {
            mysql.execute(&statement)?;
        }
        mysql.largest_packet_bytes =
            mysql.texts("SELECT @@max_allowed_packet")?[0][0].parse().unwrap_or(4 << 20);
        Ok(Box::new(mysql))
    }

    fn only_catalog(&self) -> Option<&str> {
        self.only_catalog.as_deref()
    }
}
