//! How far a subject has been read, and Java's offsets for that.

use serde_json::{Map, Value as Json};

use super::gaps::Gaps;
use crate::calendar::SECOND;

/// The member of an offset that holds its [`Gaps`]. Java ignores it.
pub const GAPS: &str = "culvert_gaps";

/// Every row up to here has been sent, apart from any in a gap. Without a part, there is no lower bound on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub time: Option<i64>,
    pub id: Option<i64>,
}

impl Position {
    /// The position's time is an instant. `timestamp_nanos` holds the whole fraction of the second.
    pub fn from_offset(offset: &Json) -> Self {
        let instant = |millis: i64| match offset["timestamp_nanos"].as_i64() {
            Some(nanos) => millis.div_euclid(1000).saturating_mul(SECOND).saturating_add(nanos / 1000),
            None => millis.saturating_mul(1000),
        };
        Self { time: offset["timestamp"].as_i64().map(instant), id: offset["incrementing"].as_i64() }
    }

    /// Whether every member means something.
    pub fn check(offset: &Json) -> Result<(), String> {
        let is_known = |name: &str| ["incrementing", "timestamp", "timestamp_nanos"].contains(&name);
        let is_valid = |(name, value): (&String, &Json)| {
            (is_known(name) && value.is_i64())
                || (name == GAPS && value.as_str().and_then(Gaps::parse).is_some())
        };
        if offset.as_object().into_iter().flatten().all(is_valid) {
            Ok(())
        } else {
            Err("an offset has whole numbers as `incrementing`, `timestamp` and `timestamp_nanos`".to_owned())
        }
    }

    /// The members are in the order of Java's map.
    pub fn to_offset(self) -> Json {
        let members = [
            ("timestamp_nanos", self.time.map(|instant| instant.rem_euclid(SECOND) * 1000)),
            ("incrementing", self.id),
            ("timestamp", self.time.map(|instant| instant.div_euclid(1000))),
        ];
        let given = members.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
        given.collect::<Map<_, _>>().into()
    }

    pub fn map_time(self, convert: impl FnOnce(i64) -> i64) -> Self {
        Self { time: self.time.map(convert), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_javas() {
        let text = r#"{"timestamp_nanos":856665000,"incrementing":12,"timestamp":1458363602856}"#;
        let position = Position::from_offset(&text.parse().unwrap());
        assert_eq!(position, Position { time: Some(1_458_363_602_856_665), id: Some(12) });
        assert_eq!(position.to_offset().to_string(), text);
        let early = Position { time: Some(-1), id: None };
        assert_eq!(Position::from_offset(&early.to_offset()), early);
        assert_eq!(Position::from_offset(&r#"{"timestamp":5}"#.parse().unwrap()).time, Some(5000));
    }
}
