use std::fmt::Display;

use culvert_error::Error;

/// Completes "waiting for …".
pub const DATABASE: &str = "the database";

pub type Result<T, E = DatabaseError> = std::result::Result<T, E>;

/// Why a call to a database did not work. The source and the sink act on more kinds than Culvert's [`Error`] has, and
/// convert to that at their edge.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DatabaseError {
    /// The call may work on a new connection.
    #[error("{0}")]
    Outage(String),
    /// A value or a row is not acceptable. The connection is still good.
    #[error("{0}")]
    Data(String),
    /// The call will not work until a person acts.
    #[error("{0}")]
    Config(String),
    /// The server has refused the user or the password.
    #[error("{0}")]
    Login(String),
    /// A person has to act, and a second look on a new connection could miss the cause.
    #[error("{0}")]
    Conclusive(String),
    /// The caller no longer wants the result. The connection is of no further use.
    #[error("interrupted")]
    Interrupted,
}

/// The names of the keys that hold the user and the password, as the config in hand spells them.
#[derive(Clone, Copy, Debug)]
pub struct LoginKeys {
    /// Such as `connection.user`.
    pub user: &'static str,
    /// Such as `connection.password`.
    pub password: &'static str,
}

impl DatabaseError {
    /// A [`Self::Login`] that names the keys to check.
    pub fn login_refused(message: &str, keys: LoginKeys) -> Self {
        Self::Login(format!("{message}; check `{}` and `{}`", keys.user, keys.password))
    }

    /// Goes by the class of the SQLSTATE. An outage must never be taken for a record's fault.
    pub fn of_state(state: &str, message: String, login_keys: LoginKeys) -> Self {
        match state.get(..2).unwrap_or_default() {
            "08" | "40" | "53" | "57" | "58" => Self::Outage(message),
            "21" | "22" | "23" | "44" | "45" => Self::Data(message),
            "28" => Self::login_refused(&message, login_keys),
            _ => Self::Config(message),
        }
    }

    /// The same error, with `place` before its text.
    pub fn at(mut self, place: impl Display) -> Self {
        if let Self::Outage(text)
        | Self::Data(text)
        | Self::Config(text)
        | Self::Login(text)
        | Self::Conclusive(text) = &mut self
        {
            *text = format!("{place}: {text}");
        }
        self
    }
}

/// An error that reaches a task's edge cannot be put down to one record.
impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        match error {
            DatabaseError::Data(text) | DatabaseError::Config(text) | DatabaseError::Conclusive(text) => {
                Self::config(text)
            }
            DatabaseError::Login(text) => Self::login(text),
            DatabaseError::Outage(text) => Self::outage(DATABASE, text),
            DatabaseError::Interrupted => Self::retry(error.to_string()),
        }
    }
}
