//! The statements that the source and the sink run, in the SQL that most databases share.
//!
//! A database overrides the methods whose text it does not take, such as those for literals.

use culvert_plugin::StoredOffset;

use super::table_name::TableName;
use crate::Flavor;
use crate::calendar::{SECOND, YEAR_ONE, sql_text};
use crate::cell::Cell;
use crate::error::{DatabaseError, Result};
use crate::notation;

/// The columns that the first version of the table of offsets lacks. Its rows get the defaults.
pub const ADDED_OFFSETS_COLUMNS: [&str; 2] =
    ["topic_id VARCHAR(22) DEFAULT '' NOT NULL", "epoch BIGINT DEFAULT 0 NOT NULL"];
/// With the epoch in the key, two clusters can run connectors of one name against one database.
pub const OFFSETS_KEY: &str = "connector, topic, kafka_partition, epoch";

/// What a user's query is called as a subquery.
pub const QUERY_ALIAS: &str = "culvert_query";
/// What a row's time is called in a result.
pub const TIME_ALIAS: &str = "culvert_time";

/// What a source's query selects: every column of a table, a view or a subquery.
#[derive(Clone, Copy)]
pub struct Projection<'a> {
    /// What follows `FROM`.
    pub from: &'a str,
    /// What the rest of the query calls that.
    pub alias: &'a str,
    /// The names of the columns that `*` leaves out.
    pub invisible_columns: &'a [String],
}

/// The rows that a poll by id asks for.
pub struct IdRange<'a> {
    pub column: &'a str,
    pub after: Option<i64>,
    pub up_to: i64,
    /// The first and the last id of each earlier range that is asked for again.
    pub gaps: Vec<(i64, i64)>,
}

/// The rows that a poll by time asks for. Times are in microseconds since the epoch.
pub struct TimeRange<'a> {
    /// A row's time, from [`SqlSyntax::comparable_time`].
    pub expression: &'a str,
    /// What `expression` rounds, if it is from [`SqlSyntax::rounded_time`].
    pub unrounded: Option<&'a str>,
    pub is_zoned: bool,
    pub start: TimeStart<'a>,
    pub before: i64,
    /// The column that orders the rows of one time.
    pub id_column: Option<&'a str>,
}

/// The first row of a [`TimeRange`].
#[derive(Clone, Copy)]
pub enum TimeStart<'a> {
    First,
    At(i64),
    After(i64),
    AfterRow { time: i64, id_column: &'a str, id: i64 },
}

/// What follows the type in a column's definition.
pub enum ColumnConstraint<'a> {
    Null,
    NotNull,
    Default(Cell<'a>),
    NotNullWithDefault(Cell<'a>),
}

/// The layout of a sink's table of offsets. Releases share that table, so its columns are a stored format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OffsetsVersion {
    /// One row for each partition, without a topic's id or an epoch.
    First,
    Second,
}

/// A row of the table of offsets. Without an epoch, it has only the first version's columns.
pub struct OffsetRow<'a> {
    pub connector: &'a str,
    pub topic: &'a str,
    pub partition: i32,
    pub offset: StoredOffset,
}

