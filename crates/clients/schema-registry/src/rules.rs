//! Data contract rules, which a registered schema may carry. None is run, so a schema that needs one is refused.

use culvert_error::Error;
use serde_json::Value as Json;

/// What a schema is about to be used for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Reading,
    /// Reading data of other versions into it.
    Migrating,
    Writing,
}

/// Fails if the registry's `answer` has a rule that applies. Without its rule, a field that is meant to be encrypted
/// would be written in clear, or its cipher text taken for its value.
pub fn refuse_rules(answer: &Json, purpose: Purpose) -> Result<(), Error> {
    let lists = answer["ruleSet"].as_object().into_iter().flat_map(|lists| lists.values());
    for rule in lists.filter_map(Json::as_array).flatten() {
        let applies = match rule["mode"].as_str() {
            Some("WRITE") => matches!(purpose, Purpose::Writing),
            Some("READ") => !matches!(purpose, Purpose::Writing),
            Some("UPGRADE" | "DOWNGRADE" | "UPDOWN") => matches!(purpose, Purpose::Migrating),
            _ => true,
        };
        if applies && rule["disabled"] != true {
            let [name, kind] = ["name", "type"].map(|member| rule[member].as_str().unwrap_or("?"));
            return Err(Error::config(format!(
                "the schema has the {kind} rule `{name}`, and data contract rules are not supported; disable the rule, \
                 or copy the topic as it is with ByteArrayConverter"
            )));
        }
    }
    Ok(())
}
