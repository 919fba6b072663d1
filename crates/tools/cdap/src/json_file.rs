//! Reading a pipeline or its arguments.

use std::path::Path;

use culvert_config::read_text;
use serde_json::Value as Json;

pub fn read_json(path: &Path) -> Result<Json, String> {
    let text = read_text(path).map_err(|error| format!("cannot read the file: {error}"))?;
    serde_json::from_str(&text).map_err(|error| format!("invalid JSON: {error}"))
}
