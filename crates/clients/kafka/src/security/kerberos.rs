//! Tickets from a keytab. They go to a cache of this process's own, so the user's stays as it is.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use culvert_config::Section;
use culvert_error::Error;

use super::tickets::{Holder, TICKETS, hold_private_cache};
use super::{Credential, Login, keys};
use crate::BROKER;

pub(super) struct Keytab {
    program: String,
    holder: Arc<Holder>,
    path: String,
    interval: Duration,
}

/// The `sasl.jaas.config` for a principal and its keytab, whatever characters they hold.
pub fn keytab_login(principal: &str, path: &str) -> String {
    let [principal, path] = [principal, path].map(|text| text.replace('\\', "\\\\").replace('"', "\\\""));
    format!("Krb5LoginModule required useKeyTab=true principal=\"{principal}\" keyTab=\"{path}\";")
}

impl Keytab {
    pub fn new(file: &Section<'_>, principal: &str, path: &str) -> Result<Self, String> {
        let path = path.strip_prefix("file://").unwrap_or(path);
        File::open(path).map_err(|error| format!("cannot read the keytab `{path}`: {error}"))?;
        Ok(Self {
            program: file.get(&keys::KINIT).unwrap_or_default().to_owned(),
            holder: hold_private_cache(principal)?,
            path: path.to_owned(),
            interval: file.get(&keys::RELOGIN),
        })
    }

    /// An older kinit empties a cache before it fills it, so it is given another, which then takes its place.
    fn kinit(&self, folder: &Path) -> Result<(), Error> {
        let Self { program, path, .. } = self;
        let principal = &self.holder.principal;
        let next = folder.join("next");
        let mut kinit = Command::new(program);
        kinit.env("KRB5CCNAME", &next);
        kinit
            .args(["-k", "-t", &format!("FILE:{path}"), "--", principal])
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        let output = kinit.output().map_err(|error| {
            Error::config(format!(
                "Kerberos needs the program `{program}`: {error}; install MIT Kerberos's client tools, or set `{}`",
                keys::KINIT.name,
            )).with_source(error)
        })?;
        if output.status.success() {
            return std::fs::rename(next, folder.join(TICKETS)).map_err(|error| {
                Error::config(format!("`{program}` left no ticket: {error}")).with_source(error)
            });
        }
        let cause =
            format!("`{principal}` gets no ticket: {}", String::from_utf8_lossy(&output.stderr).trim());
        if cause.contains("Cannot contact any KDC") {
            return Err(Error::outage(BROKER, cause));
        }
        Err(Error::config(format!("{cause}; check the principal, the keytab and KRB5_CONFIG")))
    }
}

impl Login for Keytab {
    fn renew(&self) -> Result<Credential, Error> {
        let mut renewed = self.holder.renewed.lock().unwrap_or_else(PoisonError::into_inner);
        if renewed.is_none_or(|time| time.elapsed() >= self.interval) {
            self.kinit(&self.holder.folder)?;
            *renewed = Some(Instant::now());
        }
        Ok(Credential::Ticket(self.interval))
    }
}
