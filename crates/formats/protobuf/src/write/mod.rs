//! Writing. A Connect schema is declared once, as proto3 text and a plan, or fitted to a registered
//! message; the plan encodes each value.

mod declare;
mod encode;
mod fit;
mod plan;
mod text;

pub use declare::Declared;
pub use plan::Encoder;
