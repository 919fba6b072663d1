//! Taking a failed request apart, and the meanings that all stores give to HTTP's statuses.

use std::error::Error;
use std::iter::successors;

use http::StatusCode;

use crate::store::StoreError;

/// Whether a request reads or writes, which decides the permission that it needs.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

/// How a request has failed.
pub(crate) enum Failure {
    /// The transport or the credentials have said what it means.
    Classed(StoreError),
    /// The store's own rules must say what it means.
    Rejected(Rejection),
}

/// A reply that is no success. S3, GCS and Azure all give a `<Code>` and a `<Message>`.
pub(crate) struct Rejection {
    /// `None` for a success that could not be read, or that holds an error.
    pub status: Option<StatusCode>,
    /// The body, or what `object_store` says of it. It may echo a token or a signature, so it is never repeated whole.
    text: String,
}

impl Failure {
    /// What the failure means. `classify` is the store's own rules.
    pub fn explain(self, classify: impl FnOnce(&Rejection) -> StoreError) -> StoreError {
        match self {
            Self::Classed(error) => error,
            Self::Rejected(rejection) => classify(&rejection),
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Classed(error)
    }
}

/// `object_store` offers a reply's status and body as text alone.
impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        if let object_store::Error::InvalidPath { source } = &error {
            let cause = format!("the bucket has a name that cannot be handled: {source}; rename it");
            return Self::Classed(StoreError::Refused(cause));
        }
        let causes = successors(Some(&error as &dyn Error), |&error| error.source());
        if let Some(own) = causes.clone().find_map(|cause| cause.downcast_ref::<StoreError>()) {
            return Self::Classed(own.clone());
        }
        let text = causes.last().unwrap_or(&error).to_string();
        let status = between(&text, "non-2xx status code: ", " ").and_then(|digits| digits.parse().ok());
        Self::Rejected(Rejection { status, text })
    }
}

impl Rejection {
    pub fn new(status: StatusCode, body: impl Into<String>) -> Self {
        Self { status: Some(status), text: body.into() }
    }

    pub fn status_number(&self) -> Option<u16> {
        self.status.map(|status| status.as_u16())
    }

    /// The error's code. It is empty if the reply has none, as no reply to HEAD has.
    pub fn code(&self) -> &str {
        self.element("Code").unwrap_or_default()
    }

    /// The first line of an element of the body.
    pub fn element(&self, name: &str) -> Option<&str> {
        between(&self.text, &format!("<{name}>"), &format!("</{name}>"))?.lines().next()
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.text.contains(words)
    }

    /// What may be repeated of the reply.
    pub fn answer(&self) -> String {
        match (self.code(), self.status) {
            ("", Some(status)) => status.to_string(),
            ("", None) => self.text.clone(),
            (code, _) => format!("{code} ({})", self.element("Message").unwrap_or_default()),
        }
    }

    /// What the status means in any store, if it settles the matter.
    pub fn by_status(&self) -> Option<StoreError> {
        match self.status_number() {
            Some(304 | 412) => Some(StoreError::Changed),
            Some(407) => Some(proxy_refusal()),
            Some(408 | 409 | 429 | 503) => Some(StoreError::Transient(self.answer())),
            None | Some(499 | 500 | 502..) => Some(StoreError::Unanswered(self.answer())),
            Some(_) => None,
        }
    }
}

pub(super) fn proxy_refusal() -> StoreError {
    StoreError::Login("the proxy refused the request; check the proxy's user and password".to_owned())
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
