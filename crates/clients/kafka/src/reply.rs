//! Answers that a thread polls for between its other work.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use culvert_error::Error;

/// The answer to a request that is under way. Its arrival unparks the thread that made the request.
///
/// Every request ends by itself, with a timeout if need be. Dropping a reply does not recall its request.
pub struct Reply<T>(Pin<Box<dyn Future<Output = Result<T, Error>>>>);

impl<T> Reply<T> {
    /// Wraps a future that needs no waker, since it is polled whenever the thread wakes.
    pub fn new(answer: impl Future<Output = Result<T, Error>> + 'static) -> Self {
        Self(Box::pin(answer))
    }

    /// The answer, if it has come. It must not be called again after that.
    pub fn poll(&mut self) -> Poll<Result<T, Error>> {
        self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }

    /// Blocks until the answer has come.
    pub fn wait(mut self) -> Result<T, Error> {
        loop {
            match self.poll() {
                Poll::Ready(answer) => return answer,
                Poll::Pending => std::thread::park_timeout(Duration::from_secs(1)),
            }
        }
    }
}