/// How a database spells names, values and statements. No method talks to the database, and the names that they take
/// are not quoted yet.
pub trait SqlSyntax {
    // Names and values.

    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// Quoted, with the parts that a query needs.
    fn qualify(&self, table: &TableName) -> String {
        let parts = [table.schema.as_ref().or(table.catalog.as_ref()), Some(&table.name)];
        parts.into_iter().flatten().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    /// Unquoted, as Java's source has it in its offsets and matches it with patterns.
    fn full_name(&self, table: &TableName) -> String {
        table.to_string()
    }

    /// The tables that a sink's `written` name may mean, the likelier first.
    fn tables_meant(&self, written: TableName, _flavor: Flavor) -> Vec<TableName> {
        vec![written]
    }

    /// What the database would make of a name, also of one that is `unquoted`.
    fn stored_name(&self, name: &str, _unquoted: bool) -> String {
        name.to_owned()
    }

    fn text_literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    fn bytes_literal(&self, bytes: &[u8]) -> String {
        format!("X'{}'", hex::encode(bytes))
    }

    /// The text of a default.
    fn notation(&self, cell: Cell<'_>) -> Result<String, String> {
        notation::plain(cell)
    }

    /// A column's default as a literal.
    fn literal(&self, cell: Cell<'_>) -> Result<String, String> {
        self.plain_literal(cell)
    }

    /// All but integers, booleans and bytes are in quotes, for the database to read by the column's type.
    fn plain_literal(&self, cell: Cell<'_>) -> Result<String, String> {
        Ok(match cell {
            Cell::Null => "NULL".to_owned(),
            Cell::Boolean(boolean) => boolean.to_string(),
            Cell::Integer(number) => number.to_string(),
            Cell::Bytes(bytes) => self.bytes_literal(bytes),
            other => self.text_literal(&self.notation(other)?),
        })
    }

    /// A time in the form in which it is compared and sorted.
    fn comparable_time(&self, expression: String) -> String {
        expression
    }

    /// A time with more digits than an offset keeps, in whole microseconds.
    fn rounded_time(&self, expression: &str, zoned: bool) -> String {
        format!("CAST({expression} AS TIMESTAMP(6){})", if zoned { " WITH TIME ZONE" } else { "" })
    }

    /// Whether a column can hold `-infinity` or a zero date, which no offset can.
    fn has_times_before_year_one(&self) -> bool {
        false
    }

    /// A comparable time as a column of a result, where it must read as it is compared.
    fn selected_time(&self, expression: &str) -> String {
        expression.to_owned()
    }

    /// What a comparable time is compared with.
    fn time_literal(&self, micros: i64, zoned: bool) -> Result<String> {
        Ok(format!(
            "'{}{}'",
            sql_text(micros).map_err(DatabaseError::Config)?,
            if zoned { "+00" } else { "" }
        ))
    }

    /// The value of the first of `columns` that is not null.
    fn first_not_null(&self, columns: &[&str]) -> String {
        let quoted: Vec<_> = columns.iter().map(|column| self.quote(column)).collect();
        match &quoted[..] {
            [only] => only.clone(),
            several => format!("COALESCE({})", several.join(", ")),
        }
    }

    // JDBC's escapes in a user's query.

    /// Whether the database always goes through a JDBC driver, which reads them itself.
    fn leaves_escapes_to_driver(&self) -> bool {
        true
    }

    /// What stands for `??` in a user's query.
    fn question_mark(&self) -> &'static str {
        "??"
    }

    /// Whether a backslash in a string escapes what follows it.
    fn has_backslash_escapes(&self) -> bool {
        false
    }

    /// The SQL for one of JDBC's functions, unless the database reads that escape by itself.
    fn function(&self, _name: &str, _arguments: &[&str]) -> Option<String> {
        None
    }

    /// The SQL for any other escape, which is a `keyword` and a `body` in braces. `None` leaves it as it is.
    fn escape(&self, keyword: &str, body: &str) -> Option<String> {
        match &*keyword.to_lowercase() {
            "escape" | "limit" => Some(format!(" {keyword}{body} ")),
            "d" => Some(format!(" DATE {body} ")),
            "t" => Some(format!(" TIME {body} ")),
            "ts" => Some(format!(" TIMESTAMP {body} ")),
            "oj" => Some(format!(" {body} ")),
            _ => None,
        }
    }

    // The source's queries.

    /// What follows `FROM` to read a user's query. The line break ends any comment.
    fn query_as_table(&self, query: &str) -> String {
        format!("({query}\n) {QUERY_ALIAS}")
    }

    /// What follows `FROM` to read an inline view, whose `definition` is in parentheses.
    fn view_as_table(&self, definition: &str, name: &str) -> String {
        format!("{definition} {}", self.quote(name))
    }

    /// What follows `SELECT`. Standard SQL takes no other column beside a bare `*`.
    fn select_list(&self, projection: Projection<'_>) -> String {
        let mut list = format!("{}.*", projection.alias);
        for column in projection.invisible_columns {
            list += &format!(", {}", self.quote(column));
        }
        list
    }

    /// A query whose result has the columns, and no row.
    fn select_no_rows(&self, projection: Projection<'_>) -> String {
        format!("{} WHERE 1 = 0", self.select_all_rows(projection))
    }

    fn select_all_rows(&self, projection: Projection<'_>) -> String {
        let list = if projection.invisible_columns.is_empty() {
            "*".to_owned()
        } else {
            self.select_list(projection)
        };
        format!("SELECT {list} FROM {}", projection.from)
    }

