//! One subject, polled again and again.

use std::time::Instant;

use culvert_connector::{Halt, Outlet, SourceOffsets};
use serde_json::Value as Json;

use super::Source;
use super::fence::{Fence, Lists, Watching};
use super::mode::FirstTime;
use super::plan::Plan;
use super::position::Position;
use super::relay::{Layout, Relay};
use super::selection::Subject;
use crate::calendar::Calendar;
use crate::driver::Connection;
use crate::error::Result;

pub struct Feed {
    pub subject: Subject,
    pub due: Instant,
    topic: String,
    plan: Option<Plan>,
    /// What has been warned of.
    warnings: Vec<String>,
    layout: Option<Layout>,
    fence: Option<Fence>,
    progress: Progress,
}

pub struct Progress {
    /// On the plan's timeline.
    pub position: Position,
    partition: Json,
    /// What the outlet has been told last, or else what was stored. Its time is an instant.
    reported: Option<Position>,
}

impl Feed {
    /// An offset is written back under the key that it was found under, so that Java finds it again.
    pub fn new(source: &Source, subject: Subject, offsets: &dyn SourceOffsets) -> Self {
        let stored =
            subject.known_as.iter().find_map(|key| Some((key, Position::from_offset(&offsets.get(key)?))));
        let partition = stored.map_or(&subject.partition, |(key, _)| key).clone();
        Self {
            due: Instant::now(),
            topic: format!("{}{}", source.topic_prefix, subject.name.as_deref().unwrap_or_default()),
            plan: None,
            warnings: Vec::new(),
            layout: None,
            fence: None,
            progress: Progress {
                position: Position::default(),
                partition,
                reported: stored.map(|(_, it)| it),
            },
            subject,
        }
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// On a new connection, the server may be another, whose transactions the fence does not know.
    pub fn start_over(&mut self) {
        (self.plan, self.fence) = (None, None);
    }

    /// Takes the next step, and sets when the one after it is due. The inner error is the outlet's.
    pub fn poll(
        &mut self,
        source: &Source,
        db: &mut dyn Connection,
        lists: &mut Lists,
        outlet: &mut dyn Outlet,
    ) -> Result<Result<(), Halt>> {
        let (dialect, calendar) = (source.database.dialect, &source.database.calendar);
        if self.plan.is_none() {
            self.survey(source, db)?;
        }
        let Self { subject, plan, progress, .. } = self;
        let plan = plan.as_ref().expect("it has been surveyed");
        self.due = Instant::now() + source.poll_interval;
        let mut fence =
            match (self.fence.take(), &plan.time, plan.highest_id(subject, progress.position, dialect)) {
                (Some(fence), ..) => fence,
                (_, Some((_, timeline)), _) => {
                    Fence::new(timeline.horizon(dialect.clock(db)?, source.mode.delay_micros, calendar))
                }
                (.., Some(query)) => {
                    let mut highest = None;
                    db.read(&query, &mut highest)?;
                    let Some(highest) = highest else { return Ok(Ok(())) };
                    Fence::new(highest)
                }
                (None, None, None) => Fence::new(i64::MAX),
            };
        if let Some(query) = &plan.watch
            && let Some(later) = fence.check(Watching { lists, dialect, db, query }, subject)?
        {
            (self.due, self.fence) = (later, Some(fence));
            return Ok(Ok(()));
        }

        let query = plan.rows(source, subject, progress.position, fence.bound)?;
        let (topic, layout, arena) = (&*self.topic, &mut self.layout, Default::default());
        let mut relay = Relay {
            source,
            subject,
            plan,
            topic,
            layout,
            progress,
            outlet,
            arena,
            rows: 0,
            reported_rows: 0,
            latest: None,
            halt: None,
        };
        let outcome = db.read(&query, &mut relay);
        let Relay { latest, halt, .. } = relay;
        if let Some(latest) = latest.filter(|_| outcome.is_ok()) {
            progress.position = latest;
        }
        progress.report(plan, calendar, outlet);
        if outcome.is_err() && plan.id.is_none() && plan.time.is_some() && latest.is_some() {
            outlet.retract();
        }
        self.due = Instant::now() + source.poll_interval;
        halt.map_or(outcome.map(Ok), |halt| Ok(Err(halt)))
    }

    fn survey(&mut self, source: &Source, db: &mut dyn Connection) -> Result<()> {
        let (mode, plan) = (&source.mode, Plan::survey(source, &self.subject, db)?);
        for warning in plan.warnings.iter().filter(|warning| !self.warnings.contains(warning)) {
            tracing::warn!("{}: {warning}", self.subject);
        }
        self.warnings.clone_from(&plan.warnings);
        let start = match (self.progress.reported, mode.first_time) {
            (Some(position), _) => position,
            (None, Some(FirstTime::Now)) => {
                Position { time: Some(source.database.dialect.clock(db)?.instant), id: mode.first_id }
            }
            (None, Some(FirstTime::Millis(millis))) => {
                Position { time: Some(millis * 1000), id: mode.first_id }
            }
            (None, None) => Position { time: None, id: mode.first_id },
        };
        let timeline = plan.time.as_ref().map(|&(_, timeline)| timeline);
        self.progress.position = Position {
            time: timeline
                .zip(start.time)
                .map(|(timeline, it)| timeline.time_at(it, &source.database.calendar)),
            id: start.id.filter(|_| plan.id.is_some()),
        };
        self.plan = Some(plan);
        Ok(())
    }
}

impl Progress {
    /// A start at the present is stored too, or a restart would skip the rows since.
    pub fn report(&mut self, plan: &Plan, calendar: &Calendar, outlet: &mut dyn Outlet) {
        let instant =
            |time| plan.time.as_ref().map_or(time, |(_, timeline)| timeline.instant_of(time, calendar));
        let position = self.position.map_time(instant);
        if position != Position::default() && self.reported.replace(position) != Some(position) {
            outlet.advance(&self.partition, position.to_offset());
        }
    }
}
