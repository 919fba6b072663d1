//! The patterns of Java's `SimpleDateFormat`, in UTC and with the names and weeks of US English.
//!
//! Where Java's reading of a letter gives another moment than the pattern's author meant, the letter is read as meant.

mod format;
mod parse;
mod zone;

use std::time::{SystemTime, UNIX_EPOCH};

use culvert_config::key_type::Text;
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
    /// A run of `S` that stands for a second's fraction. Java takes it for a count of milliseconds.
    Fraction(usize),
}

impl DatePattern {
    /// Reads the pattern under `key`.
    pub fn configure(section: &Section<'_>, key: &Key<Text>) -> Option<Self> {
        let tokens = section.parse(key, tokens)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64);
        let now = DateTime::from_millis(now);
        let mut pattern = Self { tokens, century_start: DateTime { year: now.year - 80, ..now } };
        if pattern.has(b"Y") && !pattern.has(b"w") {
            section.note(
                key,
                "without `w`, `Y` is the year of the day, as `y` is; in Java it is the year of the week",
            );
            for token in &mut pattern.tokens {
                if let Token::Field(letter @ b'Y', _) = token {
                    *letter = b'y';
                }
            }
        }
        if pattern.tokens.iter().any(|token| matches!(token, Token::Fraction(width) if *width != 3)) {
            section.note(key, "`S` is the fraction of the second, where Java counts milliseconds");
        }
        if pattern.has(b"D") && pattern.has(b"M") && !pattern.has(b"d") {
            section.warn(key, "`D` is the day of the year; the day of the month is `d`");
        }
        if pattern.has(b"m") && pattern.has(b"dD") && !pattern.has(b"MLHhKk") {
            section.warn(key, "`m` is the minute; the month is `M`");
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
                let follows_seconds =
                    matches!(tokens.last(), Some(Token::Literal('.' | ',') | Token::Field(b's', _)));
                let is_fraction = letter == 'S' && (follows_seconds || width > 3);
                tokens.push(if is_fraction {
                    Token::Fraction(width)
                } else {
                    Token::Field(letter as u8, width)
                });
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
