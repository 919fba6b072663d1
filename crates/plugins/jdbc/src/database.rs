//! The database that a connector file names.

use std::fmt;
use std::time::Duration;

use culvert_config::{Section, class_matches};
use culvert_record::java;
use jiff::tz::TimeZone;

use crate::calendar::Calendar;
use crate::databases::{Caller, Connection, Dialect, Driver, Product, Purpose, Url};
use crate::error::Result;
use crate::keys;

/// The value of `db.timezone` that stands for the process's zone.
pub const PROCESS_ZONE: &str = "jvm";

pub struct Database {
    pub dialect: &'static dyn Dialect,
    pub driver: Box<dyn Driver>,
    pub calendar: Calendar,
    pub longest_backoff: Duration,
    folds_names: bool,
    label: String,
}

impl Database {
    pub fn read(file: &Section<'_>) -> Option<Self> {
        let zone = |text| if text == PROCESS_ZONE { Ok(TimeZone::system()) } else { java::zone(text) };
        let calendar = Calendar::new(file.parse(&keys::ZONE, zone)?, file.get(&keys::CALENDAR) == "LEGACY");
        let folds_names = (file.get(&keys::QUOTES) == "never") | !file.get(&keys::AIVEN_QUOTES);
        let longest_backoff = file.get(&keys::BACKOFF);
        let built_in = "io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider";
        if file.get(&keys::CREDENTIALS_PROVIDER).is_some_and(|class| !class_matches(built_in, class)) {
            file.error(
                &keys::CREDENTIALS_PROVIDER,
                "Culvert cannot load Java classes; use a config provider",
            );
        }
        let is_parameter = |name: &str| {
            [keys::URL.info(), keys::BACKOFF.info(), keys::ATTEMPTS.info()]
                .iter()
                .all(|key| key.name != format!("connection.{name}"))
        };
        let mut parameters = file.within("connection").claim_all();
        parameters.retain(|(name, _)| is_parameter(name));
        file.parse_secret(&keys::URL, |text| {
            let mut url = Url::parse(text, &parameters)?;
            let &Product { dialect, configure, .. } = Product::for_scheme(&url.scheme)?;
            let driver = configure(&mut url, &calendar)?;
            for name in url.unused_parameters()? {
                file.warn(&keys::URL, format_args!("the parameter `{name}` is unknown, and ignored"));
            }
            let (calendar, label) = (calendar.clone(), url.label());
            Ok::<_, String>(Self { dialect, driver, calendar, longest_backoff, folds_names, label })
        })
    }

    pub fn connect(&self, purpose: Purpose, caller: &Caller) -> Result<Box<dyn Connection>> {
        self.driver.connect(purpose, caller).map_err(|error| error.at(self))
    }

    /// A name from a config or a record, as the database would store it.
    pub fn stored_name(&self, name: &str) -> String {
        self.dialect.stored_name(name, self.folds_names)
    }
}

/// It holds no credentials.
impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
