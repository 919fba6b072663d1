//! How a store finds that an upload was damaged on its way.
//!
//! Every store checks the SHA-256 that a request's signature covers, but that can be half of a sink's work.
//! A CRC costs next to nothing. Some stores refuse it and others ignore it, so a store must show that it checks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use culvert_config::Section;
use object_store::ClientOptions;
use object_store::client::{HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService};

use super::Fault;
use crate::keys;

const CRC_HEADER: &str = "x-amz-checksum-crc64nvme";

/// What goes with a request's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Checksum {
    Sha256,
    Crc,
    Both,
}

/// Chooses the checksum for each request, by the config or else by the store's answers so far.
#[derive(Debug)]
pub(super) struct Chooser {
    fixed: Option<Checksum>,
    is_crc_checked: AtomicBool,
    is_crc_refused: AtomicBool,
}

impl Checksum {
    /// `None` leaves the choice to a [`Chooser`].
    pub fn read(file: &Section<'_>) -> Option<Self> {
        match file.choice(&keys::CHECKSUM) {
            "sha256" => Some(Self::Sha256),
            "crc64nvme" => Some(Self::Crc),
            _ => None,
        }
    }
}

impl Chooser {
    pub fn new(fixed: Option<Checksum>) -> Self {
        Self { fixed, is_crc_checked: false.into(), is_crc_refused: false.into() }
    }

    pub fn for_new_object(&self) -> Checksum {
        if self.is_crc_refused.load(Relaxed) { Checksum::Sha256 } else { self.with_crc() }
    }

    /// For an upload that was created with a CRC, and so needs one on every part.
    pub fn with_crc(&self) -> Checksum {
        self.fixed.unwrap_or(if self.is_crc_checked.load(Relaxed) { Checksum::Crc } else { Checksum::Both })
    }

    /// Whether the object is worth writing again without a CRC, as all new ones then are. Stores word
    /// their objection in many ways, so every lasting fault counts; one with another cause will come again.
    pub fn falls_back(&self, sent: Checksum, fault: &Fault) -> bool {
        let falls_back =
            self.fixed.is_none() && sent != Checksum::Sha256 && !matches!(fault, Fault::Transient(_));
        if falls_back && !self.is_crc_refused.swap(true, Relaxed) {
            tracing::info!("a request with a CRC failed; going on with SHA-256 alone");
        }
        falls_back
    }
}

/// One pool of connections for several S3 clients. It tells the chooser when a store acknowledges a CRC.
#[derive(Clone, Debug)]
pub(super) struct Connections {
    pub http: HttpClient,
    pub chooser: Arc<Chooser>,
}

impl HttpConnector for Connections {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Connections {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let sent = request.headers().get(CRC_HEADER).cloned();
        let reply = self.http.execute(request).await?;
        if sent.is_some() && reply.status().is_success() && reply.headers().get(CRC_HEADER) == sent.as_ref() {
            self.chooser.is_crc_checked.store(true, Relaxed);
        }
        Ok(reply)
    }
}
