//! Sockets and connections.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use culvert_worker::WorkerContext;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;
use tower_http::normalize_path::NormalizePath;

use crate::guard::CLIENT_TIMEOUT;
use crate::routes::{Routes, router};
use crate::settings::{Address, DEFAULT_PORT, RestSettings};

/// At this many, the oldest is closed. So idle clients neither lock others out, nor take the tasks' descriptors.
const MAX_CONNECTIONS: usize = 256;

/// The REST API's sockets, which are bound and not yet served. The default serves nothing.
#[derive(Default)]
pub struct RestServer {
    settings: Option<Arc<RestSettings>>,
    listeners: Vec<Listener>,
}

struct Listener {
    socket: TcpListener,
    address: Address,
    routes: Routes,
}

impl RestServer {
    /// Binds every listener. If one cannot be bound and the API `is_optional`, that is logged and none is served.
    pub fn bind(settings: RestSettings, is_optional: bool) -> io::Result<Self> {
        let listeners = match bind_all(&settings) {
            Ok(listeners) => listeners,
            Err(error) if !is_optional => return Err(error),
            Err(error) => {
                if settings.is_requested {
                    tracing::warn!("going on without the REST API: {error}");
                } else {
                    tracing::info!("going on without the REST API: {error}");
                }
                Vec::new()
            }
        };
        Ok(Self { settings: Some(Arc::new(settings)), listeners })
    }

    /// The host and port by which the worker is known.
    pub fn worker_id(&self) -> String {
        let settings = self.settings.as_deref();
        let first = self.listeners.first().map(|listener| &listener.address);
        let host = settings.filter(|settings| !settings.is_private).and_then(|settings| {
            settings.advertised_host.as_ref().or(first.and_then(Address::specific_host))
        });
        let host = host.cloned().unwrap_or_else(host_name);
        let port =
            settings.and_then(|settings| settings.advertised_port).or(first.map(|address| address.port));
        format!("{host}:{}", port.unwrap_or(DEFAULT_PORT))
    }

    /// Starts to answer requests, on `runtime`.
    pub fn serve(self, worker: &Arc<WorkerContext>, runtime: &Handle) -> io::Result<()> {
        let Some(settings) = &self.settings else { return Ok(()) };
        let _runtime = runtime.enter();
        for Listener { socket, address, routes } in self.listeners {
            let reach = if settings.is_private {
                ", for this machine only; `listeners` opens it to others"
            } else {
                ""
            };
            tracing::info!("the REST API is at {address}{reach}");
            if !matches!(routes, Routes::Admin) {
                let host = address.specific_host().or(settings.advertised_host.as_ref());
                let reachable = Address { host: host.cloned().unwrap_or_else(host_name), ..address.clone() };
                tracing::info!("the status page is at {reachable}/ui");
            }
            let router = router(worker, settings, routes, address.tls.is_some());
            runtime.spawn(accept(tokio::net::TcpListener::from_std(socket)?, address.tls, router));
        }
        Ok(())
    }
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn bind_all(settings: &RestSettings) -> io::Result<Vec<Listener>> {
    let bind = |address: &Address, routes| {
        Listener::bind(address, routes)
            .map_err(|error| io::Error::other(format!("listeners: cannot listen on {address}: {error}")))
    };
    let main_routes = if settings.admin_listeners.is_some() { Routes::Main } else { Routes::All };
    let mut listeners = Vec::new();
    for address in &settings.listeners {
        listeners.push(bind(address, main_routes)?);
    }
    for address in settings.admin_listeners.iter().flatten() {
        listeners.push(bind(address, Routes::Admin)?);
    }
    Ok(listeners)
}

impl Listener {
    fn bind(address: &Address, routes: Routes) -> io::Result<Self> {
        let everywhere = [Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()];
        let socket = match address.host.trim_matches(['[', ']']) {
            "" => TcpListener::bind(&everywhere.map(|ip| SocketAddr::new(ip, address.port))[..])?,
            host => TcpListener::bind((host, address.port))?,
        };
        socket.set_nonblocking(true)?;
        Ok(Self { address: Address { port: socket.local_addr()?.port(), ..address.clone() }, socket, routes })
    }
}

async fn accept(socket: tokio::net::TcpListener, tls: Option<TlsAcceptor>, router: Router) {
    let mut connections = VecDeque::<JoinHandle<()>>::new();
    loop {
        let stream = match socket.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!("the REST API cannot take a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        connections.retain(|connection| !connection.is_finished());
        let surplus = connections.len().saturating_sub(MAX_CONNECTIONS - 1);
        for oldest in connections.drain(..surplus) {
            oldest.abort();
        }
        let (tls, router) = (tls.clone(), router.clone());
        connections.push_back(tokio::spawn(async move {
            let Some(tls) = tls else { return serve_connection(stream, router).await };
            if let Ok(Ok(stream)) = tokio::time::timeout(CLIENT_TIMEOUT, tls.accept(stream)).await {
                serve_connection(stream, router).await;
            }
        }));
    }
}

async fn serve_connection(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let service = TowerToHyperService::new(NormalizePath::trim_trailing_slash(router));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT);
    if let Err(error) = http.serve_connection(TokioIo::new(stream), service).await {
        tracing::debug!("a REST client's connection has ended: {error}");
    }
}
