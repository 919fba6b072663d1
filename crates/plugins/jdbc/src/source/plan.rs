//! What has been found out about one subject, and the query for its next rows.

use culvert_config::nearest;

use super::JdbcSource;
use super::gaps::Gaps;
use super::mode::{Columns, Mode};
use super::position::Position;
use super::selection::{Subject, SubjectKind};
use super::timeline::Timeline;
use crate::calendar::{MINUTE, SECOND};
use crate::cell::Column;
use crate::databases::{
    Basis, Connection, Dialect, Fenced, IdRange, ON_A_REPLICA, Projection, TimeRange, TimeStart, Watch,
};
use crate::error::{DatabaseError, Result};
use crate::escapes;

/// How old a row's time has to be where open transactions cannot be seen, unless the config says.
const BLIND_DELAY: i64 = 30 * SECOND;

/// A result has the subject's columns, and then one for the row's time if the mode has times.
#[derive(Default)]
pub struct Plan {
    /// The name of the column of ids.
    pub id: Option<String>,
    /// The expression for a row's time.
    pub time: Option<(String, Timeline)>,
    /// What that expression rounds, if the columns have more digits than an offset.
    unrounded_time: Option<String>,
    /// What lists the transactions that the fence waits for.
    pub watch: Option<String>,
    /// Whether a row may be committed below the bound in spite of the fence.
    pub is_blind: bool,
    /// See [`Watch::margin`].
    margin: i64,
    pub is_replica: bool,
    /// Whether the ids come from a sequence of the table's own.
    pub has_sequence: bool,
    /// The subject's columns, which are unknown for a bulk query.
    pub columns: Vec<Column>,
    /// The names of the columns that `SELECT *` leaves out.
    invisible_columns: Vec<String>,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn survey(source: &JdbcSource, subject: &Subject, db: &mut dyn Connection) -> Result<Self> {
        let mode = &source.mode;
        let dialect = source.database.dialect();
        let mut plan = Self::default();
        // A bulk query need not be fit for a subquery.
        if matches!(subject.kind, SubjectKind::Query(_)) && mode.ids.is_none() && mode.times.is_none() {
            return Ok(plan);
        }
        if let SubjectKind::Table(table) = &subject.kind {
            plan.invisible_columns = dialect.invisible_columns(db, table)?;
        }
        let mut columns = Vec::new();
        db.read(&dialect.select_no_rows(plan.projection(subject)), &mut columns)?;
        if let (SubjectKind::Table(table), Some(jar)) = (&subject.kind, db.as_jar()) {
            jar.mark_generated(table, &mut columns)?;
        }
        let id = mode.ids.as_ref().map(|ids| id_column(ids, subject, &columns)).transpose()?;
        let times = mode.times.as_ref().map(|times| named(times, subject, &columns)).transpose()?;
        // SQLite's row ids are not declared NOT NULL, but never are null.
        if let Some(id) = id
            && id.nullable
            && !id.generated
        {
            plan.warnings.extend(check_for_nulls(source, subject, &[id], db)?);
        }
        if let Some(times) = &times
            && times.iter().all(|column| column.nullable)
        {
            plan.warnings.extend(check_for_nulls(source, subject, times, db)?);
        }
        plan.has_sequence =
            matches!(subject.kind, SubjectKind::Table(_)) && id.is_some_and(|id| id.generated);
        plan.is_replica = (id.is_some() || times.is_some()) && dialect.is_replica(db)?;
        plan.id = id.map(|id| id.name.clone());
        if let Some(times) = &times {
            let timeline = timeline(times, dialect)?;
            let mut time = dialect.comparable_time(first_not_null(times, dialect));
            if times.iter().any(|column| dialect.time_scale(column).is_some_and(|(digits, _)| digits > 6)) {
                let rounded = dialect.rounded_time(&time, timeline.zoned);
                plan.unrounded_time = Some(std::mem::replace(&mut time, rounded));
            }
            plan.time = Some((time, timeline));
            plan.warnings.extend(check_zone(source, timeline, db)?);
            plan.set_up_fence(source, subject, Basis::Times, times, db)?;
        } else if let Some(id) = id {
            if let SubjectKind::Table(table) = &subject.kind
                && let Some(grant) = dialect.sequence_grant(db, table, &id.name)?
            {
                let name = &id.name;
                plan.warnings.push(format!(
                    "not every restart of the sequence of `{name}` is noticed; it takes `{grant}`"
                ));
            }
            plan.set_up_fence(source, subject, Basis::Ids, &[id], db)?;
        }
        Ok(Self { columns, ..plan })
    }

