//! What Oracle's driver needs.

use super::{errors, types};
use crate::charset::Charset;
use crate::column_kind::ColumnKind;
use crate::databases::jar::{
    CatalogColumn, ColumnReader, JarAdapter, JarConnection, JavaError, ResultColumn, RowStatement, SqlType,
    standard,
};
use crate::databases::{Connection, Purpose, TableName};
use crate::error::{DatabaseError, LoginKeys, Result};
use crate::write_target::{TargetColumn, TargetTable, join};

const CHARACTER_SET: &str = "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'";

pub struct OracleAdapter;

impl JarAdapter for OracleAdapter {
    /// Without the first, a float goes to a `BINARY_DOUBLE` by way of a `NUMBER`, which cannot hold them all.
    fn default_properties(&self, _: Purpose) -> &'static [(&'static str, &'static str)] {
        &[("SetFloatAndDoubleUseBinary", "true"), ("oracle.net.keepAlive", "true")]
    }

    fn classify(&self, error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
        errors::classify(error, login_keys)
    }

    fn column_reader(&self, column: &ResultColumn, _: &mut JarConnection) -> Result<ColumnReader> {
        Ok(types::column_reader(column))
    }

    fn column_kinds(
        &self,
        _: &TableName,
        columns: &[CatalogColumn],
        db: &mut JarConnection,
    ) -> Result<Vec<ColumnKind>> {
        let mut charset: Option<Charset> = None;
        if columns.iter().any(types::has_database_charset) {
            charset = types::charset(&db.texts(CHARACTER_SET)?.concat().concat());
        }
        Ok(columns.iter().map(|column| types::column_kind(column, charset)).collect())
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let table = &target.table;
        let qualifier = format!("{table}.");
        let row = join(&target.columns, ", ", |name| format!("{mark} {name}"));
        let same_key =
            standard::same_key(target, self, &qualifier, |column| format!("incoming.{}", column.name));
        let branches = standard::merge_branches(target, &qualifier, |name| format!("incoming.{name}"));
        RowStatement::in_column_order(
            format!("MERGE INTO {table} USING (SELECT {row} FROM dual) incoming ON ({same_key}) {branches}"),
            target,
        )
    }

    /// A `CHAR` is padded with spaces, and equals the shorter text only if that is a `CHAR` too. A time has lost the
    /// digits that its column lacks.
    fn comparable(&self, column: &TargetColumn, value: String) -> String {
        match column.sql_type {
            Some(SqlType::CHAR) => format!("CAST({value} AS CHAR(2000))"),
            Some(SqlType::NCHAR) => format!("CAST({value} AS NCHAR(1000))"),
            _ if matches!(column.kind, ColumnKind::NanoTimestamp { .. }) => {
                format!("CAST({value} AS {})", column.declared)
            }
            _ => value,
        }
    }

    fn binds_lobs(&self) -> bool {
        true
    }

    /// The driver takes no null of these types without the type's name. Their values are bound as text.
    fn parameter_type(&self, column: &TargetColumn) -> SqlType {
        match column.sql_type {
            None
            | Some(SqlType::STRUCT | SqlType::ARRAY | SqlType::SQLXML | SqlType::OTHER | types::OPAQUE) => {
                SqlType::VARCHAR
            }
            Some(own) => own,
        }
    }
}
