//! How a store finds that an upload was damaged on its way.
//!
//! Every store checks the SHA-256 that a request's signature covers, but that can be half of a sink's work.
//! A CRC costs next to nothing. Some stores refuse it and others ignore it, so a store must show that it checks.
//! A bucket under Object Lock wants a header besides the signature, and gets an MD5 if it has had no CRC.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::settings::ChecksumMode;
use crate::store::{StoreError, UploadId};

/// What goes with a request's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Checksum {
    Sha256,
    Crc,
    Both,
}

impl Checksum {
    pub fn has_crc(self) -> bool {
        self != Self::Sha256
    }

    pub fn has_sha256(self) -> bool {
        self != Self::Crc
    }
}

/// Chooses the checksum for each request, by the config or else by the store's answers so far.
pub(super) struct ChecksumPolicy {
    mode: ChecksumMode,
    is_crc_checked: AtomicBool,
    is_crc_refused: AtomicBool,
    is_md5_required: AtomicBool,
}

impl ChecksumPolicy {
    pub fn new(mode: ChecksumMode) -> Self {
        Self {
            mode,
            is_crc_checked: false.into(),
            is_crc_refused: false.into(),
            is_md5_required: false.into(),
        }
    }

    /// The checksum for the request that puts an object, or creates its upload.
    pub fn for_new_object(&self) -> Checksum {
        self.choose(!self.is_crc_refused.load(Relaxed))
    }

    /// The checksum for an upload's next request. An upload cannot take on a CRC, or drop one.
    pub fn for_upload(&self, upload: &UploadId) -> Checksum {
        self.choose(upload.has_crc)
    }

    fn choose(&self, wants_crc: bool) -> Checksum {
        match self.mode {
            ChecksumMode::Sha256 => Checksum::Sha256,
            ChecksumMode::Crc64Nvme => Checksum::Crc,
            ChecksumMode::Auto if !wants_crc => Checksum::Sha256,
            ChecksumMode::Auto if self.is_crc_checked.load(Relaxed) => Checksum::Crc,
            ChecksumMode::Auto => Checksum::Both,
        }
    }

    /// Notes that the store has acknowledged a CRC.
    pub fn trust_crc(&self) {
        self.is_crc_checked.store(true, Relaxed);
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
    /// their objection in many ways, so every lasting error counts; one with another cause will come again.
    pub fn falls_back(&self, sent: Checksum, error: &StoreError) -> bool {
        let is_lasting = matches!(
            error,
            StoreError::UploadLost(_)
                | StoreError::Unsupported(_)
                | StoreError::Refused(_)
                | StoreError::Login(_)
        );
        let falls_back = self.mode == ChecksumMode::Auto && sent.has_crc() && is_lasting;
        if falls_back && !self.is_crc_refused.swap(true, Relaxed) {
            tracing::info!("a request with a CRC failed; going on with SHA-256 alone");
        }
        falls_back
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal() -> StoreError {
        StoreError::Refused("no".to_owned())
    }

    #[test]
    fn both_are_sent_until_the_crc_is_acknowledged() {
        let policy = ChecksumPolicy::new(ChecksumMode::Auto);
        assert_eq!(policy.for_new_object(), Checksum::Both);
        policy.trust_crc();
        assert_eq!(policy.for_new_object(), Checksum::Crc);
    }

    #[test]
    fn after_a_refusal_only_the_uploads_that_have_a_crc_keep_it() {
        let policy = ChecksumPolicy::new(ChecksumMode::Auto);
        assert!(!policy.falls_back(Checksum::Both, &StoreError::Transient("busy".to_owned())));
        assert!(policy.falls_back(Checksum::Both, &refusal()));
        assert_eq!(policy.for_new_object(), Checksum::Sha256);
        assert_eq!(policy.for_upload(&UploadId { has_crc: true, ..UploadId::default() }), Checksum::Both);
        assert_eq!(policy.for_upload(&UploadId::default()), Checksum::Sha256);
    }

    #[test]
    fn a_configured_crc_is_not_given_up() {
        let policy = ChecksumPolicy::new(ChecksumMode::Crc64Nvme);
        assert!(!policy.falls_back(Checksum::Crc, &refusal()));
        assert_eq!(policy.for_new_object(), Checksum::Crc);
    }
}
