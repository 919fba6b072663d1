//! The four messages that stand for Connect's logical types.

use culvert_record::java::{DateTime, MILLIS_PER_DAY};
use culvert_record::{Arena, Decimal, Logical, Value};

use crate::scalar::Scalar;

/// The limit on a Decimal's size, which is above the widest numeric type of any database.
const MAX_DECIMAL_BYTES: usize = 64 << 10;
const NANOS_PER_MILLI: i32 = 1_000_000;

/// The meaning of a message. A Decimal's scale is an option of the field that holds it.
pub(crate) fn meaning(full_name: &str, scale: i32) -> Option<Logical> {
    let all = [Logical::Decimal { scale }, Logical::Date, Logical::Time, Logical::Timestamp];
    all.into_iter().find(|&logical| message(logical).0 == full_name)
}

/// The message's full name, and the file that declares it.
pub(crate) fn message(logical: Logical) -> (&'static str, &'static str) {
    match logical {
        Logical::Decimal { .. } => ("confluent.type.Decimal", "confluent/type/decimal.proto"),
        Logical::Date => ("google.type.Date", "google/type/date.proto"),
        Logical::Time => ("google.type.TimeOfDay", "google/type/timeofday.proto"),
        Logical::Timestamp => ("google.protobuf.Timestamp", "google/protobuf/timestamp.proto"),
    }
}

/// Makes one value of a message's fields.
pub(crate) fn join<'a>(
    logical: Logical,
    fields: &[Value<'a>],
    arena: &'a Arena,
) -> Result<Value<'a>, &'static str> {
    use Value::{Bytes, Int32, Int64};
    match (logical, fields) {
        (Logical::Decimal { .. }, &[Bytes(unscaled), _, Int32(scale)])
            if unscaled.len() <= MAX_DECIMAL_BYTES =>
        {
            let unscaled = if unscaled.is_empty() { &[0] } else { unscaled };
            Ok(Value::Decimal(arena.alloc(Decimal::from_bytes(unscaled, scale))))
        }
        (Logical::Decimal { .. }, _) => Err("a Decimal must have at most 64 KiB"),
        (Logical::Date, &[Int32(year @ 1..), Int32(month), Int32(day)]) => {
            days(DateTime { year: year.into(), month: month.into(), day: day.into(), ..DateTime::EPOCH })
                .map(Value::Date)
                .ok_or("a Date must be a day of the calendar")
        }
        (Logical::Date, _) => Err("a Date must have a year, a month and a day"),
        (
            Logical::Time,
            &[
                Int32(hours @ 0..24),
                Int32(minutes @ 0..60),
                Int32(seconds @ 0..60),
                Int32(nanos @ 0..1_000_000_000),
            ],
        ) => Ok(Value::Time(((hours * 60 + minutes) * 60 + seconds) * 1000 + nanos / NANOS_PER_MILLI)),
        (Logical::Time, _) => Err("a TimeOfDay must lie between 00:00:00 and 23:59:59.999999999"),
        (
            Logical::Timestamp,
            &[Int64(seconds @ -62_135_596_800..=253_402_300_799), Int32(nanos @ 0..1_000_000_000)],
        ) => Ok(Value::Timestamp(seconds * 1000 + i64::from(nanos / NANOS_PER_MILLI))),
        (Logical::Timestamp, _) => {
            Err("a Timestamp must lie in the years 1 to 9999, with under a second of nanos")
        }
    }
}

fn days(date: DateTime) -> Option<i32> {
    let millis = date.to_millis().filter(|&millis| DateTime::from_millis(millis) == date)?;
    (millis / MILLIS_PER_DAY).try_into().ok()
}

/// The reverse of [`join`]: the fields, by number from 1. `None` for what the message cannot hold.
pub(crate) fn split(logical: Logical, value: Value<'_>) -> Option<Vec<(Scalar, Value<'_>)>> {
    let int32 = |number: i64| (Scalar::Int32, Value::Int64(number));
    let nanos = |millis: i64| int32(millis * i64::from(NANOS_PER_MILLI));
    Some(match (logical, value) {
        (Logical::Decimal { .. }, Value::Decimal(decimal)) => {
            let digits = decimal.to_bigint().magnitude().to_string().len();
            vec![
                (Scalar::Bytes, Value::Bytes(decimal.unscaled)),
                int32(digits as i64),
                int32(decimal.scale.into()),
            ]
        }
        (Logical::Date, Value::Date(days)) => {
            let date = DateTime::from_millis(i64::from(days) * MILLIS_PER_DAY);
            (date.year >= 1).then(|| vec![int32(date.year), int32(date.month), int32(date.day)])?
        }
        (Logical::Time, Value::Time(millis)) if (0..MILLIS_PER_DAY).contains(&millis.into()) => {
            let time = DateTime::from_millis(millis.into());
            vec![int32(time.hour), int32(time.minute), int32(time.second), nanos(time.milli)]
        }
        (Logical::Timestamp, Value::Timestamp(millis @ -62_135_596_800_000..=253_402_300_799_999)) => {
            vec![(Scalar::Int64, Value::Int64(millis.div_euclid(1000))), nanos(millis.rem_euclid(1000))]
        }
        _ => return None,
    })
}
