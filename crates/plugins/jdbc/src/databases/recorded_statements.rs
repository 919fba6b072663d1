//! Compares the sink's statements with those that Confluent's connector 10.9.7 generates, for the databases whose
//! servers the tests lack. Case and spaces do not count.

use super::jar::{SqlType, standard};
use super::{ColumnConstraint, Product, TableName};
use crate::Flavor;
use crate::column_kind::{ColumnKind, FieldType};
use crate::write_target::{Action, TargetColumn, TargetTable};

fn product(name: &str) -> &'static Product {
    Product::for_dialect_name(&format!("{name}DatabaseDialect")).unwrap()
}

fn table() -> TableName {
    TableName { name: "t".to_owned(), ..TableName::default() }
}

/// The first two columns are the key.
fn target(names: &[&str]) -> TargetTable {
    let column = |(field, name)| TargetColumn {
        name: format!("\"{name}\""),
        field,
        meaning: None,
        kind: ColumnKind::Notation,
        declared: String::new(),
        type_name: String::new(),
        sql_type: Some(SqlType::VARCHAR),
        is_identity: false,
        is_kept: false,
    };
    let columns = names.iter().enumerate().map(column).collect();
    let table = "\"t\"".to_owned();
    let action = Action::Upsert;
    TargetTable {
        table,
        action,
        columns,
        key_count: 2,
        takes_copy: false,
        guards_key: false,
        holds_lock: true,
    }
}

#[track_caller]
fn assert_same(own: &str, recorded: &str) {
    let plain = |sql: &str| sql.to_lowercase().replace(' ', "");
    assert_eq!(plain(own), plain(recorded));
}

