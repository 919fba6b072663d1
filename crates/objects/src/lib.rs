//! The object sink.
