//! The keys that name one of Confluent's classes.

use culvert_config::simple_name;

/// The choice whose class `written` names: in any of Confluent's packages, or without a package.
pub(super) fn parse<T: Copy>(written: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let is_confluents = written.starts_with("io.confluent.connect.") || !written.contains('.');
    // An extractor is a nested class.
    let name = simple_name(written).rsplit('$').next().unwrap_or_default();
    match choices.iter().find(|(class, _)| *class == name) {
        Some(&(_, choice)) if is_confluents => Ok(choice),
        _ => {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            Err(format!("`{written}` is not supported; use one of Confluent's {}", names.join(", ")))
        }
    }
}
