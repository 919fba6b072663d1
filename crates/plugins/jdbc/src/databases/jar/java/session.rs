//! One `java.sql.Connection`: its statements and its transactions.

use std::sync::Arc;

use culvert_config::{ExposeSecret, SecretString};
use foldhash::HashMap;
use jni::objects::{Global, JObject, JString, JThread};
use jni::{Env, jni_sig, jni_str};

use super::bindings::{Connection, Executors, Properties, ResultSet};
use super::cursor::Cursor;
use super::exception::{JavaResult, optional};
use super::loader::LoadedDriver;
use super::metadata::Facts;
use super::parameters::Prepared;
use super::text;
use super::times::{TimeApi, Times};
use super::vm::with_env;

/// What a driver is given to connect with.
pub struct Login {
    pub url: SecretString,
    /// Of two with one name, the later counts.
    pub properties: Vec<(String, SecretString)>,
    /// One of JDBC's numbers for a level of isolation.
    pub isolation: Option<i32>,
    pub time_api: TimeApi,
}

/// Outside a transaction, each statement commits. Dropping it rolls back, and closes the connection.
pub struct Session {
    pub(super) connection: Arc<Global<Connection<'static>>>,
    pub(super) times: Times,
    pub(super) cursor: Option<Cursor>,
    /// By their text.
    pub(super) prepared: HashMap<String, Prepared>,
    savepoint: Option<Global<JObject<'static>>>,
    is_in_transaction: bool,
}

/// What a statement has given.
#[derive(Default)]
pub struct Outcome {
    /// The rows of all its results, as text. Null is empty.
    pub rows: Vec<Vec<String>>,
    /// How many rows its last change has matched.
    pub matched: u64,
}

/// Ends a session's connection from another thread, while a call is stuck on it.
pub struct Aborter(Arc<Global<Connection<'static>>>);

/// Closes a statement, a result or a stream when it is dropped.
pub(super) struct Closer(Global<JObject<'static>>);

impl Session {
    pub fn open(driver: &LoadedDriver, login: &Login) -> JavaResult<(Self, Facts)> {
        with_env(|env| {
            // Drivers look for their plug-ins, such as socket factories, through this loader.
            JThread::current_thread(env)?.set_context_class_loader(env, &**driver.class_loader)?;
            let properties = Properties::new(env)?;
            for (name, value) in &login.properties {
                let name = JString::new(env, name)?;
                let value = JString::new(env, value.expose_secret())?;
                properties.set_property(env, &name, &value)?;
            }
            let url = JString::new(env, login.url.expose_secret())?;
            let times = Times::new(env, login.time_api)?;
            let connection = driver.driver.connect(env, &url, &properties)?;
            let session = Self {
                connection: Arc::new(env.new_global_ref(&connection)?),
                times,
                cursor: None,
                prepared: HashMap::default(),
                savepoint: None,
                is_in_transaction: false,
            };
            let facts = Facts::read(env, &connection)?;
            if facts.has_transactions {
                connection.set_auto_commit(env, true)?;
            }
            if let Some(level) = login.isolation {
                connection.set_transaction_isolation(env, level)?;
            }
            Ok((session, facts))
        })
    }

    pub fn aborter(&self) -> Aborter {
        Aborter(self.connection.clone())
    }

    /// Runs statements whose results are small.
    pub fn run(&mut self, sql: &str) -> JavaResult<Outcome> {
        with_env(|env| {
            let statement = self.connection.create_statement(env)?;
            let _closer = Closer::new(env, &statement)?;
            let sql = JString::new(env, sql)?;
            let mut outcome = Outcome::default();
            let mut is_result = statement.execute(env, &sql)?;
            loop {
                if is_result {
                    let result = statement.get_result_set(env)?;
                    outcome.rows.extend(rows_as_text(env, &result)?);
                } else if let Ok(count) = u64::try_from(statement.get_update_count(env)?) {
                    outcome.matched = count;
                } else {
                    return Ok(outcome);
                }
                is_result = statement.get_more_results(env)?;
            }
        })
    }

    pub fn begin(&mut self) -> JavaResult<()> {
        with_env(|env| Ok(self.connection.set_auto_commit(env, false)?))?;
        self.is_in_transaction = true;
        Ok(())
    }

    /// Outside a transaction, it does nothing.
    pub fn commit(&mut self) -> JavaResult<()> {
        self.end_transaction(|env, connection| connection.commit(env))
    }

    /// Outside a transaction, it does nothing.
    pub fn rollback(&mut self) -> JavaResult<()> {
        self.end_transaction(|env, connection| connection.rollback(env))
    }

    pub fn set_savepoint(&mut self) -> JavaResult<()> {
        self.savepoint = Some(with_env(|env| {
            let savepoint = self.connection.set_savepoint(env)?;
            Ok(env.new_global_ref(savepoint)?)
        })?);
        Ok(())
    }

    pub fn rollback_to_savepoint(&mut self) -> JavaResult<()> {
        let Some(savepoint) = &self.savepoint else { return Ok(()) };
        with_env(|env| Ok(self.connection.rollback_to(env, savepoint)?))
    }

    /// Oracle and SQL Server refuse this, and keep a savepoint until its transaction ends.
    pub fn release_savepoint(&mut self) -> JavaResult<()> {
        let Some(savepoint) = self.savepoint.take() else { return Ok(()) };
        with_env(|env| {
            let released = self.connection.release_savepoint(env, &savepoint);
            optional(env, released).map(drop)
        })
    }

    fn end_transaction(
        &mut self,
        end: impl FnOnce(&mut Env<'_>, &Connection<'_>) -> jni::errors::Result<()>,
    ) -> JavaResult<()> {
        self.cursor = None;
        self.savepoint = None;
        if !self.is_in_transaction {
            return Ok(());
        }
        with_env(|env| {
            end(env, &self.connection)?;
            Ok(self.connection.set_auto_commit(env, true)?)
        })?;
        self.is_in_transaction = false;
        Ok(())
    }
}

/// Oracle commits when a connection is closed, so one that could not roll back is only aborted.
impl Drop for Session {
    fn drop(&mut self) {
        if self.rollback().is_ok() {
            self.prepared.clear();
            _ = with_env(|env| Ok(self.connection.close(env)?));
        } else {
            self.aborter().abort();
        }
    }
}

impl Aborter {
    /// With a driver that cannot abort, the call stays stuck until its socket fails.
    pub fn abort(&self) {
        _ = with_env(|env| {
            let executor = Executors::new_cached_thread_pool(env)?;
            Ok(self.0.abort(env, &executor)?)
        });
    }
}

impl Closer {
    pub(super) fn new(env: &Env<'_>, resource: &JObject<'_>) -> JavaResult<Self> {
        Ok(Self(env.new_global_ref(resource)?))
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        _ = with_env(|env| {
            Ok(env.call_method(&self.0, jni_str!("close"), jni_sig!("()V"), &[]).map(drop)?)
        });
    }
}

/// The cells are read in order, as Oracle's `LONG` columns need.
pub(super) fn rows_as_text(env: &mut Env<'_>, result: &ResultSet<'_>) -> JavaResult<Vec<Vec<String>>> {
    let width = result.get_meta_data(env)?.get_column_count(env)?;
    let mut rows = Vec::new();
    while result.next(env)? {
        let mut row = Vec::new();
        for index in 1..=width {
            let cell = result.get_string(env, index)?;
            row.push(text::lossy(env, &cell)?);
            env.delete_local_ref(cell);
        }
        rows.push(row);
    }
    Ok(rows)
}