    /// The rows come in the order of their ids.
    fn select_rows_by_id(&self, projection: Projection<'_>, range: &IdRange<'_>) -> String {
        let id = self.quote(range.column);
        let mut condition = match range.after {
            Some(after) => format!("{id} > {after} AND {id} <= {}", range.up_to),
            None => format!("{id} <= {}", range.up_to),
        };
        for (first, last) in &range.gaps {
            condition += &format!(" OR {id} BETWEEN {first} AND {last}");
        }
        format!("{} WHERE {condition} ORDER BY {id}", self.select_all_rows(projection))
    }

    /// The rows come in the order of their times and then of their ids, each with its time as a last column.
    fn select_rows_by_time(&self, projection: Projection<'_>, range: &TimeRange<'_>) -> Result<String> {
        let time = range.expression;
        let literal = |micros| self.time_literal(micros, range.is_zoned);
        let mut newer = match range.start {
            TimeStart::First if self.has_times_before_year_one() => {
                format!("{time} >= {}", literal(YEAR_ONE)?)
            }
            TimeStart::First => format!("{time} IS NOT NULL"),
            TimeStart::At(first) => format!("{time} >= {}", literal(first)?),
            TimeStart::After(last) => format!("{time} > {}", literal(last)?),
            TimeStart::AfterRow { time: last, id_column, id } => {
                let last = literal(last)?;
                format!("{time} >= {last} AND ({time} > {last} OR {} > {id})", self.quote(id_column))
            }
        };
        // No index has the rounded time, so the column itself narrows the search.
        if let Some(column) = range.unrounded
            && let TimeStart::At(first) | TimeStart::After(first) | TimeStart::AfterRow { time: first, .. } =
                range.start
        {
            newer =
                format!("{column} >= {} AND {newer}", literal(first.saturating_sub(SECOND).max(YEAR_ONE))?);
        }
        let end = literal(range.before)?;
        let order = match range.id_column {
            Some(id_column) => format!("{time}, {}", self.quote(id_column)),
            None => time.to_owned(),
        };
        Ok(format!(
            "SELECT {}, {} AS {TIME_ALIAS} FROM {} WHERE {newer} AND {time} < {end} ORDER BY {order}",
            self.select_list(projection),
            self.selected_time(time),
            projection.from,
        ))
    }

    fn select_highest_id(&self, from: &str, column: &str, after: Option<i64>) -> String {
        let id = self.quote(column);
        match after {
            Some(after) => format!("SELECT MAX({id}) FROM {from} WHERE {id} > {after}"),
            None => format!("SELECT MAX({id}) FROM {from}"),
        }
    }

    fn select_lowest_id(&self, from: &str, column: &str) -> String {
        format!("SELECT MIN({}) FROM {from}", self.quote(column))
    }

    /// `time` is from [`Self::comparable_time`].
    fn select_latest_time(&self, from: &str, time: &str) -> String {
        format!("SELECT {} AS {TIME_ALIAS} FROM {from}", self.selected_time(&format!("MAX({time})")))
    }

    /// A query that has a row if `expression` is null for any.
    fn select_any_null(&self, from: &str, expression: &str) -> String {
        format!("SELECT COUNT(*) FROM {from} WHERE {expression} IS NULL HAVING COUNT(*) > 0")
    }

    // The sink's transactions.

