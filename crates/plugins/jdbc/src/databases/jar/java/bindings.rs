//! The JDK's classes and methods that Culvert calls.

use jni::bind_java_type;

bind_java_type! {
    pub Runtime => java.lang.Runtime,
    methods {
        static fn get_runtime() -> Runtime,
        fn halt(status: jint),
    }
}

bind_java_type! {
    pub System => java.lang.System,
    methods {
        static fn get_property(name: JString) -> JString,
    }
}

bind_java_type! {
    pub Objects => java.util.Objects,
    methods {
        static fn text_of { name = "toString", sig = (object: JObject) -> JString },
    }
}

bind_java_type! {
    pub Arrays => java.lang.reflect.Array,
    methods {
        static fn get_length(array: JObject) -> jint,
        static fn get(array: JObject, index: jint) -> JObject,
    }
}

bind_java_type! {
    pub Executors => java.util.concurrent.Executors,
    methods {
        static fn new_cached_thread_pool() -> java.util.concurrent.ExecutorService,
    }
}

bind_java_type! {
    pub Properties => java.util.Properties,
    constructors { fn new() },
    methods {
        fn set_property(name: JString, value: JString) -> JObject,
    }
}

bind_java_type! {
    pub BigDecimal => java.math.BigDecimal,
    constructors { fn new(digits: JString) },
}

bind_java_type! {
    pub StringReader => java.io.StringReader,
    constructors { fn new(text: JString) },
}

bind_java_type! {
    pub ByteArrayInputStream => java.io.ByteArrayInputStream,
    constructors { fn new(bytes: jbyte[]) },
}

// Loading a driver.

bind_java_type! {
    pub File => java.io.File,
    type_map = { Uri => java.net.URI },
    constructors { fn new(path: JString) },
    methods {
        fn uri { name = "toURI", sig = () -> Uri },
    }
}

bind_java_type! {
    pub Uri => java.net.URI,
    type_map = { Url => java.net.URL },
    methods {
        fn url { name = "toURL", sig = () -> Url },
    }
}

bind_java_type! {
    pub Url => java.net.URL,
    type_map = { InputStream => java.io.InputStream },
    methods {
        fn get_path() -> JString,
        fn open_stream() -> InputStream,
    }
}

bind_java_type! {
    pub InputStream => java.io.InputStream,
    methods {
        fn read() -> jint,
    }
}

bind_java_type! {
    pub Enumeration => java.util.Enumeration,
    methods {
        fn has_more_elements() -> jboolean,
        fn next_element() -> JObject,
    }
}

bind_java_type! {
    pub UrlClassLoader => java.net.URLClassLoader,
    type_map = { Url => java.net.URL, Enumeration => java.util.Enumeration },
    is_instance_of = { JClassLoader },
    constructors { fn new(jars: Url[]) },
    methods {
        fn find_resources(name: JString) -> Enumeration,
        fn load_class(name: JString) -> JClass,
    }
}

// JDBC.

bind_java_type! {
    pub DriverManager => java.sql.DriverManager,
    methods {
        static fn set_login_timeout(seconds: jint),
    }
}

bind_java_type! {
    pub Driver => java.sql.Driver,
    type_map = { Connection => java.sql.Connection, Properties => java.util.Properties },
    methods {
        fn accepts_url { name = "acceptsURL", sig = (url: JString) -> jboolean },
        non_null fn connect(url: JString, properties: Properties) -> Connection,
    }
}

bind_java_type! {
    pub SqlException => java.sql.SQLException,
    is_instance_of = { JThrowable },
    methods {
        fn get_sql_state { name = "getSQLState", sig = () -> JString },
        fn get_error_code() -> jint,
        fn get_next_exception() -> SqlException,
    }
}

