//! Tables and their columns, from the driver's metadata.

use super::connection::JarConnection;
use super::java::{CatalogQuery, CatalogRow};
use super::sql_type::SqlType;
use crate::cell::{Column, ColumnType};
use crate::databases::dialect::{OFFSETS_COLUMN_NAMES, TableColumn};
use crate::databases::{Description, Table, TableFilter, TableName};
use crate::error::Result;

/// Drivers list some of the tables in these as ordinary ones.
const SYSTEM_SCHEMAS: [&str; 2] = ["INFORMATION_SCHEMA", "sys"];

/// The types whose declaration has the digits after the second's point, and whose name does not.
const TIMES_WITH_SCALE: [&str; 4] = ["timestamp", "time", "datetime2", "datetimeoffset"];

/// A table's column, as the driver describes it.
#[derive(Clone, Debug, Default)]
pub struct CatalogColumn {
    pub name: String,
    pub sql_type: SqlType,
    pub type_name: String,
    /// A length or a precision. It is 0 if there is none.
    pub size: usize,
    pub scale: Option<i32>,
    pub default: Option<String>,
    pub is_auto_increment: bool,
    pub is_computed: bool,
}

impl JarConnection {
    pub fn tables(&mut self, filter: &TableFilter) -> Result<Vec<Table>> {
        let catalog = filter.catalog.clone();
        let schema = filter.schema.clone();
        let types = filter.types.iter().map(|kind| kind.to_uppercase()).collect();
        let query = CatalogQuery::Tables { catalog: catalog.clone(), schema: schema.clone(), types };
        let listed = self.ask("list the tables", query)?;
        let offsets_tables = self.offsets_tables(catalog, schema)?;
        let mut tables = Vec::new();
        for row in &listed {
            let name = table_name(row);
            let is_system = name.schema.as_deref().is_some_and(|schema| SYSTEM_SCHEMAS.contains(&schema));
            // Oracle lists the dropped tables of its recycle bin.
            if is_system || name.name.starts_with("BIN$") || offsets_tables.contains(&name) {
                continue;
            }
            let kind = row.get("TABLE_TYPE").unwrap_or_default().trim_start_matches("BASE ").to_owned();
            let is_preferred = name.schema.as_deref() == Some(&self.facts.schema);
            tables.push(Table { name, kind, is_preferred });
        }
        Ok(tables)
    }