    /// A query that does nothing.
    fn ping(&self) -> &'static str {
        "SELECT 1"
    }

    /// A query that fails where `statement` would for its names or privileges, and does not run it.
    fn explain(&self, _statement: &str) -> Option<String> {
        None
    }

    /// A statement after which no constraint waits for the commit.
    fn check_immediately(&self) -> Option<&'static str> {
        None
    }

    // The sink's tables.

    /// `columns` are from [`Self::column_definition`], and `key` names those of the primary key, if there is one.
    fn create_table(&self, table: &TableName, columns: &[String], key: &[&str]) -> String {
        let mut parts = columns.to_vec();
        if !key.is_empty() {
            let quoted: Vec<_> = key.iter().map(|column| self.quote(column)).collect();
            parts.push(format!("PRIMARY KEY ({})", quoted.join(", ")));
        }
        format!("{} {} ({})", self.create_table_words(), self.qualify(table), parts.join(", "))
    }

    fn create_table_words(&self) -> String {
        "CREATE TABLE".to_owned()
    }

    /// `column` is from [`Self::column_definition`].
    fn add_column(&self, table: &TableName, column: &str) -> String {
        format!("ALTER TABLE {} ADD {column}", self.qualify(table))
    }

    /// The error says why the default has no literal.
    fn column_definition(
        &self,
        name: &str,
        column_type: &str,
        constraint: ColumnConstraint<'_>,
    ) -> Result<String, String> {
        let default = |cell| {
            self.literal(cell).map(|literal| format!("DEFAULT {}", self.default_value(literal, column_type)))
        };
        let constraint = match constraint {
            ColumnConstraint::Null => self.nullable().to_owned(),
            ColumnConstraint::NotNull => "NOT NULL".to_owned(),
            ColumnConstraint::Default(cell) => default(cell)?,
            ColumnConstraint::NotNullWithDefault(cell) => default(cell)? + " NOT NULL",
        };
        Ok(format!("{} {column_type} {constraint}", self.quote(name)))
    }

    /// What says that a column takes nulls.
    fn nullable(&self) -> &'static str {
        "NULL"
    }

    /// What follows `DEFAULT` for a column of that type.
    fn default_value(&self, literal: String, _column_type: &str) -> String {
        literal
    }

    // The sink's table of offsets.

    /// A type for a topic's name in a key, which tells capitals from small letters.
    fn name_type(&self) -> &'static str {
        "VARCHAR(255)"
    }

    fn create_offsets_table(&self, table: &TableName) -> String {
        let table = self.qualify(table);
        let text = self.name_type();
        let added = ADDED_OFFSETS_COLUMNS.join(", ");
        format!(
            "CREATE TABLE {table} (connector {text} NOT NULL, topic {text} NOT NULL, kafka_partition INT NOT NULL, \
             next_offset BIGINT NOT NULL, {added}, PRIMARY KEY ({OFFSETS_KEY}))"
        )
    }

    /// Queries that fail unless the user may read, insert and update offsets. They change nothing.
    fn check_offsets_access(&self, table: &TableName) -> Vec<String> {
        let table = self.qualify(table);
        let columns = "connector, topic, kafka_partition, next_offset";
        let statements = [
            format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE 1 = 0"),
            format!("UPDATE {table} SET next_offset = 0 WHERE 1 = 0"),
        ];
        statements.into_iter().map(|statement| self.explain(&statement).unwrap_or(statement)).collect()
    }

    /// Each row has a topic, a partition, an offset, a topic's id and an epoch. The last two may be empty.
    fn select_offsets(&self, table: &TableName, version: OffsetsVersion, connector: &str) -> String {
        let added = match version {
            OffsetsVersion::First => "'', ''",
            OffsetsVersion::Second => "topic_id, epoch",
        };
        format!(
            "SELECT topic, kafka_partition, next_offset, {added} FROM {} WHERE connector = {}",
            self.qualify(table),
            self.text_literal(connector),
        )
    }

    fn insert_offset(&self, table: &TableName, row: &OffsetRow<'_>) -> String {
        let columns = row.key(self).into_iter().chain(row.values());
        let (names, values): (Vec<_>, Vec<_>) = columns.unzip();
        format!("INSERT INTO {} ({}) VALUES ({})", self.qualify(table), names.join(", "), values.join(", "))
    }

    /// The statement matches the row only while that holds `old_offset`.
    fn update_offset(&self, table: &TableName, row: &OffsetRow<'_>, old_offset: i64) -> String {
        format!(
            "UPDATE {} SET {} WHERE {} AND next_offset = {old_offset}",
            self.qualify(table),
            equations(&row.values(), ", "),
            equations(&row.key(self), " AND "),
        )
    }
}

impl OffsetRow<'_> {
    /// The name and the literal of each column of the key.
    fn key(&self, syntax: &(impl SqlSyntax + ?Sized)) -> Vec<(&'static str, String)> {
        let mut columns = vec![
            ("connector", syntax.text_literal(self.connector)),
            ("topic", syntax.text_literal(self.topic)),
            ("kafka_partition", self.partition.to_string()),
        ];
        if let Some(epoch) = self.offset.epoch {
            columns.push(("epoch", epoch.to_string()));
        }
        columns
    }

    /// The name and the literal of each column outside the key.
    fn values(&self) -> Vec<(&'static str, String)> {
        let mut columns = vec![("next_offset", self.offset.offset.to_string())];
        if self.offset.epoch.is_some() {
            let topic_id = self.offset.topic_id.map(|id| id.to_string()).unwrap_or_default();
            columns.push(("topic_id", format!("'{topic_id}'")));
        }
        columns
    }
}

fn equations(columns: &[(&str, String)], separator: &str) -> String {
    columns.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(separator)
}
