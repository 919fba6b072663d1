//! What a store that speaks S3's protocol can do, as far as the config and the store's own replies tell.

use std::sync::OnceLock;

use http::HeaderMap;
use http::header::SERVER;

use super::checksum::ChecksumPolicy;
use super::settings::ChecksumMode;
use crate::remote::Hook;
use crate::store::ConditionSupport;

/// Carries a body's CRC in a request, and acknowledges it in the reply.
const CRC_HEADER: &str = "x-amz-checksum-crc64nvme";

/// What one client knows of its store.
pub(super) struct Capabilities {
    pub checksums: ChecksumPolicy,
    condition_support: OnceLock<ConditionSupport>,
}

impl Capabilities {
    pub fn new(checksum: ChecksumMode, condition_support: ConditionSupport) -> Self {
        let condition_support = match condition_support {
            ConditionSupport::Unknown => OnceLock::new(),
            known => OnceLock::from(known),
        };
        Self { checksums: ChecksumPolicy::new(checksum), condition_support }
    }

    pub fn condition_support(&self) -> ConditionSupport {
        self.condition_support.get().copied().unwrap_or(ConditionSupport::Unknown)
    }
}

impl Hook for Capabilities {
    /// Learns from the `reply` with which the store has taken an object or a part.
    fn observe_write(&self, request: &HeaderMap, reply: &HeaderMap) {
        let is_crc_checked = request.contains_key(CRC_HEADER) && reply.contains_key(CRC_HEADER);
        if is_crc_checked {
            self.checksums.trust_crc();
        }
        // MinIO has checked conditions for longer than it has known this CRC.
        let is_minio = reply.get(SERVER).is_some_and(|server| server.as_bytes().starts_with(b"MinIO"));
        let support =
            if is_minio && is_crc_checked { ConditionSupport::Checked } else { ConditionSupport::Doubtful };
        _ = self.condition_support.set(support);
    }
}