bind_java_type! {
    pub Connection => java.sql.Connection,
    type_map = {
        Statement => java.sql.Statement,
        PreparedStatement => java.sql.PreparedStatement,
        DatabaseMetaData => java.sql.DatabaseMetaData,
    },
    methods {
        fn create_statement() -> Statement,
        fn prepare_statement(sql: JString) -> PreparedStatement,
        fn get_meta_data() -> DatabaseMetaData,
        fn get_catalog() -> JString,
        fn get_schema() -> JString,
        fn set_transaction_isolation(level: jint),
        fn set_auto_commit(is_on: jboolean),
        fn commit(),
        fn rollback(),
        fn set_savepoint() -> java.sql.Savepoint,
        fn rollback_to { name = "rollback", sig = (savepoint: java.sql.Savepoint) },
        fn release_savepoint(savepoint: java.sql.Savepoint),
        fn abort(executor: java.util.concurrent.Executor),
        fn close(),
    }
}

bind_java_type! {
    pub DatabaseMetaData => java.sql.DatabaseMetaData,
    type_map = { ResultSet => java.sql.ResultSet },
    methods {
        fn get_database_product_name() -> JString,
        fn get_database_product_version() -> JString,
        fn get_driver_name() -> JString,
        fn get_driver_version() -> JString,
        fn get_identifier_quote_string() -> JString,
        fn get_search_string_escape() -> JString,
        fn stores_upper_case_identifiers() -> jboolean,
        fn stores_lower_case_identifiers() -> jboolean,
        fn supports_transactions() -> jboolean,
        fn supports_savepoints() -> jboolean,
        fn supports_schemas_in_data_manipulation() -> jboolean,
        fn get_catalogs() -> ResultSet,
        fn get_schemas() -> ResultSet,
        fn get_tables(catalog: JString, schema: JString, table: JString, types: JString[]) -> ResultSet,
        fn get_columns(catalog: JString, schema: JString, table: JString, column: JString) -> ResultSet,
    }
}

bind_java_type! {
    pub Statement => java.sql.Statement,
    type_map = { ResultSet => java.sql.ResultSet },
    methods {
        fn set_fetch_size(rows: jint),
        fn set_max_rows(rows: jint),
        fn execute(sql: JString) -> jboolean,
        fn execute_query(sql: JString) -> ResultSet,
        fn get_result_set() -> ResultSet,
        fn get_update_count() -> jint,
        fn get_more_results() -> jboolean,
        fn cancel(),
    }
}

bind_java_type! {
    pub PreparedStatement => java.sql.PreparedStatement,
    methods {
        fn get_meta_data() -> java.sql.ResultSetMetaData,
        fn set_null(index: jint, sql_type: jint),
        fn set_boolean(index: jint, value: jboolean),
        fn set_long(index: jint, value: jlong),
        fn set_float(index: jint, value: jfloat),
        fn set_double(index: jint, value: jdouble),
        fn set_big_decimal(index: jint, value: java.math.BigDecimal),
        fn set_string(index: jint, value: JString),
        fn set_national_string { name = "setNString", sig = (index: jint, value: JString) },
        fn set_clob(index: jint, value: java.io.Reader),
        fn set_national_clob { name = "setNClob", sig = (index: jint, value: java.io.Reader) },
        fn set_bytes(index: jint, value: jbyte[]),
        fn set_blob(index: jint, value: java.io.InputStream),
        fn set_object(index: jint, value: JObject),
        fn set_date(index: jint, value: java.sql.Date, calendar: java.util.Calendar),
        fn set_time(index: jint, value: java.sql.Time, calendar: java.util.Calendar),
        fn set_timestamp(index: jint, value: java.sql.Timestamp, calendar: java.util.Calendar),
        fn add_batch(),
        fn execute_batch() -> jint[],
    }
}

