//! Making an object visible without destroying another that has its name.
//!
//! The write carries the condition that the name is free, which costs no request. Only after a clash is the other
//! object looked at, and a [`Guard`] says what becomes of it. Where the store may not check conditions, the look
//! comes first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use culvert_error::Error;
use tokio::sync::{Mutex, MutexGuard, watch};

use crate::retry::Retries;
use crate::store::{Condition, ConditionSupport, Existing, Head, Store, StoreError};

/// Decides between an object that is being published and one that has its name.
#[async_trait]
pub trait Guard: Send + Sync {
    /// The text to store with the object as its origin.
    fn origin(&self) -> Option<String>;

    /// Whether names are meant to be written again and again. The look then comes first, and the object that was
    /// looked at is the only one that may be replaced.
    fn replaces_routinely(&self) -> bool;

    /// Decides about `existing`. An earlier attempt at the same write `may_have_landed`.
    async fn judge(&self, existing: &Existing, may_have_landed: bool) -> Result<Verdict, Error>;

    /// Decides about an object that these credentials may not read.
    fn judge_hidden(&self, may_have_landed: bool) -> Verdict;
}

/// What becomes of an object that has the name.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The new object takes its place.
    Replace,
    /// It is newer, so the new object is not needed.
    Keep,
    /// It is other data. The text says so, and gives the ways out.
    Refuse(String),
}

impl Verdict {
    pub(crate) fn into_refusal(self) -> Option<String> {
        match self {
            Self::Replace | Self::Keep => None,
            Self::Refuse(cause) => Some(cause),
        }
    }
}

/// What the publications of one task share.
pub(crate) struct Publisher {
    store: Arc<dyn Store>,
    /// No write starts after this time, which each extension moves on.
    pub lease_end: watch::Sender<Instant>,
    /// Held by the one write from whose answer the others learn whether the store checks conditions.
    first_write: Mutex<()>,
    refuses_conditions: AtomicBool,
    /// Whether a look at an existing object has been denied in this cut, so that looking first is of no use.
    pub is_blind: AtomicBool,
}

/// What the attempts at one object have shown so far.
#[derive(Default)]
struct Attempts {
    has_failed: bool,
    has_clashed: bool,
    may_have_landed: bool,
    /// Whether the store has refused the write for what may be its condition.
    omits_condition: bool,
}

impl Publisher {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            lease_end: watch::Sender::new(Instant::now()),
            first_write: Mutex::new(()),
            refuses_conditions: AtomicBool::new(false),
            is_blind: AtomicBool::new(false),
        }
    }

    /// Calls `write` until it succeeds or the guard objects. [`Verdict::Replace`] says that the object is stored.
    pub async fn publish<Write: Future<Output = Result<(), StoreError>>>(
        &self,
        name: &str,
        guard: &dyn Guard,
        mut retries: Retries<'_>,
        write: impl Fn(Condition) -> Write,
    ) -> Result<Verdict, Error> {
        let _turn = self.wait_for_first_write().await;
        let mut attempts = Attempts::default();
        loop {
            let condition = match self.look(name, guard, &attempts).await {
                Ok(Head::Missing) => Condition::Absent,
                Ok(Head::Hidden) if !attempts.has_clashed && !self.is_blind_to(guard) => Condition::Absent,
                Ok(Head::Hidden) => {
                    self.is_blind.store(true, Ordering::Relaxed);
                    match guard.judge_hidden(attempts.may_have_landed) {
                        Verdict::Replace => Condition::None,
                        verdict => return Ok(verdict),
                    }
                }
                Ok(Head::Found(existing)) => {
                    match (guard.judge(&existing, attempts.may_have_landed).await?, existing.listed.tag) {
                        (Verdict::Replace, Some(tag)) if guard.replaces_routinely() => Condition::Tagged(tag),
                        (Verdict::Replace, _) => Condition::None,
                        (verdict, _) => return Ok(verdict),
                    }
                }
                Err(error) => {
                    retries.after(error).await?;
                    continue;
                }
            };
            let is_omitted = attempts.omits_condition || self.refuses_conditions.load(Ordering::Relaxed);
            let condition = if is_omitted { Condition::None } else { condition };
            let is_conditional = condition != Condition::None;
            if self.await_lease().await {
                // The wait may have been long, so what was seen before it no longer counts.
                continue;
            }
            match write(condition).await {
                Ok(()) => {
                    if attempts.omits_condition && !self.refuses_conditions.swap(true, Ordering::Relaxed) {
                        tracing::info!("the store refuses conditional writes; looking for each name first");
                    }
                    return Ok(Verdict::Replace);
                }
                Err(StoreError::Changed) if is_conditional && !attempts.has_clashed => {
                    attempts.has_clashed = true
                }
                Err(StoreError::Changed) if is_conditional => {
                    retries.after(StoreError::Transient(format!("{name} keeps changing"))).await?;
                }
                Err(StoreError::Unsupported(_)) if is_conditional => attempts.omits_condition = true,
                Err(error) => {
                    if matches!(error, StoreError::Unanswered(_)) {
                        attempts.may_have_landed = true;
                    }
                    attempts.has_failed = true;
                    retries.after(error).await?;
                }
            }
        }
    }

    /// Waits for the write that shows whether the store checks conditions. Returns the lock if the caller's is that one.
    async fn wait_for_first_write(&self) -> Option<MutexGuard<'_, ()>> {
        let is_unknown = || self.store.condition_support() == ConditionSupport::Unknown;
        if !is_unknown() {
            return None;
        }
        let turn = self.first_write.lock().await;
        if is_unknown() { Some(turn) } else { None }
    }

    /// What has the name. Where the write's condition will tell, that is taken to be nothing.
    async fn look(&self, name: &str, guard: &dyn Guard, attempts: &Attempts) -> Result<Head, StoreError> {
        if self.is_blind_to(guard) {
            return Ok(Head::Hidden);
        }
        let is_checked = self.store.condition_support() == ConditionSupport::Checked
            && !attempts.omits_condition
            && !self.refuses_conditions.load(Ordering::Relaxed);
        // A store may hang up on a write whose condition fails, before its answer has been read.
        if is_checked && !guard.replaces_routinely() && !attempts.has_clashed && !attempts.has_failed {
            return Ok(Head::Missing);
        }
        self.store.head(name).await
    }

    fn is_blind_to(&self, guard: &dyn Guard) -> bool {
        guard.replaces_routinely() && self.is_blind.load(Ordering::Relaxed)
    }

    /// Waits until the lease holds, and says whether it had to.
    async fn await_lease(&self) -> bool {
        let has_expired = Instant::now() >= *self.lease_end.borrow();
        if has_expired {
            _ = self.lease_end.subscribe().wait_for(|end| Instant::now() < *end).await;
        }
        has_expired
    }
}
