//! One subject, polled again and again.

use std::time::{Duration, Instant};

use culvert_plugin::{Emitter, Halt, SourceOffsets};

use super::JdbcSource;
use super::counter::Counter;
use super::fence::{Fence, TransactionLists, Watching};
use super::gaps::Gaps;
use super::plan::Plan;
use super::position::{GAPS, Position};
use super::progress::Progress;
use super::row_sender::{RecordLayout, RowSender, read_id_or_time};
use super::selection::{Subject, SubjectKind};
use crate::calendar::YEAR_ONE;
use crate::databases::Connection;
use crate::error::{DatabaseError, Result};

pub struct Feed {
    pub subject: Subject,
    pub next_poll_at: Instant,
    topic: String,
    plan: Option<Plan>,
    /// What has been warned of.
    warnings: Vec<String>,
    layout: Option<RecordLayout>,
    fence: Option<Fence>,
    counter: Option<Counter>,
    /// Whether new rows wait, since too many gaps are open.
    is_held_back: bool,
    progress: Progress,
}

impl Feed {
    /// An offset is written back under the key that it was found under, so that Java finds it again.
    pub fn new(source: &JdbcSource, subject: Subject, offsets: &dyn SourceOffsets) -> Self {
        let stored = subject.known_as.iter().find_map(|key| Some((key, offsets.get(key)?)));
        let (partition, offset) =
            stored.map_or((&subject.partition, None), |(key, offset)| (key, Some(offset)));
        let gaps = offset.as_ref().and_then(|offset| Gaps::parse(offset[GAPS].as_str()?));
        Self {
            next_poll_at: Instant::now(),
            topic: format!("{}{}", source.topic_prefix, subject.name.as_deref().unwrap_or_default()),
            plan: None,
            warnings: Vec::new(),
            layout: None,
            fence: None,
            counter: None,
            is_held_back: false,
            progress: Progress {
                position: Position::default(),
                gaps: gaps.filter(|_| source.mode.times.is_none()).unwrap_or_default(),
                partition: partition.clone(),
                reported: offset.as_ref().map(Position::from_offset),
            },
            subject,
        }
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// Whether the plan was made for a replica.
    pub fn is_on_replica(&self) -> Option<bool> {
        self.plan.as_ref().filter(|plan| plan.id.is_some() || plan.time.is_some()).map(|plan| plan.is_replica)
    }

    /// Why the table has rows that are not being sent.
    pub fn obstacle(&self) -> Option<String> {
        let subject = &self.subject;
        match self.fence.as_ref().and_then(|fence| fence.obstacle.as_ref()) {
            Some(obstacle) => {
                Some(format!("{subject} is held up by {obstacle}, which may yet commit older rows"))
            }
            None => self.is_held_back.then(|| {
                format!(
                    "{subject} has too many gaps in its ids, so new rows wait for `culvert.gap.timeout.ms`"
                )
            }),
        }
    }

    /// On a new connection, the server may be another, whose transactions the fence does not know.
    pub fn start_over(&mut self) {
        if self.is_on_replica() == Some(true) {
            self.counter = None;
        }
        self.plan = None;
        self.fence = None;
    }

    /// Takes the next step, and sets when the one after it is due. The inner error is the emitter's.
    pub fn poll(
        &mut self,
        source: &JdbcSource,
        db: &mut dyn Connection,
        lists: &mut TransactionLists,
        emitter: &mut dyn Emitter,
    ) -> Result<Result<(), Halt>> {
        let plan = match self.plan.take() {
            Some(plan) => plan,
            None => self.survey(source, db)?,
        };
        let outcome = self.poll_with_plan(&plan, source, db, lists, emitter);
        self.plan = Some(plan);
        outcome
    }

    fn poll_with_plan(
        &mut self,
        plan: &Plan,
        source: &JdbcSource,
        db: &mut dyn Connection,
        lists: &mut TransactionLists,
        emitter: &mut dyn Emitter,
    ) -> Result<Result<(), Halt>> {
        // This covers the early returns. After a query, the interval counts from its end.
        self.next_poll_at = Instant::now() + source.poll_interval;
        let mut fence = match self.fence.take() {
            Some(fence) => fence,
            None => match self.bound(plan, source, db)? {
                Some(bound) => Fence::new(bound),
                None => return Ok(Ok(())),
            },
        };
        if let Some(query) = &plan.watch
            && let Some(later) =
                fence.check(Watching { lists, dialect: source.database.dialect(), db, query })?
        {
            self.next_poll_at = later;
            self.fence = Some(fence);
            return Ok(Ok(()));
        }
        let outcome = self.read(plan, source, fence.bound, db, emitter);
        self.next_poll_at = Instant::now() + source.poll_interval;
        outcome
    }

    /// How far the next query reads: up to that id, or else before that time. `None` if it would find nothing.
    fn bound(&mut self, plan: &Plan, source: &JdbcSource, db: &mut dyn Connection) -> Result<Option<i64>> {
        let dialect = source.database.dialect();
        let lag = if plan.is_replica && plan.is_blind { dialect.replay_lag(db)? } else { Duration::ZERO };
        let Some((time, timeline)) = &plan.time else {
            return match &plan.id {
                Some(id) => self.id_bound(id, plan, source, lag, db),
                None => Ok(Some(i64::MAX)),
            };
        };
        let delay = plan.delay(&source.mode).saturating_add(lag.as_micros() as i64);
        let horizon = timeline.horizon(&dialect.clock(db)?, delay, &source.database.calendar);
        if delay >= 0 {
            return Ok(Some(horizon));
        }
        // The fence vouches only for the times that have been taken by now, and those are not the clock's.
        let latest = read_id_or_time(db, &dialect.select_latest_time(&self.subject.from, time))?;
        Ok(Some(latest.map_or(YEAR_ONE, |latest| horizon.min(latest.saturating_add(1)).max(YEAR_ONE))))
    }

    fn id_bound(
        &mut self,
        id: &str,
        plan: &Plan,
        source: &JdbcSource,
        lag: Duration,
        db: &mut dyn Connection,
    ) -> Result<Option<i64>> {
        let position = self.progress.position;
        // A view's highest id is cheaper to find among the rows after the position.
        let after = position.id.filter(|_| !plan.has_sequence);
        let visible =
            read_id_or_time(db, &source.database.dialect().select_highest_id(&self.subject.from, id, after))?;
        // A replica may be behind the server that was read before, so its ids count once it has reached the offset.
        let is_behind = plan.is_replica && self.counter.is_none() && visible < position.id;
        if plan.has_sequence && !is_behind {
            self.check_counter(id, visible, source, db)?;
        }
        let Some(highest) = visible.max(position.id) else { return Ok(None) };
        let gaps = &mut self.progress.gaps;
        let bound = if plan.is_blind {
            gaps.sight(highest, Instant::now(), source.mode.gap_timeout + lag)
        } else {
            gaps.settle_all();
            highest
        };
        self.is_held_back = bound < highest && position.id < Some(highest);
        Ok((position.id < Some(bound) || !gaps.is_empty()).then_some(bound))
    }

    fn check_counter(
        &mut self,
        id: &str,
        visible: Option<i64>,
        source: &JdbcSource,
        db: &mut dyn Connection,
    ) -> Result<()> {
        let SubjectKind::Table(table) = &self.subject.kind else { return Ok(()) };
        let dialect = source.database.dialect();
        let counter = Counter::read(table, id, visible, dialect, db)?;
        let earlier = self.counter.filter(|_| self.progress.gaps.is_empty());
        let offset = self.progress.position.id.filter(|&offset| Some(offset) != source.mode.first_id);
        if let Some(offset) = offset.filter(|&offset| counter.has_restarted(earlier, offset)) {
            return Err(DatabaseError::Conclusive(format!(
                "the ids in `{id}` have started again below the offset, {offset}, so new rows would never be read; \
                 stop the connector and delete its offset over REST, or move the sequence and the new rows past it"
            )));
        }
        if let Some(offset) = offset.filter(|_| counter.is_renewed(self.counter)) {
            let lowest = read_id_or_time(db, &dialect.select_lowest_id(&self.subject.from, id))?;
            // While the table is empty, it is compared with the old one again at every poll.
            let Some(lowest) = lowest else { return Ok(()) };
            if lowest <= offset {
                return Err(DatabaseError::Conclusive(format!(
                    "the table and its sequence have been made anew, and its rows up to the offset, {offset}, would \
                     never be read; stop the connector and delete its offset over REST, or if those are the rows \
                     that it has sent, restart it"
                )));
            }
        }
        self.counter = Some(counter);
        Ok(())
    }

    fn read(
        &mut self,
        plan: &Plan,
        source: &JdbcSource,
        bound: i64,
        db: &mut dyn Connection,
        emitter: &mut dyn Emitter,
    ) -> Result<Result<(), Halt>> {
        let Self { subject, topic, layout, progress, .. } = self;
        let query = plan.rows_query(source, subject, progress.position, &progress.gaps, bound)?;
        let mut sender = RowSender {
            source,
            subject,
            plan,
            topic,
            layout,
            progress,
            emitter,
            arena: Default::default(),
            rows: 0,
            reported_rows: 0,
            latest: None,
            halt: None,
        };
        let outcome = db.read(&query, &mut sender);
        let RowSender { latest, halt, .. } = sender;
        if let Some(latest) = latest.filter(|_| outcome.is_ok() && plan.id.is_none()) {
            progress.position = latest;
        }
        // A suffix may have cut the result short.
        if outcome.is_ok() && (latest.is_none() || source.mode.suffix.is_empty()) {
            progress.gaps.close_up_to(i64::MAX);
        }
        progress.report(plan, &source.database.calendar, emitter);
        if outcome.is_err() && plan.id.is_none() && plan.time.is_some() && latest.is_some() {
            emitter.retract();
        }
        match halt {
            Some(halt) => Ok(Err(halt)),
            None => outcome.map(Ok),
        }
    }

    fn survey(&mut self, source: &JdbcSource, db: &mut dyn Connection) -> Result<Plan> {
        let mode = &source.mode;
        let plan = Plan::survey(source, &self.subject, db)?;
        for warning in plan.warnings.iter().filter(|warning| !self.warnings.contains(warning)) {
            tracing::warn!("{}: {warning}", self.subject);
        }
        self.warnings.clone_from(&plan.warnings);
        let calendar = &source.database.calendar;
        let stored = self.progress.reported;
        let time = match (&plan.time, stored, mode.first_time) {
            (Some((_, timeline)), Some(stored), _) => {
                stored.time.map(|instant| timeline.time_at(instant, calendar))
            }
            (Some((_, timeline)), None, Some(first)) => {
                Some(timeline.start(first, &source.database.dialect().clock(db)?, calendar))
            }
            _ => None,
        };
        let id = stored.map_or(mode.first_id, |stored| stored.id).filter(|_| plan.id.is_some());
        self.progress.position = Position { time, id };
        Ok(plan)
    }
}
