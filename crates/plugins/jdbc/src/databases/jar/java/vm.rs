//! The process's one JVM, which starts when a connector first needs it.

use std::sync::{Mutex, PoisonError};

use jni::errors::StartJvmError;
use jni::{Env, InitArgsBuilder, JNIVersion, JavaVM};

use super::bindings::{DriverManager, Runtime};
use super::exception::{JavaError, JavaResult};

/// Below the limit on a connect, so that a driver which honours it frees its thread.
const LOGIN_TIMEOUT_SECONDS: i32 = 40;

const OPTIONS: [&str; 11] = [
    // SIGTERM and Ctrl-C are the worker's.
    "-Xrs",
    // The heap starts small, and grows only with what is alive. A batch of rows dies within the young generation.
    "-Xms48m",
    "-Xmn32m",
    "-XX:+UseSerialGC",
    // With a second collector from `JAVA_TOOL_OPTIONS`, the JVM would end the process.
    "-XX:-UseG1GC",
    "-XX:-UseParallelGC",
    "-XX:-UseZGC",
    "-XX:-UseShenandoahGC",
    "-XX:-UsePerfData",
    // Drivers come from their own class loaders, and never from the working folder.
    "-Djava.class.path=/dev/null",
    // Drivers log URLs, with their passwords.
    "-Djava.util.logging.config.file=/dev/null",
];

/// Whether the JVM runs. It stays locked while the JVM starts.
static IS_RUNNING: Mutex<bool> = Mutex::new(false);

/// Starts the JVM, unless it runs. The error says where Java was looked for.
pub fn start() -> Result<(), String> {
    let mut is_running = IS_RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if *is_running {
        return Ok(());
    }
    let mut builder = InitArgsBuilder::new().version(JNIVersion::V1_8).ignore_unrecognized(true);
    for option in OPTIONS {
        builder = builder.option(option);
    }
    // Connect's scripts pass these on, and drivers take wallets, trust stores and Kerberos's files from them.
    let kafka_options = std::env::var("KAFKA_OPTS").unwrap_or_default();
    for property in kafka_options.split_whitespace().filter(|option| option.starts_with("-D")) {
        builder = builder.option(property);
    }
    let arguments = builder.build().map_err(|_| "`KAFKA_OPTS` has an option that Java cannot take")?;
    JavaVM::new(arguments).map_err(explain)?;
    *is_running = true;
    with_env(|env| Ok(DriverManager::set_login_timeout(env, LOGIN_TIMEOUT_SECONDS)?))
        .map_err(|error| error.message)
}

fn explain(error: StartJvmError) -> String {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let place = match variable("JAVA_HOME") {
        Some(home) => format!("under `JAVA_HOME`, which is {home}"),
        None => format!("by way of `java` on the `PATH`, which is {}", variable("PATH").unwrap_or_default()),
    };
    match error {
        StartJvmError::NotFound(_) => format!(
            "this database needs Java, and none was found {place}; install one, or point `JAVA_HOME` to one"
        ),
        other => {
            format!("the Java that was found {place} does not start: {}", culvert_error::describe(&other))
        }
    }
}

/// Runs `work` on this thread, and turns an exception that it leaves pending into the error.
pub fn with_env<T>(work: impl FnOnce(&mut Env<'_>) -> JavaResult<T>) -> JavaResult<T> {
    JavaVM::singleton()?.attach_current_thread(|env| work(env).map_err(|error| JavaError::catch(env, error)))
}

/// Ends the process if a JVM runs, and otherwise keeps one from starting. A plain exit would take the JVM's library
/// apart under its running threads.
pub fn exit_through_jvm(status: u8) {
    let is_running = IS_RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if *is_running {
        _ = with_env(|env| Ok(Runtime::get_runtime(env)?.halt(env, status.into())?));
    }
    std::mem::forget(is_running);
}
