//! Culvert's one error type. Its variant says who has to act, and so what a task does next.
//!
//! ```
//! use std::error::Error as _;
//!
//! use culvert_error::Error;
//!
//! let cause = std::io::Error::other("connection refused");
//! let error = Error::outage("the store", format!("cannot connect: {cause}")).with_source(cause).at("my-bucket");
//! assert_eq!(error.to_string(), "my-bucket: cannot connect: connection refused");
//! assert_eq!(error.service(), Some("the store"));
//! assert!(error.source().is_some());
//! ```

use std::fmt::{self, Display};
use std::sync::Arc;

/// Something outside Culvert that can be away. It completes "waiting for …".
pub type Service = &'static str;

/// Why something did not work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// This record cannot be handled, and the next one may be fine. The `errors.*` keys decide what becomes of it.
    Record(Reason),
    /// Nothing has changed, and the same work will succeed later. It is retried, and never becomes a dead letter.
    Outage(Reason),
    /// Nothing will work until a person changes a setting.
    Config(Reason),
    /// A service has refused the credentials. Nothing will work with them, but a config provider may have newer ones.
    Login(Reason),
    /// Culvert has a bug.
    Internal(Reason),
}

/// What it is about a record that does not suit the config. Every record that has the same fails too, so skipping them
/// is no cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The type of its key or value, or that this has no schema.
    Type,
    /// Its schema's fields or name.
    Schema,
}

/// An error's message, and what lies behind it. It is boxed, so that a `Result` stays small on the paths of records.
#[derive(Clone)]
pub struct Reason(Box<Details>);

#[derive(Clone)]
struct Details {
    message: String,
    service: Option<Service>,
    mismatch: Option<Mismatch>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// A message is complete by itself: it gives the cause and the likely fix. The worker adds the connector and the record.
impl Error {
    /// An [`Error::Record`].
    #[cold]
    pub fn record(message: impl Into<String>) -> Self {
        Self::Record(Reason::new(message.into(), None))
    }

    /// An [`Error::Record`] for a [`Mismatch::Type`].
    #[cold]
    pub fn wrong_type(message: impl Into<String>) -> Self {
        Self::record(message).with_mismatch(Mismatch::Type)
    }

    /// An [`Error::Record`] for a [`Mismatch::Schema`].
    #[cold]
    pub fn wrong_schema(message: impl Into<String>) -> Self {
        Self::record(message).with_mismatch(Mismatch::Schema)
    }

    /// An [`Error::Outage`] of `service`.
    #[cold]
    pub fn outage(service: Service, message: impl Into<String>) -> Self {
        Self::Outage(Reason::new(message.into(), Some(service)))
    }

    /// An [`Error::Outage`] in which no service is away: the work was overtaken, as by a rebalance, and is done again.
    #[cold]
    pub fn retry(message: impl Into<String>) -> Self {
        Self::Outage(Reason::new(message.into(), None))
    }

    /// An [`Error::Config`].
    #[cold]
    pub fn config(message: impl Into<String>) -> Self {
        Self::Config(Reason::new(message.into(), None))
    }

    /// An [`Error::Login`].
    #[cold]
    pub fn login(message: impl Into<String>) -> Self {
        Self::Login(Reason::new(message.into(), None))
    }

    /// An [`Error::Internal`].
    #[cold]
    pub fn internal(message: impl Into<String>) -> Self {
        Self::Internal(Reason::new(format!("{}; this is a bug in Culvert", message.into()), None))
    }

    /// Keeps the error that has led to this one. It is not shown, so the message has to say what matters of it.
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.reason_mut().0.source = Some(Arc::new(source));
        self
    }

    /// The same error as one that ends a task, for where no record is at fault and nothing can be retried.
    pub fn into_fatal(self) -> Self {
        match self {
            Self::Record(reason) | Self::Outage(reason) => Self::Config(reason),
            Self::Config(_) | Self::Login(_) | Self::Internal(_) => self,
        }
    }

    /// The same error, with `place` before its message.
    pub fn at(self, place: impl Display) -> Self {
        self.map_message(|message| format!("{place}: {message}"))
    }

    /// The same error, with the message that `rewrite` makes of its own.
    pub fn map_message(mut self, rewrite: impl FnOnce(&str) -> String) -> Self {
        let details = &mut self.reason_mut().0;
        details.message = rewrite(&details.message);
        self
    }

    /// The service that is away, if one is.
    pub fn service(&self) -> Option<Service> {
        self.reason().service()
    }

    /// What the record shares with all others that would fail in this way. `None` if the fault is its own.
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.reason().0.mismatch
    }

    fn with_mismatch(mut self, mismatch: Mismatch) -> Self {
        self.reason_mut().0.mismatch = Some(mismatch);
        self
    }

    fn reason(&self) -> &Reason {
        let (Self::Record(reason)
        | Self::Outage(reason)
        | Self::Config(reason)
        | Self::Login(reason)
        | Self::Internal(reason)) = self;
        reason
    }

    fn reason_mut(&mut self) -> &mut Reason {
        let (Self::Record(reason)
        | Self::Outage(reason)
        | Self::Config(reason)
        | Self::Login(reason)
        | Self::Internal(reason)) = self;
        reason
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason().fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source = self.reason().0.source.as_deref()?;
        Some(source)
    }
}

impl Reason {
    fn new(message: String, service: Option<Service>) -> Self {
        Self(Box::new(Details { message, service, mismatch: None, source: None }))
    }

    /// The text for a person.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The service that is away, if one is.
    pub fn service(&self) -> Option<Service> {
        self.0.service
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, service, mismatch, source } = &*self.0;
        f.debug_struct("Reason")
            .field("message", message)
            .field("service", service)
            .field("mismatch", mismatch)
            .field("source", source)
            .finish()
    }
}

/// Sources cannot be compared, and do not count.
impl PartialEq for Reason {
    fn eq(&self, other: &Self) -> bool {
        (self.message(), self.service()) == (other.message(), other.service())
    }
}

impl Eq for Reason {}

/// The message of any `error`, followed by those of its sources. It ends at an [`Error`], whose message is complete.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    match error.source() {
        Some(source) if !error.is::<Error>() => format!("{error}: {}", describe(source)),
        _ => error.to_string(),
    }
}
