//! What the three kinds of client have in common.

mod renewal;

use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::admin::AdminClient;
use rdkafka::client::Client;
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::producer::{BaseProducer, Producer};

use self::renewal::keep_logged_in;
use crate::context::Context;
use crate::error::from_client;
use crate::{BROKER, Properties};

const FIRST_ATTEMPT_TIMEOUT: Duration = Duration::from_millis(250);

/// One of librdkafka's clients: a consumer, a producer or an admin client.
pub(crate) trait Handle: FromClientConfigAndContext<Context> + Send + Sync + 'static {
    fn client(&self) -> &Client<Context>;

    /// Runs one callback, if any waits.
    fn serve(&self) {}

    /// Prepares a client that nobody else holds yet.
    fn equip(self) -> Self {
        self
    }

    fn context(&self) -> &Context {
        self.client().context()
    }

    /// Starts to connect. A login that is refused at once is an error.
    fn start(properties: &Properties) -> Result<Arc<Self>, Error> {
        let (config, login) = properties.config()?;
        // A client connects at once, so its ticket must be there before it.
        let login = login.map(|login| (login.renew(), login));
        let client = Arc::new(
            config.create_with_context::<_, Self>(Context::new(&config)).map_err(from_client)?.equip(),
        );
        if let Some((first, login)) = login {
            keep_logged_in(&client, first, login)?;
        }
        let fatal = client.context().notes().fatal.take();
        fatal.map_or(Ok(client), Err)
    }

    /// Runs every callback that waits, and returns what they have found to be fatal.
    fn catch_up(&self) -> Result<(), Error> {
        loop {
            self.serve();
            let mut notes = self.context().notes();
            if !std::mem::take(&mut notes.called) {
                return notes.settle();
            }
        }
    }

    /// Repeats a request with ever longer timeouts, so that a refusal is told at once and in its own words.
    fn ask<T>(&self, timeout: Duration, request: impl Fn(Duration) -> KafkaResult<T>) -> Result<T, Error> {
        let deadline = Instant::now() + timeout;
        let mut slice = FIRST_ATTEMPT_TIMEOUT;
        loop {
            let asked = Instant::now();
            let error = match request(slice).map_err(from_client) {
                Err(Error::Outage(error)) => error,
                outcome => return outcome,
            };
            self.catch_up()?;
            if Instant::now() >= deadline {
                return Err(Error::outage(BROKER, self.context().notes().silence(error.message())));
            }
            std::thread::sleep(FIRST_ATTEMPT_TIMEOUT.saturating_sub(asked.elapsed()));
            slice = (slice * 2)
                .min(deadline.saturating_duration_since(Instant::now()))
                .max(FIRST_ATTEMPT_TIMEOUT);
        }
    }
}

impl Handle for BaseConsumer<Context> {
    fn client(&self) -> &Client<Context> {
        Consumer::client(self)
    }

    /// An event unparks the thread that has made it.
    fn equip(mut self) -> Self {
        let thread = std::thread::current();
        self.set_nonempty_callback(move || thread.unpark());
        self
    }

    fn serve(&self) {
        if let Some(Ok(_)) = self.poll(Duration::ZERO) {
            Handle::context(self).notes().note_stray_record();
        }
    }
}

impl Handle for BaseProducer<Context> {
    fn client(&self) -> &Client<Context> {
        Producer::client(self)
    }

    fn serve(&self) {
        self.poll(Duration::ZERO);
    }
}

impl Handle for AdminClient<Context> {
    fn client(&self) -> &Client<Context> {
        self.inner()
    }
}
