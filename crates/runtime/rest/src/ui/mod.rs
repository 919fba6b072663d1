//! The status page: static files, the `overview` with which they draw the whole cluster, and the `details` of one connector.

mod details;
mod masking;
mod overview;

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};
use culvert_worker::WorkerContext;

pub(crate) fn routes() -> Router<Arc<WorkerContext>> {
    let script = |text| file("text/javascript; charset=utf-8", text);
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("assets/index.html")))
        .route("/page.css", file("text/css; charset=utf-8", include_str!("assets/page.css")))
        .route("/page.js", script(include_str!("assets/page.js")))
        .route("/api.js", script(include_str!("assets/api.js")))
        .route("/details.js", script(include_str!("assets/details.js")))
        .route("/hold.js", script(include_str!("assets/hold.js")))
        .route("/lines.js", script(include_str!("assets/lines.js")))
        .route("/model.js", script(include_str!("assets/model.js")))
        .route("/text.js", script(include_str!("assets/text.js")))
        .route("/overview", get(overview::get))
        .route("/connectors/{name}", get(details::config_and_errors))
        .route("/connectors/{name}/offsets", get(details::offsets))
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Arc<WorkerContext>> {
    get(([(header::CONTENT_TYPE, kind)], text))
}
