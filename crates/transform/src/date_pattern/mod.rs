//! The patterns of Java's `SimpleDateFormat`: lenient, in UTC, and with the names and weeks of US English.

mod format;
mod parse;
mod zone;

use std::time::{SystemTime, UNIX_EPOCH};

use culvert_config::{Key, Section};
use culvert_record::java::{DateTime, MILLIS_PER_DAY};

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone)]
pub(crate) struct DatePattern {
    tokens: Vec<Token>,
    /// A year of two digits lies in the hundred years from here: 80 before the start of the process, as in Java.
    century_start: DateTime,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(u8, usize),
}

impl DatePattern {
    /// Reads the pattern under `key`.
    pub fn configure(section: &Section<'_>, key: &Key) -> Option<Self> {
        let tokens = section.parse(key, tokens)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64);
        let now = DateTime::from_millis(now);
        let pattern = Self { tokens, century_start: DateTime { year: now.year - 80, ..now } };
        if pattern.has(b"Y") && !pattern.has(b"w") {
            section
                .warn(key, "as in Java, `Y` is the year of the week, and not of the day; you may mean `y`");
        }
        Some(pattern)
    }

    fn has(&self, letters: &[u8]) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Field(letter, _) if letters.contains(letter)))
    }
}

fn tokens(pattern: &str) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    let mut rest = pattern.chars().peekable();
    let mut quoted = false;
    while let Some(character) = rest.next() {
        match character {
            '\'' if rest.next_if_eq(&'\'').is_some() => tokens.push(Token::Literal('\'')),
            '\'' => quoted = !quoted,
            _ if quoted || !character.is_ascii_alphabetic() => tokens.push(Token::Literal(character)),
            letter if LETTERS.contains(letter) => {
                let width = 1 + std::iter::from_fn(|| rest.next_if_eq(&letter)).count();
                if letter == 'X' && width > 3 {
                    return Err("a zone takes at most three of `X`".to_owned());
                }
                tokens.push(Token::Field(letter as u8, width));
            }
            letter => {
                return Err(format!("`{letter}` is not a pattern letter; write `'{letter}'` for the text"));
            }
        }
    }
    if quoted { Err("a quote is not closed; write `''` for an apostrophe".to_owned()) } else { Ok(tokens) }
}

/// The day on which `year` starts, since the epoch.
fn new_year(year: i64) -> Option<i64> {
    Some(DateTime { year, ..DateTime::EPOCH }.to_millis()? / MILLIS_PER_DAY)
}

/// 0 for a Sunday, with which weeks start. A year's first week is the one that holds 1 January.
fn weekday(day: i64) -> i64 {
    (day + 4).rem_euclid(7)
}
