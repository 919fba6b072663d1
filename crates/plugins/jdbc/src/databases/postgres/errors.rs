//! Whose fault the server's error is.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::ErrorResponseBody;

use crate::error::{DatabaseError, LoginKeys};

#[derive(Default)]
pub struct Refusal {
    pub state: String,
    pub message: String,
    /// Whether it ends the connection.
    pub is_fatal: bool,
}

impl Refusal {
    pub fn read(body: &ErrorResponseBody) -> Self {
        let mut refusal = Self::default();
        let mut fields = body.fields();
        while let Ok(Some(field)) = fields.next() {
            let text = String::from_utf8_lossy(field.value_bytes());
            match field.type_() {
                b'C' => refusal.state = text.into_owned(),
                b'M' => refusal.message.insert_str(0, &text),
                b'D' => refusal.message += &format!(" ({text})"),
                b'V' => refusal.is_fatal = text == "FATAL",
                _ => {}
            }
        }
        refusal
    }

    pub fn classify(self, login_keys: LoginKeys) -> DatabaseError {
        let Self { state, message, is_fatal } = self;
        match &*state {
            // A lock's timeout, a transaction's, and a primary that has become a replica.
            "55P03" | "25P03" | "25P04" | "25006" => DatabaseError::Outage(message),
            // A database that takes no connections just now.
            "55000" if is_fatal => DatabaseError::Outage(message),
            // PgBouncer has this one state for all of its own errors.
            "08P01" if message.contains("authentication failed") => {
                DatabaseError::login_refused(&message, login_keys)
            }
            "08P01" if message.starts_with("no such") || message.starts_with("unsupported startup") => {
                DatabaseError::Config(message)
            }
            // A value too large for its index, and a trigger's exception.
            "54000" | "P0001" => DatabaseError::Data(message),
            _ => DatabaseError::of_state(&state, message, login_keys),
        }
    }
}

/// An I/O error that the socket has not classed comes from a message that cannot be written or read.
impl From<io::Error> for DatabaseError {
    fn from(error: io::Error) -> Self {
        Self::Config(format!("a message is not valid in PostgreSQL's protocol: {error}"))
    }
}
