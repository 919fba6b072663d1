//! From a config to connections: finding the driver, and logging in.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use culvert_config::{ExposeSecret, SecretString};

use super::adapter::JarAdapter;
use super::connection::JarConnection;
use super::java::{JavaError, JavaResult, LoadedDriver, Login, Session, TimeApi};
use super::search::SearchPath;
use super::thread::DriverThread;
use super::url::JarUrl;
use super::{embedded, errors};
use crate::calendar::Calendar;
use crate::connection_config::ConnectionConfig;
use crate::databases::watchdog::{INQUIRY_TIMEOUT, Inquiry, SilenceTimeout, Watchdog};
use crate::databases::{Caller, Connection, Driver, Purpose};
use crate::error::{DatabaseError, LoginKeys, Result};

/// It includes the JVM's start, and a driver's own retries.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(45);
/// The drivers that are known to have `java.time`. Derby's claims the JDBC version that requires it, and lacks it;
/// HSQLDB's moves early dates.
const JAVA_TIME_SCHEMES: [&str; 6] = ["oracle", "sqlserver", "postgresql", "mysql", "mariadb", "h2"];

/// What a config says about a driver's jar.
#[derive(Clone)]
pub struct JarConfig {
    /// Whether a jar is used even for a database that has a native driver.
    pub is_required: bool,
    /// The value of `dialect.name`. Without it, the URL decides.
    pub dialect_name: Option<String>,
    /// The folders of Connect's plug-ins. `CLASSPATH` is searched too.
    pub plugin_path: Vec<PathBuf>,
    /// JDBC's number for the level of isolation, unless it is the driver's default.
    pub isolation: Option<i32>,
    /// The least silence for which a connection is given up, where the server cannot be asked about it.
    pub silence_timeout: Duration,
}

impl Default for JarConfig {
    fn default() -> Self {
        Self {
            is_required: false,
            dialect_name: None,
            plugin_path: Vec::new(),
            isolation: None,
            // A job would fail, and not try again with more time.
            silence_timeout: Duration::from_secs(86_400),
        }
    }
}

pub struct JarDriver {
    pub(super) adapter: &'static dyn JarAdapter,
    pub(super) calendar: Calendar,
    url: JarUrl,
    properties: Vec<(String, SecretString)>,
    isolation: Option<i32>,
    login_keys: LoginKeys,
    search_path: SearchPath,
    silence_timeout: SilenceTimeout,
    /// A search that fails is repeated, so a task that is restarted finds a jar that has been added.
    loaded: OnceLock<LoadedDriver>,
}

impl JarDriver {
    /// It starts no JVM yet.
    pub fn new(config: &ConnectionConfig, adapter: &'static dyn JarAdapter, calendar: &Calendar) -> Self {
        Self {
            adapter,
            calendar: calendar.clone(),
            url: JarUrl::new(config.url.expose_secret(), &config.parameters),
            properties: config.parameters.clone(),
            isolation: config.jar.isolation,
            login_keys: config.login_keys,
            search_path: SearchPath::new(&config.jar.plugin_path),
            silence_timeout: match adapter.select_session_id() {
                Some(_) => SilenceTimeout::default(),
                None => SilenceTimeout::starting_at(config.jar.silence_timeout),
            },
            loaded: OnceLock::new(),
        }
    }

    /// What messages call the database.
    pub fn label(&self) -> String {
        self.url.label.clone()
    }

    /// Says so if no driver can be found, as far as that shows without Java.
    pub fn missing_jar(&self) -> Option<String> {
        self.search_path.jar_sets().is_empty().then(|| self.not_found(&[]))
    }

    pub(super) fn classify(&self, error: JavaError) -> DatabaseError {
        let message = self.url.hide_in(&error.message);
        errors::classify(JavaError { message, ..error }, self.adapter, self.login_keys)
    }