#[test]
fn inserts_updates_and_deletes() {
    let target = target(&["k", "j", "a", "b"]);
    for name in ["Oracle", "SqlServer", "Db2", "Derby", "Sybase", "SapHana", "Vertica", "Generic"] {
        let adapter = product(name).jar.unwrap();
        assert_same(&adapter.insert(&target, "?").sql, r#"INSERT INTO "t"("k","j","a","b") VALUES(?,?,?,?)"#);
        let update = standard::update(&target, adapter, "?");
        assert_same(&update.sql, r#"UPDATE "t" SET "a" = ?, "b" = ? WHERE "k" = ? AND "j" = ?"#);
        assert_eq!(update.columns, [2, 3, 0, 1]);
        assert_same(
            &standard::delete(&target, adapter, "?").sql,
            r#"DELETE FROM "t" WHERE "k" = ? AND "j" = ?"#,
        );
    }
}

#[test]
fn upserts() {
    let recorded = [
        (
            "Oracle",
            r#"merge into "t" using (select ? "k", ? "j", ? "a", ? "b" FROM dual) incoming on("t"."k"=incoming."k" and "t"."j"=incoming."j") when matched then update set "t"."a"=incoming."a","t"."b"=incoming."b" when not matched then insert("t"."a","t"."b","t"."k","t"."j") values(incoming."a",incoming."b",incoming."k",incoming."j")"#,
            r#"merge into "t" using (select ? "k", ? "j" FROM dual) incoming on("t"."k"=incoming."k" and "t"."j"=incoming."j") when not matched then insert("t"."k","t"."j") values(incoming."k",incoming."j")"#,
        ),
        (
            "SqlServer",
            r#"merge into "t" with (HOLDLOCK) AS target using (select ? AS "k", ? AS "j", ? AS "a", ? AS "b") AS incoming on (target."k"=incoming."k" and target."j"=incoming."j") when matched then update set "a"=incoming."a","b"=incoming."b" when not matched then insert ("a", "b", "k", "j") values (incoming."a",incoming."b",incoming."k",incoming."j");"#,
            r#"merge into "t" with (HOLDLOCK) AS target using (select ? AS "k", ? AS "j") AS incoming on (target."k"=incoming."k" and target."j"=incoming."j") when not matched then insert ("k", "j") values (incoming."k",incoming."j");"#,
        ),
        (
            "Db2",
            r#"merge into "t" using (values(?, ?, ?, ?)) as DAT("k", "j", "a", "b") on "t"."k"=DAT."k" and "t"."j"=DAT."j" when matched then update set "t"."a"=DAT."a", "t"."b"=DAT."b" when not matched then insert("t"."a","t"."b","t"."k","t"."j") values(DAT."a",DAT."b",DAT."k",DAT."j")"#,
            r#"merge into "t" using (values(?, ?)) as DAT("k", "j") on "t"."k"=DAT."k" and "t"."j"=DAT."j" when not matched then insert("t"."k","t"."j") values(DAT."k",DAT."j")"#,
        ),
        (
            "Sybase",
            r#"merge into "t" AS target using (select ? AS "k", ? AS "j", ? AS "a", ? AS "b") AS incoming on (target."k"=incoming."k" and target."j"=incoming."j") when matched then update set "a"=incoming."a","b"=incoming."b" when not matched then insert ("a", "b", "k", "j") values (incoming."a",incoming."b",incoming."k",incoming."j")"#,
            r#"merge into "t" AS target using (select ? AS "k", ? AS "j") AS incoming on (target."k"=incoming."k" and target."j"=incoming."j") when not matched then insert ("k", "j") values (incoming."k",incoming."j")"#,
        ),
        (
            "SapHana",
            r#"UPSERT "t"("k","j","a","b") VALUES(?,?,?,?) WITH PRIMARY KEY"#,
            r#"UPSERT "t"("k","j") VALUES(?,?) WITH PRIMARY KEY"#,
        ),
    ];
    for (name, with_values, keys_alone) in recorded {
        let adapter = product(name).jar.unwrap();
        assert_same(&adapter.upsert(&target(&["k", "j", "a", "b"]), "?").sql, with_values);
        assert_same(&adapter.upsert(&target(&["k", "j"]), "?").sql, keys_alone);
    }
}

/// Each of Culvert's own types is in brackets, after the one that it replaces. The manual gives the reasons.
#[test]
fn created_types() {
    use FieldType::*;
    let decimal = Decimal { scale: 2 };
    let timestamp = Timestamp { digits: 3 };
    let fields =
        [Int8, Int16, Int32, Int64, Float32, Float64, Boolean, String, Bytes, decimal, Date, Time, timestamp];
    for (name, recorded) in [
        (
            "Oracle",
            "NUMBER(3,0) NUMBER(5,0) NUMBER(10,0) NUMBER(19,0) BINARY_FLOAT BINARY_DOUBLE NUMBER(1,0) VARCHAR2(4000) \
             BLOB NUMBER(*,2)[NUMBER(38,2)] DATE DATE[TIMESTAMP] TIMESTAMP",
        ),
        (
            "SqlServer",
            "tinyint[smallint] smallint int bigint real float bit varchar(max)[nvarchar(max)] varbinary(max) \
             decimal(38,2) date time datetime2",
        ),
        (
            "Db2",
            "SMALLINT SMALLINT INTEGER BIGINT FLOAT DOUBLE SMALLINT VARCHAR(32672) BLOB(64000) DECIMAL(31,2) DATE \
             TIME[TIMESTAMP] TIMESTAMP",
        ),
        (
            "Sybase",
            "smallint smallint int bigint real float bit[tinyint] text image decimal(38,2) date time datetime",
        ),
        (
            "SapHana",
            "TINYINT[SMALLINT] SMALLINT INTEGER BIGINT REAL DOUBLE BOOLEAN VARCHAR(1000) BLOB DECIMAL[DECIMAL(38,2)] \
             DATE DATE[TIMESTAMP] TIMESTAMP",
        ),
        (
            "Vertica",
            "INT INT INT INT FLOAT FLOAT BOOLEAN VARCHAR(1024) VARBINARY(1024) DECIMAL(18,2)[DECIMAL(38,2)] DATE TIME \
             TIMESTAMP",
        ),
    ] {
        let dialect = (product(name).dialect)();
        let own: Vec<_> =
            fields.iter().map(|field| dialect.column_type(field, false, Flavor::Confluent)).collect();
        let expected: Vec<_> =
            recorded.split(' ').filter_map(|ty| ty.trim_end_matches(']').split('[').next_back()).collect();
        assert_same(&own.join("|"), &expected.join("|"));
    }
}

#[test]
fn new_tables_and_columns() {
    for (name, added) in [
        ("Oracle", r#"ALTER TABLE "t" ADD("a" x NULL)"#),
        ("SqlServer", r#"ALTER TABLE "t" ADD "a" x NULL"#),
        ("Sybase", r#"ALTER TABLE "t" ADD "a" x NULL"#),
    ] {
        let dialect = (product(name).dialect)();
        let key = dialect.column_definition("k", "x", ColumnConstraint::NotNull).unwrap();
        let value = dialect.column_definition("a", "x", ColumnConstraint::Null).unwrap();
        assert_same(&dialect.add_column(&table(), &value), added);
        let created = dialect.create_table(&table(), &[key, value], &["k"]);
        assert_same(&created, r#"CREATE TABLE "t" ("k" x NOT NULL, "a" x NULL, PRIMARY KEY("k"))"#);
    }
}
