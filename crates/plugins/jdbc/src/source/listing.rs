//! A subject's columns, for `check` to show.

use super::JdbcSource;
use super::mapping::Form;
use super::selection::{Subject, SubjectKind};
use crate::cell::{Column, ColumnType};
use crate::databases::Connection;
use crate::error::Result;

/// A double holds any number of this many digits.
const DOUBLE_DIGITS: u32 = 15;

/// A line for the subject, and one for each column with its type in the database and in Connect.
pub fn list(
    source: &JdbcSource,
    subject: &Subject,
    columns: &[Column],
    db: &mut dyn Connection,
) -> Result<Vec<String>> {
    let table = match &subject.kind {
        SubjectKind::Table(name) => source.database.dialect().describe(db, name)?,
        SubjectKind::InlineView | SubjectKind::Query(_) => None,
    };
    let skew_minutes = source.database.dialect().clock(db)?.skew_minutes(&source.database.calendar);
    let mut lines = vec![format!("  {subject}")];
    for column in columns {
        let stored = table.iter().flat_map(|table| &table.columns).find(|stored| stored.name == column.name);
        let declared = stored.map(|stored| format!(" {}", stored.declared)).unwrap_or_default();
        let (form, dimensions) = source.mapping.form(&column.ty);
        let mut note = loss(&column.ty, form).map(|loss| format!("; {loss}")).unwrap_or_default();
        if column.is_in_session_zone && skew_minutes != 0 {
            note +=
                &format!("; it keeps its instant, which Java's source shifts by {skew_minutes:+} minutes");
        }
        lines.push(format!("    {}{declared}: {}{form}{note}", column.name, "array of ".repeat(dimensions)));
    }
    Ok(lines)
}

/// The precision that Connect's type cuts, and what keeps it.
fn loss(ty: &ColumnType, form: Form) -> Option<&'static str> {
    match (ty, form) {
        (ColumnType::Array { element, .. }, _) => loss(element, form),
        (ColumnType::Timestamp { digits: 7.., .. }, Form::Timestamp | Form::Precise { digits: 6, .. }) => {
            Some("it loses its last digits, and `timestamp.granularity=nanos_long` keeps nine")
        }
        (ColumnType::Timestamp { digits: 4.., .. }, Form::Timestamp) => {
            Some("it is cut to milliseconds, and `timestamp.granularity=micros_long` keeps the rest")
        }
        (ColumnType::Time { digits: 4.. }, _) => {
            Some("it is cut to milliseconds, and a cast to text in `query` keeps the rest")
        }
        (ColumnType::Decimal { precision, .. }, Form::Float64) if *precision > DOUBLE_DIGITS => {
            Some("it is cut to 15 digits or so, and `numeric.mapping=none` keeps the rest")
        }
        _ => None,
    }
}
