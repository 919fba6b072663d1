//! Calls into a JVM that is loaded into the process, through JNI. It knows `java.sql`, and no particular database.
//!
//! Every call blocks for as long as the driver does, so these types live on a driver's own thread.

mod bindings;
mod cursor;
mod exception;
mod loader;
mod metadata;
mod parameters;
mod session;
mod text;
mod times;
mod vm;

pub use self::cursor::{Getter, Piece, ResultColumn};
pub use self::exception::{ExceptionKind, JavaError, JavaResult};
pub use self::loader::LoadedDriver;
pub use self::metadata::{CatalogQuery, CatalogRow, Facts};
pub use self::parameters::Batch;
pub use self::session::{Aborter, Login, Session};
pub use self::times::TimeApi;
pub use self::vm::exit_through_jvm;
