//! No row is lost to a late commit: a feed notes a bound, *then* lists the open transactions, and
//! reads up to the bound only once they have all ended.

use std::time::{Duration, Instant};

use culvert_plugin::{Backoff, Jitter};
use foldhash::HashMap;

use crate::databases::{Connection, Dialect, OpenTransaction};
use crate::error::Result;

/// A statement takes its time or its id a moment before it shows among the open transactions.
const MARGIN: Duration = Duration::from_millis(200);
/// MySQL refreshes its list only after 100 ms without a reader.
const BETWEEN_LISTS: Duration = Duration::from_millis(120);
const MAX_PAUSE: Duration = Duration::from_secs(3);
const OVERDUE: Duration = Duration::from_secs(5);

pub struct Fence {
    pub bound: i64,
    noted: Instant,
    /// Only a list that was asked for after this can tell anything new.
    informed: Instant,
    /// `None` until the first list.
    awaited: Option<Vec<OpenTransaction>>,
    /// What has held it up for long.
    pub obstacle: Option<String>,
}

impl Fence {
    pub fn new(bound: i64) -> Self {
        let noted = Instant::now();
        Self { bound, noted, informed: noted + MARGIN, awaited: None, obstacle: None }
    }

    /// `None` once it is safe to read up to the bound, or else when to ask again.
    pub fn check(&mut self, watch: Watching<'_>) -> Result<Option<Instant>> {
        if Instant::now() <= self.informed {
            return Ok(Some(self.informed));
        }
        let list = watch.list_after(self.informed)?;
        let obstacle = match &list.open_transactions {
            _ if list.asked <= self.informed => return Ok(Some(list.next)),
            Err(reason) => reason.clone(),
            Ok(open) => {
                let awaited = self.awaited.get_or_insert_with(|| open.clone());
                awaited.retain(|writer| open.iter().any(|listed| listed.id == writer.id));
                match awaited.first() {
                    Some(writer) => writer.description.clone(),
                    None => return Ok(None),
                }
            }
        };
        self.informed = list.asked;
        self.obstacle = (self.noted.elapsed() > OVERDUE).then_some(obstacle);
        Ok(Some(list.next.max(Instant::now() + (self.noted.elapsed() / 10).min(MAX_PAUSE))))
    }
}

/// The last list for each query. Feeds share them, or they would keep MySQL's from being refreshed.
#[derive(Default)]
pub struct TransactionLists(HashMap<String, TransactionList>);

struct TransactionList {
    asked: Instant,
    open_transactions: Result<Vec<OpenTransaction>, String>,
    /// No other is asked for before this.
    next: Instant,
    backoff: Backoff,
}

/// All that it takes to list one subject's writers.
pub struct Watching<'a> {
    pub lists: &'a mut TransactionLists,
    pub dialect: &'a dyn Dialect,
    pub db: &'a mut dyn Connection,
    pub query: &'a str,
}

impl<'a> Watching<'a> {
    /// The list is older than `wanted` if it is too soon to ask again.
    fn list_after(self, wanted: Instant) -> Result<&'a TransactionList> {
        let last = self.lists.0.get(self.query);
        let asked = Instant::now();
        if last.is_none_or(|last| last.asked <= wanted && last.next <= asked) {
            let open_transactions = self.dialect.open_transactions(self.db, self.query)?;
            // Tasks that get in each other's way back off, each by a different time.
            let mut backoff = match (&open_transactions, last) {
                (Err(_), Some(last)) => last.backoff,
                _ => Backoff::new(MAX_PAUSE).starting_at(BETWEEN_LISTS).with_jitter(Jitter::UpToHalfMore),
            };
            let next = Instant::now() + backoff.next_delay();
            self.lists
                .0
                .insert(self.query.to_owned(), TransactionList { asked, open_transactions, next, backoff });
        }
        Ok(&self.lists.0[self.query])
    }
}
