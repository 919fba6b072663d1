//! The expected values are those of Joda-Time 2.13.1 on Java 17, unless a test says otherwise.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::*;

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

fn millis(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

fn zone(text: &str) -> Zone {
    Zone::parse(text).unwrap()
}

fn printed(pattern: &str, locale: &str, zone: Zone, millis: i64) -> String {
    let mut text = String::new();
    DateTimeFormat::new(pattern, locale, zone).unwrap().write(millis, &mut text);
    text
}

#[test]
fn zones_have_jodas_ids() {
    for (text, id) in [
        ("Z", "UTC"),
        ("GMT", "Etc/GMT"),
        ("CET", "CET"),
        ("EST", "America/Panama"),
        ("US/Pacific", "America/Los_Angeles"),
        ("-05", "-05:00"),
        ("+0200", "+02:00"),
        ("UTC+02:00", "+02:00"),
        ("-00:00", "UTC"),
        ("+23:59:59.5", "+23:59:59.500"),
    ] {
        assert_eq!(printed("ZZZ", "en", zone(text), 0), id, "{text}");
    }
}

#[test]
fn a_zone_that_joda_refuses_is_taken_only_if_it_has_one_meaning() {
    for (text, id) in [("utc", "UTC"), ("GMT+2", "+02:00"), ("europe/paris", "Europe/Paris")] {
        assert_eq!(printed("ZZZ", "en", zone(text), 0), id, "{text}");
    }
    for text in ["", "PST", "IST", "+24:00", "+02:60", "Mars/Olympus", "Etc/Unknown"] {
        assert!(Zone::parse(text).is_err(), "{text}");
    }
}

#[test]
fn floors_follow_the_local_clock() {
    for (name, time, duration, floor) in [
        ("Asia/Kathmandu", "2020-03-01T09:59+05:45", HOUR, "2020-03-01T09:00+05:45"),
        // Weeks start on Thursday, and times before 1970 go up.
        ("UTC", "2020-03-01T09:00Z", 7 * DAY, "2020-02-27T00:00Z"),
        ("UTC", "1969-12-31T22:30Z", HOUR, "1969-12-31T23:00Z"),
        // Both passes of a repeated hour have one floor.
        ("Europe/Paris", "2020-10-25T02:30+02:00", HOUR, "2020-10-25T02:00+01:00"),
        ("Europe/Paris", "2020-10-25T02:30+01:00", HOUR, "2020-10-25T02:00+01:00"),
        ("US/Pacific", "2020-11-01T01:30-07:00", HOUR, "2020-11-01T01:00-07:00"),
        ("US/Pacific", "2020-11-01T01:30-08:00", HOUR, "2020-11-01T01:00-07:00"),
        // A floor in a skipped hour moves forward.
        ("Europe/Paris", "2020-03-29T03:30+02:00", 2 * HOUR, "2020-03-29T03:00+02:00"),
        ("US/Pacific", "2020-03-08T03:30-07:00", 2 * HOUR, "2020-03-08T03:00-07:00"),
        ("America/Sao_Paulo", "2017-10-15T12:00-02:00", DAY, "2017-10-15T01:00-02:00"),
    ] {
        assert_eq!(zone(name).floor(millis(time), duration), millis(floor), "{name} {time}");
    }
}

#[test]
fn schedules_count_from_the_start_of_the_day() {
    for (name, now, interval, next) in [
        ("UTC", "2020-03-01T09:00Z", HOUR, "2020-03-01T10:00Z"),
        ("Asia/Kolkata", "2020-03-01T09:10+05:30", 7 * HOUR, "2020-03-01T14:00+05:30"),
        ("Asia/Kolkata", "2020-03-01T22:00+05:30", 7 * HOUR, "2020-03-02T00:00+05:30"),
        ("UTC", "2020-03-01T09:00Z", 7 * DAY, "2020-03-02T00:00Z"),
        // Days of 23 and 25 hours.
        ("Europe/Paris", "2020-03-29T04:00+02:00", 6 * HOUR, "2020-03-29T07:00+02:00"),
        ("Europe/Paris", "2020-10-25T12:00+01:00", DAY, "2020-10-25T23:00+01:00"),
        // A day without a midnight.
        ("America/Sao_Paulo", "2017-10-15T12:00-02:00", DAY, "2017-10-16T01:00-02:00"),
    ] {
        assert_eq!(zone(name).next_scheduled(millis(now), interval), millis(next), "{name} {now}");
    }
}

/// The original gives the first midnight, which has passed.
#[test]
fn a_schedule_moves_on_when_the_clock_goes_back_across_midnight() {
    let next = zone("America/St_Johns").next_scheduled(millis("2000-10-28T23:30-03:30"), 7 * DAY);
    assert_eq!(next, millis("2000-10-29T00:00-03:30"));
}

#[test]
fn letters_print_their_fields() {
    let time = millis("2021-01-03T00:04:05.067+05:30");
    for (pattern, text) in [
        ("'year'=YYYY/'month'=MM/'day'=dd/'hour'=HH", "year=2021/month=01/day=03/hour=00"),
        ("y yy yyyyy C", "2021 21 02021 20"),
        ("xxxx xx w e D DDD", "2020 20 53 7 3 003"),
        ("H k K h a m s", "0 24 0 12 AM 4 5"),
        ("S SS SSS SSSSS", "0 06 067 06700"),
        ("SSSSSSSSSSSSSSSSSS", "067000000000000"),
        ("Z ZZ ZZZ z", "+0530 +05:30 Asia/Kolkata IST"),
        ("''d'o''clock' 年 'open d", "'3o'clock 年 open d"),
    ] {
        assert_eq!(printed(pattern, "en", zone("Asia/Kolkata"), time), text);
    }
}

#[test]
fn every_millisecond_has_a_date() {
    for (time, text) in [
        (-1, "1969 1969 69 19 AD 12-31 23"),
        (1_583_020_800_000_000, "52133 52133 33 521 AD 12-07 00"),
        (-62_135_596_800_001, "0000 0001 00 0 BC 12-31 23"),
        (-66_000_000_000_000, "-0122 0123 22 1 BC 07-18 02"),
        (i64::MAX, "292278994 292278994 94 2922789 AD 08-17 07"),
        (i64::MIN, "-292275055 292275056 55 2922750 BC 05-16 16"),
    ] {
        assert_eq!(printed("yyyy YYYY yy C G MM-dd HH", "en", zone("Z"), time), text);
    }
}

#[test]
fn the_whole_locale_is_a_language_code() {
    let pattern = "MMM MMMM E EEEE a G";
    for (locale, text, is_shortened) in [
        ("en", "Mar March Sun Sunday PM AD", false),
        ("DE", "März März So. Sonntag PM n. Chr.", false),
        ("ja", "3月 3月 日 日曜日 午後 西暦", false),
        ("en-US", "Mar Mar Sun Sun PM CE", true),
        ("de_DE", "Mar Mar Sun Sun PM CE", true),
        ("US", "Mar Mar Sun Sun PM CE", true),
    ] {
        assert_eq!(printed(pattern, locale, zone("Z"), millis("2020-03-01T13:00Z")), text);
        let format = DateTimeFormat::new(pattern, locale, zone("Z")).unwrap();
        assert_eq!(format.has_short_names_for_long(), is_shortened, "{locale}");
    }
    assert!(!DateTimeFormat::new("MMM EEE", "en-US", zone("Z")).unwrap().has_short_names_for_long());
}

#[test]
fn zones_have_javas_names() {
    for (name, locale, time, text) in [
        ("US/Pacific", "en", "2020-07-01T00:00Z", "PDT, Pacific Daylight Time"),
        ("Asia/Dubai", "en", "2020-07-01T00:00Z", "GST, Gulf Standard Time"),
        ("Europe/Paris", "en-US", "2020-01-01T00:00Z", "CET, Central European Time"),
        ("Europe/Dublin", "en", "2020-01-01T00:00Z", "GMT, Greenwich Mean Time"),
        ("Europe/Dublin", "en", "2020-07-01T00:00Z", "IST, Irish Standard Time"),
        ("Etc/GMT+2", "en", "2020-07-01T00:00Z", "-02:00, -02:00"),
    ] {
        assert_eq!(printed("z, zzzz", locale, zone(name), millis(time)), text);
    }
}

#[test]
fn a_refused_pattern_says_what_to_change() {
    let refusal = |pattern, locale| DateTimeFormat::new(pattern, locale, zone("Z")).err().unwrap();
    assert!(refusal("dt=yyyy-MM-dd", "en").starts_with("`t` is not a letter"));
    assert!(refusal("dt=yyyy-MM-dd", "en").contains("single quotes"));
    assert!(refusal("", "en").contains("empty"));
    assert!(refusal("yyyy/MMM", "sw").starts_with("`MMM` prints a name"));
    assert!(refusal("z", "de").contains("the locale `de`"));
    assert_eq!(printed("yyyy/MM", "sw", zone("Z"), 0), "1970/01");
}

#[test]
fn digits_are_epoch_milliseconds() {
    for number in [0, 2020, -1, 20_200_301, i64::MAX, i64::MIN] {
        assert_eq!(parse_instant(&number.to_string(), &TimeZone::UTC), Some(number));
    }
}

#[test]
fn other_text_is_iso_8601() {
    let paris = TimeZone::get("Europe/Paris").unwrap();
    for (text, time) in [
        ("2020-03-01T09:10:11.123456789Z", "2020-03-01T09:10:11.123Z"),
        ("2020-03-01t09:10:11,5+0530", "2020-03-01T03:40:11.500Z"),
        ("2020-3-1T9:5-05", "2020-03-01T14:05:00Z"),
        ("2020-03-01T09.5z", "2020-03-01T09:30:00Z"),
        ("2020-03-01T09:10.25+05:30:15", "2020-03-01T03:40:00Z"),
        ("2020-03-01TZ", "2020-03-01T00:00:00Z"),
        ("2020-03", "2020-02-29T23:00:00Z"),
        ("+2020", "2019-12-31T23:00:00Z"),
        ("2020-061", "2020-02-29T23:00:00Z"),
        ("2020-W09-7", "2020-02-29T23:00:00Z"),
        ("2020-W01", "2019-12-29T23:00:00Z"),
        ("T10:00Z", "1970-01-01T10:00:00Z"),
        ("2020-10-25T02:30", "2020-10-25T00:30:00Z"),
    ] {
        assert_eq!(parse_instant(text, &paris), Some(millis(time)), "{text}");
    }
    assert_eq!(parse_instant("52133-12-20T00:00Z", &paris), Some(1_583_021_923_200_000));
    for text in [
        "",
        "-",
        "9223372036854775808",
        "2020-03-01 09:10:11",
        "2020-03-01Z",
        "20200301T091011Z",
        "2021-02-29",
        "2021-366",
        "2021-W53",
        "2020-03-01T24:00",
        "2020-03-01T23:59:60",
        "2020-03-01T09:10:11.1234567890",
        "2020-03-01T09:10+5",
        "2020-03-29T02:30",
    ] {
        assert_eq!(parse_instant(text, &paris), None, "{text}");
    }
}

mod fuzz {
    use culvert_testing::{fuzz, joined, split};

    use super::*;

    #[test]
    fn joda() {
        let seed =
            |texts, now: i64, length: i64| joined(texts, [now.to_be_bytes(), length.to_be_bytes()].concat());
        let seeds = [
            seed(["US/Pacific", "'d'=yyyy-MM-dd/HH zzzz", "en", "2020-03-01T09:10:11.5+05:30"], 0, HOUR),
            seed(["Asia/Tokyo", "G C Y xx w e D MMMM E a", "de", "292278993-W09-7T09.5"], i64::MAX, 1),
            seed(["UTC-02:30", "k K h m s SSSS Z ZZZ z", "en-US", "-292275054-061"], i64::MIN, i64::MAX),
        ];
        let host_zone = TimeZone::get("Europe/Paris").unwrap();
        fuzz(&seeds, |input| {
            let ([zone, pattern, locale, text], numbers) = split(input)?;
            let now = i64::from_be_bytes(*numbers.first_chunk()?);
            let length = i64::from_be_bytes(*numbers.last_chunk()?);
            let instant = parse_instant(text, &host_zone);
            let zone = Zone::parse(zone).ok()?;
            assert!(zone.next_scheduled(now, length) > now || now == i64::MAX);
            let floor = zone.floor(now, length);
            let format = DateTimeFormat::new(pattern, locale, zone).ok()?;
            for time in [now, floor, instant?] {
                format.write(time, &mut String::new());
            }
            Some(())
        });
    }
}
