use std::fmt::Display;

use culvert_error::Error as Failure;

/// Completes "waiting for …".
pub const DATABASE: &str = "the database";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to a database did not work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It may work on a new connection.
    #[error("{0}")]
    Outage(String),
    /// A value or a row is not acceptable. The connection is still good.
    #[error("{0}")]
    Data(String),
    /// It will not work until a person acts.
    #[error("{0}")]
    Config(String),
    /// The same, and a second look on a new connection could miss it.
    #[error("{0}")]
    Conclusive(String),
    /// Its caller no longer wants the result. The connection is of no further use.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// By the SQL standard's classes. An outage must never be taken for a record's fault.
    pub fn of_state(state: &str, message: String) -> Self {
        match state.get(..2).unwrap_or_default() {
            "08" | "40" | "53" | "57" | "58" => Self::Outage(message),
            "21" | "22" | "23" | "44" | "45" => Self::Data(message),
            "28" => Self::Config(format!("{message}; check `connection.user` and `connection.password`")),
            _ => Self::Config(message),
        }
    }

    /// The same error, with `place` before its text.
    pub fn at(mut self, place: impl Display) -> Self {
        if let Self::Outage(text) | Self::Data(text) | Self::Config(text) | Self::Conclusive(text) = &mut self
        {
            *text = format!("{place}: {text}");
        }
        self
    }
}

/// What has got this far cannot be put down to one record.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Data(text) | Error::Config(text) | Error::Conclusive(text) => Self::config(text),
            Error::Outage(text) => Self::outage(DATABASE, text),
            Error::Interrupted => Self::retry(error.to_string()),
        }
    }
}
