//! Which cache of Kerberos tickets this process uses. The library has one for the whole process, and takes its
//! name from the environment, which is safe to change only until clients run.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use crate::native::set_ticket_cache;

pub(super) const TICKETS: &str = "tickets";
const FIX: &str = "give the worker file a Kerberos login of this kind, and restart the worker";

static CACHE: Mutex<TicketCache> = Mutex::new(TicketCache {
    folder: None,
    is_made: false,
    holder: Weak::new(),
    first_holder: None,
    wants_users: false,
    is_settled: false,
});

struct TicketCache {
    /// Where the private cache is, if that is the one in use.
    folder: Option<PathBuf>,
    is_made: bool,
    holder: Weak<Holder>,
    /// A principal from the files that the process started with keeps the cache for good.
    first_holder: Option<Arc<Holder>>,
    wants_users: bool,
    is_settled: bool,
}

/// The principal whose tickets the private cache holds, for as long as a client needs them.
pub(super) struct Holder {
    pub principal: String,
    pub folder: PathBuf,
    pub renewed: Mutex<Option<Instant>>,
}

/// Fixes the choice of cache: a private one for keytabs, unless only the user's has been asked for. Call it before
/// any client starts, if configs can arrive later.
pub fn settle_ticket_cache() {
    let mut cache = cache();
    if !cache.wants_users {
        cache.go_private();
    }
    cache.is_settled = true;
}

/// Removes the tickets that this process has got. Call it last.
pub fn discard_tickets() {
    if let TicketCache { folder: Some(folder), is_made: true, .. } = &*cache() {
        _ = fs::remove_dir_all(folder);
    }
}

/// For a login with `useTicketCache`.
pub(super) fn use_users_cache() -> Result<(), String> {
    let mut cache = cache();
    if cache.is_settled && !cache.wants_users {
        return Err(format!("this worker has started without the user's ticket cache; {FIX}"));
    }
    cache.wants_users = true;
    Ok(())
}

/// For a login with a keytab.
pub(super) fn hold_private_cache(principal: &str) -> Result<Arc<Holder>, String> {
    let mut cache = cache();
    match cache.holder.upgrade() {
        Some(holder) if holder.principal == principal => return Ok(holder),
        Some(other) => {
            let other = &other.principal;
            return Err(format!(
                "another client is `{other}`, and a process has only one Kerberos principal"
            ));
        }
        None if cache.is_settled && cache.folder.is_none() => {
            return Err(format!("this worker has started with the user's ticket cache; {FIX}"));
        }
        None => {}
    }
    let folder = cache.go_private().to_owned();
    if !cache.is_made {
        let made = DirBuilder::new().mode(0o700).create(&folder);
        made.map_err(|error| format!("cannot create a ticket cache: {error}"))?;
        cache.is_made = true;
    }
    // An earlier principal's tickets must not serve this one.
    _ = fs::remove_file(folder.join(TICKETS));
    let holder = Arc::new(Holder { principal: principal.to_owned(), folder, renewed: Mutex::default() });
    cache.holder = Arc::downgrade(&holder);
    cache.first_holder = (!cache.is_settled).then(|| holder.clone());
    Ok(holder)
}

impl TicketCache {
    /// The folder is made only when it is needed, so that a killed worker without Kerberos leaves nothing.
    fn go_private(&mut self) -> &Path {
        self.folder.get_or_insert_with(|| {
            let folder = std::env::temp_dir().join(format!("culvert-krb5-{:016x}", fastrand::u64(..)));
            set_ticket_cache(&folder.join(TICKETS));
            folder
        })
    }
}

fn cache() -> MutexGuard<'static, TicketCache> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}
