//! The SQL that MySQL's drivers send by themselves.

use crate::databases::{Connection, Purpose};
use crate::error::Result;
use crate::session_zone::SessionZone;
use crate::write_target::{Action, TargetTable, join, names};

/// A result may have 4,096 columns.
const OFFSETS_PER_QUERY: usize = 1000;

/// This number shows in the error with which [`key_guard`] refuses a row.
pub const LARGEST_NUMBER: &str = "18446744073709551615";

/// What a new connection runs.
pub fn session(purpose: Purpose) -> [&'static str; 3] {
    match purpose {
        // A result waits for the broker, and the server gives up on a slow reader. MySQL caches a table's next id.
        Purpose::Read => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, net_write_timeout = 3600 /*!80003 , information_schema_stats_expiry = 0 */",
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        ],
        // No value may be cut short or replaced, and a frozen worker's locks must not keep its successor waiting.
        Purpose::Write | Purpose::Probe => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, wait_timeout = 30",
            "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES', 'NO_AUTO_VALUE_ON_ZERO')",
        ],
    }
}

/// The zone of a session whose variables have been set.
pub fn session_zone(db: &mut dyn Connection) -> Result<SessionZone> {
    let name =
        db.texts("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)")?.concat().concat();
    if matches!(&*name, "UTC" | "+00:00") {
        return Ok(SessionZone::default());
    }
    SessionZone::survey(|seconds| {
        let offset = |second| format!("TIMESTAMPDIFF(SECOND,'1970-1-1',FROM_UNIXTIME({second}))-{second}");
        let mut offsets = Vec::new();
        for chunk in seconds.chunks(OFFSETS_PER_QUERY) {
            let row =
                db.texts(&format!("SELECT {}", chunk.iter().map(offset).collect::<Vec<_>>().join(",")))?;
            offsets.extend(row.concat().iter().map_while(|offset| offset.parse::<i64>().ok()));
        }
        Ok(offsets)
    })
}

/// The statement that writes `rows` rows. An update takes one, with its key last.
pub fn statement(target: &TargetTable, rows: usize) -> String {
    let tuples = vec![format!("({})", join(&target.columns, ",", |_| "?".to_owned())); rows].join(",");
    let table = &target.table;
    let insert = || format!("INSERT INTO {} VALUES {tuples}", target.with_columns());
    let equal = |columns, separator| join(columns, separator, |name| format!("{name} = ?"));
    match target.action {
        Action::Insert => insert(),
        Action::Upsert => format!("{} {}", insert(), on_duplicate_key(target)),
        Action::Update => {
            format!(
                "UPDATE {table} SET {} WHERE {}",
                equal(target.values(), ", "),
                equal(target.keys(), " AND ")
            )
        }
        Action::Delete => format!("DELETE FROM {table} WHERE ({}) IN ({tuples})", names(target.keys())),
    }
}

/// What makes an upsert of an insert.
pub fn on_duplicate_key(target: &TargetTable) -> String {
    let updated = target.updated();
    let changed = if updated.is_empty() { target.keys() } else { &updated };
    let changes = join(changed, ", ", |column| format!("{column} = VALUES({column})"));
    let guard = if target.guards_key { format!("{}, ", key_guard(target)) } else { String::new() };
    format!("ON DUPLICATE KEY UPDATE {guard}{changes}")
}

/// An assignment that changes nothing, but overflows if the row that was matched has another key than the record.
/// An upsert matches by any unique key, and no function raises an error.
fn key_guard(target: &TargetTable) -> String {
    let is_same = join(target.keys(), " AND ", |column| format!("{column} <=> VALUES({column})"));
    format!("{0} = IF({LARGEST_NUMBER} + (NOT ({is_same})), {0}, {0})", target.keys()[0].name)
}
