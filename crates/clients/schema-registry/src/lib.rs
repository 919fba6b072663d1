//! The schema registry's client.
//!
//! A converter calls [`Registry::configure`] once, and gives each task a clone and a [`Cache`].
//!
//! - To read, [`unframe`] the message. When the cache lacks its id, compile [`Registry::schema`],
//!   with [`Registry::version`] as the root's version, or into [`Registry::reader_schema`].
//! - To write, when the cache lacks the Connect schema, generate its text and let
//!   [`Registry::choose`] find the id. Then [`frame`] each message.
//!
//! Calls block. A registry that is away gives `Error::Outage`, an unknown id `Error::Record`,
//! and refused credentials `Error::Login`.

mod cache;
mod client;
mod http;
mod keys;
mod policy;
mod rules;
mod wire;

pub use cache::Cache;
pub use client::{Chosen, Format, Import, Registered, Registry};
pub use keys::KEYS;
pub use wire::{SchemaId, frame, unframe};
