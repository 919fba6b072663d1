//! The `{{variable:parameter=value}}` language.

use std::fmt::Write;
use std::sync::LazyLock;

use culvert_error::Error;
use culvert_record::{Record, TopicId};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::Regex;

use super::clock::{Clock, LocalTime, TimeSource, Unit};
use super::data::DataVariable;
use crate::setting_names::SettingNames;

/// Follows the text of each [`DataVariable`], which cannot hold it.
const DATA_END: char = '\0';

pub(crate) struct Template {
    pub pieces: Vec<Piece>,
    clock: Clock,
    shows_minutes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplateSyntax {
    /// The vendor's.
    Current,
    /// That of a legacy prefix, which has dates and never pads a partition.
    Legacy,
    /// Culvert's own, which has minutes, the topic's id and the record's data.
    Extended,
}

/// What decides how a template groups records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variable {
    Topic,
    Partition,
    StartOffset,
    Timestamp,
    Key,
    Data,
    Other,
}

pub(crate) struct Piece {
    pub written: String,
    pub meaning: Meaning,
}

pub(crate) enum Meaning {
    Text,
    /// A placeholder that nothing fills in.
    Stray,
    Topic,
    /// The id of the topic that the record was read from.
    TopicId,
    Key,
    Partition {
        digits: usize,
    },
    StartOffset {
        digits: usize,
    },
    Time(Unit),
    Date(TimeZone),
    Data(DataVariable),
}

/// What fills a template in.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub topic: &'a str,
    /// A sample has none.
    pub topic_id: Option<TopicId>,
    pub partition: i32,
    pub offset: i64,
    pub key: &'a str,
    /// From [`Template::write_data`].
    pub data: &'a str,
    /// From [`Template::time`].
    pub time: LocalTime,
    pub wall_clock: Timestamp,
}

