//! How far a feed has read, and the offsets that it reports for that.

use culvert_plugin::Emitter;
use serde_json::Value as Json;

use super::gaps::Gaps;
use super::plan::Plan;
use super::position::{GAPS, Position};
use crate::calendar::Calendar;

pub struct Progress {
    /// On the plan's timeline.
    pub position: Position,
    pub gaps: Gaps,
    /// The key under which the offset is stored.
    pub partition: Json,
    /// What the emitter has been told last, or else what was stored. Its time is an instant.
    pub reported: Option<Position>,
}

impl Progress {
    /// A start at the present is stored too, or a restart would skip the rows since.
    pub fn report(&mut self, plan: &Plan, calendar: &Calendar, emitter: &mut dyn Emitter) {
        let instant =
            |time| plan.time.as_ref().map_or(time, |(_, timeline)| timeline.instant_of(time, calendar));
        let position = self.position.map_time(instant);
        if position == Position::default() {
            return;
        }
        let has_moved = self.reported.replace(position) != Some(position);
        if std::mem::take(&mut self.gaps.has_changed) || has_moved {
            let mut offset = position.to_offset();
            if let Some(gaps) = self.gaps.to_text() {
                offset[GAPS] = gaps.into();
            }
            emitter.advance(&self.partition, offset);
        }
    }
}
