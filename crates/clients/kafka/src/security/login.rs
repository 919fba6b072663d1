//! Credentials that expire, and where they come from.

use std::time::{Duration, SystemTime};

use culvert_config::SecretString;
use culvert_error::Error;

/// A source of credentials that expire.
pub(crate) trait Login: Send {
    /// Gets a new credential. It may block, but not for long.
    fn renew(&self) -> Result<Credential, Error>;
}

pub(crate) enum Credential {
    Token {
        value: SecretString,
        expiry: SystemTime,
        extensions: Vec<(String, String)>,
    },
    /// A Kerberos ticket. It lies in the ticket cache, and should be renewed after this long.
    Ticket(Duration),
}