impl Template {
    pub fn parse(
        text: &str,
        syntax: TemplateSyntax,
        clock: Clock,
        names: &SettingNames,
    ) -> Result<Self, String> {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\{\{\s*(\w*)(?::(\w*)(?:=(\w*))?)?\s*\}\}").unwrap());
        static ANY_PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{\s*(\w*)\s*(?::([^{}=]*)(?:=([^{}]*?))?)?\s*\}\}").unwrap());
        let literal = |text: &str| Piece { written: text.to_owned(), meaning: Meaning::Text };
        let (mut pieces, mut parsed) = (Vec::new(), 0);
        let pattern = if syntax == TemplateSyntax::Extended { &ANY_PLACEHOLDER } else { &PLACEHOLDER };
        for placeholder in pattern.captures_iter(text) {
            let whole = placeholder.get_match();
            let word = |group| placeholder.get(group).map(|word| word.as_str());
            let parameters = format!("{}={}", word(2).unwrap_or_default(), word(3).unwrap_or_default());
            let data = DataVariable::parse(&placeholder[1], &parameters)
                .filter(|_| syntax == TemplateSyntax::Extended);
            let meaning = match (data, &placeholder[1], word(2), word(3)) {
                (Some(data), ..) => {
                    let starts_segment =
                        matches!(text[..whole.start()].chars().next_back(), None | Some('/' | '}'));
                    data.map(|data| Meaning::Data(data.at_start_of_segment(starts_segment)))
                        .map_err(str::to_owned)
                }
                (_, "", ..) | (_, _, Some(""), _) | (_, _, Some(_), None | Some("")) => {
                    Err("is incomplete; write {{name}} or {{name:parameter=value}}".to_owned())
                }
                (_, name, _, argument) => {
                    Meaning::of(name, argument.unwrap_or_default().trim(), syntax, names)
                }
            };
            let meaning = meaning.map_err(|problem| format!("`{}` {problem}", whole.as_str()))?;
            pieces.extend([
                literal(&text[parsed..whole.start()]),
                Piece { meaning, ..literal(whole.as_str()) },
            ]);
            parsed = whole.end();
        }
        pieces.push(literal(&text[parsed..]));
        pieces.retain(|piece| !piece.written.is_empty());
        let shows_minutes = pieces.iter().any(|piece| matches!(piece.meaning, Meaning::Time(Unit::Minute)));
        Ok(Self { pieces, clock, shows_minutes })
    }

    /// The variables that read a record's data, each with its placeholder.
    pub fn data(&self) -> impl Iterator<Item = (&str, &DataVariable)> {
        self.pieces.iter().filter_map(|piece| match &piece.meaning {
            Meaning::Data(variable) => Some((&*piece.written, variable)),
            _ => None,
        })
    }

    /// Appends what the template takes from a record's data.
    pub fn write_data(&self, record: &Record<'_>, out: &mut String) -> Result<(), Error> {
        for (placeholder, variable) in self.data() {
            variable
                .write(record, &self.clock.zone, out)
                .map_err(|cause| Error::record(cause).at(placeholder))?;
            out.push(DATA_END);
        }
        Ok(())
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.pieces.iter().filter_map(|piece| piece.meaning.variable())
    }

    pub fn shows_topic_id(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece.meaning, Meaning::TopicId))
    }

    /// Leaves some placeholders as they are written.
    pub fn set_aside(&mut self, chosen: impl Fn(Variable) -> bool) {
        for piece in self.pieces.iter_mut().filter(|piece| piece.meaning.variable().is_some_and(&chosen)) {
            piece.meaning = Meaning::Stray;
        }
    }

    /// What looks like a placeholder, and is not filled in.
    pub fn strays(&self) -> impl Iterator<Item = &str> {
        let is_stray = |piece: &&Piece| match piece.meaning {
            Meaning::Text => piece.written.contains("{{"),
            _ => matches!(piece.meaning, Meaning::Stray),
        };
        self.pieces.iter().filter(is_stray).map(|piece| piece.written.as_str())
    }

    /// Whether two variables of varying width touch, as partition 1 at 23 and partition 12 at 3 would.
    pub fn runs_together(&self) -> bool {
        use Meaning::{Data, Key, Partition, StartOffset, Topic};
        let varies = |piece: &Piece| {
            matches!(
                piece.meaning,
                Topic | Key | Data(_) | Partition { digits: 0 } | StartOffset { digits: 0 }
            )
        };
        self.pieces.windows(2).any(|pair| pair.iter().all(varies))
    }

    pub fn prepend(&mut self, text: &str) {
        self.pieces.insert(0, Piece { written: text.to_owned(), meaning: Meaning::Text });
    }

    /// The clock, if the template has a `{{timestamp}}`.
    pub fn clock(&self) -> Option<&Clock> {
        self.variables().any(|variable| variable == Variable::Timestamp).then_some(&self.clock)
    }

    /// The time that the template shows for a record.
    pub fn time(&self, event: Option<i64>, wall_clock: Timestamp) -> Result<LocalTime, Error> {
        let mut time =
            self.clock().map_or(Ok(LocalTime::default()), |clock| clock.time(event, wall_clock))?;
        // A record whose time differs from the last one's has its name rendered anew.
        if !self.shows_minutes {
            time.minute = 0;
        }
        Ok(time)
    }

    /// Whether the template renders one record differently at these two readings of the wall clock.
    pub fn differs(&self, first: Timestamp, second: Timestamp) -> bool {
        let is_timed = self.clock().is_some_and(|clock| clock.source == TimeSource::WallClock)
            || self.pieces.iter().any(|piece| matches!(piece.meaning, Meaning::Date(_)));
        is_timed && self.sample_at("", None, first, first) != self.sample_at("", None, first, second)
    }

    pub fn sample(&self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String {
        self.sample_at(topic, topic_id, time, time)
    }

    pub fn render(&self, values: &Values<'_>) -> String {
        self.render_some(values, |_| true)
    }

    /// A name without the pieces that are not `wanted`, none of which may be data.
    pub fn render_some(&self, values: &Values<'_>, wanted: impl Fn(&Meaning) -> bool) -> String {
        let (mut name, mut data) = (String::new(), values.data.split(DATA_END));
        for Piece { written, meaning } in self.pieces.iter().filter(|piece| wanted(&piece.meaning)) {
            let done = match meaning {
                Meaning::Text | Meaning::Stray => name.write_str(written),
                Meaning::Topic => name.write_str(values.topic),
                Meaning::TopicId => match values.topic_id {
                    Some(id) => write!(name, "{id}"),
                    None => name.write_str("<topic-id>"),
                },
                Meaning::Key => name.write_str(values.key),
                Meaning::Partition { digits } => write!(name, "{:0digits$}", values.partition),
                Meaning::StartOffset { digits } => write!(name, "{:0digits$}", values.offset),
                Meaning::Time(unit) => values.time.write(*unit, &mut name),
                Meaning::Data(_) => name.write_str(data.next().unwrap_or_default()),
                Meaning::Date(zone) => write!(name, "{}", zone.to_datetime(values.wall_clock).date()),
            };
            done.expect("a String takes every write");
        }
        name
    }

    fn sample_at(
        &self,
        topic: &str,
        topic_id: Option<TopicId>,
        event: Timestamp,
        wall_clock: Timestamp,
    ) -> String {
        let (time, mut data) =
            (self.time(Some(event.as_millisecond()), wall_clock).unwrap_or_default(), String::new());
        for (_, variable) in self.data() {
            variable.sample(LocalTime::at(event.as_millisecond(), &self.clock.zone), &mut data);
            data.push(DATA_END);
        }
        self.render(&Values {
            topic,
            topic_id,
            partition: 0,
            offset: 0,
            key: "key",
            data: &data,
            time,
            wall_clock,
        })
    }
}

