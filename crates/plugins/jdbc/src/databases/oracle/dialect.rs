//! Oracle's dialect.

use super::types;
use crate::Flavor;
use crate::calendar::{DAY, SECOND, sql_text};
use crate::cell::Cell;
use crate::column_kind::FieldType;
use crate::databases::dialect::{Basis, Clock, Dialect, Fenced, Watch, read_times};
use crate::databases::jar::standard;
use crate::databases::standard_sql::{OFFSETS_KEY, SqlSyntax};
use crate::databases::{Connection, TableName};
use crate::error::{DatabaseError, Result};

/// The present, and what the server's own clock shows, as `SYSDATE` does.
const CLOCK: &str = "SELECT CURRENT_TIMESTAMP, CAST(SYSTIMESTAMP AS TIMESTAMP) FROM dual";
const IS_STANDBY: &str = "SELECT 1 FROM dual WHERE SYS_CONTEXT('USERENV', 'DATABASE_ROLE') <> 'PRIMARY'";

const WRITERS: &str = "
    SELECT inst_id || ':' || xidusn || '.' || xidslot || '.' || xidsqn,
        'the transaction ' || xidusn || '.' || xidslot || '.' || xidsqn || ', open since ' || start_time
    FROM gv$transaction";
const LOCK_HOLDERS: &str = "
    SELECT inst_id || ':' || session_id || ':' || xidusn || '.' || xidslot || '.' || xidsqn,
        'session ' || session_id || ' (' || oracle_username || ')'
    FROM gv$locked_object";

pub struct OracleDialect;

impl OracleDialect {
    /// A view or a synonym is never locked itself, so for those it lists the writers of any table.
    fn writers_of(&self, table: &TableName) -> String {
        let owner = table.schema.as_ref().map_or("USER".to_owned(), |schema| self.text_literal(schema));
        let object = format!(
            "SELECT object_id FROM all_objects WHERE owner = {owner} AND object_name = {} AND object_type = 'TABLE'",
            self.text_literal(&table.name)
        );
        format!("{LOCK_HOLDERS} WHERE object_id IN ({object}) OR NOT EXISTS ({object})")
    }
}

impl SqlSyntax for OracleDialect {
    fn stored_name(&self, name: &str, unquoted: bool) -> String {
        if unquoted { name.to_uppercase() } else { name.to_owned() }
    }

    fn bytes_literal(&self, bytes: &[u8]) -> String {
        format!("HEXTORAW('{}')", hex::encode(bytes))
    }

    /// A time in plain quotes would be read by the session's `NLS_DATE_FORMAT`.
    fn literal(&self, cell: Cell<'_>) -> Result<String, String> {
        match cell {
            Cell::Date(day) => Ok(format!("TIMESTAMP '{}'", sql_text(i64::from(day).saturating_mul(DAY))?)),
            Cell::Time(micros) | Cell::Wall(micros) => Ok(format!("TIMESTAMP '{}'", sql_text(micros)?)),
            _ => standard::literal(cell).map_or_else(|| self.plain_literal(cell), Ok),
        }
    }

    /// Compared with a timestamp, a `DATE` column would be converted, which can keep its index from being used.
    fn time_literal(&self, micros: i64, zoned: bool) -> Result<String> {
        let text = sql_text(micros).map_err(DatabaseError::Config)?;
        Ok(match (zoned, micros % SECOND) {
            (true, _) => format!("TIMESTAMP '{text} +00:00'"),
            (false, 0) => format!("TO_DATE('{text}', 'YYYY-MM-DD HH24:MI:SS')"),
            (false, _) => format!("TIMESTAMP '{text}'"),
        })
    }

    fn ping(&self) -> &'static str {
        "SELECT 1 FROM dual"
    }

    fn explain(&self, statement: &str) -> Option<String> {
        Some(format!("EXPLAIN PLAN FOR {statement}"))
    }

    fn check_immediately(&self) -> Option<&'static str> {
        Some("SET CONSTRAINTS ALL IMMEDIATE")
    }

    fn add_column(&self, table: &TableName, column: &str) -> String {
        format!("ALTER TABLE {} ADD ({column})", self.qualify(table))
    }

    /// An unknown `topic_id` is empty, which Oracle stores as null.
    fn create_offsets_table(&self, table: &TableName) -> String {
        format!(
            "CREATE TABLE {} (connector VARCHAR2(255 CHAR) NOT NULL, topic VARCHAR2(255) NOT NULL, \
             kafka_partition NUMBER(10,0) NOT NULL, next_offset NUMBER(19,0) NOT NULL, topic_id VARCHAR2(22), \
             epoch NUMBER(19,0) DEFAULT 0 NOT NULL, PRIMARY KEY ({OFFSETS_KEY}))",
            self.qualify(table)
        )
    }
}

impl Dialect for OracleDialect {
    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        match read_times(db, CLOCK)?[..] {
            [Cell::Instant(instant), Cell::Wall(wall)] => {
                Ok(Clock { instant, wall: Some(wall), session_zone: None })
            }
            _ => Err(DatabaseError::Config(format!("`{CLOCK}` does not give the time"))),
        }
    }

    fn watch(&self, db: &mut dyn Connection, fenced: Fenced<'_>) -> Result<Watch> {
        let (query, view) = match (fenced.basis, fenced.table) {
            (Basis::Ids, Some(table)) => (self.writers_of(table), "GV_$LOCKED_OBJECT"),
            _ => (WRITERS.to_owned(), "GV_$TRANSACTION"),
        };
        Watch::of_writers(db, query, IS_STANDBY, &format!("SELECT on SYS.{view}"), fenced.basis)
    }

    fn grant_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<String>> {
        let user = self.quote(&db.texts("SELECT USER FROM dual")?.concat().concat());
        Ok(Some(match self.describe(db, table)? {
            Some(_) => format!("GRANT SELECT, INSERT, UPDATE ON {} TO {user}", self.qualify(table)),
            None => format!("GRANT CREATE TABLE TO {user}"),
        }))
    }

    fn column_type(&self, field: &FieldType, is_key: bool, flavor: Flavor) -> String {
        types::for_field(field, is_key, flavor)
    }
}
