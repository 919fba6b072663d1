//! What each vendor spells in its own way. The created types are those of Confluent's dialect of the same name, except
//! where that would lose a value or make no valid key.

use crate::databases::jar::{JarAdapter, RowStatement, standard};
use crate::databases::sql_server;
use crate::write_target::{TargetTable, join, names};

pub struct Vendor {
    /// A query for the present.
    pub clock: &'static str,
    /// What follows `CREATE`.
    pub table: &'static str,
    /// Whether `ADD` takes its column in parentheses.
    pub adds_in_parentheses: bool,
    /// What says that a column takes nulls.
    pub nullable: &'static str,
    pub types: CreatedTypes,
    upsert: Upsert,
    /// See [`JarAdapter::select_transaction_count`].
    transaction_count: Option<&'static str>,
}

pub struct CreatedTypes {
    pub boolean: &'static str,
    /// For 16, 32 and 64 bits.
    pub integers: [&'static str; 3],
    /// For 32 and 64 bits.
    pub floats: [&'static str; 2],
    pub decimal_digits: i32,
    pub text: &'static str,
    pub key_text: &'static str,
    pub bytes: &'static str,
    pub key_bytes: &'static str,
    pub time: &'static str,
    pub timestamp: &'static str,
}

enum Upsert {
    /// A `MERGE` from this table of one row. Each parameter stands where its column gives it a type.
    MergeFrom(&'static str),
    /// A `MERGE` from a row of parameters.
    MergeValues,
    TransactSql,
    WithPrimaryKey,
}

const STANDARD_TYPES: CreatedTypes = CreatedTypes {
    boolean: "BOOLEAN",
    integers: ["SMALLINT", "INTEGER", "BIGINT"],
    floats: ["REAL", "DOUBLE PRECISION"],
    decimal_digits: 38,
    text: "VARCHAR(4000)",
    key_text: "VARCHAR(255)",
    bytes: "VARBINARY(4000)",
    key_bytes: "VARBINARY(255)",
    time: "TIME(3)",
    timestamp: "TIMESTAMP",
};

pub const STANDARD: Vendor = Vendor {
    clock: "SELECT CURRENT_TIMESTAMP",
    table: "TABLE",
    adds_in_parentheses: false,
    nullable: "",
    types: STANDARD_TYPES,
    upsert: Upsert::MergeFrom("(VALUES (1)) AS one (n)"),
    transaction_count: None,
};

pub const DB2: Vendor = Vendor {
    clock: "SELECT CURRENT_TIMESTAMP FROM SYSIBM.SYSDUMMY1",
    types: CreatedTypes {
        boolean: "SMALLINT",
        floats: ["FLOAT", "DOUBLE"],
        decimal_digits: 31,
        text: "VARCHAR(32672)",
        bytes: "BLOB(64000)",
        key_bytes: "VARCHAR(255) FOR BIT DATA",
        time: "TIMESTAMP",
        ..STANDARD_TYPES
    },
    upsert: Upsert::MergeValues,
    ..STANDARD
};

/// Derby merges only from a table, and so refuses the statement that Confluent's dialect has for it.
pub const DERBY: Vendor = Vendor { upsert: Upsert::MergeFrom("SYSIBM.SYSDUMMY1"), ..DB2 };

pub const SAP_HANA: Vendor = Vendor {
    clock: "SELECT CURRENT_TIMESTAMP FROM DUMMY",
    table: "COLUMN TABLE",
    adds_in_parentheses: true,
    types: CreatedTypes {
        floats: ["REAL", "DOUBLE"],
        text: "VARCHAR(1000)",
        key_text: "VARCHAR(1000)",
        bytes: "BLOB",
        time: "TIMESTAMP",
        ..STANDARD_TYPES
    },
    upsert: Upsert::WithPrimaryKey,
    ..STANDARD
};

pub const SYBASE: Vendor = Vendor {
    clock: "SELECT getdate()",
    nullable: "NULL",
    types: CreatedTypes {
        boolean: "tinyint",
        integers: ["smallint", "int", "bigint"],
        floats: ["real", "float"],
        text: "text",
        key_text: "varchar(512)",
        bytes: "image",
        key_bytes: "varbinary(255)",
        time: "time",
        timestamp: "datetime",
        ..STANDARD_TYPES
    },
    upsert: Upsert::TransactSql,
    transaction_count: Some(sql_server::TRANSACTION_COUNT),
    ..STANDARD
};

pub const VERTICA: Vendor = Vendor {
    types: CreatedTypes {
        integers: ["INT"; 3],
        floats: ["FLOAT"; 2],
        text: "VARCHAR(1024)",
        key_text: "VARCHAR(1024)",
        bytes: "VARBINARY(1024)",
        key_bytes: "VARBINARY(1024)",
        time: "TIME",
        ..STANDARD_TYPES
    },
    upsert: Upsert::MergeFrom("(SELECT 1 AS n) AS one"),
    ..STANDARD
};

impl JarAdapter for Vendor {
    fn select_transaction_count(&self) -> Option<&'static str> {
        self.transaction_count
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let table = &target.table;
        let qualifier = format!("{table}.");
        let marks = join(&target.columns, ", ", |_| mark.to_owned());
        let (keys, values) = (0..target.key_count, target.key_count..target.columns.len());
        match self.upsert {
            Upsert::MergeFrom(one_row) => {
                let same_key = standard::same_key(target, self, &qualifier, |_| mark.to_owned());
                let branches = standard::merge_branches(target, "", |_| mark.to_owned());
                let updated = values.clone().filter(|&index| target.columns[index].is_updated());
                RowStatement {
                    sql: format!("MERGE INTO {table} USING {one_row} ON {same_key} {branches}"),
                    columns: keys.clone().chain(updated).chain(values).chain(keys).collect(),
                }
            }
            Upsert::MergeValues => {
                let row = format!("(VALUES ({marks})) AS DAT ({})", names(&target.columns));
                let same_key =
                    standard::same_key(target, self, &qualifier, |column| format!("DAT.{}", column.name));
                let branches = standard::merge_branches(target, &qualifier, |name| format!("DAT.{name}"));
                RowStatement::in_column_order(
                    format!("MERGE INTO {table} USING {row} ON {same_key} {branches}"),
                    target,
                )
            }
            Upsert::TransactSql => sql_server::merge(target, self, "", mark),
            // This statement cannot write a column to a new row alone.
            Upsert::WithPrimaryKey => {
                let written = [target.keys(), &target.updated()].concat();
                let marks = join(&written, ", ", |_| mark.to_owned());
                RowStatement {
                    sql: format!("UPSERT {table} ({}) VALUES ({marks}) WITH PRIMARY KEY", names(&written)),
                    columns: keys.chain(values.filter(|&index| target.columns[index].is_updated())).collect(),
                }
            }
        }
    }
}
