//! Connect's REST API, with the metrics and the status page. `openapi.yaml` describes each route.
//!
//! The `server` takes connections, the `guard` admits a request, and `routes` leads it to its handler. Handlers see the
//! worker through its [`WorkerContext`](culvert_worker::WorkerContext).

mod accounts;
mod admin;
mod configs;
mod guard;
pub mod keys;
mod life_cycle;
mod metrics;
mod offsets;
mod plugins;
mod reply;
mod request;
mod routes;
mod server;
mod settings;
mod tls;
mod ui;
mod views;

pub use server::RestServer;
pub use settings::RestSettings;
