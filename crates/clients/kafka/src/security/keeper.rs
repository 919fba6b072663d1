//! Renews a client's credential on a thread of its own. librdkafka's callback would run only while the client
//! is polled, and an idle producer is not.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use crate::client::Handle;
use crate::native::set_token;
use culvert_config::{ExposeSecret, SecretString};
use culvert_error::Error;

const AFTER_FAILURE: Duration = Duration::from_secs(2);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// A source of credentials that expire.
pub(crate) trait Login: Send {
    /// It may block, but not for long.
    fn renew(&self) -> Result<Credential, Error>;
}

pub(crate) enum Credential {
    Token {
        value: SecretString,
        expiry: SystemTime,
        extensions: Vec<(String, String)>,
    },
    /// It lies in the ticket cache, and should be renewed after this long.
    Ticket(Duration),
}

/// Gives the client the `first` credential, and new ones for as long as the client lives. Failures go to the client's notes.
pub(crate) fn keep_logged_in<C: Handle>(
    client: &Arc<C>,
    first: Result<Credential, Error>,
    login: Box<dyn Login>,
) -> Result<(), Error> {
    let (alive, end) = channel();
    client.context().notes().keeper = Some(alive);
    let (client, span) = (Arc::downgrade(client), tracing::Span::current());
    let mut pause = install(&client, first);
    let keep = move || {
        let _span = span.enter();
        while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = install(&client, login.renew());
        }
    };
    let thread = std::thread::Builder::new().name("kafka-login".to_owned()).spawn(keep);
    thread.map(drop).map_err(|error| Error::config(format!("cannot start a thread: {error}")))
}

/// Returns how long to wait before the next time.
fn install<C: Handle>(client: &Weak<C>, credential: Result<Credential, Error>) -> Duration {
    let Some(client) = client.upgrade() else { return Duration::ZERO };
    let outcome = credential.and_then(|credential| match credential {
        Credential::Ticket(interval) => Ok(interval),
        Credential::Token { value, expiry, extensions } => {
            set_token(client.client(), value.expose_secret(), expiry, &extensions).map_err(Error::config)?;
            Ok(expiry.duration_since(SystemTime::now()).unwrap_or_default() / 2)
        }
    });
    client.context().notes().note_login(outcome.as_ref().err());
    outcome.unwrap_or(AFTER_FAILURE).max(SHORTEST_PAUSE)
}
