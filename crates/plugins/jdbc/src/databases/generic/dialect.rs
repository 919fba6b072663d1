//! The dialect of a database that is known only by its driver's word.

use std::sync::OnceLock;

use jiff::Timestamp;

use super::vendor::Vendor;
use crate::Flavor;
use crate::calendar::sql_text;
use crate::cell::Cell;
use crate::column_kind::FieldType;
use crate::databases::dialect::{Clock, Dialect, Fenced, Watch, read_times};
use crate::databases::jar::{Facts, standard};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, TableName};
use crate::error::{DatabaseError, Result};

/// The standard's query for the present, for a database whose `SELECT` needs a `FROM`.
const STANDARD_CLOCK: &str = "VALUES (CURRENT_TIMESTAMP)";

pub struct GenericDialect {
    vendor: &'static Vendor,
    /// From the first connection, before which no statement is made.
    facts: OnceLock<Facts>,
    clock: OnceLock<&'static str>,
}

impl GenericDialect {
    pub fn new(vendor: &'static Vendor) -> Self {
        Self { vendor, facts: OnceLock::new(), clock: OnceLock::new() }
    }
}

impl SqlSyntax for GenericDialect {
    /// Where names take backticks, as in Hive, double quotes would make a column's name a string.
    fn quote(&self, name: &str) -> String {
        match self.facts.get().map(|facts| &*facts.quote) {
            Some("`") => format!("`{}`", name.replace('`', "``")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    fn qualify(&self, table: &TableName) -> String {
        table.parts().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    fn full_name(&self, table: &TableName) -> String {
        table.with_all_parts()
    }

    fn stored_name(&self, name: &str, unquoted: bool) -> String {
        match self.facts.get() {
            Some(facts) if unquoted && facts.folds_to_upper_case => name.to_uppercase(),
            Some(facts) if unquoted && facts.folds_to_lower_case => name.to_lowercase(),
            _ => name.to_owned(),
        }
    }

    fn literal(&self, cell: Cell<'_>) -> Result<String, String> {
        match cell {
            Cell::Boolean(_) if self.vendor.types.boolean == "BOOLEAN" => self.plain_literal(cell),
            _ => standard::literal(cell).map_or_else(|| self.plain_literal(cell), Ok),
        }
    }

    /// The driver turns JDBC's escape into its database's literal. There is no such escape for a time with a zone.
    fn time_literal(&self, micros: i64, zoned: bool) -> Result<String> {
        let text = sql_text(micros).map_err(DatabaseError::Config)?;
        Ok(if zoned {
            self.rounded_time(&format!("'{text}+00:00'"), true)
        } else {
            format!("{{ts '{text}'}}")
        })
    }

    /// Derby's timestamps have nine digits and take no precision, so they can only be cut as text.
    fn rounded_time(&self, expression: &str, zoned: bool) -> String {
        if self.facts.get().is_some_and(|facts| facts.description.starts_with("Apache Derby")) {
            return format!("TIMESTAMP(SUBSTR(CAST({expression} AS CHAR(29)), 1, 26))");
        }
        format!("CAST({expression} AS TIMESTAMP(6){})", if zoned { " WITH TIME ZONE" } else { "" })
    }

    fn ping(&self) -> &'static str {
        self.clock.get().unwrap_or(&self.vendor.clock)
    }

    fn create_table_words(&self) -> String {
        format!("CREATE {}", self.vendor.table)
    }

    fn add_column(&self, table: &TableName, column: &str) -> String {
        if self.vendor.adds_in_parentheses {
            format!("ALTER TABLE {} ADD ({column})", self.qualify(table))
        } else {
            format!("ALTER TABLE {} ADD {column}", self.qualify(table))
        }
    }

    fn nullable(&self) -> &'static str {
        self.vendor.nullable
    }
}

impl Dialect for GenericDialect {
    fn learn_from(&self, db: &mut dyn Connection) -> Result<()> {
        if let Some(jar) = db.as_jar() {
            self.facts.get_or_init(|| jar.facts.clone());
        }
        if self.clock.get().is_none() {
            let query = match db.texts(self.vendor.clock) {
                Ok(_) => self.vendor.clock,
                Err(DatabaseError::Config(_)) => STANDARD_CLOCK,
                Err(error) => return Err(error),
            };
            self.clock.get_or_init(|| query);
        }
        Ok(())
    }

    /// As in Java, a time without a zone is compared with the server's own clock, if that has none either.
    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        let query = self.ping();
        match read_times(db, query)?[..] {
            [Cell::Instant(instant)] => Ok(Clock { instant, wall: None, session_zone: None }),
            [Cell::Wall(wall)] => Ok(Clock::by_wall_time(Timestamp::now().as_microsecond(), wall)),
            _ => Err(DatabaseError::Config(format!("`{query}` does not give the time"))),
        }
    }

    fn watch(&self, _: &mut dyn Connection, _: Fenced<'_>) -> Result<Watch> {
        Ok(Watch::blind("Culvert cannot list this database's open transactions"))
    }

    fn column_type(&self, field: &FieldType, is_key: bool, _: Flavor) -> String {
        let types = &self.vendor.types;
        let digits = types.decimal_digits;
        let name = match *field {
            FieldType::Boolean => types.boolean,
            FieldType::Int8 | FieldType::Int16 => types.integers[0],
            FieldType::Int32 => types.integers[1],
            FieldType::Int64 => types.integers[2],
            FieldType::Float32 => types.floats[0],
            FieldType::Float64 => types.floats[1],
            // At such a scale, no digit would fit before the point.
            FieldType::Decimal { scale } if scale >= digits => &format!("DECIMAL({digits},{})", digits / 2),
            FieldType::Decimal { scale } => &format!("DECIMAL({digits},{})", scale.max(0)),
            FieldType::String if is_key => types.key_text,
            FieldType::String | FieldType::Array(_) | FieldType::Nested => types.text,
            FieldType::Bytes if is_key => types.key_bytes,
            FieldType::Bytes => types.bytes,
            FieldType::Date => "DATE",
            FieldType::Time => types.time,
            FieldType::Timestamp { .. } => types.timestamp,
        };
        name.to_owned()
    }
}
