//! A line of json or jsonl.

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_json as json;
use culvert_record::{Arena, Value};
use jiff::civil::DateTime;

use super::{Cell, Field, Stored};
use crate::format::Contents;
use crate::naming::{Moment, Year};

#[inline]
pub(super) fn parse<'a>(
    line: &'a [u8],
    contents: &Contents,
    is_verbatim: bool,
    arena: &'a Arena,
) -> Option<Stored<'a>> {
    let (text, mut stored) = (simdutf8::basic::from_utf8(line).ok()?, Stored::default());
    let mut set = |field, text: &'a str| {
        match field {
            _ if text == "null" => {}
            Field::Key => stored.key = Cell::Json(text),
            Field::Value if is_verbatim => stored.value = Cell::Raw(text.as_bytes()),
            Field::Value => stored.value = Cell::Json(text),
            Field::Offset => stored.offset = Some(text.parse().ok()?),
            Field::Timestamp => stored.timestamp = Some(instant(text)?),
            Field::Headers => stored.headers = headers(text, arena).ok()?,
        }
        Some(())
    };
    if contents.envelope {
        let mut unseen = contents.fields.iter().fold(0_u8, |all, &field| all | 1 << field as u8);
        let member = |name, text| {
            let Value::String(name) = name else { return Err(misfit()) };
            let field = Field::named(name).ok_or_else(misfit)?;
            unseen ^= 1 << field as u8;
            set(field, text).ok_or_else(misfit)
        };
        json::members(text, arena, member).ok().filter(|()| unseen == 0)?;
    } else {
        json::is_one_value(text, arena).then(|| set(contents.fields[0], text))??;
    }
    Some(stored)
}

pub(super) fn headers<'a>(text: &'a str, arena: &'a Arena) -> Result<&'a [(&'a str, Cell<'a>)], Error> {
    let mut headers = BumpVec::new_in(arena);
    json::elements(text, arena, |header| {
        let (mut name, mut value) = (None, Cell::Null);
        json::members(header, arena, |member, text| {
            match member {
                Value::String("key") => name = json::string(text, arena),
                Value::String("value") if text != "null" => value = Cell::Json(text),
                _ => {}
            }
            Ok(())
        })?;
        name.map(|name| headers.push((name, value))).ok_or_else(misfit)
    })?;
    Ok(headers.into_bump_slice())
}

/// What Java's `Instant.toString` gives, in quotes.
#[inline]
fn instant(text: &str) -> Option<i64> {
    let text = text.strip_prefix('"')?.strip_suffix("Z\"")?;
    let (year, rest) = text.split_at(text.get(1..)?.find('-')? + 1);
    let year = Year(year.parse::<i32>().ok()?.into());
    let unit = |at: usize| rest.get(at..at + 2)?.parse().ok();
    let millis: i32 = match rest.get(15..)? {
        "" => 0,
        fraction => fraction.strip_prefix('.').filter(|digits| digits.len() == 3)?.parse().ok()?,
    };
    let (month, day, hour, minute, second) = (unit(1)?, unit(4)?, unit(7)?, unit(10)?, unit(13)?);
    let rest = DateTime::new(Moment::stand_in(year), month, day, hour, minute, second, millis * 1_000_000);
    Moment { year, rest: rest.ok()? }.utc_millis()
}

/// An error without a message: [`Archive::parse`](super::Archive::parse) describes a row that does not fit.
fn misfit() -> Error {
    Error::record(String::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_of_any_year_are_read() {
        for (text, millis) in [
            ("1970-01-01T00:00:00Z", Some(0)),
            ("2020-02-29T00:00:01.100Z", Some(1_582_934_401_100)),
            ("1969-12-31T23:59:59.999Z", Some(-1)),
            ("+292278994-08-17T07:12:55.807Z", Some(i64::MAX)),
            ("+292278994-08-17T07:12:55.808Z", None),
            ("2021-02-29T00:00:00Z", None),
        ] {
            assert_eq!(instant(&format!("{text:?}")), millis, "{text}");
        }
    }
}
