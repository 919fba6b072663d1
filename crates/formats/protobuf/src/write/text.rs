//! The text of a proto3 file, in the layout that Confluent's registry gives it.

use std::collections::BTreeSet;

/// The inside of a message, in parts that are printed in this order.
#[derive(Default)]
pub(super) struct Body {
    pub fields: String,
    pub oneofs: String,
    pub messages: String,
    pub enums: String,
}

impl Body {
    pub fn into_message(self, name: &str) -> String {
        let parts = [self.fields, self.oneofs, self.messages + &self.enums];
        block("message", name, &paragraphs(parts))
    }
}

pub(super) fn block(keyword: &str, name: &str, content: &str) -> String {
    let lines = content.lines().flat_map(|line| [if line.is_empty() { "" } else { "  " }, line, "\n"]);
    format!("{keyword} {name} {{\n{}}}\n", lines.collect::<String>())
}

pub(super) fn file(package: &str, imports: &BTreeSet<&str>, messages: String) -> String {
    let package = if package.is_empty() { String::new() } else { format!("package {package};\n") };
    let imports = imports.iter().flat_map(|path| ["import \"", path, "\";\n"]).collect();
    paragraphs([format!("syntax = \"proto3\";\n{package}"), imports, messages])
}

/// What follows a field's number to give it `params`; nothing if there are none.
pub(super) fn field_meta(parameters: &[(&str, String)]) -> String {
    if parameters.is_empty() {
        return String::new();
    }
    let entries: Vec<_> =
        parameters.iter().map(|(key, value)| format!("{{ key: {key:?}, value: {value:?} }}")).collect();
    format!(" [(confluent.field_meta) = {{ params: [{}] }}]", entries.join(", "))
}

fn paragraphs(parts: [String; 3]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
