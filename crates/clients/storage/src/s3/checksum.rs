//! How a store finds that an upload was damaged on its way.
//!
//! Every store checks the SHA-256 that a request's signature covers, but that can be half of a sink's work.
//! A CRC costs next to nothing. Some stores refuse it and others ignore it, so a store must show that it checks.
//! A bucket under Object Lock wants a header besides the signature, and gets an MD5 if it has had no CRC.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use http::HeaderMap;
use md5::{Digest, Md5};
use object_store::PutPayload;

use super::settings::ChecksumMode;
use crate::store::StoreError;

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
    is_md5_required: AtomicBool,
}

impl Chooser {
    pub fn new(mode: ChecksumMode) -> Self {
        let fixed = match mode {
            ChecksumMode::Auto => None,
            ChecksumMode::Sha256 => Some(Checksum::Sha256),
            ChecksumMode::Crc64Nvme => Some(Checksum::Crc),
        };
        Self {
            fixed,
            is_crc_checked: false.into(),
            is_crc_refused: false.into(),
            is_md5_required: false.into(),
        }
    }

    pub fn for_new_object(&self) -> Checksum {
        if self.is_crc_refused.load(Relaxed) { Checksum::Sha256 } else { self.with_crc() }
    }

    /// For an upload that was created with a CRC, and so needs one on every part.
    pub fn with_crc(&self) -> Checksum {
        self.fixed.unwrap_or(if self.is_crc_checked.load(Relaxed) { Checksum::Crc } else { Checksum::Both })
    }

    /// Learns from the reply to a body that was `sent` with this checksum, and says whether it acknowledges a CRC.
    pub fn note_reply(&self, sent: Checksum, headers: &HeaderMap) -> bool {
        let is_acknowledged = sent != Checksum::Sha256 && headers.contains_key(CRC_HEADER);
        self.is_crc_checked.fetch_or(is_acknowledged, Relaxed);
        is_acknowledged
    }

    /// Whether each body needs an MD5 too.
    pub fn adds_md5(&self) -> bool {
        self.is_md5_required.load(Relaxed)
    }

    /// Notes that the store has asked for an MD5.
    pub fn require_md5(&self) {
        if !self.is_md5_required.swap(true, Relaxed) {
            tracing::info!("the bucket wants a checksum header, as under Object Lock; adding an MD5");
        }
    }

    /// Whether the object is worth writing again without a CRC, as all new ones then are. Stores word
    /// their objection in many ways, so every lasting fault counts; one with another cause will come again.
    pub fn falls_back(&self, sent: Checksum, error: &StoreError) -> bool {
        let is_lasting =
            matches!(error, StoreError::UploadLost(_) | StoreError::Unsupported(_) | StoreError::Refused(_));
        let falls_back = self.fixed.is_none() && sent != Checksum::Sha256 && is_lasting;
        if falls_back && !self.is_crc_refused.swap(true, Relaxed) {
            tracing::info!("a request with a CRC failed; going on with SHA-256 alone");
        }
        falls_back
    }
}

/// The value of `Content-MD5`.
pub(super) fn md5_of(content: &PutPayload) -> String {
    let mut digest = Md5::new();
    content.iter().for_each(|block| digest.update(block));
    base64_simd::STANDARD.encode_to_string(digest.finalize())
}
