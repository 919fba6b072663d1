//! Connect's transforms and predicates.
//!
//! A transform that rebuilds a struct or a map states a `Rule`, from which the `reshape` module makes
//! one plan for each schema or list of names. A record then costs a look-up and a copy within its arena.

mod date_pattern;
mod memo;
mod plugin;
mod predicates;
mod reshape;
mod text;
mod transforms;

pub use predicates::PREDICATES;
pub use transforms::TRANSFORMS;
