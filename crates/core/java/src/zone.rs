use std::sync::LazyLock;

use jiff::tz::{Offset, TimeZone};
use regex::Regex;

/// Java's `ZoneId.SHORT_IDS`, but for those that IANA has too.
const SHORT_IDS: [(&str, &str); 25] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

/// A zone as Java spells it. `GMT+5` lies east.
pub fn zone(text: &str) -> Result<TimeZone, String> {
    static OFFSET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^(?:GMT|UTC|UT)?([+-])([0-9]|0[0-9]|1[0-8])(?::?([0-5][0-9]))?(?::?([0-5][0-9]))?$")
            .unwrap()
    });
    let zone = if matches!(text, "Z" | "UT") {
        Ok(TimeZone::UTC)
    } else if let Some(parts) = OFFSET.captures(text) {
        let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0);
        let seconds = number(2) * 3600 + number(3) * 60 + number(4);
        Offset::from_seconds(if &parts[1] == "-" { -seconds } else { seconds }).map(TimeZone::fixed)
    } else {
        TimeZone::get(SHORT_IDS.iter().find(|(short, _)| *short == text).map_or(text, |(_, long)| long))
    };
    zone.map_err(|_| format!("`{text}` is not a time zone; write one such as Europe/Paris, UTC or +02:00"))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn zones_are_spelt_as_in_java() {
        let offset = |text| zone(text).map(|zone| zone.to_offset(Timestamp::UNIX_EPOCH).seconds());
        for (text, hours) in [("Z", 0.0), ("UTC", 0.0), ("GMT+2", 2.0), ("-0330", -3.5), ("+05:45", 5.75)] {
            assert_eq!(offset(text), Ok((hours * 3600.0) as i32), "{text}");
        }
        assert_eq!(offset("PST"), offset("America/Los_Angeles"));
        assert!(SHORT_IDS.iter().all(|(short, _)| offset(short).is_ok()));
        assert!(["", "+19", "+2:60", "Mars/Olympus"].iter().all(|text| offset(text).is_err()));
    }
}