    /// A connection that has not been set up.
    fn open(self: &Arc<Self>, purpose: Purpose, watchdog: Watchdog) -> Result<JarConnection> {
        let steps = watchdog.caller.steps.clone();
        let started = Instant::now();
        let driver = self.clone();
        let outcome =
            DriverThread::start(watchdog, move || Session::open(driver.load()?, &driver.login(purpose)))
                .and_then(|opened| opened.map_err(|error| self.classify(error)));
        if let Some(steps) = steps {
            let error = outcome.as_ref().err();
            let step = match (self.loaded.get(), &outcome) {
                (None, _) => "load the driver".to_owned(),
                (Some(loaded), Err(_)) => format!("load {}, and connect", loaded.description),
                (Some(loaded), Ok((_, facts))) => {
                    format!("load {}, and connect to {}", loaded.description, facts.description)
                }
            };
            steps.add(&step, error, started.elapsed());
        }
        let (thread, facts) = outcome?;
        Ok(JarConnection::new(self.clone(), thread, facts, purpose))
    }

    fn load(&self) -> JavaResult<&LoadedDriver> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let mut passed_over = Vec::new();
        for jars in self.search_path.jar_sets() {
            if let Some(found) = LoadedDriver::find(&jars, self.url.text().expose_secret(), &mut passed_over)?
            {
                tracing::info!("{} goes through {}", self.url.label, found.description);
                return Ok(self.loaded.get_or_init(|| found));
            }
        }
        passed_over.sort();
        passed_over.dedup();
        Err(JavaError { message: self.not_found(&passed_over), ..JavaError::default() })
    }

    fn not_found(&self, passed_over: &[String]) -> String {
        let found = if passed_over.is_empty() {
            "none".to_owned()
        } else {
            format!("only {}", passed_over.join(", "))
        };
        format!(
            "no JDBC driver takes this URL: Culvert looked in {}, and found {found}; put the driver's jar there, or \
             check the URL, where a password's special characters need escapes. Only jdbc:postgresql, jdbc:mysql, jdbc:mariadb and jdbc:sqlite need none",
            self.search_path
        )
    }

    fn login(&self, purpose: Purpose) -> Login {
        let is_set = |name: &str| {
            self.url.has_parameter(name)
                || self.properties.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
        };
        let mut properties = Vec::new();
        for &(name, value) in self.adapter.default_properties(purpose) {
            if !is_set(name) {
                properties.push((name.to_owned(), value.into()));
            }
        }
        let has_user = is_set("user") || is_set("username");
        for (name, value) in &self.properties {
            let name =
                if name == "password" && !has_user { self.adapter.password_without_user() } else { name };
            properties.push((name.to_owned(), value.clone()));
        }
        let has_java_time = JAVA_TIME_SCHEMES.iter().any(|scheme| self.url.has_scheme(scheme));
        Login {
            url: self.url.text().clone(),
            properties,
            isolation: self.isolation,
            time_api: if has_java_time { TimeApi::JavaTime } else { TimeApi::JavaSql },
        }
    }
}

impl Driver for Arc<JarDriver> {
    fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>> {
        let mut db = self.open(purpose, Watchdog::new(caller, Some(CONNECT_TIMEOUT)))?;
        db.zone = self.adapter.start_session(&mut db, purpose)?.map(Arc::new);
        if let Some(statement) = embedded::end_write_delay(&self.url).filter(|_| purpose == Purpose::Write) {
            db.execute(statement)?;
        }
        let session_id = match self.adapter.select_session_id() {
            Some(query) => db.texts(query)?.concat().pop(),
            None => None,
        };
        let caller_alone = Caller { interrupt: caller.interrupt.clone(), ..Caller::default() };
        let inquiry = SecondConnection { driver: self.clone(), session_id, caller: caller_alone };
        db.thread.watchdog.timeout = None;
        db.thread.watchdog.inquiry = Some((Box::new(inquiry), self.silence_timeout.clone()));
        Ok(Box::new(db))
    }
}

/// Asks about a silent connection. Without a `session_id`, it only learns that the server answers a new one.
struct SecondConnection {
    driver: Arc<JarDriver>,
    session_id: Option<String>,
    caller: Caller,
}

impl Inquiry for SecondConnection {
    fn is_working(&self) -> Result<bool> {
        let mut db = self.driver.open(Purpose::Read, Watchdog::new(&self.caller, Some(INQUIRY_TIMEOUT)))?;
        match &self.session_id {
            Some(id) => self.driver.adapter.is_working(&mut db, id),
            None => Ok(false),
        }
    }

    fn finding(&self) -> &'static str {
        match self.session_id {
            Some(_) => "idle",
            None => {
                "a new one is answered; if the statement is only slow, raise `culvert.silence.timeout.ms`"
            }
        }
    }
}
