//! What a driver's `DatabaseMetaData` says.

use foldhash::HashMap;
use jni::Env;
use jni::objects::{JObjectArray, JString};

use super::bindings::{Connection, DatabaseMetaData, ResultSet};
use super::exception::{JavaResult, optional};
use super::session::{Closer, Session, rows_as_text};
use super::text;
use super::vm::with_env;

/// What stays the same for the life of a connection. Text that the driver does not give is empty.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The names and versions of the server and the driver.
    pub description: String,
    /// The connection's own.
    pub catalog: String,
    /// The connection's own.
    pub schema: String,
    /// What goes around a name.
    pub quote: String,
    /// What escapes a wildcard in a pattern.
    pub pattern_escape: String,
    pub folds_to_upper_case: bool,
    pub folds_to_lower_case: bool,
    pub has_schemas: bool,
    pub has_transactions: bool,
    pub has_savepoints: bool,
}

/// A question to the catalog. All but `catalog` are `LIKE` patterns, and `None` matches anything.
#[derive(Clone, Debug)]
pub enum CatalogQuery {
    Catalogs,
    Schemas,
    Tables { catalog: Option<String>, schema: Option<String>, types: Vec<String> },
    Columns { catalog: Option<String>, schema: Option<String>, table: String, column: String },
}

/// A row of an answer, by the labels that JDBC gives its columns.
#[derive(Debug, Default)]
pub struct CatalogRow(HashMap<String, String>);

impl CatalogRow {
    /// `None` for a null, and for a column that an old driver lacks.
    pub fn get(&self, label: &str) -> Option<&str> {
        self.0.get(label).map(String::as_str).filter(|text| !text.is_empty())
    }
}

impl Facts {
    pub(super) fn read(env: &mut Env<'_>, connection: &Connection<'_>) -> JavaResult<Self> {
        let metadata = connection.get_meta_data(env)?;
        let product = text_or_empty(env, |env| metadata.get_database_product_name(env))?;
        let version = text_or_empty(env, |env| metadata.get_database_product_version(env))?;
        let driver = text_or_empty(env, |env| metadata.get_driver_name(env))?;
        let driver_version = text_or_empty(env, |env| metadata.get_driver_version(env))?;
        Ok(Self {
            description: format!("{product} {version}, through {driver} {driver_version}"),
            catalog: text_or_empty(env, |env| connection.get_catalog(env))?,
            schema: text_or_empty(env, |env| connection.get_schema(env))?,
            quote: text_or_empty(env, |env| metadata.get_identifier_quote_string(env))?,
            pattern_escape: text_or_empty(env, |env| metadata.get_search_string_escape(env))?,
            folds_to_upper_case: is_true(env, |env| metadata.stores_upper_case_identifiers(env))?,
            folds_to_lower_case: is_true(env, |env| metadata.stores_lower_case_identifiers(env))?,
            has_schemas: is_true(env, |env| metadata.supports_schemas_in_data_manipulation(env))?,
            has_transactions: is_true(env, |env| metadata.supports_transactions(env))?,
            has_savepoints: is_true(env, |env| metadata.supports_savepoints(env))?,
        })
    }
}

fn text_or_empty<'local>(
    env: &mut Env<'local>,
    ask: impl FnOnce(&mut Env<'local>) -> jni::errors::Result<JString<'local>>,
) -> JavaResult<String> {
    let answer = ask(env);
    match optional(env, answer)? {
        Some(answer) => Ok(text::lossy(env, &answer)?.trim().to_owned()),
        None => Ok(String::new()),
    }
}

fn is_true(
    env: &mut Env<'_>,
    ask: impl FnOnce(&mut Env<'_>) -> jni::errors::Result<bool>,
) -> JavaResult<bool> {
    let answer = ask(env);
    Ok(optional(env, answer)? == Some(true))
}

impl Session {
    pub fn ask_catalog(&mut self, query: &CatalogQuery) -> JavaResult<Vec<CatalogRow>> {
        with_env(|env| {
            let metadata = self.connection.get_meta_data(env)?;
            let result = ask(env, &metadata, query)?;
            let _closer = Closer::new(env, &result)?;
            let columns = result.get_meta_data(env)?;
            let mut labels = Vec::new();
            for index in 1..=columns.get_column_count(env)? {
                let label = columns.get_column_label(env, index)?;
                labels.push(text::lossy(env, &label)?.to_uppercase());
            }
            let rows = rows_as_text(env, &result)?;
            Ok(rows.into_iter().map(|row| CatalogRow(labels.iter().cloned().zip(row).collect())).collect())
        })
    }
}

fn ask<'local>(
    env: &mut Env<'local>,
    metadata: &DatabaseMetaData<'_>,
    query: &CatalogQuery,
) -> jni::errors::Result<ResultSet<'local>> {
    match query {
        CatalogQuery::Catalogs => metadata.get_catalogs(env),
        CatalogQuery::Schemas => metadata.get_schemas(env),
        CatalogQuery::Tables { catalog, schema, types } => {
            let catalog = nullable(env, catalog.as_deref())?;
            let schema = nullable(env, schema.as_deref())?;
            let any_name = JString::new(env, "%")?;
            let array = JObjectArray::<JString>::new(env, types.len(), JString::null())?;
            for (index, name) in types.iter().enumerate() {
                let name = JString::new(env, name)?;
                array.set_element(env, index, &name)?;
            }
            metadata.get_tables(env, &catalog, &schema, &any_name, &array)
        }
        CatalogQuery::Columns { catalog, schema, table, column } => {
            let catalog = nullable(env, catalog.as_deref())?;
            let schema = nullable(env, schema.as_deref())?;
            let table = JString::new(env, table)?;
            let column = JString::new(env, column)?;
            metadata.get_columns(env, &catalog, &schema, &table, &column)
        }
    }
}

fn nullable<'local>(env: &mut Env<'local>, text: Option<&str>) -> jni::errors::Result<JString<'local>> {
    text.map_or(Ok(JString::null()), |text| JString::new(env, text))
}
