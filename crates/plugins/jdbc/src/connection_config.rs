//! The database that a connector or a job names.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use culvert_config::{ExposeSecret, SecretString, Section, class_matches};
use culvert_plugin::WorkerContext;
use culvert_record::java;
use jiff::tz::TimeZone;

use crate::calendar::Calendar;
use crate::databases::jar::{JarConfig, JarDriver};
use crate::databases::{Caller, Connection, Dialect, Driver, Product, Purpose, Url, split_scheme};
use crate::error::{LoginKeys, Result};
use crate::keys::{self, CalendarSystem, DriverChoice, Quoting};

/// The value of `db.timezone` that stands for the process's zone.
pub const PROCESS_ZONE: &str = "jvm";

const CONNECTOR_LOGIN_KEYS: LoginKeys =
    LoginKeys { user: keys::USER.info().name, password: keys::PASSWORD.info().name };

/// How to reach a database, and how to read its times.
pub struct ConnectionConfig {
    /// A `jdbc:` URL.
    pub url: SecretString,
    /// More of the URL's parameters, such as `user` and `password`. Of two with one name the later counts, and the URL's
    /// own beat them all.
    pub parameters: Vec<(String, SecretString)>,
    /// The zone of columns that have none.
    pub time_zone: TimeZone,
    /// The calendar of early dates.
    pub calendar_system: CalendarSystem,
    /// The keys that the error of a refused login names.
    pub login_keys: LoginKeys,
    /// How a JDBC driver's jar is found and used.
    pub jar: JarConfig,
}

/// The settings whose keys each vendor spells in its own way. All but the last are as in [`ConnectionConfig`].
pub struct VendorSettings {
    pub parameters: Vec<(String, SecretString)>,
    pub login_keys: LoginKeys,
    pub time_zone: TimeZone,
    pub calendar_system: CalendarSystem,
    /// Whether names are stored as the database stores unquoted ones.
    pub folds_names: bool,
}

pub struct Database {
    pub dialect: Arc<dyn Dialect>,
    pub driver: Box<dyn Driver>,
    pub calendar: Calendar,
    /// The longest wait between two of a connector's attempts to connect.
    pub max_backoff: Duration,
    /// What has been ignored in the URL, or is missing for it.
    pub url_warnings: Vec<String>,
    uses_jar: bool,
    folds_names: bool,
    label: String,
}

impl Database {
    /// The error says what is wrong with the URL or its parameters. Nothing is connected to yet.
    pub fn new(config: &ConnectionConfig) -> Result<Self, String> {
        let url = config.url.expose_secret();
        split_scheme(url)?;
        let product = Product::for_url(url);
        let calendar =
            Calendar::new(config.time_zone.clone(), config.calendar_system == CalendarSystem::Legacy);
        match product.native.filter(|_| !config.jar.is_required) {
            Some(configure) => {
                let parameters: Vec<_> =
                    config.parameters.iter().map(|(name, value)| (&**name, value.expose_secret())).collect();
                let mut url = Url::parse(url, &parameters)?;
                let driver = configure(&mut url, &calendar, config.login_keys)?;
                let unknown = |name| format!("the parameter `{name}` is unknown, and ignored");
                let mut url_warnings: Vec<_> = url.unused_parameters()?.into_iter().map(unknown).collect();
                url_warnings.append(&mut url.warnings);
                Ok(Self { url_warnings, ..Self::of(product, driver, calendar, url.label()) })
            }
            None => Self::through_jar(config, product, calendar),
        }
    }

    fn through_jar(config: &ConnectionConfig, by_url: &Product, calendar: Calendar) -> Result<Self, String> {
        let product = match &config.jar.dialect_name {
            Some(name) => Product::for_dialect_name(name)?,
            None => by_url,
        };
        let adapter =
            product.jar.ok_or("SQLite has only its native driver, which takes a jdbc:sqlite URL")?;
        let driver = JarDriver::new(config, adapter, &calendar);
        let url_warnings = driver.missing_jar().into_iter().collect();
        let label = driver.label();
        Ok(Self {
            url_warnings,
            uses_jar: true,
            ..Self::of(product, Box::new(Arc::new(driver)), calendar, label)
        })
    }

