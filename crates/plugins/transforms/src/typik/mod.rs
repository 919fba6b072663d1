//! The transforms of the package `ru.typik`, which also have names in `ru.nspk`. Each has a file.

mod json_or_raw;
mod unwrap;

use crate::plugin::{Classes, joined};

pub(crate) const TRANSFORMS: Classes = joined![json_or_raw::CLASSES, unwrap::CLASSES,];
