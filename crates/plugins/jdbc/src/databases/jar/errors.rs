//! Whose fault a driver's exception is.

use super::adapter::JarAdapter;
use super::java::{ExceptionKind, JavaError};
use crate::error::{DatabaseError, LoginKeys};

/// `error`'s message must hold no secret. A lost connection is never a record's fault, whatever its number says.
pub fn classify(mut error: JavaError, adapter: &dyn JarAdapter, login_keys: LoginKeys) -> DatabaseError {
    match (&*error.state, error.code) {
        ("", 0) => {}
        ("", code) => error.message += &format!(" [code {code}]"),
        (state, 0) => error.message += &format!(" [SQLSTATE {state}]"),
        (state, code) => error.message += &format!(" [SQLSTATE {state}, code {code}]"),
    }
    if error.kind == ExceptionKind::Certificate {
        return DatabaseError::Config(format!("{}; check the URL's TLS parameters", error.message));
    }
    match adapter.classify(&error, login_keys) {
        DatabaseError::Data(message) if error.is_about_connection() => DatabaseError::Outage(message),
        DatabaseError::Config(message) if is_lost_on_the_way(&error) => DatabaseError::Outage(message),
        classified => classified,
    }
}

/// Whether the connection failed without an answer from the server, which a refusal would have been.
fn is_lost_on_the_way(error: &JavaError) -> bool {
    error.kind == ExceptionKind::Connection && error.state.is_empty() && error.code == 0
}

/// By the SQLSTATE and the exception's class, which is all that JDBC promises.
pub fn standard_class(error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
    let message = error.message.clone();
    let is_refusal = ["28", "3D", "42"].iter().any(|class| error.state.starts_with(class));
    match error.kind {
        // Derby has the state of a rejected connection for a wrong password.
        _ if error.state == "08004" && message.contains("authentication failure") => {
            DatabaseError::login_refused(&message, login_keys)
        }
        ExceptionKind::Connection | ExceptionKind::Transient if !is_refusal => DatabaseError::Outage(message),
        // ODBC's states for a timeout, and the standard's for a database that takes only reads.
        _ if matches!(&*error.state, "HYT00" | "HYT01" | "S1T00" | "25006") => DatabaseError::Outage(message),
        _ => DatabaseError::of_state(&error.state, message, login_keys),
    }
}