    /// Finds out how to wait for late commits of rows that are ordered by `columns`, and warns of what could be missed.
    fn set_up_fence(
        &mut self,
        source: &JdbcSource,
        subject: &Subject,
        basis: Basis,
        columns: &[&Column],
        db: &mut dyn Connection,
    ) -> Result<()> {
        let mode = &source.mode;
        if !mode.fences {
            return Ok(());
        }
        let watch = if self.is_replica {
            Watch::blind(ON_A_REPLICA)
        } else {
            let table = if let SubjectKind::Table(table) = &subject.kind { Some(table) } else { None };
            source.database.dialect().watch(db, Fenced { from: &subject.from, table, basis })?
        };
        self.watch = watch.query;
        self.is_blind = watch.is_blind;
        self.margin = watch.margin;
        let seconds = match basis {
            Basis::Ids => mode.gap_timeout.as_secs().cast_signed(),
            Basis::Times => self.delay(mode).max(0) / SECOND,
        };
        for doubt in &watch.doubts {
            self.warnings.push(format!("a commit that is over {seconds} s late can be missed: {doubt}"));
        }
        if !columns.iter().any(|column| column.generated) {
            self.warnings.push(format!(
                "a late commit can be missed: the database is not known to fill `{}` in, so each writer must take \
                 it from the database's {} in the row's own transaction",
                columns[0].name,
                if basis == Basis::Ids { "sequence" } else { "clock" },
            ));
        }
        Ok(())
    }

    /// How old a row's time has to be before the row is read, in microseconds.
    pub fn delay(&self, mode: &Mode) -> i64 {
        match mode.delay_micros {
            0 if self.is_blind => BLIND_DELAY,
            0 => self.margin,
            configured => configured,
        }
    }

    /// The query for the rows in `gaps` and after `position`: up to the id `bound`, or else before the time `bound`.
    pub fn rows_query(
        &self,
        source: &JdbcSource,
        subject: &Subject,
        position: Position,
        gaps: &Gaps,
        bound: i64,
    ) -> Result<String> {
        let dialect = source.database.dialect();
        let projection = self.projection(subject);
        let query = match (&self.time, self.id.as_deref(), &subject.kind) {
            (None, None, SubjectKind::Query(query)) => query.clone(),
            (None, None, _) => dialect.select_all_rows(projection),
            (None, Some(column), _) => {
                let range =
                    IdRange { column, after: position.id, up_to: bound, gaps: gaps.ranges().collect() };
                dialect.select_rows_by_id(projection, &range)
            }
            (Some((expression, timeline)), id_column, _) => {
                let start = match (position.time, id_column, position.id) {
                    (None, _, _) => TimeStart::First,
                    (Some(time), None, _) => TimeStart::After(time),
                    (Some(time), Some(_), None) => TimeStart::At(time),
                    (Some(time), Some(id_column), Some(id)) => TimeStart::AfterRow { time, id_column, id },
                };
                let range = TimeRange {
                    expression,
                    unrounded: self.unrounded_time.as_deref(),
                    is_zoned: timeline.zoned,
                    start,
                    before: bound,
                    id_column,
                };
                dialect.select_rows_by_time(projection, &range)?
            }
        };
        Ok(format!("{query}\n{}", escapes::expand(&source.mode.suffix, dialect)))
    }

