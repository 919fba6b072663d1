//! Tickets from a keytab. They go to a cache of this process's own, so the user's stays as it is.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_config::Section;
use tempfile::TempDir;

use super::{Credential, Login, keys};
use crate::Error;
use crate::native::set_ticket_cache;

const TICKETS: &str = "tickets";

/// The Kerberos library has one cache for the whole process, and so one principal.
static CACHE: Mutex<Option<Cache>> = Mutex::new(None);

struct Cache {
    principal: String,
    renewed: Option<Instant>,
    folder: TempDir,
}

pub(super) struct Keytab {
    program: String,
    principal: String,
    path: String,
    interval: Duration,
}

/// The `sasl.jaas.config` for a principal and its keytab, whatever characters they hold.
pub fn keytab_login(principal: &str, path: &str) -> String {
    let [principal, path] = [principal, path].map(|text| text.replace('\\', "\\\\").replace('"', "\\\""));
    format!("Krb5LoginModule required useKeyTab=true principal=\"{principal}\" keyTab=\"{path}\";")
}

/// Removes the tickets that this process has got. Call it last.
pub fn discard_tickets() {
    cache().take();
}

fn cache() -> MutexGuard<'static, Option<Cache>> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Keytab {
    pub fn new(file: &Section<'_>, principal: &str, path: &str) -> Result<Self, String> {
        let path = path.strip_prefix("file://").unwrap_or(path);
        File::open(path).map_err(|error| format!("cannot read the keytab `{path}`: {error}"))?;
        match &mut *cache() {
            Some(cache) if cache.principal == principal => {}
            Some(Cache { principal: other, .. }) => {
                return Err(format!(
                    "another client is `{other}`, and a process has only one Kerberos principal"
                ));
            }
            unset => {
                let folder = tempfile::Builder::new()
                    .prefix("culvert-krb5-")
                    .permissions(Permissions::from_mode(0o700))
                    .tempdir();
                let folder = folder.map_err(|error| format!("cannot create a ticket cache: {error}"))?;
                set_ticket_cache(&folder.path().join(TICKETS));
                *unset = Some(Cache { principal: principal.to_owned(), renewed: None, folder });
            }
        }
        Ok(Self {
            program: file.text(&keys::KINIT).unwrap_or_default().to_owned(),
            principal: principal.to_owned(),
            path: path.to_owned(),
            interval: Duration::from_millis(file.integer(&keys::RELOGIN)),
        })
    }

    /// An older kinit empties a cache before it fills it, so it is given another, which then takes its place.
    fn kinit(&self, folder: &Path) -> Result<(), Error> {
        let Self { program, principal, path, .. } = self;
        let (mut kinit, next) = (Command::new(program), folder.join("next"));
        kinit.env("KRB5CCNAME", &next);
        kinit
            .args(["-k", "-t", &format!("FILE:{path}"), "--", principal])
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        let output = kinit.output().map_err(|error| {
            Error::Fatal(format!(
                "Kerberos needs the program `{program}`: {error}; install MIT Kerberos's client tools, or set `{}`",
                keys::KINIT.name,
            ))
        })?;
        let cause =
            format!("`{principal}` gets no ticket: {}", String::from_utf8_lossy(&output.stderr).trim());
        match output.status.success() {
            true => std::fs::rename(next, folder.join(TICKETS))
                .map_err(|error| Error::Fatal(format!("`{program}` left no ticket: {error}"))),
            false if cause.contains("Cannot contact any KDC") => Err(Error::Transient(cause)),
            false => Err(Error::Fatal(format!("{cause}; check the principal, the keytab and KRB5_CONFIG"))),
        }
    }
}

impl Login for Keytab {
    fn renew(&self) -> Result<Credential, Error> {
        if let Some(cache) = &mut *cache()
            && cache.renewed.is_none_or(|time| time.elapsed() >= self.interval)
        {
            self.kinit(cache.folder.path())?;
            cache.renewed = Some(Instant::now());
        }
        Ok(Credential::Ticket(self.interval))
    }
}
