//! Dates and times to and from a driver, whatever the JVM's own zone is.

use jiff::tz::TimeZone as Zone;
use jni::Env;
use jni::objects::{Global, JObject, JString, LoaderContext, Reference};

use super::bindings::{
    GregorianCalendar, LocalDate, LocalDateTime, LocalTime, OffsetDateTime, PreparedStatement, ResultSet,
    SqlDate, SqlTime, SqlTimestamp, TimeZone, ZoneOffset,
};
use super::exception::{JavaError, JavaResult};
use crate::calendar::{Calendar, DAY, SECOND};
use crate::cell::Cell;

const NO_SUCH_DAY: &str = "the day is in only one of the Julian and the Gregorian calendar";

/// The classes in which a driver gives and takes times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeApi {
    /// `java.time`, which holds any time exactly.
    JavaTime,
    /// `java.sql`'s own, which every driver has. They count by the Julian calendar before 1582.
    JavaSql,
}

pub(super) struct Times {
    api: TimeApi,
    /// UTC as a `ZoneOffset` for `java.time`, and as a `Calendar` for `java.sql`.
    utc: Global<JObject<'static>>,
    julian: Calendar,
}

impl Times {
    pub fn new(env: &mut Env<'_>, api: TimeApi) -> JavaResult<Self> {
        let utc: JObject<'_> = match api {
            TimeApi::JavaTime => ZoneOffset::of_total_seconds(env, 0)?.into(),
            TimeApi::JavaSql => {
                let id = JString::new(env, "UTC")?;
                let zone = TimeZone::get_time_zone(env, &id)?;
                GregorianCalendar::new(env, &zone)?.into()
            }
        };
        Ok(Self { api, utc: env.new_global_ref(utc)?, julian: Calendar::new(Zone::UTC, true) })
    }

    pub fn get_date(
        &self,
        env: &mut Env<'_>,
        result: &ResultSet<'_>,
        index: i32,
    ) -> JavaResult<Cell<'static>> {
        let day = match self.api {
            TimeApi::JavaTime => {
                let Some(date) = get::<LocalDate>(env, result, index)? else { return Ok(Cell::Null) };
                date.epoch_day(env)?
            }
            TimeApi::JavaSql => {
                let date = result.get_date(env, index, &self.utc)?;
                if date.is_null() {
                    return Ok(Cell::Null);
                }
                self.gregorian(date.get_time(env)?.saturating_mul(1000))?.div_euclid(DAY)
            }
        };
        day.try_into().map(Cell::Date).map_err(|_| JavaError::new("Connect cannot hold an infinite date"))
    }

    pub fn get_time(
        &self,
        env: &mut Env<'_>,
        result: &ResultSet<'_>,
        index: i32,
    ) -> JavaResult<Cell<'static>> {
        match self.api {
            TimeApi::JavaTime => {
                let Some(time) = get::<LocalTime>(env, result, index)? else { return Ok(Cell::Null) };
                Ok(Cell::Time(time.nano_of_day(env)? / 1000))
            }
            TimeApi::JavaSql => {
                let time = result.get_time(env, index, &self.utc)?;
                if time.is_null() {
                    return Ok(Cell::Null);
                }
                Ok(Cell::Time(time.get_time(env)?.saturating_mul(1000).rem_euclid(DAY)))
            }
        }
    }

    /// A time beyond the range of a cell, such as `LocalDateTime.MAX`, is infinity.
    pub fn get_timestamp(
        &self,
        env: &mut Env<'_>,
        result: &ResultSet<'_>,
        index: i32,
        is_instant: bool,
    ) -> JavaResult<Cell<'static>> {
        let (whole_seconds, nanos) = match self.api {
            TimeApi::JavaTime if is_instant => {
                let Some(time) = get::<OffsetDateTime>(env, result, index)? else { return Ok(Cell::Null) };
                (time.epoch_second(env)?.saturating_mul(SECOND), time.get_nano(env)?)
            }
            TimeApi::JavaTime => {
                let Some(time) = get::<LocalDateTime>(env, result, index)? else { return Ok(Cell::Null) };
                (time.epoch_second(env, &self.utc)?.saturating_mul(SECOND), time.get_nano(env)?)
            }
            TimeApi::JavaSql => {
                let time = result.get_timestamp(env, index, &self.utc)?;
                if time.is_null() {
                    return Ok(Cell::Null);
                }
                let second = time.get_time(env)?.div_euclid(1000);
                (self.gregorian(second.saturating_mul(SECOND))?, time.get_nanos(env)?)
            }
        };
        let micros = crate::calendar::shift(whole_seconds, i64::from(nanos / 1000));
        let cell = if is_instant { Cell::Instant(micros) } else { Cell::Wall(micros) };
        Ok(cell.with_nanos((nanos % 1000) as u16))
    }

    /// `cell` is a date, a time of day or a timestamp.
    pub fn set(
        &self,
        env: &mut Env<'_>,
        statement: &PreparedStatement<'_>,
        index: i32,
        cell: Cell<'_>,
    ) -> JavaResult<()> {
        let (cell, extra_nanos) = cell.split_nanos();
        let nanos_of = |micros: i64| micros.rem_euclid(SECOND) as i32 * 1000 + i32::from(extra_nanos);
        match (self.api, cell) {
            (TimeApi::JavaTime, Cell::Date(day)) => {
                let date = LocalDate::of_epoch_day(env, day.into())?;
                statement.set_object(env, index, &date)?;
            }
            (TimeApi::JavaTime, Cell::Time(micros)) => {
                let time = LocalTime::of_nano_of_day(env, micros * 1000)?;
                statement.set_object(env, index, &time)?;
            }
            (TimeApi::JavaTime, Cell::Wall(micros) | Cell::Instant(micros)) => {
                let second = micros.div_euclid(SECOND);
                let wall = LocalDateTime::of_epoch_second(env, second, nanos_of(micros), &self.utc)?;
                let time =
                    if let Cell::Instant(_) = cell { wall.at_offset(env, &self.utc)? } else { wall.into() };
                statement.set_object(env, index, &time)?;
            }
            (TimeApi::JavaSql, Cell::Date(day)) => {
                let date = SqlDate::new(env, self.julian_millis(i64::from(day).saturating_mul(DAY))?)?;
                statement.set_date(env, index, &date, &self.utc)?;
            }
            (TimeApi::JavaSql, Cell::Time(micros)) => {
                let time = SqlTime::new(env, micros / 1000)?;
                statement.set_time(env, index, &time, &self.utc)?;
            }
            (TimeApi::JavaSql, Cell::Wall(micros) | Cell::Instant(micros)) => {
                let time = SqlTimestamp::new(env, self.julian_millis(micros)?)?;
                time.set_nanos(env, nanos_of(micros))?;
                statement.set_timestamp(env, index, &time, &self.utc)?;
            }
            _ => return Err(JavaError::new(format!("{} was not converted for its column", cell.describe()))),
        }
        Ok(())
    }

    /// The time with the same date that `java.sql` gives `micros`.
    fn gregorian(&self, micros: i64) -> JavaResult<i64> {
        let day = micros.div_euclid(DAY);
        let same_date = self.julian.database_day(day).ok_or_else(|| JavaError::new(NO_SUCH_DAY))?;
        Ok(crate::calendar::shift(micros, (same_date - day) * DAY))
    }

    /// The reverse of [`Self::gregorian`], in milliseconds.
    fn julian_millis(&self, micros: i64) -> JavaResult<i64> {
        let day = micros.div_euclid(DAY);
        let same_date = self.julian.java_day(day).ok_or_else(|| JavaError::new(NO_SUCH_DAY))?;
        Ok(crate::calendar::shift(micros, (same_date - day) * DAY).div_euclid(1000))
    }
}

/// `ResultSet.getObject`, with the class of `T`.
fn get<'local, T: Reference>(
    env: &mut Env<'local>,
    result: &ResultSet<'_>,
    index: i32,
) -> JavaResult<Option<T::Kind<'local>>> {
    let class = T::lookup_class(env, &LoaderContext::None)?;
    let value = result.get_object_as(env, index, &**class)?;
    if value.is_null() { Ok(None) } else { Ok(Some(env.cast_local::<T>(value)?)) }
}
