//! The patterns of Java's `SimpleDateFormat`, in UTC and with the names and weeks of US English.
//!
//! Where Java's reading of a letter gives another moment than the pattern's author meant, the letter is read as meant.

mod format;
mod parse;

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub use self::parse::ParseError;
use super::{Dialect, Item, Pattern, ZoneField};
use crate::{DateTime, MILLIS_PER_DAY};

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

/// A compiled pattern.
#[derive(Clone)]
pub struct SimpleDateFormat {
    tokens: Vec<Token>,
    /// The tokens for writing, in which each zone field has become the literals for UTC.
    output: Vec<Token>,
    has_replaced_week_year: bool,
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

impl SimpleDateFormat {
    /// Compiles `pattern`, or says what Java would refuse in it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut tokens = tokens(pattern)?;
        let has_replaced_week_year = has_field(&tokens, b"Y") && !has_field(&tokens, b"w");
        if has_replaced_week_year {
            for token in &mut tokens {
                if let Token::Field(letter @ b'Y', _) = token {
                    *letter = b'y';
                }
            }
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64);
        let now = DateTime::from_millis(now);
        let century_start = DateTime { year: now.year - 80, ..now };
        Ok(Self { output: with_utc_spelt_out(&tokens), tokens, has_replaced_week_year, century_start })
    }

    /// Whether the pattern has a field of any of these letters.
    pub fn has(&self, letters: &[u8]) -> bool {
        has_field(&self.tokens, letters)
    }

    /// Whether a `Y` is taken for `y`, since the pattern has no week.
    pub fn has_replaced_week_year(&self) -> bool {
        self.has_replaced_week_year
    }

    /// Whether an `S` is taken for a fraction that differs from Java's count of milliseconds.
    pub fn has_replaced_millis(&self) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Fraction(width) if *width != 3))
    }
}

fn has_field(tokens: &[Token], letters: &[u8]) -> bool {
    tokens.iter().any(|token| matches!(token, Token::Field(letter, _) if letters.contains(letter)))
}

fn tokens(pattern: &str) -> Result<Vec<Token>, String> {
    let Pattern { items, has_open_quote } = Pattern::read(pattern);
    let mut tokens = Vec::new();
    for item in items {
        let follows_seconds =
            matches!(tokens.last(), Some(Token::Literal('.' | ',') | Token::Field(b's', _)));
        tokens.push(match item {
            Item::Literal(character) => Token::Literal(character),
            Item::Field { letter: 'X', width: 4.. } => {
                return Err("a zone takes at most three of `X`".to_owned());
            }
            Item::Field { letter: 'S', width } if follows_seconds || width > 3 => Token::Fraction(width),
            Item::Field { letter, width } if LETTERS.contains(letter) => Token::Field(letter as u8, width),
            Item::Field { letter, .. } => {
                return Err(format!("`{letter}` is not a pattern letter; write `'{letter}'` for the text"));
            }
        });
    }
    if has_open_quote {
        return Err("a quote is not closed; write `''` for an apostrophe".to_owned());
    }
    Ok(tokens)
}

fn with_utc_spelt_out(tokens: &[Token]) -> Vec<Token> {
    let mut output = Vec::new();
    for &token in tokens {
        match utc_text(token) {
            Some(text) => output.extend(text.chars().map(Token::Literal)),
            None => output.push(token),
        }
    }
    output
}

/// What `token` writes, if it is a zone field.
fn utc_text(token: Token) -> Option<String> {
    match token {
        // A `ZoneField` knows no zone's long name.
        Token::Field(b'z', 4..) => Some("Coordinated Universal Time".to_owned()),
        Token::Field(letter, width) => {
            let field = ZoneField::new(letter.into(), width, Dialect::SimpleDateFormat)?;
            Some(field.format(&TimeZone::UTC, Timestamp::UNIX_EPOCH))
        }
        Token::Literal(_) | Token::Fraction(_) => None,
    }
}

/// The day on which `year` starts, since the epoch.
fn new_year(year: i64) -> Option<i64> {
    Some(DateTime { year, ..DateTime::EPOCH }.to_millis()? / MILLIS_PER_DAY)
}

/// 0 for a Sunday, with which weeks start. A year's first week is the one that holds 1 January.
fn weekday(day: i64) -> i64 {
    (day + 4).rem_euclid(7)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zone_fields_write_utc() {
        let arena = bumpalo::Bump::new();
        let mut text = bumpalo::collections::String::new_in(&arena);
        SimpleDateFormat::new("z zzzz Z ZZZZZ X XXX").unwrap().format(0, &mut text);
        assert_eq!(text.as_str(), "UTC Coordinated Universal Time +0000 +0000 Z Z");
    }
}
