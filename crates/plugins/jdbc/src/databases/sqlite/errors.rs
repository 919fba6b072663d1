//! Whose fault SQLite's error is.

use rusqlite::ErrorCode;

use crate::error::DatabaseError;

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure | OutOfMemory) => {
                Self::Outage(error.to_string())
            }
            Some(ConstraintViolation | TypeMismatch | TooBig) => Self::Data(error.to_string()),
            _ => Self::Config(error.to_string()),
        }
    }
}