    /// `None` if there is no such table.
    pub fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        let found = self.columns(table)?;
        if found.is_empty() {
            return Ok(None);
        }
        let adapter = self.driver.adapter;
        let kinds = adapter.column_kinds(table, &found, self)?;
        let columns = found.into_iter().zip(kinds).map(|(column, kind)| TableColumn {
            declared: column.declaration(),
            is_computed: adapter.is_computed(&column),
            name: column.name,
            kind,
            type_name: column.type_name,
            sql_type: Some(column.sql_type),
            is_identity: false,
        });
        let is_transactional = self.facts.has_transactions;
        Ok(Some(Description { columns: columns.collect(), is_transactional, takes_copy: false }))
    }

    pub fn has_place_for(&mut self, table: &TableName) -> Result<bool> {
        let (catalog, schema) = self.qualifiers(table);
        let (query, label, wanted) = match (catalog, schema) {
            (Some(catalog), _) if !catalog.eq_ignore_ascii_case(&self.facts.catalog) => {
                (CatalogQuery::Catalogs, "TABLE_CAT", catalog)
            }
            (_, Some(schema)) if schema != self.facts.schema => {
                (CatalogQuery::Schemas, "TABLE_SCHEM", schema)
            }
            _ => return Ok(true),
        };
        let places = self.ask(&format!("look for {wanted}"), query)?;
        Ok(places.iter().any(|row| row.get(label).is_some_and(|name| name.eq_ignore_ascii_case(&wanted))))
    }

    /// Marks the columns that the table fills in, which the description of a result seldom tells.
    pub fn mark_generated(&mut self, table: &TableName, columns: &mut [Column]) -> Result<()> {
        for stored in self.columns(table)? {
            let Some(column) = columns.iter_mut().find(|column| column.name == stored.name) else { continue };
            let default = stored.default.unwrap_or_default().to_lowercase();
            column.generated |= match column.ty {
                ColumnType::Timestamp { .. } => !matches!(default.trim(), "" | "null"),
                _ => {
                    stored.is_auto_increment || default.contains("nextval") || default.contains("next value")
                }
            };
        }
        Ok(())
    }

    /// Empty if there is no such table. The names go as patterns, whose wildcards some drivers cannot escape,
    /// so other tables are sorted out after.
    pub fn columns(&mut self, table: &TableName) -> Result<Vec<CatalogColumn>> {
        let (catalog, schema) = self.qualifiers(table);
        let query = CatalogQuery::Columns {
            catalog,
            schema: schema.as_deref().map(|schema| self.pattern(schema)),
            table: self.pattern(&table.name),
            column: "%".to_owned(),
        };
        let mut rows = self.ask(&format!("list the columns of {table}"), query)?;
        let is_same =
            |found: Option<&str>, wanted: &str| found.is_none_or(|found| found.eq_ignore_ascii_case(wanted));
        rows.retain(|row| {
            is_same(row.get("TABLE_NAME"), &table.name)
                && schema.as_ref().is_none_or(|schema| is_same(row.get("TABLE_SCHEM"), schema))
        });
        // Without a schema of the connection's own, several may have such a table.
        let first = rows.first().map(table_name);
        Ok(rows.iter().filter(|row| Some(table_name(row)) == first).map(CatalogColumn::of).collect())
    }

    /// The tables in which sinks keep their offsets, whatever they are called.
    fn offsets_tables(&mut self, catalog: Option<String>, schema: Option<String>) -> Result<Vec<TableName>> {
        let [.., rarest] = OFFSETS_COLUMN_NAMES;
        let column = if self.facts.folds_to_upper_case { rarest.to_uppercase() } else { rarest.to_owned() };
        let catalog = catalog.or_else(|| self.qualifiers(&TableName::default()).0);
        let query = CatalogQuery::Columns { catalog, schema, table: "%".to_owned(), column };
        let mut tables = Vec::new();
        for candidate in self.ask("look for tables of offsets", query)?.iter().map(table_name) {
            let columns = self.columns(&candidate)?;
            let has = |name: &&str| columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
            if OFFSETS_COLUMN_NAMES.iter().all(has) {
                tables.push(candidate);
            }
        }
        Ok(tables)
    }

    /// The table's catalog and schema, or else the connection's. Without schemas, a name's first part is its catalog.
    fn qualifiers(&self, table: &TableName) -> (Option<String>, Option<String>) {
        let own = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        let catalog = table.catalog.clone();
        if self.facts.has_schemas {
            (catalog.or(own(&self.facts.catalog)), table.schema.clone().or(own(&self.facts.schema)))
        } else {
            (catalog.or(table.schema.clone()).or(own(&self.facts.catalog)), None)
        }
    }

    /// A pattern that matches `name`, and maybe others.
    fn pattern(&self, name: &str) -> String {
        match &*self.facts.pattern_escape {
            "" => name.to_owned(),
            escape => name.replace(escape, "_").replace('[', "_"),
        }
    }

    fn ask(&self, step: &str, query: CatalogQuery) -> Result<Vec<CatalogRow>> {
        self.call(step, move |session| session.ask_catalog(&query))
    }
}

impl CatalogColumn {
    fn of(row: &CatalogRow) -> Self {
        let is_auto_increment = row.get("IS_AUTOINCREMENT") == Some("YES");
        let number = |label| row.get(label)?.trim().parse::<i32>().ok();
        Self {
            name: row.get("COLUMN_NAME").unwrap_or_default().to_owned(),
            sql_type: number("DATA_TYPE").map_or(SqlType::OTHER, SqlType),
            type_name: row.get("TYPE_NAME").unwrap_or_default().to_owned(),
            size: number("COLUMN_SIZE").and_then(|size| size.try_into().ok()).unwrap_or(0),
            scale: number("DECIMAL_DIGITS"),
            default: row.get("COLUMN_DEF").map(str::to_owned),
            is_auto_increment,
            is_computed: row.get("IS_GENERATEDCOLUMN") == Some("YES") && !is_auto_increment,
        }
    }

    /// The type as the table declares it, more or less.
    fn declaration(&self) -> String {
        let Self { type_name, size, .. } = self;
        match (self.sql_type, self.scale) {
            _ if *size == 0 || type_name.contains('(') => type_name.clone(),
            (SqlType::NUMERIC | SqlType::DECIMAL, Some(scale @ 0..)) => {
                format!("{type_name}({size},{scale})")
            }
            (SqlType::CHAR | SqlType::VARCHAR | SqlType::NCHAR | SqlType::NVARCHAR, _) => {
                format!("{type_name}({size})")
            }
            (_, Some(scale)) if TIMES_WITH_SCALE.contains(&&*type_name.to_lowercase()) => {
                format!("{type_name}({scale})")
            }
            _ => type_name.clone(),
        }
    }
}

fn table_name(row: &CatalogRow) -> TableName {
    let part = |label| row.get(label).map(str::to_owned);
    TableName {
        catalog: part("TABLE_CAT"),
        schema: part("TABLE_SCHEM"),
        name: part("TABLE_NAME").unwrap_or_default(),
    }
}
