//! What a Java exception says, as plain data.

use jni::objects::JThrowable;
use jni::strings::JNIStr;
use jni::{Env, jni_str};

use super::bindings::SqlException;
use super::text;

const MAX_CAUSES: usize = 8;

/// The first class that any of an exception's causes has decides.
const KINDS: [(&JNIStr, ExceptionKind); 14] = [
    (jni_str!("java/security/cert/CertificateException"), ExceptionKind::Certificate),
    (jni_str!("java/net/SocketException"), ExceptionKind::Connection),
    (jni_str!("java/net/UnknownHostException"), ExceptionKind::Connection),
    (jni_str!("java/io/EOFException"), ExceptionKind::Connection),
    (jni_str!("java/io/InterruptedIOException"), ExceptionKind::Connection),
    (jni_str!("java/nio/channels/ClosedChannelException"), ExceptionKind::Connection),
    (jni_str!("java/sql/SQLRecoverableException"), ExceptionKind::Connection),
    (jni_str!("java/sql/SQLTransientConnectionException"), ExceptionKind::Connection),
    (jni_str!("java/sql/SQLNonTransientConnectionException"), ExceptionKind::Connection),
    (jni_str!("java/sql/SQLTransientException"), ExceptionKind::Transient),
    (jni_str!("java/lang/OutOfMemoryError"), ExceptionKind::Transient),
    (jni_str!("java/sql/SQLFeatureNotSupportedException"), ExceptionKind::Unsupported),
    (jni_str!("java/lang/UnsupportedOperationException"), ExceptionKind::Unsupported),
    (jni_str!("java/lang/LinkageError"), ExceptionKind::Unsupported),
];

pub type JavaResult<T> = Result<T, JavaError>;

/// An exception with its causes. The message may hold the URL, and so a password.
#[derive(Clone, Debug, Default)]
pub struct JavaError {
    pub message: String,
    /// The SQLSTATE, or empty.
    pub state: String,
    /// The vendor's number for it, or 0.
    pub code: i32,
    pub kind: ExceptionKind,
}

/// What the classes of an exception and its causes say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExceptionKind {
    /// The server's certificate is not trusted.
    Certificate,
    /// The connection is lost, or was never made.
    Connection,
    /// The same call may work later.
    Transient,
    /// The driver lacks the method, or a class that it needs.
    Unsupported,
    /// The driver has refused the value for the parameter with this index, from 0.
    Parameter(usize),
    #[default]
    Other,
}

impl JavaError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Takes the pending exception. Without one, `error` stands.
    pub(super) fn catch(env: &mut Env<'_>, error: impl Into<Self>) -> Self {
        let Some(thrown) = env.exception_occurred() else { return error.into() };
        env.exception_clear();
        let described = env.with_local_frame(64, |env| describe(env, &thrown));
        env.exception_clear();
        described.unwrap_or_else(|_| Self::new("the driver threw an exception that cannot be read"))
    }

    /// Whether the connection itself has failed.
    pub fn is_about_connection(&self) -> bool {
        self.kind == ExceptionKind::Connection || self.state.starts_with("08")
    }
}

/// An exception stays pending, for [`JavaError::catch`].
impl From<jni::errors::Error> for JavaError {
    fn from(error: jni::errors::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// `None` if the call has failed on a connection that still works. Drivers leave out much of JDBC, each with another
/// exception.
pub(super) fn optional<T>(env: &mut Env<'_>, outcome: jni::errors::Result<T>) -> JavaResult<Option<T>> {
    match outcome.map_err(|error| JavaError::catch(env, error)) {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_about_connection() => Err(error),
        Err(_) => Ok(None),
    }
}

fn describe(env: &mut Env<'_>, thrown: &JThrowable<'_>) -> JavaResult<JavaError> {
    let chain = causes(env, thrown)?;
    let mut error = JavaError::default();
    for cause in &chain {
        let message = if let Ok(refusal) = env.as_cast::<SqlException>(cause) {
            if error.state.is_empty() {
                let state = refusal.get_sql_state(env)?;
                error.state = text::lossy(env, &state)?;
            }
            if error.code == 0 {
                error.code = refusal.get_error_code(env)?;
            }
            let message = cause.get_message(env)?;
            text::lossy(env, &message)?
        } else {
            text::of_object(env, cause)?
        };
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let without_class = message.split_once(": ").map_or(&*message, |(_, rest)| rest);
        if error.message.is_empty() {
            error.message = message;
        } else if !error.message.contains(without_class) {
            error.message += &format!(" ({message})");
        }
    }
    error.kind = kind_of(env, &chain)?;
    Ok(error)
}

/// The exception and its causes. A batch's own exception gives way to its row's, which does not repeat the statement.
fn causes<'local>(env: &mut Env<'local>, thrown: &JThrowable<'_>) -> JavaResult<Vec<JThrowable<'local>>> {
    let mut next = env.new_local_ref(thrown)?;
    if env.is_instance_of(thrown, jni_str!("java/sql/BatchUpdateException"))? {
        let of_row = env.as_cast::<SqlException>(thrown)?.get_next_exception(env)?;
        if !of_row.is_null() {
            next = of_row.into();
        }
    }
    let mut chain = Vec::new();
    while !next.is_null() && chain.len() < MAX_CAUSES {
        let cause = next.get_cause(env)?;
        chain.push(std::mem::replace(&mut next, cause));
    }
    Ok(chain)
}

fn kind_of(env: &mut Env<'_>, chain: &[JThrowable<'_>]) -> JavaResult<ExceptionKind> {
    for (class, kind) in KINDS {
        for cause in chain {
            if env.is_instance_of(cause, class)? {
                return Ok(kind);
            }
        }
    }
    Ok(ExceptionKind::Other)
}
