//! A standalone worker's offsets file.

mod file;
pub(crate) mod java;

pub(crate) use self::file::OffsetFile;
