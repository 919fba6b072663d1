//! PostgreSQL's types: what the catalog says of them, and what they take.

use std::fmt::Write;

use crate::cell::Cell;
use crate::column_kind::{ColumnKind, FieldType};
use crate::notation::plain;

pub const MAX_NAME_BYTES: usize = 63;

/// The type under any domains, and for an array that of its elements.
#[derive(Clone, Default)]
pub struct BaseType {
    /// Qualified and quoted, without a length.
    pub name: String,
    /// The declared length, precision or scale, as the type packs it. It is negative if there is none.
    pub modifier: i32,
    pub is_array: bool,
    /// What separates the elements in an array's text.
    pub delimiter: char,
    is_enum: bool,
}

impl BaseType {
    /// From what follows the key in a row of [`resolve`].
    pub fn read(row: &[String]) -> Self {
        Self {
            name: row[0].clone(),
            modifier: row[1].parse().unwrap_or(-1),
            is_array: row[2] == "t",
            delimiter: row[3].chars().next().unwrap_or(','),
            is_enum: row[4] == "t",
        }
    }

    /// For the bare name of a type that may be one of PostgreSQL's own, and is no array.
    pub fn of_builtin(name: &str) -> Self {
        Self { name: format!("pg_catalog.{name}"), modifier: -1, ..Self::default() }
    }

    pub fn builtin(&self) -> &str {
        builtin(&self.name)
    }

    pub fn kind(&self) -> ColumnKind {
        let length = usize::try_from(self.modifier).ok();
        let scalar = match self.builtin() {
            "bool" => ColumnKind::Boolean,
            "int2" => ColumnKind::integer(16, true),
            "int4" => ColumnKind::integer(32, true),
            "int8" => ColumnKind::integer(64, true),
            "oid" => ColumnKind::integer(32, false),
            "float4" => ColumnKind::Float32,
            "float8" => ColumnKind::Float64,
            "numeric" | "money" => ColumnKind::Decimal,
            "bit" => ColumnKind::BitString { length },
            "varbit" => ColumnKind::BitString { length: None },
            // Their modifier counts a header of four bytes.
            "text" | "varchar" | "bpchar" => {
                ColumnKind::Text { max_chars: length.map_or(usize::MAX, |length| length.saturating_sub(4)) }
            }
            "name" => ColumnKind::Utf8Text { max_bytes: MAX_NAME_BYTES },
            "char" => ColumnKind::Utf8Text { max_bytes: 1 },
            "bytea" => ColumnKind::Bytes { length: None },
            "date" => ColumnKind::Date,
            "time" => ColumnKind::Time,
            "timetz" => ColumnKind::ZonedTime,
            "timestamp" => ColumnKind::Timestamp { zoned: false },
            "timestamptz" => ColumnKind::Timestamp { zoned: true },
            "interval" => ColumnKind::Interval,
            "json" | "jsonb" => ColumnKind::Json,
            _ if self.is_enum => ColumnKind::Enum { declaration: None },
            _ if self.name.ends_with(".citext") => ColumnKind::Text { max_chars: usize::MAX },
            _ if self.name.ends_with(".hstore") => ColumnKind::Hstore,
            _ => ColumnKind::Notation,
        };
        if self.is_array {
            ColumnKind::Array { element: Box::new(scalar), delimiter: self.delimiter }
        } else {
            scalar
        }
    }
}

/// The bare name of one of PostgreSQL's own types. It is empty for any other.
pub fn builtin(type_name: &str) -> &str {
    type_name.strip_prefix("pg_catalog.").unwrap_or_default().trim_matches('"')
}

/// A `WITH` clause for `base`, which has a row for each of `start`'s: a key, a type's object id and its modifier.
pub fn resolve(start: &str) -> String {
    format!(
        "WITH RECURSIVE chain(key, oid, modifier, is_array) AS (
             SELECT *, false FROM ({start}) AS start
             UNION ALL
             SELECT key, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
                 is_array OR typtype <> 'd'
             FROM chain JOIN pg_type USING (oid) WHERE typtype = 'd' OR NOT is_array AND typinput = 'array_in'::regproc),
         base AS (
             SELECT key, format('%I.%I', nspname, typname), modifier, is_array, typdelim, typtype = 'e'
             FROM chain JOIN pg_type USING (oid) JOIN pg_namespace ON pg_namespace.oid = typnamespace
             WHERE typtype <> 'd' AND (is_array OR typinput <> 'array_in'::regproc))"
    )
}

/// A query whose rows are an object id, and then a [`BaseType`].
pub fn base_types(ids: &[u32]) -> String {
    resolve(&format!("SELECT oid, oid, -1 FROM unnest(ARRAY{ids:?}::oid[]) AS oid")) + " TABLE base"
}

/// The type that a column is created with.
pub fn for_field(field: &FieldType) -> String {
    let name = match field {
        FieldType::Boolean => "BOOLEAN",
        FieldType::Int8 | FieldType::Int16 => "SMALLINT",
        FieldType::Int32 => "INT",
        FieldType::Int64 => "BIGINT",
        FieldType::Float32 => "REAL",
        FieldType::Float64 => "DOUBLE PRECISION",
        FieldType::Decimal { .. } => "DECIMAL",
        FieldType::String => "TEXT",
        FieldType::Bytes => "BYTEA",
        FieldType::Date => "DATE",
        FieldType::Time => "TIME",
        FieldType::Timestamp { .. } => "TIMESTAMP",
        FieldType::Array(element) => return for_field(element) + "[]",
        FieldType::Nested => "JSONB",
    };
    name.to_owned()
}

/// A value's text: an array in PostgreSQL's notation, and anything else [`plain`].
pub fn notation(cell: Cell<'_>, delimiter: char) -> Result<String, String> {
    let Cell::Array(items) = cell else { return plain(cell) };
    let mut output = String::from("{");
    for (index, &item) in items.iter().enumerate() {
        output.extend((index > 0).then_some(delimiter));
        match item {
            Cell::Null => output += "NULL",
            Cell::Array(_) => output += &notation(item, delimiter)?,
            _ => _ = write!(output, "\"{}\"", plain(item)?.replace('\\', "\\\\").replace('"', "\\\"")),
        }
    }
    Ok(output + "}")
}