    pub fn projection<'a>(&'a self, subject: &'a Subject) -> Projection<'a> {
        Projection { from: &subject.from, alias: &subject.alias, invisible_columns: &self.invisible_columns }
    }
}

fn id_column<'a>(ids: &Columns, subject: &Subject, columns: &'a [Column]) -> Result<&'a Column> {
    let is_counted = |column: &&Column| column.generated && column.ty.is_number();
    match named(ids, subject, columns)?[..] {
        [column] => Some(column),
        [] => columns.iter().find(is_counted),
        _ => None,
    }
    .ok_or_else(|| {
        DatabaseError::Config(format!("set `{}` to one column; there is no auto-increment one", ids.key))
    })
}

/// A name may differ in case, and may have the table's alias before it, as in `a.id`.
fn named<'a>(names: &Columns, subject: &Subject, columns: &'a [Column]) -> Result<Vec<&'a Column>> {
    let find = |name: &String| {
        let bare = name.rsplit('.').next().unwrap_or(name);
        let alike = || columns.iter().find(|column| column.name.eq_ignore_ascii_case(bare));
        columns.iter().find(|column| column.name == *name).or_else(alike).ok_or_else(|| {
            let nearest = nearest(name, columns.iter().map(|column| &*column.name)).unwrap_or_default();
            DatabaseError::Config(format!(
                "{}: there is no column `{name}`; the nearest is `{nearest}`",
                names.key
            ))
        })
    };
    names.of(subject)?.iter().map(find).collect()
}

fn first_not_null(columns: &[&Column], dialect: &dyn Dialect) -> String {
    let names: Vec<_> = columns.iter().map(|column| &*column.name).collect();
    dialect.first_not_null(&names)
}

fn timeline(columns: &[&Column], dialect: &dyn Dialect) -> Result<Timeline> {
    let scale = |column: &&Column| {
        dialect
            .time_scale(column)
            .ok_or_else(|| DatabaseError::Config(format!("the column `{}` is no timestamp", column.name)))
    };
    let scales = columns.iter().map(scale).collect::<Result<Vec<_>>>()?;
    let zoned = scales[0].1;
    if scales.iter().any(|&(_, other)| other != zoned) {
        return Err(DatabaseError::Config(
            "only some of the timestamp columns have a zone; cast the others in a view".into(),
        ));
    }
    let digits = scales.iter().map(|&(digits, _)| digits).min().unwrap_or(0);
    let has_whole_minutes = columns.iter().any(|column| column.has_whole_minutes);
    let step = if has_whole_minutes { MINUTE } else { SECOND / 10_i64.pow(digits.min(6)) };
    Ok(Timeline { zoned, is_in_session_zone: columns.iter().all(|column| column.is_in_session_zone), step })
}

fn check_for_nulls(
    source: &JdbcSource,
    subject: &Subject,
    columns: &[&Column],
    db: &mut dyn Connection,
) -> Result<Option<String>> {
    let name = &columns[0].name;
    if source.mode.validates && matches!(subject.kind, SubjectKind::Table(_)) {
        let fix = "make it NOT NULL, or set `validate.non.null=false`, as a view needs";
        return Err(DatabaseError::Config(format!(
            "`{name}` may be null, and such rows would never be read; {fix}"
        )));
    }
    let dialect = source.database.dialect();
    let nulls = db.texts(&dialect.select_any_null(&subject.from, &first_not_null(columns, dialect)))?;
    Ok((!nulls.is_empty()).then(|| format!("`{name}` is null in some rows, which are never read")))
}

fn check_zone(source: &JdbcSource, timeline: Timeline, db: &mut dyn Connection) -> Result<Option<String>> {
    let minutes = source.database.dialect().clock(db)?.skew_minutes(&source.database.calendar);
    Ok((minutes != 0 && !timeline.zoned && !timeline.is_in_session_zone).then(|| {
        format!(
            "the server's zone is {minutes:+} minutes from `db.timezone`; unless both are those of the timestamp \
             column, times are wrong, and rows come late or a late commit can be missed"
        )
    }))
}