bind_java_type! {
    pub ResultSet => java.sql.ResultSet,
    type_map = {
        ResultSetMetaData => java.sql.ResultSetMetaData,
        SqlDate => java.sql.Date,
        SqlTime => java.sql.Time,
        SqlTimestamp => java.sql.Timestamp,
    },
    methods {
        fn get_meta_data() -> ResultSetMetaData,
        fn set_fetch_size(rows: jint),
        fn next() -> jboolean,
        fn was_null() -> jboolean,
        fn get_boolean(index: jint) -> jboolean,
        fn get_long(index: jint) -> jlong,
        fn get_float(index: jint) -> jfloat,
        fn get_double(index: jint) -> jdouble,
        fn get_big_decimal(index: jint) -> java.math.BigDecimal,
        fn get_string(index: jint) -> JString,
        fn get_bytes(index: jint) -> jbyte[],
        fn get_object(index: jint) -> JObject,
        fn get_object_as { name = "getObject", sig = (index: jint, class: JClass) -> JObject },
        fn get_date(index: jint, calendar: java.util.Calendar) -> SqlDate,
        fn get_time(index: jint, calendar: java.util.Calendar) -> SqlTime,
        fn get_timestamp(index: jint, calendar: java.util.Calendar) -> SqlTimestamp,
    }
}

bind_java_type! {
    pub ResultSetMetaData => java.sql.ResultSetMetaData,
    methods {
        fn get_column_count() -> jint,
        fn get_column_label(index: jint) -> JString,
        fn get_table_name(index: jint) -> JString,
        fn get_column_type(index: jint) -> jint,
        fn get_column_type_name(index: jint) -> JString,
        fn get_precision(index: jint) -> jint,
        fn get_scale(index: jint) -> jint,
        fn is_nullable(index: jint) -> jint,
        fn is_signed(index: jint) -> jboolean,
        fn is_auto_increment(index: jint) -> jboolean,
    }
}

bind_java_type! {
    pub SqlArray => java.sql.Array,
    methods {
        fn get_array() -> JObject,
    }
}

bind_java_type! {
    pub SqlStruct => java.sql.Struct,
    methods {
        fn get_attributes() -> JObject[],
    }
}

// Times, as `java.sql` has them.

bind_java_type! {
    pub TimeZone => java.util.TimeZone,
    methods {
        static fn get_time_zone(id: JString) -> TimeZone,
    }
}

bind_java_type! {
    pub GregorianCalendar => java.util.GregorianCalendar,
    constructors { fn new(zone: java.util.TimeZone) },
}

bind_java_type! {
    pub SqlDate => java.sql.Date,
    constructors { fn new(millis: jlong) },
    methods {
        fn get_time() -> jlong,
    }
}

bind_java_type! {
    pub SqlTime => java.sql.Time,
    constructors { fn new(millis: jlong) },
    methods {
        fn get_time() -> jlong,
    }
}

bind_java_type! {
    pub SqlTimestamp => java.sql.Timestamp,
    constructors { fn new(millis: jlong) },
    methods {
        fn get_time() -> jlong,
        fn get_nanos() -> jint,
        fn set_nanos(nanos: jint),
    }
}

// Times, as `java.time` has them.

bind_java_type! {
    pub ZoneOffset => java.time.ZoneOffset,
    methods {
        static fn of_total_seconds(seconds: jint) -> ZoneOffset,
    }
}

bind_java_type! {
    pub LocalDate => java.time.LocalDate,
    methods {
        static fn of_epoch_day(day: jlong) -> LocalDate,
        fn epoch_day { name = "toEpochDay", sig = () -> jlong },
    }
}

bind_java_type! {
    pub LocalTime => java.time.LocalTime,
    methods {
        static fn of_nano_of_day(nanos: jlong) -> LocalTime,
        fn nano_of_day { name = "toNanoOfDay", sig = () -> jlong },
    }
}

bind_java_type! {
    pub LocalDateTime => java.time.LocalDateTime,
    methods {
        static fn of_epoch_second(second: jlong, nanos: jint, offset: java.time.ZoneOffset) -> LocalDateTime,
        fn epoch_second { name = "toEpochSecond", sig = (offset: java.time.ZoneOffset) -> jlong },
        fn get_nano() -> jint,
        fn at_offset(offset: java.time.ZoneOffset) -> java.time.OffsetDateTime,
    }
}

bind_java_type! {
    pub OffsetDateTime => java.time.OffsetDateTime,
    methods {
        fn epoch_second { name = "toEpochSecond", sig = () -> jlong },
        fn get_nano() -> jint,
    }
}
