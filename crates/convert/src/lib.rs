//! Connect's converters.