impl Meaning {
    /// Like the original, this ignores what the parameter is called.
    fn of(name: &str, argument: &str, syntax: TemplateSyntax, names: &SettingNames) -> Result<Self, String> {
        let padded = |digits| if argument.eq_ignore_ascii_case("true") { digits } else { 0 };
        Ok(match (name, argument, syntax) {
            ("topic", ..) => Self::Topic,
            ("topic_id", _, TemplateSyntax::Extended) => Self::TopicId,
            ("key", ..) => Self::Key,
            ("partition", _, TemplateSyntax::Legacy) => Self::Partition { digits: 0 },
            ("partition", ..) => Self::Partition { digits: padded(10) },
            ("start_offset", ..) => Self::StartOffset { digits: padded(20) },
            ("timestamp", ..) => match Unit::NAMES.into_iter().find(|(name, _)| *name == argument) {
                Some((_, unit)) if unit != Unit::Minute || syntax == TemplateSyntax::Extended => {
                    Self::Time(unit)
                }
                _ => {
                    let units = "needs a unit of yyyy, MM, dd or HH, as in {{timestamp:unit=dd}}";
                    return Err(format!("{units}; `{}` also has mm", names.extended_template));
                }
            },
            ("utc_date", _, TemplateSyntax::Legacy) => Self::Date(TimeZone::UTC),
            ("local_date", _, TemplateSyntax::Legacy) => Self::Date(TimeZone::system()),
            _ => Self::Stray,
        })
    }

    fn variable(&self) -> Option<Variable> {
        Some(match self {
            Self::Text | Self::TopicId => return None,
            Self::Topic => Variable::Topic,
            Self::Key => Variable::Key,
            Self::Partition { .. } => Variable::Partition,
            Self::StartOffset { .. } => Variable::StartOffset,
            Self::Time(_) => Variable::Timestamp,
            Self::Data(_) => Variable::Data,
            Self::Stray | Self::Date(_) => Variable::Other,
        })
    }
}
