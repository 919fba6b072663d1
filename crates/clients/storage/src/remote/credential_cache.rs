//! Keeping credentials between requests.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::Mutex;

use crate::store::StoreError;

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

/// A credential, and the end of its life.
pub(crate) struct Expiring<T> {
    pub credential: Arc<T>,
    pub expiry: SystemTime,
}

/// Keeps a credential for all of a connector's tasks, and renews it at half its life.
pub(crate) struct CredentialCache<T> {
    current: Mutex<Option<Cached<T>>>,
}

struct Cached<T> {
    held: Expiring<T>,
    renewal: SystemTime,
}

impl<T> CredentialCache<T> {
    pub fn new() -> Self {
        Self { current: Mutex::new(None) }
    }

    /// Calls `fetch` if a renewal is due, and tells it whether it has ever worked. While it fails, a credential that
    /// has not expired stays in use.
    pub async fn get<Fetch: Future<Output = Result<Expiring<T>, StoreError>>>(
        &self,
        fetch: impl FnOnce(bool) -> Fetch,
    ) -> Result<Expiring<T>, StoreError> {
        let mut current = self.current.lock().await;
        if let Some(cached) = current.as_ref().filter(|cached| SystemTime::now() < cached.renewal) {
            return Ok(cached.share());
        }
        let fetched = fetch(current.is_some()).await;
        let now = SystemTime::now();
        match (fetched, current.as_mut()) {
            (Ok(held), _) => {
                let renewal = now + held.expiry.duration_since(now).unwrap_or_default() / 2;
                Ok(current.insert(Cached { held, renewal }).share())
            }
            (Err(_), Some(cached)) if now < cached.held.expiry => {
                cached.renewal = cached.held.expiry.min(now + PAUSE_AFTER_FAILURE);
                Ok(cached.share())
            }
            (Err(error), _) => Err(error),
        }
    }
}

impl<T> Cached<T> {
    fn share(&self) -> Expiring<T> {
        Expiring { credential: self.held.credential.clone(), expiry: self.held.expiry }
    }
}
