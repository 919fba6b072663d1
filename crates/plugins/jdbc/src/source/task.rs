//! One task: its connection, and the feeds of the subjects that hash to it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{Backoff, Emitter, Halt, SourceContext, SourceTask};
use xxhash_rust::xxh3::xxh3_64;

use super::JdbcSource;
use super::feed::Feed;
use super::fence::TransactionLists;
use crate::Flavor;
use crate::databases::{Caller, Connection, Purpose};
use crate::error::{DATABASE, DatabaseError, Result};

const LATE_COMMITS: &str = "late commits";

pub struct JdbcSourceTask {
    source: Arc<JdbcSource>,
    context: SourceContext,
    connection: Option<Box<dyn Connection>>,
    backoff: Backoff,
    feeds: Vec<Feed>,
    lists: TransactionLists,
    /// When tables are looked for next; `None` before the first time.
    discovery: Option<Instant>,
    /// What the last discovery has warned of.
    warnings: Vec<String>,
}

impl JdbcSourceTask {
    pub fn new(source: Arc<JdbcSource>, context: SourceContext) -> Self {
        Self {
            backoff: Backoff::new(source.database.max_backoff),
            source,
            context,
            connection: None,
            feeds: Vec::new(),
            lists: TransactionLists::default(),
            discovery: None,
            warnings: Vec::new(),
        }
    }

    /// The connection is kept only if all has gone well. The inner error is the emitter's.
    fn step(&mut self, emitter: &mut dyn Emitter) -> Result<Result<(), Halt>> {
        let kept = self.connection.take();
        let is_new = kept.is_none();
        let caller = Caller {
            interrupt: self.context.stop.clone(),
            outages: self.context.outages.clone(),
            steps: None,
        };
        let mut db = match kept {
            Some(db) => db,
            None => self.source.database.connect(Purpose::Read, &caller)?,
        };
        if is_new {
            self.feeds.iter_mut().for_each(Feed::start_over);
        }
        let is_discovery_due = self.discovery.is_none_or(|due| due <= Instant::now());
        if is_new || is_discovery_due {
            self.discover(&mut *db)?;
        }
        if let Some(feed) = self
            .feeds
            .iter_mut()
            .filter(|feed| feed.next_poll_at <= Instant::now())
            .min_by_key(|feed| feed.next_poll_at)
        {
            let had_plan = feed.has_plan();
            let due = feed.next_poll_at;
            match feed.poll(&self.source, &mut *db, &mut self.lists, emitter) {
                Ok(Ok(())) => self.recovered(),
                Ok(Err(halt)) => return Ok(Err(halt)),
                // The feed has left the rest of its result for later, and the connection with it.
                Err(DatabaseError::Interrupted) if !self.context.stop.load(Ordering::Relaxed) => {
                    return Ok(Ok(()));
                }
                Err(error) => {
                    feed.next_poll_at = due;
                    // The table may have been changed or dropped, so it gets a second look on a new connection.
                    let deserves_another_look = had_plan && matches!(error, DatabaseError::Config(_));
                    return if deserves_another_look { Ok(Ok(())) } else { Err(error.at(&feed.subject)) };
                }
            }
        } else {
            self.recovered();
        }
        self.connection = Some(db);
        Ok(Ok(()))
    }

    fn recovered(&mut self) {
        self.backoff.reset();
        self.context.outages.clear(DATABASE);
    }

    fn discover(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Self { source, context, .. } = self;
        let (mut subjects, warnings) = source.selection.discover(&source.database, db)?;
        // Aiven's connector waits for its first table.
        if subjects.is_empty() && self.discovery.is_none() && source.flavor == Flavor::Confluent {
            return Err(DatabaseError::Config(warnings.join("; ")));
        }
        for warning in
            warnings.iter().filter(|warning| context.number == 0 && !self.warnings.contains(warning))
        {
            tracing::warn!("{warning}");
        }
        self.warnings = warnings;
        subjects.retain(|subject| {
            xxh3_64(subject.qualified_name.as_bytes()) % context.tasks as u64 == context.number as u64
        });
        for gone in self.feeds.extract_if(.., |feed| !subjects.contains(&feed.subject)) {
            tracing::warn!("{} is gone", gone.subject);
        }
        subjects.retain(|subject| self.feeds.iter().all(|feed| feed.subject != *subject));
        for subject in subjects {
            tracing::info!("reading {subject}");
            self.feeds.push(Feed::new(source, subject, &*context.offsets));
        }
        if let Some(was_replica) = self.feeds.iter().find_map(Feed::is_on_replica)
            && was_replica != source.database.dialect().is_replica(db)?
        {
            self.feeds.iter_mut().for_each(Feed::start_over);
        }
        self.discovery = Some(Instant::now() + source.discovery_interval);
        Ok(())
    }
}

impl SourceTask for JdbcSourceTask {
    fn poll(&mut self, emitter: &mut dyn Emitter) -> Result<Duration, Halt> {
        match self.step(emitter) {
            Ok(outcome) => outcome?,
            Err(DatabaseError::Interrupted) => return Err(Halt::Stopped),
            Err(DatabaseError::Outage(cause)) => {
                self.context.outages.report(DATABASE, cause);
                self.backoff.fail();
                return Ok(self.backoff.left().unwrap_or_default());
            }
            Err(error) => return Err(Error::from(error).into()),
        }
        match self.feeds.iter().find_map(Feed::obstacle) {
            Some(obstacle) => self.context.outages.report(LATE_COMMITS, obstacle),
            None => self.context.outages.forget(LATE_COMMITS),
        }
        let due = self.feeds.iter().map(|feed| feed.next_poll_at).chain(self.discovery).min();
        Ok(due.map(|due| due.saturating_duration_since(Instant::now())).unwrap_or_default())
    }
}
