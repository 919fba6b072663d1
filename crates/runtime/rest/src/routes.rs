//! Which handler serves which path.

use std::sync::Arc;

use axum::http::header;
use axum::routing::{get, post, put};
use axum::{Extension, Router, middleware};
use culvert_worker::WorkerContext;
use tower_http::cors::{AllowOrigin, CorsLayer};

use crate::request::Scheme;
use crate::settings::RestSettings;
use crate::{admin, configs, guard, life_cycle, metrics, offsets, plugins, ui, views};

/// Which routes a listener serves.
#[derive(Clone, Copy)]
pub(crate) enum Routes {
    All,
    Main,
    Admin,
}

pub(crate) fn router(
    worker: &Arc<WorkerContext>,
    settings: &Arc<RestSettings>,
    routes: Routes,
    is_secure: bool,
) -> Router {
    let router = match routes {
        Routes::All => main_routes().merge(admin_routes()),
        Routes::Main => main_routes(),
        Routes::Admin => admin_routes(),
    };
    let router = router
        .layer(Extension(Scheme(if is_secure { "https" } else { "http" })))
        .layer(middleware::from_fn_with_state(settings.clone(), guard::guard))
        .with_state(worker.clone());
    let origins = match &settings.allowed_origins[..] {
        [] => return router,
        origins if origins.iter().any(|origin| origin == "*") => AllowOrigin::any(),
        origins => AllowOrigin::list(origins.to_vec()),
    };
    let cors = CorsLayer::new().allow_origin(origins).allow_methods(settings.allowed_methods.clone());
    router.layer(cors.allow_headers([header::CONTENT_TYPE, header::AUTHORIZATION]))
}

fn main_routes() -> Router<Arc<WorkerContext>> {
    let connector = Router::new()
        .route("/", get(views::info).delete(life_cycle::delete))
        .route("/config", get(views::config).put(configs::put).patch(configs::patch))
        .route("/status", get(views::status))
        .route("/pause", put(life_cycle::pause))
        .route("/resume", put(life_cycle::resume))
        .route("/stop", put(life_cycle::stop))
        .route("/restart", post(life_cycle::restart))
        .route("/tasks", get(views::tasks))
        .route("/tasks/{task}/status", get(views::task_status))
        .route("/tasks/{task}/restart", post(life_cycle::restart_task))
        .route("/topics", get(views::topics))
        .route("/topics/reset", put(life_cycle::reset_topics))
        .route("/offsets", get(offsets::get).patch(offsets::alter).delete(offsets::reset));
    Router::new()
        .route("/", get(admin::identity))
        .route("/health", get(admin::health))
        .route("/connectors", get(views::list).post(configs::create))
        .nest("/connectors/{name}", connector)
        .route("/connector-plugins", get(plugins::list))
        .route("/connector-plugins/{class}/config", get(plugins::definitions))
        .route("/connector-plugins/{class}/config/validate", put(plugins::validate))
        .route("/metrics", get(metrics::scrape))
        .route(
            "/openapi.yaml",
            get(([(header::CONTENT_TYPE, "application/yaml")], include_str!("openapi.yaml"))),
        )
        .nest("/ui", ui::routes())
}

fn admin_routes() -> Router<Arc<WorkerContext>> {
    Router::new()
        .route("/admin/loggers", get(admin::loggers))
        .route("/admin/loggers/{name}", get(admin::logger).put(admin::set_logger))
}
