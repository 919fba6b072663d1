//! Renews a client's credential on a thread of its own. librdkafka's callback would run only while the client
//! is polled, and an idle producer is not.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use culvert_config::ExposeSecret;
use culvert_error::Error;

use super::Handle;
use crate::native::set_token;
use crate::security::{Credential, Login};

const RETRY_DELAY: Duration = Duration::from_secs(2);
const MIN_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);

/// Gives the client the `first` credential, and new ones for as long as the client lives. Failures go to the client's notes.
pub(super) fn keep_logged_in<C: Handle>(
    client: &Arc<C>,
    first: Result<Credential, Error>,
    login: Box<dyn Login>,
) -> Result<(), Error> {
    let (alive, end) = channel();
    client.context().notes().stop_renewal = Some(alive);
    let client = Arc::downgrade(client);
    let span = tracing::Span::current();
    let mut pause = install(&client, first);
    let keep = move || {
        let _span = span.enter();
        while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = install(&client, login.renew());
        }
    };
    let thread = std::thread::Builder::new().name("kafka-login".to_owned()).spawn(keep);
    thread
        .map(drop)
        .map_err(|error| Error::config(format!("cannot start a thread: {error}")).with_source(error))
}

/// Hands a credential to the client. Returns how long to wait before the next renewal.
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
    outcome.unwrap_or(RETRY_DELAY).max(MIN_RENEWAL_INTERVAL)
}