    fn of(product: &Product, driver: Box<dyn Driver>, calendar: Calendar, label: String) -> Self {
        Self {
            dialect: (product.dialect)(),
            driver,
            calendar,
            max_backoff: Duration::ZERO,
            url_warnings: Vec::new(),
            uses_jar: false,
            folds_names: false,
            label,
        }
    }

    /// Reads the keys of Confluent's and Aiven's connectors. `isolation` is as in [`JarConfig`].
    pub fn read(file: &Section<'_>, worker: &WorkerContext, isolation: Option<i32>) -> Option<Self> {
        let built_in = "io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider";
        if file.get(&keys::CREDENTIALS_PROVIDER).is_some_and(|class| !class_matches(built_in, class)) {
            file.error(
                &keys::CREDENTIALS_PROVIDER,
                "Culvert cannot load Java classes; use a config provider",
            );
        }
        let quoting = file.get(&keys::QUOTES);
        let aiven_quotes = file.get(&keys::AIVEN_QUOTES);
        let vendor = VendorSettings {
            parameters: url_parameters(file),
            login_keys: CONNECTOR_LOGIN_KEYS,
            calendar_system: file.get(&keys::CALENDAR),
            folds_names: quoting == Quoting::Never || !aiven_quotes,
            time_zone: file.parse(&keys::ZONE, time_zone)?,
        };
        Self::read_with(vendor, file, worker, isolation)
    }

    /// Reads the URL, and the keys of [`keys::DRIVERS`].
    pub fn read_with(
        VendorSettings { parameters, login_keys, time_zone, calendar_system, folds_names }: VendorSettings,
        file: &Section<'_>,
        worker: &WorkerContext,
        isolation: Option<i32>,
    ) -> Option<Self> {
        let max_backoff = file.get(&keys::BACKOFF);
        let jar = JarConfig {
            is_required: file.get(&keys::DRIVER) == DriverChoice::Jar,
            dialect_name: file.given(&keys::DIALECT).map(str::to_owned),
            plugin_path: worker.plugin_path.clone(),
            isolation,
            silence_timeout: file.get(&keys::SILENCE_TIMEOUT),
        };
        let url = file.get(&keys::URL)?;
        let config = ConnectionConfig { url, parameters, time_zone, calendar_system, login_keys, jar };
        let database = Self::new(&config).map_err(|cause| file.error(&keys::URL, cause)).ok()?;
        for warning in &database.url_warnings {
            // Through a jar, the only warning is that there is none.
            if database.uses_jar {
                file.lack(&keys::URL, warning);
            } else {
                file.warn(&keys::URL, warning);
            }
        }
        if database.uses_jar {
            file.note(
                &keys::URL,
                "this database needs Java and its driver's jar; `check --connect` tries both",
            );
        } else if config.jar.dialect_name.is_some() {
            file.note(&keys::DIALECT, "has no effect with a native driver, for which the URL decides");
        }
        Some(Self { max_backoff, folds_names, ..database })
    }

    pub fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>> {
        let mut db = self.driver.connect(purpose, caller).map_err(|error| error.at(self))?;
        self.dialect.learn_from(&mut *db).map_err(|error| error.at(self))?;
        Ok(db)
    }

    pub fn dialect(&self) -> &dyn Dialect {
        &*self.dialect
    }

    /// A name from a config or a record, as the database would store it.
    pub fn stored_name(&self, name: &str) -> String {
        self.dialect.stored_name(name, self.folds_names)
    }
}

/// The URL without its credentials and parameters.
impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

pub fn time_zone(name: &str) -> Result<TimeZone, String> {
    if name == PROCESS_ZONE { Ok(TimeZone::system()) } else { java::zone(name) }
}

/// Every key `connection.<name>` that has no other meaning.
fn url_parameters(file: &Section<'_>) -> Vec<(String, SecretString)> {
    let other_keys = [keys::URL.name, keys::BACKOFF.name, keys::ATTEMPTS.name];
    let mut parameters = Vec::new();
    for (name, value) in file.within("connection").claim_all() {
        if !other_keys.contains(&&*format!("connection.{name}")) {
            parameters.push((name.to_owned(), value.into()));
        }
    }
    parameters
}
