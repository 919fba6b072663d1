//! Sockets and connections.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;
use tower_http::normalize_path::NormalizePath;

use super::settings::{Address, DEFAULT_PORT};
use super::{RestSettings, Routes};
use crate::service::Service;

/// At this many, the oldest is closed. So idle clients neither lock others out, nor take the tasks' descriptors.
const MOST_CONNECTIONS: usize = 256;
/// For a handshake, for a request's head, and for its body.
pub(super) const CLIENT_PATIENCE: Duration = Duration::from_secs(30);

/// Sockets that are bound, and not yet served.
#[derive(Default)]
pub(crate) struct Listeners(Vec<Listener>);

struct Listener {
    socket: TcpListener,
    address: Address,
    routes: Routes,
}

impl Listeners {
    pub fn bind(settings: Option<&RestSettings>) -> io::Result<Self> {
        let Some(RestSettings { listeners, admin_listeners, .. }) = settings else {
            return Ok(Self::default());
        };
        let main = listeners
            .iter()
            .map(|it| (it, if admin_listeners.is_some() { Routes::Main } else { Routes::All }));
        let all = main.chain(admin_listeners.iter().flatten().map(|address| (address, Routes::Admin)));
        let bind = |(address, routes)| {
            let explain = |error| io::Error::other(format!("listeners: cannot listen on {address}: {error}"));
            Listener::bind(address, routes).map_err(explain)
        };
        all.map(bind).collect::<io::Result<_>>().map(Self)
    }

    pub fn worker_id(&self, settings: Option<&RestSettings>) -> String {
        let first = self.0.first().map(|listener| &listener.address);
        let names_this_machine = |host: &&String| !["", "0.0.0.0", "[::]"].contains(&host.as_str());
        let host = settings.filter(|settings| !settings.is_private).and_then(|settings| {
            settings
                .advertised_host
                .as_ref()
                .or(first.map(|address| &address.host).filter(names_this_machine))
        });
        let host = host.cloned().unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
        let port =
            settings.and_then(|settings| settings.advertised_port).or(first.map(|address| address.port));
        format!("{host}:{}", port.unwrap_or(DEFAULT_PORT))
    }

    pub fn serve(self, service: &Arc<Service>, runtime: &Handle) -> io::Result<()> {
        let (_runtime, Some(settings)) = (runtime.enter(), &service.settings.rest) else { return Ok(()) };
        for Listener { socket, address, routes } in self.0 {
            let reach = if settings.is_private {
                ", for this machine only; `listeners` opens it to others"
            } else {
                ""
            };
            tracing::info!("the REST API is at {address}{reach}");
            let router = super::router(service, settings, routes, address.tls.is_some());
            runtime.spawn(accept(tokio::net::TcpListener::from_std(socket)?, address.tls, router));
        }
        Ok(())
    }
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
        connections
            .drain(..connections.len().saturating_sub(MOST_CONNECTIONS - 1))
            .for_each(|oldest| oldest.abort());
        let (tls, router) = (tls.clone(), router.clone());
        connections.push_back(tokio::spawn(async move {
            let Some(tls) = tls else { return converse(stream, router).await };
            if let Ok(Ok(stream)) = tokio::time::timeout(CLIENT_PATIENCE, tls.accept(stream)).await {
                converse(stream, router).await;
            }
        }));
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let service = TowerToHyperService::new(NormalizePath::trim_trailing_slash(router));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(CLIENT_PATIENCE);
    if let Err(error) = http.serve_connection(TokioIo::new(stream), service).await {
        tracing::debug!("a REST client's connection has ended: {error}");
    }
}
