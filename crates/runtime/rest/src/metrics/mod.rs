//! `/metrics`: Connect's metrics under the names that the JMX exporter's rules give them, and Culvert's own.
//!
//! As in Java, each worker tells of its own connectors and tasks.

mod lag;
mod page;
mod task;
mod worker;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use self::page::MetricsPage;
use crate::request::WorkerHandle;

pub(crate) async fn scrape(State(context): WorkerHandle) -> impl IntoResponse {
    let mut page = MetricsPage::default();
    let metrics = context.metrics.lock().clone();
    worker::add_all(&mut page, &context, &metrics);
    task::add_all(&mut page, &context, &metrics);
    lag::add_all(&mut page, &context, &metrics);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page.into_text())
}
